//! Moves forward through a term's documents, decoding only the blocks that are asked for.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::{BLOCK, Postings};
use crate::bm25::Impact;
use crate::codec::doc_set::{StoredDocSet, bit};
use crate::numbering::{DocId, DocRange};

/// A block that spans more documents than this is worth decoding just to learn where its next one is.
const WIDE_SPAN: u32 = 8192;
/// If the next probe of a bitmap has this many too, it will touch most of what follows.
const MANY_CANDIDATES: usize = 16;

/// A candidate that has the term.
#[derive(Clone, Copy, Default)]
pub(crate) struct Match {
    /// Its place among the candidates.
    pub index: u32,
    pub ordinal: u32,
}

/// No call may name a document before one that an earlier call named as its first.
pub(crate) struct Cursor<'a> {
    pub postings: Postings<'a>,
    block: usize,
    decoded: usize,
    docs: [DocId; BLOCK],
    pub blocks_decoded: u64,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(postings: Postings<'a>) -> Self {
        Self { postings, block: 0, decoded: usize::MAX, docs: [DocId::END; BLOCK], blocks_decoded: 0 }
    }

    /// Moves to the first block that may hold `target` or a later document.
    #[inline(always)]
    pub fn seek(&mut self, target: DocId) -> Option<usize> {
        self.block = self.postings.block_from(self.block, target);
        (self.block < self.postings.blocks()).then_some(self.block)
    }

    /// The blocks that may hold documents of `range`.
    #[inline(always)]
    pub fn blocks_in(&mut self, range: &Range<DocId>) -> Range<usize> {
        let Some(first) = self.seek(range.start) else { return 0..0 };
        first..self.postings.blocks().min(self.postings.block_from(first, range.last()) + 1)
    }

    /// A block's documents, padded with [`DocId::END`].
    #[inline(always)]
    pub fn docs(&mut self, block: usize) -> &[DocId; BLOCK] {
        if self.decoded != block {
            self.decode(block);
        }
        &self.docs
    }

    #[inline(never)]
    fn decode(&mut self, block: usize) {
        (self.decoded, self.blocks_decoded) = (block, self.blocks_decoded + 1);
        self.postings.prefetch_block(block + 2);
        crate::simd::dispatch(
            #[inline(always)]
            || self.postings.docs(block, &mut self.docs),
        );
    }

    /// Where in a block the documents of `range` are.
    #[inline(always)]
    pub fn places(&mut self, block: usize, range: &Range<DocId>) -> Range<usize> {
        let docs = self.docs(block);
        let start = if docs[0] >= range.start { 0 } else { count_below(docs, range.start) };
        start..if docs[BLOCK - 1] < range.end { BLOCK } else { count_below(docs, range.end).max(start) }
    }

    /// No document from `target` up to the result has the term.
    #[inline(always)]
    pub fn next_possible(&mut self, target: DocId) -> DocId {
        let Some(block) = self.seek(target) else { return DocId::END };
        let span = self.postings.last_doc(block) - self.postings.first_possible(block);
        if self.decoded != block && span < WIDE_SPAN {
            return target;
        }
        let docs = self.docs(block);
        docs.get(count_below(docs, target)).map_or(DocId::END, |&doc| doc.max(target))
    }

    /// `None` if no document of `range` has the term.
    #[inline(always)]
    pub fn max_impact(&mut self, range: &Range<DocId>) -> Option<Impact> {
        if self.next_possible(range.start) >= range.end {
            return None;
        }
        let blocks = self.blocks_in(range);
        (!blocks.is_empty()).then(|| self.postings.max_impact(blocks))
    }

    /// Replaces `out` with those of the ascending `candidates` that have the term.
    #[inline(always)]
    pub fn intersect(&mut self, candidates: &[DocId], out: &mut Vec<Match>) {
        out.resize(candidates.len(), Match::default());
        let found = self.intersect_into(candidates, out);
        out.truncate(found);
    }

    /// The ordinal of one document, if it has the term.
    pub fn find(&mut self, doc: DocId) -> Option<u32> {
        let mut out = [Match::default()];
        (self.intersect_into(&[doc], &mut out) == 1).then_some(out[0].ordinal)
    }

    #[inline(always)]
    fn intersect_into(&mut self, candidates: &[DocId], out: &mut [Match]) -> usize {
        match self.postings.bitmap() {
            Some(bitmap) => self.intersect_bitmap(bitmap, candidates, out),
            None => self.intersect_blocks(candidates, out),
        }
    }

    #[inline(always)]
    fn intersect_blocks(&mut self, candidates: &[DocId], out: &mut [Match]) -> usize {
        let (mut index, mut found) = (0, 0);
        while let Some(block) = candidates.get(index).and_then(|&doc| self.seek(doc)) {
            let last = self.postings.last_doc(block);
            let docs = self.docs(block);
            while let Some(&doc) = candidates.get(index).filter(|&&doc| doc <= last) {
                let place = place_of(docs, doc);
                out[found] = Match { index: index as u32, ordinal: (block * BLOCK + place) as u32 };
                found += usize::from(docs[place] == doc);
                index += 1;
            }
        }
        found
    }

    #[inline(always)]
    fn intersect_bitmap(&self, bitmap: StoredDocSet, candidates: &[DocId], out: &mut [Match]) -> usize {
        let mut found = 0;
        if let Some(&last) = candidates.last().filter(|_| candidates.len() >= MANY_CANDIDATES) {
            self.postings.prefetch_bitmap(last..last + WIDE_SPAN);
        }
        for (index, &doc) in (0..).zip(candidates) {
            out[found] = Match { index, ordinal: doc.0 };
            found += usize::from(bitmap.contains(doc));
        }
        let (groups, ranks) = (bitmap.0.as_chunks::<2>().0, self.postings.ranks);
        for Match { ordinal, .. } in &mut out[..found] {
            let doc = *ordinal as usize;
            if let Some((words, rank)) = groups.get(doc / 128).zip(ranks.get(doc / 128)) {
                let whole = select_unpredictable(doc & 64 == 0, 0, u64::from_le_bytes(words[0]));
                let part = u64::from_le_bytes(words[doc / 64 % 2]) & ((1 << (doc % 64)) - 1);
                *ordinal = u32::from_le_bytes(*rank).wrapping_add(whole.count_ones() + part.count_ones());
            }
        }
        found
    }

    /// Sets the bits of the documents in `range`. The first bit stands for its start, a multiple of 64.
    #[inline(always)]
    pub fn mark(&mut self, range: &Range<DocId>, words: &mut [u64]) {
        if let Some(bitmap) = self.postings.bitmap() {
            let own = bitmap.words_from(range.start);
            return words.iter_mut().zip(own).for_each(|(word, own)| *word |= own);
        }
        for block in self.blocks_in(range) {
            let places = self.places(block, range);
            for &doc in &self.docs[places] {
                if let Some(word) = words.get_mut((doc - range.start) as usize / 64) {
                    *word |= bit(doc);
                }
            }
        }
    }
}

/// The place of the first document that is not less than `target`, or the last place.
#[inline(always)]
fn place_of(docs: &[DocId; BLOCK], target: DocId) -> usize {
    let mut place = 0;
    for step in [64, 32, 16, 8, 4, 2, 1] {
        place = select_unpredictable(docs[(place + step - 1) % BLOCK] < target, place + step, place);
    }
    place % BLOCK
}

#[inline(always)]
fn count_below(docs: &[DocId; BLOCK], target: DocId) -> usize {
    let place = place_of(docs, target);
    place + usize::from(docs[place] < target)
}
