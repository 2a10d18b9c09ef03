//! What the harness and a worker process say to each other, as one JSON value a line.
//!
//! The harness sends a [`Setup`], then any number of [`Request`]s, each answered by one [`Reply`].
//! `benches/lucene/LuceneWorker.java` speaks the same protocol.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::schema::Schema;

/// Every engine loads with this many threads.
pub const LOAD_THREADS: usize = 2;
/// Every engine's indexing buffer: shardwell's default budget.
pub const LOAD_MEMORY: usize = 256 << 20;
/// Hits in a page, and buckets in an aggregation.
pub const PAGE: usize = 10;

/// The one index that a worker works on.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// A directory, or the URL of an index.
    pub location: String,
    pub schema: Schema,
    pub load_threads: usize,
    pub load_memory: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Request {
    /// Creates the index, loads the file and commits.
    Load { file: PathBuf, shards: u32 },
    /// Merges each shard into one segment.
    Merge,
    /// Deletes every tenth document of the file; gives the deleted documents still in segments.
    DeleteTenth { file: PathBuf },
    /// Deletes one document of the open index and opens the new commit. Tasks must be prepared again.
    DeleteOne,
    /// Moves the documents to another number of shards; gives how many arrived.
    Reindex { shards: u32 },
    /// Gives the bytes on disk.
    Size,
    /// Opens the index for searching; gives the number of documents.
    Open(SearchMode),
    /// Turns tasks into the engine's own queries, so that parsing is not timed.
    Prepare { tasks: Vec<Task> },
    /// Runs each prepared task in `from..to` `repeats` times and gives its best time.
    Time { from: usize, to: usize, repeats: usize },
    /// Reads every document; gives how many.
    Export,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SearchMode {
    pub threads: usize,
    /// `query_then_fetch`: each shard scores with its own statistics.
    pub shard_statistics: bool,
}

impl Default for SearchMode {
    fn default() -> Self {
        SearchMode { threads: 1, shard_statistics: false }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub seconds: f64,
    pub value: u64,
    pub timings: Vec<Timing>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Timing {
    pub micros: f64,
    #[serde(flatten)]
    pub answer: Answer,
}

/// A digest of a task's result, which must be the same in every engine.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Answer {
    /// Hits, unless the [`Task`] says otherwise.
    pub count: i64,
    /// The sum of the hits' scores, from engines that score as Lucene does.
    pub score: Option<f64>,
}

impl Answer {
    pub fn count(count: usize) -> Self {
        Answer { count: count as i64, score: None }
    }

    pub fn ranked(scores: impl ExactSizeIterator<Item = f64>) -> Self {
        Answer { count: scores.len() as i64, score: Some(scores.sum()) }
    }

    /// Skips `i64::MIN`, which a descending sort reports for a missing value.
    pub fn sum(values: impl Iterator<Item = i64>) -> Self {
        Answer { count: values.filter(|&value| value != i64::MIN).fold(0, i64::wrapping_add), score: None }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Task {
    /// The best hits, with no total and nothing fetched.
    Top {
        query: Query,
        from: usize,
        size: usize,
    },
    Count {
        query: Query,
    },
    /// The page with the highest values of an integer field. Answers with their sum.
    Sort {
        query: Query,
        field: String,
    },
    /// That page of all documents which follows a cursor `depth` hits deep.
    Cursor {
        field: String,
        depth: usize,
    },
    /// The most frequent values of a keyword field. Answers with the sum of their counts.
    Facet {
        query: Query,
        field: String,
    },
    /// The best page with its sources.
    Page {
        query: Query,
    },
    /// One document. Answers with the length of its source.
    Get {
        id: String,
    },
}

/// Words of the searched field; with none, every document matches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Query {
    pub operator: Operator,
    pub terms: Vec<String>,
    pub filter: Option<Filter>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    #[default]
    Or,
    And,
    Phrase,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    Keyword { field: String, value: String },
    Range { field: String, least: i64, most: i64 },
}
