//! How documents spread over shards, for `stats` and `reindex --dry-run`.

use serde::Deserialize;

use super::table::{Table, bar};
use super::text::{bytes, count, number, percent, safe};

/// What `stats --json` prints. The parts that a source cannot know may be absent.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StatsReply {
    docs: u64,
    bytes: u64,
    pub skew: f64,
    pub heavy_skew: bool,
    shards: Vec<Shard>,
    pub hot_keys: Vec<HotKey>,
    pub shared_id_count: u64,
    shared_ids: Vec<SharedId>,
    pub old_layout_bytes: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Shard {
    shard: u32,
    docs: u64,
    deleted: u64,
    segments: u64,
    bytes: u64,
}

#[derive(Deserialize)]
pub struct HotKey {
    key: String,
    docs: u64,
    shards: Vec<u32>,
}

#[derive(Deserialize)]
struct SharedId {
    id: String,
    keys: Vec<Option<String>>,
}

/// Two bars and five figures fit in 80 columns.
const HALF_BAR: usize = 14;

pub fn stats(index: &str, stats: &StatsReply) -> String {
    let empty = stats.shards.iter().filter(|shard| shard.docs == 0).count() as u64;
    let mut parts = vec![
        format!(
            "{}: {} on {}{}, {}, skew {:.2} (largest shard ÷ mean)",
            safe(index),
            count(stats.docs, "document"),
            count(stats.shards.len() as u64, "shard"),
            if empty > 0 { format!(" ({empty} empty)") } else { String::new() },
            bytes(stats.bytes),
            stats.skew,
        ),
        shard_table(&stats.shards),
    ];
    parts.extend((!stats.hot_keys.is_empty()).then(|| hot_keys(stats)));
    parts.extend((stats.shared_id_count > 0).then(|| shared_ids(stats)));
    parts.join("\n\n")
}

/// The largest of some shards' document counts divided by their mean.
pub fn skew(docs: &[u64]) -> f64 {
    match (docs.iter().max(), docs.iter().sum::<u64>()) {
        (Some(&most), total @ 1..) => most as f64 * docs.len() as f64 / total as f64,
        _ => 1.0,
    }
}

fn largest(shards: &[Shard], of: fn(&Shard) -> u64) -> u64 {
    shards.iter().map(of).max().unwrap_or(0)
}

fn shard_table(shards: &[Shard]) -> String {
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
pub fn planned_shards(shards: &[Shard]) -> String {
    let most = largest(shards, |shard| shard.docs);
    let mut table = Table::new([">shard", ">docs", ""]);
    for shard in shards {
        table.row([shard.shard.to_string(), number(shard.docs), bar(shard.docs, most, 2 * HALF_BAR)]);
    }
    table.to_string()
}

fn hot_keys(stats: &StatsReply) -> String {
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

fn shared_ids(stats: &StatsReply) -> String {
    let mut table = Table::new(["shared id", "routing keys"]);
    for shared in &stats.shared_ids {
        let keys: Vec<_> = shared.keys.iter().map(|key| safe(key.as_deref().unwrap_or("(none)"))).collect();
        table.row([safe(&shared.id).into(), keys.join(", ")]);
    }
    format!(
        "{table}\n{} under several keys. Here those are separate documents; in Elasticsearch they can collide.",
        count(stats.shared_id_count, "id")
    )
}
