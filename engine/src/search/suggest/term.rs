//! The terms that a word may be a misspelling of, chosen as by Lucene's direct spell checker.

use std::ops::Deref;

use crate::error::{Error, Result};
use crate::exec::closest_terms;
use crate::query::{Fuzzy, Generator, Likeness, SuggestMode};
use crate::search::scope::Scope;
use crate::search::term_counts::TermCounts;

/// No fuzzy query takes a longer word, and no such word is a slip.
const LONGEST_WORD: usize = 255;

/// The terms of one field, in all segments.
pub(super) struct Lexicon<'a>(TermCounts<'a>);

impl<'a> Deref for Lexicon<'a> {
    type Target = TermCounts<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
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
        Ok(Self(TermCounts { field, views: &scope.views, deadline: scope.deadline }))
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
