//! Writes a text field, from new documents or from other segments.
//!
//! The lengths are gathered first, since each block of postings records a score bound that depends on them.

use super::TextData;
use super::lengths::{Length, LengthsWriter};
use crate::bm25::ImpactBasis;
use crate::codec::norm;
use crate::error::Result;
use crate::fields::inverted::{self, Inverter, PostingsWriter, TermSink, TermTable, TokenLog, TokenLogs};
use crate::fields::{DocMap, Merged, NewDoc, Output, Workspace};
use crate::mapping::{Detail, TextField};
use crate::numbering::DocId;
use crate::structures::postings::Scoring;

pub(crate) struct TextBuilder {
    options: TextField,
    terms: TermTable,
    logs: TokenLogs,
    /// Where only a term's presence counts: for each term, the last document that had it.
    last_seen: Vec<Option<NewDoc>>,
}

impl TextBuilder {
    pub(in crate::fields) fn new(options: TextField) -> Self {
        Self { options, terms: TermTable::default(), logs: TokenLogs::default(), last_seen: Vec::new() }
    }

    pub(in crate::fields) fn heap_bytes(&self) -> usize {
        self.terms.heap_bytes() + self.logs.heap_bytes() + size_of_val(&*self.last_seen)
    }

    #[inline(always)]
    pub(in crate::fields) fn push(&mut self, at: NewDoc, text: &str, workspace: &mut Workspace) {
        self.options.analyzer.analyze(text, &mut workspace.tokens);
        if self.options.detail == Detail::Docs {
            return self.push_distinct(at, workspace);
        }
        self.logs.change(at.output, workspace, |log, tokens| {
            log.push_text(at.doc, tokens, self.options.position_gap, &mut self.terms);
        });
    }

    /// Logs each term once for its document. So every frequency is 1, and a length counts distinct terms, as Lucene's does.
    fn push_distinct(&mut self, at: NewDoc, workspace: &mut Workspace) {
        self.logs.change(at.output, workspace, |log, tokens| {
            let terms = tokens
                .spans()
                .iter()
                .map(|span| self.terms.intern(tokens.buffer(), span.from as usize, span.to as usize));
            let is_new = |&term: &u32| {
                self.last_seen.resize(self.last_seen.len().max(term as usize + 1), None);
                self.last_seen[term as usize].replace(at) != Some(at)
            };
            log.push_terms(at.doc, terms.filter(is_new));
        });
    }

    pub(in crate::fields) fn finish(mut self, outputs: &mut [Output]) -> Result<Vec<Option<TextData>>> {
        let mut inverter = Inverter::new(self.terms);
        let write = |(number, output)| {
            let Some(log) = self.logs.take(number) else { return Ok(None) };
            let mut writer =
                TextWriter::new(output, lengths_in(&log, self.options.norms), self.options.similarity.b);
            inverter.write(log, &mut writer)?;
            writer.finish()
        };
        outputs.iter_mut().enumerate().map(write).collect()
    }
}

/// Without `norms` a document scores as if it had one token, and still counts in full towards the average.
fn lengths_in(log: &TokenLog, norms: bool) -> LengthsWriter {
    let mut lengths = LengthsWriter::default();
    for run in log.runs() {
        let scored = if norms { run.tokens - run.overlaps } else { run.tokens.min(1) };
        lengths.push(run.doc, Length { norm: norm::encode(scored), tokens: run.tokens });
    }
    lengths
}

/// `b` is BM25's.
pub(in crate::fields) fn merge(
    inputs: &[Merged<TextData>],
    b: f32,
    map: &DocMap,
    outputs: &mut [Output],
) -> Result<Vec<Option<TextData>>> {
    let old_lengths = inputs.iter().map(|&(input, text)| text.map(|text| text.lengths(input)).transpose());
    let old_lengths = old_lengths.collect::<Result<Vec<_>>>()?;
    let mut lengths: Vec<_> = outputs.iter().map(|output| LengthsWriter::new(&output.file.spill())).collect();
    for (input, old_doc, new) in map.in_order() {
        if let Some(length) = old_lengths[input].as_ref().and_then(|length_of| length_of(old_doc)) {
            lengths[new.output].push(new.doc, length);
        }
    }

    let mut writers: Vec<_> = outputs
        .iter_mut()
        .zip(lengths)
        .map(|(output, lengths)| TextWriter::new(output, lengths, b))
        .collect();
    let dictionaries: Vec<_> =
        inputs.iter().map(|&(input, text)| text.map(|text| text.dictionary(input))).collect();
    inverted::merge(&dictionaries, map, &mut writers)?;
    writers.into_iter().map(TextWriter::finish).collect()
}

struct TextWriter<'a> {
    postings: PostingsWriter<'a>,
    lengths: LengthsWriter,
    basis: ImpactBasis,
    factors: Box<[f32; 256]>,
}

impl<'a> TextWriter<'a> {
    fn new(output: &'a mut Output, lengths: LengthsWriter, b: f32) -> Self {
        let basis = ImpactBasis { b, average_length: lengths.totals.average_length() };
        Self { postings: PostingsWriter::new(output), lengths, basis, factors: Box::new(basis.factors()) }
    }

    fn finish(self) -> Result<Option<TextData>> {
        if self.lengths.is_empty() {
            return Ok(None);
        }
        let (docs, totals) = (self.postings.docs, self.lengths.totals);
        let (terms, file) = self.postings.finish()?;
        Ok(Some(TextData { terms, lengths: self.lengths.finish(docs, file)?, totals, basis: self.basis }))
    }
}

impl TermSink for TextWriter<'_> {
    const HAS_POSITIONS: bool = true;

    #[inline(always)]
    fn is_between_terms(&self) -> bool {
        self.postings.encoder.doc_freq() == 0
    }

    #[inline(always)]
    fn push(&mut self, doc: DocId, gaps: impl ExactSizeIterator<Item = u32>) {
        self.postings.encoder.push_text(doc, gaps);
    }

    fn end_term(&mut self, term: &[u8]) -> Result<()> {
        let scoring = Scoring { norms: self.lengths.norms.items()?, factors: &self.factors };
        self.postings.end_term(term, Some(scoring))
    }
}
