//! Tokens written one after another, each some steps past the one before.
//!
//! Filters that add or merge positions are defined by such steps (Lucene's position increments), while a
//! [`Span`] holds its position outright. A step of 0 stacks a token on the one before, and one above 1 leaves
//! a hole.

use super::tokens::{Failure, Span, Tokens};

/// The output of a filter.
pub(super) struct Stream<'a> {
    buffer: &'a mut String,
    spans: &'a mut Vec<Span>,
    positions_used: u32,
    /// The bytes that further tokens may take, counting those of terms that they share.
    room: usize,
    /// The positions of removed tokens after the last token of the input.
    pub trailing_holes: u32,
}

impl Stream<'_> {
    pub fn term(&self, span: &Span) -> &str {
        span.term(self.buffer)
    }

    pub fn push(&mut self, span: Span, step: u32) -> Result<(), Failure> {
        let size = size_of::<Span>() + (span.to - span.from) as usize;
        self.room = self.room.checked_sub(size).ok_or(Failure::TooLarge)?;
        self.positions_used = self.positions_used.saturating_add(step).max(1);
        self.spans.push(Span { position: self.positions_used - 1, ..span });
        Ok(())
    }

    /// Adds a token like `span`, but for its term.
    pub fn push_term(&mut self, span: Span, term: &str, step: u32) -> Result<(), Failure> {
        let span = span.with_term(term, self.buffer);
        self.push(span, step)
    }
}

impl Tokens {
    /// Replaces the tokens by those that `write` makes from the old ones.
    pub(super) fn restream(
        &mut self,
        write: impl FnOnce(&[Span], &mut Stream<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (room, trailing_holes) = (self.room, self.trailing_holes());
        let mut written = Ok(0);
        self.rebuild(|old, buffer, spans| {
            let mut out = Stream { buffer, spans, positions_used: 0, room, trailing_holes };
            written = write(old, &mut out).map(|()| out.positions_used.saturating_add(out.trailing_holes));
        });
        self.positions_used = written?;
        Ok(())
    }
}

/// How many positions the token at `index` is past the one before.
pub(super) fn step_to(spans: &[Span], index: usize) -> u32 {
    let used_before = index.checked_sub(1).map_or(0, |before| spans[before].position + 1);
    spans[index].position + 1 - used_before
}

/// Each token with its step.
pub(super) fn with_steps(spans: &[Span]) -> impl Iterator<Item = (Span, u32)> {
    (0..spans.len()).map(|index| (spans[index], step_to(spans, index)))
}

/// A count of positions as a token's [`Span::length`].
pub(super) fn length_of(positions: usize) -> Result<u16, Failure> {
    positions.try_into().map_err(|_| Failure::TooLarge)
}
