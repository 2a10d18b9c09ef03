//! `_delete_by_query`, and the reply that it shares with `_reindex`.
//!
//! Elasticsearch runs both as tasks that can be watched and throttled. Here the request does the work.

use serde_json::{Value, json};

use super::{entries, search_params};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::Reply;
use crate::request::{Params, Request};

/// The counts of a reply.
#[derive(Default)]
pub struct Tally {
    pub total: u64,
    pub created: u64,
    pub updated: u64,
    pub deleted: u64,
    pub batches: u64,
    pub conflicts: u64,
    pub failures: Vec<Value>,
    /// The highest among the failures.
    pub status: u16,
}

impl Tally {
    pub fn reply(self, request: &Request) -> Result<Reply> {
        let reply = json!({
            "took": request.took(), "timed_out": false, "total": self.total, "updated": self.updated,
            "created": self.created, "deleted": self.deleted, "batches": self.batches,
            "version_conflicts": self.conflicts, "noops": 0, "retries": {"bulk": 0, "search": 0},
            "throttled_millis": 0, "requests_per_second": -1.0, "throttled_until_millis": 0,
            "failures": self.failures,
        });
        Reply::with_status(request, self.status.max(200), &reply)
    }
}

/// The work is done in the request, at full speed. Slices would only part it.
pub fn check_task(params: &Params) -> Result<()> {
    params.choice("wait_for_completion", &["true", ""])?;
    params.choice("requests_per_second", &["-1", "-1.0"]).map(drop)
}

/// Finds and deletes in one step on each index, so there are no conflicts, and commits.
pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    check_task(request.params)?;
    request.params.flag("refresh")?;
    request.params.choice("conflicts", &["abort", "proceed"])?;
    let mut body = search_params::selection(request.body, request.params, &["query", "conflicts"])?;
    body.remove("conflicts");
    if body.get("query").is_none_or(Value::is_null) {
        return Err(Error::validation("[query] is missing"));
    }
    let search = search_params::from_object(body, request.params)?.loose(true);
    let mut tally = Tally::default();
    for entry in entries(node, request)? {
        let deleted = entry.write(|live| live.delete_by_query(&search))?;
        tally.deleted += deleted;
        tally.batches += u64::from(deleted > 0);
    }
    Tally { total: tally.deleted, ..tally }.reply(request)
}
