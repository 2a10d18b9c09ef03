//! Any of several clauses, with the sum of their scores: block-max MAXSCORE.
//!
//! In each window, the clauses whose bounds together stay below the floor cannot make a hit alone. Only the
//! others, the essential ones, propose candidates; the rest are probed for those that can still compete.

use std::cell::RefCell;

use super::batch::{Candidates, floor_of_clause, least_sum, rounded};
use super::{
    Batch, Boxed, Marks, NOTHING, Probed, Scorer, WINDOW, Window, Work, fill_by_marking, slot, used,
};
use crate::codec::doc_set;
use crate::numbering::DocId;
use crate::simd::dispatch;

pub(super) struct Disjunction<'a> {
    clauses: Vec<Boxed<'a>>,
    /// The clauses that may match in the window that starts at `bounded`.
    active: Vec<Active>,
    bounded: DocId,
    essential: Vec<Active>,
    probed: Vec<Active>,
    candidates: Candidates,
}

thread_local! {
    /// A window's sums by document, all zero. Zeroing them anew for each segment would be much of a small one's work.
    /// There is one for each level of disjunctions within disjunctions.
    static SPARE_SUMS: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
struct Active {
    clause: usize,
    bound: f64,
}

impl<'a> Disjunction<'a> {
    pub fn new(mut clauses: Vec<Boxed<'a>>) -> Self {
        // The commonest clauses gain most from being probed, so they get the first chance.
        clauses.sort_by_key(|clause| std::cmp::Reverse(clause.cost()));
        let (active, essential, probed, candidates) = Default::default();
        Self { clauses, active, bounded: DocId::END, essential, probed, candidates }
    }

    fn bound(&mut self, window: &Window) -> f64 {
        if std::mem::replace(&mut self.bounded, window.start) != window.start {
            let bounds = self.clauses.iter_mut().map(|clause| f64::from(clause.max_score(window)));
            self.active.clear();
            self.active.extend(
                bounds
                    .enumerate()
                    .filter(|pair| pair.1 >= 0.0)
                    .map(|(clause, bound)| Active { clause, bound }),
            );
        }
        self.active.iter().map(|active| active.bound).sum()
    }

    /// Returns the sum of the probed clauses' bounds.
    fn partition(&mut self, least: f64) -> f64 {
        self.essential.clear();
        self.probed.clear();
        let mut sum = 0.0;
        for &active in &self.active {
            if sum + active.bound < least {
                sum += active.bound;
                self.probed.push(active);
            } else {
                self.essential.push(active);
            }
        }
        sum
    }

    /// Makes candidates of the essential clauses' matches whose sums reach `needed`.
    #[inline(always)]
    fn sum_essential(&mut self, window: &Window, (least, total): (f64, f64), needed: f64, batch: &mut Batch) {
        let mut spare = SPARE_SUMS.with_borrow_mut(Vec::pop).unwrap_or_else(|| vec![0.0; WINDOW]);
        let Some(sums) = spare.first_chunk_mut::<WINDOW>() else { return };
        let mut marks = [0u64; WINDOW / 64];
        for active in &self.essential {
            self.clauses[active.clause].fill(window, floor_of_clause(least, total - active.bound), batch);
            for (doc, score) in batch.iter() {
                let slot = slot(window, doc);
                sums[slot] += f64::from(score);
                marks[slot / 64] |= 1 << (slot % 64);
            }
        }
        let Candidates { docs, sums: kept, .. } = &mut self.candidates;
        docs.clear();
        doc_set::append_docs(used(window, &mut marks), window.start, docs);
        kept.clear();
        kept.extend(docs.iter().map(|&doc| std::mem::take(&mut sums[slot(window, doc)])));
        SPARE_SUMS.with_borrow_mut(|spares| spares.push(spare));
        self.candidates.prune(needed);
    }
}

impl Scorer for Disjunction<'_> {
    fn cost(&self) -> u64 {
        self.clauses.iter().map(|clause| clause.cost()).sum()
    }

    fn marking_cost(&self) -> u64 {
        self.clauses.iter().map(|clause| clause.marking_cost()).sum()
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        first_possible(&mut self.clauses, target)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        let sum = self.bound(window);
        if self.active.is_empty() { NOTHING } else { rounded(sum) }
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        let (least, total) = (least_sum(floor), self.bound(window));
        if total == 0.0 {
            return fill_by_marking(self, window, out);
        }
        let mut rest = self.partition(least);
        match self.essential[..] {
            [] => return out.clear(),
            [only] => self.candidates.fill_from(
                &mut *self.clauses[only.clause],
                window,
                floor_of_clause(least, rest),
            ),
            _ => dispatch(
                #[inline(always)]
                || self.sum_essential(window, (least, total), least - rest, out),
            ),
        }
        for active in self.probed.iter().rev() {
            self.candidates.add(&mut *self.clauses[active.clause]);
            rest -= active.bound;
            self.candidates.prune(least - rest);
        }
        self.candidates.finish(out);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        // No score is negative zero, and adding any to it gives that score, so its sign says "no match yet".
        self.candidates.start(docs);
        self.candidates.sums.fill(-0.0);
        self.clauses.iter_mut().for_each(|clause| self.candidates.add(&mut **clause));
        out.clear();
        out.docs.extend(0..docs.len() as u32);
        out.scores.extend(self.candidates.sums.iter().map(|&sum| rounded(sum)));
        out.retain(|_, score| score.is_sign_positive());
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, scratch: &mut Batch) {
        self.clauses.iter_mut().for_each(|clause| clause.mark(window, marks, scratch));
    }

    fn add_work(&self, work: &mut Work) {
        self.clauses.iter().for_each(|clause| clause.add_work(work));
    }
}

/// No clause matches from `target` up to the result.
pub(super) fn first_possible(clauses: &mut [Boxed], target: DocId) -> DocId {
    let mut first = DocId::END;
    for clause in clauses {
        first = first.min(clause.next_possible(target, NOTHING));
        if first < target + super::ALIGNMENT {
            return target;
        }
    }
    first
}
