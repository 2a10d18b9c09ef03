//! `shardwell bench`.

use std::hint::black_box;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde_json::json;
use shardwell::{SearchRequest, Snapshot};
use shardwell_ingest::file_name;

use super::Context;
use super::request::{SearchType, read_body};
use crate::output::{Table, count, number};

/// Time searches inside one process
#[derive(clap::Args)]
#[command(
    after_help = r#"Each body is parsed once. Every run is a whole search, fetch included, with no result cache.

Examples:
  echo '{"query": {"match": {"description": "sea"}}}' | shardwell bench books -
  shardwell bench books requests.ndjson --repeat 50 --threads 1 --json"#
)]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    /// One search body a line; - is standard input
    file: PathBuf,

    /// How often to run each search
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,

    /// The threads that one search may use [default: chosen by its size]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Whose term statistics score the documents
    #[arg(long, value_name = "TYPE", value_enum, default_value_t)]
    search_type: SearchType,
}

#[derive(Serialize)]
struct Timing {
    line: usize,
    best_micros: f64,
    median_micros: f64,
    hits: usize,
    total: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let snapshots = context.directory().snapshots(&args.index)?;
    let place = |line| format!("{}, line {line}", file_name(&args.file));
    let mut requests = Vec::new();
    for (line, body) in (1..).zip(read_body(&args.file)?.lines()).filter(|(_, body)| !body.trim().is_empty())
    {
        let request = SearchRequest::from_json(body).with_context(|| place(line))?;
        requests.push((
            line,
            request.search_type(args.search_type.into()).threads(args.threads.unwrap_or(0).into()),
        ));
    }
    ensure!(!requests.is_empty(), "{} has no search body", file_name(&args.file));
    let timings: Vec<_> = requests
        .iter()
        .map(|(line, request)| time(&snapshots, *line, request, args.repeat).with_context(|| place(*line)))
        .collect::<Result<_>>()?;
    context.print(&json!({"requests": timings}), || describe(&timings, args.repeat))?;
    Ok(ExitCode::SUCCESS)
}

fn time(snapshots: &[Snapshot], line: usize, request: &SearchRequest, repeat: u32) -> Result<Timing> {
    let (mut times, mut hits, mut total) = (Vec::new(), 0, None);
    for _ in 0..repeat {
        let started = Instant::now();
        let response = black_box(Snapshot::search_all(snapshots, black_box(request))?);
        times.push(started.elapsed());
        (hits, total) = (response.hits.len(), response.total.map(|total| total.value));
    }
    times.sort_unstable();
    let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
    let median = (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2;
    Ok(Timing { line, best_micros: micros(times[0]), median_micros: micros(median), hits, total })
}

fn describe(timings: &[Timing], repeat: u32) -> String {
    let mut table = Table::new([">line", ">best µs", ">median µs", ">hits", ">total"]);
    for timing in timings {
        table.row([
            timing.line.to_string(),
            format!("{:.1}", timing.best_micros),
            format!("{:.1}", timing.median_micros),
            number(timing.hits as u64),
            timing.total.map(number).unwrap_or_default(),
        ]);
    }
    let mean = |of: fn(&Timing) -> f64| timings.iter().map(of).sum::<f64>() / timings.len() as f64;
    format!(
        "{table}\n\n{}, {} each: mean best {:.1} µs, mean median {:.1} µs.",
        count(timings.len() as u64, "request"),
        count(repeat.into(), "run"),
        mean(|timing| timing.best_micros),
        mean(|timing| timing.median_micros),
    )
}
