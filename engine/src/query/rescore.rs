//! The `rescore` part of a request.

use serde_json::Value;

use crate::error::Result;
use crate::json::{Object, one_or_many};
use crate::limits;
use crate::query::parse;
use crate::query::tree::Query;

const MODES: &[(&str, RescoreMode)] = &[
    ("total", RescoreMode::Total),
    ("sum", RescoreMode::Total),
    ("multiply", RescoreMode::Multiply),
    ("product", RescoreMode::Multiply),
    ("avg", RescoreMode::Avg),
    ("max", RescoreMode::Max),
    ("min", RescoreMode::Min),
];

/// A second query for the best hits of a search, for [`SearchRequest::rescore`](crate::SearchRequest::rescore).
#[derive(Clone, Debug)]
#[must_use]
pub struct Rescore {
    pub(crate) query: Query,
    pub(crate) window: usize,
    pub(crate) query_weight: f32,
    pub(crate) rescore_weight: f32,
    pub(crate) mode: RescoreMode,
}

/// How a hit's two weighted scores make one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RescoreMode {
    /// Their sum.
    #[default]
    Total,
    /// Their product.
    Multiply,
    /// Their mean.
    Avg,
    /// The greater.
    Max,
    /// The lesser.
    Min,
}

impl Rescore {
    /// Adds the query's scores to those of the first `window` hits of all shards together.
    pub fn new(query: Query, window: usize) -> Self {
        Self { query, window, query_weight: 1.0, rescore_weight: 1.0, mode: RescoreMode::default() }
    }

    /// Multiplies the scores so far, and those of this query, before they are combined.
    pub fn weights(self, query_weight: f32, rescore_weight: f32) -> Self {
        Self { query_weight, rescore_weight, ..self }
    }

    /// Says how they are combined.
    pub fn mode(self, mode: RescoreMode) -> Self {
        Self { mode, ..self }
    }

    pub(super) fn read_all(value: Option<&Value>) -> Result<Vec<Self>> {
        let each = value.map(one_or_many).unwrap_or_default();
        limits::check_clauses(each.len())?;
        each.iter().map(Self::read).collect()
    }

    fn read(value: &Value) -> Result<Self> {
        let mut outer = Object::new("rescore", value)?;
        let window = outer.count("window_size")?.unwrap_or(10);
        let mut options = Object::new("rescore.query", outer.required("query")?)?;
        outer.finish(&[])?;
        let this = Self {
            query: parse::query(options.required("rescore_query")?, 0)?,
            window,
            query_weight: options.number("query_weight")?.unwrap_or(1.0) as f32,
            rescore_weight: options.number("rescore_query_weight")?.unwrap_or(1.0) as f32,
            mode: options.choice("score_mode", MODES)?.unwrap_or_default(),
        };
        options.finish(&[]).map(|()| this)
    }

    /// A hit's new score. `second` is `None` outside the window, and where the query does not match.
    pub(crate) fn combine(&self, first: f32, second: Option<f32>) -> f32 {
        let finite = |score: f32| if score.is_nan() { 0.0 } else { score.clamp(f32::MIN, f32::MAX) };
        let first = finite(first * self.query_weight);
        let Some(second) = second.map(|second| finite(second * self.rescore_weight)) else { return first };
        finite(match self.mode {
            RescoreMode::Total => first + second,
            RescoreMode::Multiply => first * second,
            RescoreMode::Avg => (first + second) / 2.0,
            RescoreMode::Max => first.max(second),
            RescoreMode::Min => first.min(second),
        })
    }
}
