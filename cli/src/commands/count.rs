//! `shardwell count`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::request::Selection;
use super::{Context, doubts};

/// Count the documents that match a query
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell count books
  shardwell count books 'genre:mystery AND year:<1900'")]
pub struct Args {
    /// The index
    index: String,

    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let request = args.selection.request()?;
    request.allow_only("count", &["query", "min_score"])?;
    let count = if let Some(index) = context.remote(&args.index)? {
        doubts::review_on(&index, &request)?;
        index.count(&request.for_cluster()?)?
    } else {
        let (request, snapshots) = (request.parse()?, [context.snapshot(&args.index)?]);
        let has_warned = doubts::review(&request, &snapshots)?;
        let count = snapshots[0].count(&request)?;
        if count == 0 && !has_warned {
            doubts::hint_at_near_words(&request, &snapshots)?;
        }
        count
    };
    context.print(&json!({"count": count}), || count.to_string())?;
    Ok(ExitCode::SUCCESS)
}
