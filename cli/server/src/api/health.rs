//! How the server is: `_cluster/health` and `_metrics`. Both are answered however busy it is.

use serde_json::{Map, Value, json};
use shardwell::ShardStats;

use super::{open_or_closed, shard_count};
use crate::error::{Error, Exception, Result};
use crate::node::{Colour, NAME, Node};
use crate::reply::Reply;
use crate::request::Request;

/// What a health request can wait for. A shard never moves or starts, so nothing is waited for.
pub const WAITS: &[&str] = &[
    "wait_for_events",
    "wait_for_no_initializing_shards",
    "wait_for_no_relocating_shards",
    "wait_for_nodes",
    "wait_for_status",
];

/// That of the worst index. One that is missing is red.
pub fn health(node: &Node, request: &Request) -> Result<Reply> {
    let wanted = request.params.choice("wait_for_status", &Colour::ALL.map(Colour::name))?;
    let wanted = Colour::ALL.into_iter().find(|colour| Some(colour.name()) == wanted);
    request.params.choice("wait_for_nodes", &["1", ">=1", "<=1", ">0"])?;
    let (entries, is_missing) = match open_or_closed(node, request) {
        Err(error) if error.exception == Exception::IndexNotFound => (Vec::new(), true),
        entries => (entries?, false),
    };
    let (mut status, mut problems) = (if is_missing { Colour::Red } else { Colour::Green }, Map::new());
    for entry in &entries {
        if let Some((colour, reason)) = entry.problem() {
            status = status.max(colour);
            problems.insert(entry.name.clone(), reason.to_string().into());
        }
    }
    let shards: u32 =
        entries.iter().filter_map(|entry| entry.snapshot().ok()).map(|open| shard_count(&open)).sum();
    let timed_out = is_missing || wanted.is_some_and(|wanted| status > wanted);
    let mut health = json!({
        "cluster_name": NAME,
        "status": status.name(),
        "timed_out": timed_out,
        "number_of_nodes": 1,
        "number_of_data_nodes": 1,
        "active_primary_shards": shards,
        "active_shards": shards,
        "relocating_shards": 0,
        "initializing_shards": 0,
        "unassigned_shards": 0,
        "unassigned_primary_shards": 0,
        "delayed_unassigned_shards": 0,
        "number_of_pending_tasks": 0,
        "number_of_in_flight_fetch": 0,
        "task_max_waiting_in_queue_millis": 0,
        "active_shards_percent_as_number": 100.0,
    });
    if !problems.is_empty() {
        health["problems"] = Value::Object(problems);
    }
    Reply::with_status(request, if timed_out { 408 } else { 200 }, &health)
}

pub fn metrics(node: &Node, _: &Request) -> Result<Reply> {
    let text = metrics_text(node).map_err(|cause| Error::new(Exception::Internal, cause))?;
    Ok(Reply { content_type: "text/plain; version=0.0.4; charset=utf-8", ..Reply::raw(text) })
}

fn metrics_text(node: &Node) -> prometheus::Result<String> {
    type Figure = fn(&ShardStats) -> u64;
    let (page, pool) = (node.metrics.page()?, node.indexes.pool().stats());
    page.counter("refreshes_total", "Commits of all indexes", pool.refreshes)?;
    page.counter("merges_total", "Merges that succeeded", pool.merges)?;
    page.gauge("writer_memory_bytes", "The heap of writes that no segment holds yet", pool.heap_bytes)?;
    page.gauge("request_memory_bytes", "The bodies and replies under way", node.budget.used_bytes())?;
    page.gauge("requests_under_way", "Requests that count against the limit", node.requests_under_way())?;
    page.gauge("tasks_running", "Tasks that have not ended", node.tasks.running().len())?;

    let health = page.by_index("index_health", "0 is green, 1 yellow and 2 red")?;
    let figures: [(_, Figure); 4] = [
        (page.by_index("index_documents", "Documents that searches see")?, |shard| shard.docs),
        (page.by_index("index_deleted_documents", "Deleted documents that take space")?, |shard| {
            shard.deleted
        }),
        (page.by_index("index_segments", "Segments of all shards")?, |shard| shard.segments),
        (page.by_index("index_size_bytes", "The size of the segments")?, |shard| shard.bytes),
    ];
    for entry in node.indexes.all().iter().filter(|entry| !entry.is_gone()) {
        let index = [entry.name.as_str()];
        health.with_label_values(&index).set(f64::from(entry.colour() as u8));
        // Its health tells that it cannot be opened.
        let Ok(shards) = entry.snapshot().map(|snapshot| snapshot.shard_stats()) else { continue };
        for (gauges, figure) in &figures {
            gauges.with_label_values(&index).set(shards.iter().map(figure).sum::<u64>() as f64);
        }
    }
    page.text()
}
