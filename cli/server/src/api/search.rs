//! `_search`, `_count` and `_msearch`.
//!
//! A search runs on the snapshots of its indexes or of its point in time, all in one call, so that several
//! indexes are scored and sorted as one.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use shardwell::{SearchRequest, Snapshot};

use super::search_params::{self, FAN_OUT, NAMES, SHARDS};
use super::search_reply::SearchReply;
use super::{paging, searched, totals};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::{Reply, Shards};
use crate::request::{Params, Request, read_object};

pub fn search(node: &Node, request: &Request) -> Result<Reply> {
    let search = search_params::search_request(request.body, request.params)?;
    let search = prepared(node, request, search)?;
    match request.params.duration("scroll")? {
        Some(keep_alive) => paging::start_scroll(node, request, search, keep_alive),
        None => totals::reply(request, &run(node, request.part("index"), request.params, &search)?),
    }
}

pub fn count(node: &Node, request: &Request) -> Result<Reply> {
    let mut body = search_params::selection(request.body, request.params, &["query", "min_score"])?;
    for name in ["min_score", "terminate_after"] {
        body.extend(request.params.get(name).map(|value| (name.to_owned(), value.into())));
    }
    let search = prepared(node, request, search_params::from_object(body, request.params)?)?;
    let search = search.size(0).track_total_hits(Some(u64::MAX));
    let response = Snapshot::search_all(&searched(node, request.index(), request.params)?, &search)?;
    let count = response.total.map_or(0, |total| total.value);
    let mut reply = json!({"count": count, "_shards": Shards::searched(response.shards)});
    if let Some(terminated_early) = response.terminated_early {
        reply["terminated_early"] = terminated_early.into();
    }
    Reply::json(request, &reply)
}

pub fn many(node: &Node, request: &Request) -> Result<Reply> {
    /// The most that a response has besides its hits and buckets: an error, which is there twice.
    const FRAME_BYTES: usize = 8 << 10;
    #[derive(Serialize)]
    struct ManyReply {
        took: u64,
        responses: Vec<Box<RawValue>>,
    }
    let mut lines = request.required_body()?.trim_ascii_end().lines().map(str::trim_ascii);
    let mut responses = Vec::new();
    // A blank header is an empty one.
    while let Some(header) = lines.next() {
        let body = lines.next().ok_or_else(|| Error::argument("the last header has no search after it"))?;
        // The parameter is the whole request's, and so is its refusal. A body that cannot be read fails alone.
        if request.params.flag(totals::AS_NUMBER)?
            && let Ok(mut body) = read_object(body)
        {
            totals::require_exact(&mut body)?;
        }
        let response = match one_of_many(node, request, read_object(header)?, body) {
            Ok(reply) => totals::spell(request.params, &reply.among_many())?,
            Err(error) => to_raw_value(&error.body())?,
        };
        request.attendant.check()?;
        // The search has counted its hits and buckets.
        request.attendant.allowance.take_for_reply(response.get().len().min(FRAME_BYTES))?;
        responses.push(response);
    }
    Reply::json(request, &ManyReply { took: request.took(), responses })
}

fn one_of_many(
    node: &Node,
    request: &Request,
    header: Map<String, Value>,
    body: &str,
) -> Result<SearchReply> {
    let own = Params::from_json(header);
    own.allow_only([SHARDS, NAMES, FAN_OUT, &["index"]].into_iter().flatten().copied(), "/_msearch")?;
    let params = own.or(request.params);
    let search = prepared(node, request, search_params::search_request(body, &params)?)?;
    run(node, params.get("index").or(request.part("index")), &params, &search)
}

/// With the values of its terms lookups, and bounded.
pub fn prepared(node: &Node, request: &Request, search: SearchRequest) -> Result<SearchRequest> {
    let search = bounded(node, request, search).look_up_terms(|name, id, routing| {
        let index = node.indexes.one(name)?;
        index.entry.get(id, index.resolved.routing_key(routing)?)
    })?;
    search.look_up_terms_by_query(|name| searched(node, name, &Params::default()))
}

/// Within the server's limits, for as long as the client waits, and on one thread when the other cores have requests
/// of their own.
pub fn bounded(node: &Node, request: &Request, search: SearchRequest) -> SearchRequest {
    let search = node.settings.in_force().bound(search).timeout(node.search_timeout);
    search.threads(request.is_crowded.into()).supervised_by(request.attendant.clone())
}

fn run(node: &Node, index: Option<&str>, params: &Params, search: &SearchRequest) -> Result<SearchReply> {
    let Some((id, keep_alive)) = search.point_in_time() else {
        let snapshots = searched(node, index.unwrap_or("_all"), params)?;
        return Ok(Snapshot::search_all(&snapshots, search)?.into());
    };
    if index.is_some() {
        return Err(Error::validation("a point in time has its indexes; leave them out of the path"));
    }
    let point_in_time = node.points_in_time.get(id, keep_alive)?;
    Ok(Snapshot::search_all(point_in_time.snapshots(), search)?.into())
}
