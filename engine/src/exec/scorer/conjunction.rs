//! Required clauses, with optional ones that add to the score and excluded ones.
//!
//! The rarest required clause proposes candidates. Before each further clause is probed, the candidates
//! that could not reach the floor even with its bound and those of the rest are dropped.

use super::batch::{Candidates, floor_of_clause, least_sum, rounded};
use super::{
    Batch, Boxed, Marks, NOTHING, Probed, Scorer, WINDOW, Window, Work, list_if_few_shared, set_marks, used,
};
use crate::codec::doc_set;
use crate::numbering::{DocId, DocRange};
use crate::simd::dispatch;

/// The rarest clause is probed like the others, if their bitmaps leave less than this share of its documents.
const FEW_SHARED: f32 = 0.3;

pub(super) struct Conjunction<'a> {
    /// The required ones, rarest first, and then the optional ones.
    clauses: Vec<Boxed<'a>>,
    required: usize,
    excluded: Vec<Boxed<'a>>,
    docs: u32,
    /// Each clause's bound in the window that starts at `bounded`.
    bounds: Vec<f32>,
    bounded: DocId,
    candidates: Candidates,
}

impl<'a> Conjunction<'a> {
    /// There is at least one `required` clause.
    pub fn new(
        mut required: Vec<Boxed<'a>>,
        optional: Vec<Boxed<'a>>,
        excluded: Vec<Boxed<'a>>,
        docs: u32,
    ) -> Self {
        required.sort_by_key(|clause| clause.cost());
        let count = required.len();
        required.extend(optional);
        let candidates = Candidates::default();
        Self {
            clauses: required,
            required: count,
            excluded,
            docs,
            bounds: Vec::new(),
            bounded: DocId::END,
            candidates,
        }
    }

    /// The sum of the clauses' bounds, or `None` if a required one has no match.
    fn bound(&mut self, window: &Window) -> Option<f64> {
        if std::mem::replace(&mut self.bounded, window.start) != window.start {
            self.bounds.clear();
            let bounds = self.clauses.iter_mut().map(|clause| clause.max_score(window)).enumerate();
            self.bounds.extend(
                bounds.take_while(|&(at, bound)| at >= self.required || bound > NOTHING).map(|pair| pair.1),
            );
        }
        (self.bounds.len() == self.clauses.len()).then(|| self.bounds.iter().map(|&bound| share(bound)).sum())
    }

    /// Makes candidates of what the required clauses' bitmaps have in common, if that is little.
    fn start_from_bitmaps(&mut self, window: &Window, scratch: &mut Batch) -> bool {
        let Some(first) = self.clauses[0].bitmap() else { return false };
        let others = self.clauses[1..self.required].iter().filter_map(|clause| clause.bitmap());
        let are_few = dispatch(
            #[inline(always)]
            || list_if_few_shared(first, others, (window, FEW_SHARED), &mut scratch.docs),
        );
        if are_few {
            self.candidates.start(&scratch.docs);
        }
        are_few
    }

    fn is_cheaper_to_mark(&self, clause: &dyn Scorer, window: &Window, candidates: u32) -> bool {
        clause.marking_cost().saturating_mul(window.len() as u64)
            <= u64::from(candidates) * u64::from(self.docs)
    }

    /// Narrows marks by whole words for as long as that beats probing. Returns how many clauses it applied.
    fn narrow_marks(&mut self, window: &Window, own: &mut Marks, scratch: &mut Batch) -> usize {
        let all = self.required + self.excluded.len();
        for index in 1..all {
            let clause = if index < self.required {
                &self.clauses[index]
            } else {
                &self.excluded[index - self.required]
            };
            if !self.is_cheaper_to_mark(&**clause, window, doc_set::count(used(window, own))) {
                return index;
            }
            let (mut other, flip) = ([0; WINDOW / 64], if index < self.required { 0 } else { u64::MAX });
            self.filter(index).mark(window, &mut other, scratch);
            own.iter_mut().zip(other).for_each(|(word, other)| *word &= other ^ flip);
        }
        all
    }

    /// The required clauses, and then the excluded ones.
    fn filter(&mut self, index: usize) -> &mut dyn Scorer {
        if index < self.required {
            &mut *self.clauses[index]
        } else {
            &mut *self.excluded[index - self.required]
        }
    }

    /// Applies the filters from this one on to the candidates.
    fn narrow_candidates(&mut self, first: usize) {
        let required = self.clauses[..self.required].iter_mut().skip(first);
        required.for_each(|clause| self.candidates.require(&mut **clause));
        let excluded = self.excluded.iter_mut().skip(first.saturating_sub(self.required));
        excluded.for_each(|clause| self.candidates.exclude(&mut **clause));
    }
}

/// What a clause with this bound can add.
fn share(bound: f32) -> f64 {
    bound.max(0.0).into()
}

impl Scorer for Conjunction<'_> {
    fn cost(&self) -> u64 {
        self.clauses[0].cost()
    }

    fn next_possible(&mut self, target: DocId, floor: f32) -> DocId {
        let floor = if self.clauses.len() == 1 { floor } else { NOTHING };
        self.clauses[0].next_possible(target, floor)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.bound(window).map_or(NOTHING, rounded)
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        let least = least_sum(floor);
        let Some(mut rest) = self.bound(window).filter(|&sum| sum >= least) else { return out.clear() };
        let has_candidates = self.start_from_bitmaps(window, out);
        for (index, (clause, &bound)) in self.clauses.iter_mut().zip(&self.bounds).enumerate() {
            if index == 0 && !has_candidates {
                self.candidates.fill_from(&mut **clause, window, floor_of_clause(least, rest - share(bound)));
            } else if bound > NOTHING {
                self.candidates.prune(least - rest);
                if index < self.required {
                    self.candidates.require(&mut **clause)
                } else {
                    self.candidates.add(&mut **clause)
                }
            }
            rest -= share(bound);
        }
        self.candidates.prune(least);
        self.narrow_candidates(self.required);
        self.candidates.finish(out);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        self.candidates.start(docs);
        self.narrow_candidates(0);
        self.clauses[self.required..].iter_mut().for_each(|clause| self.candidates.add(&mut **clause));
        self.candidates.finish_probe(docs, out);
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, scratch: &mut Batch) {
        let expected = (self.cost().saturating_mul(window.len() as u64) / u64::from(self.docs)) as u32;
        let second = self.clauses[1..self.required].first().or(self.excluded.first());
        let applied = if second.is_none_or(|second| self.is_cheaper_to_mark(&**second, window, expected)) {
            let mut own = [0; WINDOW / 64];
            self.clauses[0].mark(window, &mut own, scratch);
            let applied = self.narrow_marks(window, &mut own, scratch);
            if applied == self.required + self.excluded.len() {
                return marks.iter_mut().zip(own).for_each(|(word, own)| *word |= own);
            }
            scratch.docs.clear();
            dispatch(
                #[inline(always)]
                || doc_set::append_docs(used(window, &mut own), window.start, &mut scratch.docs),
            );
            applied
        } else {
            self.clauses[0].fill(window, NOTHING, scratch);
            1
        };
        self.candidates.start(&scratch.docs);
        self.narrow_candidates(applied);
        set_marks(window, &self.candidates.docs, marks);
    }

    fn add_work(&self, work: &mut Work) {
        self.clauses.iter().chain(&self.excluded).for_each(|clause| clause.add_work(work));
    }
}
