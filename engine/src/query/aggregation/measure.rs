//! The metrics that need more than a count, the extremes and a sum.

use super::ValueSource;
use super::source::{SourceRequest, Wanted};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::Definition;

const DEFAULT_PERCENTS: [f64; 7] = [1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0];
/// Each is looked for in every bucket.
const MAX_POINTS: usize = 10_000;

/// The names by which a path picks a number of `extended_stats`, beside those of `stats`.
#[rustfmt::skip]
pub(super) const SPREAD_FIGURES: &[&str] = &[
    "sum_of_squares", "variance", "variance_population", "variance_sampling",
    "std_deviation", "std_deviation_population", "std_deviation_sampling",
    "std_upper", "std_lower", "std_upper_population", "std_lower_population", "std_upper_sampling", "std_lower_sampling",
];

#[derive(Clone, Debug)]
pub(crate) struct Measure<S = ValueSource> {
    pub source: S,
    pub kind: MeasureKind<S>,
}

#[derive(Clone, Debug)]
pub(crate) enum MeasureKind<S = ValueSource> {
    /// `extended_stats`, whose bounds are this many deviations from the mean.
    Spread(f64),
    Percentiles(Points),
    Ranks(Points),
    /// `median_absolute_deviation`
    Deviation,
    /// `weighted_avg`, with the source of its weights.
    Weighted(S),
}

/// The percents or values that are asked about.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    /// Ascending and distinct.
    pub at: Vec<f64>,
    /// Whether the response has an object of them, not a list.
    pub keyed: bool,
}

impl Measure<SourceRequest> {
    pub(super) fn read(type_name: &str, options: &mut Object) -> Result<Self> {
        let kind = match type_name {
            "weighted_avg" => {
                let weight = SourceRequest::read_alone("weight", options.required("weight")?)?;
                let mut source = SourceRequest::read_alone("value", options.required("value")?)?;
                source.read_format(options)?;
                return Ok(Self { source, kind: MeasureKind::Weighted(weight) });
            }
            "extended_stats" => MeasureKind::Spread(read_sigma(options)?),
            "percentiles" => {
                read_estimator(options).and(Points::of_percents(options)).map(MeasureKind::Percentiles)?
            }
            "percentile_ranks" => {
                read_estimator(options)?;
                options.required("values")?;
                MeasureKind::Ranks(Points::read(options, "values")?)
            }
            _ => {
                if options.number("compression")?.is_some_and(|compression| compression <= 0.0) {
                    return Err(Error::argument("[compression] must be greater than 0"));
                }
                MeasureKind::Deviation
            }
        };
        Ok(Self { source: SourceRequest::read(options)?, kind })
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &SourceRequest> {
        let weight = if let MeasureKind::Weighted(weight) = &self.kind { Some(weight) } else { None };
        weight.into_iter().chain([&self.source])
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Measure> {
        let kind = match &self.kind {
            MeasureKind::Spread(sigma) => MeasureKind::Spread(*sigma),
            MeasureKind::Percentiles(points) => MeasureKind::Percentiles(points.clone()),
            MeasureKind::Ranks(points) => MeasureKind::Ranks(points.clone()),
            MeasureKind::Deviation => MeasureKind::Deviation,
            MeasureKind::Weighted(weight) => {
                MeasureKind::Weighted(weight.resolve(indexes, Wanted::Numbers, now)?)
            }
        };
        Ok(Measure { source: self.source.resolve(indexes, Wanted::Numbers, now)?, kind })
    }
}

impl Points {
    pub(super) fn of_percents(options: &mut Object) -> Result<Self> {
        let this = Self::read(options, "percents")?;
        if this.at.iter().all(|percent| (0.0..=100.0).contains(percent)) {
            return Ok(this);
        }
        Err(Error::argument("\"percents\" must be from 0 to 100"))
    }

    /// Whether a path's last part names one of them.
    pub(super) fn has(&self, figure: &str) -> bool {
        figure.parse().is_ok_and(|point| self.at.contains(&point))
    }

    fn read(options: &mut Object, key: &'static str) -> Result<Self> {
        let at = options.read(key, "a list of numbers", |list| {
            json::one_or_many(list).iter().map(json::number).collect()
        })?;
        let mut at: Vec<f64> = at.unwrap_or_else(|| DEFAULT_PERCENTS.into());
        at.sort_unstable_by(f64::total_cmp);
        at.dedup();
        match at.len() {
            0 => Err(Error::argument(format!("{key:?} must not be empty"))),
            1..=MAX_POINTS => Ok(Self { at, keyed: options.boolean("keyed")?.unwrap_or(true) }),
            _ => Err(Error::limit(format!("{key:?} has more numbers than the limit of 10,000"))),
        }
    }
}

pub(super) fn read_sigma(options: &mut Object) -> Result<f64> {
    let sigma = Some(options.number("sigma")?.unwrap_or(2.0)).filter(|&sigma| sigma >= 0.0);
    sigma.ok_or_else(|| Error::argument("[sigma] must be greater than or equal to 0"))
}

/// These choose and tune an estimate, and the answer here is exact.
fn read_estimator(options: &mut Object) -> Result<()> {
    if let Some(digest) = options.get("tdigest") {
        let mut digest = Object::new("tdigest", digest)?;
        if digest.number("compression")?.is_some_and(|compression| compression < 0.0) {
            return Err(Error::argument("[compression] must be greater than or equal to 0"));
        }
        digest.string("execution_hint")?;
        digest.finish(&[])?;
    }
    let Some(hdr) = options.get("hdr") else { return Ok(()) };
    let mut hdr = Object::new("hdr", hdr)?;
    hdr.read("number_of_significant_value_digits", "from 0 to 5", |digits| {
        digits.as_u64().filter(|&digits| digits <= 5)
    })?;
    hdr.finish(&[])
}
