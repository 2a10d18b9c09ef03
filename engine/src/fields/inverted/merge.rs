//! Merges one field's dictionaries and postings.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use super::TermSink;
use super::gather::{Gathered, InputPostings};
use crate::error::Result;
use crate::fields::doc_map::{DocMap, InputMap, WINDOW};
use crate::numbering::DocId;
use crate::simd::dispatch;
use crate::structures::{Dictionary, TermCursor, TermEntry};

/// A term with this many postings in each window, on average, is ordered by window and without comparing.
const POSTINGS_PER_WINDOW: usize = 256;
/// Terms up to this long are told apart by their [`prefix`] alone.
const SHORT_TERM: usize = 15;

/// `dictionaries` has an entry for each input of `map`, and `writers` one for each of its outputs.
pub(in crate::fields) fn merge<Sink: TermSink>(
    dictionaries: &[Option<Dictionary>],
    map: &DocMap,
    writers: &mut [Sink],
) -> Result<()> {
    let mut heads = BinaryHeap::new();
    for (input, dictionary) in dictionaries.iter().enumerate() {
        if let Some(dictionary) = dictionary.filter(|_| !map.input(input).docs().is_empty()) {
            heads.extend(Head::first(dictionary, map.input(input))?);
        }
    }
    let mut merger =
        TermMerger { writers, docs: map.len(), gathered: Gathered::default(), touched: Vec::new() };
    let (mut term, mut parts) = (Vec::new(), Vec::new());
    while let Some(first) = heads.peek() {
        let prefix = first.prefix;
        first.terms.term().clone_into(&mut term);
        parts.clear();
        while let Some(mut head) = heads.peek_mut().filter(|head| head.compare(prefix, &term).is_eq()) {
            let postings = head.dictionary.postings_with_positions(&head.entry)?;
            parts.push(InputPostings { file: head.dictionary.file, map: head.map, postings });
            if !head.advance(&term)? {
                PeekMut::pop(head);
            }
        }
        merger.write(&term, &parts)?;
    }
    Ok(())
}

/// An input at its next term. The least term is the greatest head.
struct Head<'a> {
    prefix: u128,
    terms: TermCursor<'a>,
    entry: TermEntry,
    dictionary: Dictionary<'a>,
    map: &'a InputMap<'a>,
}

impl<'a> Head<'a> {
    /// Boxed, since the heap moves heads about.
    fn first(dictionary: Dictionary<'a>, map: &'a InputMap<'a>) -> Result<Option<Box<Self>>> {
        let mut terms = dictionary.cursor();
        let entry = terms.advance()?;
        Ok(entry.map(|entry| Box::new(Self { prefix: prefix(terms.term()), terms, entry, dictionary, map })))
    }

    fn advance(&mut self, current: &[u8]) -> Result<bool> {
        let Some(entry) = self.terms.advance()? else { return Ok(false) };
        let last = std::mem::replace(&mut self.prefix, prefix(self.terms.term()));
        self.entry = entry;
        if self.compare(last, current).is_le() {
            return Err(self.dictionary.file.corrupt("its terms are out of order"));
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

struct TermMerger<'a, Sink> {
    writers: &'a mut [Sink],
    docs: usize,
    gathered: Gathered,
    /// The outputs that have the current term.
    touched: Vec<usize>,
}

impl<Sink: TermSink> TermMerger<'_, Sink> {
    fn write(&mut self, term: &[u8], parts: &[InputPostings]) -> Result<()> {
        let windows = self.docs.div_ceil(WINDOW);
        if parts.iter().map(|part| part.postings.len()).sum::<usize>() >= windows * POSTINGS_PER_WINDOW {
            for window in 0..windows {
                self.gather(parts, |map| map.window(window))?;
                self.gathered.order_window();
                self.emit();
            }
        } else {
            self.gather(parts, |map| map.docs())?;
            self.gathered.order_by_sorting();
            self.emit();
        }
        self.touched.drain(..).try_for_each(|output| self.writers[output].end_term(term))
    }

    fn gather(&mut self, parts: &[InputPostings], docs: impl Fn(&InputMap) -> Range<DocId>) -> Result<()> {
        self.gathered.clear();
        dispatch(
            #[inline(always)]
            || {
                for part in parts {
                    self.gathered.add(part, docs(part.map), Sink::HAS_POSITIONS)?;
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
            writer.push(place.doc, gaps.iter().copied());
        }
    }
}
