//! Which shard holds a document, bit for bit as in Elasticsearch and OpenSearch.

use smallvec::SmallVec;

use crate::error::{Error, ErrorKind, Result};

/// The most shards that an index may have.
pub const MAX_SHARDS: u32 = 1024;

/// The most bytes in an `_id` or a routing key.
pub(crate) const MAX_KEY_BYTES: usize = 512;

/// A shard's number, below the index's shard count.
pub type ShardId = u32;

/// The arithmetic that takes a routing key to a shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Router {
    shards: u32,
    routing_shards: Option<u32>,
    partition_size: u32,
    required: bool,
}

impl Router {
    pub(crate) fn new(
        shards: u32,
        routing_shards: Option<u32>,
        partition_size: u32,
        required: bool,
    ) -> Result<Self> {
        if !(1..=MAX_SHARDS).contains(&shards) {
            return Err(Error::limit(format!("an index has 1 to {MAX_SHARDS} shards, not {shards}")));
        }
        if let Some(slots) = routing_shards
            && (slots < shards || !slots.is_multiple_of(shards) || i32::try_from(slots).is_err())
        {
            return Err(Error::mapping(format!(
                "number_of_routing_shards ({slots}) must be a multiple of number_of_shards ({shards})"
            )));
        }
        if partition_size == 0 || (partition_size > 1 && partition_size >= routing_shards.unwrap_or(shards)) {
            return Err(Error::mapping(format!(
                "routing_partition_size ({partition_size}) must be at least 1 and less than the number of shards ({shards})"
            )));
        }
        Ok(Self { shards, routing_shards, partition_size, required })
    }

    /// MurmurHash3 (x86, 32 bits, seed 0) of the key's UTF-16LE bytes.
    ///
    /// ```
    /// assert_eq!(shardwell::Router::hash("hello"), -675079799);
    /// ```
    pub fn hash(key: &str) -> i32 {
        let mut bytes = SmallVec::<[u8; 128]>::new();
        if key.is_ascii() {
            bytes.resize(key.len() * 2, 0);
            bytes.chunks_exact_mut(2).zip(key.bytes()).for_each(|(unit, byte)| unit[0] = byte);
        } else {
            bytes.extend(key.encode_utf16().flat_map(u16::to_le_bytes));
        }
        murmur3::murmur3_32_of_slice(&bytes, 0).cast_signed()
    }

    /// The number of shards.
    pub fn shards(&self) -> u32 {
        self.shards
    }

    /// The `number_of_routing_shards` setting, if the index has it.
    pub fn routing_shards(&self) -> Option<u32> {
        self.routing_shards
    }

    /// Over how many slots the documents of one routing key spread.
    pub fn partition_size(&self) -> u32 {
        self.partition_size
    }

    /// Whether every write and lookup must give a routing key.
    pub fn is_required(&self) -> bool {
        self.required
    }

    /// The shard of the document with this id and routing key.
    pub fn shard(&self, id: &str, routing: Option<&str>) -> ShardId {
        if self.shards == 1 { 0 } else { self.shard_of_hashes(Self::hash(id), routing.map(Self::hash)) }
    }

    /// Every shard that can hold a document with this routing key, in order.
    pub fn shards_of_key(&self, key: &str) -> Vec<ShardId> {
        let hash = Self::hash(key);
        let mut reached = vec![false; self.shards as usize];
        for offset in 0..self.partition_size {
            reached[self.shard_of_hash(hash.wrapping_add_unsigned(offset)) as usize] = true;
        }
        (0..self.shards).filter(|&shard| reached[shard as usize]).collect()
    }

    pub(crate) fn shard_of_hashes(&self, id: i32, routing: Option<i32>) -> ShardId {
        let offset =
            if self.partition_size > 1 { id.rem_euclid(self.partition_size.cast_signed()) } else { 0 };
        self.shard_of_hash(routing.unwrap_or(id).wrapping_add(offset))
    }

    fn shard_of_hash(&self, hash: i32) -> ShardId {
        let slots = self.routing_shards.unwrap_or(self.shards);
        hash.rem_euclid(slots.cast_signed()).cast_unsigned() / (slots / self.shards)
    }

    /// Checks the id and routing key of a write or a lookup.
    pub(crate) fn check_key(&self, id: &str, routing: Option<&str>) -> Result<()> {
        if id.is_empty() {
            return Err(Error::document("an _id cannot be empty"));
        }
        for (name, length) in [("an _id", id.len()), ("a routing key", routing.map_or(0, str::len))] {
            if length > MAX_KEY_BYTES {
                return Err(Error::limit(format!(
                    "{name} of {length} bytes is past the limit of {MAX_KEY_BYTES}"
                )));
            }
        }
        if self.required && routing.is_none() {
            return Err(Error::new(
                ErrorKind::RoutingMissing,
                format!("the mapping requires a routing key, and document {id:?} has none"),
            ));
        }
        Ok(())
    }
}
