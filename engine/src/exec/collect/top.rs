//! The best hits by score so far.
//!
//! Hits pile up unsorted and are cut back to the best now and then, which costs less than a heap. A
//! sequence number is read only when scores tie.

use std::ops::Range;

use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::scorer::Batch;
use crate::numbering::DocId;

/// The addresses of beaten hits are let go once they are this many more than the hits.
const SPARE_ADDRESSES: usize = 4096;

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

/// A hit as one number, which is selected and sorted much faster than a struct: its score, and the place of its
/// address. Scores are never negative, so their inverted bits put the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    fn new(score: f32, place: usize) -> Self {
        Self(u64::from(!score.to_bits()) << 32 | u64::from(place as u32))
    }

    fn score(self) -> f32 {
        f32::from_bits(!(self.0 >> 32) as u32)
    }

    fn place(self) -> usize {
        self.0 as u32 as usize
    }

    fn ties_with(self, other: Self) -> bool {
        self.0 >> 32 == other.0 >> 32
    }
}

pub(super) struct Top<'a> {
    targets: &'a [SegmentSearch<'a>],
    wanted: usize,
    hits: Vec<Rank>,
    /// Each hit's target and document.
    addresses: Vec<(u32, DocId)>,
    pub threshold: Threshold,
}

impl<'a> Top<'a> {
    /// `wanted` is at least 1.
    pub fn new(targets: &'a [SegmentSearch<'a>], wanted: usize, floor: f32) -> Self {
        let room = 4 * wanted.clamp(30, 512);
        let (hits, addresses) = (Vec::with_capacity(room), Vec::with_capacity(room));
        Self { targets, wanted, hits, addresses, threshold: Threshold { score: floor, last: None } }
    }

    pub fn add(&mut self, target: usize, batch: &Batch) -> Result<()> {
        let first = self.addresses.len();
        self.hits.extend(batch.scores.iter().enumerate().map(|(at, &score)| Rank::new(score, first + at)));
        self.addresses.extend(batch.docs.iter().map(|&doc| (target as u32, doc)));
        // A cut takes time in proportion to the hits held, so it waits until a fair share of them are new.
        let is_due = self.hits.len() > self.wanted.saturating_add(self.wanted / 2);
        if is_due || (self.threshold.last.is_none() && self.hits.len() >= self.wanted) {
            self.cut()?;
        }
        Ok(())
    }

    /// There are at least as many hits as are wanted.
    fn cut(&mut self) -> Result<()> {
        let tied = select(&mut self.hits, self.wanted - 1);
        self.order_tied(tied)?;
        self.hits.truncate(self.wanted);
        let last = self.scored(self.hits[self.wanted - 1]);
        self.threshold = Threshold { score: last.score, last: Some(last) };
        if self.addresses.len() > 2 * self.wanted + SPARE_ADDRESSES {
            self.addresses = self.hits.iter().map(|hit| self.addresses[hit.place()]).collect();
            self.hits.iter_mut().zip(0..).for_each(|(hit, place)| *hit = Rank::new(hit.score(), place));
        }
        Ok(())
    }

    fn scored(&self, hit: Rank) -> Scored {
        let (target, doc) = self.addresses[hit.place()];
        Scored { score: hit.score(), target, doc }
    }

    fn order_tied(&mut self, tied: Range<usize>) -> Result<()> {
        let (tied, address) = (&mut self.hits[tied], |hit: &Rank| self.addresses[hit.place()]);
        if tied.iter().all(|hit| address(hit).0 == address(&tied[0]).0) {
            tied.sort_unstable_by_key(|hit| address(hit).1);
            return Ok(());
        }
        let with_tie = |hit: &Rank| Ok((self.targets[address(hit).0 as usize].tie(address(hit).1)?, *hit));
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
        if skipped < self.hits.len() {
            // Those that tie with the first one shown may belong on either side of it.
            let mut start = if skipped > 0 { select(&mut self.hits, skipped).start } else { 0 };
            self.hits[start..].sort_unstable();
            while let Some(&first) = self.hits.get(start) {
                let end = start + self.hits[start..].iter().take_while(|hit| hit.ties_with(first)).count();
                if end - start > 1 {
                    self.order_tied(start..end)?;
                }
                start = end;
            }
        }
        Ok(self.hits.iter().map(|&hit| self.scored(hit)).collect())
    }
}

/// Puts the hit that belongs at `place` there, with the better ones before it. Those that tie with it are gathered
/// around it, in the range that is returned.
fn select(hits: &mut [Rank], place: usize) -> Range<usize> {
    let (chosen, mut tied) = (*hits.select_nth_unstable(place).1, place..place + 1);
    for at in (0..place).rev() {
        if hits[at].ties_with(chosen) {
            tied.start -= 1;
            hits.swap(at, tied.start);
        }
    }
    for at in place + 1..hits.len() {
        if hits[at].ties_with(chosen) {
            hits.swap(at, tied.end);
            tied.end += 1;
        }
    }
    tied
}
