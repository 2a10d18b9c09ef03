//! The tokenizers, and those of them that only cut at characters of some class.

use std::ops::Range;

use super::characters::{is_letter, is_whitespace};
use super::cutters::path::PathHierarchy;
use super::cutters::{classic, code, split, url};
use super::ngram::{self, Grams, TokenChars};
use super::pattern::{Longest, Pattern};
use super::standard;
use super::tokens::{Failure, Span, Tokens};

/// Lucene cuts a token after this many UTF-16 units.
pub(super) const DEFAULT_MAX_LENGTH: usize = 255;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Tokenizer {
    Standard {
        max_length: usize,
    },
    Whitespace {
        max_length: usize,
    },
    Letter,
    Keyword,
    Ngram(Grams, TokenChars),
    CharGroup {
        separators: TokenChars,
        max_length: usize,
    },
    /// Tokens are this group of each match, or without one what lies between matches.
    Pattern {
        pattern: Pattern,
        group: Option<usize>,
    },
    SimplePattern {
        pattern: Longest,
        split: bool,
    },
    Path(PathHierarchy),
    UrlEmail {
        max_length: usize,
    },
    Classic {
        max_length: usize,
    },
    Code,
    #[cfg(feature = "chinese")]
    Chinese,
}

impl Tokenizer {
    pub const STANDARD: Self = Self::Standard { max_length: DEFAULT_MAX_LENGTH };

    /// Adds the tokens of `text`, one per position, to `out`, which has begun with that text.
    pub fn tokenize(&self, text: &str, out: &mut Tokens) -> Result<(), Failure> {
        let mut push = |range| out.spans.push(Span::verbatim(range, out.spans.len()));
        match self {
            Self::Standard { max_length } => standard::tokenize(text, *max_length, out),
            Self::Whitespace { max_length } => runs(text, *max_length, |c| !is_whitespace(c), push),
            Self::Letter => runs(text, DEFAULT_MAX_LENGTH, is_letter, push),
            Self::Keyword => push(0..text.len()),
            Self::Ngram(grams, chars) => ngram::tokenize(text, grams, chars, push),
            Self::CharGroup { separators, max_length } => {
                runs(text, *max_length, |c| !separators.contains(c), push)
            }
            Self::Pattern { pattern, group } => split::by_pattern(text, pattern, *group, push)?,
            Self::SimplePattern { pattern, split } => split::by_simple_pattern(text, pattern, *split, push),
            Self::Path(hierarchy) => hierarchy.tokenize(text, out)?,
            Self::UrlEmail { max_length } => url::tokenize(text, *max_length, out),
            Self::Classic { max_length } => classic::tokenize(text, *max_length, out),
            Self::Code => code::tokenize(text, out),
            #[cfg(feature = "chinese")]
            Self::Chinese => {
                standard::tokenize(text, DEFAULT_MAX_LENGTH, out);
                super::cjk::join_chinese_words(text, out);
            }
        }
        Ok(())
    }

    pub fn follows_word_rules(&self) -> bool {
        match self {
            Self::Standard { .. } | Self::UrlEmail { .. } => true,
            #[cfg(feature = "chinese")]
            Self::Chinese => true,
            _ => false,
        }
    }

    /// See [`Filter::growth`](super::filter::Filter::growth).
    pub fn growth(&self, text: &str) -> usize {
        match self {
            Self::Ngram(grams, _) => grams.growth(),
            Self::Pattern { pattern, .. } if pattern.backtracks() => usize::MAX,
            Self::Path(_) => 1 + text.len() / size_of::<Span>(),
            _ => 1,
        }
    }
}

/// Finds the runs of characters that `keep` accepts, cut once they reach `max_length` UTF-16 units.
pub(super) fn runs(
    text: &str,
    max_length: usize,
    keep: impl Fn(char) -> bool,
    mut found: impl FnMut(Range<usize>),
) {
    let (mut start, mut length) = (0, 0);
    for (at, c) in text.char_indices() {
        let next = at + c.len_utf8();
        if keep(c) {
            length += c.len_utf16();
            if length < max_length {
                continue;
            }
            found(start..next);
        } else if length > 0 {
            found(start..at);
        }
        (start, length) = (next, 0);
    }
    if length > 0 {
        found(start..text.len());
    }
}
