//! `_reindex`: the library's copy loop, from the exports of some indexes to a held one.
//!
//! It writes document by document, as a client would, so the target may be in use and have other documents.
//! Moving an index to another shard count is `_reshard`, which is far faster.

use std::cell::Cell;

use serde::Deserialize;
use serde_json::{Value, json};
use shardwell::{
    AfterReject, Copier, CopyAnswers, CopyOptions, CopySink, Document, Leniency, Op, Query, SearchRequest,
    SourceFilter, VersionType,
};

use super::by_query::{Tally, check_task};
use super::snapshots;
use super::write::{self, Refresh};
use crate::error::{Error, Exception, Result};
use crate::node::{Entry, Node};
use crate::reply::Reply;
use crate::request::{Names, Request};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reindex {
    source: Source,
    dest: Dest,
    #[serde(default)]
    conflicts: Conflicts,
    max_docs: Option<u64>,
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

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Conflicts {
    #[default]
    Abort,
    Proceed,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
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

/// The routing key that each copy gets.
#[derive(Clone, Copy, PartialEq)]
enum Routing<'a> {
    Keep,
    Discard,
    Set(&'a str),
}

impl<'a> Routing<'a> {
    fn read(given: Option<&'a str>) -> Result<Self> {
        match given {
            None | Some("keep") => Ok(Self::Keep),
            Some("discard") => Ok(Self::Discard),
            Some(other) => match other.strip_prefix('=') {
                Some(key) => Ok(Self::Set(key)),
                None => Err(Error::validation("[routing] must be keep, discard, or = and a key")),
            },
        }
    }
}

pub fn reindex(node: &Node, request: &Request) -> Result<Reply> {
    check_task(request.params)?;
    let refreshes = request.params.flag("refresh")?;
    let Reindex { source, dest, conflicts, max_docs } = request.json()?;
    let mut options = CopyOptions::default();
    if let Some(max_docs) = request.params.number("max_docs")?.or(max_docs) {
        options = options.max_docs(max_docs);
    }
    if let Some(size) = source.size {
        options = options.batch_docs(size.get());
    }
    let search = source.search()?;
    let routing = Routing::read(dest.routing.as_deref())?;
    let sources = snapshots(&node.indexes.resolve(&source.index.joined(), Leniency::default())?)?;
    let Some(first) = sources.first() else { return Tally::default().reply(request) };
    let exports = sources.iter().map(|source| source.export(&search)).collect::<Result<Vec<_>, _>>()?;

    // A new target takes after its source, where Elasticsearch would guess the mapping anew.
    let is_new = Cell::new(false);
    let definition = || {
        is_new.set(true);
        first.definition().clone()
    };
    let target = node.indexes.for_writing(&dest.index, Some(&definition))?;
    if sources.iter().any(|source| source.name() == target.name) {
        return Err(Error::validation(format_args!(
            "reindex cannot write into an index it is reading from; to change [{}] in place, use _reshard",
            target.name
        )));
    }
    // No two documents can meet in a twin, so it can keep their versions.
    let is_twin =
        is_new.get() && sources.len() == 1 && routing == Routing::Keep && dest.op_type == OpType::Index;
    let versions = match dest.version_type {
        None if is_twin => Some(VersionType::External),
        None | Some(Versions::Internal) => None,
        Some(Versions::External) => Some(VersionType::External),
        Some(Versions::ExternalGte) => Some(VersionType::ExternalGte),
    };

    let mut sink = IndexSink {
        target: &target,
        op_type: dest.op_type,
        versions,
        routing,
        conflicts,
        tally: Tally::default(),
    };
    let counts = Copier::new(&mut sink, options).copy(exports.into_iter().flatten())?;
    if refreshes {
        target.refresh()?;
    }
    let tally = Tally {
        total: counts.total,
        created: counts.created,
        updated: counts.updated,
        batches: counts.batches,
        ..sink.tally
    };
    tally.reply(request)
}

impl Source {
    fn search(&self) -> Result<SearchRequest> {
        if self.filter == Some(false.into()) {
            return Err(Error::validation("[_source] cannot be false here"));
        }
        let query = self.query.as_ref().map(Query::from_value).transpose()?;
        let filter = self.filter.as_ref().map(SourceFilter::from_value).transpose()?;
        Ok(SearchRequest::new(query.unwrap_or_else(Query::all)).source(filter.unwrap_or_default()))
    }
}

/// Writes the documents of a `_reindex` to its target, and tallies those that fail.
struct IndexSink<'a> {
    target: &'a Entry,
    op_type: OpType,
    /// `None` counts versions anew.
    versions: Option<VersionType>,
    routing: Routing<'a>,
    conflicts: Conflicts,
    tally: Tally,
}

impl IndexSink<'_> {
    fn op<'s>(&'s self, document: &'s Document) -> Op<'s> {
        let mut op = match self.op_type {
            OpType::Index => Op::index(&document.source),
            OpType::Create => Op::create(&document.source),
        };
        let key = match self.routing {
            Routing::Keep => document.routing.as_deref(),
            Routing::Discard => None,
            Routing::Set(key) => Some(key),
        };
        if let Some(key) = key {
            op = op.routing(key);
        }
        if let Some(version_type) = self.versions {
            op = op.version(document.version, version_type);
        }
        op.id(&document.id)
    }
}

impl CopySink for IndexSink<'_> {
    type Item = Document;
    type Refusal = Error;
    type Error = Error;

    fn bytes(document: &Document) -> usize {
        document.source.len()
    }

    fn write(&mut self, batch: &[Document]) -> Result<CopyAnswers<Error>> {
        let answers =
            write::apply(self.target, batch.iter().map(|document| self.op(document)), Refresh::Later)?;
        Ok(answers.into_iter().map(|answer| answer.map(|applied| applied.result)).collect())
    }

    /// The first batch that has a failure is the last, as in Elasticsearch.
    fn reject(&mut self, document: Document, cause: Error) -> Result<AfterReject> {
        if cause.exception == Exception::VersionConflict {
            self.tally.conflicts += 1;
            if self.conflicts == Conflicts::Proceed {
                return Ok(AfterReject::Continue);
            }
        }
        let status = cause.status();
        let failure = json!({"index": self.target.name, "id": document.id, "cause": cause, "status": status});
        self.tally.failures.push(failure);
        self.tally.status = self.tally.status.max(status);
        Ok(AfterReject::StopAfterBatch)
    }
}
