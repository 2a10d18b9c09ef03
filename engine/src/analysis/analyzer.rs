//! An analyzer: a tokenizer and the filters that follow it.

use std::sync::Arc;

use super::filter::Filter;
use super::tokenizer::Tokenizer;
use super::tokens::{Span, Tokens};
use super::{cjk, words};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Analyzer {
    pub(super) tokenizer: Tokenizer,
    pub(super) filters: Vec<Filter>,
    pub(super) position_gap: Option<u32>,
}

impl Analyzer {
    pub(super) fn new(tokenizer: Tokenizer, filters: Vec<Filter>) -> Self {
        Self { tokenizer, filters, position_gap: None }
    }

    /// Makes one token of the whole text, as a keyword field does.
    pub fn verbatim() -> Arc<Self> {
        Arc::new(Self::new(Tokenizer::Keyword, Vec::new()))
    }

    /// Replaces `out` by the tokens of `text`.
    pub fn analyze(&self, text: &str, out: &mut Tokens) {
        out.begin(text);
        self.tokenizer.tokenize(text, out);
        out.positions_used = out.spans.len() as u32;
        for filter in &self.filters {
            filter.apply(text, out);
        }
        out.pad();
    }

    /// Applies only the filters that work character by character, to the text as a whole.
    pub fn normalize(&self, text: &str) -> String {
        self.filters.iter().fold(text.to_owned(), |text, filter| filter.normalize(&text).unwrap_or(text))
    }

    /// The positions left between the values of an array, where the analyzer is custom and so has a say.
    pub fn position_gap(&self) -> Option<u32> {
        self.position_gap
    }

    /// Refuses n-grams with more lengths than `index.max_ngram_diff` allows.
    pub fn check_ngram_diff(&self, limit: usize) -> Result<()> {
        if let Tokenizer::Ngram(grams, _) = &self.tokenizer {
            grams.check_diff(limit)?;
        }
        self.filters.iter().try_for_each(|filter| match filter {
            Filter::Ngram { grams, .. } => grams.check_diff(limit),
            _ => Ok(()),
        })
    }

    /// Lucene's name for the kind of a token of `text`. Indexing has no use for it, so it is not stored.
    pub fn token_type(&self, text: &str, tokens: &Tokens, span: &Span) -> &'static str {
        let source = text.get(span.source()).unwrap_or_default();
        if !self.tokenizer.follows_word_rules() {
            "word"
        } else if self.filters.contains(&Filter::CjkBigram) && cjk::is_paired(source) {
            if tokens.term(span).chars().count() > 1 { "<DOUBLE>" } else { "<SINGLE>" }
        } else {
            words::kind(source).name()
        }
    }
}
