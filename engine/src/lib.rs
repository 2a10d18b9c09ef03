//! A sharded, persistent search engine with Elasticsearch's data model, in a local directory.

#![warn(missing_docs)]

mod analysis;
mod backup;
mod bm25;
mod build;
mod codec;
mod duration;
mod error;
mod exec;
mod fetch;
mod index;
mod json;
mod live;
mod manifest;
mod mapping;
mod merge;
mod query;
mod reindex;
mod routing;
mod search;
mod segment;
mod simd;
mod snapshot;
mod stats;
mod storage;
mod verify;
mod writer;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use backup::{BackupReport, Salvage};
pub use duration::parse_duration;
pub use error::{Error, ErrorKind, Result};
pub use exec::Explanation;
pub use index::{Index, check_index_name};
pub use json::MAX_BODY_BYTES;
pub use live::LiveIndex;
pub use mapping::{AnalyzeRequest, AnalyzedToken, Definition, source_key};
pub use query::{BoolQuery, Query, SearchRequest, SearchType, SortOrder, SourceFilter};
pub use reindex::{Progress, ReindexOptions, ReindexPlan, ReindexReport};
pub use routing::{MAX_SHARDS, Router, ShardId};
pub use search::{Export, Hit, Profile, Scroll, SearchResponse, ShardProfile, Total};
pub use snapshot::{Document, Snapshot};
pub use stats::{HotKey, ShardStats, SharedId, Stats};
pub use verify::{Damage, Verification};
pub use writer::{Applied, Op, Outcome, VersionType, Writer, WriterOptions};
