//! How documents spread over shards, for `stats` and `reindex --dry-run`.

use serde::Serialize;
use shardwell::{ShardStats, Stats};
use shardwell_remote::reply::StatsReply;

use super::table::{Table, bar};
use super::text::{bytes, count, number, percent, safe};

/// What `stats` knows of one index. A cluster tells less than the engine.
#[derive(Serialize)]
#[serde(untagged)]
pub enum IndexStats {
    Local(Stats),
    Cluster(StatsReply),
}

impl IndexStats {
    pub fn docs(&self) -> u64 {
        self.shards().iter().map(|shard| shard.docs).sum()
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::Local(stats) => stats.bytes,
            Self::Cluster(stats) => stats.bytes,
        }
    }

    fn skew(&self) -> f64 {
        match self {
            Self::Local(stats) => stats.skew,
            Self::Cluster(stats) => stats.skew,
        }
    }

    fn shards(&self) -> &[ShardStats] {
        match self {
            Self::Local(stats) => &stats.shards,
            Self::Cluster(stats) => &stats.shards,
        }
    }
}

/// Two bars and five figures fit in 80 columns.
const HALF_BAR: usize = 14;

pub fn stats(index: &str, stats: &IndexStats) -> String {
    let empty = stats.shards().iter().filter(|shard| shard.docs == 0).count() as u64;
    let headline = format!(
        "{}: {} on {}{}, {}, skew {:.2} (largest shard ÷ mean)",
        safe(index),
        count(stats.docs(), "document"),
        count(stats.shards().len() as u64, "shard"),
        if empty > 0 { format!(" ({empty} empty)") } else { String::new() },
        bytes(stats.bytes()),
        stats.skew(),
    );
    let mut parts = vec![headline, shard_table(stats.shards())];
    if let IndexStats::Local(stats) = stats {
        parts.extend((!stats.hot_keys.is_empty()).then(|| hot_keys(stats)));
        parts.extend((stats.shared_id_count > 0).then(|| shared_ids(stats)));
    }
    parts.join("\n\n")
}

fn largest(shards: &[ShardStats], of: fn(&ShardStats) -> u64) -> u64 {
    shards.iter().map(of).max().unwrap_or(0)
}

fn shard_table(shards: &[ShardStats]) -> String {
    let (most_docs, most_bytes) = (largest(shards, |shard| shard.docs), largest(shards, |shard| shard.bytes));
    let mut table = Table::new([">shard", ">docs", "", ">size", "", ">deleted", ">segments"]);
    for shard in shards {
        table.row([
            shard.shard.to_string(),
            number(shard.docs),
            bar(shard.docs, most_docs, HALF_BAR),
            bytes(shard.bytes),
            bar(shard.bytes, most_bytes, HALF_BAR),
            number(shard.deleted),
            number(shard.segments),
        ]);
    }
    table.to_string()
}

/// The shards of a layout that is not built yet: only their documents are known exactly.
pub fn planned_shards(docs_by_shard: impl Iterator<Item = u64> + Clone) -> String {
    let most = docs_by_shard.clone().max().unwrap_or(0);
    let mut table = Table::new([">shard", ">docs", ""]);
    for (shard, docs) in docs_by_shard.enumerate() {
        table.row([shard.to_string(), number(docs), bar(docs, most, 2 * HALF_BAR)]);
    }
    table.to_string()
}

fn hot_keys(stats: &Stats) -> String {
    let most = stats.hot_keys.iter().map(|hot| hot.docs).max().unwrap_or(0);
    let mut table = Table::new(["routing key", ">shard", ">docs", ">share", ""]);
    for hot in &stats.hot_keys {
        table.row([
            safe(&hot.key).into(),
            hot.shards.iter().map(u32::to_string).collect::<Vec<_>>().join(", "),
            number(hot.docs),
            percent(hot.docs, stats.docs),
            bar(hot.docs, most, 2 * HALF_BAR),
        ]);
    }
    table.to_string()
}

fn shared_ids(stats: &Stats) -> String {
    let mut table = Table::new(["shared id", "routing keys"]);
    for shared in &stats.shared_ids {
        let keys: Vec<_> = shared.keys.iter().map(|key| safe(key)).collect();
        table.row([safe(&shared.id).into(), keys.join(", ")]);
    }
    format!(
        "{table}\n{} under several keys. Here those are separate documents; in Elasticsearch they can collide.",
        count(stats.shared_id_count, "id")
    )
}
