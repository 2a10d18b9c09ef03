//! Each document's values in one field: number keys, or the ordinals of keywords.
//!
//! One packed array has the values by document, ascending within each, under a [`Scale`]. Where a document's are
//! depends on the column's [`Placement`]. In two of the three, a document's number is its value's index, so a block
//! of documents is decoded at once.

mod find;
mod scale;
mod writer;

use std::ops::Range;

pub(crate) use self::scale::Scale;
pub(crate) use self::writer::ColumnWriter;
use super::packed::{self, Packed, PackedArray};
use crate::codec::bits;
use crate::codec::doc_set::StoredDocSet;
use crate::codec::number::widen;
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::simd::dispatch;
use crate::storage::{CheckedFile, Span};

/// The documents that share a least and a greatest value.
pub(crate) const COLUMN_BLOCK: usize = packed::BLOCK;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Placement<Bits = Span, Starts = PackedArray> {
    /// Every document has exactly one value.
    Single,
    /// Every document has one place, and a bit that says whether it holds a value.
    Optional(Bits),
    /// Where each document's values start, and last their count.
    Listed(Starts),
}

#[derive(Clone, Debug)]
pub(crate) struct ColumnData {
    pub values: PackedArray,
    pub placement: Placement,
    pub scale: Scale,
}

impl ColumnData {
    pub(crate) fn bytes(&self) -> u64 {
        self.values.bytes().saturating_add(match self.placement {
            Placement::Single => 0,
            Placement::Optional(bits) => bits.len,
            Placement::Listed(starts) => starts.bytes(),
        })
    }

