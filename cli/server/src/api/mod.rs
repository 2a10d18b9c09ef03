//! The routes: one plain function for each, and the table that says what it takes.
//!
//! A route reads its request into the library's types, calls the library, and puts the answer in
//! Elasticsearch's shape. It may block, and knows nothing of connections.

mod aliases;
mod bulk;
mod by_query;
mod cat;
mod cluster;
mod definition;
mod fields;
mod get;
mod health;
mod indexes;
mod lifecycle;
mod paging;
mod probe;
mod reindex;
mod routes;
mod search;
mod search_params;
mod search_reply;
mod settings;
mod state;
mod stats;
mod table;
mod tasks;
mod templates;
mod term_vectors;
mod totals;
mod write;

use std::sync::Arc;

use shardwell::{Leniency, Snapshot, name_matches};

pub use routes::{Class, ROUTES, Route};

use crate::error::{Error, Result};
use crate::node::{Addressed, Entry, Node};
use crate::request::{Params, Request};

/// The indexes that the path names, whole. Its patterns match open ones.
fn entries(node: &Node, request: &Request) -> Result<Vec<Arc<Entry>>> {
    entries_among(node, request, Leniency::for_search())
}

/// [`entries`], for a route that closed indexes take too.
fn open_or_closed(node: &Node, request: &Request) -> Result<Vec<Arc<Entry>>> {
    entries_among(node, request, unhidden())
}

fn entries_among(node: &Node, request: &Request, by_default: Leniency) -> Result<Vec<Arc<Entry>>> {
    let indexes = node.indexes.resolve(request.index(), leniency(request.params, by_default)?)?;
    Ok(indexes.into_iter().map(|index| index.entry).collect())
}

fn unhidden() -> Leniency {
    Leniency::default().patterns_match(true, true, false)
}

/// The indexes that a search of an expression covers.
fn resolve(node: &Node, expression: &str, params: &Params) -> Result<Vec<Addressed>> {
    node.indexes.resolve(expression, leniency(params, Leniency::for_search())?)
}

/// What a search of an expression sees, through the filters of its aliases.
fn searched(node: &Node, expression: &str, params: &Params) -> Result<Vec<Snapshot>> {
    resolve(node, expression, params)?.iter().map(Addressed::snapshot).collect()
}

/// What the parameters allow an expression not to find, and let its patterns match.
fn leniency(params: &Params, by_default: Leniency) -> Result<Leniency> {
    const STATES: [&str; 5] = ["open", "closed", "hidden", "all", "none"];
    let mut leniency = by_default.ignore_unavailable(params.flag("ignore_unavailable")?);
    if let Some(is_allowed) = params.boolean("allow_no_indices")? {
        leniency = leniency.allow_no_indices(is_allowed);
    }
    if params.get("expand_wildcards").is_none() {
        return Ok(leniency);
    }
    if let Some(unknown) = params.list("expand_wildcards").find(|state| !STATES.contains(state)) {
        return Err(Error::argument(format_args!("[expand_wildcards] takes {STATES:?}, not [{unknown}]")));
    }
    let has = |state| params.list("expand_wildcards").any(|given| given == state || given == "all");
    Ok(leniency.patterns_match(has("open"), has("closed"), has("hidden")))
}

/// Whether a name fits any of some names and patterns, which are parted by commas.
fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split(',').any(|pattern| name_matches(pattern, name))
}

/// Refuses the first metric of a path that the route does not have.
fn check_metrics(asked: &[&str], known: &[&str]) -> Result<()> {
    match asked.iter().find(|metric| !known.contains(metric)) {
        Some(other) => Err(Error::argument(format_args!("the metric [{other}] is not one of {known:?}"))),
        None => Ok(()),
    }
}

fn snapshots(entries: &[Arc<Entry>]) -> Result<Vec<Snapshot>> {
    entries.iter().map(|entry| entry.snapshot()).collect()
}

fn shard_count(snapshot: &Snapshot) -> u32 {
    snapshot.definition().router().shards()
}
