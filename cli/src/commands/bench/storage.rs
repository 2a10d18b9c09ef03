//! `shardwell bench --storage FILE`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use serde_json::json;
use shardwell_ingest::{Load, Observer, Options, StorageBench, chart, file_name};

use crate::commands::{Context, status};
use crate::interrupt;
use crate::output;
use crate::watcher::Watcher;

#[derive(clap::Args)]
#[command(next_help_heading = "Storage")]
pub struct Layouts {
    /// Load this file or folder with each shard count and codec, and time a merge, a reindex, gets and searches
    #[arg(long, value_name = "FILE", conflicts_with_all = ["index", "repeat", "search_type"])]
    storage: Option<PathBuf>,

    /// The shard counts [default: 1,4]
    #[arg(long, value_name = "N,...", value_delimiter = ',', requires = "storage", conflicts_with = "index")]
    shards: Vec<u32>,

    /// The codecs [default: default,best_compression]
    #[arg(
        long,
        value_name = "NAME,...",
        value_delimiter = ',',
        requires = "storage",
        conflicts_with = "index"
    )]
    codec: Vec<String>,

    /// Draw the figures in this SVG file
    #[arg(long, value_name = "FILE", alias = "chart", requires = "storage", conflicts_with = "index")]
    svg: Option<PathBuf>,
}

pub fn run(context: &Context, layouts: Layouts, threads: Option<u16>) -> Result<ExitCode> {
    const IF_STOPPED: &str = "nothing was measured";
    let mut bench = StorageBench::default();
    if !layouts.shards.is_empty() {
        bench.shards = layouts.shards;
    }
    if !layouts.codec.is_empty() {
        bench.codecs = layouts.codec;
    }
    if let Some(threads) = threads {
        bench.resources = bench.resources.threads(threads.into());
    }
    let (file, mut options) = (layouts.storage.unwrap_or_default(), Options::default());
    options.ambiguous_as_text = true;
    interrupt::ask_to_stop(IF_STOPPED)?;
    let watcher: Arc<dyn Observer> = Arc::new(Watcher::default());
    let runs = bench.run(&Load::new([&file]).with_options(options), &watcher);
    let Some(runs) = interrupt::unless_stopped(runs.map_err(Into::into), IF_STOPPED)? else {
        return Ok(interrupt::STATUS.into());
    };
    context.print(&json!({"runs": runs}), || output::storage_runs(&runs))?;
    if let Some(path) = &layouts.svg {
        std::fs::write(path, chart(&file_name(&file), &runs))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(status(runs.iter().all(|run| run.rejected == 0)))
}
