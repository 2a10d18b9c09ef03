//! Whole indexes: deleting, refreshing, merging, measuring and resharding them.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use serde_json::{Map, Value, json};
use shardwell::{CatalogChange, ReindexOptions, ShardStats};

use super::cluster::API_VERSION;
use super::{entries, leniency, shard_count, snapshots};
use crate::error::{Error, Result};
use crate::node::{Entry, NAME, Node};
use crate::reply::{Reply, Shards};
use crate::request::Request;

const METRICS: [&str; 3] = ["docs", "store", "segments"];

/// Typed clients need these figures of a node's heap. It is not measured here, so they are 0.
const HEAP_FIGURES: [&str; 10] = [
    "memory_in_bytes",
    "doc_values_memory_in_bytes",
    "fixed_bit_set_memory_in_bytes",
    "index_writer_memory_in_bytes",
    "norms_memory_in_bytes",
    "points_memory_in_bytes",
    "stored_fields_memory_in_bytes",
    "term_vectors_memory_in_bytes",
    "terms_memory_in_bytes",
    "version_map_memory_in_bytes",
];

pub fn exists(node: &Node, request: &Request) -> Result<Reply> {
    if entries(node, request)?.is_empty() {
        return Err(Error::no_index(request.index()));
    }
    Ok(Reply::raw(String::new()))
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    let mut change = CatalogChange::default();
    for name in node.catalog().resolve_for_removal(request.index(), leniency(request.params)?)? {
        change = change.remove_index(&name);
    }
    node.change(&change)?;
    Reply::acknowledged()
}

/// Also `_flush`: a refresh is a commit.
pub fn refresh(node: &Node, request: &Request) -> Result<Reply> {
    on_each(node, request, Entry::refresh)
}

pub fn force_merge(node: &Node, request: &Request) -> Result<Reply> {
    request.params.choice("wait_for_completion", &["true", ""])?;
    let most = match request.params.get("max_num_segments") {
        Some("-1") => None,
        _ => request.params.number("max_num_segments")?.map(NonZeroUsize::get),
    };
    on_each(node, request, |entry| entry.write(|live| live.merge(most)))
}

fn on_each(node: &Node, request: &Request, work: impl Fn(&Entry) -> Result<()>) -> Result<Reply> {
    let mut shards = 0;
    for entry in entries(node, request)? {
        work(&entry)?;
        shards += shard_count(&entry.snapshot()?);
    }
    Reply::json(&json!({"_shards": Shards::all(shards)}))
}

pub fn stats(node: &Node, request: &Request) -> Result<Reply> {
    let level = request.params.choice("level", &["cluster", "indices", "shards"])?;
    let metrics: Vec<_> = match request.part("metric") {
        None | Some("_all") => METRICS.into(),
        Some(list) => list.split(',').collect(),
    };
    if let Some(unknown) = metrics.iter().find(|metric| !METRICS.contains(metric)) {
        return Err(Error::argument(format_args!("the metric [{unknown}] is not one of {METRICS:?}")));
    }
    // There are no replicas, so the total is the primaries'.
    let both =
        |shards: &[ShardStats]| json!({"primaries": sums(shards, &metrics), "total": sums(shards, &metrics)});
    let (mut all, mut indices) = (Vec::new(), Map::new());
    for snapshot in snapshots(&entries(node, request)?)? {
        let shards = snapshot.shard_stats();
        let mut index = both(&shards);
        index["uuid"] = snapshot.uuid().into();
        if level == Some("shards") {
            index["shards"] =
                shards.chunks(1).map(|one| (one[0].shard.to_string(), copies(one, &metrics))).collect();
        }
        indices.insert(snapshot.name().to_owned(), index);
        all.extend(shards);
    }
    let mut reply = json!({"_shards": Shards::all(all.len() as u32), "_all": both(&all)});
    if level != Some("cluster") {
        reply["indices"] = indices.into();
    }
    Reply::json(&reply)
}

fn sums(shards: &[ShardStats], metrics: &[&str]) -> Value {
    let sum = |figure: fn(&ShardStats) -> u64| shards.iter().map(figure).sum::<u64>();
    let figures = |metric| match metric {
        "docs" => json!({
            "count": sum(|shard| shard.docs), "deleted": sum(|shard| shard.deleted),
            "total_size_in_bytes": sum(|shard| shard.bytes),
        }),
        "store" => json!({"size_in_bytes": sum(|shard| shard.bytes), "reserved_in_bytes": 0}),
        _ => {
            let mut segments = json!({"count": sum(|shard| shard.segments), "max_unsafe_auto_id_timestamp": -1, "file_sizes": {}});
            HEAP_FIGURES.iter().for_each(|&name| segments[name] = 0.into());
            segments
        }
    };
    metrics.iter().map(|&metric| (metric, figures(metric))).collect()
}

fn copies(shard: &[ShardStats], metrics: &[&str]) -> Value {
    let mut copy = sums(shard, metrics);
    copy["routing"] = json!({"state": "STARTED", "primary": true, "node": NAME});
    json!([copy])
}

pub fn search_shards(node: &Node, request: &Request) -> Result<Reply> {
    let (mut indices, mut shards) = (Map::new(), Vec::new());
    for snapshot in snapshots(&entries(node, request)?)? {
        let (name, router) = (snapshot.name(), snapshot.definition().router());
        let routed: BTreeSet<_> =
            request.params.list("routing").flat_map(|key| router.shards_of_key(key)).collect();
        let every = snapshot.shard_stats().into_iter().map(|stats| stats.shard);
        shards.extend(every.filter(|shard| routed.is_empty() || routed.contains(shard)).map(|shard| {
            json!([{"state": "STARTED", "primary": true, "node": NAME, "relocating_node": null, "shard": shard, "index": name}])
        }));
        indices.insert(name.to_owned(), json!({}));
    }
    let node = json!({
        "name": NAME, "ephemeral_id": NAME, "external_id": NAME, "transport_address": "local", "attributes": {},
        "roles": ["data", "master"], "version": API_VERSION, "min_index_version": 0, "max_index_version": 0,
    });
    Reply::json(&json!({"nodes": {NAME: node}, "indices": indices, "shards": shards}))
}

/// `reindex` in place, while the index goes on taking reads and writes.
pub fn reshard(node: &Node, request: &Request) -> Result<Reply> {
    let entry = node.indexes.one(request.index())?;
    let options = match (request.params.number("shards")?, request.body) {
        (None, "") => return Err(Error::validation("[shards] is required: POST /INDEX/_reshard?shards=N")),
        (shards, body) => {
            let options = shards.map_or_else(ReindexOptions::default, ReindexOptions::shards);
            if body.is_empty() { options } else { options.body(body) }
        }
    };
    let report = entry.write(|live| live.reindex(&options, |_| {}))?;
    Reply::json(&json!({
        "acknowledged": true, "index": entry.name, "took": request.took(), "docs": report.docs,
        "from_shards": report.from_shards, "to_shards": report.to_shards, "from_source": report.from_source,
    }))
}
