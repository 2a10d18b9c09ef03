//! `shardwell delete`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use shardwell_ingest::Exported;
use shardwell_remote::Search;

use super::get::report_missing;
use super::request::{Conditions, not_blank};
use super::{Context, status};
use crate::backend::Backend;
use crate::output::{self, count, safe};

/// The documents that a dry run shows, and the columns that it gives each.
const SAMPLE: usize = 5;
const SAMPLE_WIDTH: usize = 200;

/// Delete documents by id, or all that match a query
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("matches").args(["query", "conditions", "since"]).multiple(true).conflicts_with("ids"),
    override_usage = "shardwell delete [OPTIONS] <INDEX> <ID>...\n       shardwell delete [OPTIONS] <INDEX> <--query <QUERY>|--where <FIELD=VALUE>|--since <TIME>>",
    after_help = "Examples:
  shardwell delete books 11 12
  shardwell delete orders 1 --routing acme
  shardwell delete books --query 'year:<1800' --dry-run
  shardwell delete books --where 'author=Jane Austen'

A query that most likely means something else than it says is refused, with the query that would work."
)]
pub struct Args {
    /// The index
    index: String,

    /// One id, or several. The exit status is 1 if any is not found
    #[arg(value_name = "ID", required_unless_present = "matches", allow_negative_numbers = true)]
    ids: Vec<String>,

    /// Delete every document that matches this query string
    #[arg(long, allow_hyphen_values = true, value_parser = not_blank)]
    query: Option<String>,

    #[command(flatten)]
    conditions: Conditions,

    /// Show how many documents match, and a few of them; change nothing
    #[arg(long, requires = "matches", conflicts_with = "ids")]
    dry_run: bool,

    /// Take --query as Elasticsearch would, even where it most likely means something else
    #[arg(long, requires = "matches", conflicts_with = "ids")]
    loose: bool,

    /// The routing key that the documents were indexed with. --query is refused if it matches other keys too
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    routing: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let backend = &*context.backend(&args.index)?;
    if args.ids.is_empty() { by_query(context, backend, &args) } else { by_id(context, backend, &args) }
}

fn by_id(context: &Context, backend: &dyn Backend, args: &Args) -> Result<ExitCode> {
    let routing = args.routing.as_deref();
    let replies = backend.delete(&args.ids, routing)?;
    let missing: Vec<_> =
        replies.iter().filter(|reply| !reply.found()).map(|reply| reply.id.as_str()).collect();
    let reply = match replies.as_slice() {
        [one] => json!(one),
        many => {
            json!({"errors": false, "items": many.iter().map(|item| json!({"delete": item})).collect::<Vec<_>>()})
        }
    };
    context.print(&reply, || summary((replies.len() - missing.len()) as u64))?;
    report_missing(context, backend, &args.index, &missing, routing)?;
    Ok(status(missing.is_empty()))
}

fn by_query(context: &Context, backend: &dyn Backend, args: &Args) -> Result<ExitCode> {
    let mut search = Search::matching(args.query.as_deref());
    args.conditions.narrow(&mut search, backend)?;
    search.routing.extend(args.routing.clone());
    if args.dry_run {
        let (matches, sample) = backend.preview_delete(&search, args.loose, SAMPLE)?;
        preview(context, matches, &sample)?;
    } else {
        let deleted = backend.delete_matches(&search, args.loose)?;
        context.print(&json!({"total": deleted, "deleted": deleted, "failures": []}), || summary(deleted))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn preview(context: &Context, matches: u64, sample: &[Exported]) -> Result<()> {
    #[derive(Serialize)]
    struct Preview<'a> {
        total: u64,
        deleted: u64,
        dry_run: bool,
        sample: &'a [Exported],
    }
    let mut text = format!("Would delete {}. Nothing was changed.", count(matches, "document"));
    for document in sample {
        let line = serde_json::to_string(document)?;
        text += &format!("\n  {}", console::truncate_str(&safe(&line), SAMPLE_WIDTH, "…"));
    }
    if matches > SAMPLE as u64 {
        text += &format!("\n  and {} more", output::number(matches - SAMPLE as u64));
    }
    context.print(&Preview { total: matches, deleted: 0, dry_run: true, sample }, || text)
}

fn summary(deleted: u64) -> String {
    format!("Deleted {}.", output::count(deleted, "document"))
}
