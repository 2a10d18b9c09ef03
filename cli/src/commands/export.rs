//! `shardwell export`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use indicatif::ProgressBar;
use shardwell_ingest::ExportKind;

use super::Context;
use super::reading::one_of;
use super::request::{Selection, SortKey, allow_only};
use crate::backend::Export;
use crate::output::{self, Unit};

/// Stream documents to standard output, in the order they were written or sorted
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell export books > books.ndjson             `shardwell index` reads this back
  shardwell export books genre:mystery --format csv > mysteries.csv
  shardwell export books --format source --fields title,year --sort year:desc")]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    #[command(flatten)]
    selection: Selection,

    /// The form of each document
    #[arg(long, value_parser = one_of::<ExportKind>(), default_value = "hits", ignore_case = true)]
    format: ExportKind,

    /// Write only these fields of each document, in a table in this order; * is a wildcard
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Vec<String>,

    /// Sort by fields, such as year:desc,title [default: in the order they were written]
    #[arg(long, value_name = "FIELD[:desc]", value_delimiter = ',', value_parser = SortKey::parse)]
    sort: Vec<SortKey>,

    /// Export the index as it was at `shardwell pit open`
    #[arg(long, value_name = "ID")]
    pit: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    if context.json && args.format == ExportKind::Csv {
        return Err(output::usage(
            "--json and --format csv ask for different things",
            "leave out one of them",
        ));
    }
    let mut search = args.selection.search()?;
    allow_only(&search, "export", &["query", "_source"])?;
    let backend = context.backend(&args.index)?;
    args.selection.conditions.narrow(&mut search, &*backend)?;
    SortKey::apply(&args.sort, &mut search, &*backend);
    if !args.fields.is_empty() {
        search = search.with("_source", args.fields.clone());
    }
    let format = args.format.with_columns(args.fields.clone());
    let export =
        Export { search: &search, format: &format, fields: &args.fields, point_in_time: args.pit.as_deref() };
    // On a terminal the documents themselves show the progress.
    let bar = if io::stdout().is_terminal() {
        ProgressBar::hidden()
    } else {
        output::progress_bar("Exporting", Unit::Bytes, None)
    };
    let mut out = output::stdout_through(|sink| Box::new(bar.wrap_write(sink)));
    backend.export(&export, &mut out)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
