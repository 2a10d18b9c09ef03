//! Sets of a segment's documents, one bit each.

use std::ops::Range;

use super::bits;
use crate::numbering::{DocId, DocRange};

/// A set that owns its words. Documents past its size are never in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct DocSet {
    words: Vec<u64>,
}

impl DocSet {
    /// An empty set, for a segment with this many documents.
    pub fn new(docs: u32) -> Self {
        Self { words: vec![0; docs.div_ceil(64) as usize] }
    }

    #[inline(always)]
    pub fn insert(&mut self, doc: DocId) {
        if let Some(word) = self.words.get_mut(doc.index() / 64) {
            *word |= bit(doc);
        }
    }

    #[inline(always)]
    pub fn contains(&self, doc: DocId) -> bool {
        self.words.get(doc.index() / 64).is_some_and(|word| word >> (doc.0 % 64) & 1 == 1)
    }

    pub fn count(&self) -> u32 {
        count(&self.words)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    pub fn iter(&self) -> impl Iterator<Item = DocId> {
        self.words.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| docs_in(word, DocId(first)))
    }
}

/// A set in a file: little-endian words. The default is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StoredDocSet<'a>(pub &'a [[u8; 8]]);

impl<'a> StoredDocSet<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.0.get(index).map_or(0, |word| u64::from_le_bytes(*word))
    }

    #[inline(always)]
    pub fn contains(&self, doc: DocId) -> bool {
        self.word(doc.index() / 64) >> (doc.0 % 64) & 1 == 1
    }

    /// The words from the one that holds `doc` on.
    #[inline(always)]
    pub fn words_from(&self, doc: DocId) -> impl Iterator<Item = u64> + use<'a> {
        self.0.get(doc.index() / 64..).unwrap_or_default().iter().map(|word| u64::from_le_bytes(*word))
    }

    pub fn count_in(&self, docs: Range<DocId>) -> u32 {
        let firsts = (docs.start.round_down(64)..docs.end).starts(64);
        let words = self.words_from(docs.start).zip(firsts);
        words.map(|(word, first)| (word & within(first, &docs)).count_ones()).sum()
    }
}

/// A document's bit in its word.
#[inline(always)]
pub(crate) fn bit(doc: DocId) -> u64 {
    1 << (doc.0 % 64)
}

/// The bits of the word that begins at `first` whose documents are in `docs`.
#[inline(always)]
pub(crate) fn within(first: DocId, docs: &Range<DocId>) -> u64 {
    bits::within(first.0, &(docs.start.0..docs.end.0))
}

/// The documents in a word whose lowest bit stands for `first`.
#[inline(always)]
pub(crate) fn docs_in(word: u64, first: DocId) -> impl Iterator<Item = DocId> {
    bits::ones(word, first.0).map(DocId)
}

/// Appends the documents in `words`, whose lowest bit stands for `first`.
#[inline(always)]
pub(crate) fn append_docs(words: &[u64], first: DocId, out: &mut Vec<DocId>) {
    for (index, &word) in words.iter().enumerate() {
        match word.count_ones() {
            0 => {}
            CROWDED.. => append_crowded(word, first + index as u32 * 64, out),
            _ => out.extend(docs_in(word, first + index as u32 * 64)),
        }
    }
}

/// From this many documents in a word, writing eight at a time beats finding each.
const CROWDED: u32 = 12;

/// For each byte, the places of its set bits.
const PLACES: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros() as u8;
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
};

#[inline(always)]
fn append_crowded(word: u64, first: DocId, out: &mut Vec<DocId>) {
    let start = out.len();
    out.extend_from_slice(&[DocId::FIRST; 64]);
    let found = out.last_chunk_mut().map_or(0, |room| write_docs(word, first, room));
    out.truncate(start + found);
}

/// Writes the documents of a word, and returns how many they are. What follows them is arbitrary: eight are
/// written at a time whether the word has them or not, to spare mispredictions.
#[inline(always)]
pub(crate) fn write_docs(mut word: u64, first: DocId, out: &mut [DocId; 64]) -> usize {
    let count = word.count_ones() as usize;
    if count <= 8 {
        for doc in &mut out[..8] {
            *doc = DocId(first.0.wrapping_add(word.trailing_zeros()));
            word &= word.wrapping_sub(1);
        }
        return count;
    }
    let mut found = 0;
    for (byte, base) in word.to_le_bytes().into_iter().zip((0..64).step_by(8)) {
        let docs =
            PLACES[usize::from(byte)].map(|place| DocId(first.0.wrapping_add(base + u32::from(place))));
        out[found..][..8].copy_from_slice(&docs);
        found += byte.count_ones() as usize;
    }
    count
}

pub(crate) fn count(words: &[u64]) -> u32 {
    crate::simd::dispatch(
        #[inline(always)]
        || words.iter().map(|word| word.count_ones()).sum(),
    )
}
