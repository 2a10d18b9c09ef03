//! Matches whatever has a matching nested object.
//!
//! A window of parents is a range of objects, which seldom ends where a window of objects may. So the last window
//! of objects is kept for the next parents. A mean has no bound short of the scores themselves, so asking for a
//! window's bound scores it, and the result is kept too.

use std::ops::Range;

use super::{ALIGNMENT, Batch, Boxed, NOTHING, Probed, Scorer, WINDOW, Window, Work, next_window};
use crate::numbering::{DocId, DocRange};
use crate::query::ScoreMode;
use crate::segment::Descent;

pub(super) struct Nested<'a> {
    objects: Objects<'a>,
    descent: &'a Descent<'a>,
    score_mode: ScoreMode,
    /// The parents that were joined last, and the matches among them.
    joined: Range<DocId>,
    matches: Batch,
}

/// The matching objects, in order.
struct Objects<'a> {
    scorer: Boxed<'a>,
    /// Those after the last window.
    unread: Range<DocId>,
    window: Batch,
    /// How many of its matches have been passed.
    passed: usize,
}

impl Objects<'_> {
    /// `wanted` comes after all that was wanted before.
    fn for_each_in(&mut self, wanted: Range<DocId>, mut visit: impl FnMut(DocId, f32)) {
        loop {
            for (&object, &score) in self.window.docs.iter().zip(&self.window.scores).skip(self.passed) {
                if object >= wanted.end {
                    return;
                }
                if object >= wanted.start {
                    visit(object, score);
                }
                self.passed += 1;
            }
            let start = self.unread.start.max(wanted.start.round_down(ALIGNMENT));
            let end = self.unread.end.min((wanted.end + (ALIGNMENT - 1)).round_down(ALIGNMENT));
            let Some(window) = next_window(&mut *self.scorer, start..end, WINDOW, NOTHING) else {
                self.unread.start = self.unread.start.max(end);
                return;
            };
            self.scorer.fill(&window, NOTHING, &mut self.window);
            (self.unread.start, self.passed) = (window.end, 0);
        }
    }
}

/// The scores of one parent's objects so far.
struct Family {
    parent: DocId,
    combined: f64,
    count: u32,
}

impl Family {
    #[inline(always)]
    fn add(&mut self, score: f64, mode: ScoreMode) {
        self.count += 1;
        self.combined = match mode {
            ScoreMode::Avg | ScoreMode::Sum | ScoreMode::None => self.combined + score,
            ScoreMode::Max => self.combined.max(score),
            ScoreMode::Min => self.combined.min(score),
        };
    }

    #[inline(always)]
    fn finish(self, mode: ScoreMode, out: &mut Batch) {
        let divisor = if mode == ScoreMode::Avg { self.count } else { 1 };
        out.push(self.parent, super::batch::rounded(self.combined / f64::from(divisor)));
    }
}

impl<'a> Nested<'a> {
    /// With [`ScoreMode::None`], the objects' scorer must be one without scores.
    pub fn new(scorer: Boxed<'a>, descent: &'a Descent<'a>, score_mode: ScoreMode) -> Self {
        let objects = Objects { scorer, unread: descent.objects.all(), window: Batch::default(), passed: 0 };
        Self { objects, descent, score_mode, joined: Range::default(), matches: Batch::default() }
    }

    fn join(&mut self, parents: Range<DocId>) {
        if self.joined.start <= parents.start && parents.end <= self.joined.end {
            return;
        }
        let (descent, mode, matches) = (self.descent, self.score_mode, &mut self.matches);
        let mut family: Option<Family> = None;
        matches.clear();
        self.objects.for_each_in(descent.objects_of(parents.clone()), |object, score| {
            // The links of a forged file may point anywhere, and matches must still ascend within their window.
            let parent = descent.parent_of(object).clamp(parents.start, parents.last());
            match &mut family {
                Some(family) if parent <= family.parent => family.add(score.into(), mode),
                _ => {
                    let last = family.replace(Family { parent, combined: score.into(), count: 1 });
                    last.into_iter().for_each(|last| last.finish(mode, matches));
                }
            }
        });
        family.into_iter().for_each(|last| last.finish(mode, matches));
        self.joined = parents;
    }
}

impl Scorer for Nested<'_> {
    fn cost(&self) -> u64 {
        self.objects.scorer.cost()
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        if self.score_mode == ScoreMode::None {
            return 0.0;
        }
        self.join(window.clone());
        self.matches.scores.iter().copied().fold(NOTHING, f32::max)
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        self.join(window.clone());
        std::mem::swap(out, &mut self.matches);
        self.joined = Range::default();
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.clear();
        let (Some(&first), Some(&last)) = (docs.first(), docs.last()) else { return };
        self.join(first..last + 1);
        let mut matches = self.matches.iter().peekable();
        for (place, &doc) in (0..).zip(docs) {
            while matches.next_if(|&(parent, _)| parent < doc).is_some() {}
            if let Some((_, score)) = matches.next_if(|&(parent, _)| parent == doc) {
                out.push(place, score);
            }
        }
    }

    fn add_work(&self, work: &mut Work) {
        self.objects.scorer.add_work(work);
    }
}
