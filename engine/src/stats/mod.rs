//! Where an index's documents and bytes are: by shard, and by field.

mod fields;
mod shards;

pub use self::fields::FieldStats;
pub use self::shards::{HotKey, ShardStats, SharedId, Stats};
pub(crate) use self::shards::{repeated, skew};
