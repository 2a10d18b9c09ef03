//! `shardwell update`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use shardwell::{ErrorKind, Index, Op};

use super::get::report_missing;
use super::{Context, writer_options};
use crate::input::{self, Action};
use crate::output::{self, WriteReply};
use crate::remote::{self, Batch, RemoteIndex, Write};

/// Change some fields of a document, and leave the rest as it is
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"doc": {"rating": 5}}' | shardwell update books 11 --body -
  echo '{"doc": {"title": "Ubik"}, "doc_as_upsert": true}' | shardwell update books 101 --body -
  shardwell update books 11 --body change.json --if-seq-no 10"#)]
pub struct Args {
    /// The index
    index: String,

    /// The document's id
    #[arg(allow_negative_numbers = true)]
    id: String,

    /// {"doc": {...}}, with "upsert" or "doc_as_upsert" for a missing document; - is standard input
    #[arg(long, value_name = "FILE")]
    body: PathBuf,

    /// The routing key that the document was indexed with
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    routing: Option<String>,

    /// Fail if the document was written again since `get` showed this seq_no
    #[arg(long, value_name = "N")]
    if_seq_no: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let reply = match context.remote(&args.index)? {
        Some(index) => update_on_cluster(&index, &args)?,
        None => update(&context.open(&args.index)?, &args)?,
    };
    let Some(reply) = reply else {
        report_missing(context, &args.index, &[&args.id], args.routing.as_deref())?;
        output::hint(r#"to create a missing document, add "doc_as_upsert": true to the body"#);
        return Ok(ExitCode::FAILURE);
    };
    context.print(&reply, || output::written(&reply))?;
    Ok(ExitCode::SUCCESS)
}

/// `None` if the document is missing.
fn update(index: &Index, args: &Args) -> Result<Option<WriteReply>> {
    let body = input::read_body(&args.body)?;
    let mut op = Op::update(args.id.as_str(), body.as_str());
    if let Some(key) = &args.routing {
        op = op.routing(key.as_str());
    }
    if let Some(seq_no) = args.if_seq_no {
        op = op.if_seq_no(seq_no);
    }
    let mut writer = index.writer_with(&writer_options("update"))?;
    writer.begin_load();
    let applied = match writer.apply(op) {
        Err(error) if error.kind() == ErrorKind::DocumentMissing => return Ok(None),
        applied => applied?,
    };
    writer.commit()?;
    Ok(Some(WriteReply::new(&args.index, applied)))
}

fn update_on_cluster(index: &RemoteIndex, args: &Args) -> Result<Option<WriteReply>> {
    let (id, routing, source) = (&args.id, args.routing.as_deref(), &input::read_body(&args.body)?);
    if let Err(problem) = remote::check_source(Action::Update, source) {
        bail!("{}: {}", input::file_name(&args.body), problem.message);
    }
    index.existing()?;
    let guard = args.if_seq_no.map(|seq_no| index.guard(id, routing, seq_no)).transpose()?;
    let mut batch = Batch::default();
    batch.push(Write { action: Action::Update, id, routing, guard, source })?;
    let reply = match index.bulk(&mut batch)?.pop().transpose() {
        Err(refusal) if refusal.is("document_missing_exception") => return Ok(None),
        reply => reply?,
    };
    index.refresh()?;
    Ok(reply)
}
