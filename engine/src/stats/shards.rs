//! How documents are spread over shards, and why unevenly.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::routing::ShardId;
use crate::segment::ROUTING_FIELD;
use crate::snapshot::Snapshot;

/// How many hot keys, shared ids and keys of each such id are listed.
const LISTED: usize = 10;
/// From this skew on, the fullest shard sets the pace and the size of the whole.
const HEAVY_SKEW: f64 = 1.5;
/// Unevenness that an even hash gives more often than this is chance.
const CHANCE: f64 = 0.005;

/// An index's size and balance.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// The number of documents.
    pub docs: u64,
    /// The size of its files, without an old layout's.
    pub bytes: u64,
    /// The documents of the fullest shard over those of the average one.
    pub skew: f64,
    /// See [`Snapshot::has_heavy_skew`].
    pub heavy_skew: bool,
    /// Each shard, in order.
    pub shards: Vec<ShardStats>,
    /// The ten routing keys with the most documents.
    pub hot_keys: Vec<HotKey>,
    /// How many ids are in use under more than one routing key.
    pub shared_id_count: u64,
    /// Ten of them.
    pub shared_ids: Vec<SharedId>,
    /// What the layout before the last reindex holds, until it is finalized.
    pub old_layout_bytes: u64,
}

/// One shard's size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ShardStats {
    /// Its number.
    pub shard: ShardId,
    /// Its documents.
    pub docs: u64,
    /// The deleted or replaced documents that take space until a merge.
    pub deleted: u64,
    /// Its segments.
    pub segments: u64,
    /// The size of its files.
    pub bytes: u64,
}

/// A routing key with many documents.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HotKey {
    /// The key.
    pub key: String,
    /// Its documents.
    pub docs: u64,
    /// The shards that it reaches.
    pub shards: Vec<ShardId>,
}

/// An id that several documents have. They would become one if their routing keys were dropped.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SharedId {
    /// The id.
    pub id: String,
    /// Up to ten of its routing keys. A document without one is listed by its id.
    pub keys: Vec<String>,
}

fn docs_of(shards: &[ShardStats]) -> Vec<u64> {
    shards.iter().map(|shard| shard.docs).collect()
}

/// The documents in all, and in the fullest shard.
fn all_and_most(docs: &[u64]) -> (f64, f64) {
    docs.iter().fold((0.0, 0.0), |(all, most), &docs| (all + docs as f64, most.max(docs as f64)))
}

impl Stats {
    /// The [`skew`](Self::skew) of shards with these numbers of documents.
    #[doc(hidden)]
    pub fn skew_of(docs: &[u64]) -> f64 {
        let (all, most) = all_and_most(docs);
        if all == 0.0 { 1.0 } else { most * docs.len() as f64 / all }
    }
}

pub(crate) fn skew(shards: &[ShardStats]) -> f64 {
    Stats::skew_of(&docs_of(shards))
}

/// Those that occur more than once, ascending.
pub(crate) fn repeated(mut hashes: Vec<u64>) -> Vec<u64> {
    hashes.sort_unstable();
    hashes.chunk_by(u64::eq).filter(|alike| alike.len() > 1).map(|alike| alike[0]).collect()
}

impl Snapshot {
    /// Each shard's size, without reading any document.
    pub fn shard_stats(&self) -> Vec<ShardStats> {
        let stats = |shard| {
            self.shard(shard).iter().fold(ShardStats { shard, ..ShardStats::default() }, |stats, view| {
                ShardStats {
                    docs: stats.docs + u64::from(view.live_docs()),
                    deleted: stats.deleted + u64::from(view.deleted_docs()),
                    segments: stats.segments + 1,
                    bytes: stats.bytes + view.bytes(),
                    shard,
                }
            })
        };
        (0..self.definition().router().shards()).map(stats).collect()
    }

    /// Whether the fullest shard has at least 1.5 times its share, and too many documents for that to be chance.
    pub fn has_heavy_skew(&self) -> bool {
        let shards = self.shard_stats();
        let ((all, most), count) = (all_and_most(&docs_of(&shards)), shards.len() as f64);
        // Chernoff's bound on the odds that an even hash fills some shard this far.
        let term = |docs: f64, share: f64| if docs > 0.0 { docs * (docs / all / share).ln() } else { 0.0 };
        let odds = count * (-term(most, 1.0 / count) - term(all - most, 1.0 - 1.0 / count)).exp();
        skew(&shards) >= HEAVY_SKEW && odds < CHANCE
    }

    /// The sizes of the shards and what skews them. It reads all routing keys, and if there are any, all ids.
    pub fn stats(&self) -> Result<Stats> {
        let shards = self.shard_stats();
        let (shared_id_count, shared_ids) =
            if self.has_routed_documents() { self.shared_ids()? } else { (0, Vec::new()) };
        Ok(Stats {
            docs: self.docs(),
            bytes: self.manifest().layout.bytes(),
            skew: skew(&shards),
            heavy_skew: self.has_heavy_skew(),
            shards,
            hot_keys: self.hot_keys()?,
            shared_id_count,
            shared_ids,
            old_layout_bytes: self.manifest().previous.as_ref().map_or(0, |previous| previous.layout.bytes()),
        })
    }

    fn hot_keys(&self) -> Result<Vec<HotKey>> {
        let mut counts = hashbrown::HashMap::<String, u64>::new();
        for (view, dictionary) in
            self.segments().iter().filter_map(|view| Some((view, view.dictionary(ROUTING_FIELD)?)))
        {
            let mut keys = dictionary.cursor();
            while let Some(entry) = keys.advance()? {
                *counts.entry_ref(keys.text()?).or_default() +=
                    u64::from(view.live_doc_freq(&dictionary, &entry)?);
            }
        }
        let mut hottest: BinaryHeap<_> = counts.into_iter().map(|(key, docs)| (docs, Reverse(key))).collect();
        let hot = |(docs, Reverse(key)): (u64, Reverse<String>)| HotKey {
            shards: self.definition().router().shards_of_key(&key),
            key,
            docs,
        };
        Ok(std::iter::from_fn(|| hottest.pop()).take(LISTED).filter(|(docs, _)| *docs > 0).map(hot).collect())
    }

    /// Ids are compared by a 64-bit hash first, so that this takes 8 bytes for each document.
    fn shared_ids(&self) -> Result<(u64, Vec<SharedId>)> {
        let mut hashes = Vec::new();
        self.for_each_key(|id, _| hashes.push(xxh3_64(id.as_bytes())))?;
        let shared = repeated(hashes);
        if shared.is_empty() {
            return Ok((0, Vec::new()));
        }
        let (listed, mut keys) =
            (&shared[..shared.len().min(LISTED)], BTreeMap::<String, Vec<String>>::new());
        self.for_each_key(|id, routing| {
            if listed.contains(&xxh3_64(id.as_bytes())) {
                let keys = keys.entry(id.to_owned()).or_default();
                keys.push(routing.unwrap_or(id).to_owned());
                keys.sort_unstable();
                keys.truncate(LISTED);
            }
        })?;
        Ok((shared.len() as u64, keys.into_iter().map(|(id, keys)| SharedId { id, keys }).collect()))
    }

    fn for_each_key(&self, mut visit: impl FnMut(&str, Option<&str>)) -> Result<()> {
        for view in self.segments() {
            let mut reader = view.documents();
            view.live_in(view.all())?
                .try_for_each(|doc| reader.key(doc).map(|(id, routing)| visit(id, routing)))?;
        }
        Ok(())
    }
}
