//! A sharded, persistent search engine with Elasticsearch's data model, in a local directory.

#![allow(dead_code)]
#![warn(missing_docs)]

mod error;
mod json;

mod simd;

mod codec;

mod routing;

#[allow(unused_imports)]
mod analysis;

mod mapping;

mod query;

pub use error::{Error, ErrorKind, Result};
pub use json::MAX_BODY_BYTES;
pub use mapping::{AnalyzeRequest, AnalyzedToken, Definition, source_key};
pub use routing::{MAX_SHARDS, Router, ShardId};
