//! Vectors: a row of numbers for each document that has one, and short [`codes`] by which a search skips most rows.

mod codes;
mod write;

use std::ops::Range;

pub(crate) use self::codes::{Coded, CodedQuery};
use self::codes::{Coder, FACTS_BYTES, row_bytes};
pub(crate) use self::write::VectorsBuilder;
pub(super) use self::write::merge;
use super::Input;
use crate::codec::doc_set::{DocSet, docs_in, within};
use crate::error::Result;
use crate::mapping::{MAX_DIMENSIONS, VectorType};
use crate::numbering::DocId;
use crate::storage::{CheckedFile, Span};

#[derive(Debug)]
pub(crate) struct VectorsData {
    pub rows: u32,
    /// The numbers of each row.
    pub length: u32,
    /// Whether they are signed bytes, and not floats.
    pub of_bytes: bool,
    /// Each row's document in four bytes, ascending. `None` if every document has a row.
    pub holders: Option<Span>,
    pub values: Span,
    pub codes: Option<CodesData>,
}

#[derive(Debug)]
pub(crate) struct CodesData {
    pub coded: Coded,
    pub mean: Span,
    pub rows: Span,
    pub facts: Span,
}

/// One field of one segment, opened.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<'a> {
    data: &'a VectorsData,
    file: &'a CheckedFile,
    holders: Option<&'a [[u8; 4]]>,
    docs: u32,
}

/// The codes of all its rows.
pub(crate) struct Codes<'a> {
    pub mean: Vec<f32>,
    pub rows: &'a [u8],
    pub facts: &'a [[u8; FACTS_BYTES]],
}

impl VectorsData {
    fn row_len(&self) -> u64 {
        u64::from(self.length) * if self.of_bytes { 1 } else { 4 }
    }

    pub(super) fn fits(&self, input: Input) -> bool {
        let holds = |span: Span, bytes: u64| span.len == bytes && input.file.peek(span).is_ok();
        let (rows, length) = (u64::from(self.rows), u64::from(self.length));
        (1..=MAX_DIMENSIONS).contains(&self.length)
            && self.holders.map_or(self.rows == input.docs, |holders| holds(holders, 4 * rows))
            && holds(self.values, rows * self.row_len())
            && self.codes.as_ref().is_none_or(|codes| {
                holds(codes.mean, 4 * length)
                    && holds(codes.rows, rows * row_bytes(length as usize) as u64)
                    && holds(codes.facts, rows * FACTS_BYTES as u64)
            })
    }

    pub(super) fn bytes(&self) -> u64 {
        let codes = self.codes.iter().flat_map(|codes| [codes.mean, codes.rows, codes.facts]);
        codes.chain(self.holders).chain([self.values]).map(|span| span.len).sum()
    }

    pub fn open<'a>(&'a self, input: Input<'a>) -> Result<Vectors<'a>> {
        let holders =
            self.holders.map(|span| input.file.read(span)).transpose()?.map(|bytes| bytes.as_chunks().0);
        Ok(Vectors { data: self, file: input.file, holders, docs: input.docs })
    }

    pub(super) fn for_each_present(&self, input: Input, visit: impl FnMut(DocId)) -> Result<()> {
        self.open(input).map(|vectors| (0..self.rows).map(|row| vectors.doc_of(row)).for_each(visit))
    }

    /// Codes that are not those of their vectors would hide hits.
    pub(super) fn check(&self, input: Input) -> Result<()> {
        let (vectors, mut vector) = (self.open(input)?, Vec::new());
        let holders = vectors.holders.into_iter().flatten().map(|&doc| u32::from_le_bytes(doc));
        let is_in_order = holders.chain([input.docs]).is_sorted_by(|a, b| a < b);
        input.file.ensure(is_in_order, "the documents of its vectors are out of order")?;
        let Some(stored) = &self.codes else { return input.file.read(self.values).map(drop) };
        let Codes { mean, rows, facts } = stored.read(input.file)?;
        let mut codes = vec![0; row_bytes(mean.len())];
        let mut coder = Coder::new(stored.coded, mean);
        for (row, (stored, facts)) in (0..).zip(rows.chunks(codes.len()).zip(facts)) {
            vectors.read(row, &mut vector)?;
            let agrees = coder.code(&vector, &mut codes).map(f32::to_le_bytes).as_flattened() == facts;
            input.file.ensure(agrees && codes == stored, "a vector's codes are not its own")?;
        }
        Ok(())
    }
}

impl CodesData {
    fn read<'a>(&self, file: &'a CheckedFile) -> Result<Codes<'a>> {
        let (mean, rows) = (floats(file.read(self.mean)?).collect(), file.read(self.rows)?);
        Ok(Codes { mean, rows, facts: file.read(self.facts)?.as_chunks().0 })
    }
}

impl<'a> Vectors<'a> {
    pub fn rows(&self) -> u32 {
        self.data.rows
    }

    /// Reports damage unless the rows are as the mapping says.
    pub fn of_type(self, kind: &VectorType) -> Result<Self> {
        let length = self.data.length as usize;
        let coded = self.data.codes.as_ref().map(|codes| codes.coded);
        let agrees = (Some(length), self.data.of_bytes, coded)
            == (kind.length, kind.of_bytes, Coded::of(kind, length));
        self.file.ensure(agrees, "its vectors are not of their mapping's type").map(|()| self)
    }

    pub fn codes(&self) -> Result<Option<Codes<'a>>> {
        self.data.codes.as_ref().map(|codes| codes.read(self.file)).transpose()
    }

    /// It is one of the segment's, whatever a forged file says.
    #[inline]
    pub fn doc_of(&self, row: u32) -> DocId {
        DocId(
            self.holders.map_or(row, |holders| u32::from_le_bytes(holders[row as usize]).min(self.docs - 1)),
        )
    }

    pub fn row_of(&self, doc: DocId) -> Option<u32> {
        let Some(holders) = self.holders else { return Some(doc.0).filter(|&row| row < self.rows()) };
        holders.binary_search_by_key(&doc.0, |&holder| u32::from_le_bytes(holder)).ok().map(|row| row as u32)
    }

    /// Appends those of some rows whose documents are in a set. The rows start at a multiple of 64.
    pub fn rows_among(&self, rows: Range<u32>, set: &DocSet, out: &mut Vec<u32>) {
        if self.holders.is_some() {
            return out.extend(rows.filter(|&row| set.contains(self.doc_of(row))));
        }
        let docs = DocId(rows.start)..DocId(rows.end);
        for (first, &word) in rows.step_by(64).zip(&set.words()[docs.start.index() / 64..]) {
            match word & within(DocId(first), &docs) {
                u64::MAX => out.extend(first..first + 64),
                some => out.extend(docs_in(some, DocId(first)).map(|doc| doc.0)),
            }
        }
    }

    /// Replaces `out` with a row's numbers.
    pub fn read(&self, row: u32, out: &mut Vec<f32>) -> Result<()> {
        let len = self.data.row_len();
        let bytes = self.file.read(self.data.values.part(u64::from(row) * len, len))?;
        out.clear();
        if self.data.of_bytes {
            out.extend(bytes.iter().map(|&byte| f32::from(byte.cast_signed())));
        } else {
            out.extend(floats(bytes));
        }
        Ok(())
    }
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float))
}
