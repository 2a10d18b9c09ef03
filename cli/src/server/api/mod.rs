//! The routes: one plain function for each, and the table that says what it takes.

mod aliases;
mod bulk;
mod by_query;
mod cat;
mod cluster;
mod definition;
mod get;
mod indexes;
mod paging;
mod routes;
mod search;
mod search_params;
mod write;

use std::sync::Arc;

use shardwell::Snapshot;

pub use routes::{ROUTES, Route};

use super::error::Result;
use super::node::{Entry, Leniency, Node};
use super::request::{Params, Request};

/// The indexes that the path names.
fn entries(node: &Node, request: &Request) -> Result<Vec<Arc<Entry>>> {
    resolve(node, request.index(), request.params)
}

fn resolve(node: &Node, list: &str, params: &Params) -> Result<Vec<Arc<Entry>>> {
    let leniency = Leniency {
        missing_names: params.flag("ignore_unavailable")?,
        no_indexes: params.boolean("allow_no_indices")?.unwrap_or(true),
    };
    // Every index is open, and none is hidden.
    let expands = params.get("expand_wildcards").is_none()
        || params.list("expand_wildcards").any(|state| matches!(state, "open" | "all"));
    if !expands {
        params.choice("expand_wildcards", &["open", "all"])?;
    }
    node.catalog.resolve(list, leniency)
}

fn snapshots(entries: &[Arc<Entry>]) -> Result<Vec<Snapshot>> {
    entries.iter().map(|entry| entry.snapshot()).collect()
}

fn shard_count(snapshot: &Snapshot) -> u32 {
    snapshot.definition().router().shards()
}
