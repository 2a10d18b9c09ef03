//! Single terms at exact distances.
//!
//! A phrase occurs in a document no more often than any of its terms, so frequencies bound its score, and
//! positions are read only for the documents that could compete.

use smallvec::SmallVec;

use super::batch::retain_pairs;
use super::occurrences::{Occurrences, Placed};
use super::scoring::{BlockScores, Reached, Scoring};
use super::term::add_blocks;
use super::{Batch, NOTHING, Probed, Scorer, Window, Work, list_if_few_shared};
use crate::numbering::DocId;
use crate::simd::{append_marked, dispatch};
use crate::structures::{BLOCK, Cursor, Match, Postings};

/// The rarest word is looked up like the others, if their bitmaps leave less than this share of its documents. With
/// a floor, going through it has the merit of ruling many out.
const FEW_SHARED: f32 = 0.7;
const FEW_SHARED_WITH_FLOOR: f32 = 0.3;

pub(super) struct ExactPhrase<'a> {
    /// The rarest first.
    words: Vec<Word<'a>>,
    scoring: Option<Scoring<'a>>,
    /// Of the rarest.
    blocks: BlockScores,
    docs: Vec<DocId>,
    /// For each of `docs`, its place in every word's `ordinals`.
    rows: Vec<u32>,
    matches: Vec<Match>,
    /// For each of `matches`, the score that its word would allow.
    limits: Vec<f32>,
    occurrences: Occurrences,
    docs_scored: u64,
}

struct Word<'a> {
    cursor: Cursor<'a>,
    offset: u32,
    ordinals: Vec<u32>,
}

