//! Each document's values in one field: number keys, or the ordinals of keywords.
//!
//! One packed array has all values, by document and ascending within each. Unless every document has
//! exactly one, a second array says where each document's values start, and ends with their count.

use std::ops::Range;

use super::packed::{self, Packed, PackedArray, PackedWriter};
use crate::codec::bits;
use crate::codec::number::widen;
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::simd::{between, dispatch};
use crate::storage::{CheckedFile, FileWriter};

/// The documents that share a least and a greatest value.
pub(crate) const COLUMN_BLOCK: usize = packed::BLOCK;

#[derive(Default)]
pub(crate) struct ColumnWriter {
    values: PackedWriter,
    starts: Option<PackedWriter>,
    /// The document after the last one that has a value.
    next: DocId,
}

impl ColumnWriter {
    /// Adds a value of the last document or of a later one.
    #[inline]
    pub fn push(&mut self, doc: DocId, value: u64) {
        if self.starts.is_some() || doc != self.next {
            self.start_documents(doc + 1);
        }
        self.next = doc + 1;
        self.values.push(value);
    }

    pub fn is_empty(&self) -> bool {
        self.values.len() == 0
    }

    fn start_documents(&mut self, end: DocId) {
        let starts = self.starts.get_or_insert_with(|| (0..self.next.0.into()).collect());
        (self.next..end).docs().for_each(|_| starts.push(self.values.len()));
    }

    pub(crate) fn finish(mut self, docs: u32, file: &mut FileWriter) -> Result<ColumnData> {
        if self.starts.is_some() || DocId(docs) != self.next {
            self.start_documents(DocId(docs) + 1);
        }
        let starts = self.starts.map(|starts| starts.finish(file)).transpose()?;
        Ok(ColumnData { values: self.values.finish(file)?, starts })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ColumnData {
    pub values: PackedArray,
    pub starts: Option<PackedArray>,
}

impl ColumnData {
    /// With `widened`, integer keys are read as the keys of the same numbers in a `double` field.
    pub(crate) fn load<'a>(&self, file: &'a CheckedFile, widened: bool) -> Result<Column<'a>> {
        let starts = self.starts.map(|starts| starts.load(file)).transpose()?;
        Ok(Column { values: self.values.load(file)?, starts, widened })
    }

    /// Where one document's values are, without checking the rest of the column.
    pub(crate) fn indexes(&self, file: &CheckedFile, doc: DocId) -> Result<Range<u64>> {
        let doc = u64::from(doc.0);
        let Some(starts) = &self.starts else { return Ok(doc..doc + 1) };
        Ok(starts.get(file, doc)?..starts.get(file, doc + 1)?)
    }

    pub(crate) fn first(&self, file: &CheckedFile, doc: DocId) -> Result<Option<u64>> {
        self.indexes(file, doc)?.next().map(|index| self.values.get(file, index)).transpose()
    }

    pub(crate) fn fits(&self, docs: u32, file: &CheckedFile) -> bool {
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
        self.indexes(doc.alone()).map(|index| self.convert(self.values.get(index)))
    }

    /// Whether a document has a value from `least` to `greatest`.
    #[inline(always)]
    pub fn has_in(&self, doc: DocId, least: u64, greatest: u64) -> bool {
        let Range { start: mut low, end } = self.indexes(doc.alone());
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

    /// Visits a document for each of its values that lies between two keys and that `narrow` keeps. That is handed
    /// 64 values with the bits of those between the keys, and returns some of the bits.
    ///
    /// It scans the values a block at a time, and works out whose they are only for those that it finds. So it is
    /// as fast where documents have several values, or none.
    #[inline(always)]
    pub fn find(
        &self,
        docs: Range<DocId>,
        (least, greatest): (u64, u64),
        narrow: impl Fn(&[u64; 64], u64) -> u64,
        mut visit: impl FnMut(DocId),
    ) {
        let (indexes, mut doc, mut keys) = (self.indexes(docs.clone()), docs.start, [0; COLUMN_BLOCK]);
        for block in indexes.start / COLUMN_BLOCK..indexes.end.div_ceil(COLUMN_BLOCK) {
            let first = block * COLUMN_BLOCK;
            let bounds = self
                .values
                .bounds(first..first + 1)
                .map(|(low, high)| (self.convert(low), self.convert(high)));
            if bounds.is_none_or(|(low, high)| low.max(least) > high.min(greatest)) {
                continue;
            }
            self.decode(block, &mut keys);
            for (keys, first) in keys.as_chunks().0.iter().zip((first..).step_by(64)) {
                let found = narrow(keys, between(keys, least, greatest));
                for index in bits::ones(found, 0).map(|at| first + at as usize) {
                    if indexes.contains(&index) {
                        doc = self.owner(index, doc..docs.end);
                        visit(doc);
                    }
                }
            }
        }
    }

    /// Which of these documents has the value at an index. It is found soonest near their start.
    #[inline(always)]
    fn owner(&self, index: usize, docs: Range<DocId>) -> DocId {
        let Some(starts) = &self.starts else { return DocId(index as u32) };
        let is_reached = |doc: usize| doc < docs.end.index() && starts.get(doc) <= index as u64;
        let (mut doc, mut step) = (docs.start.index(), 1);
        while is_reached(doc + step) {
            (doc, step) = (doc + step, 2 * step);
        }
        while step > 1 {
            step /= 2;
            doc += if is_reached(doc + step) { step } else { 0 };
        }
        DocId(doc as u32)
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
                    let block = first.index() / COLUMN_BLOCK;
                    let is_in_block = |doc: &DocId| doc.index() / COLUMN_BLOCK == block;
                    if self.is_single() && rest.get(DECODE_FROM).is_some_and(is_in_block) {
                        let end = rest[..rest.len().min(COLUMN_BLOCK)].partition_point(is_in_block).max(1);
                        self.decode(block, &mut decoded);
                        // A document may come twice, so 256 of them need not be the whole block.
                        let strays = || (0..).zip(&rest[..end]).fold(0, |bits, (at, doc)| bits | at ^ doc.0);
                        if end == COLUMN_BLOCK && (strays() as usize).is_multiple_of(COLUMN_BLOCK) {
                            out.extend_from_slice(&decoded);
                        } else {
                            out.extend(rest[..end].iter().map(|&doc| decoded[doc.index() % COLUMN_BLOCK]));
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
        let (start, end) = (docs.start.index(), docs.end.index());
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
