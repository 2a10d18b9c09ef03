//! `shardwell stats`.

use std::process::ExitCode;

use anyhow::Result;

use super::Context;
use crate::output::{self, StatsReply, bytes, count};

/// Show how documents spread over the shards, and what skews them
#[derive(clap::Args)]
#[command(after_help = "Skew is the largest shard's documents divided by the mean: 1.00 is even.

Examples:
  shardwell stats books
  shardwell stats books --json")]
pub struct Args {
    /// The index
    index: String,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let stats = match context.remote(&args.index)? {
        Some(index) => index.stats()?,
        None => serde_json::to_value(context.snapshot(&args.index)?.stats()?)?,
    };
    if context.json {
        output::print_json(&stats)?;
    } else {
        let stats = serde_json::from_value(stats)?;
        output::print(output::stats(&args.index, &stats))?;
        advise(&context.command("reindex", &args.index), &stats);
    }
    Ok(ExitCode::SUCCESS)
}

fn advise(reindex: &str, stats: &StatsReply) {
    if stats.heavy_skew {
        output::warn(format_args!(
            "heavy skew: the largest shard holds {:.1} times its share of the documents",
            stats.skew
        ));
        output::hint(remedy(reindex, stats));
    }
    if stats.old_layout_bytes > 0 {
        output::note(format_args!(
            "the layout from before the last reindex holds {}; to free it, run: {reindex} --finalize",
            bytes(stats.old_layout_bytes)
        ));
    }
}

fn remedy(reindex: &str, stats: &StatsReply) -> String {
    if stats.hot_keys.is_empty() {
        return format!("preview another shard count: {reindex} --shards N --dry-run");
    }
    let by_id = match stats.shared_id_count {
        0 => format!("\n  {reindex} --drop-routing --dry-run"),
        shared => format!("\n--drop-routing is ruled out by {} under several keys.", count(shared, "id")),
    };
    format!(
        "more shards cannot split a routing key. Preview a key with more values, or routing by id:\n  \
         {reindex} --routing-field FIELD --dry-run{by_id}"
    )
}
