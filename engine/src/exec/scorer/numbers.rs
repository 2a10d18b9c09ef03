//! Ranges of a number, date or boolean field, read from its column.

use super::{Batch, Marks, Probed, Scorer, Window, estimated_matches, fill_by_marking};
use crate::codec::doc_set::within;
use crate::numbering::{DocId, DocRange};
use crate::simd::{between, dispatch};
use crate::structures::{COLUMN_BLOCK, Column};

/// Scanning this many values costs about as much as scoring one posting.
const VALUES_PER_POSTING: u64 = 8;

pub(super) struct Numbers<'a> {
    column: Column<'a>,
    /// Sorted, disjoint and inclusive.
    ranges: &'a [(u64, u64)],
    docs: u32,
    cost: u64,
}

impl<'a> Numbers<'a> {
    pub fn new(column: Column<'a>, ranges: &'a [(u64, u64)], docs: u32) -> Self {
        let mut this = Self { column, ranges, docs, cost: 0 };
        this.cost = estimated_matches(docs, |doc| this.matches(doc)) + u64::from(docs) / VALUES_PER_POSTING;
        this
    }

    /// The first range that does not end before `key`.
    #[inline(always)]
    fn range_from(&self, key: u64) -> Option<(u64, u64)> {
        self.ranges.get(self.ranges.partition_point(|range| range.1 < key)).copied()
    }

    #[inline(always)]
    fn matches(&self, doc: DocId) -> bool {
        match self.ranges {
            [(least, greatest)] => {
                self.column.values(doc).fold(false, |any, key| any | (*least <= key) & (key <= *greatest))
            }
            _ => self.column.values(doc).any(|key| self.range_from(key).is_some_and(|range| range.0 <= key)),
        }
    }

    #[inline(always)]
    fn mark_block(&self, docs: Window, words: &mut [u64], keys: &mut [u64; COLUMN_BLOCK]) {
        let Some((least, greatest)) = self.column.bounds(docs.clone()) else { return };
        let Some(range) = self.range_from(least).filter(|range| range.0 <= greatest) else { return };
        let words = words.iter_mut().zip(docs.starts(64));
        if !self.column.is_aligned() || (self.ranges.len() > 1 && range.1 < greatest) {
            for (word, first) in words {
                (first..docs.end.min(first + 64))
                    .docs()
                    .for_each(|doc| *word |= u64::from(self.matches(doc)) << (doc.0 % 64));
            }
        } else if range.0 <= least && greatest <= range.1 {
            words.for_each(|(word, first)| *word |= self.column.present_word(first) & within(first, &docs));
        } else {
            self.column.decode(docs.start.index() / COLUMN_BLOCK, keys);
            for ((word, first), keys) in words.zip(keys.as_chunks().0) {
                *word |=
                    between(keys, range.0, range.1) & self.column.present_word(first) & within(first, &docs);
            }
        }
    }
}

impl Scorer for Numbers<'_> {
    fn cost(&self) -> u64 {
        self.cost
    }

    fn marking_cost(&self) -> u64 {
        u64::from(self.docs) / if self.column.is_aligned() { VALUES_PER_POSTING } else { 1 }
    }

    fn max_score(&mut self, _: &Window) -> f32 {
        0.0
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        fill_by_marking(self, window, out);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        dispatch(
            #[inline(always)]
            || out.select(docs, |doc| self.matches(doc)),
        );
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, _: &mut Batch) {
        dispatch(
            #[inline(always)]
            || {
                let mut keys = [0; COLUMN_BLOCK];
                for (words, first) in marks.chunks_mut(COLUMN_BLOCK / 64).zip(window.starts(COLUMN_BLOCK)) {
                    self.mark_block(first..window.end.min(first + COLUMN_BLOCK as u32), words, &mut keys);
                }
            },
        );
    }
}
