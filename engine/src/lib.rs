//! A sharded, persistent search engine with Elasticsearch's data model, in a local directory.

#![allow(dead_code)]
#![warn(missing_docs)]

mod error;
mod json;

mod duration;

mod simd;

mod codec;

mod routing;

#[allow(unused_imports)]
mod analysis;

mod mapping;

mod query;

mod fetch;

pub use duration::parse_duration;
pub use error::{Error, ErrorKind, Result};
pub use json::MAX_BODY_BYTES;
pub use mapping::{AnalyzeRequest, AnalyzedToken, Definition, source_key};
pub use query::{BoolQuery, Query, SearchRequest, SearchType, SortOrder};
pub use routing::{MAX_SHARDS, Router, ShardId};
