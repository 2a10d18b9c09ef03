//! Writes one text or keyword field of a segment, term by term in byte order.

use super::DocId;
use super::column::ColumnWriter;
use super::contents::{FieldData, TextData};
use super::dictionary::DictionaryWriter;
use super::lengths::LengthsWriter;
use super::postings::{Encoder, Scoring};
use crate::bm25::{FieldTotals, ImpactBasis};
use crate::error::Result;
use crate::simd::dispatch;
use crate::storage::FileWriter;

pub(crate) struct TermsWriter<'a> {
    file: &'a mut FileWriter,
    fields: &'a mut Vec<(String, FieldData)>,
    docs: u32,
    dictionary: DictionaryWriter,
    encoder: Encoder,
    kind: Kind,
}

enum Kind {
    Text {
        lengths: LengthsWriter,
        basis: ImpactBasis,
        factors: Box<[f32; 256]>,
    },
    /// Each document with each ordinal that it has: the column is these, turned around.
    Keyword {
        pairs: Vec<(DocId, u32)>,
    },
}

impl<'a> TermsWriter<'a> {
    /// A text field has its lengths and BM25's `b`.
    pub(super) fn new(
        file: &'a mut FileWriter,
        fields: &'a mut Vec<(String, FieldData)>,
        docs: u32,
        text: Option<(LengthsWriter, f32)>,
    ) -> Self {
        let kind = text.map_or(Kind::Keyword { pairs: Vec::new() }, |(lengths, b)| {
            let basis = ImpactBasis { b, average_length: lengths.totals.average_length() };
            Kind::Text { lengths, basis, factors: Box::new(basis.factors()) }
        });
        Self {
            dictionary: DictionaryWriter::new(file),
            file,
            fields,
            docs,
            encoder: Encoder::default(),
            kind,
        }
    }

    /// Whether the current term has no document yet.
    #[inline(always)]
    pub fn is_between_terms(&self) -> bool {
        self.encoder.docs().is_empty()
    }

    /// Adds a later document to the current term of a keyword field.
    #[inline(always)]
    pub fn push_keyword(&mut self, doc: DocId) {
        self.encoder.push_keyword(doc);
    }

    /// Adds a later document to the current term, with its first position and the gaps to the others.
    #[inline(always)]
    pub fn push_text(&mut self, doc: DocId, gaps: impl ExactSizeIterator<Item = u32>) {
        self.encoder.push_text(doc, gaps);
    }

    /// Names the term of the documents just added, of which there is at least one.
    pub fn end_term(&mut self, term: &[u8]) -> Result<()> {
        let doc_freq = self.encoder.docs().len() as u32;
        let scoring = match &mut self.kind {
            Kind::Text { lengths, factors, .. } => Some(Scoring { norms: &lengths.norms, factors }),
            Kind::Keyword { pairs } => {
                pairs.extend(self.encoder.docs().iter().map(|&doc| (doc, self.dictionary.len())));
                None
            }
        };
        let len = dispatch(
            #[inline(always)]
            || self.encoder.finish(self.docs, scoring, self.file),
        )?;
        self.dictionary.push(term, doc_freq, len, self.file)
    }

    pub fn finish(self, name: &str) -> Result<()> {
        let data = match self.kind {
            Kind::Text { lengths, .. } if lengths.is_empty() => return Ok(()),
            Kind::Keyword { pairs } if pairs.is_empty() => return Ok(()),
            Kind::Text { lengths, basis, .. } => {
                let (terms, totals) = (self.dictionary.finish(self.file)?, lengths.totals);
                FieldData::Text(TextData {
                    terms,
                    lengths: lengths.finish(self.docs, self.file)?,
                    totals,
                    basis,
                })
            }
            Kind::Keyword { pairs } => {
                let terms = self.dictionary.finish(self.file)?;
                let (column, totals) = by_document(&pairs, self.docs);
                FieldData::Keyword { terms, column: column.finish(self.docs, self.file)?, totals }
            }
        };
        self.fields.push((name.to_owned(), data));
        Ok(())
    }
}

/// A counting sort, which keeps each document's ordinals ascending.
fn by_document(pairs: &[(DocId, u32)], docs: u32) -> (ColumnWriter, FieldTotals) {
    let mut ends = vec![0usize; docs as usize + 1];
    pairs.iter().for_each(|&(doc, _)| ends[doc as usize + 1] += 1);
    (0..docs as usize).for_each(|doc| ends[doc + 1] += ends[doc]);
    let mut ords = vec![0; pairs.len()];
    for &(doc, ord) in pairs {
        ords[ends[doc as usize]] = ord;
        ends[doc as usize] += 1;
    }
    let (mut column, mut totals, mut start) = (ColumnWriter::default(), FieldTotals::default(), 0);
    for (doc, &end) in (0..docs).zip(&ends) {
        ords[start..end].iter().for_each(|&ord| column.push(doc, ord.into()));
        totals.count((end - start) as u64);
        start = end;
    }
    (column, totals)
}
