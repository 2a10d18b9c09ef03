//! `shardwell count`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::Context;
use super::request::{Selection, warn_of_unmapped, warn_of_unmapped_on};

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
        warn_of_unmapped_on(&index, &request);
        index.count(&request.for_cluster()?)?
    } else {
        let (request, snapshot) = (request.parse()?, context.snapshot(&args.index)?);
        warn_of_unmapped(request.query(), &args.index, snapshot.definition());
        snapshot.count(&request)?
    };
    context.print(&json!({"count": count}), || count.to_string())?;
    Ok(ExitCode::SUCCESS)
}
