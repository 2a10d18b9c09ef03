//! The documents that a writer has taken and that no segment holds yet.

use hashbrown::hash_table::Entry;
use hashbrown::{HashMap, HashTable};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use super::op::Stamp;
use crate::numbering::SeqNo;
use crate::routing::ShardId;
use crate::segment::StoredDocument;
use crate::snapshot::Document;
use crate::storage::random_u64;

/// Stands for an id and routing key. Under a secret seed, 128 bits collide neither by chance nor by design.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key([u64; 2]);

/// The key filter's share of the memory budget.
const FILTER_FRACTION: usize = 16;
/// A smaller flush is soon merged away, and not worth the filter's pages.
const MIN_FILTERED_DOCS: usize = 1024;

pub(super) struct Pending {
    seed: u64,
    stamps: HashTable<(Key, Stamp)>,
    /// Those that join `stamps` at the next lookup. A load with generated ids makes none, and so has no cache miss
    /// for each document.
    unlisted: Vec<(Key, Stamp)>,
    /// Those that were replaced or deleted before they reached a segment.
    superseded: Vec<(ShardId, SeqNo)>,
    /// Kept only once a read has needed one, since most loads never do.
    documents: Option<HashMap<SeqNo, Document>>,
    document_bytes: usize,
    /// A Bloom filter of the keys in the segments that this writer flushed, so that a load with given ids
    /// does not look each up in all of them.
    filter: Vec<u64>,
    filter_words: usize,
}

impl Pending {
    pub fn new(memory: usize) -> Self {
        let (stamps, unlisted, superseded, documents, document_bytes, filter) = Default::default();
        let filter_words = (memory / FILTER_FRACTION / 8).clamp(1, 1 << 24);
        Self {
            seed: random_u64(),
            stamps,
            unlisted,
            superseded,
            documents,
            document_bytes,
            filter,
            filter_words,
        }
    }

    #[inline]
    pub fn key(&self, id: &str, routing: Option<&str>) -> Key {
        let seed = routing
            .filter(|&key| key != id)
            .map_or(self.seed, |key| xxh3_64_with_seed(key.as_bytes(), self.seed));
        let hash = xxh3_128_with_seed(id.as_bytes(), seed);
        Key([hash as u64, (hash >> 64) as u64])
    }

    /// With room for the table's next doubling.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        let table = self.len() * size_of::<(Key, Stamp)>() * 3;
        table + size_of_val(&*self.superseded) + self.document_bytes + self.filter_words * 8
    }

    #[inline]
    fn len(&self) -> usize {
        self.stamps.len() + self.unlisted.len()
    }

    #[inline]
    pub fn get(&mut self, key: Key) -> Option<Stamp> {
        for entry in self.unlisted.drain(..) {
            self.stamps.insert_unique(entry.0.0[0], entry, |entry| entry.0.0[0]);
        }
        self.stamps.find(key.0[0], |entry| entry.0 == key).map(|entry| entry.1)
    }

    #[inline]
    pub fn insert(&mut self, key: Key, document: &StoredDocument) {
        let stamp = Stamp { seq: document.seq, version: document.version };
        self.unlisted.push((key, stamp));
        if let Some(documents) = &mut self.documents {
            self.document_bytes += 3 * size_of::<Document>() + document.id.len() + document.source.len();
            documents.insert(document.seq, Document::new(document));
        }
    }

    /// Of a key that [`Self::get`] has just found.
    pub fn remove(&mut self, key: Key, shard: ShardId) {
        if let Entry::Occupied(entry) =
            self.stamps.entry(key.0[0], |entry| entry.0 == key, |entry| entry.0.0[0])
        {
            self.superseded.push((shard, entry.remove().0.1.seq));
        }
    }

    /// `None` if it was not kept. From now on, all are.
    pub fn document(&mut self, seq: SeqNo) -> Option<Document> {
        self.documents.get_or_insert_default().get(&seq).cloned()
    }

    /// Forgets the documents, which segments now hold. Returns the superseded ones, and whether the filter
    /// has the keys of the rest.
    pub fn flushed(&mut self) -> (Vec<(ShardId, SeqNo)>, bool) {
        let is_filtered = self.len() >= MIN_FILTERED_DOCS;
        if is_filtered && self.filter.is_empty() {
            self.filter = vec![0; self.filter_words];
        }
        for (key, _) in self.stamps.drain().chain(self.unlisted.drain(..)).filter(|_| is_filtered) {
            let (word, bits) = filter_bits(key, self.filter_words);
            self.filter[word] |= bits;
        }
        self.documents.iter_mut().for_each(HashMap::clear);
        self.document_bytes = 0;
        (std::mem::take(&mut self.superseded), is_filtered)
    }

    /// False only if no filtered segment has the key.
    #[inline]
    pub fn may_be_flushed(&self, key: Key) -> bool {
        let (word, bits) = filter_bits(key, self.filter_words);
        self.filter.get(word).is_some_and(|word| word & bits == bits)
    }
}

/// Five bits of one word: one cache miss for each key.
#[inline]
fn filter_bits(key: Key, words: usize) -> (usize, u64) {
    let word = ((key.0[1] >> 32) * words as u64) >> 32;
    (word as usize, (0..5).fold(0, |bits, index| bits | 1 << (key.0[1] >> (6 * index) & 63)))
}
