//! A sharded, persistent search engine with Elasticsearch's data model, in a local directory.
//!
//! ```
//! use shardwell::{Definition, Index, Op, SearchRequest};
//!
//! # let dir = tempfile::tempdir().unwrap();
//! # let path = dir.path().join("books");
//! let index = Index::create(&path, &Definition::default().with_shards(3)?)?;
//!
//! let mut writer = index.writer()?;
//! writer.apply(Op::index(r#"{"title": "The Sea-Wolf", "year": 1904}"#).id("1"))?;
//! writer.apply(Op::index(r#"{"title": "Emma", "year": 1815}"#).id("2"))?;
//! writer.commit()?;
//!
//! let request = SearchRequest::from_json(r#"{"query": {"match": {"title": "sea"}}}"#)?;
//! let hits = index.snapshot()?.search(&request)?.hits;
//! assert_eq!(hits[0].source.as_deref(), Some(r#"{"title": "The Sea-Wolf", "year": 1904}"#));
//! # Ok::<(), shardwell::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Create, reshard, verify or back up an index | [`Index`], [`Definition`] |
//! | Find the indexes of a directory by name, alias or pattern | [`Catalog`] |
//! | Load or change documents, and commit them together | [`Writer`], [`Op`] |
//! | Read Elasticsearch's bulk format | [`BulkBody`], [`BulkAction`] |
//! | Write from many threads, durably write by write | [`LiveIndex`] |
//! | Search, get, count or export | [`Snapshot`], [`SearchRequest`], [`Query`] |
//! | Group and measure, or mark the matches | [`Aggregation`], [`AggregationResult`], [`Highlight`] |
//! | Correct a spelling, or complete a prefix | [`Suggester`] |
//! | Search by place | [`GeoPoint`], [`Query::geo_distance`], [`Sort::by_distance`] |
//! | Work without JSON | [`Definition::builder`], [`Writer::index`], [`Snapshot::get_as`], [`Hit::parse`] |
//! | Learn what a query may get wrong | [`Snapshot::diagnose`] |
//!
//! Hits, their order and their scores do not depend on the shard count. Every call is synchronous. The
//! feature `chinese` adds the analyzer of that name.

#![warn(missing_docs)]

mod analysis;
mod backoff;
mod backup;
mod bm25;
mod build;
mod bulk;
mod catalog;
mod codec;
mod copy;
mod deadline;
mod duration;
mod error;
mod exec;
mod fetch;
mod fields;
mod geo;
mod index;
mod json;
mod limits;
mod live;
mod machine;
mod manifest;
mod mapping;
mod merge;
mod numbering;
mod query;
mod reindex;
mod rewrite;
mod routing;
mod script;
mod search;
mod segment;
mod simd;
mod snapshot;
mod stats;
mod storage;
mod structures;
mod typed;
mod verify;
mod writer;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use analysis::WordLists;
pub use backup::{BackupReport, Salvage};
pub use bulk::{BulkAction, BulkBody, BulkItem, BulkVerb, WriteCondition};
pub use catalog::{AliasOptions, Aliases, Catalog, CatalogChange, ClusterSettings, Leniency, PointInTime};
pub use catalog::{
    IndexState, ResolvedIndex, Rollover, RolloverReport, Simulation, Template, TemplateKind, Templates,
};
pub use copy::{CopyCounts, CopyOptions};
pub use deadline::Supervisor;
pub use duration::parse_duration;
pub use error::{Error, ErrorKind, Result};
pub use exec::{
    AggregationResult, AggregationResults, Bucket, BucketKey, Buckets, Explanation, ExtendedStats,
    GeoCentroid, MetricStats, MetricValue, Percentiles, SetSizes, Significance, Spread, TopDocument,
};
pub use fetch::{FieldChanges, LineFinder, MatchingLine, ScriptOp, Transformed};
pub use geo::{GeoBounds, GeoPoint, ShapeRelation};
pub use index::{Index, check_index_name};
pub use json::MAX_BODY_BYTES;
pub use live::{Health, LiveIndex, LivePool, PoolStats};
pub use mapping::{AnalysisDetail, AnalysisStep, FieldCapabilities, field_capabilities};
pub use mapping::{AnalyzeRequest, AnalyzedToken, Definition, DefinitionBuilder, FieldMapping, source_key};
pub use mapping::{Finding, FindingKind, Remedy};
pub use query::{
    Aggregation, BoolQuery, Diagnosis, Doubt, DoubtKind, Highlight, InnerHits, NearestQuery, NestedQuery,
    Query, QueryString, RankFusion, ScoreMode, SearchRequest, SearchType, Severity, Sort, SortOrder,
    SourceFilter,
};
pub use query::{BoostMode, FunctionMode, FunctionScore, Modifier, Rescore, RescoreMode, ScoreFunction};
pub use query::{Suggester, TermVectorsRequest};
pub use reindex::{Progress, ReindexOptions, ReindexPlan, ReindexReport};
pub use rewrite::{CopyRules, Pace, Rewrite, RewriteFailure, RewriteStatus};
pub use routing::{MAX_SHARDS, Router, ShardId};
pub use script::Script;
pub use search::{Export, Hit, InnerPage, NestedPlace, Profile, Scroll, SearchResponse, ShardProfile, Total};
pub use search::{FieldStatistics, TermVector, TermVectorEntry, TermVectorToken};
pub use search::{Suggestion, SuggestionEntry, SuggestionOption};
pub use snapshot::{Document, Snapshot};
pub use stats::{FieldStats, HotKey, ShardStats, SharedId, Stats};
pub use typed::to_source;
pub use verify::{Damage, Verification};
pub use writer::{Applied, Op, Outcome, VersionType, Writer, WriterOptions};

// For this project's other crates. Not a stable API.
#[doc(hidden)]
pub use {
    backoff::Backoff,
    bulk::{BulkLine, PRIMARY_TERM},
    catalog::name_matches,
    copy::{AfterReject, Copier, CopyAnswers, CopySink},
    error::{abridged, closest_name},
    fetch::json_at,
    json::check_request_size,
    mapping::{DocumentCheck, mend_surrogates},
    query::{has_word_run, to_lucene_syntax, with_near_spellings, with_words_apart},
};
