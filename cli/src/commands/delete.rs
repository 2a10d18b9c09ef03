//! `shardwell delete`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;
use shardwell::Op;

use super::get::report_missing;
use super::request::{Request, not_blank, warn_of_unmapped, warn_of_unmapped_on};
use super::{Context, status, writer_options};
use crate::input::Action;
use crate::output::{self, WriteReply, count};
use crate::remote::{Batch, RemoteIndex, Write};

/// Delete documents by id, or all that match a query
#[derive(clap::Args)]
#[command(
    override_usage = "shardwell delete [OPTIONS] <INDEX> <ID>...\n       shardwell delete [OPTIONS] <INDEX> --query <QUERY>",
    after_help = "Examples:
  shardwell delete books 11 12
  shardwell delete orders 1 --routing acme
  shardwell delete books --query 'year:<1800'     try the query with `count` first"
)]
pub struct Args {
    /// The index
    index: String,

    /// One id, or several. The exit status is 1 if any is not found
    #[arg(value_name = "ID", required_unless_present = "query", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// Delete every document that matches this query string
    #[arg(long, conflicts_with = "ids", allow_hyphen_values = true, value_parser = not_blank)]
    query: Option<String>,

    /// The routing key that the documents were indexed with. For --query it picks a shard and is not a filter
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    routing: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    match &args.query {
        Some(query) => by_query(context, &args, query),
        None => by_id(context, &args),
    }
}

fn by_id(context: &Context, args: &Args) -> Result<ExitCode> {
    let routing = args.routing.as_deref();
    let replies = if let Some(index) = context.remote(&args.index)? {
        index.existing()?;
        let mut replies = Vec::new();
        let keys = args.ids.iter().map(|id| Ok((id.clone(), args.routing.clone())));
        delete_on_cluster(&index, keys, |reply| replies.push(reply))?;
        replies
    } else {
        let mut writer = context.open(&args.index)?.writer_with(&writer_options("delete"))?;
        let mut replies = Vec::new();
        for id in &args.ids {
            let op = routing.into_iter().fold(Op::delete(id.as_str()), Op::routing);
            replies.push(WriteReply::new(&args.index, writer.apply(op)?));
        }
        writer.commit()?;
        replies
    };
    let missing: Vec<_> =
        replies.iter().filter(|reply| !reply.found()).map(|reply| reply.id.as_str()).collect();
    let reply = match replies.as_slice() {
        [one] => json!(one),
        many => {
            json!({"errors": false, "items": many.iter().map(|item| json!({"delete": item})).collect::<Vec<_>>()})
        }
    };
    context.print(&reply, || summary((replies.len() - missing.len()) as u64))?;
    report_missing(context, &args.index, &missing, routing)?;
    Ok(status(missing.is_empty()))
}

fn by_query(context: &Context, args: &Args, query: &str) -> Result<ExitCode> {
    let request =
        Request { routing: args.routing.iter().cloned().collect(), ..Request::matching(Some(query)) };
    let mut deleted = 0;
    if let Some(index) = context.remote(&args.index)? {
        let mut search = request.for_cluster()?;
        search.body.insert("_source".to_owned(), false.into());
        let misspelt = warn_of_unmapped_on(&index, &request);
        index.until_whole(|| {
            index.refresh()?;
            let hits = index.scroll(&search)?;
            refuse_slip(misspelt, hits.total)?;
            let keys = hits.map(|hit| hit.map(|hit| (hit.id, hit.routing)));
            delete_on_cluster(&index, keys, |reply| deleted += u64::from(reply.found()))
        })?;
    } else {
        let request = request.parse()?;
        let mut writer = context.open(&args.index)?.writer_with(&writer_options("delete"))?;
        let misspelt = warn_of_unmapped(request.query(), &args.index, writer.definition());
        deleted = writer.delete_by_query(&request)?;
        refuse_slip(misspelt, deleted)?;
        writer.commit()?;
    }
    context.print(&json!({"total": deleted, "deleted": deleted, "failures": []}), || summary(deleted))?;
    Ok(ExitCode::SUCCESS)
}

/// `-titel:x` matches everything, and a slip of the hand should not empty an index.
fn refuse_slip(misspelt: bool, matches: u64) -> Result<()> {
    if misspelt && matches > 0 {
        bail!(
            "nothing was deleted: the query names a missing field, and still matches {}",
            count(matches, "document")
        );
    }
    Ok(())
}

/// Deletes each (id, routing key), and tells `each` how it went.
fn delete_on_cluster(
    index: &RemoteIndex,
    keys: impl Iterator<Item = Result<(String, Option<String>)>>,
    mut each: impl FnMut(WriteReply),
) -> Result<()> {
    let (mut batch, mut keys) = (Batch::default(), keys.peekable());
    while let Some(key) = keys.next() {
        let (id, routing) = key?;
        batch.push(Write {
            action: Action::Delete,
            id: &id,
            routing: routing.as_deref(),
            guard: None,
            source: "",
        })?;
        if batch.is_full() || keys.peek().is_none() {
            index.bulk(&mut batch)?.into_iter().try_for_each(|answer| answer.map(&mut each))?;
        }
    }
    index.refresh()
}

fn summary(deleted: u64) -> String {
    format!("Deleted {}.", output::count(deleted, "document"))
}
