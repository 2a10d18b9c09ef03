//! A digest of a set of documents, by which a copy is verified.
//!
//! It is a sum of hashes, since a cluster gives its documents back in another order than it got them.

use shardwell_ingest::on_one_line;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The ids, routing keys and sources of some documents, in any order.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Digest {
    pub docs: u64,
    pub sum: u64,
}

impl Digest {
    /// Adds a document, and returns its hash.
    pub fn add(&mut self, id: &str, routing: Option<&str>, source: &str) -> u64 {
        let mut bytes = Vec::with_capacity(source.len());
        // As `_bulk` carries it. Writing to memory cannot fail.
        let _ = on_one_line(&mut bytes, source.trim());
        let parts = [id.as_bytes(), routing.unwrap_or_default().as_bytes(), &bytes];
        let hash = parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part, seed));
        (self.docs, self.sum) = (self.docs + 1, self.sum.wrapping_add(hash));
        hash
    }
}
