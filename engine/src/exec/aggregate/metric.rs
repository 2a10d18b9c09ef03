//! Counts, extremes and sums of values. Sums are exact until they are read, so order cannot change them.

use foldhash::HashMap;

use super::exact_sum::{Outliers, Window};
use super::members::Members;
use super::pass::{Share, pass};
use super::values::Values;
use crate::codec::number::{NumberKind, from_signed, to_float};
use crate::error::Result;
use crate::query::aggregation::{Metric, Statistic, ValueSource};
use crate::simd::dispatch;

pub(super) struct Summary {
    pub count: u64,
    least: f64,
    greatest: f64,
    sum: f64,
}

impl Summary {
    /// Without values, the extremes are infinite and the average is NaN.
    pub fn get(&self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Count => self.count as f64,
            Statistic::Min if self.count == 0 => f64::INFINITY,
            Statistic::Max if self.count == 0 => f64::NEG_INFINITY,
            Statistic::Min => self.least,
            Statistic::Max => self.greatest,
            Statistic::Sum => self.sum,
            Statistic::Avg => self.sum / self.count as f64,
        }
    }
}

/// One for each bucket, with at least what `metric` needs.
pub(super) fn summarize(source: &ValueSource, metric: Metric, members: &dyn Members) -> Result<Vec<Summary>> {
    let kind = source.kind.unwrap_or(NumberKind::Unsigned);
    let sum = match (metric, kind) {
        (Metric::One(Statistic::Count | Statistic::Min | Statistic::Max), _) => Sum::None,
        (_, NumberKind::Signed | NumberKind::Unsigned) => Sum::Keys,
        (_, NumberKind::Float) => {
            let (least, greatest) = Values::bounds(source, members)?.into_inner();
            Sum::Floats(Window::below(to_float(least).abs().max(to_float(greatest).abs())))
        }
    };
    let extremes = matches!(metric, Metric::Stats | Metric::One(Statistic::Min | Statistic::Max));
    let start = || Totals {
        sum,
        extremes,
        cells: vec![Cell::EMPTY; members.buckets()],
        outliers: HashMap::default(),
    };
    let read = |totals: &mut Totals, share: Share| {
        Values::open(source, members, share.segment)?
            .visit_unordered(share, None, |buckets, keys| totals.add(buckets, keys))
    };
    Ok(pass(members, start, read, Totals::absorb)?.finish(kind))
}

#[derive(Clone, Copy)]
enum Sum {
    None,
    /// The sum of integers follows from that of their keys.
    Keys,
    Floats(Window),
}

/// What one thread has read.
struct Totals {
    sum: Sum,
    extremes: bool,
    /// By bucket.
    cells: Vec<Cell>,
    outliers: HashMap<u32, Outliers>,
}

#[derive(Clone, Copy)]
struct Cell {
    count: u64,
    least: u64,
    greatest: u64,
    /// Of keys, or of a window's units.
    sum: i128,
}

impl Cell {
    const EMPTY: Self = Self { count: 0, least: u64::MAX, greatest: 0, sum: 0 };

    #[inline(always)]
    fn extend(&mut self, least: u64, greatest: u64) {
        (self.least, self.greatest) = (self.least.min(least), self.greatest.max(greatest));
    }
}

impl Totals {
    fn add(&mut self, buckets: &[u32], keys: &[u64]) {
        let Some(&first) = buckets.first() else { return };
        dispatch(
            #[inline(always)]
            || match buckets.iter().fold(0, |differing, bucket| differing | bucket ^ first) {
                0 => self.add_to_one(first, keys),
                _ => self.add_to_each(buckets, keys),
            },
        );
    }

    #[inline(always)]
    fn add_to_one(&mut self, bucket: u32, keys: &[u64]) {
        let cell = &mut self.cells[bucket as usize];
        cell.count += keys.len() as u64;
        if self.extremes {
            cell.extend(keys.iter().fold(u64::MAX, |a, &b| a.min(b)), keys.iter().fold(0, |a, &b| a.max(b)));
        }
        cell.sum += match self.sum {
            Sum::None => 0,
            // In halves, the keys add up without carries, and so in vector registers.
            Sum::Keys => {
                let half = |shift: u32| {
                    i128::from(keys.iter().map(|key| u64::from((key >> shift) as u32)).sum::<u64>())
                };
                (half(32) << 32) + half(0)
            }
            Sum::Floats(window) => {
                keys.iter().map(|&key| units(window, key, bucket, &mut self.outliers)).sum()
            }
        };
    }

    #[inline(always)]
    fn add_to_each(&mut self, buckets: &[u32], keys: &[u64]) {
        let (cells, rows) = (&mut self.cells[..], || buckets.iter().copied().zip(keys.iter().copied()));
        if self.extremes {
            rows().for_each(|(bucket, key)| cells[bucket as usize].extend(key, key));
        }
        let mut add = |bucket: u32, amount: i128| {
            let cell = &mut cells[bucket as usize];
            (cell.count, cell.sum) = (cell.count + 1, cell.sum + amount);
        };
        match self.sum {
            Sum::None | Sum::Keys => rows().for_each(|(bucket, key)| add(bucket, key.into())),
            Sum::Floats(window) => {
                rows().for_each(|(bucket, key)| add(bucket, units(window, key, bucket, &mut self.outliers)))
            }
        }
    }

    fn absorb(&mut self, other: Self) {
        for (cell, more) in self.cells.iter_mut().zip(other.cells) {
            (cell.count, cell.sum) = (cell.count + more.count, cell.sum + more.sum);
            cell.extend(more.least, more.greatest);
        }
        other
            .outliers
            .into_iter()
            .for_each(|(bucket, more)| self.outliers.entry(bucket).or_default().absorb(more));
    }

    fn finish(mut self, kind: NumberKind) -> Vec<Summary> {
        let key_of_zero = if kind == NumberKind::Signed { from_signed(0) } else { 0 };
        let summary = |(bucket, cell): (u32, Cell)| Summary {
            count: cell.count,
            least: kind.to_f64(cell.least),
            greatest: kind.to_f64(cell.greatest),
            sum: match self.sum {
                Sum::None => 0.0,
                Sum::Keys => (cell.sum - i128::from(cell.count) * i128::from(key_of_zero)) as f64,
                Sum::Floats(window) => {
                    self.outliers.remove(&bucket).unwrap_or_default().total(window, cell.sum)
                }
            },
        };
        (0..).zip(self.cells).map(summary).collect()
    }
}

/// A float's units, or none if it has to join its bucket's outliers.
#[inline(always)]
fn units(window: Window, key: u64, bucket: u32, outliers: &mut HashMap<u32, Outliers>) -> i128 {
    window.units(to_float(key)).unwrap_or_else(|| {
        outliers.entry(bucket).or_default().add(to_float(key));
        0
    })
}
