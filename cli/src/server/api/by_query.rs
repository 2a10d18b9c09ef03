//! Writes to the documents that a query finds: `_delete_by_query` and `_reindex`.

use std::cell::Cell;

use serde::Deserialize;
use serde_json::{Value, json};
use shardwell::{Document, Outcome, SearchRequest, VersionType};

use super::write::{self, Action, Condition, Refresh, Write};
use super::{entries, resolve, search_params, snapshots};
use crate::server::error::{Error, Result};
use crate::server::node::{Entry, Node};
use crate::server::reply::Reply;
use crate::server::request::{Names, Params, Request};

/// A batch of a copy ends at this size, whatever number of documents the request gives for it.
const BATCH_BYTES: usize = 16 << 20;
const BATCH_DOCS: usize = 1000;

/// The counts of a reply.
#[derive(Default)]
struct Tally {
    total: u64,
    created: u64,
    updated: u64,
    deleted: u64,
    batches: u64,
    conflicts: u64,
    failures: Vec<Value>,
    /// The highest among the failures.
    status: u16,
}

impl Tally {
    fn reply(self, request: &Request) -> Result<Reply> {
        let reply = json!({
            "took": request.took(), "timed_out": false, "total": self.total, "updated": self.updated,
            "created": self.created, "deleted": self.deleted, "batches": self.batches,
            "version_conflicts": self.conflicts, "noops": 0, "retries": {"bulk": 0, "search": 0},
            "throttled_millis": 0, "requests_per_second": -1.0, "throttled_until_millis": 0,
            "failures": self.failures,
        });
        Reply::with_status(self.status.max(200), &reply)
    }
}

/// The work is done in the request, at full speed. Slices would only part it.
fn check_task(params: &Params) -> Result<()> {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reindex {
    source: Source,
    dest: Dest,
    #[serde(default)]
    conflicts: Conflicts,
    max_docs: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    index: Names,
    query: Option<Value>,
    size: Option<std::num::NonZeroUsize>,
    #[serde(rename = "_source")]
    filter: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Dest {
    index: String,
    #[serde(default)]
    op_type: OpType,
    version_type: Option<Versions>,
    routing: Option<String>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Conflicts {
    #[default]
    Abort,
    Proceed,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum OpType {
    #[default]
    Index,
    Create,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Versions {
    Internal,
    #[serde(alias = "external_gt")]
    External,
    ExternalGte,
}

/// How each document of a `_reindex` is written.
struct Copier<'a> {
    target: &'a Entry,
    action: Action,
    versions: Option<VersionType>,
    /// `None` keeps each document's own.
    routing: Option<Option<&'a str>>,
    conflicts: Conflicts,
    tally: Tally,
}

pub fn reindex(node: &Node, request: &Request) -> Result<Reply> {
    check_task(request.params)?;
    let refreshes = request.params.flag("refresh")?;
    let Reindex { source, dest, conflicts, max_docs } = request.json()?;
    let max_docs = request.params.number("max_docs")?.or(max_docs).unwrap_or(usize::MAX);
    if source.filter == Some(false.into()) {
        return Err(Error::validation("[_source] cannot be false here"));
    }
    let search =
        SearchRequest::from_json(&json!({"query": source.query, "_source": source.filter}).to_string())?;
    let routing = read_routing(dest.routing.as_deref())?;
    let sources = snapshots(&resolve(node, &source.index.as_slice().join(","), &Params::default())?)?;
    let Some(first) = sources.first() else { return Tally::default().reply(request) };
    let exports = sources.iter().map(|source| source.export(&search)).collect::<Result<Vec<_>, _>>()?;

    // A new target takes after its source, where Elasticsearch would guess the mapping anew.
    let is_new = Cell::new(false);
    let definition = || {
        is_new.set(true);
        first.definition().clone()
    };
    let target = node.catalog.for_writing(&dest.index, Some(&definition))?;
    if sources.iter().any(|source| source.name() == target.name) {
        return Err(Error::validation(format_args!(
            "reindex cannot write into an index it is reading from; to change [{}] in place, use _reshard",
            target.name
        )));
    }
    let is_twin = is_new.get() && sources.len() == 1 && routing.is_none() && dest.op_type == OpType::Index;
    let versions = match dest.version_type {
        None if is_twin => Some(VersionType::External),
        None | Some(Versions::Internal) => None,
        Some(Versions::External) => Some(VersionType::External),
        Some(Versions::ExternalGte) => Some(VersionType::ExternalGte),
    };
    let action = if dest.op_type == OpType::Create { Action::Create } else { Action::Index };
    let mut copier =
        Copier { target: &target, action, versions, routing, conflicts, tally: Tally::default() };
    let batch_docs = source.size.map_or(BATCH_DOCS, Into::into);
    copier.copy(exports.into_iter().flatten().take(max_docs), batch_docs)?;
    if refreshes {
        target.refresh()?;
    }
    copier.tally.reply(request)
}

fn read_routing(routing: Option<&str>) -> Result<Option<Option<&str>>> {
    match routing {
        None | Some("keep") => Ok(None),
        Some("discard") => Ok(Some(None)),
        Some(other) => match other.strip_prefix('=') {
            Some(key) => Ok(Some(Some(key))),
            None => Err(Error::validation("[routing] must be keep, discard, or = and a key")),
        },
    }
}

impl Copier<'_> {
    /// Stops after the first batch that has a failure, as Elasticsearch does.
    fn copy(
        &mut self,
        documents: impl Iterator<Item = shardwell::Result<Document>>,
        batch_docs: usize,
    ) -> Result<()> {
        let mut documents = documents.peekable();
        while documents.peek().is_some() && self.tally.failures.is_empty() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while batch.len() < batch_docs
                && bytes < BATCH_BYTES
                && let Some(document) = documents.next().transpose()?
            {
                bytes += document.source.len();
                batch.push(document);
            }
            self.write(&batch)?;
        }
        Ok(())
    }

    fn write(&mut self, batch: &[Document]) -> Result<()> {
        let ops = batch.iter().map(|document| {
            let condition =
                self.versions.map_or(Condition::None, |kind| Condition::Version(document.version, kind));
            let routing = self.routing.unwrap_or(document.routing.as_deref());
            Write { action: self.action, id: Some(&document.id), routing, condition, body: &document.source }
                .op()
        });
        let outcomes = write::apply(self.target, ops, Refresh::Later)?;
        let tally = &mut self.tally;
        tally.batches += 1;
        for (document, outcome) in batch.iter().zip(outcomes) {
            tally.total += 1;
            match outcome {
                Ok(applied) if applied.result == Outcome::Created => tally.created += 1,
                Ok(_) => tally.updated += 1,
                Err(cause) => {
                    let status = cause.status;
                    tally.conflicts += u64::from(status == 409);
                    if status != 409 || self.conflicts == Conflicts::Abort {
                        let index = &self.target.name;
                        tally.failures.push(
                            json!({"index": index, "id": document.id, "cause": cause, "status": status}),
                        );
                        tally.status = tally.status.max(status);
                    }
                }
            }
        }
        Ok(())
    }
}
