//! Scrolls, and points in time in Elasticsearch's dialect and in OpenSearch's.
//!
//! The dialects differ only in their paths and keys: an id from either works in both.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use shardwell::{SearchRequest, Snapshot};

use super::search_reply::SearchReply;
use super::{resolve, searched, shard_count, totals};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::{Reply, Shards};
use crate::request::{Names, Request};

pub fn start_scroll(
    node: &Node,
    request: &Request,
    search: SearchRequest,
    keep_alive: Duration,
) -> Result<Reply> {
    if search.point_in_time().is_some() {
        return Err(Error::validation("a scroll cannot use a point in time; it is one itself"));
    }
    let snapshots = searched(node, request.index(), request.params)?;
    let (id, page) = node.scrolls.start(&snapshots, &search, keep_alive)?;
    totals::reply(request, &SearchReply::of_scroll(id, page))
}

pub fn next_page(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        scroll_id: Option<String>,
        scroll: Option<String>,
    }
    let Body { scroll_id, scroll } = request.json()?;
    let id = scroll_id.as_deref().or(request.part("id")).or(request.params.get("scroll_id"));
    let id = id.ok_or_else(|| Error::validation("[scroll_id] is missing"))?;
    let keep_alive = scroll.as_deref().or(request.params.get("scroll")).map(shardwell::parse_duration);
    let page = node.scrolls.next_page(id, keep_alive.transpose()?, request.attendant.clone())?;
    totals::reply(request, &SearchReply::of_scroll(id.to_owned(), page))
}

pub fn clear_scrolls(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        scroll_id: Option<Names>,
    }
    let Body { scroll_id } = request.json()?;
    let in_body = scroll_id.map(|ids| ids.joined());
    let ids = in_body.as_deref().or(request.part("id")).or(request.params.get("scroll_id"));
    match ids.ok_or_else(|| Error::validation("[scroll_id] is missing"))? {
        "_all" => freed(request, 200, node.scrolls.close_all()),
        ids => freed_or_missing(request, ids.split(',').filter(|id| node.scrolls.close(id)).count()),
    }
}

fn freed(request: &Request, status: u16, count: usize) -> Result<Reply> {
    Reply::with_status(request, status, &json!({"succeeded": true, "num_freed": count}))
}

fn freed_or_missing(request: &Request, count: usize) -> Result<Reply> {
    freed(request, if count == 0 { 404 } else { 200 }, count)
}

pub fn open_elastic(node: &Node, request: &Request) -> Result<Reply> {
    let (id, shards) = open(node, request)?;
    Reply::json(request, &json!({"id": id, "_shards": shards}))
}

pub fn open_opensearch(node: &Node, request: &Request) -> Result<Reply> {
    let (id, shards) = open(node, request)?;
    Reply::json(
        request,
        &json!({"pit_id": id, "_shards": shards, "creation_time": jiff::Timestamp::now().as_millisecond()}),
    )
}

fn open(node: &Node, request: &Request) -> Result<(String, Shards)> {
    let keep_alive = request.params.duration("keep_alive")?;
    let keep_alive = keep_alive.ok_or_else(|| Error::validation("[keep_alive] is missing"))?;
    let mut snapshots = Vec::new();
    for index in resolve(node, request.index(), request.params)? {
        index.resolved.check_whole("a point in time")?;
        snapshots.push(index.snapshot()?);
    }
    let names: Vec<_> = snapshots.iter().map(Snapshot::name).collect();
    let id = node.points_in_time.open(&names, keep_alive)?;
    Ok((id, Shards::searched(snapshots.iter().map(shard_count).sum())))
}

pub fn close_elastic(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        id: String,
    }
    let Body { id } = request.json()?;
    freed_or_missing(request, node.points_in_time.close(&[id])?)
}

pub fn close_opensearch(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        pit_id: Names,
    }
    let Body { pit_id } = request.json()?;
    node.points_in_time.close(pit_id.as_slice())?;
    // As in OpenSearch, closing one that is gone already succeeds.
    closed_reply(request, pit_id.as_slice())
}

pub fn list(node: &Node, request: &Request) -> Result<Reply> {
    let mut open = Vec::new();
    for (id, keep_alive) in node.points_in_time.list()? {
        open.push(json!({"pit_id": id, "keep_alive": keep_alive.as_millis() as u64}));
    }
    Reply::json(request, &json!({"pits": open}))
}

pub fn close_all(node: &Node, request: &Request) -> Result<Reply> {
    closed_reply(request, &node.points_in_time.close_all()?)
}

fn closed_reply(request: &Request, ids: &[String]) -> Result<Reply> {
    let closed: Vec<_> = ids.iter().map(|id| json!({"successful": true, "pit_id": id})).collect();
    Reply::json(request, &json!({"pits": closed}))
}
