//! What a reindex is asked to do, and what it says of its work.

use std::path::PathBuf;

use crate::error::Error;
use crate::fetch::FieldChanges;
use crate::mapping::Finding;
use crate::query::Query;
use crate::snapshot::Document;
use crate::stats::ShardStats;
use crate::writer::WriterOptions;

/// What [`Index::reindex`](crate::Index::reindex) changes. The default changes nothing but the files.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReindexOptions {
    pub(super) shards: Option<u32>,
    pub(super) to: Option<PathBuf>,
    pub(super) body: Option<String>,
    pub(super) fields: FieldChanges,
    pub(super) routing: Routing,
    pub(super) query: Option<Query>,
    pub(super) is_loose: bool,
    pub(super) skips_rejected: bool,
    pub(crate) writer: WriterOptions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Routing {
    #[default]
    Kept,
    Dropped,
    Field(String),
}

impl ReindexOptions {
    /// Moves to this many shards.
    pub fn shards(shards: u32) -> Self {
        Self { shards: Some(shards), ..Self::default() }
    }

    /// Makes a new index at this path, as of the last commit before it finishes, and leaves this one as it is.
    pub fn to(self, path: impl Into<PathBuf>) -> Self {
        Self { to: Some(path.into()), ..self }
    }

    /// Takes a create-index body, whose settings and fields replace those of the same name. If that changes
    /// how documents are indexed, they are indexed again from their `_source`.
    pub fn body(self, json: impl Into<String>) -> Self {
        Self { body: Some(json.into()), ..self }
    }

    /// Renames, drops and retypes fields, in the mapping and in the documents. The body and the routing field go by
    /// the new names, and the query by the old.
    pub fn fields(self, fields: FieldChanges) -> Self {
        Self { fields, ..self }
    }

    /// Routes each document by its value in this field. A document without one is rejected.
    pub fn routing_field(self, field: impl Into<String>) -> Self {
        Self { routing: Routing::Field(field.into()), ..self }
    }

    /// Routes each document by its id.
    pub fn drop_routing(self) -> Self {
        Self { routing: Routing::Dropped, ..self }
    }

    /// Takes only the documents that match. In place the others leave the index, so a query that raises
    /// [a doubt](crate::Snapshot::diagnose) is refused.
    pub fn query(self, query: Query) -> Self {
        Self { query: Some(query), ..self }
    }

    /// Takes the query with Elasticsearch's meaning, whatever doubts it raises.
    pub fn loose(self, is_loose: bool) -> Self {
        Self { is_loose, ..self }
    }

    /// Leaves out the documents that do not fit, and reports each as [`Progress::Rejected`]. Otherwise the
    /// first one stops the reindex.
    pub fn skip_rejected(self, skip: bool) -> Self {
        Self { skips_rejected: skip, ..self }
    }

    /// Sets the threads, the memory budget and the wait for the switch.
    pub fn writer(self, writer: WriterOptions) -> Self {
        Self { writer, ..self }
    }
}

/// A step of a reindex.
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Comes several times a second while the documents that were there at the start are copied.
    Copying {
        /// The documents read so far, in this run and earlier ones.
        done: u64,
        /// The documents to read.
        total: u64,
    },
    /// Writes that came meanwhile are being copied.
    CatchingUp,
    /// The last writes are copied while writers wait, and the manifest is replaced.
    Switching,
    /// A document was left out. After an interruption, the last few may be reported again.
    Rejected {
        /// The document as it was.
        document: Document,
        /// Why it does not fit.
        error: Error,
    },
}

/// What a reindex did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReindexReport {
    /// The documents in the result.
    pub docs: u64,
    /// The documents that were left out because they do not fit.
    pub rejected: u64,
    /// The documents that the query left out.
    pub unmatched: u64,
    /// Values that a field of a new type takes otherwise than they may have been meant.
    pub findings: Vec<Finding>,
    /// The shard count before.
    pub from_shards: u32,
    /// The shard count now.
    pub to_shards: u32,
    /// Whether documents were indexed again from their `_source`.
    pub from_source: bool,
    /// The documents that an interrupted run had copied.
    pub resumed_docs: u64,
    /// The space that the old layout holds until it is finalized.
    pub old_layout_bytes: u64,
    /// Of several sources, those that were written to after the copy began. It does not have those writes.
    pub overtaken_by: Vec<String>,
}

/// What a reindex would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReindexPlan {
    /// The documents in the result.
    pub docs: u64,
    /// Those whose shard would change.
    pub moved_docs: u64,
    /// The documents that do not fit.
    pub rejected: u64,
    /// The id of each of the first ten of those, and why it does not fit.
    pub rejections: Vec<(String, Error)>,
    /// The documents that the query leaves out.
    pub unmatched: u64,
    /// Values that a field of a new type would take otherwise than they may have been meant.
    pub findings: Vec<Finding>,
    /// The documents of the fullest shard over those of the average one.
    pub skew: f64,
    /// Each new shard: its documents exactly, its size as an estimate, and its segments once merged.
    pub shards: Vec<ShardStats>,
    /// About how much disk space it needs.
    pub bytes_needed: u64,
    /// How much there is.
    pub bytes_free: u64,
    /// Whether documents would be indexed again from their `_source`.
    pub from_source: bool,
}
