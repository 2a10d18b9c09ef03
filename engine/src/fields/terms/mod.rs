//! Whole values: an inverted index without frequencies or positions, and a column of each document's terms.
//!
//! The column holds ordinals, which are the terms' places in this segment's dictionary. They sort as the terms
//! do, so sorts and aggregations look a term up only to show it.

mod grams;
mod write;

use self::grams::Grams;
pub(crate) use self::write::TermsBuilder;
pub(super) use self::write::merge;
use super::Input;
use super::inverted::check_terms;
use crate::bm25::FieldTotals;
use crate::error::Result;
use crate::numbering::DocId;
use crate::structures::column::ColumnData;
use crate::structures::dictionary::DictionaryData;
use crate::structures::postings::Shape;
use crate::structures::{Column, Dictionary};

#[derive(Debug)]
pub(crate) struct TermsData {
    pub terms: DictionaryData,
    pub column: ColumnData,
    pub totals: FieldTotals,
    pub grams: Option<DictionaryData>,
}

impl TermsData {
    pub(super) fn fits(&self, input: Input) -> bool {
        self.terms.fits(input.file)
            && self.grams.iter().all(|grams| grams.fits(input.file))
            && self.column.fits(input.docs, input.file)
    }

    pub(super) fn dictionary<'a>(&'a self, input: Input<'a>) -> Dictionary<'a> {
        Dictionary::new(input.file, &self.terms, Shape { docs: input.docs, is_text: false })
    }

    pub fn grams<'a>(&'a self, input: Input<'a>) -> Option<Grams<'a>> {
        self.grams.as_ref().map(|grams| Grams::new(grams, self.dictionary(input)))
    }

    pub fn ordinals<'a>(&self, input: Input<'a>) -> Result<Column<'a>> {
        self.column.load(input.file, false)
    }

    /// The ordinal of a document's first term, without checking the rest of the column.
    pub fn first_ordinal(&self, input: Input, doc: DocId) -> Result<Option<u32>> {
        Ok(self.column.first(input.file, doc)?.map(|ordinal| ordinal as u32))
    }

    pub(super) fn totals_of(&self, input: Input, docs: &[DocId]) -> Result<FieldTotals> {
        let (ordinals, mut totals) = (self.ordinals(input)?, FieldTotals::default());
        for &doc in docs {
            totals.count(ordinals.values(doc).len() as u64);
        }
        Ok(totals)
    }

    pub(super) fn check(&self, input: Input) -> Result<()> {
        self.grams(input).iter().try_for_each(Grams::check)?;
        let ordinals = self.ordinals(input)?;
        ordinals.check(input.docs, input.file)?;
        let tokens = check_terms(input, &self.dictionary(input), |block| {
            let ordinal = block.term_ordinal.into();
            let is_in_column = block.docs.iter().all(|&doc| ordinals.has_in(doc, ordinal, ordinal));
            input.file.ensure(is_in_column, "a keyword's postings disagree with its column")
        })?;
        input.file.ensure(tokens == self.totals.tokens, "a field's postings disagree with its lengths")
    }
}
