//! Single terms at exact distances.
//!
//! A phrase occurs in a document no more often than any of its terms, so frequencies bound its score, and
//! positions are read only for the documents that could compete. In short documents, sketches of the
//! positions settle most candidates without a branch.

use super::batch::retain_pairs;
use super::term::{Scoring, add_blocks};
use super::{Batch, NOTHING, Probed, Scorer, Window, Work};
use crate::numbering::DocId;
use crate::simd::dispatch;
use crate::structures::{BLOCK, Cursor, Match, Postings, Sketch};

pub(super) struct ExactPhrase<'a> {
    /// The rarest first.
    words: Vec<Word<'a>>,
    scoring: Option<Scoring<'a>>,
    docs: Vec<DocId>,
    /// For each of `docs`, its place in every word's `ordinals`.
    rows: Vec<u32>,
    matches: Vec<Match>,
    starts: Vec<u32>,
    /// For each of `docs`, where the phrase may start and end.
    sketches: Vec<Sketch>,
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
        let (docs, rows, matches, starts, sketches) = Default::default();
        Self { words, scoring, docs, rows, matches, starts, sketches, docs_scored: 0 }
    }

    /// Takes the rarest word's documents that could reach `floor`.
    #[inline(always)]
    fn propose(&mut self, window: &Window, floor: f32) {
        let Word { cursor, ordinals, .. } = &mut self.words[0];
        let scoring = self.scoring.filter(|_| floor > 0.0);
        let (needed, mut freqs) = (scoring.map_or(0, |scoring| scoring.bounds.needed(floor)), [1; BLOCK]);
        self.docs.clear();
        ordinals.clear();
        for block in cursor.blocks_in(window) {
            if cursor.postings.impact(block) < needed {
                continue;
            }
            let (places, start) = (cursor.places(block, window), self.docs.len());
            self.docs.extend_from_slice(&cursor.docs(block)[places.clone()]);
            ordinals.extend((block * BLOCK + places.start) as u32..(block * BLOCK + places.end) as u32);
            let Some(scoring) = &scoring else { continue };
            cursor.postings.freqs(block, &mut freqs);
            let mut kept = start;
            for (at, &freq) in (start..).zip(&freqs[places]) {
                let doc = self.docs[at];
                (self.docs[kept], ordinals[kept]) = (doc, ordinals[at]);
                kept += usize::from(scoring.score(doc, freq as i32 as f32) >= floor);
            }
            self.docs.truncate(kept);
            ordinals.truncate(kept);
        }
    }

    /// Keeps the documents that have every word from this one on, often enough to reach `floor`.
    #[inline(always)]
    fn narrow(&mut self, first_word: usize, floor: f32) {
        let rows = self.docs.len();
        self.rows.clear();
        self.rows.extend(0..rows as u32);
        for Word { cursor, ordinals, .. } in &mut self.words[first_word..] {
            if self.docs.is_empty() {
                return;
            }
            cursor.intersect(&self.docs, &mut self.matches);
            ordinals.resize(rows, 0);
            for (kept, found) in self.matches.iter().enumerate() {
                (self.docs[kept], self.rows[kept]) =
                    (self.docs[found.index as usize], self.rows[found.index as usize]);
                ordinals[self.rows[kept] as usize] = found.ordinal;
            }
            self.docs.truncate(self.matches.len());
            self.rows.truncate(self.matches.len());
            if let Some(scoring) = self.scoring.filter(|_| floor > 0.0) {
                let freq = |row: u32| cursor.postings.freq(ordinals[row as usize]) as i32 as f32;
                retain_pairs(&mut self.docs, &mut self.rows, |doc, row| {
                    scoring.score(doc, freq(row)) >= floor
                });
            }
        }
    }

    /// How often the phrase occurs in a row's document. Without scores, only whether it does.
    #[inline(always)]
    fn frequency(&mut self, row: usize) -> usize {
        let (lead, others) = (&self.words[0], &self.words[1..]);
        self.starts.clear();
        lead.cursor.postings.positions(lead.ordinals[row]).for_each(|position| self.starts.push(position));
        for (word, later) in others.iter().zip((0..others.len()).rev()) {
            let enough = if later == 0 && self.scoring.is_none() { 1 } else { usize::MAX };
            let mut positions = word.cursor.postings.positions(word.ordinals[row]);
            let shifted = |position: u32| u64::from(position) + u64::from(lead.offset);
            let mut current = positions.next().map_or(u64::MAX, shifted);
            let mut kept = 0;
            for at in 0..self.starts.len() {
                let wanted = u64::from(self.starts[at]) + u64::from(word.offset);
                while current < wanted {
                    current = positions.next().map_or(u64::MAX, shifted);
                }
                if current == wanted {
                    (self.starts[kept], kept) = (self.starts[at], kept + 1);
                    if kept == enough {
                        break;
                    }
                    // A term can be twice at one position. Each serves once, so it is all one which word leads.
                    current = positions.next().map_or(u64::MAX, shifted);
                }
            }
            self.starts.truncate(kept);
            if kept == 0 {
                break;
            }
        }
        self.starts.len()
    }

    /// Keeps the candidates in whose sketches all the words line up.
    #[inline(always)]
    fn sketch(&mut self) {
        let Self { words, docs, rows, sketches, .. } = self;
        let of_lead = |&row: &u32| words[0].cursor.postings.positions(words[0].ordinals[row as usize]);
        sketches.clear();
        if !rows.first().map(of_lead).is_some_and(|positions| positions.are_worth_sketching()) {
            return sketches.resize(rows.len(), Sketch::ANYWHERE);
        }
        // Turning a sketch back by an offset wraps its first bits around, into as many of the last.
        let span = words.iter().map(|word| word.offset).max().unwrap_or(0);
        sketches.resize(rows.len(), Sketch { places: u64::MAX, last: 0 });
        for Word { cursor, offset, ordinals } in words {
            let mut kept = 0;
            for at in 0..rows.len() {
                let own = cursor.postings.positions(ordinals[rows[at] as usize]).sketch();
                let places = sketches[at].places & own.places.rotate_right(*offset);
                let last = sketches[at].last.max(own.last.saturating_add(span));
                (docs[kept], rows[kept], sketches[kept]) = (docs[at], rows[at], Sketch { places, last });
                kept += usize::from(places != 0);
            }
            rows.truncate(kept);
        }
        docs.truncate(rows.len());
    }

    /// Lists the candidates that have the phrase, each by the `name` of its document and its row.
    #[inline(always)]
    fn verify<Doc: Copy>(&mut self, name: impl Fn(DocId, u32) -> Doc, out: &mut Batch<Doc>) {
        out.clear();
        self.docs_scored += self.docs.len() as u64;
        self.sketch();
        for at in 0..self.docs.len() {
            let (doc, row, Sketch { places, last }) = (self.docs[at], self.rows[at], self.sketches[at]);
            let freq = if last < 64 { places.count_ones() as usize } else { self.frequency(row as usize) };
            if freq > 0 {
                let score = self.scoring.map_or(0.0, |scoring| scoring.score(doc, freq as f32));
                out.push(name(doc, row), score);
            }
        }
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
                self.propose(window, floor);
                self.narrow(1, floor);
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
