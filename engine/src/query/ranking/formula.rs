//! A computed query against one mapping, and the arithmetic of its modes.

use crate::geo::Ruler;
use crate::mapping::{FieldId, Instant, Resolution};
use crate::query::node::Node;
use crate::query::sort_mode::SortMode;
use crate::script::{Decay, Script};

#[derive(Clone, Debug)]
pub(crate) struct Computed {
    /// Proposes the documents, and gives the formula their scores.
    pub query: Node,
    /// The formula learns which of these a document matches.
    pub tests: Vec<Node>,
    pub formula: Formula,
    /// Multiplies what the formula gives, before that is held against `min_score`.
    pub boost: f32,
    pub min_score: Option<f32>,
    /// Whether the boosts of the queries around it go to its query, and not to the final score. Never with a
    /// `min_score`, since a plan without scores has no such boosts and must match the same.
    pub passes_boost_on: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Formula {
    /// Each function has its weight, and applies where the test at its own place holds.
    Functions {
        functions: Vec<(Function, f32)>,
        score_mode: FunctionMode,
        boost_mode: BoostMode,
        max_boost: f32,
    },
    ScriptScore(Script),
    /// Keeps the documents for which the script is true.
    Script(Script),
    /// Keeps those that pass enough of the tests.
    Covering(Minimum<FieldId>),
}

#[derive(Clone, Debug)]
pub(crate) enum Minimum<Field> {
    Field(Field),
    Script(Script),
}

#[derive(Clone, Debug)]
pub(crate) enum Function {
    Weight,
    /// A `field` of `None` is unmapped.
    FieldValue {
        field: Option<FieldId>,
        factor: f32,
        modifier: Modifier,
        missing: Option<f64>,
    },
    RandomByIdentity(u64),
    RandomByValue(u64, FieldId),
    Decay {
        field: FieldId,
        axis: Axis,
        decay: Decay,
        mode: SortMode,
    },
    Nearness {
        field: FieldId,
        axis: Axis,
        pivot: f64,
    },
    Script(Script),
}

/// An origin, from which distances are measured: plain, in milliseconds, or in meters.
#[derive(Clone, Debug)]
pub(crate) enum Axis {
    Number(f64),
    Date(Instant, Resolution),
    Place(Ruler),
}

impl Computed {
    /// Whether it matches just what its query does.
    pub fn keeps_all(&self) -> bool {
        self.min_score.is_none()
            && matches!(self.formula, Formula::Functions { .. } | Formula::ScriptScore(_))
    }
}

/// How the functions that apply to a document make one number: `score_mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionMode {
    /// Their product.
    #[default]
    Multiply,
    /// Their sum.
    Sum,
    /// Their sum over that of their weights.
    Avg,
    /// The first alone.
    First,
    /// The greatest.
    Max,
    /// The least.
    Min,
}

impl FunctionMode {
    pub(crate) fn combine(self, so_far: f64, next: f64) -> f64 {
        match self {
            Self::Multiply => so_far * next,
            Self::Sum | Self::Avg => so_far + next,
            Self::First => so_far,
            Self::Max => so_far.max(next),
            Self::Min => so_far.min(next),
        }
    }
}

/// How the functions' number and the query's score make the final score: `boost_mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BoostMode {
    /// Their product.
    #[default]
    Multiply,
    /// The functions' number alone.
    Replace,
    /// Their sum.
    Sum,
    /// Their mean.
    Avg,
    /// The greater.
    Max,
    /// The lesser.
    Min,
}

impl BoostMode {
    pub(crate) fn combine(self, score: f64, factor: f64) -> f64 {
        match self {
            Self::Multiply => score * factor,
            Self::Replace => factor,
            Self::Sum => score + factor,
            Self::Avg => (score + factor) / 2.0,
            Self::Max => score.max(factor),
            Self::Min => score.min(factor),
        }
    }
}

/// What `field_value_factor` does to a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Modifier {
    /// Nothing.
    #[default]
    None,
    /// The common logarithm.
    Log,
    /// That of the value plus 1.
    Log1p,
    /// That of the value plus 2.
    Log2p,
    /// The natural logarithm.
    Ln,
    /// That of the value plus 1.
    Ln1p,
    /// That of the value plus 2.
    Ln2p,
    /// The square.
    Square,
    /// The square root.
    Sqrt,
    /// 1 over the value.
    Reciprocal,
}

impl Modifier {
    pub(crate) fn apply(self, value: f64) -> f64 {
        match self {
            Self::None => value,
            Self::Log => value.log10(),
            Self::Log1p => (value + 1.0).log10(),
            Self::Log2p => (value + 2.0).log10(),
            Self::Ln => value.ln(),
            Self::Ln1p => value.ln_1p(),
            Self::Ln2p => (value + 1.0).ln_1p(),
            Self::Square => value * value,
            Self::Sqrt => value.sqrt(),
            Self::Reciprocal => value.recip(),
        }
    }
}
