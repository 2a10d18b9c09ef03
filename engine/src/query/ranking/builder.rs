//! The ranking queries, built in Rust.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{AskedDecay, AskedFunction, BoostMode, FunctionMode, Modifier, Ranking};
use crate::query::sort_mode::SortMode;
use crate::query::tree::{Kind, Query};
use crate::script::{Curve, Script};

/// A query whose scores are changed by functions: Elasticsearch's `function_score`.
///
/// ```
/// use shardwell::{FunctionMode, Modifier, Query, ScoreFunction};
///
/// let query = Query::function_score(Query::matching("title", "oak"))
///     .function(ScoreFunction::field_value("sales", Modifier::Log1p, Some(0.0)))
///     .function(ScoreFunction::gauss("added", "now", "30d", 0.5).weight(2.0))
///     .function(ScoreFunction::constant(3.0).filter(Query::term("featured", true)))
///     .score_mode(FunctionMode::Sum)
///     .build();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FunctionScore {
    pub(in crate::query) query: Query,
    pub(in crate::query) functions: Vec<ScoreFunction>,
    pub(in crate::query) score_mode: FunctionMode,
    pub(in crate::query) boost_mode: BoostMode,
    pub(in crate::query) max_boost: f32,
    pub(in crate::query) min_score: Option<f32>,
}

/// One function of a [`FunctionScore`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ScoreFunction {
    pub(in crate::query) function: AskedFunction,
    pub(in crate::query) filter: Option<Query>,
    pub(in crate::query) weight: f32,
}

impl Query {
    /// Starts a [`FunctionScore`] of a query.
    pub fn function_score(query: Self) -> FunctionScore {
        FunctionScore {
            query,
            functions: Vec::new(),
            score_mode: FunctionMode::default(),
            boost_mode: BoostMode::default(),
            max_boost: f32::MAX,
            min_score: None,
        }
    }

    /// The matches of a query, scored by a script that has `_score` and `doc`.
    pub fn script_score(query: Self, script: Script) -> Self {
        Ranking::ScriptScore { query, script, min_score: None }.into_query()
    }

    /// The documents for which a script is true.
    pub fn script(script: Script) -> Self {
        Ranking::Script(script).into_query()
    }

    /// The matches of `positive`. Those that also match `negative` have their scores multiplied.
    pub fn boosting(positive: Self, negative: Self, negative_boost: f32) -> Self {
        Self::function_score(positive)
            .function(ScoreFunction::constant(negative_boost).filter(negative))
            .build()
    }

    /// The documents with a date or a point in `field`. They score 1 at `origin`, and 0.5 at a distance of `pivot`,
    /// such as `7d` or `1km`.
    pub fn distance_feature(
        field: impl Into<String>,
        origin: impl Into<Value>,
        pivot: impl Into<String>,
    ) -> Self {
        Ranking::Nearness { field: field.into(), origin: origin.into(), pivot: pivot.into() }.into_query()
    }
}

impl Ranking {
    fn into_query(self) -> Query {
        Query::compound(Kind::Ranking(Box::new(self)))
    }
}

impl FunctionScore {
    /// Adds a function.
    pub fn function(mut self, function: ScoreFunction) -> Self {
        self.functions.push(function);
        self
    }

    /// Says how the functions combine.
    pub fn score_mode(self, score_mode: FunctionMode) -> Self {
        Self { score_mode, ..self }
    }

    /// Says how they combine with the query's score.
    pub fn boost_mode(self, boost_mode: BoostMode) -> Self {
        Self { boost_mode, ..self }
    }

    /// Caps what the functions give together.
    pub fn max_boost(self, max_boost: f32) -> Self {
        Self { max_boost, ..self }
    }

    /// Drops the documents whose final score is lower.
    pub fn min_score(self, min_score: f32) -> Self {
        Self { min_score: Some(min_score), ..self }
    }

    /// The query.
    pub fn build(self) -> Query {
        Ranking::Functions(self).into_query()
    }
}

impl ScoreFunction {
    pub(in crate::query) fn of(function: AskedFunction) -> Self {
        Self { function, filter: None, weight: 1.0 }
    }

    /// The same number for every document: a `weight` alone.
    pub fn constant(weight: f32) -> Self {
        Self::of(AskedFunction::Weight).weight(weight)
    }

    /// A document's least value in a field. Without `missing`, a document that has none fails the search.
    pub fn field_value(field: impl Into<String>, modifier: Modifier, missing: Option<f64>) -> Self {
        Self::of(AskedFunction::FieldValue { field: field.into(), factor: 1.0, modifier, missing })
    }

    /// From 0 up to 1: a hash of the seed and of a document's id and routing key.
    pub fn random(seed: impl ToString) -> Self {
        Self::of(AskedFunction::Random { seed: xxh3_64(seed.to_string().as_bytes()), field: None })
    }

    /// What a script gives, which has `_score` and `doc`.
    pub fn script(script: Script) -> Self {
        Self::of(AskedFunction::Script(script))
    }

    /// A bell over a number, a date or a point: 1 at `origin`, and `decay` at a distance of `scale`.
    pub fn gauss(
        field: impl Into<String>,
        origin: impl Into<Value>,
        scale: impl ToString,
        decay: f64,
    ) -> Self {
        Self::decay(Curve::Gauss, field.into(), origin.into(), scale.to_string(), decay)
    }

    /// As [`Self::gauss`], but exponential.
    pub fn exp(field: impl Into<String>, origin: impl Into<Value>, scale: impl ToString, decay: f64) -> Self {
        Self::decay(Curve::Exp, field.into(), origin.into(), scale.to_string(), decay)
    }

    /// As [`Self::gauss`], but a straight line down to 0.
    pub fn linear(
        field: impl Into<String>,
        origin: impl Into<Value>,
        scale: impl ToString,
        decay: f64,
    ) -> Self {
        Self::decay(Curve::Linear, field.into(), origin.into(), scale.to_string(), decay)
    }

    fn decay(curve: Curve, field: String, origin: Value, scale: String, decay: f64) -> Self {
        Self::of(AskedFunction::Decay(AskedDecay {
            curve,
            field,
            origin,
            scale,
            offset: None,
            decay,
            mode: SortMode::Min,
        }))
    }

    /// Multiplies what it gives.
    pub fn weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Applies it only to the documents that match.
    pub fn filter(self, filter: Query) -> Self {
        Self { filter: Some(filter), ..self }
    }
}
