//! The plain part of ICU's notation for sets of characters: `[^åäöÅÄÖ]`, `[a-z\u00E9]`.

use std::ops::RangeInclusive;
use std::str::Chars;

use crate::error::{Error, Result};
use crate::json::brief;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CharSet {
    ranges: Vec<RangeInclusive<char>>,
    is_negated: bool,
}

impl CharSet {
    pub fn parse(pattern: &str) -> Result<Self> {
        Self::read(pattern).ok_or_else(|| {
            Error::unsupported(format!("the unicode_set_filter {} is not supported", brief(&pattern)))
                .with_hint("list characters and ranges in one pair of brackets, as in [^åäöÅÄÖ]")
        })
    }

    fn read(pattern: &str) -> Option<Self> {
        let inside =
            pattern.trim().strip_prefix('[')?.strip_suffix(']').filter(|set| !set.starts_with(':'))?;
        let mut rest = inside.strip_prefix('^').unwrap_or(inside).trim().chars();
        let mut ranges = Vec::new();
        while !rest.as_str().is_empty() {
            let first = read_char(&mut rest)?;
            let mut last = first;
            if let Some(end) = rest.as_str().strip_prefix('-').filter(|end| !end.is_empty()) {
                rest = end.trim_start().chars();
                last = read_char(&mut rest).filter(|&last| last >= first)?;
            }
            ranges.push(first..=last);
        }
        Some(Self { ranges, is_negated: inside.starts_with('^') })
    }

    pub fn contains(&self, c: char) -> bool {
        self.ranges.iter().any(|range| range.contains(&c)) != self.is_negated
    }
}

/// Reads a character and the spaces after it. Properties, strings and nested sets give `None`.
fn read_char(rest: &mut Chars<'_>) -> Option<char> {
    let c = match rest.next()? {
        '[' | ']' | '{' | '}' | '&' | '$' | '^' => return None,
        '\\' => match rest.next()? {
            'u' => read_hex(rest, 4)?,
            'U' => read_hex(rest, 8)?,
            escaped => Some(escaped).filter(|escaped| !escaped.is_ascii_alphanumeric())?,
        },
        c => c,
    };
    *rest = rest.as_str().trim_start().chars();
    Some(c)
}

fn read_hex(rest: &mut Chars<'_>, digits: usize) -> Option<char> {
    char::from_u32((0..digits).try_fold(0, |code, _| Some(code << 4 | rest.next()?.to_digit(16)?))?)
}
