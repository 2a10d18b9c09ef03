//! `shardwell count`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::Context;
use super::request::{Selection, allow_only};

/// Count the documents that match a query
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell count books
  shardwell count books 'genre:mystery AND year:<1900'")]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let search = args.selection.search()?;
    allow_only(&search, "count", &["query", "min_score"])?;
    let count = context.backend(&args.index)?.count(&search)?;
    context.print(&json!({"count": count}), || count.to_string())?;
    Ok(ExitCode::SUCCESS)
}
