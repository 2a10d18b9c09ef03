//! Scorers that list no postings of their own: everything, a bit set, and wrappers that set or test scores.

use super::{Batch, Boxed, Marks, NOTHING, Probed, Scorer, Window, Work, fill_by_marking, used};
use crate::codec::doc_set::{DocSet, within};
use crate::numbering::{DocId, DocRange};

/// Every document of a segment with this many.
pub(super) struct All(pub u32);

impl Scorer for All {
    fn cost(&self) -> u64 {
        self.0.into()
    }

    fn marking_cost(&self) -> u64 {
        0
    }

    fn max_score(&mut self, _: &Window) -> f32 {
        0.0
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        out.docs.clear();
        out.docs.extend(window.docs());
        out.score_all(0.0);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.select(docs, |_| true);
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, _: &mut Batch) {
        let firsts = window.starts(64);
        marks.iter_mut().zip(firsts).for_each(|(word, first)| *word |= within(first, window));
    }
}

pub(super) struct Bits<'a> {
    pub docs: &'a DocSet,
    pub count: u32,
}

impl Bits<'_> {
    fn words_from(&self, doc: DocId) -> &[u64] {
        self.docs.words().get(doc.index() / 64..).unwrap_or_default()
    }
}

impl Scorer for Bits<'_> {
    fn cost(&self) -> u64 {
        self.count.into()
    }

    fn marking_cost(&self) -> u64 {
        self.docs.words().len() as u64 / 8
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        // Looking no further than a window keeps this linear when another clause sets the pace.
        let ahead = self.words_from(target).iter().take(super::WINDOW / 64);
        let empty_words = ahead.take_while(|&&word| word == 0).count() as u32;
        target.max(target.round_down(64) + 64 * empty_words)
    }

    fn max_score(&mut self, _: &Window) -> f32 {
        0.0
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        fill_by_marking(self, window, out);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.select(docs, |doc| self.docs.contains(doc));
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, _: &mut Batch) {
        used(window, marks)
            .iter_mut()
            .zip(self.words_from(window.start))
            .for_each(|(word, own)| *word |= own);
    }
}

/// Gives one score to the matches of a scorer that has none.
pub(super) struct Constant<'a>(pub Boxed<'a>, pub f32);

impl Scorer for Constant<'_> {
    fn cost(&self) -> u64 {
        self.0.cost()
    }

    fn marking_cost(&self) -> u64 {
        self.0.marking_cost()
    }

    fn next_possible(&mut self, target: DocId, floor: f32) -> DocId {
        if self.1 < floor { DocId::END } else { self.0.next_possible(target, NOTHING) }
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.0.max_score(window) + self.1
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        self.0.fill(window, NOTHING, out);
        out.score_all(self.1);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        self.0.probe(docs, out);
        out.score_all(self.1);
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, scratch: &mut Batch) {
        self.0.mark(window, marks, scratch);
    }

    fn add_work(&self, work: &mut Work) {
        self.0.add_work(work);
    }
}

/// Drops the matches that score less than a limit.
pub(super) struct MinScore<'a>(pub Boxed<'a>, pub f32);

impl Scorer for MinScore<'_> {
    fn cost(&self) -> u64 {
        self.0.cost()
    }

    fn next_possible(&mut self, target: DocId, floor: f32) -> DocId {
        self.0.next_possible(target, floor.max(self.1))
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.0.max_score(window)
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        self.0.fill(window, floor.max(self.1), out);
        out.retain(|_, score| score >= self.1);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        self.0.probe(docs, out);
        out.retain(|_, score| score >= self.1);
    }

    fn add_work(&self, work: &mut Work) {
        self.0.add_work(work);
    }
}
