//! BM25 for many postings of one term at once.

use super::Window;
use crate::bm25::{Bounds, Curve, Weight};
use crate::codec::bits;
use crate::fields::text::Norms;
use crate::numbering::{DocId, DocRange};
use crate::simd::at_least;
use crate::structures::{BLOCK, Cursor, Match, Postings};

/// If a probe finds one posting in this many, decoding whole blocks of frequencies beats reading each.
const CLOSE_ORDINALS: usize = 6;
/// Up to this many of a block's postings are scored one by one sooner than all at once.
const FEW_POSTINGS: u32 = 12;

/// What turns a frequency in one segment into a score.
#[derive(Clone, Copy)]
pub(in crate::exec) struct Scoring<'a> {
    pub weight: &'a Weight,
    pub norms: Norms<'a>,
    pub bounds: Bounds,
    curve: Curve<'a>,
}

impl<'a> Scoring<'a> {
    pub fn new(weight: &'a Weight, norms: Norms<'a>, bounds: Bounds) -> Self {
        Self { weight, norms, bounds, curve: weight.curve() }
    }

    #[inline(always)]
    pub fn score(self, doc: DocId, freq: u32) -> f32 {
        self.curve.score(as_float(freq), self.norms.get(doc))
    }

    /// Gives each of a term's `matches` among `docs` its score.
    #[inline(always)]
    pub fn score_matches(self, postings: &Postings, docs: &[DocId], matches: &[Match], scores: &mut [f32]) {
        let (Some(first), Some(last)) = (matches.first(), matches.last()) else { return };
        let is_close = matches.len() * CLOSE_ORDINALS > last.ordinal.wrapping_sub(first.ordinal) as usize;
        let (postings, pairs) = (*postings, scores.iter_mut().zip(matches));
        let factor = |found: &Match| self.curve.inverse_norm(self.norms.get(docs[found.index as usize]));
        if is_close && matches.len() >= BLOCK / CLOSE_ORDINALS {
            let (mut freqs, mut decoded) = ([1; BLOCK], usize::MAX);
            for (score, found) in pairs {
                let ordinal = found.ordinal as usize;
                if std::mem::replace(&mut decoded, ordinal / BLOCK) != ordinal / BLOCK {
                    postings.freqs(decoded, &mut freqs);
                }
                *score = as_float(freqs[ordinal % BLOCK]) * factor(found);
            }
        } else {
            for (score, found) in pairs {
                *score = as_float(postings.freq(found.ordinal)) * factor(found);
            }
        }
        scores.iter_mut().for_each(|score| *score = self.curve.saturate(*score));
    }
}

/// A signed conversion is one instruction.
#[inline(always)]
fn as_float(freq: u32) -> f32 {
    freq as i32 as f32
}

/// Finds the postings of a term that reach a floor, a block at a time.
pub(super) struct BlockScores {
    /// The block that all of `scores` are of.
    whole: usize,
    scores: [f32; BLOCK],
    freqs: [u32; BLOCK],
    pub docs_scored: u64,
}

/// Half of a block, and those of its postings that reach the floor.
pub(super) struct Reached<'b> {
    pub marks: u64,
    pub first_ordinal: u32,
    pub docs: &'b [DocId; 64],
    /// Only those that are marked hold.
    pub scores: &'b [f32; 64],
}

impl BlockScores {
    #[inline(always)]
    pub fn new() -> Self {
        Self { whole: usize::MAX, scores: [0.0; BLOCK], freqs: [1; BLOCK], docs_scored: 0 }
    }

    #[inline(always)]
    pub fn visit_reaching(
        &mut self,
        cursor: &mut Cursor,
        scoring: Scoring,
        (window, floor): (&Window, f32),
        mut visit: impl FnMut(Reached),
    ) {
        let (needed, mut hopeless) = (scoring.bounds.needed(floor), None);
        for block in cursor.blocks_in(window) {
            if cursor.postings.impact(block) < needed {
                continue;
            }
            let mut hopeful = u128::MAX;
            if self.whole != block {
                let hopeless = *hopeless.get_or_insert_with(|| scoring.weight.hopeless_freq(floor));
                match few_above(&cursor.postings, hopeless, block, window) {
                    Some(few) => hopeful = self.score_few(cursor, scoring, block, few, floor),
                    None => self.score_all(cursor, scoring, block),
                }
            }
            if hopeful == 0 {
                continue;
            }
            let places = cursor.places(block, window);
            let halves = cursor.docs(block).as_chunks().0.iter().zip(self.scores.as_chunks().0);
            for ((docs, scores), first) in halves.zip([0, 64]) {
                let reaching =
                    if self.whole == block { at_least(scores, floor) } else { (hopeful >> first) as u64 };
                let marks = reaching & bits::within(first, &(places.start as u32..places.end as u32));
                if marks != 0 {
                    visit(Reached { marks, first_ordinal: (block * BLOCK) as u32 + first, docs, scores });
                }
            }
        }
    }

    #[inline(always)]
    fn score_all(&mut self, cursor: &mut Cursor, scoring: Scoring, block: usize) {
        let Scoring { curve, norms, .. } = scoring;
        let len = (cursor.postings.len() - block * BLOCK).min(BLOCK);
        cursor.postings.freqs(block, &mut self.freqs);
        norms.look_up(&cursor.docs(block)[..len], curve.inverse_norms, &mut self.scores);
        let scores = &mut self.scores[..len.next_multiple_of(32)];
        for (score, freq) in scores.iter_mut().zip(&self.freqs) {
            *score = curve.saturate(as_float(*freq) * *score);
        }
        (self.whole, self.docs_scored) = (block, self.docs_scored + len as u64);
    }

    /// Returns those of the `few` that reach the floor.
    #[inline(always)]
    fn score_few(
        &mut self,
        cursor: &mut Cursor,
        scoring: Scoring,
        block: usize,
        few: u128,
        floor: f32,
    ) -> u128 {
        (self.whole, self.docs_scored) = (usize::MAX, self.docs_scored + u64::from(few.count_ones()));
        let (postings, mut rest, mut reaching) = (cursor.postings, few, 0);
        while rest != 0 {
            let place = rest.trailing_zeros() as usize % BLOCK;
            let score =
                scoring.score(cursor.docs(block)[place], postings.freq((block * BLOCK + place) as u32));
            (self.scores[place], rest) = (score, rest & (rest - 1));
            reaching |= u128::from(score >= floor) << place;
        }
        reaching
    }
}

/// A block's postings with a higher frequency, if they are few. A block that many windows share is better scored
/// whole, once.
#[inline(always)]
fn few_above(postings: &Postings, freq: u32, block: usize, window: &Window) -> Option<u128> {
    let span = postings.last_doc(block) - postings.first_possible(block);
    (freq > 0 && span as usize <= window.len())
        .then(|| postings.more_frequent_than(block, freq))
        .filter(|hopeful| hopeful.count_ones() <= FEW_POSTINGS)
}
