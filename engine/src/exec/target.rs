//! One segment to be searched, and the plain ways of going through its matches.

use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Deadline;
use super::plan::{NestedPlan, Plan};
use super::scorer::{
    Batch, Boxed, Context, Marks, NOTHING, Probed, Scorer, WINDOW, Window, Work, next_window, used,
};
use crate::codec::doc_set::{DocSet, within};
use crate::error::Result;
use crate::manifest::SEQ_BITS;
use crate::numbering::{DocId, SeqNo};
use crate::segment::{Descent, SegmentView};

#[derive(Clone, Copy)]
pub(crate) struct SegmentSearch<'a> {
    pub view: &'a SegmentView,
    pub plan: &'a Plan<'a>,
    /// The segment's place in the plan's scope.
    pub slot: usize,
    /// Its index's place among those searched together.
    pub index: usize,
    pub deadline: Deadline<'a>,
    /// Where a profile adds up the work and the time spent here.
    pub meter: Option<&'a Mutex<(Work, Duration)>>,
}

impl<'a> SegmentSearch<'a> {
    pub(super) fn context(&self, scores: bool) -> Context<'a> {
        Context { segment: self.view, slot: self.slot, scores, deadline: self.deadline }
    }

    pub(super) fn scorer(&self, scores: bool) -> Result<Option<Boxed<'a>>> {
        self.context(scores).scorer(self.plan)
    }

    /// The search for a plan's objects in this segment, and the way to them. `None` if it has none.
    pub fn below<'p>(&self, plan: &'p NestedPlan<'p>) -> Option<(SegmentSearch<'p>, &'p Descent<'p>)>
    where
        'a: 'p,
    {
        let (descent, slot) = plan.descents[self.slot].as_ref()?;
        let (index, deadline) = (self.index, self.deadline);
        Some((
            SegmentSearch {
                view: descent.objects,
                plan: &plan.objects,
                slot: *slot,
                index,
                deadline,
                meter: None,
            },
            descent,
        ))
    }

    /// What orders documents that tie in all else: their index, then when they were written.
    #[inline]
    pub fn tie(&self, doc: DocId) -> Result<u64> {
        Ok((self.index as u64) << SEQ_BITS | self.view.seq(doc)?.0)
    }

    /// The first document whose [`Self::tie`] is greater than this.
    pub(super) fn first_after(&self, tie: u64) -> Result<DocId> {
        match tie.checked_sub((self.index as u64) << SEQ_BITS) {
            Some(seq) => self.view.first_from(SeqNo(seq).next()),
            None => Ok(DocId::FIRST),
        }
    }

    /// Runs `work`, and notes its time if there is a profile.
    #[inline]
    pub(super) fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        let started = self.meter.map(|_| Instant::now());
        let result = work();
        if let Some((meter, started)) = self.meter.zip(started) {
            meter.lock().unwrap_or_else(PoisonError::into_inner).1 += started.elapsed();
        }
        result
    }

    pub(super) fn note_work(&self, scorer: &dyn Scorer) {
        if let Some(meter) = self.meter {
            scorer.add_work(&mut meter.lock().unwrap_or_else(PoisonError::into_inner).0);
        }
    }

    /// Visits the bits of the live matches, a window at a time. `docs` starts at a window's start.
    pub(super) fn for_each_window(
        &self,
        scorer: &mut dyn Scorer,
        mut docs: Range<DocId>,
        mut visit: impl FnMut(&Window, &[u64]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (deleted, mut scratch) = (self.view.deleted()?, Batch::default());
        while let Some(window) = next_window(scorer, docs.clone(), WINDOW, NOTHING) {
            self.deadline.check()?;
            let mut marks: Marks = [0; WINDOW / 64];
            scorer.mark(&window, &mut marks, &mut scratch);
            let words = used(&window, &mut marks);
            words
                .iter_mut()
                .zip(deleted.words_from(window.start))
                .for_each(|(word, deleted)| *word &= !deleted);
            let last_word = words.len().saturating_sub(1) as u32;
            words
                .last_mut()
                .into_iter()
                .for_each(|last| *last &= within(window.start + 64 * last_word, &window));
            if visit(&window, words)?.is_break() {
                break;
            }
            docs.start = window.end;
        }
        Ok(())
    }

    /// The live matches.
    pub fn matches(&self) -> Result<DocSet> {
        let mut docs = DocSet::new(self.view.docs());
        if let Some(mut scorer) = self.scorer(false)? {
            self.for_each_window(&mut *scorer, self.view.all(), |window, words| {
                docs.words_mut()[window.start.index() / 64..][..words.len()].copy_from_slice(words);
                Ok(ControlFlow::Continue(()))
            })?;
            self.note_work(&*scorer);
        }
        Ok(docs)
    }

    /// The scores of those of some ascending documents that match.
    pub fn scores(&self, docs: &[DocId]) -> Result<Vec<Option<f32>>> {
        let (mut scorer, mut batch) = (self.scorer(true)?, Probed::default());
        let score = |&doc: &DocId| {
            scorer.as_mut()?.probe(&[doc], &mut batch);
            batch.scores.first().copied()
        };
        Ok(docs.iter().map(score).collect())
    }
}
