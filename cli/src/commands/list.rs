//! `shardwell list`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::{Context, status};
use crate::output::{self, Table, bytes, number, safe};

/// List the indexes in the data directory
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell list
  shardwell list 'logs-*'
  shardwell --data /srv/search list --json")]
pub struct Args {
    /// Only the indexes of this alias, list a,b or pattern logs-* [default: all]
    index: Option<String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    index: &'a str,
    shards: usize,
    docs: u64,
    bytes: u64,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let names = context.directory().matching(args.index.as_deref().unwrap_or("*"))?;
    // One damaged index must not hide the others.
    let entries: Vec<_> =
        names.iter().filter_map(|name| entry(context, name).inspect_err(output::report).ok()).collect();
    context.print(&entries, || {
        if names.is_empty() {
            let such = if args.index.is_some() { "such " } else { "" };
            return format!("No {such}indexes in {}.", safe(&context.data().to_string_lossy()));
        }
        let mut table = Table::new(["index", ">shards", ">docs", ">size"]);
        for entry in &entries {
            table.row([
                safe(entry.index).into(),
                entry.shards.to_string(),
                number(entry.docs),
                bytes(entry.bytes),
            ]);
        }
        table.to_string()
    })?;
    Ok(status(entries.len() == names.len()))
}

fn entry<'a>(context: &Context, index: &'a str) -> Result<Entry<'a>> {
    let snapshot = context.directory().snapshot(index)?;
    let shards = snapshot.shard_stats();
    Ok(Entry {
        index,
        shards: shards.len(),
        docs: snapshot.docs(),
        bytes: shards.iter().map(|shard| shard.bytes).sum(),
    })
}
