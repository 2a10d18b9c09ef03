//! A query as it was asked, before it meets a mapping.

use std::ops::Bound;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::deferred::DeferredQuery;
use super::feature::FeatureFunction;
use super::fusion::RankFusion;
use super::geo::GeoQuery;
use super::lookup::TermsLookup;
use super::matching::{Blending, FieldSet, MatchOptions};
use super::nearest::NearestQuery;
use super::nested::NestedQuery;
use super::options::{Expansion, Fuzziness, MinimumMatch};
use super::pattern::Piece;
use super::positions::PositionQuery;
use super::ranking::Ranking;
use super::regexp::RegexpFlags;
use super::string::StringQuery;
use crate::error::Error;
use crate::mapping::{DateContext, DateFormat};

/// Which documents match, and how they score.
///
/// [`Query::from_json`] reads Elasticsearch's query language. The other constructors build the common
/// queries; what is wrong with their arguments is reported when the query runs.
///
/// ```
/// use shardwell::Query;
///
/// let query = Query::bool()
///     .must(Query::matching("title", "oak table"))
///     .filter(Query::range("price", 100..=500))
///     .build();
/// ```
#[derive(Clone, Debug)]
pub struct Query {
    pub(super) kind: Kind,
    pub(super) boost: f32,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    All,
    None,
    /// A query with a `_name`.
    Named(String, Box<Query>),
    Match {
        field: String,
        text: String,
        options: MatchOptions,
    },
    MultiMatch {
        fields: FieldSet,
        text: String,
        options: MatchOptions,
    },
    Blended {
        fields: FieldSet,
        text: String,
        options: MatchOptions,
        blending: Blending,
    },
    Ranking(Box<Ranking>),
    Lookup(Box<TermsLookup>),
    String(Box<StringQuery>),
    /// A test on one field's exact terms or values.
    Field {
        field: String,
        test: Test,
    },
    Bitmap {
        field: String,
        /// In Base64. They grow when they are read, which waits for the limits of a search.
        bitmaps: Arc<[String]>,
    },
    Exists(String),
    Positions(Box<PositionQuery>),
    Deferred(Arc<DeferredQuery>),
    Nearest(Box<NearestQuery>),
    Fusion(Box<RankFusion>),
    Geo(Arc<GeoQuery>),
    Feature {
        field: String,
        function: FeatureFunction,
    },
    Bool(Box<Clauses>),
    DisMax {
        queries: Vec<Query>,
        tie_breaker: f32,
    },
    Constant(Box<Query>),
    Nested(Box<NestedQuery>),
    /// What a constructor that cannot fail was unable to build.
    Invalid(Error),
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Term(String),
    Terms(Vec<String>),
    Range(Box<Range>),
    Wildcard {
        pieces: Vec<Piece>,
        ignore_case: bool,
    },
    /// A term in any case. Only text and keywords have one.
    AnyCase(String),
    Regexp {
        source: String,
        flags: RegexpFlags,
        ignore_case: bool,
    },
    Fuzzy {
        term: String,
        fuzziness: Fuzziness,
        expansion: Expansion,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Range {
    pub lower: Bound<String>,
    pub upper: Bound<String>,
    pub format: Option<DateFormat>,
    pub zone: Option<TimeZone>,
    pub relation: Relation,
}

/// How a document's range must lie to a query's. A field of single values has no use for it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Relation {
    #[default]
    Intersects,
    Within,
    Contains,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Clauses {
    pub must: Vec<Query>,
    pub filter: Vec<Query>,
    pub should: Vec<Query>,
    pub must_not: Vec<Query>,
    pub minimum_should_match: MinimumMatch,
}

impl Query {
    pub(super) fn of(kind: Kind) -> Self {
        Self { kind, boost: 1.0 }
    }

    /// Has each hit say whether it matches this query, in [`Hit::matched_queries`](crate::Hit::matched_queries).
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        if let Kind::Named(own, _) = &mut self.kind {
            *own = name.into();
            return self;
        }
        Self::of(Kind::Named(name.into(), Box::new(self)))
    }

    pub(super) fn maybe_named(self, name: Option<&str>) -> Self {
        name.into_iter().fold(self, Self::named)
    }

    /// How many compound queries lie above the deepest leaf.
    pub(super) fn depth(&self) -> usize {
        let below = self.children().into_iter().map(Self::depth).max();
        below.map_or(0, |below| below + usize::from(!matches!(self.kind, Kind::Named(..))))
    }

    /// The queries directly inside it.
    pub(super) fn children(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Bool(all) => {
                [&all.must, &all.filter, &all.should, &all.must_not].into_iter().flatten().collect()
            }
            Kind::DisMax { queries, .. } => queries.iter().collect(),
            Kind::Constant(inner) | Kind::Named(_, inner) => vec![inner],
            Kind::Nested(nested) => vec![&nested.query],
            Kind::Ranking(ranking) => ranking.queries(),
            Kind::Nearest(nearest) => nearest.filters.iter().collect(),
            Kind::Fusion(fusion) => fusion.queries.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.kind {
            Kind::Bool(all) => [&mut all.must, &mut all.filter, &mut all.should, &mut all.must_not]
                .into_iter()
                .flatten()
                .collect(),
            Kind::DisMax { queries, .. } => queries.iter_mut().collect(),
            Kind::Constant(inner) | Kind::Named(_, inner) => vec![inner],
            Kind::Nested(nested) => vec![&mut nested.query],
            Kind::Ranking(ranking) => ranking.queries_mut(),
            Kind::Nearest(nearest) => nearest.filters.iter_mut().collect(),
            Kind::Fusion(fusion) => fusion.queries.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

impl Test {
    pub fn prefix(prefix: String, ignore_case: bool) -> Self {
        Self::Wildcard { pieces: vec![Piece::Literal(prefix), Piece::AnyText], ignore_case }
    }
}

impl Range {
    pub fn new(lower: Bound<String>, upper: Bound<String>) -> Self {
        Self { lower, upper, format: None, zone: None, relation: Relation::default() }
    }

    pub fn bounds(&self) -> (Bound<&str>, Bound<&str>) {
        (self.lower.as_ref().map(String::as_str), self.upper.as_ref().map(String::as_str))
    }

    /// How its bounds are read if they are dates.
    pub fn dates(&self, now: i64) -> DateContext {
        DateContext { now, zone: self.zone.clone().unwrap_or(TimeZone::UTC), format: self.format.clone() }
    }
}
