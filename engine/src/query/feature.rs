//! The `rank_feature` query: how a feature's value becomes a score.

use super::tree::Kind;
use crate::error::{Error, Result};
use crate::json::Object;

/// Each grows with the value, and is computed in the precision that Lucene uses.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FeatureFunction {
    /// Without a pivot, about the geometric mean of the feature's values is taken.
    Saturation {
        pivot: Option<f32>,
    },
    Log {
        scaling_factor: f32,
    },
    Sigmoid {
        pivot: f32,
        exponent: f32,
    },
    Linear,
}

pub(super) fn read(options: &mut Object, _depth: usize) -> Result<Kind> {
    let field = options.required_string("field")?.to_owned();
    let mut functions = Vec::new();
    for name in ["saturation", "log", "sigmoid", "linear"] {
        if let Some(parameters) = options.get(name) {
            functions.push(FeatureFunction::read(name, Object::new(name, parameters)?)?);
        }
    }
    if functions.len() > 1 {
        return Err(Error::syntax("[rank_feature] takes one of saturation, log, sigmoid and linear"));
    }
    Ok(Kind::Feature {
        field,
        function: functions.pop().unwrap_or(FeatureFunction::Saturation { pivot: None }),
    })
}

impl FeatureFunction {
    fn read(name: &str, mut parameters: Object) -> Result<Self> {
        let has_pivot = name == "saturation" && parameters.get("pivot").is_some();
        let mut at_least = |key, least: f32, expected: &str| {
            let number = parameters.required_as(key, Object::number)? as f32;
            let number = Some(number).filter(|number| (least..=f32::MAX).contains(number));
            number.ok_or_else(|| Error::argument(format!("[{name}] {key:?} must be {expected}")))
        };
        let mut positive = |key| at_least(key, f32::MIN_POSITIVE, "above zero");
        let function = match name {
            "saturation" => Self::Saturation { pivot: has_pivot.then(|| positive("pivot")).transpose()? },
            "sigmoid" => Self::Sigmoid { pivot: positive("pivot")?, exponent: positive("exponent")? },
            "log" => Self::Log { scaling_factor: at_least("scaling_factor", 1.0, "1 or more")? },
            _ => Self::Linear,
        };
        parameters.finish(&[]).map(|()| function)
    }

    /// The same function of the inverse values, which a feature that lowers scores has stored.
    pub(super) fn for_inverses(self) -> Result<Self> {
        match self {
            Self::Saturation { pivot } => Ok(Self::Saturation { pivot: pivot.map(f32::recip) }),
            Self::Sigmoid { pivot, exponent } => Ok(Self::Sigmoid { pivot: pivot.recip(), exponent }),
            Self::Linear => Ok(self),
            Self::Log { .. } => Err(Error::argument("\"log\" needs \"positive_score_impact\": true")),
        }
    }

    /// `mean` stands in for a pivot that was not given.
    pub fn score(self, value: f32, mean: f32, boost: f32) -> f32 {
        let score = match self {
            Self::Saturation { pivot } => {
                let pivot = pivot.unwrap_or(mean);
                boost * (1.0 - pivot / (value + pivot))
            }
            Self::Log { scaling_factor } => {
                (f64::from(boost) * f64::from(scaling_factor + value).ln()) as f32
            }
            Self::Sigmoid { pivot, exponent } => {
                let ratio = (f64::from(value) / f64::from(pivot)).powf(exponent.into());
                (f64::from(boost) * (1.0 - 1.0 / (ratio + 1.0))) as f32
            }
            Self::Linear => boost * value,
        };
        score.abs().min(f32::MAX)
    }
}
