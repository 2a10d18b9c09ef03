//! Scrolls, and points in time in Elasticsearch's dialect and in OpenSearch's.

use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use shardwell::{SearchRequest, SearchResponse};

use super::search::SearchReply;
use super::{entries, shard_count, snapshots};
use crate::server::error::{Error, Result};
use crate::server::node::{Node, Scroll};
use crate::server::reply::{Reply, Shards};
use crate::server::request::{Names, Request};

pub fn start_scroll(
    node: &Node,
    request: &Request,
    search: SearchRequest,
    keep_alive: Duration,
) -> Result<Reply> {
    if search.point_in_time().is_some() {
        return Err(Error::validation("a scroll cannot use a point in time; it is one itself"));
    }
    let snapshots = snapshots(&entries(node, request)?)?;
    let (scroll, page) = Scroll::start(&snapshots, &search)?;
    let id = new_id();
    node.contexts.scrolls.open(&id, snapshots, Mutex::new(scroll), keep_alive)?;
    page_reply(id, page)
}

fn new_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

fn page_reply(id: String, page: SearchResponse) -> Result<Reply> {
    let mut reply = SearchReply::from(page);
    reply.scroll_id = Some(id);
    Reply::json(&reply)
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
    let context = node.contexts.scrolls.get(id, keep_alive.transpose()?)?;
    let page = context.state.lock().next_page()?;
    page_reply(id.to_owned(), page)
}

pub fn clear_scrolls(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        scroll_id: Option<Names>,
    }
    let Body { scroll_id } = request.json()?;
    let in_body = scroll_id.map(|ids| ids.as_slice().join(","));
    let ids = in_body.as_deref().or(request.part("id")).or(request.params.get("scroll_id"));
    let scrolls = &node.contexts.scrolls;
    match ids.ok_or_else(|| Error::validation("[scroll_id] is missing"))? {
        "_all" => freed(200, scrolls.ids().iter().filter(|id| scrolls.close(id)).count()),
        ids => match ids.split(',').filter(|id| scrolls.close(id)).count() {
            0 => freed(404, 0),
            count => freed(200, count),
        },
    }
}

fn freed(status: u16, count: usize) -> Result<Reply> {
    Reply::with_status(status, &json!({"succeeded": true, "num_freed": count}))
}

pub fn open_elastic(node: &Node, request: &Request) -> Result<Reply> {
    let (id, shards) = open(node, request)?;
    Reply::json(&json!({"id": id, "_shards": shards}))
}

pub fn open_opensearch(node: &Node, request: &Request) -> Result<Reply> {
    let (id, shards) = open(node, request)?;
    Reply::json(
        &json!({"pit_id": id, "_shards": shards, "creation_time": jiff::Timestamp::now().as_millisecond()}),
    )
}

fn open(node: &Node, request: &Request) -> Result<(String, Shards)> {
    let keep_alive = request.params.duration("keep_alive")?;
    let keep_alive = keep_alive.ok_or_else(|| Error::validation("[keep_alive] is missing"))?;
    let (id, snapshots) = (new_id(), snapshots(&entries(node, request)?)?);
    let shards = Shards::searched(snapshots.iter().map(shard_count).sum());
    let held = snapshots.iter().map(|snapshot| snapshot.to_point_in_time(&id)).collect();
    node.contexts.points_in_time.open(&id, held, (), keep_alive)?;
    Ok((id, shards))
}

pub fn close_elastic(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        id: String,
    }
    let Body { id } = request.json()?;
    if node.contexts.points_in_time.close(&id) { freed(200, 1) } else { freed(404, 0) }
}

pub fn close_opensearch(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        pit_id: Names,
    }
    let Body { pit_id } = request.json()?;
    close_each(node, pit_id.as_slice())
}

pub fn close_all(node: &Node, _: &Request) -> Result<Reply> {
    close_each(node, &node.contexts.points_in_time.ids())
}

/// As in OpenSearch, closing one that is gone already succeeds.
fn close_each(node: &Node, ids: &[String]) -> Result<Reply> {
    let closed = ids.iter().map(|id| {
        node.contexts.points_in_time.close(id);
        json!({"successful": true, "pit_id": id})
    });
    Reply::json(&json!({"pits": closed.collect::<Vec<_>>()}))
}
