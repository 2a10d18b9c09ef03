//! The standard tokenizer. ASCII is cut by bit masks, a window at a time.
//!
//! No token holds ASCII whitespace, so whatever the masks cannot decide (other characters, a token longer
//! than a window) goes to the full rules in [`words`] for just the stretch between two spaces.

use std::ops::Range;

use super::tokens::{Span, Tokens};
use super::words;
use crate::simd::ascii::{Classes, WINDOW, classify};

/// Whether a window's last byte is part of a word depends on the byte after it, so it is left to the next.
const DECIDED: usize = WINDOW - 1;

pub(super) fn tokenize(text: &str, max_length: usize, out: &mut Tokens) {
    let Tokens { buffer, spans, .. } = out;
    if max_length < WINDOW {
        return by_full_rules(text, 0..text.len(), max_length, spans);
    }
    // Never inside a token.
    let mut at = 0;
    while at < text.len()
        && let Some(window) = buffer.as_bytes()[at..].first_chunk()
    {
        let classes = classify(window);
        let decided = DECIDED.min(classes.non_ascii.trailing_zeros() as usize);
        let done = push_words(&classes, decided, at, spans);
        at += done;
        if classes.non_ascii != 0 || done == 0 {
            let stretch = stretch_around(text.as_bytes(), at, at - done + decided);
            while spans.pop_if(|span| span.start as usize >= stretch.start).is_some() {}
            at = stretch.end;
            by_full_rules(text, stretch, max_length, spans);
        }
    }
}

/// Adds the words that end within the first `decided` bytes of a window. Returns how many bytes are done with.
#[inline]
fn push_words(classes: &Classes, decided: usize, base: usize, spans: &mut Vec<Span>) -> usize {
    let between = |class: u64| class << 1 & class >> 1;
    let alphanumeric = classes.letter | classes.digit;
    let joiners =
        classes.joins_letters & between(classes.letter) | classes.joins_digits & between(classes.digit);
    let in_word = alphanumeric | classes.underscore | joiners;
    let within = (1 << decided) - 1;
    let mut starts = in_word & !(in_word << 1) & within;
    let mut ends = !in_word & in_word << 1 & within;

    // Adding a word's first bit carries through its leading underscores. If the carry reaches the word's
    // end, it has nothing else and is no token.
    let empty_ends = classes.underscore.wrapping_add(starts & classes.underscore) & ends;
    while ends != 0 {
        let (start, end) = (starts.trailing_zeros() as usize, ends.trailing_zeros() as usize);
        if empty_ends >> end & 1 == 0 {
            spans.push(Span::verbatim(base + start..base + end, spans.len()));
        }
        starts &= starts - 1;
        ends &= ends - 1;
    }
    decided.min(starts.trailing_zeros() as usize)
}

/// From the whitespace before `first` to the whitespace at or after `last`.
fn stretch_around(text: &[u8], first: usize, last: usize) -> Range<usize> {
    let before = text[..first].iter().rposition(u8::is_ascii_whitespace);
    let after = text[last..].iter().position(u8::is_ascii_whitespace);
    before.map_or(0, |space| space + 1)..after.map_or(text.len(), |space| last + space)
}

fn by_full_rules(text: &str, stretch: Range<usize>, max_length: usize, spans: &mut Vec<Span>) {
    let base = stretch.start;
    words::find(&text[stretch], max_length, |word, _| {
        spans.push(Span::verbatim(base + word.start..base + word.end, spans.len()));
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_cut_where_the_full_rules_do() {
        let alphabets = [
            "abZ19__..'':,;\"- \n",
            "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa11111111___.' ",
            "________________________________________a ",
            "aaaaaaaabbbbbbbb11111111....''''____        #é’木א\u{301}\u{200D}\u{FE0F}\u{20E3}🦀",
        ]
        .map(|alphabet| alphabet.chars().collect::<Vec<_>>());
        let mut random = fastrand::Rng::with_seed(2);
        let mut tokens = Tokens::default();
        for round in 0..8000 {
            let alphabet = &alphabets[round % alphabets.len()];
            let text: String = (0..random.usize(..400)).filter_map(|_| random.choice(alphabet)).collect();
            let max_length = if random.bool() { 255 } else { random.usize(60..70) };
            tokens.begin(&text);
            tokenize(&text, max_length, &mut tokens);
            let mut expected = Vec::new();
            by_full_rules(&text, 0..text.len(), max_length, &mut expected);
            assert_eq!(tokens.spans(), expected, "{text:?}");
        }
    }
}
