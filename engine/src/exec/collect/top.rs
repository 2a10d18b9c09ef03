//! The best hits by score so far.
//!
//! Hits pile up unsorted and are cut back to the best now and then, which costs less than a heap. A
//! sequence number is read only when scores tie in different segments.

use smallvec::SmallVec;

use super::Candidate;
use super::nth::nth_greatest;
use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::scorer::{Batch, retain_pairs};
use crate::numbering::DocId;

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub target: u32,
    pub doc: DocId,
}

/// What a hit must beat.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    pub score: f32,
    /// The hit that an equal score must come before, if one is known.
    pub last: Option<Address>,
}

/// A hit as one number, which is sorted much faster than a struct: its score, and its place. Scores are never
/// negative, so their inverted bits put the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    fn new(score: f32, place: usize) -> Self {
        Self(u64::from(!score.to_bits()) << 32 | u64::from(place as u32))
    }

    fn place(self) -> usize {
        self.0 as u32 as usize
    }

    fn ties_with(&self, other: &Self) -> bool {
        self.0 >> 32 == other.0 >> 32
    }
}

pub(super) struct Top<'a> {
    targets: &'a [SegmentSearch<'a>],
    wanted: usize,
    scores: Vec<f32>,
    addresses: Vec<Address>,
    /// How many hits call for a cut.
    full: usize,
    pub threshold: Threshold,
}

impl<'a> Top<'a> {
    /// `wanted` is at least 1.
    pub fn new(targets: &'a [SegmentSearch<'a>], wanted: usize, floor: f32) -> Self {
        let room = 4 * wanted.clamp(32, 512);
        let (scores, addresses) = (Vec::with_capacity(room), Vec::with_capacity(room));
        Self {
            targets,
            wanted,
            scores,
            addresses,
            full: wanted,
            threshold: Threshold { score: floor, last: None },
        }
    }

    pub fn add(&mut self, target: usize, batch: &Batch) -> Result<()> {
        self.scores.extend_from_slice(&batch.scores);
        self.addresses.extend(batch.docs.iter().map(|&doc| Address { target: target as u32, doc }));
        if self.scores.len() >= self.full {
            self.cut()?;
            // A cut takes time in proportion to the hits held, so it waits until a fair share of them are new.
            self.full = self.scores.len() + self.wanted / 2 + 1;
        }
        Ok(())
    }

    /// Keeps the hits that are wanted, of which there are enough, and perhaps a few that tie with the last of them.
    fn cut(&mut self) -> Result<()> {
        let least = nth_greatest(&self.scores, self.wanted);
        retain_pairs(&mut self.scores, &mut self.addresses, |score, _| score.to_bits() >= least.to_bits());
        if least != self.threshold.score {
            self.threshold = Threshold { score: least, last: None };
        }
        // Ordering a few hits that tie would be wasted, since later ones are likely to beat them all.
        if self.scores.len() - self.wanted <= self.wanted / 4 { Ok(()) } else { self.drop_later_ties(least) }
    }

    /// Of the hits with the least score, keeps the first written, as many as are wanted.
    fn drop_later_ties(&mut self, least: f32) -> Result<()> {
        let is_tied = |score: f32| score.to_bits() == least.to_bits();
        let (mut tied_scores, mut tied) = (self.scores.clone(), self.addresses.clone());
        retain_pairs(&mut tied_scores, &mut tied, |score, _| is_tied(score));
        retain_pairs(&mut self.scores, &mut self.addresses, |score, _| !is_tied(score));
        self.order_tied(&mut tied)?;
        tied.truncate(self.wanted - self.scores.len());
        self.scores.resize(self.wanted, least);
        self.addresses.extend(&tied);
        self.threshold.last = tied.pop();
        Ok(())
    }

    /// Puts hits into write order.
    fn order_tied(&self, tied: &mut [Address]) -> Result<()> {
        if tied.iter().all(|hit| hit.target == tied[0].target) {
            tied.sort_unstable_by_key(|hit| hit.doc);
            return Ok(());
        }
        let mut keyed = SmallVec::<[_; 32]>::with_capacity(tied.len());
        for &hit in &*tied {
            keyed.push((self.targets[hit.target as usize].tie(hit.doc)?, hit));
        }
        keyed.sort_unstable_by_key(|entry| entry.0);
        tied.iter_mut().zip(&keyed).for_each(|(hit, entry)| *hit = entry.1);
        Ok(())
    }

    /// The best first, except that the first `skipped` are in no order.
    pub fn finish(mut self, skipped: usize) -> Result<Vec<Candidate>> {
        if self.scores.len() > self.wanted {
            self.cut()?;
        }
        let mut ranks: Vec<_> =
            self.scores.iter().enumerate().map(|(place, &score)| Rank::new(score, place)).collect();
        let unordered = self.better_than(skipped);
        if (1..ranks.len()).contains(&unordered) {
            ranks.select_nth_unstable(unordered);
        }
        ranks[unordered..].sort_unstable();

        let mut addresses: Vec<_> = ranks.iter().map(|rank| self.addresses[rank.place()]).collect();
        let mut start = unordered;
        for tied in ranks[unordered..].chunk_by(Rank::ties_with) {
            if tied.len() > 1 {
                self.order_tied(&mut addresses[start..][..tied.len()])?;
            }
            start += tied.len();
        }
        let candidate = |(rank, Address { target, doc }): (&Rank, Address)| Candidate {
            target: target as usize,
            doc,
            score: Some(self.scores[rank.place()]),
            values: Vec::new(),
        };
        Ok(ranks.iter().zip(addresses).take(self.wanted).map(candidate).collect())
    }

    /// How many hits score more than the one at this place of the order. Those that tie with it may belong on either
    /// side of it.
    fn better_than(&self, place: usize) -> usize {
        if place == 0 || place >= self.scores.len() {
            return place.min(self.scores.len());
        }
        let own = nth_greatest(&self.scores, place + 1);
        self.scores.iter().filter(|score| score.to_bits() > own.to_bits()).count()
    }
}
