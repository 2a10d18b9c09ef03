//! Sets of a segment's documents, one bit each.

use std::ops::Range;

use super::bits;
use crate::numbering::{DocId, DocRange};
use crate::simd::write_ones;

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
    let (start, count) = (out.len(), words.iter().map(|word| word.count_ones() as usize).sum::<usize>());
    if count > 0 {
        out.resize(start + count + 64, DocId::FIRST);
        write_ones(words.iter().copied(), first.0, bytemuck::cast_slice_mut(&mut out[start..]));
        out.truncate(start + count);
    }
}

pub(crate) fn count(words: &[u64]) -> u32 {
    crate::simd::dispatch(
        #[inline(always)]
        || words.iter().map(|word| word.count_ones()).sum(),
    )
}
