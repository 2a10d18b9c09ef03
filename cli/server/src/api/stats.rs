//! `_stats` and `_search_shards`: an index's shards, described as if a cluster of one node held them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use shardwell::ShardStats;

use super::cluster::API_VERSION;
use super::{check_metrics, entries, resolve, snapshots};
use crate::error::Result;
use crate::node::{Addressed, NAME, Node};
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

pub fn stats(node: &Node, request: &Request) -> Result<Reply> {
    let level = request.params.choice("level", &["cluster", "indices", "shards"])?;
    let mut metrics: Vec<_> = match request.part("metric") {
        None | Some("_all") => METRICS.into(),
        Some(list) => list.split(',').collect(),
    };
    // Of a cluster's figures on searches only this one is kept, so it comes only when it is asked for.
    let counts_scrolls = metrics.contains(&"search");
    metrics.retain(|metric| *metric != "search");
    check_metrics(&metrics, &METRICS)?;
    // There are no replicas, so the total is the primaries'.
    let both =
        |shards: &[ShardStats]| json!({"primaries": sums(shards, &metrics), "total": sums(shards, &metrics)});
    let (mut all, mut indices) = (Vec::new(), Map::new());
    for snapshot in snapshots(&entries(node, request)?)? {
        let shards = snapshot.shard_stats();
        let mut index = both(&shards);
        for group in ["primaries", "total"].into_iter().filter(|_| counts_scrolls) {
            let open = node.scrolls.count_of(snapshot.name());
            index[group]["search"] = json!({"open_contexts": open, "scroll_current": open});
        }
        index["uuid"] = snapshot.uuid().into();
        if level == Some("shards") {
            let by_number = shards.iter().map(|shard| (shard.shard.to_string(), copies(shard, &metrics)));
            index["shards"] = by_number.collect();
        }
        indices.insert(snapshot.name().to_owned(), index);
        all.extend(shards);
    }
    let mut reply = json!({"_shards": Shards::all(all.len() as u32), "_all": both(&all)});
    if level != Some("cluster") {
        reply["indices"] = indices.into();
    }
    Reply::json(request, &reply)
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

/// A shard has one copy, its primary.
fn copies(shard: &ShardStats, metrics: &[&str]) -> Value {
    let mut copy = sums(std::slice::from_ref(shard), metrics);
    copy["routing"] = json!({"state": "STARTED", "primary": true, "node": NAME});
    json!([copy])
}

pub fn search_shards(node: &Node, request: &Request) -> Result<Reply> {
    let (mut indices, mut shards) = (Map::new(), Vec::new());
    for Addressed { entry, resolved } in resolve(node, request.index(), request.params)? {
        let (name, router) = (entry.name.as_str(), *entry.snapshot()?.definition().router());
        let mut keys: Vec<_> = request.params.list("routing").collect();
        if keys.is_empty() {
            keys.extend(resolved.search_routing.iter().map(String::as_str));
        }
        let routed: BTreeSet<_> = keys.into_iter().flat_map(|key| router.shards_of_key(key)).collect();
        for shard in (0..router.shards()).filter(|shard| routed.is_empty() || routed.contains(shard)) {
            shards.push([primary(name, shard)]);
        }
        let mut index = Map::new();
        index.extend((!resolved.aliases.is_empty()).then(|| ("aliases".to_owned(), json!(resolved.aliases))));
        index.extend(resolved.filter.map(|filter| ("filter".to_owned(), filter)));
        indices.insert(name.to_owned(), index.into());
    }
    Reply::json(request, &json!({"nodes": {NAME: only_node()}, "indices": indices, "shards": shards}))
}

/// Where a shard is, as a routing table has it.
pub fn primary(index: &str, shard: u32) -> Value {
    json!({
        "state": "STARTED", "primary": true, "node": NAME, "relocating_node": null, "shard": shard, "index": index,
    })
}

pub fn only_node() -> Value {
    json!({
        "name": NAME, "ephemeral_id": NAME, "external_id": NAME, "transport_address": "local", "attributes": {},
        "roles": ["data", "master"], "version": API_VERSION, "min_index_version": 0, "max_index_version": 0,
    })
}
