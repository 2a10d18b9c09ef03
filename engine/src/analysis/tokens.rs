//! The output of analysis: terms as ranges of one buffer, reused from text to text.
//!
//! The buffer begins with a copy of the text, so most terms are never copied again. A filter that changes a
//! term appends the new one.

use std::mem;
use std::ops::Range;

pub(super) use super::token_type::TokenType;
use crate::error::{Error, Result};

/// Follows the copy of the text, so that a whole window can be read at any offset in it, and the last term,
/// so that a fixed width can be read at the start of any term.
const PADDING: &str = "                                                                ";
const _: () = assert!(PADDING.len() == crate::simd::ascii::WINDOW);

/// One token. Offsets fit 32 bits because documents and requests are limited to 100 MiB.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    /// The term is `from..to` of [`Tokens::buffer`].
    pub from: u32,
    pub to: u32,
    /// Never less than that of the token before.
    pub position: u32,
    /// The token came from the bytes `start..end` of the text.
    pub start: u32,
    pub end: u32,
    /// How many positions the token spans. Tokens are the edges of a graph whose nodes are positions: the
    /// synonym `nyc` runs beside both words of `new york`. Queries follow it; the index stores only `position`.
    pub length: u16,
    /// Stemmers leave the token as it is.
    pub keyword: bool,
    pub kind: TokenType,
}

/// Why the analysis of a text was given up.
#[derive(Clone, Debug)]
pub(super) enum Failure {
    /// The tokens outgrew [`room_for`] the text.
    TooLarge,
    /// A pattern had to backtrack too often.
    TooSlow,
    /// The script of a filter failed.
    Script(Error),
}

impl Failure {
    pub fn into_error(self) -> Error {
        match self {
            Self::Script(error) => error.within("a filter of the analyzer"),
            Self::TooLarge => Error::limit("analysis makes the text larger than the limit of 32 times its size plus 64 MiB, or a token spans over 65,535 positions")
                .with_hint("use fewer filters that multiply tokens, or shorter values"),
            Self::TooSlow => Error::limit("a pattern of the analyzer backtracks past the limit of 1,000,000 steps")
                .with_hint("a pattern without look-around or back-references has no such limit"),
        }
    }
}

/// The bytes that the analysis of a text may take. Filters multiply each other's output, so there must be a limit.
pub(super) fn room_for(text: &str) -> usize {
    // Offsets into the buffer have 32 bits, also after a filter that does not count.
    const MOST: usize = 1 << 30;
    text.len().saturating_mul(32).saturating_add(64 << 20).min(MOST)
}

impl Span {
    /// A token whose term is the text as it stands.
    pub(super) fn verbatim(range: Range<usize>, position: usize) -> Self {
        let (start, end) = (range.start as u32, range.end as u32);
        let position = position as u32;
        Self { from: start, to: end, position, start, end, length: 1, keyword: false, kind: TokenType::Plain }
    }

    /// A token that a filter makes for this part of the text. It still needs its term and position.
    pub(super) fn made(kind: TokenType, start: u32, end: u32) -> Self {
        Self { start, end: end.max(start), kind, ..Self::verbatim(0..0, 0) }
    }

    /// The same token with only these bytes of its term.
    pub(super) fn narrowed(self, part: Range<usize>) -> Self {
        Self { from: self.from + part.start as u32, to: self.from + part.end as u32, ..self }
    }

    /// The position that a token must have to follow this one.
    pub fn end_position(&self) -> usize {
        self.position as usize + usize::from(self.length)
    }

    /// The bytes of the text that the token came from.
    pub fn source(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(super) fn term<'a>(&self, buffer: &'a str) -> &'a str {
        buffer.get(self.from as usize..self.to as usize).unwrap_or_default()
    }

    /// The same token with another term, which is appended to `buffer` unless this one begins with it.
    pub(super) fn with_term(self, term: &str, buffer: &mut String) -> Self {
        if self.term(buffer).starts_with(term) {
            return Self { to: self.from + term.len() as u32, ..self };
        }
        let from = buffer.len() as u32;
        buffer.push_str(term);
        Self { from, to: buffer.len() as u32, ..self }
    }
}

/// The tokens of one text.
#[derive(Debug, Default)]
pub(crate) struct Tokens {
    pub(super) buffer: String,
    pub(super) spans: Vec<Span>,
    pub(super) positions_used: u32,
    /// See [`room_for`].
    pub(super) room: usize,
    pub(super) failure: Option<Failure>,
    spare_spans: Vec<Span>,
    spare_term: String,
}

impl Tokens {
    pub(super) fn with_room(room: usize) -> Self {
        Self { room, ..Self::default() }
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The bytes that spans point into. At least 16 more follow every term.
    pub fn buffer(&self) -> &[u8] {
        self.buffer.as_bytes()
    }

    pub fn term(&self, span: &Span) -> &str {
        span.term(&self.buffer)
    }

    /// The positions that the text takes up, counting those of removed tokens.
    pub fn positions_used(&self) -> u32 {
        self.positions_used
    }

    /// The positions up to and with that of the last token.
    #[inline]
    pub(super) fn positions_reached(&self) -> u32 {
        self.spans.last().map_or(0, |last| last.position + 1)
    }

    /// The positions of removed tokens after the last one that stays.
    pub(super) fn trailing_holes(&self) -> u32 {
        self.positions_used.saturating_sub(self.positions_reached())
    }

    /// Fails if the analysis was given up, which leaves no tokens.
    pub fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), |failure| Err(failure.into_error()))
    }

    pub(super) fn begin(&mut self, text: &str) {
        self.spans.clear();
        self.buffer.clear();
        self.buffer.push_str(text);
        self.pad();
    }

    pub(super) fn pad(&mut self) {
        self.buffer.push_str(PADDING);
    }

    /// Gives `change` each term and an empty string. Where it returns true, that string is the new term.
    pub(super) fn rewrite(&mut self, change: impl FnMut(&str, &mut String) -> bool) {
        self.rewrite_where(|_| true, change);
    }

    /// [`Self::rewrite`] for stemmers, which skip the tokens that are marked as keywords.
    pub(super) fn stem(&mut self, change: impl FnMut(&str, &mut String) -> bool) {
        self.rewrite_where(|span| !span.keyword, change);
    }

    pub(super) fn rewrite_where(
        &mut self,
        chosen: impl Fn(&Span) -> bool,
        mut change: impl FnMut(&str, &mut String) -> bool,
    ) {
        for span in self.spans.iter_mut().filter(|span| chosen(span)) {
            self.spare_term.clear();
            if change(span.term(&self.buffer), &mut self.spare_term) {
                *span = span.with_term(&self.spare_term, &mut self.buffer);
            }
        }
    }

    /// Replaces the tokens by those that `build` makes from the old ones and the buffer.
    pub(super) fn rebuild(&mut self, build: impl FnOnce(&[Span], &mut String, &mut Vec<Span>)) {
        mem::swap(&mut self.spans, &mut self.spare_spans);
        self.spans.clear();
        build(&self.spare_spans, &mut self.buffer, &mut self.spans);
    }
}
