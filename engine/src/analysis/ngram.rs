//! N-grams and edge n-grams, as a tokenizer and as a filter. Grams share the bytes of what they are cut from.

use std::ops::Range;

use foldhash::HashSet;
use icu_properties::props::GeneralCategoryGroup;

use super::characters::{is_in, is_letter, is_whitespace};
use super::tokenizer::runs;
use super::tokens::Tokens;
use crate::error::{Error, Result};

/// Which grams to cut; lengths are in characters, and `1 <= min <= max`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Grams {
    pub min: usize,
    pub max: usize,
    pub edge_only: bool,
}

impl Grams {
    /// Each further length indexes the whole text once more, so the index's settings must allow it.
    pub fn check_diff(&self, limit: usize) -> Result<()> {
        let diff = self.max - self.min;
        if self.edge_only || diff <= limit {
            return Ok(());
        }
        Err(Error::limit(format!("max_gram - min_gram is {diff}, above index.max_ngram_diff ({limit})"))
            .with_hint(format!("set index.max_ngram_diff to {diff}")))
    }

    /// See [`Filter::growth`](super::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        if self.edge_only { self.max } else { self.max * (self.max - self.min + 1) }
    }

    /// Reports the grams of `word` by their start, the shortest first.
    fn cut(&self, word: &str, mut found: impl FnMut(Range<usize>)) {
        let starts = word.char_indices().take(if self.edge_only { 1 } else { usize::MAX });
        for (start, _) in starts {
            for (last, c) in word[start..].char_indices().take(self.max).skip(self.min - 1) {
                found(start..start + last + c.len_utf8());
            }
        }
    }
}

/// The characters that grams are made of; with none named, all.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct TokenChars {
    pub classes: Vec<CharClass>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum CharClass {
    Letter,
    Digit,
    Whitespace,
    Punctuation,
    Symbol,
    Custom(HashSet<char>),
}

impl CharClass {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "letter" => Some(Self::Letter),
            "digit" => Some(Self::Digit),
            "whitespace" => Some(Self::Whitespace),
            "punctuation" => Some(Self::Punctuation),
            "symbol" => Some(Self::Symbol),
            _ => None,
        }
    }
}

impl TokenChars {
    pub fn contains(&self, c: char) -> bool {
        self.classes.is_empty()
            || self.classes.iter().any(|class| match class {
                CharClass::Letter => is_letter(c),
                CharClass::Digit => is_in(GeneralCategoryGroup::DecimalNumber, c),
                CharClass::Whitespace => is_whitespace(c),
                CharClass::Punctuation => is_in(GeneralCategoryGroup::Punctuation, c),
                CharClass::Symbol => is_in(GeneralCategoryGroup::Symbol, c),
                CharClass::Custom(chars) => chars.contains(&c),
            })
    }
}

pub(super) fn tokenize(text: &str, grams: &Grams, chars: &TokenChars, mut found: impl FnMut(Range<usize>)) {
    let cut = |run: Range<usize>| {
        grams.cut(&text[run.clone()], |gram| found(run.start + gram.start..run.start + gram.end));
    };
    runs(text, usize::MAX, |c| chars.contains(c), cut);
}

/// Replaces each token by its grams, which keep its position and offsets.
pub(super) fn filter(grams: &Grams, keep_original: bool, tokens: &mut Tokens) {
    tokens.rebuild(|words, buffer, spans| {
        for word in words {
            let term = word.term(buffer);
            grams.cut(term, |gram| spans.push(word.narrowed(gram)));
            if keep_original && !(grams.min..=grams.max).contains(&term.chars().count()) {
                spans.push(*word);
            }
        }
    });
}
