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
mod get;
mod indexes;
mod paging;
mod reindex;
mod routes;
mod search;
mod search_params;
mod stats;
mod totals;
mod write;

use std::sync::Arc;

use shardwell::{Leniency, Snapshot};

pub use routes::{ROUTES, Route};

use crate::error::Result;
use crate::node::{Entry, Node};
use crate::request::{Params, Request};

/// The indexes that the path names.
fn entries(node: &Node, request: &Request) -> Result<Vec<Arc<Entry>>> {
    resolve(node, request.index(), request.params)
}

fn resolve(node: &Node, expression: &str, params: &Params) -> Result<Vec<Arc<Entry>>> {
    node.indexes.resolve(expression, leniency(params)?)
}

/// What the parameters allow an expression not to find.
fn leniency(params: &Params) -> Result<Leniency> {
    let leniency = Leniency::default()
        .ignore_unavailable(params.flag("ignore_unavailable")?)
        .allow_no_indices(params.boolean("allow_no_indices")?.unwrap_or(true));
    // Every index is open and none is hidden, so other states add nothing, and cannot be asked for alone.
    let expands_to_open = params.list("expand_wildcards").any(|state| matches!(state, "open" | "all"));
    if !expands_to_open {
        params.choice("expand_wildcards", &["open", "all"])?;
    }
    Ok(leniency)
}

fn snapshots(entries: &[Arc<Entry>]) -> Result<Vec<Snapshot>> {
    entries.iter().map(|entry| entry.snapshot()).collect()
}

fn shard_count(snapshot: &Snapshot) -> u32 {
    snapshot.definition().router().shards()
}
