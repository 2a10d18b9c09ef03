//! The terms that a word may be a misspelling of, chosen as by Lucene's direct spell checker.

use crate::error::{Error, Result};
use crate::exec::{Deadline, closest_terms};
use crate::mapping::Field;
use crate::query::{Fuzzy, Generator, Likeness, SuggestMode};
use crate::search::scope::Scope;
use crate::segment::SegmentView;

/// No fuzzy query takes a longer word, and no such word is a slip.
const LONGEST_WORD: usize = 255;

/// The terms of one field, in all segments.
pub(super) struct Lexicon<'a> {
    pub field: &'a Field,
    views: &'a [&'a SegmentView],
    deadline: Deadline<'a>,
}

pub(super) struct Correction {
    pub term: String,
    pub score: f32,
    pub docs: u64,
}

impl<'a> Lexicon<'a> {
    pub fn new(scope: &'a Scope, name: &str) -> Result<Self> {
        let (_, field) = super::field_of(scope, name)?;
        if !field.is_text() && !field.is_keyword() {
            return Err(Error::argument(format!(
                "[suggest] spellings come from text or keywords, not the {field}"
            )));
        }
        Ok(Self { field, views: &scope.views, deadline: scope.deadline })
    }

    pub fn all_docs(&self) -> u64 {
        self.views.iter().map(|view| u64::from(view.live_docs())).sum()
    }

    pub fn all_tokens(&self) -> u64 {
        self.views.iter().map(|view| view.live_totals(&self.field.name).tokens).sum()
    }

    pub fn docs_with(&self, term: &str) -> Result<u64> {
        self.views.iter().map(|view| view.live_docs_with(&self.field.name, term).map(u64::from)).sum()
    }

    /// How often live documents have a term of a text field.
    pub fn occurrences(&self, term: &str) -> Result<u64> {
        let mut count = 0;
        for (view, terms) in
            self.views.iter().filter_map(|view| Some((view, view.dictionary(&self.field.name)?)))
        {
            let Some(entry) = terms.get(term.as_bytes())? else { continue };
            let (postings, deleted, mut ordinal) = (terms.postings(&entry)?, view.deleted()?, 0);
            postings.for_each(|doc| {
                count += if deleted.contains(doc) { 0 } else { u64::from(postings.freq(ordinal)) };
                ordinal += 1;
            });
        }
        self.deadline.check().map(|()| count)
    }

    /// The best first.
    pub fn corrections(&self, word: &str, asked: &Generator) -> Result<Vec<Correction>> {
        let Some(too_rare) = self.most_docs_of_no_use(word, asked)? else { return Ok(Vec::new()) };
        let (edits, prefix_length) = (asked.max_edits, asked.prefix_length);
        let fuzzy = Fuzzy {
            field: self.field.id,
            term: word.into(),
            edits,
            prefix_length,
            transpositions: true,
            max_expansions: usize::MAX,
        };
        let mut found = Vec::new();
        for (term, by_edits) in closest_terms(self.views, &self.field.name, &fuzzy, self.deadline)? {
            let score = match asked.likeness {
                Likeness::Edits => by_edits,
                Likeness::Levenshtein => strsim::normalized_levenshtein(word, &term) as f32,
                Likeness::JaroWinkler => strsim::jaro_winkler(word, &term) as f32,
            };
            let docs = if term != word && score >= asked.accuracy { self.docs_with(&term)? } else { 0 };
            found.extend((docs > too_rare).then_some(Correction { term, score, docs }));
            if found.len() >= asked.size.saturating_mul(asked.max_inspections) {
                break;
            }
        }
        found.sort_by(|a, b| {
            let (by_score, by_docs) = (b.score.total_cmp(&a.score), b.docs.cmp(&a.docs));
            (if asked.by_frequency { by_docs.then(by_score) } else { by_score.then(by_docs) })
                .then(a.term.cmp(&b.term))
        });
        found.truncate(asked.size);
        Ok(found)
    }

    /// A correction must be in more documents than this. `None` if the word needs none.
    fn most_docs_of_no_use(&self, word: &str, asked: &Generator) -> Result<Option<u64>> {
        if !(asked.min_word_length..=LONGEST_WORD).contains(&word.chars().count()) {
            return Ok(None);
        }
        let (own, all) = (self.docs_with(word)?, self.all_docs() as f32);
        let common =
            if asked.max_term_freq >= 1.0 { asked.max_term_freq } else { (asked.max_term_freq * all).ceil() };
        if own as f32 > common || (own > 0 && asked.mode == SuggestMode::Missing) {
            return Ok(None);
        }
        let rare = if asked.min_doc_freq >= 1.0 {
            asked.min_doc_freq
        } else {
            (asked.min_doc_freq * all).floor() - 1.0
        };
        Ok(Some((rare as u64).max(if asked.mode == SuggestMode::Popular { own } else { 0 })))
    }
}
