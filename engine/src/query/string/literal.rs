//! Values that are typed as they stand, such as `path:/login` and `delay:-20`, and their spelling in
//! Lucene's syntax.
//!
//! Lucene gives `/`, `:` and a leading `-` a meaning, so most such queries are syntax errors there. Only those
//! are read this way: a query that Lucene accepts keeps Lucene's meaning.

use super::Leaf;
use crate::query::pattern::Piece;

const SPECIAL: &str = r#"+-!(){}[]^"~*?:\/"#;

/// A value that Lucene would take apart.
#[derive(Clone, Copy)]
pub(in crate::query) struct Literal<'a>(pub &'a str);

impl<'a> Literal<'a> {
    /// The literal that `rest` starts with, where `rest` follows a field's colon.
    pub fn starting(rest: &'a str) -> Option<Self> {
        let value = unspaced_value(rest);
        let is_signed_number = value.starts_with(['-', '+']) && value[1..].starts_with(is_part_of_number);
        let starts_other_syntax = value.starts_with(['(', '[', '{', '!', '-', '+']) && !is_signed_number;
        let has_other_syntax = value.contains(['"', '^', '\\']);
        let is_taken_apart = is_signed_number || value.contains(['/', ':']);
        let is_literal = is_taken_apart && !starts_other_syntax && !has_other_syntax && !starts_regexp(rest);
        is_literal.then_some(Self(value))
    }

    /// A comparison stays one, and `*` stays a wildcard. Any other value's words must stand together.
    pub(super) fn leaf(self) -> Leaf {
        if self.is_comparison() {
            return Leaf::Words(self.0.into());
        }
        if !self.0.contains('*') {
            return Leaf::Phrase(self.0.into(), None);
        }
        let pieces = self.0.split('*').flat_map(|text| [Piece::AnyText, Piece::Literal(text.into())]).skip(1);
        Leaf::Wildcard(
            pieces.filter(|piece| !matches!(piece, Piece::Literal(text) if text.is_empty())).collect(),
        )
    }

    /// What Lucene reads as [`Self::leaf`].
    pub fn spelling(self) -> String {
        if self.is_comparison() {
            escaped(self.0)
        } else if self.0.contains('*') {
            self.0.split('*').map(escaped).collect::<Vec<_>>().join("*")
        } else {
            quoted(self.0)
        }
    }

    fn is_comparison(self) -> bool {
        self.0.starts_with(['<', '>'])
    }
}

fn is_part_of_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

/// The text up to the next space, without the parentheses that close a group around it.
pub(in crate::query) fn unspaced_value(rest: &str) -> &str {
    let value = rest.split(char::is_whitespace).next().unwrap_or_default();
    let unopened = value.matches(')').count().saturating_sub(value.matches('(').count());
    let trailing = value.len() - value.trim_end_matches(')').len();
    &value[..value.len() - unopened.min(trailing)]
}

/// Whether the text opens a regular expression that ends where a clause may end.
fn starts_regexp(rest: &str) -> bool {
    let Some((_, after)) = rest.strip_prefix('/').and_then(|rest| rest.split_once('/')) else { return false };
    after.chars().next().is_none_or(|c| c.is_whitespace() || matches!(c, ')' | '^'))
}

/// The text as one word, or as a field's name.
pub(in crate::query) fn escaped(text: &str) -> String {
    let mut word = String::with_capacity(text.len());
    for c in text.chars() {
        let is_inner_sign = matches!(c, '+' | '-') && !word.is_empty();
        if c.is_whitespace() || (SPECIAL.contains(c) && !is_inner_sign) {
            word.push('\\');
        }
        word.push(c);
    }
    word
}

/// The text as a phrase.
pub(in crate::query) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
