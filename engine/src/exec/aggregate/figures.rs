//! The results that hold several numbers, and the names by which a path picks one.

use serde_json::Value;

use super::results::{AggregationResult, BucketKey, MetricStats, MetricValue};
use crate::query::aggregation::Points;

/// The result of `extended_stats` and `extended_stats_bucket`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExtendedStats {
    /// What `stats` gives.
    pub stats: MetricStats,
    /// The sum of the values' squares.
    pub sum_of_squares: MetricValue,
    /// Of the values as a whole population.
    pub population: Spread,
    /// Of the population that they are a sample of.
    pub sampling: Spread,
}

/// How far values lie from their mean.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// The mean of their squared distances from it.
    pub variance: MetricValue,
    /// The root of that.
    pub std_deviation: MetricValue,
    /// The mean plus `sigma` deviations.
    pub upper: MetricValue,
    /// The mean less `sigma` deviations.
    pub lower: MetricValue,
}

/// The result of `percentiles`, `percentile_ranks` and `percentiles_bucket`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Percentiles {
    /// Each percent with its value, or each value with its rank, ascending.
    pub values: Vec<(f64, MetricValue)>,
    pub(super) keyed: bool,
}

/// One document of `top_metrics`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TopDocument {
    /// Its value for each sort key.
    pub sort: Vec<Value>,
    /// Each field with its least value. A date is a text.
    pub metrics: Vec<(String, Option<BucketKey>)>,
}

impl ExtendedStats {
    pub(super) fn of(
        stats: MetricStats,
        squares: f64,
        sigma: f64,
        value: impl Fn(f64) -> MetricValue,
    ) -> Self {
        let (count, sum) = (stats.count as f64, stats.sum.number.unwrap_or(0.0));
        let spread = |freedom: f64| {
            let variance = if freedom > 0.0 { (squares - sum * sum / count) / freedom } else { f64::NAN };
            // Rounding may leave equal values a variance below zero.
            let variance = if variance < 0.0 { 0.0 } else { variance };
            let (mean, reach) = (sum / count, variance.sqrt() * sigma);
            let [variance, std_deviation, upper, lower] =
                [variance, variance.sqrt(), mean + reach, mean - reach].map(&value);
            Spread { variance, std_deviation, upper, lower }
        };
        let sum_of_squares = value(if stats.count > 0 { squares } else { f64::NAN });
        Self { stats, sum_of_squares, population: spread(count), sampling: spread(count - 1.0) }
    }

    /// Its numbers beside those of `stats` and the bounds.
    pub(super) fn named(&self) -> [(&'static str, &MetricValue); 7] {
        let Self { population, sampling, .. } = self;
        [
            ("sum_of_squares", &self.sum_of_squares),
            ("variance", &population.variance),
            ("variance_population", &population.variance),
            ("variance_sampling", &sampling.variance),
            ("std_deviation", &population.std_deviation),
            ("std_deviation_population", &population.std_deviation),
            ("std_deviation_sampling", &sampling.std_deviation),
        ]
    }

    pub(super) fn bounds(&self) -> [(&'static str, &MetricValue); 6] {
        let Self { population, sampling, .. } = self;
        [
            ("upper", &population.upper),
            ("lower", &population.lower),
            ("upper_population", &population.upper),
            ("lower_population", &population.lower),
            ("upper_sampling", &sampling.upper),
            ("lower_sampling", &sampling.lower),
        ]
    }
}

impl Percentiles {
    pub(super) fn of(points: &Points, values: impl Iterator<Item = MetricValue>) -> Self {
        Self { values: points.at.iter().copied().zip(values).collect(), keyed: points.keyed }
    }

    /// The value at a percent, or the rank of a value, if it was asked for and there are values.
    pub fn at(&self, point: f64) -> Option<f64> {
        self.values.iter().find(|(own, _)| *own == point)?.1.number
    }
}

impl MetricStats {
    /// Its numbers beside the count.
    pub(super) fn named(&self) -> [(&'static str, &MetricValue); 4] {
        [("min", &self.min), ("max", &self.max), ("avg", &self.avg), ("sum", &self.sum)]
    }

    fn figure(&self, name: &str) -> Option<f64> {
        if name == "count" { Some(self.count as f64) } else { find(&self.named(), name) }
    }
}

impl AggregationResult {
    /// The number that the last part of a path names, which was checked against the request.
    pub(super) fn figure(&self, name: &str) -> Option<f64> {
        match self {
            Self::Stats(stats) => stats.figure(name),
            Self::ExtendedStats(all) => (all.stats.figure(name))
                .or_else(|| find(&all.named(), name))
                .or_else(|| find(&all.bounds(), name.strip_prefix("std_")?)),
            Self::Percentiles(percentiles) => percentiles.at(name.parse().ok()?),
            Self::Slope { per_unit, .. } if name == "normalized_value" => per_unit.number,
            Self::TopMetrics(top) => {
                top.first()?.metrics.iter().find(|(field, _)| field == name)?.1.as_ref()?.number()
            }
            _ => self.number(),
        }
    }
}

fn find(named: &[(&str, &MetricValue)], name: &str) -> Option<f64> {
    named.iter().find(|(own, _)| *own == name)?.1.number
}
