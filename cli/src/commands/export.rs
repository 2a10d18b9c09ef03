//! `shardwell export`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use shardwell_ingest::ExportFormat;

use super::Context;
use super::request::{Selection, allow_only};
use crate::backend::Export;
use crate::output;

/// Stream documents to standard output, in the order they were written
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell export books > books.ndjson             `shardwell index` reads this back
  shardwell export books genre:mystery --format csv > mysteries.csv
  shardwell export books --format source --fields title,year")]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    #[command(flatten)]
    selection: Selection,

    /// The form of each document
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Write only these fields of each document, in a table in this order; * is a wildcard
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Vec<String>,

    /// Export the index as it was at `shardwell pit open`
    #[arg(long, value_name = "ID")]
    pit: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// A line of _id, _routing and _source
    #[default]
    Hits,
    /// A line of the document alone
    Source,
    /// Two lines, for Elasticsearch's _bulk
    Bulk,
    /// A row of a table that spreadsheets open
    Csv,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    if context.json && args.format == Format::Csv {
        return Err(output::usage(
            "--json and --format csv ask for different things",
            "leave out one of them",
        ));
    }
    let mut search = args.selection.search()?;
    allow_only(&search, "export", &["query", "_source"])?;
    if !args.fields.is_empty() {
        search = search.with("_source", args.fields.clone());
    }
    let format = match args.format {
        Format::Hits => ExportFormat::Hits,
        Format::Source => ExportFormat::Source,
        Format::Bulk => ExportFormat::Bulk,
        Format::Csv => ExportFormat::Csv { columns: args.fields.clone() },
    };
    let export =
        Export { search: &search, format: &format, fields: &args.fields, point_in_time: args.pit.as_deref() };
    let mut out = output::stdout();
    context.backend(&args.index)?.export(&export, &mut out)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
