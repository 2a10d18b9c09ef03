//! A hash table from a document's key to the few documents that may have it.
//!
//! A hash is 32 bits. Scaled to the number of buckets, it picks one; its low seven bits are a fingerprint.
//! One packed array has `document × 128 + fingerprint` for each document, by bucket. Another says where
//! each bucket starts, and ends with the number of documents.

use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::Result;
use crate::numbering::DocId;
use crate::storage::{CheckedFile, FileWriter};
use crate::structures::group_by_key;
use crate::structures::packed::{PackedArray, PackedWriter};

const DOCS_PER_BUCKET: usize = 6;
const FINGERPRINTS: u64 = 128;

/// A document routed by its own id is the same document as one with no routing key.
#[inline]
pub(crate) fn key_hash(id: &str, routing: Option<&str>) -> u32 {
    let seed = routing.filter(|&routing| routing != id).map_or(0, |routing| xxh3_64(routing.as_bytes()));
    xxh3_64_with_seed(id.as_bytes(), seed) as u32
}

fn bucket(hash: u32, buckets: u64) -> u64 {
    u64::from(hash).wrapping_mul(buckets) >> 32
}

#[derive(Debug, Default)]
pub(super) struct IdTable {
    pub starts: PackedArray,
    pub entries: PackedArray,
}

impl IdTable {
    /// `hashes` has one for each document.
    pub fn write(hashes: &[u32], file: &mut FileWriter) -> Result<Self> {
        let buckets = hashes.len() / DOCS_PER_BUCKET + 1;
        let spill = file.spill();
        let (mut starts, mut entries) = (PackedWriter::new(&spill), PackedWriter::new(&spill));
        let in_bucket = |(doc, &hash)| (bucket(hash, buckets as u64) as usize, doc as u32);
        let entry =
            |&doc: &u32| u64::from(doc) * FINGERPRINTS + u64::from(hashes[doc as usize]) % FINGERPRINTS;
        group_by_key(buckets, hashes.iter().enumerate().map(in_bucket), &spill, |_, docs| {
            starts.push(entries.len());
            entries.extend(docs.iter().map(entry));
        });
        starts.push(entries.len());
        Ok(Self { starts: starts.finish(file)?, entries: entries.finish(file)? })
    }

    /// Ascending.
    pub fn candidates(&self, file: &CheckedFile, hash: u32) -> Result<SmallVec<[DocId; 4]>> {
        let bucket = bucket(hash, self.starts.len.saturating_sub(1));
        self.starts.anticipate(file, bucket);
        self.entries.anticipate(file, bucket.wrapping_mul(DOCS_PER_BUCKET as u64));
        let ([start, end], mut docs) = (self.starts.get_run(file, bucket)?, SmallVec::new());
        for index in start..end {
            let entry = self.entries.get(file, index)?;
            if entry % FINGERPRINTS == u64::from(hash) % FINGERPRINTS {
                docs.push(DocId((entry / FINGERPRINTS) as u32));
            }
        }
        Ok(docs)
    }
}
