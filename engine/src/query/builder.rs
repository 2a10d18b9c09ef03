//! Queries built in Rust, without JSON.

use std::ops::{Bound, RangeBounds};

use serde_json::Value;

use super::matching::{Blending, FieldSet, MatchOptions, MatchType};
use super::options::{Operator, WeightedField, check_boost, required_scalar};
use super::parse;
use super::string::{Dialect, StringOptions, StringQuery};
use super::tree::{Clauses, Kind, Query, Range, Test};
use crate::error::Result;
use crate::json;
use crate::limits;

impl Query {
    /// Reads a query in Elasticsearch's language, such as `{"match": {"title": "oak"}}`.
    pub fn from_json(query: &str) -> Result<Self> {
        Self::from_value(&json::parse(query, "the query")?)
    }

    /// [`Self::from_json`], for a query that is parsed already.
    pub fn from_value(query: &Value) -> Result<Self> {
        parse::query(query, 0)
    }

    /// Every document, with a score of 1.
    pub fn all() -> Self {
        Self::of(Kind::All)
    }

    /// A query string in Lucene's syntax, such as `+oak -title:"side table"`, over the default fields.
    ///
    /// Where that syntax would refuse it, a value such as `path:/login` or `delay:-20` is taken as it stands.
    pub fn string(text: impl AsRef<str>) -> Self {
        let query = StringQuery::new(text.as_ref(), Dialect::Typed, StringOptions::default());
        Self::checked(query.map(|query| Kind::String(Box::new(query))))
    }

    /// Documents with any word of `text` in `field`: Elasticsearch's `match`.
    pub fn matching(field: impl Into<String>, text: impl Into<String>) -> Self {
        Self::of(Kind::Match { field: field.into(), text: text.into(), options: MatchOptions::default() })
    }

    /// Documents with any word of `text` in any of the fields, which may have boosts, as in `title^2`. Each word
    /// scores in its best field, with statistics that the fields share.
    pub fn cross_fields(fields: impl IntoIterator<Item = impl AsRef<str>>, text: impl Into<String>) -> Self {
        Self::blended(fields, text.into(), Blending::Cross)
    }

    /// As [`Self::cross_fields`], but scored as if the fields were one.
    pub fn combined_fields(
        fields: impl IntoIterator<Item = impl AsRef<str>>,
        text: impl Into<String>,
    ) -> Self {
        Self::blended(fields, text.into(), Blending::Combined)
    }

    fn blended(fields: impl IntoIterator<Item = impl AsRef<str>>, text: String, blending: Blending) -> Self {
        let fields =
            fields.into_iter().map(|field| WeightedField::parse(field.as_ref())).collect::<Result<_>>();
        let fields = fields.map(|fields| FieldSet { fields, tie_breaker: 0.0 });
        Self::checked(fields.map(|fields| Kind::Blended {
            fields,
            text,
            options: MatchOptions::default(),
            blending,
        }))
    }

    /// Documents with the words of `text` next to each other in `field`.
    pub fn phrase(field: impl Into<String>, text: impl Into<String>) -> Self {
        let options = MatchOptions { kind: MatchType::Phrase, ..MatchOptions::default() };
        Self::of(Kind::Match { field: field.into(), text: text.into(), options })
    }

    /// Documents with exactly this string, number or boolean in `field`. The value is not analysed.
    pub fn term(field: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::testing(field, parse::term(&value.into()))
    }

    /// Documents with a number, date or keyword in `range`. Dates are strings, and may use date math.
    pub fn range<T: Into<Value> + Clone>(field: impl Into<String>, range: impl RangeBounds<T>) -> Self {
        let text = |bound: Bound<&T>| {
            let (Bound::Included(value) | Bound::Excluded(value)) = bound else {
                return Ok(Bound::Unbounded);
            };
            let value: Value = value.clone().into();
            required_scalar("range", &value).map(|text| bound.map(|_| text))
        };
        let bounds =
            text(range.start_bound()).and_then(|lower| Ok(Range::new(lower, text(range.end_bound())?)));
        Self::testing(field, bounds.map(|range| Test::Range(Box::new(range))))
    }

