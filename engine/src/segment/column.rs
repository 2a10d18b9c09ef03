//! Each document's values in one field: number keys, or the ordinals of keywords.
//!
//! One packed array has all values, by document and ascending within each. Unless every document has
//! exactly one, a second array says where each document's values start, and ends with their count.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::DocId;
use super::packed::{self, Packed, PackedArray, PackedWriter};
use crate::codec::number::widen;
use crate::error::Result;
use crate::simd::dispatch;
use crate::storage::{CheckedFile, FileWriter};

/// The documents that share a least and a greatest value.
pub(crate) const COLUMN_BLOCK: usize = packed::BLOCK;

#[derive(Default)]
pub(crate) struct ColumnWriter {
    values: PackedWriter,
    starts: Option<PackedWriter>,
    docs: DocId,
}

impl ColumnWriter {
    /// Adds a value of the last document or of a later one.
    #[inline]
    pub fn push(&mut self, doc: DocId, value: u64) {
        if self.starts.is_some() || doc != self.docs {
            self.start_documents(doc + 1);
        }
        self.docs = doc + 1;
        self.values.push(value);
    }

    pub fn is_empty(&self) -> bool {
        self.values.len() == 0
    }

    fn start_documents(&mut self, end: DocId) {
        let starts = self.starts.get_or_insert_with(|| (0..self.docs.into()).collect());
        (self.docs..end).for_each(|_| starts.push(self.values.len()));
    }

    pub(super) fn finish(mut self, docs: u32, file: &mut FileWriter) -> Result<ColumnData> {
        if self.starts.is_some() || docs != self.docs {
            self.start_documents(docs + 1);
        }
        let starts = self.starts.map(|starts| starts.finish(file)).transpose()?;
        Ok(ColumnData { values: self.values.finish(file)?, starts })
    }
}

#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct ColumnData {
    values: PackedArray,
    starts: Option<PackedArray>,
}

impl ColumnData {
    /// With `widened`, integer keys are read as the keys of the same numbers in a `double` field.
    pub(super) fn load<'a>(&self, file: &'a CheckedFile, widened: bool) -> Result<Column<'a>> {
        let starts = self.starts.map(|starts| starts.load(file)).transpose()?;
        Ok(Column { values: self.values.load(file)?, starts, widened })
    }

    /// Where one document's values are, without checking the rest of the column.
    pub(super) fn indexes(&self, file: &CheckedFile, doc: DocId) -> Result<Range<u64>> {
        let doc = u64::from(doc);
        let Some(starts) = &self.starts else { return Ok(doc..doc + 1) };
        Ok(starts.get(file, doc)?..starts.get(file, doc + 1)?)
    }

    pub(super) fn first(&self, file: &CheckedFile, doc: DocId) -> Result<Option<u64>> {
        self.indexes(file, doc)?.next().map(|index| self.values.get(file, index)).transpose()
    }

    pub(super) fn fits(&self, docs: u32, file: &CheckedFile) -> bool {
        match &self.starts {
            Some(starts) => {
                starts.holds(u64::from(docs) + 1, file) && self.values.holds(self.values.len, file)
            }
            None => self.values.holds(docs.into(), file),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    values: Packed<'a>,
    starts: Option<Packed<'a>>,
    widened: bool,
}

impl Column<'_> {
    /// Whether every document has exactly one value.
    #[inline(always)]
    pub fn is_single(&self) -> bool {
        self.starts.is_none()
    }

    /// A document's values, ascending. Numbers may repeat; ordinals do not.
    #[inline(always)]
    pub fn values(&self, doc: DocId) -> impl ExactSizeIterator<Item = u64> + DoubleEndedIterator {
        self.indexes(doc..doc.saturating_add(1)).map(|index| self.convert(self.values.get(index)))
    }

    /// Whether a document has a value from `least` to `greatest`.
    #[inline(always)]
    pub fn has_in(&self, doc: DocId, least: u64, greatest: u64) -> bool {
        let Range { start: mut low, end } = self.indexes(doc..doc.saturating_add(1));
        let (mut high, value) = (end, |index| self.convert(self.values.get(index)));
        while low < high {
            let middle = low.midpoint(high);
            if value(middle) < least { low = middle + 1 } else { high = middle }
        }
        low < end && value(low) <= greatest
    }

    /// No value of these documents is outside the two keys. `None` if they have no values.
    #[inline(always)]
    pub fn bounds(&self, docs: Range<DocId>) -> Option<(u64, u64)> {
        let (least, greatest) = self.values.bounds(self.indexes(docs))?;
        Some((self.convert(least), self.convert(greatest)))
    }

    /// The value of each document in a block, of a column that [`Self::is_single`].
    #[inline(always)]
    pub fn decode(&self, block: usize, out: &mut [u64; COLUMN_BLOCK]) {
        self.values.decode(block, out);
        if self.widened {
            *out = out.map(widen);
        }
    }

    /// Replaces `out` with the values of all these ascending documents, in order.
    pub fn gather(&self, docs: &[DocId], out: &mut Vec<u64>) {
        /// From this many documents in a block, decoding all of it beats reading each.
        const DECODE_FROM: usize = COLUMN_BLOCK / 5;
        out.clear();
        dispatch(
            #[inline(always)]
            || {
                let (mut rest, mut decoded) = (docs, [0; COLUMN_BLOCK]);
                while let Some(&first) = rest.first() {
                    let block = first as usize / COLUMN_BLOCK;
                    let is_in_block = |doc: &DocId| *doc as usize / COLUMN_BLOCK == block;
                    if self.is_single() && rest.get(DECODE_FROM).is_some_and(is_in_block) {
                        let end = rest[..rest.len().min(COLUMN_BLOCK)].partition_point(is_in_block).max(1);
                        self.decode(block, &mut decoded);
                        // A document may come twice, so 256 of them need not be the whole block.
                        let strays = || (0..).zip(&rest[..end]).fold(0, |bits, (at, doc)| bits | at ^ doc);
                        if end == COLUMN_BLOCK && (strays() as usize).is_multiple_of(COLUMN_BLOCK) {
                            out.extend_from_slice(&decoded);
                        } else {
                            out.extend(rest[..end].iter().map(|&doc| decoded[doc as usize % COLUMN_BLOCK]));
                        }
                        rest = &rest[end..];
                    } else {
                        self.values(first).for_each(|value| out.push(value));
                        rest = &rest[1..];
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn indexes(&self, docs: Range<DocId>) -> Range<usize> {
        let (start, end) = (docs.start as usize, docs.end as usize);
        let (start, end) = match &self.starts {
            Some(starts) => {
                (starts.get(start) as usize, starts.get(end.min(starts.len.saturating_sub(1))) as usize)
            }
            None => (start, end),
        };
        start..end.min(self.values.len)
    }

    #[inline(always)]
    fn convert(&self, key: u64) -> u64 {
        if self.widened { widen(key) } else { key }
    }
}
