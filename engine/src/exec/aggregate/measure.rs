//! The metrics that need more than a count, the extremes and a sum. Their sums of products are exact too.

use super::exact_sum::{Outliers, Window};
use super::figures::{ExtendedStats, Percentiles};
use super::members::Members;
use super::pass::{Share, pass_by_bucket};
use super::results::{AggregationResult, MetricStats, MetricValue};
use super::rows::{Batch, KeyLists, try_visit};
use super::values::Values;
use super::{ENTRY_BYTES, Run, metric, quantiles};
use crate::error::{Error, Result};
use crate::query::aggregation::{Measure, MeasureKind, Metric, Points, ValueSource};

impl Run<'_> {
    pub(super) fn measure(&self, measure: &Measure, members: &dyn Members) -> Result<Vec<AggregationResult>> {
        let Measure { source, kind } = measure;
        let value = |number| MetricValue::of(number, source);
        let each = |numbers: Vec<f64>| numbers.into_iter().map(value).map(AggregationResult::Value).collect();
        let tables = |points: &Points, values: Vec<MetricValue>| {
            let table = |own: &[MetricValue]| Percentiles::of(points, own.iter().cloned());
            values.chunks(points.at.len()).map(table).map(AggregationResult::Percentiles).collect()
        };
        if let MeasureKind::Percentiles(points) | MeasureKind::Ranks(points) = kind {
            self.spend(0, members.buckets() * points.at.len() * ENTRY_BYTES)?;
        }
        Ok(match kind {
            MeasureKind::Spread(sigma) => {
                let summaries = metric::summarize(source, Metric::Stats, members)?;
                let spread = |(summary, squares)| {
                    let spread = ExtendedStats::of(MetricStats::of(summary, source), squares, *sigma, value);
                    AggregationResult::ExtendedStats(Box::new(spread))
                };
                summaries.iter().zip(sums_of_squares(source, members)?).map(spread).collect()
            }
            MeasureKind::Percentiles(points) => tables(
                points,
                quantiles::percentiles(source, &points.at, members)?.into_iter().map(value).collect(),
            ),
            MeasureKind::Ranks(points) => {
                let ranks = quantiles::ranks(source, &points.at, members)?.into_iter();
                tables(points, ranks.map(|rank| MetricValue::printed(rank, source.decimal())).collect())
            }
            MeasureKind::Deviation => each(quantiles::deviations(source, members)?),
            MeasureKind::Weighted(weight) => each(weighted_means(source, weight, members)?),
        })
    }
}

#[derive(Clone, Default)]
struct Sum {
    units: i128,
    outliers: Option<Box<Outliers>>,
    /// The sum of the terms that overflowed, or 0.
    infinite: f64,
}

impl Sum {
    #[inline]
    fn add(&mut self, window: Window, term: f64) {
        match window.units(term) {
            Some(units) => self.units += units,
            None if term.is_finite() => self.outliers.get_or_insert_default().add(term),
            None => self.infinite += term,
        }
    }

    fn absorb(&mut self, other: Self) {
        (self.units, self.infinite) = (self.units + other.units, self.infinite + other.infinite);
        if let Some(more) = other.outliers {
            self.outliers.get_or_insert_default().absorb(*more);
        }
    }

    fn total(self, window: Window) -> f64 {
        self.outliers.unwrap_or_default().total(window, self.units) + self.infinite
    }
}

/// No value is further from zero.
fn largest(source: &ValueSource, members: &dyn Members) -> Result<f64> {
    let (least, greatest) = Values::bounds(source, members)?.into_inner();
    Ok(source.to_f64(least).abs().max(source.to_f64(greatest).abs()))
}

fn sums_of_squares(source: &ValueSource, members: &dyn Members) -> Result<Vec<f64>> {
    let window = Window::below(largest(source, members)?.powi(2));
    let read = |sums: &mut Vec<Sum>, share: Share| {
        Values::open(source, members, share.segment)?.visit(share, |_, buckets, keys| {
            for (&bucket, value) in buckets.iter().zip(keys.iter().map(|&key| source.to_f64(key))) {
                sums[bucket as usize].add(window, value * value);
            }
        })
    };
    Ok(pass_by_bucket(members, read, Sum::absorb)?.into_iter().map(|sum| sum.total(window)).collect())
}

fn weighted_means(value: &ValueSource, weight: &ValueSource, members: &dyn Members) -> Result<Vec<f64>> {
    let heaviest = largest(weight, members)?;
    let (of_products, of_weights) =
        (Window::below(heaviest * largest(value, members)?), Window::below(heaviest));
    let read = |sums: &mut Vec<(Sum, Sum)>, share: Share| {
        let (mut values, mut weights) = (KeyLists::default(), KeyLists::default());
        try_visit(members, share, |docs, buckets| {
            let batch = Batch { root: members.root(), docs };
            for (lists, source) in [(&mut values, value), (&mut weights, weight)] {
                lists.fill(&batch, |add| Values::open(source, &batch, share.segment)?.visit(share, add))?;
            }
            for (member, &bucket) in buckets.iter().enumerate() {
                let own_weight = match (weights.of(member), values.of(member)) {
                    ([], _) | (_, []) => continue,
                    (&[only], _) => weight.to_f64(only),
                    _ => return Err(Error::argument("[weighted_avg] a document has more than one weight")),
                };
                let (products, total) = &mut sums[bucket as usize];
                for &key in values.of(member) {
                    products.add(of_products, value.to_f64(key) * own_weight);
                    total.add(of_weights, own_weight);
                }
            }
            Ok(())
        })
    };
    let sums = pass_by_bucket(members, read, |all, more| {
        all.0.absorb(more.0);
        all.1.absorb(more.1);
    })?;
    Ok(sums
        .into_iter()
        .map(|(products, total)| products.total(of_products) / total.total(of_weights))
        .collect())
}
