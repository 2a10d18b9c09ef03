//! Analysed text: an inverted index with frequencies, positions and score bounds, and each document's length.

mod lengths;
mod write;

pub(crate) use self::lengths::{Length, LengthsData, Norms, NormsData};
pub(crate) use self::write::TextBuilder;
pub(super) use self::write::merge;
use super::Input;
use super::inverted::check_terms;
use crate::bm25::{FieldTotals, ImpactBasis, impact};
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::structures::dictionary::DictionaryData;
use crate::structures::postings::Shape;
use crate::structures::{BLOCK, Dictionary, Postings};

#[derive(Debug)]
pub(crate) struct TextData {
    pub terms: DictionaryData,
    pub lengths: LengthsData,
    pub totals: FieldTotals,
    /// What the postings' score bounds were computed under.
    pub basis: ImpactBasis,
}

impl TextData {
    pub(super) fn fits(&self, input: Input) -> bool {
        self.terms.fits(input.file) && self.lengths.fits(input.docs, input.file)
    }

    pub(super) fn dictionary<'a>(&'a self, input: Input<'a>) -> Dictionary<'a> {
        Dictionary::new(input.file, &self.terms, Shape { docs: input.docs, is_text: true })
    }

    pub fn norms<'a>(&'a self, input: Input<'a>) -> Result<Norms<'a>> {
        self.lengths.norms(input.file)
    }

    /// Norms that hold at least for the documents in `postings`.
    pub fn norms_for<'a>(&'a self, input: Input<'a>, postings: &Postings) -> Result<Norms<'a>> {
        if postings.len() > BLOCK {
            return self.norms(input);
        }
        self.lengths.norms_of(input.file, || {
            let mut docs = Vec::new();
            postings.for_each(|doc| docs.push(doc));
            docs
        })
    }

    /// Gives each document's length, or `None` if it lacks the field.
    pub fn lengths<'a>(&'a self, input: Input<'a>) -> Result<impl Fn(DocId) -> Option<Length> + 'a> {
        self.lengths.load(input.file)
    }

    pub(super) fn totals_of(&self, input: Input, docs: &[DocId]) -> Result<FieldTotals> {
        let (length_of, mut totals) = (self.lengths(input)?, FieldTotals::default());
        for length in docs.iter().filter_map(|&doc| length_of(doc)) {
            totals.count(length.tokens.into());
        }
        Ok(totals)
    }

    pub(super) fn for_each_present(&self, input: Input, visit: impl FnMut(DocId)) -> Result<()> {
        let length_of = self.lengths(input)?;
        DocId::all(input.docs).docs().filter(|&doc| length_of(doc).is_some()).for_each(visit);
        Ok(())
    }

    pub(super) fn check(&self, input: Input) -> Result<()> {
        let (norms, factors) = (self.norms(input)?, self.basis.factors());
        let impact_of =
            |(&doc, &freq): (&DocId, &u32)| impact(freq as f32 * factors[usize::from(norms.get(doc))]);
        let tokens = check_terms(input, &self.dictionary(input), |block| {
            let greatest = block.docs.iter().zip(block.freqs).map(impact_of).max();
            input
                .file
                .ensure(greatest <= Some(block.postings.impact(block.number)), "a score bound is too low")
        })?;
        input.file.ensure(tokens == self.totals.tokens, "a field's postings disagree with its lengths")
    }
}
