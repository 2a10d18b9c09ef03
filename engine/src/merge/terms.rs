//! Merges one field's dictionaries and postings.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::doc_map::{DocMap, InputMap, Place, WINDOW};
use super::order::Selection;
use crate::codec::bitset;
use crate::error::{Error, Result};
use crate::segment::{BLOCK, Dictionary, DocId, Postings, SegmentView, TermCursor, TermEntry, TermsWriter};
use crate::simd::dispatch;

/// A term with this many postings in each window, on average, is ordered by window and without comparing.
const POSTINGS_PER_WINDOW: usize = 256;
/// Terms up to this long are told apart by their [`prefix`] alone.
const SHORT_TERM: usize = 15;

pub(super) fn merge(
    inputs: &[Selection],
    map: &DocMap,
    name: &str,
    is_text: bool,
    writers: Vec<TermsWriter>,
) -> Result<()> {
    let mut heads = BinaryHeap::new();
    for (index, input) in inputs.iter().enumerate().filter(|(index, _)| !map.input(*index).docs().is_empty())
    {
        let Some(dictionary) = input.view.dictionary(name) else { continue };
        if input.view.text(name).is_some() != is_text {
            return Err(input
                .view
                .file
                .corrupt(format_args!("the field {name:?} is not of its mapping's type")));
        }
        heads.extend(Head::first(&input.view, dictionary, map.input(index))?);
    }
    let mut merger =
        TermMerger { writers, is_text, docs: map.len(), gathered: Gathered::default(), touched: Vec::new() };
    let (mut term, mut parts) = (Vec::new(), Vec::new());
    while let Some(first) = heads.peek() {
        let prefix = first.prefix;
        first.terms.term().clone_into(&mut term);
        parts.clear();
        while let Some(mut head) = heads.peek_mut().filter(|head| head.compare(prefix, &term).is_eq()) {
            let postings = head.dictionary.postings_with_positions(&head.entry)?;
            parts.push(Part { view: head.view, map: head.map, postings });
            if !head.advance(&term)? {
                PeekMut::pop(head);
            }
        }
        merger.write(&term, &parts)?;
    }
    merger.writers.into_iter().try_for_each(|writer| writer.finish(name))
}

/// An input at its next term. The least term is the greatest head.
struct Head<'a> {
    prefix: u128,
    terms: TermCursor<'a>,
    entry: TermEntry,
    dictionary: Dictionary<'a>,
    view: &'a SegmentView,
    map: &'a InputMap,
}

impl<'a> Head<'a> {
    /// Boxed, since the heap moves heads about.
    fn first(
        view: &'a SegmentView,
        dictionary: Dictionary<'a>,
        map: &'a InputMap,
    ) -> Result<Option<Box<Self>>> {
        let mut terms = dictionary.cursor();
        let entry = terms.advance()?;
        Ok(entry.map(|entry| {
            Box::new(Self { prefix: prefix(terms.term()), terms, entry, dictionary, view, map })
        }))
    }

    fn advance(&mut self, current: &[u8]) -> Result<bool> {
        let Some(entry) = self.terms.advance()? else { return Ok(false) };
        let last = std::mem::replace(&mut self.prefix, prefix(self.terms.term()));
        self.entry = entry;
        if self.compare(last, current).is_le() {
            return Err(self.view.file.corrupt("its terms are out of order"));
        }
        Ok(true)
    }

    #[inline(always)]
    fn compare(&self, prefix: u128, term: &[u8]) -> Ordering {
        let whole = || if term.len() <= SHORT_TERM { Ordering::Equal } else { self.terms.term().cmp(term) };
        self.prefix.cmp(&prefix).then_with(whole)
    }
}

/// A term's first bytes and then its length, up to one more than those. It orders as the term does.
fn prefix(term: &[u8]) -> u128 {
    let (mut bytes, len) = ([0; SHORT_TERM + 1], term.len().min(SHORT_TERM));
    bytes[..len].copy_from_slice(&term[..len]);
    u128::from_be_bytes(bytes) | term.len().min(SHORT_TERM + 1) as u128
}

impl Ord for Head<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.compare(self.prefix, self.terms.term())
    }
}

impl PartialOrd for Head<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head<'_> {}

/// One input's postings of the current term.
struct Part<'a> {
    view: &'a SegmentView,
    map: &'a InputMap,
    postings: Postings<'a>,
}

struct TermMerger<'a> {
    writers: Vec<TermsWriter<'a>>,
    is_text: bool,
    docs: usize,
    gathered: Gathered,
    /// The outputs that have the current term.
    touched: Vec<usize>,
}

