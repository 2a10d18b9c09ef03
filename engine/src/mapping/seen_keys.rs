//! Finds a key that one JSON object has twice, without allocating for the keys that are mapped.

use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::schema::Node;

/// Each object read gets a number that is never reused.
#[derive(Default)]
pub(super) struct SeenKeys {
    objects_read: u64,
    /// For each field and object of the mapping, the last JSON object that had its key.
    last_seen: Vec<u64>,
    /// Other keys of this document, hashed with their object's number. 128 bits do not collide by chance.
    hashes: HashSet<u128>,
}

impl SeenKeys {
    pub fn start_document(&mut self) {
        /// Clearing takes time in proportion to capacity, so one huge document must not set it for all.
        const KEPT_CAPACITY: usize = 1024;
        if !self.hashes.is_empty() {
            self.hashes.clear();
            self.hashes.shrink_to(KEPT_CAPACITY);
        }
    }

    /// The number of the object that is about to be read.
    #[inline]
    pub fn start_object(&mut self) -> u64 {
        self.objects_read += 1;
        self.objects_read
    }

    #[inline]
    pub fn repeats_node(&mut self, object: u64, node: Node) -> bool {
        let slot = match node {
            Node::Field(id) => 2 * id as usize,
            Node::Object(id) => 2 * id as usize + 1,
        };
        if slot >= self.last_seen.len() {
            self.last_seen.resize(slot + 1, 0);
        }
        std::mem::replace(&mut self.last_seen[slot], object) == object
    }

    pub fn repeats_key(&mut self, object: u64, key: &str) -> bool {
        !self.hashes.insert(xxh3_128_with_seed(key.as_bytes(), object))
    }
}
