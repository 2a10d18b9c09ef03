//! Counts, extremes and sums of values. Sums are exact until they are read, so order cannot change them.

use fsum::FSum;

use super::members::Members;
use super::values::Values;
use crate::codec::number::{NumberKind, to_float, to_signed};
use crate::error::Result;
use crate::query::aggregation::{Metric, Statistic, ValueSource};

/// Floats from this size on are summed apart and scaled down, so that no partial sum overflows.
const HUGE: f64 = 1e280;
/// A power of two, so that scaling is exact.
const SCALE: f64 = (1u128 << 100) as f64;

#[derive(Clone)]
pub(super) struct Summary {
    pub count: u64,
    kind: NumberKind,
    least: u64,
    greatest: u64,
    integers: i128,
    floats: FSum,
    huge_floats: FSum,
}

/// One for each bucket, with at least what `metric` needs.
pub(super) fn summarize(source: &ValueSource, metric: Metric, members: &dyn Members) -> Result<Vec<Summary>> {
    let kind = source.kind.unwrap_or(NumberKind::Unsigned);
    let (floats, huge_floats) = Default::default();
    let empty = Summary { count: 0, kind, least: u64::MAX, greatest: 0, integers: 0, floats, huge_floats };
    let sums = matches!(metric, Metric::Stats | Metric::One(Statistic::Sum | Statistic::Avg));
    let mut summaries = vec![empty; members.buckets()];
    for segment in members.segments() {
        Values::open(source, members, segment)?.visit(|_, buckets, keys| match &mut summaries[..] {
            [only] => only.add(keys, sums),
            all => {
                buckets.iter().zip(keys).for_each(|(&bucket, &key)| all[bucket as usize].add(&[key], sums))
            }
        })?;
    }
    Ok(summaries)
}

impl Summary {
    #[inline(always)]
    fn add(&mut self, keys: &[u64], sums: bool) {
        self.count += keys.len() as u64;
        self.least = keys.iter().fold(self.least, |least, &key| least.min(key));
        self.greatest = keys.iter().fold(self.greatest, |greatest, &key| greatest.max(key));
        match self.kind {
            _ if !sums => {}
            NumberKind::Signed => {
                self.integers += keys.iter().map(|&key| i128::from(to_signed(key))).sum::<i128>()
            }
            NumberKind::Unsigned => self.integers += keys.iter().map(|&key| i128::from(key)).sum::<i128>(),
            NumberKind::Float => {
                for value in keys.iter().map(|&key| to_float(key)) {
                    if value.abs() < HUGE {
                        self.floats += value;
                    } else if value.is_finite() {
                        self.huge_floats += value / SCALE;
                    }
                }
            }
        }
    }

    /// Without values, the extremes are infinite and the average is NaN.
    pub fn get(&self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Count => self.count as f64,
            Statistic::Min if self.count == 0 => f64::INFINITY,
            Statistic::Max if self.count == 0 => f64::NEG_INFINITY,
            Statistic::Min => self.kind.to_f64(self.least),
            Statistic::Max => self.kind.to_f64(self.greatest),
            Statistic::Sum => self.integers as f64 + self.huge_floats.value() * SCALE + self.floats.value(),
            Statistic::Avg => self.get(Statistic::Sum) / self.count as f64,
        }
    }
}
