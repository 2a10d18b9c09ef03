//! One term, with BM25 or without scores.

use super::batch::FIRST_ROOM;
use super::scoring::{BlockScores, Reached, Scoring};
use super::{Batch, Marks, NOTHING, Probed, Scorer, WINDOW, Window, Work, used};
use crate::codec::doc_set::StoredDocSet;
use crate::numbering::{DocId, MAX_DOCS};
use crate::simd::{append_marked, dispatch};
use crate::structures::{Cursor, Match, Postings};

/// A rare term's windows grow to about this many blocks, which outweigh the cost of a window.
const BLOCKS_PER_WINDOW: usize = 2;

pub(super) struct TermScorer<'a> {
    cursor: Cursor<'a>,
    scoring: Option<Scoring<'a>>,
    blocks: BlockScores,
    matches: Vec<Match>,
}

impl<'a> TermScorer<'a> {
    #[inline(always)]
    pub fn new(postings: Postings<'a>, scoring: Option<Scoring<'a>>) -> Self {
        Self { cursor: Cursor::new(postings), scoring, blocks: BlockScores::new(), matches: Vec::new() }
    }
}

impl Scorer for TermScorer<'_> {
    fn cost(&self) -> u64 {
        self.cursor.postings.len() as u64
    }

    fn marking_cost(&self) -> u64 {
        self.bitmap().map_or(self.cost() / 3, |bitmap| bitmap.0.len() as u64 / 8)
    }

    fn bitmap(&self) -> Option<StoredDocSet<'_>> {
        self.cursor.postings.bitmap()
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
        let impact = dispatch(
            #[inline(always)]
            || self.cursor.max_impact(window),
        );
        impact.map_or(NOTHING, |impact| self.scoring.map_or(0.0, |scoring| scoring.bounds.most(impact)))
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        out.clear();
        if let Some(scoring) = self.scoring {
            return dispatch(
                #[inline(always)]
                || {
                    self.blocks.visit_reaching(
                        &mut self.cursor,
                        scoring,
                        (window, floor),
                        #[inline(always)]
                        |Reached { marks, docs, scores, .. }| {
                            append_marked(docs, marks, &mut out.docs);
                            append_marked(scores, marks, &mut out.scores);
                        },
                    );
                },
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
        self.matches.reserve(FIRST_ROOM.saturating_sub(self.matches.len()));
        dispatch(
            #[inline(always)]
            || {
                self.cursor.intersect(docs, &mut self.matches);
                out.docs.extend(self.matches.iter().map(|found| found.index));
                out.score_all(0.0);
                if let Some(scoring) = self.scoring {
                    scoring.score_matches(&self.cursor.postings, docs, &self.matches, &mut out.scores);
                    self.blocks.docs_scored += self.matches.len() as u64;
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
        work.docs_scored += self.blocks.docs_scored;
        add_blocks(&self.cursor, work);
    }
}

pub(super) fn add_blocks(cursor: &Cursor, work: &mut Work) {
    work.blocks += cursor.postings.blocks() as u64;
    work.blocks_read += cursor.blocks_decoded;
}
