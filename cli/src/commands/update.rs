//! `shardwell update`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use shardwell_remote::Update;

use super::Context;
use super::get::report_missing;
use super::request::read_body;
use crate::output;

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
    let (backend, body) = (&*context.backend(&args.index)?, read_body(&args.body)?);
    let mut update = Update::new(&args.id, &body);
    update.routing = args.routing.as_deref();
    update.if_seq_no = args.if_seq_no;
    let Some(reply) = backend.update(update)? else {
        report_missing(context, backend, &args.index, &[&args.id], args.routing.as_deref())?;
        output::hint(r#"to create a missing document, add "doc_as_upsert": true to the body"#);
        return Ok(ExitCode::FAILURE);
    };
    context.print(&reply, || output::written(&reply))?;
    Ok(ExitCode::SUCCESS)
}
