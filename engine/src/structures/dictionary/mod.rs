//! A field's terms in byte order: blocks of 32, found through an FST.
//!
//! Each block follows the postings of its terms, so a lookup and its postings usually share a page.
//!
//! | bytes  | meaning, for each term of a block              |
//! |--------|------------------------------------------------|
//! | n      | the term, prefix-coded within the block        |
//! | varint | how many documents have it, deleted or not     |
//! | varint | the length of its postings                     |
//!
//! A packed array has, for each block, where its postings start and where it starts, and last where the
//! last block ends. A term's ordinal is its place in the field.

mod index;
mod writer;

use std::cmp::Ordering;

pub(crate) use self::index::BlockIndex;
pub(crate) use self::writer::DictionaryWriter;
use super::packed::PackedArray;
use super::postings::{Postings, Shape};
use crate::codec::{prefix, varint};
use crate::error::{Error, Result};
use crate::simd::prefetch;
use crate::storage::{CheckedFile, Span};

const BLOCK_TERMS: u32 = 32;
/// About a block of words, or the tables of a rare word's postings.
const ANTICIPATED_BYTES: usize = 320;

#[derive(Debug)]
pub(crate) struct DictionaryData {
    pub terms: u32,
    pub offsets: PackedArray,
    pub index: BlockIndex,
}

impl DictionaryData {
    /// With the postings.
    pub(crate) fn bytes(&self, file: &CheckedFile) -> Result<u64> {
        let index = if let BlockIndex::Fst(span) = self.index { span.len } else { 0 };
        Ok(self.offsets.bytes_with_targets(file)?.saturating_add(index))
    }

    pub(crate) fn fits(&self, file: &CheckedFile) -> bool {
        self.offsets.holds(2 * u64::from(self.terms.div_ceil(BLOCK_TERMS)) + 1, file)
    }
}

/// A term in one segment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TermEntry {
    pub ord: u32,
    /// Deleted documents count.
    pub doc_freq: u32,
    pub(crate) postings: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Dictionary<'a> {
    pub file: &'a CheckedFile,
    data: &'a DictionaryData,
    shape: Shape,
}

/// What is left of a block.
#[derive(Clone, Default)]
struct Entries<'a> {
    bytes: &'a [u8],
    ord: u32,
    postings_at: u64,
}

impl Entries<'_> {
    /// Reads what follows a term.
    #[inline(always)]
    fn entry(&mut self) -> Option<TermEntry> {
        let (doc_freq, len) = varint::read_two(&mut self.bytes)?;
        let postings = Span { start: self.postings_at, len };
        let entry = TermEntry { ord: self.ord, doc_freq: doc_freq.try_into().ok()?, postings };
        (self.ord, self.postings_at) = (self.ord.checked_add(1)?, postings.start.checked_add(postings.len)?);
        Some(entry)
    }
}

impl<'a> Dictionary<'a> {
    pub fn new(file: &'a CheckedFile, data: &'a DictionaryData, shape: Shape) -> Self {
        Self { file, data, shape }
    }

    pub fn len(&self) -> u32 {
        self.data.terms
    }

    pub fn get(&self, term: &[u8]) -> Result<Option<TermEntry>> {
        Ok(self.search(term)?.ok())
    }

    /// The term's entry, or else the number of terms before it.
    pub fn search(&self, term: &[u8]) -> Result<Result<TermEntry, u32>> {
        self.approach(term)?.search(term)
    }

    /// The first half of a search. Whoever has several dictionaries does it in all of them before the second, and so
    /// waits for their memory only once.
    pub fn approach(&self, term: &[u8]) -> Result<Approach<'a>> {
        let entries =
            if self.len() == 0 { Entries::default() } else { self.block(self.data.index.find(self, term)?)? };
        prefetch(&entries.bytes[..entries.bytes.len().min(ANTICIPATED_BYTES)]);
        Ok(Approach { dictionary: *self, entries })
    }

    /// The term with this ordinal. For many ascending ones, [`TermCursor::term_at`] is quicker.
    pub fn term(&self, ord: u32) -> Result<String> {
        Ok(self.cursor().term_at(ord)?.to_owned())
    }

    /// How many documents have each term, deleted or not. It is quicker than a cursor, which spells the terms out.
    pub fn doc_freqs(&self) -> Result<Vec<u32>> {
        let mut counts = Vec::new();
        for block in 0..self.blocks() {
            let mut bytes = self.block(block)?.bytes;
            while !bytes.is_empty() {
                let read = prefix::read(&mut bytes).and_then(|_| varint::read_two(&mut bytes));
                counts.push(read.ok_or_else(|| self.unreadable())?.0 as u32);
            }
            if counts.len() != self.len().min((block + 1).saturating_mul(BLOCK_TERMS)) as usize {
                return Err(self.unreadable());
            }
        }
        Ok(counts)
    }

    /// Stands before the first term.
    pub fn cursor(&self) -> TermCursor<'a> {
        TermCursor { dictionary: *self, entries: Entries::default(), term: Vec::new(), shared: 0 }
    }

    pub fn postings(&self, entry: &TermEntry) -> Result<Postings<'a>> {
        Postings::open(self.file, entry.postings, entry.doc_freq, self.shape, false)
    }

    #[inline(always)]
    pub fn postings_with_positions(&self, entry: &TermEntry) -> Result<Postings<'a>> {
        Postings::open(self.file, entry.postings, entry.doc_freq, self.shape, true)
    }

    fn blocks(&self) -> u32 {
        self.len().div_ceil(BLOCK_TERMS)
    }

    fn block(&self, block: u32) -> Result<Entries<'a>> {
        let [postings_at, start, end] = self.data.offsets.get_run(self.file, 2 * u64::from(block))?;
        let bytes = self.file.read(Span::between(start, end))?;
        Ok(Entries { bytes, ord: block.wrapping_mul(BLOCK_TERMS), postings_at })
    }

    #[cold]
    fn unreadable(&self) -> Error {
        self.file.corrupt("a term dictionary is unreadable")
    }
}

