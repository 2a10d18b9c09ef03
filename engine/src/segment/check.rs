//! Reads all of a segment and checks that its structures agree with each other.

use super::contents::{FieldData, TextData};
use super::deletions::{Deletions, totals_of};
use super::dictionary::Dictionary;
use super::id_table::key_hash;
use super::postings::{BLOCK, Cursor, Postings};
use super::reader::Segment;
use super::writer::StoredDocument;
use super::{DocId, SeqNo};
use crate::bm25::impact;
use crate::codec::bitset::BitSet;
use crate::error::Result;

impl Segment {
    /// `visit` sees every document, deleted or not.
    pub fn check(&self, visit: impl FnMut(DocId, &StoredDocument) -> Result<()>) -> Result<()> {
        self.file.whole()?;
        self.check_documents(visit)?;
        self.ensure(self.contents.fields.is_sorted_by(|a, b| a.0 < b.0), "its fields are out of order")?;
        let mut all = BitSet::new(self.docs());
        (0..self.docs()).for_each(|doc| all.insert(doc));
        let counted = totals_of(self, &all)?;
        self.ensure(self.fields().map(|(_, data)| data.totals()).eq(counted), "a field's totals are wrong")?;
        self.fields().try_for_each(|(name, data)| self.check_field(name, data))
    }

    fn ensure(&self, holds: bool, problem: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.file.corrupt(problem)) }
    }

    fn check_documents(&self, mut visit: impl FnMut(DocId, &StoredDocument) -> Result<()>) -> Result<()> {
        let (mut documents, mut last): (_, Option<SeqNo>) = (self.documents(), None);
        for doc in 0..self.docs() {
            let document = documents.get(doc)?;
            self.ensure(last.replace(document.seq) < Some(document.seq), "its documents are out of order")?;
            let found = self
                .contents
                .documents
                .by_key
                .candidates(&self.file, key_hash(document.id, document.routing))?;
            self.ensure(found.contains(&doc), "its id table misses a document")?;
            visit(doc, &document)?;
        }
        Ok(())
    }

    fn check_field(&self, name: &str, data: &FieldData) -> Result<()> {
        let column = match data {
            FieldData::Numbers { kind, .. } => self.numbers(name, *kind)?,
            _ => self.ordinals(name)?,
        };
        for (column, doc) in column.iter().flat_map(|column| (0..self.docs()).map(move |doc| (column, doc))) {
            let (least, greatest) = column.bounds(doc..doc + 1).unwrap_or((1, 0));
            let is_bounded = column.values(doc).all(|value| (least..=greatest).contains(&value));
            self.ensure(is_bounded && column.values(doc).is_sorted(), "a column's values are out of order")?;
        }
        let Some(dictionary) = self.dictionary(name) else { return Ok(()) };
        let mut tokens = 0u64;
        self.for_each_term(&dictionary, |ord, postings| {
            tokens += self.check_postings(postings, self.text(name))?;
            let mut is_in_column = true;
            if let Some(column) = &column {
                postings.for_each(|doc| is_in_column &= column.has_in(doc, ord.into(), ord.into()));
            }
            self.ensure(is_in_column, "a keyword's postings disagree with its column")
        })?;
        self.ensure(tokens == data.totals().tokens, "a field's postings disagree with its lengths")
    }

    fn for_each_term(
        &self,
        dictionary: &Dictionary,
        mut visit: impl FnMut(u32, &Postings) -> Result<()>,
    ) -> Result<()> {
        let (mut terms, mut last) = (dictionary.cursor(), Vec::new());
        while let Some(entry) = terms.advance()? {
            let term = terms.text()?.as_bytes();
            let is_found = dictionary.get(term)?.is_some_and(|found| found.ord == entry.ord);
            self.ensure(
                is_found && (entry.ord == 0 || last.as_slice() < term),
                "its terms are out of order",
            )?;
            term.clone_into(&mut last);
            visit(entry.ord, &dictionary.postings_with_positions(&entry)?)?;
        }
        Ok(())
    }

    /// Returns the term's tokens.
    fn check_postings(&self, postings: &Postings, text: Option<&TextData>) -> Result<u64> {
        let (mut docs, mut freqs, mut next, mut tokens) = ([0; BLOCK], [0; BLOCK], 0, 0);
        let (mut cursor, mut found) = (Cursor::new(*postings), Vec::new());
        let scoring = text.filter(|_| postings.blocks() > 1);
        let scoring = scoring
            .map(|text| self.all_norms(text).map(|norms| (norms, text.basis.factors())))
            .transpose()?;
        for block in 0..postings.blocks() {
            let len = postings.docs(block, &mut docs);
            postings.freqs(block, &mut freqs);
            for (&doc, &freq) in docs[..len].iter().zip(&freqs) {
                self.ensure((next..self.docs()).contains(&doc), "a term's documents are out of order")?;
                let own = scoring
                    .as_ref()
                    .map(|(norms, factors)| freq as f32 * factors[usize::from(norms.get(doc))]);
                self.ensure(
                    own.is_none_or(|own| impact(own) <= postings.impact(block)),
                    "a score bound is too low",
                )?;
                (next, tokens) = (doc + 1, tokens + u64::from(freq));
            }
            cursor.intersect(&docs[..len], &mut found);
            let ordinals = (block * BLOCK) as u32..(block * BLOCK + len) as u32;
            self.ensure(found.iter().map(|found| found.ordinal).eq(ordinals), "a term's skip data is wrong")?;
        }
        Ok(tokens)
    }
}

impl Deletions {
    pub fn check(&self, segment: &Segment) -> Result<()> {
        self.file.whole()?;
        let (bits, mut docs) = (self.bits()?, BitSet::new(segment.docs()));
        (0..segment.docs()).filter(|&doc| bits.contains(doc)).for_each(|doc| docs.insert(doc));
        if docs.count() != self.entry.docs || totals_of(segment, &docs)? != self.totals() {
            return Err(self.file.corrupt("its totals disagree with its documents"));
        }
        Ok(())
    }
}
