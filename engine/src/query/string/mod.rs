//! Query strings: Lucene's syntax (`query_string`) and the forgiving one (`simple_query_string`).
//!
//! Both become a [`Syntax`] tree, in which operators and places stay as they were written. What an operator does
//! depends on which words analysis drops, and a diagnosis needs the places to quote and edit the text.

mod forgiving;
mod lexer;
mod literal;
mod lucene;
mod simple;

use std::ops::{Bound, Range};
use std::sync::Arc;

use jiff::tz::TimeZone;

pub use self::forgiving::{has_word_run, with_near_spellings, with_words_apart};
pub(super) use self::lexer::words_in;
pub(super) use self::literal::{Literal, escaped, quoted, unspaced_value};
pub(super) use self::simple::SimpleFlags;
use super::matching::{FieldSet, MatchOptions};
use super::options::{Fuzziness, MinimumMatch, Operator};
use super::pattern::Piece;
use crate::error::Result;
use crate::limits;

#[derive(Clone, Debug)]
pub(super) struct StringQuery {
    pub text: String,
    pub dialect: Dialect,
    pub syntax: Syntax,
    pub options: StringOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Elasticsearch's `query_string`.
    Lucene,
    /// What a person types: Lucene's syntax, and [`Literal`] values where that would refuse them.
    Typed,
    /// Elasticsearch's `simple_query_string`.
    Simple,
}

impl StringQuery {
    pub fn new(text: &str, dialect: Dialect, options: StringOptions) -> Result<Self> {
        limits::check_query_text(text)?;
        let syntax = match dialect {
            Dialect::Lucene => lucene::parse(text)?,
            Dialect::Typed => lucene::parse_typed(text)?.0,
            Dialect::Simple => Syntax::simple(text, SimpleFlags::ALL)?,
        };
        Ok(Self { text: text.into(), dialect, syntax, options })
    }
}

/// Spells the text of a [`Query::string`](crate::Query::string) so that Elasticsearch's `query_string` reads it
/// alike. A text that it accepts already, or that neither reads, stays as it is.
///
/// ```
/// assert_eq!(shardwell::to_lucene_syntax("path:/login AND delay:-20"), r#"path:"/login" AND delay:"-20""#);
/// ```
pub fn to_lucene_syntax(text: &str) -> String {
    let literals = lucene::parse_typed(text).map_or_else(|_| Vec::new(), |(_, literals)| literals);
    let (mut spelt, mut copied) = (String::with_capacity(text.len()), 0);
    for span in literals {
        spelt += &text[copied..span.start];
        copied = span.end;
        spelt += &Literal(&text[span]).spelling();
    }
    spelt + &text[copied..]
}

#[derive(Clone, Debug)]
pub(super) struct StringOptions {
    pub fields: FieldSet,
    /// For words outside quotes.
    pub words: MatchOptions,
    pub minimum_should_match: MinimumMatch,
    pub phrase_tie_breaker: f32,
    /// For a `~` without a number.
    pub fuzziness: Fuzziness,
    pub analyze_wildcard: bool,
    pub leading_wildcards: bool,
    pub quote_analyzer: Option<String>,
    pub quote_field_suffix: Option<String>,
    pub zone: Option<TimeZone>,
}

impl Default for StringOptions {
    fn default() -> Self {
        Self {
            fields: FieldSet::default(),
            words: MatchOptions::default(),
            minimum_should_match: MinimumMatch::default(),
            phrase_tie_breaker: 0.0,
            fuzziness: Fuzziness::AUTO,
            analyze_wildcard: false,
            leading_wildcards: true,
            quote_analyzer: None,
            quote_field_suffix: None,
            zone: None,
        }
    }
}

/// A parsed string. Operators stay as written: their effect depends on which words analysis drops.
#[derive(Clone, Debug)]
pub(super) enum Syntax {
    All,
    Leaf {
        field: Option<Arc<str>>,
        leaf: Leaf,
    },
    Boost(Box<Syntax>, f32),
    /// A group in Lucene's syntax.
    Clauses(Vec<Clause>),
    /// A group in the simple syntax.
    Steps(Vec<Step>),
}

#[derive(Clone, Debug)]
pub(super) enum Leaf {
    Words(String),
    /// With its slop, if one is written.
    Phrase(String, Option<u32>),
    Prefix(String),
    Wildcard(Vec<Piece>),
    Regexp(String),
    Fuzzy(String, Option<Fuzziness>),
    Range(Bound<String>, Bound<String>),
    /// A lone `*`.
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occur {
    Must,
    Should,
    MustNot,
}

#[derive(Clone, Debug)]
pub(super) struct Clause {
    /// The `AND` or `OR` before it.
    pub conjunction: Option<Operator>,
    pub modifier: Option<Occur>,
    /// Several plain words, analysed together, whose terms each become a clause of the group.
    pub is_run: bool,
    pub syntax: Syntax,
    pub extent: Extent,
}

/// Where a clause stands in its text, in bytes. In `AND -title:oak^2`, it starts at `-` and ends after `2`.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub start: usize,
    /// Where its field's name starts, or else its value.
    pub name: usize,
    /// Without `~` and `^`.
    pub value: Range<usize>,
    pub end: usize,
}

impl Extent {
    pub fn of_word(span: Range<usize>) -> Self {
        Self { start: span.start, name: span.start, end: span.end, value: span }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Operator(Operator),
    Operand {
        syntax: Syntax,
        negated: bool,
    },
    /// `()` or `""`, which cancels the operator before it.
    Empty,
}
