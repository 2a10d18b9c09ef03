//! `shardwell export`.

use std::io::{BufReader, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::request::Selection;
use super::{Context, doubts};
use crate::output::{self, Exported, csv, lines};
use crate::remote::{RemoteIndex, Search};

/// Stream documents to standard output, in the order they were written
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell export books > books.ndjson             `shardwell index` reads this back
  shardwell export books genre:mystery --format csv > mysteries.csv
  shardwell export books --format source --fields title,year")]
pub struct Args {
    /// The index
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
    let mut request = args.selection.request()?;
    request.allow_only("export", &["query", "_source"])?;
    if !args.fields.is_empty() {
        request.set("_source", json!(args.fields));
    }
    let mut out = output::stdout();
    if let Some(index) = context.remote(&args.index)? {
        output::refuse_flags("on a cluster", &[("--pit", args.pit.is_some())])?;
        let search = request.for_cluster()?;
        doubts::review_on(&index, &request)?;
        write_from_cluster(&mut out, &args, &index, &search)?;
    } else {
        let request = request.parse()?;
        let snapshot = match &args.pit {
            Some(id) => context.open(&args.index)?.point_in_time(id, None)?,
            None => context.snapshot(&args.index)?,
        };
        doubts::review(&request, std::slice::from_ref(&snapshot))?;
        doubts::warn_of_misspelt(&args.fields, snapshot.definition());
        write(&mut out, &args, || Ok(snapshot.export(&request)?.map(|document| Ok(document?.into()))))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn write_from_cluster(out: &mut impl Write, args: &Args, index: &RemoteIndex, search: &Search) -> Result<()> {
    let documents = || Ok(index.scroll(search)?.map(|hit| hit.map(Exported::from)));
    if args.format != Format::Csv {
        return write(out, args, documents);
    }
    // A second scroll would see later writes, so both passes read a copy of one.
    let copy = tempfile::NamedTempFile::new()?;
    let mut spool = BufWriter::new(&copy);
    documents()?.try_for_each(|document| anyhow::Ok(serde_json::to_writer(&mut spool, &document?)?))?;
    spool.flush()?;
    write(out, args, || {
        let documents = serde_json::Deserializer::from_reader(BufReader::new(copy.reopen()?)).into_iter();
        Ok(documents.map(|document| Ok(document?)))
    })
}

/// A table calls `documents` twice, and must get the same both times.
fn write<I>(out: &mut impl Write, args: &Args, documents: impl Fn() -> Result<I>) -> Result<()>
where
    I: Iterator<Item = Result<Exported>>,
{
    let line = match args.format {
        Format::Hits => lines::hit,
        Format::Source => lines::source,
        Format::Bulk => lines::bulk,
        Format::Csv => return csv::write(out, &args.fields, documents),
    };
    documents()?.try_for_each(|document| Ok(line(out, &document?)?))
}
