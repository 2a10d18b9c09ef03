//! How a text is searched for: what the `match` family and query strings have in common.

use super::options::{Expansion, Fuzziness, MinimumMatch, Operator, WeightedField};

/// The fields that one text is searched in, and how their scores combine.
#[derive(Clone, Debug, Default)]
pub(super) struct FieldSet {
    /// Empty for the index's default fields.
    pub fields: Vec<WeightedField>,
    /// The share of its score that each field but the best adds.
    pub tie_breaker: f32,
}

/// How one word's matches in several fields make one score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blending {
    /// `cross_fields`: the best field's, with shared statistics.
    Cross,
    /// `combined_fields`: as if the fields were one.
    Combined,
}

/// How a text's tokens make a query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum MatchType {
    #[default]
    Words,
    Phrase,
    PhrasePrefix,
    /// Words, of which the last is a prefix if nothing follows it.
    WordsPrefix,
}

#[derive(Clone, Debug, Default)]
pub(super) struct MatchOptions {
    pub kind: MatchType,
    pub analyzer: Option<String>,
    pub operator: Operator,
    pub minimum_should_match: MinimumMatch,
    pub fuzziness: Option<Fuzziness>,
    pub expansion: Expansion,
    pub slop: u32,
    /// Whether a field that cannot take the text is skipped. By default, only when all fields are searched.
    pub lenient: Option<bool>,
    /// A text without tokens matches everything, not nothing.
    pub empty_matches_all: bool,
    /// The text ended in a `*`, so its last word is a prefix whatever follows it.
    pub starred: bool,
    /// The words of a synonym must all be there, but need not form a phrase.
    pub loose_synonyms: bool,
}
