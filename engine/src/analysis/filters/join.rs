//! Filters that join terms: all of a text into its fingerprint, or common words with their neighbours.

use std::collections::BTreeSet;

use crate::analysis::lists::{WordSet, character, flag};
use crate::analysis::parts::stop_words;
use crate::analysis::stream::with_steps;
use crate::analysis::tokens::{Failure, Span, TokenType, Tokens};
use crate::analysis::utf16_length;
use crate::error::Result;
use crate::json::Object;

/// One token of the sorted, distinct terms.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) struct Fingerprint {
    separator: char,
    /// A longer fingerprint is dropped.
    max_length: usize,
}

impl Fingerprint {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let separator = character(options, "separator")?.unwrap_or(' ');
        Ok(Self { separator, max_length: options.count("max_output_size")?.unwrap_or(255) })
    }

    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        tokens.restream(|spans, out| {
            let terms: BTreeSet<&str> = spans.iter().map(|span| out.term(span)).collect();
            let length_with_separators: usize = terms.iter().map(|term| utf16_length(term) + 1).sum();
            if terms.is_empty() || length_with_separators - 1 > self.max_length {
                return Ok(());
            }
            let joined = Vec::from_iter(terms).join(self.separator.encode_utf8(&mut [0; 4]));
            let whole = Span { to: 0, kind: TokenType::Fingerprint, ..Span::verbatim(0..text.len(), 0) };
            out.push_term(whole, &joined, 1)
        })
    }
}

/// Adds a pair such as `the_whale` wherever one of two neighbours is a common word.
#[derive(Debug, PartialEq)]
pub(in crate::analysis) struct CommonGrams {
    words: WordSet,
    /// Pairs replace the words in them.
    query_mode: bool,
}

impl CommonGrams {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        options.required("common_words")?;
        let words = stop_words(options, "common_words", "")?;
        let words = WordSet::new(words.iter().map(String::as_str), flag(options, "ignore_case", false)?);
        Ok(Self { words, query_mode: flag(options, "query_mode", false)? })
    }

    pub fn apply(&self, tokens: &mut Tokens) -> Result<(), Failure> {
        tokens.restream(|spans, out| {
            let mut follows_pair = false;
            for (index, (span, step)) in with_steps(spans).enumerate() {
                let is_common = |span| self.words.contains(out.term(span));
                let Some(next) =
                    spans.get(index + 1).filter(|next| is_common(&spans[index]) || is_common(next))
                else {
                    let ends_last_pair = follows_pair && index + 1 == spans.len();
                    if !(self.query_mode && ends_last_pair) {
                        out.push(span, step)?;
                    }
                    follows_pair = false;
                    continue;
                };
                let term = format!("{}_{}", out.term(&span), out.term(next));
                let pair =
                    Span { end: next.end.max(span.start), kind: TokenType::Gram, keyword: false, ..span };
                if self.query_mode {
                    out.push_term(Span { length: 1, ..pair }, &term, 1)?;
                } else {
                    out.push(span, step)?;
                    out.push_term(Span { length: 2, ..pair }, &term, 0)?;
                }
                follows_pair = true;
            }
            Ok(())
        })
    }
}
