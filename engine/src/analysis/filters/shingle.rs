//! The `shingle` filter: runs of neighbouring words as single terms.

use std::iter;

use crate::analysis::lists::flag;
use crate::analysis::stream::{Stream, length_of, with_steps};
use crate::analysis::tokens::{Failure, Span, TokenType, Tokens};
use crate::error::{Error, Result};
use crate::json::Object;

/// Every word is indexed once for each place in each size of shingle, so sizes need a limit.
const LARGEST_SHINGLE: usize = 32;
/// Of the separator and the filler, in bytes.
const LONGEST_JOINT: usize = 255;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) struct Shingles {
    min: usize,
    max: usize,
    keep_words: bool,
    keep_words_if_too_few: bool,
    separator: String,
    /// Stands for a removed word.
    filler: String,
}

/// A place in a shingle: a token, or the hole that a removed one left at this offset.
#[derive(Clone, Copy)]
enum Place {
    Word(Span),
    Hole(u32),
}

impl Shingles {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let min = options.count("min_shingle_size")?.unwrap_or(2);
        let max = options.count("max_shingle_size")?.unwrap_or(2);
        if min < 2 || min > max {
            return Err(Error::argument(format!(
                "min_shingle_size must be from 2 to max_shingle_size ({max}), not {min}"
            )));
        }
        if max > LARGEST_SHINGLE {
            return Err(Error::limit(format!(
                "max_shingle_size is {max}, above the limit of {LARGEST_SHINGLE}"
            )));
        }
        let mut joint = |key, default: &str| {
            let short = |text: &&str| text.len() <= LONGEST_JOINT;
            let given =
                options.read(key, "a string of at most 255 bytes", |value| value.as_str().filter(short))?;
            Ok::<_, Error>(given.unwrap_or(default).to_owned())
        };
        let (separator, filler) = (joint("token_separator", " ")?, joint("filler_token", "_")?);
        let keep_words = flag(options, "output_unigrams", true)?;
        let keep_words_if_too_few = flag(options, "output_unigrams_if_no_shingles", false)?;
        Ok(Self { min, max, keep_words, keep_words_if_too_few, separator, filler })
    }

    /// Runs of just this many words.
    pub fn of_size(size: usize) -> Self {
        let (separator, filler) = (" ".to_owned(), String::new());
        Self { min: size, max: size, keep_words: false, keep_words_if_too_few: false, separator, filler }
    }

    /// Each further size indexes the whole text once more, so the index's settings must allow it.
    pub fn check_diff(&self, limit: usize) -> Result<()> {
        let diff = self.max - self.min + usize::from(self.keep_words);
        if diff <= limit {
            return Ok(());
        }
        Err(Error::limit(format!(
            "the shingles have {diff} further sizes, above index.max_shingle_diff ({limit})"
        ))
        .with_hint(format!("set index.max_shingle_diff to {diff}")))
    }

    /// Whether tokens of several sizes start at one position. Their graph has too many paths for a query.
    pub fn mixes_sizes(&self) -> bool {
        self.keep_words || self.min < self.max
    }

    /// See [`Filter::growth`](crate::analysis::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        let joints = (self.separator.len() + self.filler.len()) / size_of::<Span>();
        self.max * self.max * (self.max - self.min + 1) * (1 + joints)
    }

    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        tokens.restream(|spans, out| {
            let holes =
                |count: u32, offset| iter::repeat_n(Place::Hole(offset), (count as usize).min(self.max - 1));
            let mut places = Vec::new();
            for (span, step) in with_steps(spans) {
                places.extend(holes(step.saturating_sub(1), span.start).chain([Place::Word(span)]));
            }
            places.extend(holes(out.trailing_holes, text.len() as u32));
            let keep_words = self.keep_words || (self.keep_words_if_too_few && places.len() < self.min);
            let mut term = String::new();
            (0..places.len())
                .try_for_each(|first| self.write_from(&places[first..], keep_words, &mut term, out))
        })
    }

    /// Writes the tokens that start with the first of `places`.
    fn write_from(
        &self,
        places: &[Place],
        keep_words: bool,
        term: &mut String,
        out: &mut Stream<'_>,
    ) -> Result<(), Failure> {
        let mut step = 1;
        let start = match places[0] {
            Place::Word(word) if keep_words => {
                out.push(Span { length: 1, ..word }, std::mem::take(&mut step))?;
                word.start
            }
            Place::Word(Span { start, .. }) | Place::Hole(start) => start,
        };
        let mut has_word = false;
        term.clear();
        for (place, size) in places.iter().zip(1..=self.max) {
            let (word, end) = match place {
                Place::Word(word) => (out.term(word), word.end),
                Place::Hole(offset) => (self.filler.as_str(), *offset),
            };
            has_word |= matches!(place, Place::Word(_));
            term.extend([if size > 1 { self.separator.as_str() } else { "" }, word]);
            if size >= self.min && has_word {
                let length = length_of(if keep_words { size } else { size - self.min + 1 })?;
                let shingle = Span { length, ..Span::made(TokenType::Shingle, start, end) };
                out.push_term(shingle, term, std::mem::take(&mut step))?;
            }
        }
        Ok(())
    }
}
