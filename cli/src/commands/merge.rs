//! `shardwell merge`.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use shardwell::Index;

use super::{Context, Resources};
use crate::output::{self, bytes, count};

/// Merge each shard's segments, and free the space of deleted documents
#[derive(clap::Args)]
#[command(after_help = "Writes merge as they go, so this is optional. It changes no answer.

Examples:
  shardwell merge books
  shardwell merge books --max-segments 4")]
pub struct Args {
    /// The index
    index: String,

    /// The most segments to leave in each shard
    #[arg(long, value_name = "N", default_value = "1")]
    max_segments: NonZeroUsize,

    #[command(flatten)]
    resources: Resources,
}

#[derive(Serialize)]
struct Size {
    segments: u64,
    bytes: u64,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let index = context.directory().open_for_writing(&args.index)?;
    let mut writer = index.writer_with(&args.resources.writer_options("merge"))?;
    let before = size(&index)?;
    let spinner = output::spinner("Merging");
    writer.merge(args.max_segments.get())?;
    drop(spinner);
    let after = size(&index)?;
    context.print(&json!({"before": before, "after": after}), || {
        let describe = |size: &Size| format!("{} ({})", count(size.segments, "segment"), bytes(size.bytes));
        format!("Merged {} into {}.", describe(&before), describe(&after))
    })?;
    Ok(ExitCode::SUCCESS)
}

fn size(index: &Index) -> Result<Size> {
    let shards = index.snapshot()?.shard_stats();
    Ok(Size {
        segments: shards.iter().map(|shard| shard.segments).sum(),
        bytes: shards.iter().map(|shard| shard.bytes).sum(),
    })
}
