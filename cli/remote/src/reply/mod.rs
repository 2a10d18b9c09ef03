//! Replies in Elasticsearch's shapes, typed.
//!
//! Each is parsed from a cluster's text, or converted from the local engine's own result with no JSON in between.
//! So a program shows an answer in one way, whoever gave it.

mod document;
mod search;
mod stats;

pub use document::{DocumentReply, WriteReply};
pub use search::{Explanation, Hit, Hits, InnerHits, Phases, Profile, SearchReply, ShardPhases, Total};
pub use stats::StatsReply;
