//! `shardwell bench`.

mod searches;
mod storage;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Context;
use super::request::SearchType;

/// Time searches inside one process, or measure what a file takes to store
#[derive(clap::Args)]
#[command(
    override_usage = "shardwell bench [OPTIONS] <INDEX> <FILE>\n       shardwell bench [OPTIONS] --storage <FILE>",
    after_help = r#"Each body is parsed once. Every run is a whole search, fetch included, with no result cache.
--storage works in a temporary directory: set TMPDIR to the disk that you want to measure.

Examples:
  echo '{"query": {"match": {"description": "sea"}}}' | shardwell bench books -
  shardwell bench books requests.ndjson --repeat 50 --threads 1 --json
  shardwell bench --storage flights.csv --shards 1,8 --svg flights.svg"#
)]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    #[arg(required_unless_present = "storage")]
    index: Option<String>,

    /// One search body a line; - is standard input
    #[arg(required_unless_present = "storage")]
    file: Option<PathBuf>,

    /// How often to run each search
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,

    /// The threads that one search, or each load, may use [default: chosen by its size]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Whose term statistics score the documents
    #[arg(long, value_name = "TYPE", value_enum, default_value_t)]
    search_type: SearchType,

    #[command(flatten)]
    layouts: storage::Layouts,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    match args.index.as_deref().zip(args.file.as_deref()) {
        Some((index, file)) => searches::run(context, &args, index, file),
        None => storage::run(context, args.layouts, args.threads),
    }
}
