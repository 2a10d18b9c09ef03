//! Writes a field of whole terms, from new documents or from other segments.
//!
//! Ordinals are known only once the terms are in order, so the column is made last, by turning the postings
//! around.

use std::ops::Range;

use super::TermsData;
use super::grams::GramsWriter;
use crate::bm25::FieldTotals;
use crate::error::Result;
use crate::fields::inverted::{self, Inverter, PostingsWriter, TermSink, TermTable, TokenLogs};
use crate::fields::{DocMap, Merged, NewDoc, Output, Workspace};
use crate::numbering::DocId;
use crate::storage::{Scratch, Spill};
use crate::structures::{ColumnWriter, group_by_key};

pub(crate) struct TermsBuilder {
    with_grams: bool,
    terms: TermTable,
    logs: TokenLogs,
}

impl TermsBuilder {
    pub(in crate::fields) fn new(with_grams: bool) -> Self {
        Self { with_grams, terms: TermTable::default(), logs: TokenLogs::default() }
    }

    pub(in crate::fields) fn heap_bytes(&self) -> usize {
        self.terms.heap_bytes() + self.logs.heap_bytes()
    }

    /// The term is a range of `buffer`, which lets the table read a whole word past its end.
    #[inline(always)]
    pub(in crate::fields) fn push(
        &mut self,
        at: NewDoc,
        buffer: &[u8],
        term: Range<usize>,
        workspace: &mut Workspace,
    ) {
        let term = self.terms.intern(buffer, term.start, term.end);
        self.logs.change(at.output, workspace, |log, _| log.push_term(at.doc, term));
    }

    pub(in crate::fields) fn finish(mut self, outputs: &mut [Output]) -> Result<Vec<Option<TermsData>>> {
        let mut inverter = Inverter::new(self.terms);
        let write = |(number, output)| {
            let Some(log) = self.logs.take(number) else { return Ok(None) };
            let mut writer = TermsWriter::new(output, self.with_grams);
            inverter.write(log, &mut writer)?;
            writer.finish()
        };
        outputs.iter_mut().enumerate().map(write).collect()
    }
}

pub(in crate::fields) fn merge(
    inputs: &[Merged<TermsData>],
    with_grams: bool,
    map: &DocMap,
    outputs: &mut [Output],
) -> Result<Vec<Option<TermsData>>> {
    let mut writers: Vec<_> = outputs.iter_mut().map(|output| TermsWriter::new(output, with_grams)).collect();
    let dictionaries: Vec<_> =
        inputs.iter().map(|&(input, terms)| terms.map(|terms| terms.dictionary(input))).collect();
    inverted::merge(&dictionaries, map, &mut writers)?;
    writers.into_iter().map(TermsWriter::finish).collect()
}

struct TermsWriter<'a> {
    postings: PostingsWriter<'a>,
    /// Each document with each ordinal that it has, by ordinal.
    pairs: Scratch<[u32; 2]>,
    grams: Option<GramsWriter>,
}

impl<'a> TermsWriter<'a> {
    fn new(output: &'a mut Output, with_grams: bool) -> Self {
        Self {
            pairs: Scratch::new(&output.file.spill()),
            postings: PostingsWriter::new(output),
            grams: with_grams.then(GramsWriter::default),
        }
    }

    fn finish(mut self) -> Result<Option<TermsData>> {
        if self.pairs.is_empty() {
            return Ok(None);
        }
        let docs = self.postings.docs;
        let (terms, file) = self.postings.finish()?;
        let (column, totals) = by_document(self.pairs.items()?, docs, &file.spill());
        let grams = self.grams.map(|grams| grams.finish(file)).transpose()?;
        Ok(Some(TermsData { terms, column: column.finish(docs, file)?, totals, grams }))
    }
}

impl TermSink for TermsWriter<'_> {
    const HAS_POSITIONS: bool = false;

    #[inline(always)]
    fn is_between_terms(&self) -> bool {
        self.postings.encoder.doc_freq() == 0
    }

    #[inline(always)]
    fn push(&mut self, doc: DocId, _gaps: impl ExactSizeIterator<Item = u32>) {
        self.postings.encoder.push_keyword(doc);
    }

    fn end_term(&mut self, term: &[u8]) -> Result<()> {
        let ordinal = self.postings.ordinal();
        self.postings.encoder.docs()?.iter().for_each(|doc| self.pairs.push([doc.0, ordinal]));
        self.grams.iter_mut().for_each(|grams| grams.push(term));
        self.postings.end_term(term, None)
    }
}

/// Each document's ordinals stay ascending.
fn by_document(pairs: &[[u32; 2]], docs: u32, spill: &Spill) -> (ColumnWriter, FieldTotals) {
    let (mut column, mut totals) = (ColumnWriter::new(spill), FieldTotals::default());
    let pairs = pairs.iter().map(|&[doc, ordinal]| (doc as usize, ordinal));
    group_by_key(docs as usize, pairs, spill, |doc, ordinals| {
        ordinals.iter().for_each(|&ordinal| column.push(DocId(doc as u32), ordinal.into()));
        totals.count(ordinals.len() as u64);
    });
    (column, totals)
}
