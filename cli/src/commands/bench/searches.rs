//! `shardwell bench INDEX FILE`.

use std::hint::black_box;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;
use serde_json::json;
use shardwell::{SearchRequest, Snapshot};
use shardwell_ingest::file_name;

use super::Args;
use crate::commands::Context;
use crate::commands::request::read_body;
use crate::output::{Table, count, number};

#[derive(Serialize)]
struct Timing {
    line: usize,
    best_micros: f64,
    median_micros: f64,
    hits: usize,
    total: Option<u64>,
}

pub fn run(context: &Context, args: &Args, index: &str, file: &Path) -> Result<ExitCode> {
    let snapshots = context.directory().snapshots(index)?;
    let place = |line| format!("{}, line {line}", file_name(file));
    let mut requests = Vec::new();
    for (line, body) in (1..).zip(read_body(file)?.lines()).filter(|(_, body)| !body.trim().is_empty()) {
        let request = SearchRequest::from_json(body).with_context(|| place(line))?;
        requests.push((
            line,
            request.search_type(args.search_type.into()).threads(args.threads.unwrap_or(0).into()),
        ));
    }
    ensure!(!requests.is_empty(), "{} has no search body", file_name(file));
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
