//! Whole indexes: deleting, refreshing, merging and resharding them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use serde_json::{Value, json};
use shardwell::{CatalogChange, Leniency, ReindexOptions};

use super::{entries, leniency, shard_count, tasks, unhidden};
use crate::error::{Error, Result};
use crate::node::{Entry, Node, Task};
use crate::reply::{Reply, Shards};
use crate::request::Request;

pub fn exists(node: &Node, request: &Request) -> Result<Reply> {
    if entries(node, request)?.is_empty() {
        return Err(Error::no_index(request.index()));
    }
    Ok(Reply::raw(String::new()))
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    let leniency = leniency(request.params, unhidden())?;
    node.change(&with_removal(node, CatalogChange::default(), request.index(), leniency)?)?;
    Reply::acknowledged(request)
}

/// A change that also deletes the indexes of an expression, if the cluster settings allow that.
pub fn with_removal(
    node: &Node,
    change: CatalogChange,
    expression: &str,
    leniency: Leniency,
) -> Result<CatalogChange> {
    node.settings.in_force().check_destructive(expression)?;
    let names = node.catalog().resolve_for_removal(expression, leniency)?;
    Ok(names.iter().fold(change, |change, name| change.remove_index(name)))
}

/// Also `_flush`: a refresh is a commit.
pub fn refresh(node: &Node, request: &Request) -> Result<Reply> {
    Reply::json(request, &on_each(&entries(node, request)?, Entry::refresh)?)
}

pub fn force_merge(node: &Node, request: &Request) -> Result<Reply> {
    let most = match request.params.get("max_num_segments") {
        Some("-1") => None,
        _ => request.params.number("max_num_segments")?.map(NonZeroUsize::get),
    };
    let entries = entries(node, request)?;
    let task = Task::new("indices:admin/forcemerge", format!("force-merge [{}]", request.index()), None);
    tasks::perform(node, request, task, move |_| {
        Ok((200, on_each(&entries, |entry| entry.write(|live| live.merge(most)))?))
    })
}

fn on_each(entries: &[Arc<Entry>], work: impl Fn(&Entry) -> Result<()>) -> Result<Value> {
    let mut shards = 0;
    for entry in entries {
        work(entry)?;
        shards += shard_count(&entry.snapshot()?);
    }
    Ok(json!({"_shards": Shards::all(shards)}))
}

/// `reindex` in place, while the index goes on taking reads and writes.
pub fn reshard(node: &Node, request: &Request) -> Result<Reply> {
    let entry = node.indexes.one(request.index())?.entry;
    let options = match (request.params.number("shards")?, request.body) {
        (None, "") => return Err(Error::validation("[shards] is required: POST /INDEX/_reshard?shards=N")),
        (shards, body) => {
            let options = shards.map_or_else(ReindexOptions::default, ReindexOptions::shards);
            if body.is_empty() { options } else { options.body(node.with_word_lists(body)?) }
        }
    };
    let report = entry.write(|live| live.reindex(&options, |_| {}))?;
    let reply = Reply::json(
        request,
        &json!({
            "acknowledged": true, "index": entry.name, "took": request.took(), "docs": report.docs,
            "from_shards": report.from_shards, "to_shards": report.to_shards, "from_source": report.from_source,
        }),
    )?;
    Ok(reply.with_warnings(entry.definition()?.warnings()))
}
