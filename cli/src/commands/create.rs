//! `shardwell create`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::Context;
use super::word_lists::{Reader, WordListFolder};
use crate::output::{count, safe};

/// Create an empty index, with a mapping and settings of your choice
#[derive(clap::Args)]
#[command(
    after_help = r#"`shardwell index` creates a missing index by itself, and maps fields as it meets them.

Examples:
  shardwell create books --shards 3
  echo '{"mappings": {"properties": {"isbn": {"type": "keyword"}}}}' | shardwell create books --body -"#
)]
#[command(mut_arg("word_lists", |flag| flag.requires("body")))]
pub struct Args {
    /// A name in lower case
    index: String,

    /// The number of shards, which only `reindex` can change [default: the body's, or 1]
    #[arg(long, value_name = "N")]
    shards: Option<u32>,

    /// Elasticsearch's create-index JSON, or a saved reply of GET /INDEX; - is standard input
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,

    #[command(flatten)]
    word_lists: WordListFolder,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let reader = if context.has_url() { Reader::Cluster } else { Reader::Local };
    let body =
        args.body.map(|file| args.word_lists.read_body(&file, reader)).transpose()?.unwrap_or_default();
    let shards = context.backend(&args.index)?.create(&body, args.shards)?;
    let shards = count(shards.into(), "shard");
    let reply = json!({"acknowledged": true, "shards_acknowledged": true, "index": args.index});
    context.print(&reply, || format!("Created {} with {shards}.", safe(&args.index)))?;
    Ok(ExitCode::SUCCESS)
}