impl<'a> ExactPhrase<'a> {
    /// Takes two or more terms, each with its offset in the phrase.
    pub fn new(terms: Vec<(u32, Postings<'a>)>, scoring: Option<Scoring<'a>>) -> Self {
        let word = |(offset, postings)| Word { cursor: Cursor::new(postings), offset, ordinals: Vec::new() };
        let mut words: Vec<_> = terms.into_iter().map(word).collect();
        words.sort_by_key(|word| word.cursor.postings.len());
        let (docs, rows, matches, limits, occurrences) = Default::default();
        let blocks = BlockScores::new();
        Self { words, scoring, blocks, docs, rows, matches, limits, occurrences, docs_scored: 0 }
    }

    /// Takes the documents that the words' bitmaps have in common, if they are few.
    #[inline(always)]
    fn propose_from_bitmaps(&mut self, window: &Window, floor: f32) -> bool {
        let Some(first) = self.words[0].cursor.postings.bitmap() else { return false };
        let others = self.words[1..].iter().filter_map(|word| word.cursor.postings.bitmap());
        let share = if self.scoring.is_some() && floor > 0.0 { FEW_SHARED_WITH_FLOOR } else { FEW_SHARED };
        list_if_few_shared(first, others, (window, share), &mut self.docs)
    }

    /// Takes the rarest word's documents that could reach `floor`.
    #[inline(always)]
    fn propose_from_rarest(&mut self, window: &Window, floor: f32) {
        let Word { cursor, ordinals, .. } = &mut self.words[0];
        self.docs.clear();
        ordinals.clear();
        if let Some(scoring) = self.scoring.filter(|_| floor > 0.0) {
            return self.blocks.visit_reaching(
                cursor,
                scoring,
                (window, floor),
                #[inline(always)]
                |Reached { marks, first_ordinal, docs, .. }| {
                    append_marked(docs, marks, &mut self.docs);
                    append_marked(
                        &std::array::from_fn(|place| first_ordinal + place as u32),
                        marks,
                        ordinals,
                    );
                },
            );
        }
        for block in cursor.blocks_in(window) {
            let places = cursor.places(block, window);
            ordinals.extend((block * BLOCK + places.start) as u32..(block * BLOCK + places.end) as u32);
            self.docs.extend_from_slice(&cursor.docs(block)[places]);
        }
    }

    /// Keeps the documents that have every word from this one on, often enough to reach `floor`.
    #[inline(always)]
    fn narrow(&mut self, first_word: usize, floor: f32) {
        let Self { words, scoring, docs, rows, matches, limits, .. } = self;
        let all_rows = docs.len();
        rows.clear();
        rows.extend(0..all_rows as u32);
        for Word { cursor, ordinals, .. } in &mut words[first_word..] {
            if docs.is_empty() {
                return;
            }
            cursor.intersect(docs, matches);
            if let Some(scoring) = scoring.filter(|_| floor > 0.0) {
                limits.resize(matches.len(), 0.0);
                scoring.score_matches(&cursor.postings, docs, matches, limits);
                retain_pairs(matches, limits, |_, limit| limit >= floor);
            }
            ordinals.resize(all_rows, 0);
            keep_matches(matches, docs, rows, ordinals);
            docs.truncate(matches.len());
            rows.truncate(matches.len());
        }
    }

    /// Lists the candidates that have the phrase, each by the `name` of its document and its row.
    #[inline(always)]
    fn verify<Doc: Copy>(&mut self, name: impl Fn(DocId, u32) -> Doc, out: &mut Batch<Doc>) {
        out.clear();
        if self.docs.is_empty() {
            return;
        }
        self.docs_scored += self.docs.len() as u64;
        let words: SmallVec<[_; 4]> = self.words.iter().map(Word::placed).collect();
        self.occurrences.count(&words, &self.rows);
        let (counts, mut kept) = (&mut self.occurrences.counts[..], 0);
        let (docs, rows) = (&mut self.docs[..counts.len()], &mut self.rows[..counts.len()]);
        for at in 0..counts.len() {
            (docs[kept], rows[kept], counts[kept]) = (docs[at], rows[at], counts[at]);
            kept += usize::from(counts[at] > 0);
        }
        out.docs.extend(docs[..kept].iter().zip(&*rows).map(|(&doc, &row)| name(doc, row)));
        match self.scoring {
            Some(scoring) => out
                .scores
                .extend(docs[..kept].iter().zip(&*counts).map(|(&doc, &count)| scoring.score(doc, count))),
            None => out.score_all(0.0),
        }
    }
}

impl<'a> Word<'a> {
    fn placed(&self) -> Placed<'_, 'a> {
        Placed { postings: self.cursor.postings, offset: self.offset, ordinals: &self.ordinals }
    }
}

/// Moves the documents and rows that match to the front, and notes their ordinals.
#[inline(always)]
fn keep_matches(matches: &[Match], docs: &mut [DocId], rows: &mut [u32], ordinals: &mut [u32]) {
    for (kept, found) in matches.iter().enumerate() {
        let (doc, row) = (docs[found.index as usize], rows[found.index as usize]);
        (docs[kept], rows[kept], ordinals[row as usize]) = (doc, row, found.ordinal);
    }
}

impl Scorer for ExactPhrase<'_> {
    fn cost(&self) -> u64 {
        self.words[0].cursor.postings.len() as u64
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        self.words[0].cursor.next_possible(target)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        let impact = self.words.iter_mut().map(|word| word.cursor.max_impact(window)).min().flatten();
        impact.map_or(NOTHING, |impact| self.scoring.map_or(0.0, |scoring| scoring.bounds.most(impact)))
    }

    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch) {
        dispatch(
            #[inline(always)]
            || {
                let is_proposed = self.propose_from_bitmaps(window, floor);
                if !is_proposed {
                    self.propose_from_rarest(window, floor);
                }
                self.narrow(usize::from(!is_proposed), floor);
                self.verify(|doc, _| doc, out);
            },
        );
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        docs.clone_into(&mut self.docs);
        dispatch(
            #[inline(always)]
            || {
                self.narrow(0, NOTHING);
                self.verify(|_, row| row, out);
            },
        );
    }

    fn add_work(&self, work: &mut Work) {
        work.docs_scored += self.docs_scored;
        self.words.iter().for_each(|word| add_blocks(&word.cursor, work));
    }
}
