//! `shardwell index`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use shardwell_ingest::Load;

use super::reading::Reading;
use super::{Context, Resources, status};
use crate::interrupt;
use crate::output;
use crate::watcher::Watcher;

/// Load JSON, tables, logs or folders into an index, and create it if it is missing
#[derive(clap::Args)]
#[command(after_help = "The format, the compression (gzip, zstd) and each column's type are detected.
All the files are one commit. A bad document is reported and the rest are loaded.
Ctrl-C, or a file that cannot be read to its end, loads nothing. With --follow, Ctrl-C commits.

Examples:
  shardwell index books books.csv --id-field isbn
  shardwell index orders 2025-*.ndjson.gz --routing-field tenant --shards 8
  shardwell index sales sales.csv --encoding windows-1252 --date-order dmy --rejects bad.csv
  shardwell index code src/ --glob '*.py' --sync
  shardwell index logs /var/log/nginx/access.log --follow
  shardwell export books | shardwell index copy -")]
pub struct Args {
    /// The index, or an alias with a write index
    index: String,

    /// The files, or folders with a document for each text file; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The number of shards of a new index [default: 1]
    #[arg(long, value_name = "N")]
    shards: Option<u32>,

    /// Save the rejected documents here as they were written, to be fixed and loaded
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    /// Go on as the files or the pipe grow, through rotation. A restart neither repeats nor skips a line
    #[arg(long, help_heading = "Logs")]
    follow: bool,

    /// How often --follow commits
    #[arg(long, value_name = "TIME", default_value = "1s", requires = "follow", help_heading = "Logs")]
    commit_every: humantime::Duration,

    #[command(flatten)]
    resources: Resources,

    #[command(flatten)]
    reading: Reading,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    if shardwell::check_index_name(&args.index).is_err() && Path::new(&args.index).is_file() {
        let hint = format!(
            "the index comes first: {} {}",
            context.command("index", "NAME"),
            output::shell_word(&args.index)
        );
        return Err(output::usage(format!("{} is a file, and not an index's name", args.index), hint));
    }
    let has_folders = args.files.iter().any(|path| path.is_dir());
    let load = Load::new(args.files)
        .with_options(args.reading.into())
        .with_shards(args.shards)
        .with_rejects(args.rejects.clone())
        .following(args.follow.then(|| args.commit_every.into()))
        .with_observer(Arc::new(Watcher::default()));
    if args.follow {
        interrupt::take_termination()?;
    }
    let Some(summary) = context.backend(&args.index)?.load(&load, &args.resources)? else {
        return Ok(interrupt::STATUS.into());
    };
    context.print(&summary, || output::load_summary(&summary, args.follow))?;
    if summary.rejected > 0 && args.rejects.is_none() && !has_folders {
        output::hint("--rejects FILE saves the rejected documents, to be fixed and loaded");
    }
    Ok(status(summary.rejected == 0))
}
