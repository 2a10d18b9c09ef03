//! `shardwell backup` and `shardwell restore`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use shardwell::Index;

use super::Context;
use crate::output::{self, bytes, count, number, safe};

/// Copy an index to a directory, while it stays in use
#[derive(clap::Args)]
#[command(
    after_help = "A later backup to the same directory replaces the earlier, and copies only the new files.

Examples:
  shardwell backup books /mnt/backups/books"
)]
pub struct BackupArgs {
    /// The index
    index: String,

    /// A new or empty directory, or an earlier backup of this index
    dir: PathBuf,
}

/// Verify a backup and make a new index of it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell restore /mnt/backups/books books")]
pub struct RestoreArgs {
    /// The directory that `backup` wrote
    dir: PathBuf,

    /// A name that no index has yet
    index: String,
}

pub fn backup(context: &Context, args: BackupArgs) -> Result<ExitCode> {
    let index = context.directory().open_one(&args.index)?;
    let spinner = output::spinner("Copying");
    let done = index.backup(&args.dir)?;
    drop(spinner);
    let reply = json!({
        "docs": done.docs, "files_copied": done.files_copied, "files_kept": done.files_kept,
        "bytes_copied": done.bytes_copied,
    });
    context.print(&reply, || {
        format!(
            "Backed up {} to {}: {} copied ({}), {} already there.",
            count(done.docs, "document"),
            safe(&args.dir.to_string_lossy()),
            count(done.files_copied, "file"),
            bytes(done.bytes_copied),
            number(done.files_kept),
        )
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn restore(context: &Context, args: RestoreArgs) -> Result<ExitCode> {
    let spinner = output::spinner("Verifying and copying");
    let docs = Index::restore(&args.dir, context.directory().path_for_new(&args.index)?)?.snapshot()?.docs();
    drop(spinner);
    context.print(&json!({"index": args.index, "docs": docs}), || {
        format!("Restored {} as {}.", count(docs, "document"), safe(&args.index))
    })?;
    Ok(ExitCode::SUCCESS)
}
