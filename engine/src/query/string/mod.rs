//! Query strings: Lucene's syntax (`query_string`) and the forgiving one (`simple_query_string`).

mod lexer;
mod lucene;
mod simple;

use std::ops::Bound;
use std::sync::Arc;

use jiff::tz::TimeZone;

pub(super) use self::simple::SimpleFlags;
use super::options::{Fuzziness, MinimumMatch, Operator};
use super::pattern::Piece;
use super::tree::{FieldSet, MatchOptions};
use crate::error::Result;

#[derive(Clone, Debug)]
pub(super) struct StringQuery {
    pub syntax: Syntax,
    pub options: StringOptions,
}

impl StringQuery {
    /// Lucene's syntax with every option at its default.
    pub fn plain(text: &str) -> Result<Self> {
        Ok(Self { syntax: Syntax::lucene(text)?, options: StringOptions::default() })
    }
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
