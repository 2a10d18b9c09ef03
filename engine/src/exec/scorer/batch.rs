//! Documents with their scores, side by side.

use super::{NOTHING, Scorer};
use crate::numbering::DocId;

/// Growing a list up to here a step at a time would be much of a small search.
pub(super) const FIRST_ROOM: usize = 256;

#[derive(Default)]
pub(in crate::exec) struct Batch<Doc = DocId> {
    pub docs: Vec<Doc>,
    pub scores: Vec<f32>,
}

/// The result of a probe, which names each document by its place among the candidates.
pub(in crate::exec) type Probed = Batch<u32>;

impl<Doc: Copy> Batch<Doc> {
    /// Empties it, to be filled again.
    #[inline]
    pub fn clear(&mut self) {
        self.docs.clear();
        self.scores.clear();
        self.docs.reserve(FIRST_ROOM);
        self.scores.reserve(FIRST_ROOM);
    }

    #[inline(always)]
    pub fn push(&mut self, doc: Doc, score: f32) {
        self.docs.push(doc);
        self.scores.push(score);
    }

    pub fn score_all(&mut self, score: f32) {
        self.scores.clear();
        self.scores.resize(self.docs.len(), score);
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (Doc, f32)> {
        self.docs.iter().copied().zip(self.scores.iter().copied())
    }

    #[inline(always)]
    pub fn retain(&mut self, keep: impl Fn(Doc, f32) -> bool) {
        retain_pairs(&mut self.docs, &mut self.scores, keep);
    }
}

impl Probed {
    /// Replaces the batch with those of `docs` that pass `test`, without scores.
    #[inline(always)]
    pub fn select(&mut self, docs: &[DocId], mut test: impl FnMut(DocId) -> bool) {
        self.docs.resize(docs.len(), 0);
        let mut kept = 0;
        for (place, &doc) in (0..).zip(docs) {
            self.docs[kept] = place;
            kept += usize::from(test(doc));
        }
        self.docs.truncate(kept);
        self.score_all(0.0);
    }
}

#[inline(always)]
pub(in crate::exec) fn retain_pairs<A: Copy, B: Copy>(
    left: &mut Vec<A>,
    right: &mut Vec<B>,
    keep: impl Fn(A, B) -> bool,
) {
    let kept = crate::simd::keep_pairs(left, right, keep);
    left.truncate(kept);
    right.truncate(kept);
}

/// No sum below this rounds to `floor` or more.
pub(super) fn least_sum(floor: f32) -> f64 {
    f64::from(floor.next_down())
}

/// The floor of a clause, when the others can add at most `rest` to a sum that must reach `least`.
pub(super) fn floor_of_clause(least: f64, rest: f64) -> f32 {
    if least > rest { ((least - rest) as f32).next_down() } else { NOTHING }
}

/// Documents whose scores are being summed over clauses.
#[derive(Default)]
pub(super) struct Candidates {
    pub docs: Vec<DocId>,
    pub sums: Vec<f64>,
    filled: Batch,
    probed: Probed,
}

impl Candidates {
    pub fn fill_from(&mut self, clause: &mut dyn Scorer, window: &super::Window, floor: f32) {
        clause.fill(window, floor, &mut self.filled);
        std::mem::swap(&mut self.docs, &mut self.filled.docs);
        self.sums.clear();
        self.sums.reserve(FIRST_ROOM);
        self.sums.extend(self.filled.scores.iter().map(|&score| f64::from(score)));
    }

    pub fn start(&mut self, docs: &[DocId]) {
        docs.clone_into(&mut self.docs);
        self.sums.clear();
        self.sums.resize(docs.len(), 0.0);
    }

    /// Drops the candidates whose sums are below `least`.
    pub fn prune(&mut self, least: f64) {
        if least > 0.0 {
            self.keep_at_least(least);
        }
    }

    fn keep_at_least(&mut self, least: f64) {
        let kept =
            crate::simd::keep_at_least(bytemuck::cast_slice_mut(&mut self.docs), &mut self.sums, least);
        self.docs.truncate(kept);
        self.sums.truncate(kept);
    }

    /// Adds an optional clause's scores.
    pub fn add(&mut self, clause: &mut dyn Scorer) {
        if !self.docs.is_empty() {
            clause.probe(&self.docs, &mut self.probed);
            let sums = &mut self.sums[..];
            self.probed.iter().for_each(|(place, score)| sums[place as usize] += f64::from(score));
        }
    }

    /// Keeps the candidates that a required clause matches, and adds its scores.
    pub fn require(&mut self, clause: &mut dyn Scorer) {
        if self.docs.is_empty() {
            return;
        }
        clause.probe(&self.docs, &mut self.probed);
        let (docs, sums) = (&mut self.docs[..], &mut self.sums[..]);
        if self.probed.docs.len() == docs.len() {
            return sums
                .iter_mut()
                .zip(&self.probed.scores)
                .for_each(|(sum, &score)| *sum += f64::from(score));
        }
        for (kept, (place, score)) in self.probed.iter().enumerate() {
            (docs[kept], sums[kept]) = (docs[place as usize], sums[place as usize] + f64::from(score));
        }
        self.docs.truncate(self.probed.docs.len());
        self.sums.truncate(self.probed.docs.len());
    }

    pub fn exclude(&mut self, clause: &mut dyn Scorer) {
        if !self.docs.is_empty() {
            clause.probe(&self.docs, &mut self.probed);
            self.probed.docs.iter().for_each(|&place| self.sums[place as usize] = -1.0);
            self.keep_at_least(0.0);
        }
    }

    pub fn finish(&mut self, out: &mut Batch) {
        std::mem::swap(&mut self.docs, &mut out.docs);
        out.scores.clear();
        out.scores.extend(self.sums.iter().map(|&sum| rounded(sum)));
    }

    /// Ends a probe that [started](Self::start) with `all`, of which the candidates are those that are left.
    pub fn finish_probe(&self, all: &[DocId], out: &mut Probed) {
        let mut unseen = all.iter().zip(0..);
        let place_of = |doc| unseen.find(|(other, _)| *other == doc).map_or(0, |(_, place)| place);
        out.clear();
        out.docs.extend(self.docs.iter().map(place_of));
        out.scores.extend(self.sums.iter().map(|&sum| rounded(sum)));
    }
}

#[inline(always)]
pub(super) fn rounded(sum: f64) -> f32 {
    (sum as f32).min(f32::MAX)
}
