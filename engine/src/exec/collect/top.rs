//! The best hits by score so far.
//!
//! Hits pile up unsorted and are cut back to the best now and then, which costs less than a heap. A
//! sequence number is read only when scores tie.

use smallvec::SmallVec;

use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::scorer::Batch;
use crate::numbering::DocId;

#[derive(Clone, Copy)]
pub(super) struct Scored {
    pub score: f32,
    pub target: u32,
    pub doc: DocId,
}

/// What a hit must beat.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    pub score: f32,
    /// The hit that an equal score must come before, once there are enough.
    pub last: Option<Scored>,
}

pub(super) struct Top<'a> {
    targets: &'a [SegmentSearch<'a>],
    wanted: usize,
    hits: Vec<Scored>,
    pub threshold: Threshold,
}

/// Scores are never negative, so their bits order as they do.
fn best_first(hit: &Scored) -> u32 {
    !hit.score.to_bits()
}

impl<'a> Top<'a> {
    /// `wanted` is at least 1.
    pub fn new(targets: &'a [SegmentSearch<'a>], wanted: usize, floor: f32) -> Self {
        let hits = Vec::with_capacity(wanted.min(512) * 2);
        Self { targets, wanted, hits, threshold: Threshold { score: floor, last: None } }
    }

    pub fn add(&mut self, target: usize, batch: &Batch) -> Result<()> {
        for (doc, score) in batch.iter() {
            if score >= self.threshold.score {
                self.hits.push(Scored { score, target: target as u32, doc });
                if self.hits.len() >= self.wanted.saturating_mul(2).max(32) {
                    self.cut()?;
                }
            }
        }
        // A cut takes time in proportion to the hits held, so it waits until a fair share of them are new.
        let is_due = self.hits.len() > self.wanted.saturating_add(self.wanted / 4);
        if is_due || (self.threshold.last.is_none() && self.hits.len() >= self.wanted) {
            self.cut()
        } else {
            Ok(())
        }
    }

    /// There are at least as many hits as are wanted.
    fn cut(&mut self) -> Result<()> {
        let least = self.hits.select_nth_unstable_by_key(self.wanted - 1, best_first).1.score;
        let mut tied: SmallVec<[Scored; 8]> =
            self.hits.iter().copied().filter(|hit| hit.score == least).collect();
        self.order_tied(&mut tied)?;
        self.hits.truncate(self.wanted);
        self.hits.retain(|hit| hit.score > least);
        self.hits.extend(tied.into_iter().take(self.wanted - self.hits.len()));
        self.threshold = Threshold { score: least, last: self.hits.last().copied() };
        Ok(())
    }

    fn order_tied(&self, tied: &mut [Scored]) -> Result<()> {
        if tied.iter().all(|hit| hit.target == tied[0].target) {
            tied.sort_unstable_by_key(|hit| hit.doc);
            return Ok(());
        }
        let with_tie = |hit: &Scored| Ok((self.targets[hit.target as usize].tie(hit.doc)?, *hit));
        let mut keyed = tied.iter().map(with_tie).collect::<Result<Vec<_>>>()?;
        keyed.sort_unstable_by_key(|entry| entry.0);
        tied.iter_mut().zip(keyed).for_each(|(hit, entry)| *hit = entry.1);
        Ok(())
    }

    /// The best first, except that the first `skipped` are in no order.
    pub fn finish(mut self, skipped: usize) -> Result<Vec<Scored>> {
        if self.hits.len() > self.wanted {
            self.cut()?;
        }
        let mut hits = std::mem::take(&mut self.hits);
        if skipped >= hits.len() {
            return Ok(hits);
        }
        // Those that tie with the first one shown may belong on either side of it.
        let (shown, mut start) = (hits.select_nth_unstable_by_key(skipped, best_first).1.score, skipped);
        for at in (0..skipped).rev() {
            if hits[at].score == shown {
                start -= 1;
                hits.swap(at, start);
            }
        }
        hits[start..].sort_unstable_by_key(best_first);
        hits[start..].chunk_by_mut(|a, b| a.score == b.score).try_for_each(|tied| self.order_tied(tied))?;
        Ok(hits)
    }
}
