//! Where a word falls into parts: at punctuation, at a change of case, and between letters and digits.

use std::ops::Range;

use foldhash::HashMap;
use icu_properties::props::GeneralCategoryGroup as Group;

use crate::analysis::characters::is_in;
use crate::analysis::lists::{self, bad_rule, flag, only_char, unescaped};
use crate::error::Result;
use crate::json::Object;

/// What a character counts as, as bits. Neighbours with a bit in common are never parted; a delimiter has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Class(u8);

impl Class {
    const DELIMITER: Self = Self(0);
    const LOWER: Self = Self(1);
    const UPPER: Self = Self(2);
    pub const LETTER: Self = Self(3);
    pub const DIGIT: Self = Self(4);
    const LETTER_OR_DIGIT: Self = Self(7);

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn of(c: char) -> Self {
        match c {
            'a'..='z' => Self::LOWER,
            'A'..='Z' => Self::UPPER,
            '0'..='9' => Self::DIGIT,
            // Lucene takes no Latin-1 character past ASCII for a digit, and never cuts at a surrogate.
            '\0'..='\u{FF}' if !c.is_alphabetic() => Self::DELIMITER,
            '\u{10000}'.. => Self::LETTER_OR_DIGIT,
            'ª' | 'º' => Self::LOWER,
            _ if is_in(Group::LowercaseLetter, c) => Self::LOWER,
            _ if is_in(Group::UppercaseLetter, c) => Self::UPPER,
            _ if is_in(Group::Letter, c) || is_in(Group::Mark, c) => Self::LETTER,
            _ if is_in(Group::Number, c) => Self::DIGIT,
            _ => Self::DELIMITER,
        }
    }
}

pub(super) struct Part {
    /// The bytes of the term.
    pub range: Range<usize>,
    /// That of its first character, whatever its case.
    pub class: Class,
}

#[derive(Debug, PartialEq)]
pub(super) struct Splitter {
    at_case_change: bool,
    at_digits: bool,
    drops_possessives: bool,
    classes: HashMap<char, Class>,
}

impl Splitter {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let rules = options.strings("type_table")?.unwrap_or_default();
        let rules = rules.into_iter().filter(|rule| lists::is_rule(rule) || rule.contains("=>"));
        Ok(Self {
            classes: rules.map(class_rule).collect::<Result<_>>()?,
            at_case_change: flag(options, "split_on_case_change", true)?,
            at_digits: flag(options, "split_on_numerics", true)?,
            drops_possessives: flag(options, "stem_english_possessive", true)?,
        })
    }

    /// Replaces `parts` by those of `term`.
    pub fn split(&self, term: &str, parts: &mut Vec<Part>) {
        parts.clear();
        let mut chars = term.char_indices().map(|(at, c)| (at, self.class(c))).peekable();
        while let Some((start, first)) = chars.find(|&(_, class)| class != Class::DELIMITER) {
            let mut last = first;
            while let Some((_, next)) = chars.next_if(|&(_, next)| !self.parts_between(last, next)) {
                last = next;
            }
            let end = chars.peek().map_or(term.len(), |&(at, _)| at);
            let class = if matches!(first, Class::LOWER | Class::UPPER) { Class::LETTER } else { first };
            parts.push(Part { range: start..end, class });
            if self.drops_possessives
                && last.overlaps(Class::LETTER)
                && self.starts_with_possessive(&term[end..])
            {
                chars.nth(1);
            }
        }
    }

    fn class(&self, c: char) -> Class {
        self.classes.get(&c).copied().unwrap_or_else(|| Class::of(c))
    }

    fn parts_between(&self, last: Class, next: Class) -> bool {
        if next == Class::DELIMITER || last.overlaps(next) {
            next == Class::DELIMITER
        } else if last.overlaps(Class::LETTER) && next.overlaps(Class::LETTER) {
            self.at_case_change && last == Class::LOWER
        } else {
            self.at_digits
        }
    }

    fn starts_with_possessive(&self, rest: &str) -> bool {
        let after = rest.strip_prefix("'s").or(rest.strip_prefix("'S"));
        after
            .is_some_and(|after| after.chars().next().is_none_or(|next| self.class(next) == Class::DELIMITER))
    }
}

/// A rule of `type_table`, such as `$ => DIGIT`.
fn class_rule(rule: &str) -> Result<(char, Class)> {
    let (character, name) = lists::sides(rule)?;
    let character = only_char(&unescaped(character)?)
        .ok_or_else(|| bad_rule(rule, "one character must stand before \"=>\""))?;
    let class = match name {
        "LOWER" => Class::LOWER,
        "UPPER" => Class::UPPER,
        "ALPHA" => Class::LETTER,
        "DIGIT" => Class::DIGIT,
        "ALPHANUM" => Class::LETTER_OR_DIGIT,
        "SUBWORD_DELIM" => Class::DELIMITER,
        _ => {
            return Err(bad_rule(
                rule,
                "the types are LOWER, UPPER, ALPHA, DIGIT, ALPHANUM and SUBWORD_DELIM",
            ));
        }
    };
    Ok((character, class))
}
