//! `min_hash`: the least hashes of a text's terms take their place, so that texts that are alike share terms.
//!
//! The hashes and their spelling are Lucene's.

use std::collections::BTreeSet;

use crate::analysis::lists::flag;
use crate::analysis::tokens::{Failure, Span, TokenType, Tokens};
use crate::analysis::utf16_length;
use crate::error::{Error, Result};
use crate::json::Object;

/// Every text gets up to this many terms, however short it is.
const MOST_TERMS: usize = 1 << 14;

/// Its high half, and its low half.
type Hash = (i64, i64);

#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) struct MinHash {
    hashes: usize,
    buckets: usize,
    /// The hashes that each bucket keeps.
    kept: usize,
    /// Whether an empty bucket takes the hash of the next that has one.
    rotates: bool,
}

impl MinHash {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let hashes = options.positive("hash_count")?.unwrap_or(1);
        let buckets = options.positive("bucket_count")?.unwrap_or(512);
        let kept = options.positive("hash_set_size")?.unwrap_or(1);
        if hashes.saturating_mul(buckets).saturating_mul(kept) > MOST_TERMS {
            return Err(Error::limit(
                "hash_count × bucket_count × hash_set_size is past the limit of 16,384",
            ));
        }
        Ok(Self { hashes, buckets, kept, rotates: flag(options, "with_rotation", buckets > 1)? && kept == 1 })
    }

    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        let of_term = |span| {
            let mut bytes = Vec::with_capacity(2 * utf16_length(tokens.term(span)));
            bytes.extend(tokens.term(span).encode_utf16().flat_map(u16::to_le_bytes));
            hash(&bytes)
        };
        let terms: BTreeSet<Hash> = tokens.spans().iter().map(of_term).collect();
        tokens.restream(|_, out| {
            let (span, mut step) = (Span::made(TokenType::MinHash, 0, text.len() as u32), 1);
            for function in 0..self.hashes as u32 {
                for least in self.least(&terms, function) {
                    out.push_term(span, &self.spell(function, least), std::mem::take(&mut step))?;
                }
            }
            out.trailing_holes = 0;
            Ok(())
        })
    }

    /// What the buckets keep under one hash function, in order.
    fn least(&self, terms: &BTreeSet<Hash>, function: u32) -> Vec<Hash> {
        let (salt, width) = (hash(&function.to_be_bytes()), (1u64 << 32).div_ceil(self.buckets as u64));
        let mut buckets = vec![BTreeSet::new(); self.buckets];
        for (high, low) in terms {
            let salted =
                (high.wrapping_mul(37).wrapping_add(salt.0), low.wrapping_mul(37).wrapping_add(salt.1));
            let bucket = &mut buckets[((salted.0 as u64 >> 32) / width) as usize];
            if bucket.insert(salted) && bucket.len() > self.kept {
                bucket.pop_last();
            }
        }
        if self.rotates {
            let mut next = buckets.iter().flatten().next().copied();
            for bucket in buckets.iter_mut().rev() {
                next = bucket.first().copied().or(next);
                bucket.extend(next);
            }
        }
        buckets.into_iter().flatten().collect()
    }

    /// Eight UTF-16 units. The number of the function comes first, if there are several.
    fn spell(&self, function: u32, (high, low): Hash) -> String {
        let bits = u128::from(high as u64) << 64 | u128::from(low as u64);
        let bits = if self.hashes > 1 { u128::from(function) << 96 | bits >> 32 } else { bits };
        String::from_utf16_lossy(&[7, 6, 5, 4, 3, 2, 1, 0].map(|unit| (bits >> (16 * unit)) as u16))
    }
}

fn hash(mut bytes: &[u8]) -> Hash {
    // Reading a slice cannot fail.
    let bits = murmur3::murmur3_x64_128(&mut bytes, 0).unwrap_or_default();
    ((bits >> 64) as i64, bits as i64)
}
