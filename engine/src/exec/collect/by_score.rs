//! Finds the best hits by score, skipping whatever cannot beat those found so far.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::top::{Threshold, Top};
use super::{Candidate, Position, floor_guess, tasks};
use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::scorer::{ALIGNMENT, Batch, NOTHING, Scorer, next_window};
use crate::numbering::{DocId, MAX_DOCS};
use crate::query::SortValue;
use crate::structures::BLOCK;

/// The best hits after a position, up to the end of `page`. Those before the page are in no order.
pub(crate) fn top_by_score(
    targets: &[SegmentSearch],
    page: Range<usize>,
    after: Option<&Position>,
    threads: Option<usize>,
) -> Result<Vec<Candidate>> {
    let wanted = page.end;
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let after = after.and_then(|after| match after.values[..] {
        [SortValue::Score(score)] => Some((score, after.tie)),
        _ => None,
    });
    let collect = |floor| {
        let search = Search { targets, wanted, after, top: Mutex::new(Top::new(targets, wanted, floor)) };
        tasks::run(targets, true, threads, |index, scorer, docs, batch| {
            search.collect(index, scorer, docs, batch).map(|()| true)
        })?;
        search.top.into_inner().unwrap_or_else(PoisonError::into_inner).finish(page.start)
    };
    let guess = if after.is_none() { floor_guess::guess(targets, wanted)? } else { NOTHING };
    match collect(guess)? {
        hits if hits.len() < wanted && guess != NOTHING => collect(NOTHING),
        hits => Ok(hits),
    }
}

struct Search<'a> {
    targets: &'a [SegmentSearch<'a>],
    wanted: usize,
    after: Option<(f32, u64)>,
    top: Mutex<Top<'a>>,
}

impl<'a> Search<'a> {
    fn top(&self) -> MutexGuard<'_, Top<'a>> {
        self.top.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn collect(
        &self,
        index: usize,
        scorer: &mut dyn Scorer,
        mut docs: Range<DocId>,
        batch: &mut Batch,
    ) -> Result<()> {
        let (target, mut threshold) = (&self.targets[index], self.top().threshold);
        let (deleted, first_tied) = (target.view.deleted()?, self.first_tied(target)?);
        let widest = scorer.widest_window();
        let mut len =
            if threshold.score == NOTHING { self.first_window(target, scorer).min(widest) } else { widest };
        let mut floor = self.floor(threshold, index, docs.start)?;
        while let Some(window) = next_window(scorer, docs.clone(), len, floor) {
            target.deadline.check()?;
            (docs.start, len) = (window.end, widest.min(len * 2));
            let bound = scorer.max_score(&window);
            if bound == threshold.score {
                floor = self.floor(threshold, index, window.start)?;
            }
            if bound < floor || bound == NOTHING {
                continue;
            }
            scorer.fill(&window, floor, batch);
            let all_reach = batch.scores.iter().fold(true, |all, &score| all & (score >= floor));
            if !(all_reach && deleted.0.is_empty()) {
                batch.retain(|doc, score| score >= floor && !deleted.contains(doc));
            }
            if let Some((limit, _)) = self.after {
                batch.retain(|doc, score| score < limit || (score == limit && doc >= first_tied));
            }
            if !batch.docs.is_empty() {
                let mut top = self.top();
                top.add(index, batch)?;
                threshold = top.threshold;
                drop(top);
                floor = self.floor(threshold, index, docs.start)?;
            }
        }
        Ok(())
    }

    /// Nothing is pruned until there is a floor, so the first window is just long enough to be likely to give one.
    fn first_window(&self, target: &SegmentSearch, scorer: &dyn Scorer) -> usize {
        let matches = (self.wanted as u64).saturating_mul(2).max(BLOCK as u64);
        let docs = matches.saturating_mul(target.view.docs().into()) / scorer.cost().max(1);
        (docs.clamp(1, MAX_DOCS.into()) as usize).next_multiple_of(ALIGNMENT as usize)
    }

    /// The least score that competes from `doc` on: a tie is lost by whatever was written later.
    fn floor(&self, threshold: Threshold, index: usize, doc: DocId) -> Result<f32> {
        let target = &self.targets[index];
        let is_later = match threshold.last {
            Some(last) if last.target as usize == index => doc > last.doc,
            Some(last) if target.view.all().contains(&doc) => {
                target.tie(doc)? > self.targets[last.target as usize].tie(last.doc)?
            }
            _ => false,
        };
        Ok(if is_later { threshold.score.next_up() } else { threshold.score })
    }

    /// The first document that comes after the position if it has the position's score.
    fn first_tied(&self, target: &SegmentSearch) -> Result<DocId> {
        self.after.map_or(Ok(DocId::FIRST), |(_, tie)| target.first_after(tie))
    }
}
