//! `shardwell get`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::request::Request;
use super::{Context, status};
use crate::output::{self, DocumentReply};

/// Print documents by id
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell get books 11
  shardwell get books 11 12 13 --json
  shardwell get orders 1 --routing acme")]
pub struct Args {
    /// The index
    index: String,

    /// One id, or several. The exit status is 1 if any is not found
    #[arg(value_name = "ID", required = true, allow_negative_numbers = true)]
    ids: Vec<String>,

    /// The routing key that the documents were indexed with
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    routing: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let routing = args.routing.as_deref();
    let replies = match context.remote(&args.index)? {
        Some(index) => index.get(&args.ids, routing)?,
        None => {
            let keys: Vec<_> = args.ids.iter().map(|id| (id.as_str(), routing)).collect();
            let documents = args.ids.iter().zip(context.snapshot(&args.index)?.get_many(&keys)?);
            documents
                .map(|(id, document)| DocumentReply::new(&args.index, id, document))
                .collect::<Result<_>>()?
        }
    };
    show(context, &replies)?;
    let missing: Vec<_> =
        replies.iter().filter(|reply| !reply.found).map(|reply| reply.id.as_str()).collect();
    report_missing(context, &args.index, &missing, routing)?;
    Ok(status(missing.is_empty()))
}

fn show(context: &Context, replies: &[DocumentReply]) -> Result<()> {
    #[derive(Serialize)]
    struct Many<'a> {
        docs: &'a [DocumentReply],
    }
    match replies {
        [one] if context.json => output::print_json(one),
        docs if context.json => output::print_json(&Many { docs }),
        _ => replies
            .iter()
            .filter(|reply| reply.found)
            .try_for_each(|reply| output::print(output::document(reply))),
    }
}

/// Says which ids were not found, and that routing may be why.
pub fn report_missing(context: &Context, index: &str, ids: &[&str], routing: Option<&str>) -> Result<()> {
    let under = routing.map(|key| format!(" with routing key {key:?}")).unwrap_or_default();
    for id in ids {
        output::report(&anyhow::anyhow!("document {id:?}{under} was not found in {index:?}"));
    }
    let Some(id) = ids.first() else { return Ok(()) };
    let query = format!("_id:{}", serde_json::Value::from(*id));
    let has_routed_documents = match context.remote(index)? {
        Some(index) => index.count(&Request::matching(Some("_exists_:_routing")).for_cluster()?)? > 0,
        None => context.open(index)?.snapshot()?.has_routed_documents(),
    };
    if has_routed_documents {
        output::hint(format_args!(
            "this index has routed documents, and each is found only with its own --routing KEY. To see the key, run:\n  {} {}",
            context.command("search", index),
            output::shell_word(&query)
        ));
    } else if routing.is_some() {
        output::hint("no document in this index has a routing key; leave out --routing");
    }
    Ok(())
}