    /// Documents with a term in `field` that starts with `prefix`.
    pub fn prefix(field: impl Into<String>, prefix: impl Into<String>) -> Self {
        Self::testing(field, Ok(Test::prefix(prefix.into(), false)))
    }

    /// Documents with any value in `field`, or in any field of that object.
    pub fn exists(field: impl Into<String>) -> Self {
        Self::of(Kind::Exists(field.into()))
    }

    /// The documents with these ids.
    pub fn ids(ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::testing("_id", Ok(Test::Terms(ids.into_iter().map(Into::into).collect())))
    }

    /// Starts a combination of queries.
    pub fn bool() -> BoolQuery {
        BoolQuery(Clauses::default())
    }

    /// Multiplies this query's scores by `boost`, which may not be negative.
    #[must_use]
    pub fn boost(self, boost: f32) -> Self {
        match check_boost(boost).and_then(|boost| check_boost(self.boost * boost)) {
            Ok(boost) => Self { boost, ..self },
            Err(error) => Self::of(Kind::Invalid(error)),
        }
    }

    fn testing(field: impl Into<String>, test: Result<Test>) -> Self {
        Self::checked(test.map(|test| Kind::Field { field: field.into(), test }))
    }

    /// Depth is checked on the way up, since even dropping a very deep tree would overflow the stack.
    pub(super) fn compound(kind: Kind) -> Self {
        let query = Self::of(kind);
        Self::checked(limits::check_depth(query.depth()).map(|()| query.kind))
    }

    pub(super) fn checked(kind: Result<Kind>) -> Self {
        Self::of(kind.unwrap_or_else(Kind::Invalid))
    }
}

impl Default for Query {
    fn default() -> Self {
        Self::all()
    }
}

/// Elasticsearch's `query_string` with its options. Unlike [`Query::string`], it takes only Lucene's syntax.
///
/// ```
/// let query = shardwell::QueryString::new("oak table").field("title").all_words(true).build();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct QueryString {
    text: String,
    options: StringOptions,
}

impl QueryString {
    /// Over the index's default fields, where any word is enough.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), options: StringOptions::default() }
    }

    /// Searches this field and those given before, where a clause names none.
    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.options.fields.fields.push(WeightedField { name: name.into(), boost: 1.0 });
        self
    }

    /// Joins clauses by AND where they have no operator.
    pub fn all_words(mut self, all: bool) -> Self {
        self.options.words.operator = if all { Operator::And } else { Operator::Or };
        self
    }

    /// Cuts the text with this analyzer, in place of each field's own.
    pub fn analyzer(mut self, name: impl Into<String>) -> Self {
        self.options.words.analyzer = Some(name.into());
        self
    }

    /// Analyses a word that ends in `*` too.
    pub fn analyze_wildcard(mut self, analyze: bool) -> Self {
        self.options.analyze_wildcard = analyze;
        self
    }

    /// Whether a value that its field cannot read matches nothing, or fails the search.
    pub fn lenient(mut self, lenient: bool) -> Self {
        self.options.words.lenient = Some(lenient);
        self
    }

    /// The finished query. A syntax error is reported when it runs.
    pub fn build(self) -> Query {
        let query = StringQuery::new(&self.text, Dialect::Lucene, self.options);
        Query::checked(query.map(|query| Kind::String(Box::new(query))))
    }
}

/// A combination of queries under construction; see [`Query::bool`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BoolQuery(Clauses);

impl BoolQuery {
    /// Adds a query that has to match, and adds to the score.
    pub fn must(mut self, query: Query) -> Self {
        self.0.must.push(query);
        self
    }

    /// Adds a query that has to match, and does not score.
    pub fn filter(mut self, query: Query) -> Self {
        self.0.filter.push(query);
        self
    }

    /// Adds a query that adds to the score. Without `must` or `filter`, one of these has to match.
    pub fn should(mut self, query: Query) -> Self {
        self.0.should.push(query);
        self
    }

    /// Adds a query that may not match.
    pub fn must_not(mut self, query: Query) -> Self {
        self.0.must_not.push(query);
        self
    }

    /// The finished query. Without clauses it matches everything.
    pub fn build(self) -> Query {
        Query::compound(Kind::Bool(Box::new(self.0)))
    }
}
