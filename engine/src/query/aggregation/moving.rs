//! The functions that `moving_fn` and `moving_avg` apply to a window of numbers.

use crate::error::{Error, Result};
use crate::json::{self, Object, brief};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Moving {
    Min,
    Max,
    Sum,
    Mean,
    /// The newest of n values counts n times as much as the oldest.
    LinearMean,
    /// The standard deviation around the mean.
    Deviation,
    /// With the weight of each new value.
    Exponential(f64),
    /// With the weights of each new value and of each new trend.
    Holt(f64, f64),
}

impl Moving {
    /// Reads one call of a function of `MovingFunctions`.
    pub(super) fn parse(script: &str) -> Result<Self> {
        Self::of_call(script).ok_or_else(|| {
            Error::unsupported(format!("the [moving_fn] script {:?} is not supported", brief(&script))).with_hint(
                "call one of MovingFunctions' min, max, sum, unweightedAvg, linearWeightedAvg, stdDev, ewma and holt",
            )
        })
    }

    /// Reads the `model` of `moving_avg`, with its `settings`.
    pub(super) fn read_model(options: &mut Object) -> Result<Self> {
        options.only("minimize", &["false"])?;
        options.only("predict", &["0"])?;
        let no_settings = serde_json::json!({});
        let mut settings = Object::new("settings", options.get("settings").unwrap_or(&no_settings))?;
        let mut weight = |key, default| {
            let weight = Some(settings.number(key)?.unwrap_or(default));
            let weight = weight.filter(|weight| (0.0..=1.0).contains(weight));
            weight.ok_or_else(|| Error::argument(format!("{key:?} must be from 0 to 1")))
        };
        let model = match options.string("model")?.unwrap_or("simple") {
            "simple" => Self::Mean,
            "linear" => Self::LinearMean,
            "ewma" => Self::Exponential(weight("alpha", 0.3)?),
            "holt" => Self::Holt(weight("alpha", 0.3)?, weight("beta", 0.1)?),
            other => {
                return Err(json::unknown(
                    "model",
                    other,
                    &["simple", "linear", "ewma", "holt"],
                    &["holt_winters"],
                ));
            }
        };
        settings.finish(&[]).map(|()| model)
    }

    fn of_call(script: &str) -> Option<Self> {
        let call: String =
            script.trim().trim_start_matches("return ").trim_end_matches(';').split_whitespace().collect();
        let (name, more) = call.strip_prefix("MovingFunctions.")?.strip_suffix(')')?.split_once("(values")?;
        let weight = |text: &str| text.parse().ok().filter(|weight| (0.0..=1.0).contains(weight));
        Some(match (name, &more.split(',').collect::<Vec<_>>()[..]) {
            ("min", [""]) => Self::Min,
            ("max", [""]) => Self::Max,
            ("sum", [""]) => Self::Sum,
            ("unweightedAvg", [""]) => Self::Mean,
            ("linearWeightedAvg", [""]) => Self::LinearMean,
            ("stdDev", ["", "MovingFunctions.unweightedAvg(values)"]) => Self::Deviation,
            ("ewma", ["", alpha]) => Self::Exponential(weight(alpha)?),
            ("holt", ["", alpha, beta]) => Self::Holt(weight(alpha)?, weight(beta)?),
            _ => return None,
        })
    }

    /// NaN for an empty window, except that its sum is 0.
    pub fn apply(self, window: &[f64]) -> f64 {
        let (values, count) = (window.iter().copied(), window.len() as f64);
        let sum = || window.iter().fold(0.0, |sum, value| sum + value);
        match self {
            Self::Sum => sum(),
            _ if window.is_empty() => f64::NAN,
            Self::Min => values.fold(f64::INFINITY, f64::min),
            Self::Max => values.fold(f64::NEG_INFINITY, f64::max),
            Self::Mean => sum() / count,
            // Elasticsearch divides by one more than the sum of the weights.
            Self::LinearMean => {
                let weighted = values.zip(1..).map(|(value, weight)| value * f64::from(weight));
                weighted.sum::<f64>() / (1.0 + count * (count + 1.0) / 2.0)
            }
            Self::Deviation => {
                let mean = sum() / count;
                (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
            }
            Self::Exponential(alpha) => {
                values.skip(1).fold(window[0], |mean, value| alpha * value + (1.0 - alpha) * mean)
            }
            Self::Holt(alpha, beta) => {
                let step = |(level, trend): (f64, f64), value: f64| {
                    let next = alpha * value + (1.0 - alpha) * (level + trend);
                    (next, beta * (next - level) + (1.0 - beta) * trend)
                };
                values.skip(1).fold((window[0], 0.0), step).0
            }
        }
    }
}
