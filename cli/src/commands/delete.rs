//! `shardwell delete`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use shardwell::{Op, SearchRequest, Severity, Snapshot};

use super::get::report_missing;
use super::request::{Request, not_blank};
use super::{Context, doubts, status, writer_options};
use crate::input::Action;
use crate::output::{self, Exported, WriteReply, count, lines, safe};
use crate::remote::{Batch, RemoteIndex, Write};

/// The documents that a dry run shows, and the columns that it gives each.
const SAMPLE: usize = 5;
const SAMPLE_WIDTH: usize = 200;

/// Delete documents by id, or all that match a query
#[derive(clap::Args)]
#[command(
    override_usage = "shardwell delete [OPTIONS] <INDEX> <ID>...\n       shardwell delete [OPTIONS] <INDEX> --query <QUERY>",
    after_help = "Examples:
  shardwell delete books 11 12
  shardwell delete orders 1 --routing acme
  shardwell delete books --query 'year:<1800' --dry-run

A query that most likely means something else than it says is refused, with the query that would work."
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

    /// Show how many documents --query would delete, and a few of them; change nothing
    #[arg(long, requires = "query", conflicts_with = "ids")]
    dry_run: bool,

    /// Take --query as Elasticsearch would, even where it most likely means something else
    #[arg(long, requires = "query", conflicts_with = "ids")]
    loose: bool,

    /// The routing key that the documents were indexed with. --query is refused if it matches other keys too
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
    let deleted = match (context.remote(&args.index)?, args.dry_run) {
        (Some(index), is_dry_run) => {
            check_on_cluster(&index, &request, args.loose)?;
            if is_dry_run {
                return preview_on_cluster(context, &index, &request);
            }
            delete_matches_on_cluster(&index, &request)?
        }
        (None, true) => return preview_local(context, args, &request.parse()?.loose(args.loose)),
        (None, false) => delete_matches(context, args, &request.parse()?.loose(args.loose))?,
    };
    context.print(&json!({"total": deleted, "deleted": deleted, "failures": []}), || summary(deleted))?;
    Ok(ExitCode::SUCCESS)
}

fn delete_matches(context: &Context, args: &Args, request: &SearchRequest) -> Result<u64> {
    let index = context.open(&args.index)?;
    let mut writer = index.writer_with(&writer_options("delete"))?;
    let before = index.snapshot()?;
    let deleted = writer.delete_by_query(request)?;
    explain(&before, request, deleted)?;
    writer.commit()?;
    Ok(deleted)
}

fn preview_local(context: &Context, args: &Args, request: &SearchRequest) -> Result<ExitCode> {
    let snapshot = context.snapshot(&args.index)?;
    snapshot.check_delete(request)?;
    let matches = snapshot.count(request)?;
    explain(&snapshot, request, matches)?;
    let sample = snapshot.export(request)?.take(SAMPLE).map(|document| Ok(document?.into()));
    preview(context, matches, &sample.collect::<Result<Vec<_>>>()?)
}

/// Shows the doubts that did not refuse a delete, or else why nothing may have matched.
fn explain(snapshot: &Snapshot, request: &SearchRequest, matches: u64) -> Result<()> {
    if !doubts::warn(&snapshot.diagnose(request)?, Severity::Warning) && matches == 0 {
        doubts::hint_at_near_words(request, std::slice::from_ref(snapshot))?;
    }
    Ok(())
}

fn check_on_cluster(index: &RemoteIndex, request: &Request, is_loose: bool) -> Result<()> {
    index.refresh()?;
    if is_loose {
        return Ok(());
    }
    let mut diagnosis = doubts::diagnose_on(index, &request.parse()?)?;
    if !request.routing.is_empty() {
        let mut others = request.for_cluster()?;
        let own_keys = json!({"terms": {"_routing": request.routing}});
        others.body["query"] = json!({"bool": {"filter": others.body["query"], "must_not": own_keys}});
        diagnosis.add_other_keys(&request.routing, index.count(&others)?);
    }
    diagnosis.refuse_delete(|| index.count(&request.for_cluster()?))?;
    doubts::warn(&diagnosis, Severity::Warning);
    Ok(())
}

fn delete_matches_on_cluster(index: &RemoteIndex, request: &Request) -> Result<u64> {
    let (mut search, mut deleted) = (request.for_cluster()?, 0);
    search.body.insert("_source".to_owned(), false.into());
    index.until_whole(|| {
        index.refresh()?;
        let keys = index.scroll(&search)?.map(|hit| hit.map(|hit| (hit.id, hit.routing)));
        delete_on_cluster(index, keys, |reply| deleted += u64::from(reply.found()))
    })?;
    Ok(deleted)
}

fn preview_on_cluster(context: &Context, index: &RemoteIndex, request: &Request) -> Result<ExitCode> {
    let hits = index.scroll(&request.for_cluster()?)?;
    let matches = hits.total;
    preview(
        context,
        matches,
        &hits.take(SAMPLE).map(|hit| hit.map(Exported::from)).collect::<Result<Vec<_>>>()?,
    )
}

fn preview(context: &Context, matches: u64, sample: &[Exported]) -> Result<ExitCode> {
    #[derive(Serialize)]
    struct Preview {
        total: u64,
        deleted: u64,
        dry_run: bool,
        sample: Vec<Box<RawValue>>,
    }
    let line = |document| {
        let mut line = Vec::new();
        lines::hit(&mut line, document)?;
        Ok(RawValue::from_string(String::from_utf8(line)?)?)
    };
    let sample = sample.iter().map(line).collect::<Result<Vec<_>>>()?;
    let reply = Preview { total: matches, deleted: 0, dry_run: true, sample };
    context.print(&reply, || {
        let mut text = format!("Would delete {}. Nothing was changed.", count(matches, "document"));
        for document in &reply.sample {
            text += &format!("\n  {}", console::truncate_str(&safe(document.get()), SAMPLE_WIDTH, "…"));
        }
        if matches > SAMPLE as u64 {
            text += &format!("\n  and {} more", output::number(matches - SAMPLE as u64));
        }
        text
    })?;
    Ok(ExitCode::SUCCESS)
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
