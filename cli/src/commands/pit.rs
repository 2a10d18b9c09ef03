//! `shardwell pit`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::Context;
use crate::output::safe;

/// Open or close a point in time: a view of an index that later writes do not change
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  pit=$(shardwell pit open books --keep-alive 1h)
  shardwell search books sea --pit "$pit"
  shardwell pit close books "$pit""#)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the id of a new point in time, for `search --pit` and `export --pit`
    Open {
        /// The index, an alias, a list a,b or a pattern logs-*
        index: String,

        /// How long it lasts, such as 30s, 10m or 2h
        #[arg(long, value_name = "TIME", default_value = "10m")]
        keep_alive: humantime::Duration,
    },
    /// Release a point in time, and the files that only it holds
    Close {
        /// The index, an alias, a list a,b or a pattern logs-*
        index: String,

        /// The id that `pit open` printed
        id: String,
    },
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let directory = context.directory();
    let catalog = directory.catalog();
    match args.action {
        Action::Open { index, keep_alive } => {
            directory.check_whole(&index, "a point in time")?;
            let names: Vec<_> = directory.searched(&index)?.into_iter().map(|index| index.name).collect();
            let id = catalog.open_point_in_time(&names, keep_alive.into())?;
            context.print(&json!({"id": id}), || safe(&id).into_owned())?;
        }
        Action::Close { index, id } => {
            // An index's own name closes only its own. An alias or a pattern may stand for others by now.
            let was_open = if directory.resolve(&index)? == [index.as_str()] {
                catalog.open(&index)?.close_point_in_time(&id)?
            } else {
                catalog.close_point_in_time(&id)?
            };
            if !was_open {
                bail!("index {index:?} has no point in time {id:?}: it may have expired or been closed");
            }
            let reply = json!({"id": id, "succeeded": true, "num_freed": 1});
            context.print(&reply, || "Closed the point in time.".to_owned())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