impl TermMerger<'_> {
    fn write(&mut self, term: &[u8], parts: &[Part]) -> Result<()> {
        let windows = self.docs.div_ceil(WINDOW);
        if parts.iter().map(|part| part.postings.len()).sum::<usize>() >= windows * POSTINGS_PER_WINDOW {
            for window in 0..windows {
                self.gather(parts, |map| map.window(window))?;
                self.gathered.order_window();
                self.emit();
            }
        } else {
            self.gather(parts, InputMap::docs)?;
            self.gathered.order_by_sorting();
            self.emit();
        }
        self.touched.drain(..).try_for_each(|output| self.writers[output].end_term(term))
    }

    fn gather(&mut self, parts: &[Part], docs: impl Fn(&InputMap) -> Range<DocId>) -> Result<()> {
        self.gathered.postings.clear();
        self.gathered.gaps.clear();
        dispatch(
            #[inline(always)]
            || {
                for part in parts {
                    self.gathered.add(part, docs(part.map), self.is_text)?;
                }
                Ok(())
            },
        )
    }

    fn emit(&mut self) {
        let Gathered { postings, gaps, order, .. } = &self.gathered;
        for &key in order {
            let Posting { place, first_gap, freq } = postings[key as u32 as usize];
            let writer = &mut self.writers[place.output as usize];
            if writer.is_between_terms() {
                self.touched.push(place.output as usize);
            }
            match self.is_text {
                true => {
                    writer.push_text(place.doc, gaps[first_gap..first_gap + freq as usize].iter().copied())
                }
                false => writer.push_keyword(place.doc),
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Posting {
    place: Place,
    freq: u32,
    first_gap: usize,
}

/// Postings of one term from all inputs.
struct Gathered {
    postings: Vec<Posting>,
    gaps: Vec<u32>,
    /// In the low 32 bits, places in `postings`, by rank.
    order: Vec<u64>,
    /// Empty until a term is ordered by window.
    by_rank: Vec<u32>,
    docs: [DocId; BLOCK],
    freqs: [u32; BLOCK],
}

impl Default for Gathered {
    fn default() -> Self {
        let (postings, gaps, order, by_rank) = Default::default();
        Self { postings, gaps, order, by_rank, docs: [0; BLOCK], freqs: [0; BLOCK] }
    }
}

impl Gathered {
    #[inline(always)]
    fn add(&mut self, part: &Part, range: Range<DocId>, is_text: bool) -> Result<()> {
        let (postings, mut next) = (&part.postings, 0);
        let mut block = postings.block_of(range.start);
        while block < postings.blocks() && postings.first_possible(block).max(range.start) < range.end {
            let len = postings.docs(block, &mut self.docs);
            postings.freqs(block, &mut self.freqs);
            let mut first_gap = self.gaps.len();
            let tokens = self.freqs[..len].iter().map(|&freq| freq as usize).sum();
            if is_text && !postings.append_position_gaps(block, tokens, &mut self.gaps) {
                return Err(disorder(part));
            }
            for (&doc, &freq) in self.docs[..len].iter().zip(&self.freqs) {
                if doc < std::mem::replace(&mut next, doc.saturating_add(1)) {
                    return Err(disorder(part));
                }
                if let Some(place) = part.map.get(doc).filter(|_| range.contains(&doc)) {
                    self.postings.push(Posting { place, freq, first_gap });
                }
                first_gap += freq as usize;
            }
            block += 1;
        }
        Ok(())
    }

    fn order_by_sorting(&mut self) {
        self.order.clear();
        self.order
            .extend((0..).zip(&self.postings).map(|(at, posting)| u64::from(posting.place.rank) << 32 | at));
        self.order.sort_unstable();
    }

    /// For postings of one window.
    fn order_window(&mut self) {
        let mut present = [0u64; WINDOW / 64];
        self.by_rank.resize(WINDOW, 0);
        for (at, posting) in (0..).zip(&self.postings) {
            let slot = posting.place.rank as usize % WINDOW;
            present[slot / 64] |= 1 << (slot % 64);
            self.by_rank[slot] = at;
        }
        self.order.clear();
        for (word, first) in present.into_iter().zip((0..).step_by(64)) {
            self.order.extend(
                bitset::ones(word, first).map(|slot| u64::from(self.by_rank[slot as usize % WINDOW])),
            );
        }
    }
}

#[cold]
fn disorder(part: &Part) -> Error {
    part.view.file.corrupt("a term's postings are unreadable")
}
