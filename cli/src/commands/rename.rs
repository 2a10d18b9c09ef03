//! `shardwell rename`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::Context;
use crate::output::safe;

/// Give an index another name, in one step; its aliases follow it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell rename books catalogue
  shardwell alias add books catalogue      so that the old name still works")]
pub struct Args {
    /// The index
    index: String,

    /// Its new name
    new: String,
}

pub fn run(context: &Context, Args { index, new }: Args) -> Result<ExitCode> {
    let directory = context.directory();
    directory.check_own_name(&index)?;
    directory.catalog().rename(&index, &new)?;
    context.print(&json!({"acknowledged": true, "index": new}), || {
        format!("Renamed {} to {}.", safe(&index), safe(&new))
    })?;
    Ok(ExitCode::SUCCESS)
}
