//! One term, with BM25 or without scores.

use super::{Batch, Marks, NOTHING, Probed, Scorer, WINDOW, Window, Work, used};
use crate::bm25::{Bounds, Weight};
use crate::codec::bits;
use crate::fields::text::Norms;
use crate::numbering::{DocId, DocRange, MAX_DOCS};
use crate::simd::dispatch;
use crate::structures::{BLOCK, Cursor, Match, Postings};

/// If a probe finds one posting in this many, decoding whole blocks of frequencies beats reading each.
const CLOSE_ORDINALS: usize = 12;
/// A rare term's windows grow to about this many blocks, which outweigh the cost of a window.
const BLOCKS_PER_WINDOW: usize = 2;
/// Up to this many of a block's postings are scored one by one sooner than all at once.
const FEW_POSTINGS: u32 = 24;

/// What turns a frequency in one segment into a score.
#[derive(Clone, Copy)]
pub(in crate::exec) struct Scoring<'a> {
    pub weight: &'a Weight,
    pub norms: Norms<'a>,
    pub bounds: Bounds,
}

impl Scoring<'_> {
    #[inline(always)]
    pub fn score(&self, doc: DocId, freq: f32) -> f32 {
        self.weight.score(freq, self.norms.get(doc))
    }
}

pub(super) struct TermScorer<'a> {
    cursor: Cursor<'a>,
    scoring: Option<Scoring<'a>>,
    /// The block that `scores` is of.
    scored: usize,
    scores: [f32; BLOCK],
    matches: Vec<Match>,
    docs_scored: u64,
}

impl<'a> TermScorer<'a> {
    pub fn new(postings: Postings<'a>, scoring: Option<Scoring<'a>>) -> Self {
        let cursor = Cursor::new(postings);
        Self {
            cursor,
            scoring,
            scored: usize::MAX,
            scores: [0.0; BLOCK],
            matches: Vec::new(),
            docs_scored: 0,
        }
    }

    #[inline(always)]
    fn score_block(&mut self, block: usize, scoring: &Scoring) {
        let (postings, mut freqs) = (&self.cursor.postings, [1; BLOCK]);
        let len = (postings.len() - block * BLOCK).min(BLOCK);
        postings.freqs(block, &mut freqs);
        let scores = &mut self.scores[..len];
        for (score, &doc) in scores.iter_mut().zip(self.cursor.docs(block)) {
            *score = scoring.weight.inverse_norm(scoring.norms.get(doc));
        }
        for (score, freq) in scores.iter_mut().zip(freqs) {
            *score = scoring.weight.saturate(freq as i32 as f32 * *score);
        }
        (self.scored, self.docs_scored) = (block, self.docs_scored + len as u64);
    }

    /// Gives each of `self.matches` among `docs` its score.
    #[inline(always)]
    fn score_matches(&mut self, scoring: &Scoring, docs: &[DocId], scores: &mut [f32]) {
        let (Some(first), Some(last)) = (self.matches.first(), self.matches.last()) else { return };
        let is_close =
            self.matches.len() * CLOSE_ORDINALS > last.ordinal.wrapping_sub(first.ordinal) as usize;
        let (postings, pairs) = (&self.cursor.postings, scores.iter_mut().zip(&self.matches));
        let factor =
            |found: &Match| scoring.weight.inverse_norm(scoring.norms.get(docs[found.index as usize]));
        if is_close && self.matches.len() >= CLOSE_ORDINALS {
            let (mut freqs, mut decoded) = ([1; BLOCK], usize::MAX);
            for (score, found) in pairs {
                let ordinal = found.ordinal as usize;
                if std::mem::replace(&mut decoded, ordinal / BLOCK) != ordinal / BLOCK {
                    postings.freqs(decoded, &mut freqs);
                }
                *score = freqs[ordinal % BLOCK] as i32 as f32 * factor(found);
            }
        } else {
            for (score, found) in pairs {
                *score = postings.freq(found.ordinal) as i32 as f32 * factor(found);
            }
        }
        scores.iter_mut().for_each(|score| *score = scoring.weight.saturate(*score));
        self.docs_scored += self.matches.len() as u64;
    }

    /// A block's postings with a higher frequency, if they are few. A block that many windows share is
    /// better scored whole, once.
    #[inline(always)]
    fn few_above(&self, freq: u32, block: usize, window: &Window) -> Option<u128> {
        let postings = &self.cursor.postings;
        let span = postings.last_doc(block) - postings.first_possible(block);
        (freq > 0 && span as usize <= window.len())
            .then(|| postings.more_frequent_than(block, freq))
            .filter(|hopeful| hopeful.count_ones() <= FEW_POSTINGS)
    }

