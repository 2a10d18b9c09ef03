//! Merges one field's dictionaries and postings.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::doc_map::{DocMap, InputMap, WINDOW};
use super::gather::{Gathered, Part};
use super::order::Selection;
use crate::error::Result;
use crate::segment::{Dictionary, DocId, SegmentView, TermCursor, TermEntry, TermsWriter};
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
    let first = &term[..term.len().min(SHORT_TERM)];
    let bytes = first.iter().fold(0, |bytes, &byte| (bytes | u128::from(byte)) << 8);
    bytes << (8 * (SHORT_TERM - first.len())) | term.len().min(SHORT_TERM + 1) as u128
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
        self.gathered.clear();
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
        for (place, gaps) in self.gathered.iter() {
            let writer = &mut self.writers[place.output as usize];
            if writer.is_between_terms() {
                self.touched.push(place.output as usize);
            }
            match self.is_text {
                true => writer.push_text(place.doc, gaps.iter().copied()),
                false => writer.push_keyword(place.doc),
            }
        }
    }
}
