//! Clauses that are all read in full: `dis_max`, and at least so many of several.

use super::batch::rounded;
use super::disjunction::first_possible;
use super::{Batch, Boxed, Marks, NOTHING, Probed, Scorer, WINDOW, Window, Work, set_marks, slot, used};
use crate::codec::doc_set;
use crate::numbering::{DocId, DocRange};

/// A score is the best clause's, plus `tie_breaker` times the sum of the others'.
pub(super) struct Union<'a> {
    clauses: Vec<Boxed<'a>>,
    minimum: usize,
    tie_breaker: f64,
    /// By place in the window or among the candidates. All empty between calls.
    tallies: Vec<Tally>,
    batch: Batch,
    probed: Probed,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    clauses: u32,
    best: f32,
    others: f64,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, score: f32) {
        self.clauses += 1;
        self.others += f64::from(self.best.min(score));
        self.best = self.best.max(score);
    }

    #[inline(always)]
    fn score(self, minimum: usize, tie_breaker: f64) -> Option<f32> {
        (self.clauses as usize >= minimum).then(|| rounded(f64::from(self.best) + self.others * tie_breaker))
    }
}

impl<'a> Union<'a> {
    /// `minimum` is at least 1.
    pub fn new(clauses: Vec<Boxed<'a>>, minimum: usize, tie_breaker: f32) -> Self {
        Self {
            clauses,
            minimum,
            tie_breaker: tie_breaker.into(),
            tallies: Vec::new(),
            batch: Batch::default(),
            probed: Probed::default(),
        }
    }

    fn make_room(&mut self, len: usize) {
        self.tallies.resize(self.tallies.len().max(len), Tally::default());
    }

    fn take(&mut self, at: usize) -> Option<f32> {
        std::mem::take(self.tallies.get_mut(at)?).score(self.minimum, self.tie_breaker)
    }
}

impl Scorer for Union<'_> {
    fn cost(&self) -> u64 {
        self.clauses.iter().map(|clause| clause.cost()).sum()
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        first_possible(&mut self.clauses, target)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        let mut tally = Tally::default();
        let bounds = self.clauses.iter_mut().map(|clause| clause.max_score(window));
        bounds.filter(|&bound| bound > NOTHING).for_each(|bound| tally.add(bound));
        tally.score(self.minimum, self.tie_breaker).unwrap_or(NOTHING)
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        let floor = if self.tie_breaker == 0.0 && self.minimum == 1 { floor } else { NOTHING };
        let mut marks = [0; WINDOW / 64];
        self.make_room(window.len());
        for clause in &mut self.clauses {
            clause.fill(window, floor, &mut self.batch);
            set_marks(window, &self.batch.docs, &mut marks);
            for (doc, score) in self.batch.iter() {
                self.tallies.get_mut(slot(window, doc)).into_iter().for_each(|tally| tally.add(score));
            }
        }
        out.clear();
        for (&word, first) in used(window, &mut marks).iter().zip(window.starts(64)) {
            for doc in doc_set::docs_in(word, first) {
                self.take(slot(window, doc)).into_iter().for_each(|score| out.push(doc, score));
            }
        }
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        self.make_room(docs.len());
        for clause in &mut self.clauses {
            clause.probe(docs, &mut self.probed);
            self.probed.iter().for_each(|(place, score)| self.tallies[place as usize].add(score));
        }
        out.clear();
        for place in 0..docs.len() {
            self.take(place).into_iter().for_each(|score| out.push(place as u32, score));
        }
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, scratch: &mut Batch) {
        if self.minimum == 1 {
            return self.clauses.iter_mut().for_each(|clause| clause.mark(window, marks, scratch));
        }
        self.fill(window, NOTHING, scratch);
        set_marks(window, &scratch.docs, marks);
    }

    fn add_work(&self, work: &mut Work) {
        self.clauses.iter().for_each(|clause| clause.add_work(work));
    }
}
