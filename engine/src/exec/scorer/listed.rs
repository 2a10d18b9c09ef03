//! Walks matches that have been listed with their scores.

use std::ops::Range;

use super::{Batch, NOTHING, Probed, Scorer, Window};
use crate::numbering::DocId;
use crate::query::ScoredDocs;

pub(super) struct List<'a> {
    pub list: &'a ScoredDocs,
    pub boost: f32,
}

impl List<'_> {
    fn places_in(&self, window: &Window) -> Range<usize> {
        let before = |end: DocId| self.list.docs.partition_point(|&doc| doc < end);
        before(window.start)..before(window.end)
    }

    fn score_at(&self, place: usize) -> f32 {
        (self.list.scores[place] * self.boost).min(f32::MAX)
    }
}

impl Scorer for List<'_> {
    fn cost(&self) -> u64 {
        self.list.docs.len() as u64
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        self.list.docs.get(self.places_in(&(target..target)).start).copied().unwrap_or(DocId::END)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.places_in(window).map(|place| self.score_at(place)).fold(NOTHING, f32::max)
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        let places = self.places_in(window);
        out.docs.clear();
        out.docs.extend_from_slice(&self.list.docs[places.clone()]);
        out.score_all(0.0);
        out.scores.iter_mut().zip(places).for_each(|(score, place)| *score = self.score_at(place));
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.select(docs, |doc| self.list.docs.binary_search(&doc).is_ok());
        for (score, &asked) in out.scores.iter_mut().zip(&out.docs) {
            *score =
                self.list.docs.binary_search(&docs[asked as usize]).map_or(0.0, |place| self.score_at(place));
        }
    }
}
