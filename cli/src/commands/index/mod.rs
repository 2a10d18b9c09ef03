//! `shardwell index`.

mod cluster;
mod interrupt;
mod ledger;
mod loader;
mod summary;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context as _, Result};
use indicatif::ProgressBar;
use shardwell::{Definition, ErrorKind, Index, Writer};

use super::{Context, INTERRUPTED, Resources, findings, status};
use crate::input::{self, Input, Rejects, Schema, Watch};
use crate::output::{self, Unit, count, hinted};
use ledger::Ledger;
use loader::Loader;
pub use summary::Summary;

/// Load JSON, CSV or bulk files into an index, and create it if it is missing
#[derive(clap::Args)]
#[command(after_help = "The format, the compression (gzip, zstd) and each column's type are detected.
All the files are one commit. A bad document is reported and the rest are loaded.
Ctrl-C, or a file that cannot be read to its end, loads nothing.

Examples:
  shardwell index books books.csv --id-field isbn
  shardwell index orders 2025-*.ndjson.gz --routing-field tenant --shards 8
  shardwell index sales sales.csv --encoding windows-1252 --date-order dmy --rejects bad.csv
  shardwell export books | shardwell index copy -")]
pub struct Args {
    /// The index
    index: String,

    /// The files; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The number of shards of a new index [default: 1]
    #[arg(long, value_name = "N")]
    shards: Option<u32>,

    /// Save the rejected documents here as they were written, to be fixed and loaded
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    #[command(flatten)]
    resources: Resources,

    #[command(flatten)]
    options: input::Options,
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
    let (loaded, state) = match context.remote(&args.index)? {
        Some(index) => (cluster::load(&index, &args), cluster::IF_STOPPED),
        None if Index::exists(context.path(&args.index)?) => (
            load_files(context, &context.open(&args.index)?, &args),
            "nothing was loaded, and the index is at its last commit",
        ),
        None => (load_new(context, &args), "nothing was loaded, and the index was not created"),
    };
    if loaded.is_err() && interrupt::was_requested() {
        output::note(format_args!("interrupted: {state}"));
        return Ok(ExitCode::from(INTERRUPTED));
    }
    let summary = Summary { index: args.index, ..loaded? };
    context.print(&summary, || summary.text())?;
    if summary.rejected > 0 && args.rejects.is_none() {
        output::hint("--rejects FILE saves the rejected documents, to be fixed and loaded");
    }
    Ok(status(summary.rejected == 0))
}

fn load_new(context: &Context, args: &Args) -> Result<Summary> {
    let definition = Definition::default().with_shards(args.shards.unwrap_or(1))?;
    let index = match Index::create(context.path(&args.index)?, &definition) {
        // Another load began at the same moment.
        Err(error) if error.kind() == ErrorKind::IndexExists => {
            return load_files(context, &context.open(&args.index)?, args);
        }
        created => created?,
    };
    let loaded = load_files(context, &index, args);
    // An index that a failed load has made would fix the shard count for the next try.
    if !loaded.as_ref().is_ok_and(Summary::is_worth_keeping)
        && index.snapshot().is_ok_and(|now| now.docs() == 0)
    {
        // The load's own error matters more, and the removal fails if another load holds the index.
        let _ = Index::remove(index.path());
    }
    loaded
}

/// Loads one file with no flags, and prints no summary. `None` after Ctrl-C.
pub fn load_file(index: &Index, file: &Path) -> Result<Option<Summary>> {
    let options = input::Options { ambiguous_as_text: true, ..input::Options::default() };
    let loaded = load(index.writer()?, &[file.to_owned()], &options, None);
    if interrupt::was_requested() {
        return Ok(None);
    }
    let summary = loaded?;
    findings::tell(&summary.findings, &options, None);
    Ok(Some(summary))
}

fn load_files(context: &Context, index: &Index, args: &Args) -> Result<Summary> {
    let writer = index.writer_with(&args.resources.writer_options("index"))?;
    let shards = writer.definition().router().shards();
    if let Some(asked) = args.shards.filter(|&asked| asked != shards) {
        let (name, shards) = (&args.index, count(shards.into(), "shard"));
        return Err(hinted(
            format!("index {name:?} has {shards}, and routing depends on that number"),
            format!("to move it to {asked}, run: {} --shards {asked}", context.command("reindex", name)),
        ));
    }
    let summary = load(writer, &args.files, &args.options, args.rejects.as_deref())?;
    findings::tell(&summary.findings, &args.options, Some(&context.command("reindex", &args.index)));
    if summary.applied() > 0 && index.snapshot()?.has_heavy_skew() {
        output::warn("heavy skew: the routing keys put far more documents on some shards than on others");
        output::hint(format_args!(
            "to see the shards and the keys, run: {}",
            context.command("stats", &args.index)
        ));
    }
    Ok(summary)
}

fn load(
    mut writer: Writer,
    files: &[PathBuf],
    options: &input::Options,
    rejects: Option<&Path>,
) -> Result<Summary> {
    let started = Instant::now();
    interrupt::listen("the index is at its last commit")?;
    let known: HashSet<_> = writer.definition().field_names().map(str::to_owned).collect();
    writer.begin_load();
    let mut summary = apply(&mut writer, files, options, rejects)?;
    if summary.applied() > 0 {
        let _spinner = output::spinner("Committing");
        writer.commit()?;
        summary.add_new_fields(writer.definition(), &known);
        summary.findings = writer.findings();
    }
    Ok(Summary { took: started.elapsed(), ..summary })
}

/// The files, with a bar that follows their reading, and the `--rejects` file.
fn open_input<'a>(
    files: &[PathBuf],
    options: &'a input::Options,
    rejects: Option<&Path>,
) -> Result<(Input<'a>, Option<Rejects>)> {
    let bar = Rc::new(OnceCell::<ProgressBar>::new());
    let shown = bar.clone();
    let watch: Watch = Rc::new(move |bytes| {
        shown.get().inspect(|bar| bar.inc(bytes));
        interrupt::check()
    });
    let input = Input::open(files, options, &watch, &findings::tell_notice)?;
    let rejects = rejects.map(|path| Rejects::create(path, files)).transpose()?;
    bar.get_or_init(|| output::progress_bar("Loading", Unit::Bytes, input.bytes_to_read()));
    Ok((input, rejects))
}

/// Gives the writer every record, and commits nothing.
fn apply(
    writer: &mut Writer,
    files: &[PathBuf],
    options: &input::Options,
    rejects: Option<&Path>,
) -> Result<Summary> {
    let (mut input, rejects) = open_input(files, options, rejects)?;
    let types = input.decide_types(&Schema::new(&writer.definition().mappings()))?;
    if let Some(mapping) = types.mapping() {
        writer.put_guessed_mapping(&mapping).context("the columns cannot be added to the mapping")?;
    }
    let mut loader = Loader { writer, ledger: Ledger::new(rejects) };
    input.read(&mut loader).context("nothing was loaded")?;
    let summary = loader.ledger.finish()?;
    // Ctrl-C ends the program that feeds a pipe too, which looks like the end of the input.
    interrupt::check()?;
    types.warn_of_rounding(&Schema::new(&writer.definition().mappings()));
    Ok(summary)
}
