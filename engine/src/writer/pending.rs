//! The documents that a writer has taken and that no segment holds yet.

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
    open: Writes,
    /// Those that a commit under way is putting into segments.
    frozen: Option<Writes>,
    /// What later writes have replaced or deleted of that commit's documents. It must not show that.
    displaced: HashMap<SeqNo, ShardId>,
    /// Only once a read has needed a document, since most loads never do.
    keeps_documents: bool,
    /// A Bloom filter of the keys in the segments that this writer flushed, so that a load with given ids
    /// does not look each up in all of them.
    filter: Vec<u64>,
    filter_words: usize,
}

/// The documents of one flush.
#[derive(Default)]
struct Writes {
    stamps: HashTable<(Key, Stamp)>,
    /// Those that join `stamps` at the next lookup. A load with generated ids makes none, and so has no cache miss
    /// for each document.
    unlisted: Vec<(Key, Stamp)>,
    /// Those that were replaced or deleted before they reached a segment.
    superseded: Vec<(ShardId, SeqNo)>,
    documents: HashMap<SeqNo, Document>,
    document_bytes: usize,
}

/// What the writer must know of the documents that a flush has taken.
pub(super) struct Flushed {
    pub superseded: Vec<(ShardId, SeqNo)>,
    /// Whether the filter has the keys of the others.
    pub is_filtered: bool,
}

impl Writes {
    #[inline]
    fn len(&self) -> usize {
        self.stamps.len() + self.unlisted.len()
    }

    /// Writes that looked nothing up are likely to be followed by more such.
    #[inline]
    fn is_worth_filtering(&self) -> bool {
        self.stamps.len() >= MIN_FILTERED_DOCS
    }

    /// With room for the table's next doubling.
    #[inline]
    fn heap_bytes(&self) -> usize {
        self.len() * size_of::<(Key, Stamp)>() * 3 + size_of_val(&*self.superseded) + self.document_bytes
    }

    #[inline]
    fn get(&mut self, key: Key) -> Option<Stamp> {
        for entry in self.unlisted.drain(..) {
            self.stamps.insert_unique(entry.0.0[0], entry, |entry| entry.0.0[0]);
        }
        self.stamps.find(key.0[0], |entry| entry.0 == key).map(|entry| entry.1)
    }
}

impl Pending {
    pub fn new(memory: usize) -> Self {
        let (open, frozen, displaced, keeps_documents, filter) = Default::default();
        let filter_words = (memory / FILTER_FRACTION / 8).clamp(1, 1 << 24);
        Self { seed: random_u64(), open, frozen, displaced, keeps_documents, filter, filter_words }
    }

    #[inline]
    pub fn key(&self, id: &str, routing: Option<&str>) -> Key {
        let seed = routing
            .filter(|&key| key != id)
            .map_or(self.seed, |key| xxh3_64_with_seed(key.as_bytes(), self.seed));
        let hash = xxh3_128_with_seed(id.as_bytes(), seed);
        Key([hash as u64, (hash >> 64) as u64])
    }

    /// Of the writes since the last flush or commit began, and of the filter once they would need it.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        let has_filter = !self.filter.is_empty() || self.open.is_worth_filtering();
        let filter = if has_filter { self.filter_words * 8 } else { 0 };
        self.open.heap_bytes() + self.displaced.allocation_size() + filter
    }

    /// The newest write of a key among these. It may have been [displaced](Self::is_displaced).
    #[inline]
    pub fn get(&mut self, key: Key) -> Option<Stamp> {
        self.open.get(key).or_else(|| self.frozen.as_mut()?.get(key))
    }

    #[inline]
    pub fn insert(&mut self, key: Key, document: &StoredDocument) {
        let stamp = Stamp { seq: document.seq, version: document.version };
        self.open.unlisted.push((key, stamp));
        if self.keeps_documents {
            self.open.document_bytes += 3 * size_of::<Document>() + document.id.len() + document.source.len();
            self.open.documents.insert(document.seq, Document::new(document));
        }
    }

    /// Of the write `seq`, which [`Self::get`] has just found.
    pub fn remove(&mut self, key: Key, shard: ShardId, seq: SeqNo) {
        match self.open.stamps.find_entry(key.0[0], |entry| entry.0 == key) {
            Ok(entry) => {
                entry.remove();
                self.open.superseded.push((shard, seq));
            }
            Err(_) => self.displace(shard, seq),
        }
    }

    /// Deletes the document of a write that the commit under way has, once that is over.
    pub fn displace(&mut self, shard: ShardId, seq: SeqNo) {
        self.displaced.insert(seq, shard);
    }

    #[inline]
    pub fn is_displaced(&self, seq: SeqNo) -> bool {
        !self.displaced.is_empty() && self.displaced.contains_key(&seq)
    }

    /// `None` if it was not kept. From now on, all are.
    pub fn document(&mut self, seq: SeqNo) -> Option<Document> {
        self.keeps_documents = true;
        self.open.documents.get(&seq).or_else(|| self.frozen.as_ref()?.documents.get(&seq)).cloned()
    }

    /// Forgets the documents, which segments now hold.
    pub fn flushed(&mut self) -> Flushed {
        let flushed = self.close();
        let Writes { stamps, unlisted, documents, document_bytes, .. } = &mut self.open;
        stamps.clear();
        unlisted.clear();
        documents.clear();
        *document_bytes = 0;
        flushed
    }

    /// Sets the documents aside for a commit. They can be found until [`Self::thaw`].
    pub fn freeze(&mut self) -> Flushed {
        let flushed = self.close();
        self.frozen = Some(std::mem::take(&mut self.open));
        flushed
    }

    /// Forgets the frozen documents, and returns the displaced writes.
    pub fn thaw(&mut self) -> HashMap<SeqNo, ShardId> {
        self.frozen = None;
        std::mem::take(&mut self.displaced)
    }

    fn close(&mut self) -> Flushed {
        let is_filtered = self.open.is_worth_filtering();
        if is_filtered && self.filter.is_empty() {
            self.filter = vec![0; self.filter_words];
        }
        for &(key, _) in self.open.stamps.iter().chain(&self.open.unlisted).filter(|_| is_filtered) {
            let (word, bits) = filter_bits(key, self.filter_words);
            self.filter[word] |= bits;
        }
        Flushed { superseded: std::mem::take(&mut self.open.superseded), is_filtered }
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
