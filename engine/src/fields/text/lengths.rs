//! Each document's length in a text field: a norm byte for scoring, and the exact count for statistics.
//!
//! Norms are one byte per document, or a packed array if few documents have the field. A second packed
//! array has 0 for a document without the field, and else 1 + its tokens − the length of its norm.

use std::sync::OnceLock;

use crate::bm25::FieldTotals;
use crate::codec::norm;
use crate::error::Result;
use crate::numbering::DocId;
use crate::storage::{CheckedFile, FileWriter, Scratch, Span, Spill};
use crate::structures::packed::{PackedArray, PackedWriter};

/// Norms are packed if fewer than one document in this many has the field.
const SPARSE_FRACTION: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Length {
    /// Of the positions that have a token: tokens that share one count once.
    pub norm: u8,
    pub tokens: u32,
}

#[derive(Default)]
pub(super) struct LengthsWriter {
    pub(super) norms: Scratch<u8>,
    remainders: PackedWriter,
    pub(super) totals: FieldTotals,
    present: u64,
}

impl LengthsWriter {
    pub fn new(spill: &Spill) -> Self {
        Self { norms: Scratch::new(spill), remainders: PackedWriter::new(spill), ..Self::default() }
    }

    /// Adds the length of a document after the last.
    #[inline]
    pub fn push(&mut self, doc: DocId, length: Length) {
        self.skip_to(doc);
        self.norms.push(length.norm);
        self.remainders.push(1 + u64::from(length.tokens.saturating_sub(norm::decode(length.norm))));
        self.totals.count(length.tokens.into());
        self.present += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.present == 0
    }

    #[inline]
    fn skip_to(&mut self, doc: DocId) {
        for _ in self.norms.len()..doc.index() {
            self.norms.push(0);
            self.remainders.push(0);
        }
    }

    pub(super) fn finish(mut self, docs: u32, file: &mut FileWriter) -> Result<LengthsData> {
        self.skip_to(DocId(docs));
        let norms = if self.present * SPARSE_FRACTION < docs.into() {
            let mut packed = self.remainders.sibling();
            packed.extend(self.norms.items()?.iter().map(|&norm| norm.into()));
            NormsData::Packed(packed.finish(file)?)
        } else {
            NormsData::Bytes(file.write(self.norms.items()?)?)
        };
        Ok(LengthsData::new(norms, self.remainders.finish(file)?))
    }
}

#[derive(Debug)]
pub(crate) struct LengthsData {
    pub norms: NormsData,
    pub remainders: PackedArray,
    /// Packed norms as bytes, once a search has needed them.
    unpacked: OnceLock<Box<[u8]>>,
}

impl LengthsData {
    pub fn bytes(&self) -> u64 {
        self.remainders.bytes().saturating_add(match &self.norms {
            NormsData::Bytes(span) => span.len,
            NormsData::Packed(array) => array.bytes(),
        })
    }
}

#[derive(Debug)]
pub(crate) enum NormsData {
    Bytes(Span),
    Packed(PackedArray),
}

#[derive(Clone, Copy)]
pub(crate) struct Norms<'a>(&'a [u8]);

impl Norms<'_> {
    /// A keyword field has no norms: each document counts as one token long.
    pub const NONE: Self = Self(&[]);

    #[inline(always)]
    pub fn get(&self, doc: DocId) -> u8 {
        self.0.get(doc.index()).copied().unwrap_or(1)
    }

    /// Gives each document the entry for its norm.
    #[inline(always)]
    pub fn look_up(&self, docs: &[DocId], table: &[f32; 256], out: &mut [f32]) {
        crate::simd::look_up_bytes(bytemuck::cast_slice(docs), (self.0, 1), table, out);
    }
}

impl LengthsData {
    pub fn new(norms: NormsData, remainders: PackedArray) -> Self {
        Self { norms, remainders, unpacked: OnceLock::new() }
    }

    pub(super) fn norms<'a>(&'a self, file: &'a CheckedFile) -> Result<Norms<'a>> {
        match &self.norms {
            NormsData::Bytes(span) => file.read(*span).map(Norms),
            NormsData::Packed(norms) => {
                let norms = norms.load(file)?;
                let unpack = || (0..norms.len).map(|index| norms.get(index) as u8).collect();
                Ok(Norms(self.unpacked.get_or_init(unpack)))
            }
        }
    }

    /// Norms that hold only for the documents that `few` lists, so that a rare term does not pay for
    /// checking all of them.
    pub(super) fn norms_of<'a>(
        &'a self,
        file: &'a CheckedFile,
        few: impl FnOnce() -> Vec<DocId>,
    ) -> Result<Norms<'a>> {
        match self.norms {
            NormsData::Bytes(span) if !file.is_verified(span) => {
                few().into_iter().try_for_each(|doc| file.read(span.part(doc.0.into(), 1)).map(drop))?;
                file.peek(span).map(Norms)
            }
            _ => self.norms(file),
        }
    }

    /// Gives each document's length, or `None` if it lacks the field. An empty string has a length.
    pub(super) fn load<'a>(&'a self, file: &'a CheckedFile) -> Result<impl Fn(DocId) -> Option<Length> + 'a> {
        let remainders = self.remainders.load(file)?;
        let (bytes, packed) = match &self.norms {
            NormsData::Bytes(span) => (Norms(file.read(*span)?), None),
            NormsData::Packed(norms) => (Norms::NONE, Some(norms.load(file)?)),
        };
        Ok(move |doc: DocId| {
            let remainder = remainders.get(doc.index()).checked_sub(1)?;
            let norm = packed.map_or_else(|| bytes.get(doc), |norms| norms.get(doc.index()) as u8);
            Some(Length { norm, tokens: norm::decode(norm).saturating_add(remainder as u32) })
        })
    }

    pub(super) fn fits(&self, docs: u32, file: &CheckedFile) -> bool {
        self.remainders.holds(docs.into(), file)
            && match &self.norms {
                NormsData::Bytes(span) => span.len == u64::from(docs),
                NormsData::Packed(norms) => norms.holds(docs.into(), file),
            }
    }
}
