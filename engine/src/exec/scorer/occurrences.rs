//! Counts how often some words stand at given distances, in each of many documents.
//!
//! Each position of the first word is a possible occurrence, and each further word rules some out. They are taken
//! four at a time, which for most documents is all, so no branch depends on a position. A document whose positions
//! do not suit that is counted the plain way.

use crate::simd::dispatch;
use crate::structures::{Four, Lanes, Located, Positions, Postings};

/// The count of a document that is left to the plain way.
const UNSETTLED: u32 = u32::MAX;

/// One word of a phrase.
pub(super) struct Placed<'w, 'a> {
    pub postings: Postings<'a>,
    pub offset: u32,
    /// Of its postings, by row.
    pub ordinals: &'w [u32],
}

#[derive(Default)]
pub(super) struct Occurrences {
    possible: Vec<Possible>,
    /// The positions of the word at hand.
    located: Vec<Located>,
    /// For each of the rows that were last counted.
    pub counts: Vec<u32>,
    /// The first word's positions in one document.
    positions: Vec<u32>,
}

/// Four positions of the first word in one document.
#[derive(Clone, Copy)]
struct Possible {
    four: Four,
    /// Those that no word has ruled out.
    left: Lanes,
    /// The document's place among the rows, and its row.
    place: u32,
    row: u32,
}

impl Occurrences {
    #[inline(always)]
    pub fn count(&mut self, words: &[Placed], rows: &[u32]) {
        let Some((first, others)) = words.split_first() else { return };
        let suits_lanes = words.iter().all(|word| word.offset < Four::LIMIT);
        self.counts.clear();
        self.counts.resize(rows.len(), if suits_lanes { 0 } else { UNSETTLED });
        if suits_lanes {
            self.propose(first, rows);
            for word in others {
                self.rule_out(word, first.offset);
            }
            for possible in &self.possible {
                let count = &mut self.counts[possible.place as usize];
                *count = count.saturating_add(possible.left.count_ones());
            }
        }
        for (count, &row) in self.counts.iter_mut().zip(rows).filter(|(count, _)| **count == UNSETTLED) {
            *count = count_plainly(first, others, row as usize, &mut self.positions);
        }
    }

    #[inline(never)]
    fn propose(&mut self, first: &Placed, rows: &[u32]) {
        first.postings.locate(rows.iter().map(|&row| first.ordinals[row as usize]), &mut self.located);
        let (mut all, gaps) = (std::mem::take(&mut self.possible), first.postings.gaps());
        all.clear();
        let places = (0..).zip(rows).zip(self.located.iter().zip(&mut self.counts));
        self.possible = dispatch(
            #[inline(always)]
            move || {
                for ((place, &row), (located, count)) in places {
                    let mut positions = located.positions(gaps);
                    let (mut unseen, mut earlier) = (positions.len(), Four::NONE);
                    while let Some(four) = positions.next_four() {
                        let left = four.new_after(earlier);
                        all.push(Possible { four, left, place, row });
                        (unseen, earlier) = (unseen.wrapping_sub(left.count_ones() as usize), four);
                        if positions.len() == 0 {
                            break;
                        }
                    }
                    // Some are too large, or are there twice.
                    if unseen != 0 {
                        *count = UNSETTLED;
                    }
                }
                all
            },
        );
    }

    /// Merges each document's positions of `word` with those that are still possible.
    #[inline(never)]
    fn rule_out(&mut self, word: &Placed, first_offset: u32) {
        let ordinals = self.possible.iter().map(|possible| word.ordinals[possible.row as usize]);
        word.postings.locate(ordinals, &mut self.located);
        let (all, counts, gaps) = (&mut self.possible[..], &mut self.counts[..], word.postings.gaps());
        let (located, offsets) = (&self.located[..all.len()], (word.offset, first_offset));
        let kept = dispatch(
            #[inline(always)]
            move || {
                let (mut row, mut positions, mut kept) = (u32::MAX, Positions::default(), 0);
                for at in 0..all.len() {
                    let possible = all[at];
                    if std::mem::replace(&mut row, possible.row) != row {
                        positions = located[at].positions(gaps);
                    }
                    let left = meet(possible.four, &mut positions, offsets).unwrap_or_else(|| {
                        counts[possible.place as usize] = UNSETTLED;
                        0
                    }) & possible.left;
                    all[kept] = Possible { left, ..possible };
                    kept += usize::from(left != 0);
                }
                kept
            },
        );
        self.possible.truncate(kept);
    }
}

/// The lanes of `four` that lie at the right distance from one of `positions`, or `None` if those are too large. It
/// leaves the positions that a later four may need.
#[inline(always)]
fn meet(four: Four, positions: &mut Positions, (offset, own_offset): (u32, u32)) -> Option<Lanes> {
    let (wanted, mut met) = (four.plus(offset), 0);
    loop {
        let mut rest = *positions;
        let found = rest.next_four()?.plus(own_offset);
        met |= wanted.among(found);
        if (rest.len() == 0) | (found.last() >= wanted.last()) {
            return Some(met);
        }
        *positions = rest;
    }
}

#[inline(never)]
fn count_plainly(first: &Placed, others: &[Placed], row: usize, possible: &mut Vec<u32>) -> u32 {
    possible.clear();
    possible.extend(first.postings.positions(first.ordinals[row]));
    for word in others {
        let shifted = |position: u32| u64::from(position) + u64::from(first.offset);
        let mut found = word.postings.positions(word.ordinals[row]).map(shifted).peekable();
        possible.retain(|&position| {
            let wanted = u64::from(position) + u64::from(word.offset);
            while found.next_if(|&position| position < wanted).is_some() {}
            // A term can be twice at one position. Each serves once, so it is all one which word is first.
            found.next_if_eq(&wanted).is_some()
        });
    }
    possible.len() as u32
}
