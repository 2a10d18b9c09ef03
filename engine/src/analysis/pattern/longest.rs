//! Patterns without groups or preferences, for tokenizers.

use std::ops::Range;
use std::sync::Arc;

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input, MatchKind};

use super::java::{ascii_class, push_literal};
use super::{check_length, compile, invalid};
use crate::error::{Error, Result};

/// A pattern that takes the longest of its alternatives, as Lucene's automata and scanners do.
#[derive(Clone, Debug)]
pub(in crate::analysis) struct Longest {
    source: Arc<str>,
    first: Regex,
    longest: Regex,
}

impl PartialEq for Longest {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Longest {
    /// From the syntax of the `regex` crate.
    pub fn new(source: &str) -> Result<Self> {
        let first = compile(source, source, MatchKind::LeftmostFirst)?;
        Ok(Self { source: source.into(), first, longest: compile(source, source, MatchKind::All)? })
    }

    /// From Lucene's syntax, which has no anchors and no flags.
    pub fn from_lucene(source: &str) -> Result<Self> {
        check_length(source)?;
        let mut translated = String::from("(?s)");
        let (mut chars, mut in_class) = (source.chars(), false);
        while let Some(c) = chars.next() {
            match c {
                '\\' => match chars.next() {
                    Some(class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W')) => {
                        translated.push_str(ascii_class(class))
                    }
                    Some(escaped) => push_literal(escaped, &mut translated),
                    None => return Err(invalid(source, "it ends in a backslash")),
                },
                '[' | '&' | '~' if in_class => push_literal(c, &mut translated),
                '[' | ']' => {
                    in_class = c == '[';
                    translated.push(c);
                }
                '^' | '$' if !in_class => push_literal(c, &mut translated),
                '"' | '<' | '@' | '#' | '&' if !in_class => {
                    return Err(Error::unsupported(format!(
                        "the operator {c} is not supported in this pattern"
                    ))
                    .with_hint("a backslash before it makes it a plain character"));
                }
                _ => translated.push(c),
            }
        }
        Self::new(&translated)
    }

    /// The first match from `at` that is not empty.
    pub fn find(&self, text: &str, mut at: usize) -> Option<Range<usize>> {
        loop {
            let start = self.first.search(&Input::new(text).range(at..))?.start();
            match self.end_from(text, start) {
                Some(end) if end > start => return Some(start..end),
                _ => at = start + text[start..].chars().next()?.len_utf8(),
            }
        }
    }

    /// The end of the match that starts exactly at `start`.
    pub fn end_from(&self, text: &str, start: usize) -> Option<usize> {
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        self.longest.search_half(&input).map(|end| end.offset())
    }
}
