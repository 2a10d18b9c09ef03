//! Cuts source code into identifiers, and those into the words that they are made of.
//!
//! An identifier of several words stands beside them, as a synonym does. So `getUserName` is found by its own name
//! in any case, by `user`, and by `get_user_name`; and a query for it does not find a lone `get`.

use std::ops::Range;

use icu_properties::props::GeneralCategoryGroup;

use crate::analysis::characters::is_in;
use crate::analysis::tokenizer::{DEFAULT_MAX_LENGTH, runs};
use crate::analysis::tokens::{Span, Tokens};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Underscore,
    Upper,
    Lower,
    Digit,
    /// Of a script without spaces, where each character is a word.
    Ideograph,
}

impl Class {
    fn of(c: char) -> Self {
        match c {
            '_' => Self::Underscore,
            '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => Self::Ideograph,
            _ if c.is_uppercase() => Self::Upper,
            _ if c.is_numeric() => Self::Digit,
            _ => Self::Lower,
        }
    }
}

pub(in crate::analysis) fn tokenize(text: &str, out: &mut Tokens) {
    let is_inside =
        |c: char| c.is_alphanumeric() || c == '_' || (!c.is_ascii() && is_in(GeneralCategoryGroup::Mark, c));
    let (mut position, mut words) = (0, Vec::new());
    runs(text, DEFAULT_MAX_LENGTH, is_inside, |whole| {
        let has_ideographs = cut(text, whole.clone(), &mut words);
        if !has_ideographs && words.first().is_some_and(|first| *first != whole) {
            // The identifier's limit on length keeps the count of its words small.
            out.spans.push(Span { length: words.len() as u16, ..Span::verbatim(whole, position) });
        }
        for word in words.drain(..) {
            out.spans.push(Span::verbatim(word, position));
            position += 1;
        }
    });
}

/// Finds the words of an identifier, and returns whether any is an ideograph.
fn cut(text: &str, whole: Range<usize>, words: &mut Vec<Range<usize>>) -> bool {
    let mut classes =
        text[whole.clone()].char_indices().map(|(at, c)| (whole.start + at, Class::of(c))).peekable();
    let (mut start, mut before, mut has_ideographs) = (whole.start, Class::Underscore, false);
    while let Some((at, class)) = classes.next() {
        let begins_word = match (before, class) {
            (Class::Underscore | Class::Ideograph, _) | (_, Class::Underscore | Class::Ideograph) => true,
            (Class::Lower, Class::Upper) => true,
            // `HTTPServer` and `utf8Decoder`, but not `0xFF` or `S3A`.
            (_, Class::Upper) => classes.peek().is_some_and(|&(_, next)| next == Class::Lower),
            _ => false,
        };
        if begins_word {
            words.extend((before != Class::Underscore).then_some(start..at));
            start = at;
        }
        has_ideographs |= class == Class::Ideograph;
        before = class;
    }
    words.extend((before != Class::Underscore).then_some(start..whole.end));
    has_ideographs
}