/// The only block of a dictionary that may have some term.
pub(crate) struct Approach<'a> {
    pub dictionary: Dictionary<'a>,
    entries: Entries<'a>,
}

impl Approach<'_> {
    /// The term's entry. Its postings are likely to be read next, so the processor is asked for their start.
    pub fn get(&self, term: &[u8]) -> Result<Option<TermEntry>> {
        let (file, entry) = (self.dictionary.file, self.search(term)?.ok());
        Ok(entry.inspect(|entry| file.anticipate(entry.postings.part(0, ANTICIPATED_BYTES as u64))))
    }

    fn search(&self, term: &[u8]) -> Result<Result<TermEntry, u32>> {
        let (dictionary, mut entries) = (&self.dictionary, self.entries.clone());
        // Every term so far is less than `term`, and the last shares this much with it.
        let mut matched = 0;
        while !entries.bytes.is_empty() {
            let read = prefix::read(&mut entries.bytes).and_then(|key| Some((key, entries.entry()?)));
            let ((shared, suffix), entry) = read.ok_or_else(|| dictionary.unreadable())?;
            if shared < matched {
                return Ok(Err(entry.ord));
            }
            if shared == matched {
                let common = prefix::shared_length(suffix, &term[matched..]);
                matched += common;
                match suffix.get(common).cmp(&term.get(matched)) {
                    Ordering::Less => {}
                    Ordering::Equal => return Ok(Ok(entry)),
                    Ordering::Greater => return Ok(Err(entry.ord)),
                }
            }
        }
        Ok(Err(entries.ord))
    }
}

/// Walks the terms in order.
pub(crate) struct TermCursor<'a> {
    dictionary: Dictionary<'a>,
    entries: Entries<'a>,
    term: Vec<u8>,
    shared: usize,
}

impl TermCursor<'_> {
    #[inline]
    pub fn advance(&mut self) -> Result<Option<TermEntry>> {
        if self.entries.ord >= self.dictionary.len() {
            return Ok(None);
        }
        if self.entries.ord.is_multiple_of(BLOCK_TERMS) {
            self.entries = self.dictionary.block(self.entries.ord / BLOCK_TERMS)?;
        }
        let shared = prefix::read_into(&mut self.entries.bytes, &mut self.term);
        let (shared, entry) = shared.zip(self.entries.entry()).ok_or_else(|| self.dictionary.unreadable())?;
        self.shared = shared;
        Ok(Some(entry))
    }

    /// The term that [`Self::advance`] last returned.
    #[inline]
    pub fn term(&self) -> &[u8] {
        &self.term
    }

    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.term).map_err(|_| self.dictionary.unreadable())
    }

    /// The term begins with at least this many bytes of the one before.
    pub fn shared(&self) -> usize {
        self.shared
    }

    /// Stands before the first term that is not less than `term`, and never goes back.
    pub fn seek(&mut self, term: &[u8]) -> Result<()> {
        let ord = self.dictionary.search(term)?.map_or_else(|ord| ord, |entry| entry.ord);
        self.stand_before(ord.max(self.entries.ord))
    }

    /// Moves to the term with this ordinal.
    pub fn entry_at(&mut self, ord: u32) -> Result<TermEntry> {
        self.stand_before(ord)?;
        self.advance()?.ok_or_else(|| self.dictionary.unreadable())
    }

    pub fn term_at(&mut self, ord: u32) -> Result<&str> {
        if ord.checked_add(1) != Some(self.entries.ord) {
            self.entry_at(ord)?;
        }
        self.text()
    }

    fn stand_before(&mut self, ord: u32) -> Result<()> {
        let first_of_block = ord / BLOCK_TERMS * BLOCK_TERMS;
        if !(first_of_block..=ord).contains(&self.entries.ord) {
            self.entries.ord = first_of_block;
        }
        while self.entries.ord < ord && self.advance()?.is_some() {}
        Ok(())
    }
}
