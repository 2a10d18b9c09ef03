//! `shardwell stats`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, json};
use shardwell::Stats;

use super::Context;
use crate::output::{self, IndexStats, bytes, count};

/// Show how documents spread over the shards, and what skews them; or what each field takes
#[derive(clap::Args)]
#[command(after_help = "Skew is the largest shard's documents divided by the mean: 1.00 is even.

Examples:
  shardwell stats books
  shardwell stats books --by-field")]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    /// Show the space of each field, and what could be turned off
    #[arg(long)]
    by_field: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    if args.by_field {
        return by_field(context, &args.index);
    }
    let all = context.backend(&args.index)?.stats()?;
    match all.as_slice() {
        [(_, only)] if context.json => output::print_json(only)?,
        several if context.json => output::print_json(&Several::of(several))?,
        _ => {
            for (position, (name, stats)) in all.iter().enumerate() {
                let gap = if position > 0 { "\n" } else { "" };
                output::print(format!("{gap}{}", output::stats(name, stats)))?;
                if let IndexStats::Local(stats) = stats {
                    advise(&context.command("reindex", name), stats);
                }
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn by_field(context: &Context, expression: &str) -> Result<ExitCode> {
    output::refuse_flags("on a cluster", &[("--by-field", context.has_url())])?;
    let (mut replies, mut tables) = (Map::new(), Vec::new());
    for snapshot in context.directory().snapshots(expression)? {
        let (fields, mut reply) = (snapshot.field_stats()?, json!(snapshot.stats()?));
        tables.push(output::field_sizes(snapshot.name(), &fields));
        reply["fields"] = json!(fields);
        replies.insert(snapshot.name().to_owned(), reply);
    }
    let only = replies.values().next().filter(|_| replies.len() == 1).cloned();
    context.print(&only.unwrap_or_else(|| json!({"indices": replies})), || tables.join("\n\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// The sums of several indexes, and each by its name.
#[derive(Serialize)]
struct Several<'a> {
    docs: u64,
    bytes: u64,
    indices: BTreeMap<&'a str, &'a IndexStats>,
}

impl<'a> Several<'a> {
    fn of(all: &'a [(String, IndexStats)]) -> Self {
        Self {
            docs: all.iter().map(|(_, stats)| stats.docs()).sum(),
            bytes: all.iter().map(|(_, stats)| stats.bytes()).sum(),
            indices: all.iter().map(|(name, stats)| (name.as_str(), stats)).collect(),
        }
    }
}

fn advise(reindex: &str, stats: &Stats) {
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

fn remedy(reindex: &str, stats: &Stats) -> String {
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
