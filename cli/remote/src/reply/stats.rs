//! The size of an index on a cluster.

use serde::Serialize;
use shardwell::{HotKey, ShardStats, Stats};

/// An index's primary shards. It serializes as the part of [`Stats`] that a cluster can tell.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StatsReply {
    /// The number of documents.
    pub docs: u64,
    /// The size of their files.
    pub bytes: u64,
    /// The documents of the fullest shard over those of the average one.
    pub skew: f64,
    /// Each shard, in order.
    pub shards: Vec<ShardStats>,
    /// A cluster does not count documents by their keys.
    hot_keys: [HotKey; 0],
}

impl StatsReply {
    pub(crate) fn of(shards: Vec<ShardStats>) -> Self {
        let docs: Vec<_> = shards.iter().map(|shard| shard.docs).collect();
        let bytes = shards.iter().map(|shard| shard.bytes).sum();
        Self { docs: docs.iter().sum(), bytes, skew: Stats::skew_of(&docs), shards, hot_keys: [] }
    }
}
