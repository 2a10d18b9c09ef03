//! The points of a field that lie in an area, read from its column.
//!
//! Keys sort by latitude, so the test goes from cheap to dear: a block's bounds, the box around the area for 64
//! points at a time, and only then the area itself.

use super::{Batch, Marks, Probed, Scorer, Window, estimated_matches, fill_by_marking, slot};
use crate::codec::doc_set;
use crate::geo::{Area, KeyBox};
use crate::numbering::DocId;
use crate::simd::dispatch;
use crate::structures::Column;

/// Scanning this many points costs about as much as scoring one posting.
const POINTS_PER_POSTING: u64 = 4;

pub(super) struct Points<'a> {
    column: Column<'a>,
    area: &'a Area,
    around: KeyBox,
    docs: u32,
    cost: u64,
}

impl<'a> Points<'a> {
    pub fn new(column: Column<'a>, area: &'a Area, docs: u32) -> Self {
        let mut this = Self { column, area, around: area.around(), docs, cost: 0 };
        this.cost = estimated_matches(docs, |doc| this.matches(doc)) + this.marking_cost();
        this
    }

    #[inline(always)]
    fn matches(&self, doc: DocId) -> bool {
        self.column.values(doc).any(|key| self.around.holds(key) && self.area.holds(key))
    }
}

impl Scorer for Points<'_> {
    fn cost(&self) -> u64 {
        self.cost
    }

    fn marking_cost(&self) -> u64 {
        u64::from(self.docs) / POINTS_PER_POSTING
    }

    fn max_score(&mut self, _: &Window) -> f32 {
        0.0
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        fill_by_marking(self, window, out);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.select(docs, |doc| self.matches(doc));
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, _: &mut Batch) {
        dispatch(
            #[inline(always)]
            || {
                let mark = |doc| marks[slot(window, doc) / 64] |= doc_set::bit(doc);
                self.column.find(
                    window.clone(),
                    self.around.keys(),
                    #[inline(always)]
                    |keys, candidates| self.area.narrow(&self.around, keys, candidates),
                    mark,
                );
            },
        );
    }
}
