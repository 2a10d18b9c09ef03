//! The queries that compute a score, or a match, for each document of another query.
//!
//! They are all one thing to the scorers, a [`Computed`]: a query that proposes documents, further queries that each
//! of those is tested against, and a formula. `boosting` is a `function_score` with one weight, and
//! `distance_feature` one with a curve of its own.

mod builder;
mod formula;

use serde_json::Value;

pub use self::builder::{FunctionScore, ScoreFunction};
pub(crate) use self::formula::{Axis, Computed, Formula, Function, Minimum};
pub use self::formula::{BoostMode, FunctionMode, Modifier};
use super::sort_mode::SortMode;
use super::tree::Query;
use crate::script::{Curve, Script};

/// One of these queries, as it was asked.
#[derive(Clone, Debug)]
pub(super) enum Ranking {
    Functions(FunctionScore),
    ScriptScore { query: Query, script: Script, min_score: Option<f32> },
    Script(Script),
    Nearness { field: String, origin: Value, pivot: String },
    TermsSet { field: String, terms: Vec<String>, minimum: Minimum<String> },
}

/// One function of a `function_score`, as it was asked.
#[derive(Clone, Debug)]
pub(super) enum AskedFunction {
    Weight,
    FieldValue { field: String, factor: f32, modifier: Modifier, missing: Option<f64> },
    Random { seed: u64, field: Option<String> },
    Decay(AskedDecay),
    Script(Script),
}

/// Only the field's type says what its origin and its lengths are.
#[derive(Clone, Debug)]
pub(super) struct AskedDecay {
    pub curve: Curve,
    pub field: String,
    pub origin: Value,
    pub scale: String,
    pub offset: Option<String>,
    pub decay: f64,
    pub mode: SortMode,
}

impl Ranking {
    pub fn queries(&self) -> Vec<&Query> {
        match self {
            Self::Functions(asked) => {
                asked.functions.iter().filter_map(|it| it.filter.as_ref()).chain([&asked.query]).collect()
            }
            Self::ScriptScore { query, .. } => vec![query],
            Self::Script(_) | Self::Nearness { .. } | Self::TermsSet { .. } => Vec::new(),
        }
    }

    pub fn queries_mut(&mut self) -> Vec<&mut Query> {
        match self {
            Self::Functions(asked) => asked
                .functions
                .iter_mut()
                .filter_map(|it| it.filter.as_mut())
                .chain([&mut asked.query])
                .collect(),
            Self::ScriptScore { query, .. } => vec![query],
            Self::Script(_) | Self::Nearness { .. } | Self::TermsSet { .. } => Vec::new(),
        }
    }
}