    /// With `widened`, integer keys are read as the keys of the same numbers in a `double` field.
    pub(crate) fn load<'a>(&self, file: &'a CheckedFile, widened: bool) -> Result<Column<'a>> {
        let placement = match self.placement {
            Placement::Single => Placement::Single,
            Placement::Optional(bits) => Placement::Optional(StoredDocSet::new(file.read(bits)?)),
            Placement::Listed(starts) => Placement::Listed(starts.load(file)?),
        };
        Ok(Column { values: self.values.load(file)?, placement, scale: self.scale, widened })
    }

    /// A document's least value, without checking the rest of the column.
    #[inline]
    pub(crate) fn first(&self, file: &CheckedFile, doc: DocId) -> Result<Option<u64>> {
        let doc = u64::from(doc.0);
        let index = match &self.placement {
            Placement::Single => Some(doc),
            Placement::Optional(bits) => {
                let byte = file.read(bits.part(doc / 8, 1))?;
                (bits::from_bit(byte, doc as usize % 8) & 1 == 1).then_some(doc)
            }
            Placement::Listed(starts) => starts.get_run(file, doc).map(|[start, end]| (start..end).next())?,
        };
        index.map(|index| Ok(self.scale.key(self.values.get(file, index)?))).transpose()
    }

    pub(crate) fn fits(&self, docs: u32, file: &CheckedFile) -> bool {
        let has_one_each = || self.values.holds(docs.into(), file);
        match &self.placement {
            Placement::Single => has_one_each(),
            Placement::Optional(bits) => has_one_each() && bits.len == u64::from(docs.div_ceil(64)) * 8,
            Placement::Listed(starts) => {
                starts.holds(u64::from(docs) + 1, file) && self.values.holds(self.values.len, file)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    values: Packed<'a>,
    placement: Placement<StoredDocSet<'a>, Packed<'a>>,
    scale: Scale,
    widened: bool,
}

impl<'a> Column<'a> {
    /// Whether every document has exactly one value.
    #[inline(always)]
    pub fn is_single(&self) -> bool {
        matches!(self.placement, Placement::Single)
    }

    /// Whether every document has one place, so that [`Self::decode`] and [`Self::gather`] work.
    #[inline(always)]
    pub fn is_aligned(&self) -> bool {
        !matches!(self.placement, Placement::Listed(_))
    }

    /// The documents whose places hold values, for an aligned column in which not all do.
    #[inline(always)]
    pub fn present(&self) -> Option<StoredDocSet<'a>> {
        if let Placement::Optional(present) = self.placement { Some(present) } else { None }
    }

    /// The same for the 64 documents from `first`, in any aligned column.
    #[inline(always)]
    pub fn present_word(&self, first: DocId) -> u64 {
        self.present().map_or(u64::MAX, |present| present.word(first.index() / 64))
    }

    /// A document's values, ascending. Numbers may repeat; ordinals do not.
    #[inline(always)]
    pub fn values(&self, doc: DocId) -> impl ExactSizeIterator<Item = u64> + DoubleEndedIterator {
        self.indexes_of(doc).map(|index| self.key(self.values.get(index)))
    }

    /// One of [`Self::values`].
    pub fn value_at(&self, doc: DocId, place: usize) -> Option<u64> {
        self.indexes_of(doc).nth(place).map(|index| self.key(self.values.get(index)))
    }

    /// Whether a document has a value from `least` to `greatest`.
    #[inline(always)]
    pub fn has_in(&self, doc: DocId, least: u64, greatest: u64) -> bool {
        let Range { start: mut low, end } = self.indexes_of(doc);
        let (mut high, value) = (end, |index| self.key(self.values.get(index)));
        while low < high {
            let middle = low.midpoint(high);
            if value(middle) < least { low = middle + 1 } else { high = middle }
        }
        low < end && value(low) <= greatest
    }

    /// No value of these documents is outside the two keys. With `None` they have no values.
    #[inline(always)]
    pub fn bounds(&self, docs: Range<DocId>) -> Option<(u64, u64)> {
        let (least, greatest) = self.values.bounds(self.indexes(docs))?;
        Some((self.key(least), self.key(greatest)))
    }

    /// What each place of a block holds, in an aligned column. One without a value holds another's.
    #[inline(always)]
    pub fn decode(&self, block: usize, out: &mut [u64; COLUMN_BLOCK]) {
        self.values.decode(block, out);
        self.scale.to_keys(out);
        if self.widened {
            *out = out.map(widen);
        }
    }

    /// Visits those of a segment's documents that have a value.
    pub fn for_each_present(&self, docs: u32, visit: impl FnMut(DocId)) {
        DocId::all(docs).docs().filter(|&doc| self.values(doc).len() > 0).for_each(visit);
    }

    /// Checks that each document's values ascend, within their block's bounds.
    pub fn check(&self, docs: u32, file: &CheckedFile) -> Result<()> {
        DocId::all(docs).docs().try_for_each(|doc| {
            let (least, greatest) = self.bounds(doc.alone()).unwrap_or((1, 0));
            let is_bounded = self.values(doc).all(|value| (least..=greatest).contains(&value));
            file.ensure(is_bounded && self.values(doc).is_sorted(), "a column's values are out of order")
        })
    }

    /// Replaces `out` with what the places of these ascending documents hold, in an aligned column.
    pub fn gather(&self, docs: &[DocId], out: &mut Vec<u64>) {
        /// From this many documents in a block, decoding all of it beats reading each.
        const DECODE_FROM: usize = COLUMN_BLOCK / 5;
        out.resize(docs.len(), 0);
        dispatch(
            #[inline(always)]
            || {
                let (mut done, mut decoded) = (0, [0; COLUMN_BLOCK]);
                while let Some(&first) = docs.get(done) {
                    let (docs, out, block) = (&docs[done..], &mut out[done..], first.index() / COLUMN_BLOCK);
                    let is_in_block = |doc: &DocId| doc.index() / COLUMN_BLOCK == block;
                    if let Some(whole) = out.first_chunk_mut().filter(|_| starts_with_block(docs)) {
                        self.decode(block, whole);
                        done += COLUMN_BLOCK;
                    } else if docs.get(DECODE_FROM).is_some_and(is_in_block) {
                        let count = docs[..docs.len().min(COLUMN_BLOCK)].partition_point(is_in_block).max(1);
                        self.decode(block, &mut decoded);
                        for (key, doc) in out.iter_mut().zip(&docs[..count]) {
                            *key = decoded[doc.index() % COLUMN_BLOCK];
                        }
                        done += count;
                    } else {
                        out[0] = self.key(self.values.get(first.index()));
                        done += 1;
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn indexes_of(&self, doc: DocId) -> Range<usize> {
        match self.placement {
            Placement::Optional(present) => self.indexes(doc..doc + u32::from(present.contains(doc))),
            Placement::Single | Placement::Listed(_) => self.indexes(doc.alone()),
        }
    }

    #[inline(always)]
    fn indexes(&self, docs: Range<DocId>) -> Range<usize> {
        let (start, end) = (docs.start.index(), docs.end.index());
        let (start, end) = match &self.placement {
            Placement::Listed(starts) => {
                (starts.get(start) as usize, starts.get(end.min(starts.len.saturating_sub(1))) as usize)
            }
            Placement::Single | Placement::Optional(_) => (start, end),
        };
        start..end.min(self.values.len)
    }

    #[inline(always)]
    fn key(&self, stored: u64) -> u64 {
        let key = self.scale.key(stored);
        if self.widened { widen(key) } else { key }
    }
}

/// Whether the first documents are those of one whole block, each once.
#[inline(always)]
fn starts_with_block(docs: &[DocId]) -> bool {
    let Some(block) = docs.first_chunk::<COLUMN_BLOCK>() else { return false };
    let first = block[0].round_down(COLUMN_BLOCK as u32).0;
    let strays = || (first..).zip(block).fold(0, |bits, (expected, doc)| bits | expected ^ doc.0);
    block[COLUMN_BLOCK - 1].0 == first + (COLUMN_BLOCK as u32 - 1) && strays() == 0
}
