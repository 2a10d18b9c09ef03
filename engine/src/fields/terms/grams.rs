//! Which terms hold each run of three bytes, so that a pattern with a leading `*` need not read them all.
//!
//! It is an inverted index whose documents are the field's terms, by ordinal. It only proposes: each term that it
//! finds is still put to the pattern. So ASCII letters are folded, and one index serves both ways of matching case.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::codec::varint;
use crate::error::Result;
use crate::fields::inverted::{PostingsWriter, check_terms};
use crate::fields::{Input, Output};
use crate::numbering::DocId;
use crate::storage::FileWriter;
use crate::structures::dictionary::DictionaryData;
use crate::structures::postings::Shape;
use crate::structures::{Cursor, Dictionary};

/// Further grams seldom rule out enough terms to pay for their postings.
const MAX_INTERSECTED: usize = 6;

type Gram = [u8; 3];

fn grams_of(text: &[u8]) -> impl Iterator<Item = Gram> {
    text.array_windows().map(|gram: &Gram| gram.map(|byte| byte.to_ascii_lowercase()))
}

/// A gram may cut a character, and a term must be text.
fn term_of([a, b, c]: Gram) -> String {
    format!("{a:02x}{b:02x}{c:02x}")
}

#[derive(Default)]
pub(super) struct GramsWriter {
    terms: u32,
    /// For each gram, the ordinal after its last term's, and its terms as varint gaps.
    lists: HashMap<Gram, (u32, Vec<u8>)>,
}

impl GramsWriter {
    /// Adds the term with the next ordinal.
    pub fn push(&mut self, term: &[u8]) {
        for gram in grams_of(term) {
            let (next, gaps) = self.lists.entry(gram).or_default();
            if let Some(gap) = self.terms.checked_sub(std::mem::replace(next, self.terms + 1)) {
                varint::write(gap.into(), gaps);
            }
        }
        self.terms += 1;
    }

    pub fn finish(self, file: &mut FileWriter) -> Result<DictionaryData> {
        let mut output = Output { file, docs: self.terms };
        let mut postings = PostingsWriter::new(&mut output);
        for (gram, (_, gaps)) in BTreeMap::from_iter(self.lists) {
            let (mut gaps, mut next) = (&gaps[..], DocId::FIRST);
            while let Some(gap) = varint::read(&mut gaps) {
                postings.encoder.push_keyword(next + gap as u32);
                next = next + gap as u32 + 1;
            }
            postings.end_term(term_of(gram).as_bytes(), None)?;
        }
        postings.finish().map(|(data, _)| data)
    }
}

pub(crate) struct Grams<'a> {
    grams: Dictionary<'a>,
    terms: Dictionary<'a>,
}

impl<'a> Grams<'a> {
    pub(super) fn new(data: &'a DictionaryData, terms: Dictionary<'a>) -> Self {
        Self { grams: Dictionary::new(terms.file, data, Shape { docs: terms.len(), is_text: false }), terms }
    }

    /// The ordinals of the terms that may hold all these texts. `None` if they are too short to tell.
    pub fn candidates(&self, texts: &[String]) -> Result<Option<Vec<u32>>> {
        let mut entries = Vec::new();
        for gram in texts.iter().flat_map(|text| grams_of(text.as_bytes())) {
            let Some(entry) = self.grams.get(term_of(gram).as_bytes())? else { return Ok(Some(Vec::new())) };
            entries.push(entry);
        }
        entries.sort_unstable_by_key(|entry| (entry.doc_freq, entry.ord));
        entries.dedup_by_key(|entry| entry.ord);
        let Some((rarest, others)) = entries.split_first() else { return Ok(None) };
        let (mut found, mut matches) = (Vec::new(), Vec::new());
        self.grams.postings(rarest)?.for_each(|term| found.push(term));
        for entry in others.iter().take(MAX_INTERSECTED - 1) {
            Cursor::new(self.grams.postings(entry)?).intersect(&found, &mut matches);
            found = matches.iter().map(|kept| found[kept.index as usize]).collect();
        }
        Ok(Some(found.into_iter().map(|term| term.0).collect()))
    }

    /// Checks its postings, and that they are as many as the terms have grams.
    pub(super) fn check(&self) -> Result<()> {
        let listed =
            check_terms(Input { file: self.terms.file, docs: self.terms.len() }, &self.grams, |_| Ok(()))?;
        let (mut terms, mut own, mut counted) = (self.terms.cursor(), Vec::new(), 0);
        while terms.advance()?.is_some() {
            own.extend(grams_of(terms.term()));
            own.sort_unstable();
            own.dedup();
            counted += own.drain(..).len() as u64;
        }
        self.terms.file.ensure(listed == counted, "a field's trigrams disagree with its terms")
    }
}
