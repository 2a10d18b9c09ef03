//! `shardwell count`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use shardwell_remote::Grouping;

use super::measures::Measures;
use super::request::allow_only;
use super::source::Source;
use super::{Context, status};
use crate::interrupt;
use crate::output;

/// About a screen.
const SHOWN_GROUPS: usize = 40;

/// Count the documents that match a query, or group them
#[derive(clap::Args)]
#[command(
    override_usage = "shardwell count [OPTIONS] <INDEX> [QUERY]\n       shardwell count [OPTIONS] --file <FILE> [QUERY]",
    after_help = "Examples:
  shardwell count books 'genre:mystery AND year:<1900'
  shardwell count books --by genre --avg year
  shardwell count books --by year:50 --where language=English
  shardwell count logs --by @timestamp:hour --by status --since 1d --format csv
  shardwell count --file flights.csv --by carrier --avg delay"
)]
pub struct Args {
    #[command(flatten)]
    source: Source,

    /// Group by a field's values, by steps of this WIDTH, or by minute, hour, day, week, month, quarter or year (repeatable)
    #[arg(long, value_name = "FIELD[:STEP]", value_delimiter = ',', help_heading = "Groups")]
    by: Vec<String>,

    #[command(flatten)]
    measures: Measures,

    /// Keep the groups with the most documents [default: 40 in a table without steps, else all]
    #[arg(long, value_name = "N", requires = "by", help_heading = "Groups")]
    top: Option<usize>,

    /// How to print the groups
    #[arg(long, value_enum, conflicts_with = "json", help_heading = "Groups")]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns, for people
    Table,
    /// A header and rows, for programs and spreadsheets
    Csv,
}

pub fn run(context: &Context, mut args: Args) -> Result<ExitCode> {
    let mut search = args.source.search()?;
    allow_only(&search, "count", &["query", "min_score"])?;
    let Some(opened) = args.source.open(context, &mut search)? else { return Ok(interrupt::STATUS.into()) };
    let backend = &*opened.backend;
    if args.by.is_empty() && args.measures.0.is_empty() && args.format.is_none() {
        let count = backend.count(&search)?;
        context.print(&json!({"count": count}), || count.to_string())?;
        return Ok(status(opened.is_whole()));
    }

    let (fields, is_csv) = (backend.fields()?, args.format == Some(Format::Csv));
    let mut grouping = Grouping::default();
    (grouping.by, grouping.measures, grouping.top) = (args.by, args.measures.0, args.top);
    if !is_csv && !context.json && !grouping.has_steps(&fields)? {
        grouping.top.get_or_insert(SHOWN_GROUPS);
    }
    let groups = grouping.run(&search, &fields, |page| backend.search(page, &[])?.into_reply())?;
    if is_csv {
        let mut out = output::stdout();
        groups.to_grid().write_csv(&mut out)?;
        out.flush()?;
    } else {
        context.print(&groups, || output::groups(&groups))?;
    }
    Ok(status(opened.is_whole()))
}
