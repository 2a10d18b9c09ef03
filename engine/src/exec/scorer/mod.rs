//! Scorers: a query's matches in one segment, a window at a time.
//!
//! Windows ascend and never overlap. Within one, a scorer is asked for its bound and then at most once to
//! fill, probe or mark. Scorers know nothing of deletions. A compound score is the `f64` sum of its clauses'
//! `f32` scores, rounded once, so the order in which a segment adds them up does not show.

mod batch;
mod build;
mod computed;
mod conjunction;
mod constant;
mod disjunction;
mod feature;
mod listed;
mod loose;
mod nested;
mod numbers;
mod occurrences;
mod phrase;
mod points;
mod scoring;
mod slop;
mod term;
mod union;

use std::ops::Range;

pub(super) use self::batch::{Batch, Probed, retain_pairs};
pub(super) use self::build::Context;
pub(super) use self::loose::Frequencies;
use crate::codec::doc_set::{self, StoredDocSet};
use crate::numbering::{DocId, DocRange};
use crate::structures::COLUMN_BLOCK;

/// The most documents in a window: its sums and bits stay in the processor's nearest caches.
pub(super) const WINDOW: usize = 8192;

/// A window starts at a multiple of this, and ends at one or at the end of the segment.
pub(super) const ALIGNMENT: u32 = COLUMN_BLOCK as u32;

/// The bound of a window that has no match, and the floor that every match reaches.
pub(super) const NOTHING: f32 = f32::NEG_INFINITY;

pub(super) type Window = Range<DocId>;

/// One bit for each document of a window.
pub(super) type Marks = [u64; WINDOW / 64];

pub(super) type Boxed<'a> = Box<dyn Scorer + 'a>;

pub(super) trait Scorer {
    /// About how many documents it has to look at to list its matches.
    fn cost(&self) -> u64;

    /// The work to mark the whole segment, in units of one probe.
    fn marking_cost(&self) -> u64 {
        self.cost().saturating_mul(4)
    }

    /// Its matches, if they are stored as bits.
    fn bitmap(&self) -> Option<StoredDocSet<'_>> {
        None
    }

    /// How many documents a window may have, if it is only bounded and filled.
    fn widest_window(&self) -> usize {
        WINDOW
    }

    /// No match from `target` up to the result scores `floor` or more.
    fn next_possible(&mut self, target: DocId, _floor: f32) -> DocId {
        target
    }

    /// No match in the window scores more.
    fn max_score(&mut self, window: &Window) -> f32;

    /// Replaces `out` with the window's matches. Those that score below `floor` may be left out, or be
    /// given a lower score still.
    fn fill(&mut self, window: &Window, floor: f32, out: &mut Batch);

    /// Replaces `out` with those of `docs`, which ascend within one window, that match.
    fn probe(&mut self, docs: &[DocId], out: &mut Probed);

    /// Sets the bits of the window's matches, using `scratch` as it likes.
    fn mark(&mut self, window: &Window, marks: &mut Marks, scratch: &mut Batch) {
        self.fill(window, NOTHING, scratch);
        set_marks(window, &scratch.docs, marks);
    }

    fn add_work(&self, _work: &mut Work) {}
}

/// What a scorer has done, for a profile.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub docs_scored: u64,
    pub blocks: u64,
    pub blocks_read: u64,
}

/// The next window from `start` on, of up to `len` documents, in which a match may reach `floor`.
pub(super) fn next_window(
    scorer: &mut dyn Scorer,
    docs: Range<DocId>,
    len: usize,
    floor: f32,
) -> Option<Window> {
    if docs.is_empty() {
        return None;
    }
    let first = Some(scorer.next_possible(docs.start, floor)).filter(|&first| first < docs.end)?;
    let start = first.max(docs.start).round_down(ALIGNMENT);
    Some(start..docs.end.min(start + len as u32))
}

/// The words of `marks` that a window uses.
#[inline(always)]
pub(super) fn used<'a>(window: &Window, marks: &'a mut Marks) -> &'a mut [u64] {
    &mut marks[..window.len().div_ceil(64).min(WINDOW / 64)]
}

#[inline(always)]
fn slot(window: &Window, doc: DocId) -> usize {
    (doc - window.start) as usize % WINDOW
}

#[inline(always)]
fn set_marks(window: &Window, docs: &[DocId], marks: &mut Marks) {
    docs.iter().for_each(|&doc| marks[slot(window, doc) / 64] |= doc_set::bit(doc));
}

/// Lists the window's documents that are in all the bitmaps, if they are less than `share` of those in the first.
/// Looking each of them up is then quicker than going through the first's.
#[inline(always)]
fn list_if_few_shared<'a>(
    first: StoredDocSet,
    others: impl Iterator<Item = StoredDocSet<'a>>,
    (window, share): (&Window, f32),
    out: &mut Vec<DocId>,
) -> bool {
    let mut others = others.peekable();
    if others.peek().is_none() {
        return false;
    }
    let mut marks = [0; WINDOW / 64];
    let words = used(window, &mut marks);
    words.iter_mut().zip(first.words_from(window.start)).for_each(|(word, own)| *word = own);
    let before = doc_set::count(words);
    for other in others {
        words.iter_mut().zip(other.words_from(window.start)).for_each(|(word, own)| *word &= own);
    }
    let are_few = (doc_set::count(words) as f32) < before as f32 * share;
    if are_few {
        out.clear();
        doc_set::append_docs(words, window.start, out);
        // Only a file that lies has bits past its last document.
        out.truncate(out.partition_point(|&doc| doc < window.end));
    }
    are_few
}

/// About how many of a segment's documents pass a test, by a sample of them.
fn estimated_matches(docs: u32, matches: impl Fn(DocId) -> bool) -> u64 {
    const SAMPLES: u32 = 32;
    let step = docs.div_ceil(SAMPLES);
    DocId::all(docs).starts(step as usize).filter(|&doc| matches(doc)).count() as u64 * u64::from(step)
}

/// `fill` for a scorer without scores whose `mark` does not call it.
fn fill_by_marking(scorer: &mut impl Scorer, window: &Window, out: &mut Batch) {
    let mut marks = [0; WINDOW / 64];
    scorer.mark(window, &mut marks, out);
    out.docs.clear();
    crate::simd::dispatch(
        #[inline(always)]
        || doc_set::append_docs(used(window, &mut marks), window.start, &mut out.docs),
    );
    out.score_all(0.0);
}
