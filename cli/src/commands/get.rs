//! `shardwell get`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use shardwell_remote::reply::DocumentReply;

use super::{Context, status};
use crate::backend::Backend;
use crate::output;

/// Print documents by id
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell get books 11
  shardwell get books 11 12 13 --json
  shardwell get orders 1 --routing acme")]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    /// One id, or several. The exit status is 1 if any is not found
    #[arg(value_name = "ID", required = true, allow_negative_numbers = true)]
    ids: Vec<String>,

    /// The routing key that the documents were indexed with
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    routing: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let (backend, routing) = (&*context.backend(&args.index)?, args.routing.as_deref());
    let mut replies = backend.get(&args.ids, routing)?;
    let is_of_several = replies.len() > args.ids.len();
    if is_of_several {
        replies = gathered(&args, &replies);
    }
    show(context, &replies, is_of_several)?;
    let missing: Vec<_> =
        replies.iter().filter(|reply| !reply.found).map(|reply| reply.id.as_str()).collect();
    report_missing(context, backend, &args.index, &missing, routing)?;
    Ok(status(missing.is_empty()))
}

/// From the replies of several indexes: for each id every document that has it, or one reply that none does.
fn gathered(args: &Args, by_index: &[DocumentReply]) -> Vec<DocumentReply> {
    let mut replies = Vec::new();
    for (position, id) in args.ids.iter().enumerate() {
        let of_this_id = by_index.iter().skip(position).step_by(args.ids.len());
        let found: Vec<_> = of_this_id.filter(|reply| reply.found).cloned().collect();
        if found.is_empty() {
            replies.push(DocumentReply::missing(&args.index, id));
        }
        replies.extend(found);
    }
    replies
}

fn show(context: &Context, replies: &[DocumentReply], is_of_several: bool) -> Result<()> {
    #[derive(Serialize)]
    struct Many<'a> {
        docs: &'a [DocumentReply],
    }
    match replies {
        [one] if context.json && !is_of_several => output::print_json(one),
        docs if context.json => output::print_json(&Many { docs }),
        _ => replies
            .iter()
            .filter(|reply| reply.found)
            .try_for_each(|reply| output::print(output::document(reply, is_of_several))),
    }
}

/// Says which ids were not found, and that routing may be why.
pub fn report_missing(
    context: &Context,
    backend: &dyn Backend,
    index: &str,
    ids: &[&str],
    routing: Option<&str>,
) -> Result<()> {
    let under = routing.map(|key| format!(" with routing key {key:?}")).unwrap_or_default();
    for id in ids {
        output::report(&anyhow::anyhow!("document {id:?}{under} was not found in {index:?}"));
    }
    let Some(id) = ids.first() else { return Ok(()) };
    let query = format!("_id:{}", serde_json::Value::from(*id));
    if backend.has_routed_documents()? {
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
