//! Walks matches that have been listed with their scores. Knowing every score, it bounds exactly.

use std::ops::Range;

use super::{Batch, NOTHING, Probed, Scorer, Window};
use crate::numbering::DocId;
use crate::query::ScoredDocs;

pub(super) struct List<'a> {
    pub list: &'a ScoredDocs,
    /// 0 where scores are not wanted.
    pub boost: f32,
}

impl List<'_> {
    fn first_from(&self, doc: DocId) -> usize {
        self.list.docs.partition_point(|&other| other < doc)
    }

    fn places_in(&self, window: &Window) -> Range<usize> {
        self.first_from(window.start)..self.first_from(window.end)
    }

    #[inline(always)]
    fn scores_at(&self, places: Range<usize>) -> impl Iterator<Item = f32> {
        let boost = self.boost;
        self.list.scores[places].iter().map(move |&score| boosted(score, boost))
    }
}

#[inline(always)]
fn boosted(score: f32, boost: f32) -> f32 {
    (score * boost).min(f32::MAX)
}

impl Scorer for List<'_> {
    fn cost(&self) -> u64 {
        self.list.docs.len() as u64
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        self.list.docs.get(self.first_from(target)).copied().unwrap_or(DocId::END)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.scores_at(self.places_in(window)).fold(NOTHING, f32::max)
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        let places = self.places_in(window);
        self.list.docs[places.clone()].clone_into(&mut out.docs);
        out.scores.clear();
        out.scores.extend(self.scores_at(places));
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.clear();
        let mut at = docs.first().map_or(0, |&first| self.first_from(first));
        for (place, &doc) in (0..).zip(docs) {
            at += self.list.docs[at..].iter().take_while(|&&other| other < doc).count();
            if self.list.docs.get(at) == Some(&doc) {
                out.push(place, boosted(self.list.scores[at], self.boost));
            }
        }
    }
}
