//! `auto_date_histogram`. Each parent bucket gets its own interval, from its first and last date.

use super::members::{Batcher, Matching, Members, Visitor};
use super::pass::Share;
use super::results::{AggregationResult, Bucket, BucketKey, Buckets, Style};
use super::values::Values;
use super::{Run, metric};
use crate::error::{Error, Result};
use crate::query::aggregation::{AutoHistogram, Metric, ResolvedAggregation, Statistic, Unit, ValueSource};

impl Run<'_> {
    pub(super) fn auto_histogram(
        &self,
        histogram: &AutoHistogram,
        children: &[ResolvedAggregation],
        parent: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let source = &histogram.source;
        let (mut members, mut intervals) =
            (InPeriods { parent, source, starts: Vec::new(), firsts: vec![0] }, Vec::new());
        for summary in metric::summarize(source, Metric::One(Statistic::Min), parent)? {
            let [first, last] = [Statistic::Min, Statistic::Max].map(|end| summary.get(end) as i64);
            let fitting =
                histogram.units.iter().find_map(|unit| divide(unit, first, last, histogram.buckets));
            let (interval, starts) = fitting.ok_or_else(|| {
                Error::argument(
                    "[auto_date_histogram] the dates span more centuries than there are \"buckets\"",
                )
            })?;
            self.spend(starts.len(), 0)?;
            members.starts.extend(starts);
            members.firsts.push(members.starts.len());
            intervals.push(interval);
        }
        let empty = |bucket: usize| Bucket {
            key: Some(BucketKey::Integer(members.starts[bucket].into())),
            key_text: source.as_text(members.starts[bucket] as f64),
            ..Bucket::default()
        };
        let mut buckets = self.fill(children, &members, empty)?.into_iter();
        let result = |(&[first, end], interval): (&[usize; 2], _)| {
            let own =
                Buckets::new(Style::Histogram { names: None }, buckets.by_ref().take(end - first).collect());
            AggregationResult::Buckets(Buckets { interval: Some(interval), ..own })
        };
        Ok(members.firsts.array_windows().zip(intervals).map(result).collect())
    }
}

/// The name of the unit's least multiple that covers the dates in `most` buckets, and their starts.
fn divide(unit: &Unit, first: i64, last: i64, most: usize) -> Option<(String, Vec<i64>)> {
    let (rounding, limit) = (&unit.rounding, most * unit.multiples.last()?);
    if first > last {
        return Some((format!("1{}", unit.letter), Vec::new()));
    }
    if last.abs_diff(first) / rounding.usual_length().unsigned_abs() > limit as u64 {
        return None;
    }
    let starts = std::iter::successors(Some(rounding.floor(first)), |&start| {
        Some(rounding.next(start)).filter(|&next| next > start)
    });
    let starts: Vec<_> = starts.take_while(|&start| start <= last).take(limit + 1).collect();
    let multiple = *unit.multiples.iter().find(|&&multiple| starts.len().div_ceil(multiple) <= most)?;
    Some((format!("{multiple}{}", unit.letter), starts.into_iter().step_by(multiple).collect()))
}

struct InPeriods<'a> {
    parent: &'a dyn Members,
    source: &'a ValueSource,
    /// Of each bucket.
    starts: Vec<i64>,
    /// Each parent's first bucket, and the end of the last one's.
    firsts: Vec<usize>,
}

impl Members for InPeriods<'_> {
    fn root(&self) -> &Matching<'_> {
        self.parent.root()
    }

    fn buckets(&self) -> usize {
        self.starts.len()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        let mut last = None;
        Batcher::run(visitor, |out| {
            Values::open(self.source, self.parent, share.segment)?.visit(share, |docs, parents, keys| {
                for ((&doc, &parent), &key) in docs.iter().zip(parents).zip(keys) {
                    let (first, instant) = (self.firsts[parent as usize], self.source.to_f64(key) as i64);
                    let Some(later) = self.starts.get(first + 1..self.firsts[parent as usize + 1]) else {
                        continue;
                    };
                    let bucket = (first + later.partition_point(|&start| start <= instant)) as u32;
                    if last.replace((doc, bucket)) != Some((doc, bucket)) {
                        out.push(doc, bucket);
                    }
                }
            })
        })
    }
}
