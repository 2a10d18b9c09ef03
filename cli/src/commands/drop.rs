//! `shardwell drop`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::Context;
use crate::output::{count, hinted, safe};

/// Delete an index and all its documents
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell drop books
  shardwell drop books --yes")]
pub struct Args {
    /// The index
    index: String,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let directory = context.directory();
    directory.check_own_name(&args.index)?;
    if !args.yes {
        confirm(context, &args.index)?;
    }
    directory.catalog().remove(&args.index)?;
    context.print(&json!({"acknowledged": true}), || format!("Dropped {}.", safe(&args.index)))?;
    Ok(ExitCode::SUCCESS)
}

fn confirm(context: &Context, index: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(hinted(
            format!("index {index:?} was not dropped: there is no terminal to ask on"),
            format!("to drop it for good, run: {} --yes", context.command("drop", index)),
        ));
    }
    // A damaged index has no count, and can still be dropped.
    let contents = context
        .directory()
        .snapshot(index)
        .map_or("documents".to_owned(), |found| count(found.docs(), "document"));
    write!(io::stderr(), "Drop {} and its {contents} for good? [y/N] ", safe(index))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("index {index:?} was not dropped");
    }
    Ok(())
}