    /// Adds those of a block's `hopeful` postings that are in the window and reach `floor`.
    #[inline(always)]
    fn add_each(
        &mut self,
        scoring: &Scoring,
        block: usize,
        hopeful: u128,
        window: &Window,
        floor: f32,
        out: &mut Batch,
    ) {
        self.docs_scored += u64::from(hopeful.count_ones());
        let postings = self.cursor.postings;
        for place in bits::ones(hopeful as u64, 0).chain(bits::ones((hopeful >> 64) as u64, 64)) {
            let doc = self.cursor.docs(block)[place as usize % BLOCK];
            let score = scoring.score(doc, postings.freq((block * BLOCK) as u32 + place) as i32 as f32);
            if score >= floor && window.contains(&doc) {
                out.push(doc, score);
            }
        }
    }

    #[inline(always)]
    fn fill_scored(&mut self, scoring: &Scoring, window: &Window, floor: f32, out: &mut Batch) {
        let (needed, mut hopeless) = (scoring.bounds.needed(floor), None);
        for block in self.cursor.blocks_in(window) {
            if self.cursor.postings.impact(block) < needed {
                continue;
            }
            if self.scored != block {
                let hopeless = *hopeless.get_or_insert_with(|| scoring.weight.hopeless_freq(floor));
                if let Some(hopeful) = self.few_above(hopeless, block, window) {
                    self.add_each(scoring, block, hopeful, window, floor, out);
                    continue;
                }
                self.score_block(block, scoring);
            }
            let places = self.cursor.places(block, window);
            let docs = self.cursor.docs(block);
            if floor <= 0.0 {
                out.docs.extend_from_slice(&docs[places.clone()]);
                out.scores.extend_from_slice(&self.scores[places]);
                continue;
            }
            let wanted = places.start as u32..places.end as u32;
            for (half, first) in self.scores.as_chunks::<64>().0.iter().zip([0, 64]) {
                let passed = crate::simd::at_least(half, floor) & bits::within(first, &wanted);
                for place in bits::ones(passed, first) {
                    out.push(docs[place as usize % BLOCK], self.scores[place as usize % BLOCK]);
                }
            }
        }
    }
}

impl Scorer for TermScorer<'_> {
    fn cost(&self) -> u64 {
        self.cursor.postings.len() as u64
    }

    fn marking_cost(&self) -> u64 {
        match self.cursor.postings.bitmap().0.len() {
            0 => self.cost() / 3,
            words => words as u64 / 8,
        }
    }

    fn widest_window(&self) -> usize {
        let postings = &self.cursor.postings;
        let per_block = postings.last_doc(postings.blocks() - 1).index() / postings.blocks();
        (per_block.min(MAX_DOCS as usize / 4) * BLOCKS_PER_WINDOW).next_multiple_of(WINDOW).max(WINDOW)
    }

    fn next_possible(&mut self, target: DocId, floor: f32) -> DocId {
        let Some(scoring) = self.scoring.filter(|_| floor > 0.0 && self.cursor.postings.impacts().len() > 0)
        else {
            return self.cursor.next_possible(target);
        };
        let (Some(first), needed) = (self.cursor.seek(target), scoring.bounds.needed(floor)) else {
            return DocId::END;
        };
        let postings = &self.cursor.postings;
        postings
            .next_with_impact(first, needed)
            .map_or(DocId::END, |block| postings.first_possible(block).max(target))
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        let impact = self.cursor.max_impact(window);
        impact.map_or(NOTHING, |impact| self.scoring.map_or(0.0, |scoring| scoring.bounds.most(impact)))
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        out.clear();
        if let Some(scoring) = self.scoring {
            return dispatch(
                #[inline(always)]
                || self.fill_scored(&scoring, window, floor, out),
            );
        }
        for block in self.cursor.blocks_in(window) {
            let places = self.cursor.places(block, window);
            out.docs.extend_from_slice(&self.cursor.docs(block)[places]);
        }
        out.score_all(0.0);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.clear();
        dispatch(
            #[inline(always)]
            || {
                self.cursor.intersect(docs, &mut self.matches);
                out.docs.extend(self.matches.iter().map(|found| found.index));
                out.score_all(0.0);
                if let Some(scoring) = self.scoring {
                    self.score_matches(&scoring, docs, &mut out.scores);
                }
            },
        );
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, _: &mut Batch) {
        dispatch(
            #[inline(always)]
            || self.cursor.mark(window, used(window, marks)),
        );
    }

    fn add_work(&self, work: &mut Work) {
        work.docs_scored += self.docs_scored;
        add_blocks(&self.cursor, work);
    }
}

pub(super) fn add_blocks(cursor: &Cursor, work: &mut Work) {
    work.blocks += cursor.postings.blocks() as u64;
    work.blocks_read += cursor.blocks_decoded;
}
