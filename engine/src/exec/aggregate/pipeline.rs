//! Pipeline aggregations, which run on the finished results from the innermost outward.
//!
//! As in Elasticsearch, a number may be absent in two ways. A bucket may lack the aggregation, as the first one lacks
//! a derivative: that is `None`. Or it has a *gap*, which is NaN unless the policy says otherwise.

use std::sync::Arc;

use super::figures::{ExtendedStats, Percentiles};
use super::results::{
    AggregationResult, AggregationResults, Bucket, Buckets, MetricStats, MetricValue, Named,
};
use super::{Aggregated, ENTRY_BYTES, Run};
use crate::error::Result;
use crate::query::aggregation::{
    Decimal, Gaps, Path, PathEnd, Pipeline, Reduction, ResolvedAggregation, Series, Statistic,
};
use crate::script::{NoDocument, Runner, Value};

impl Run<'_> {
    /// Adds the pipelines at and below `level` to its results in some buckets, apart from its parent pipelines.
    pub(super) fn pipelines(
        &self,
        searched: &Aggregated,
        level: &[ResolvedAggregation],
        mut all: Vec<&mut AggregationResults>,
    ) -> Result<()> {
        for aggregation in level.iter().filter(|aggregation| aggregation.any(&|kind| kind.is_pipeline())) {
            let own = all.iter_mut().filter_map(|results| results.get_mut(&aggregation.name));
            let mut own: Vec<&mut AggregationResult> = own.collect();
            let inside =
                own.iter_mut().flat_map(|result| result.buckets_mut()).map(|bucket| &mut bucket.aggregations);
            self.pipelines(searched, &aggregation.children, inside.collect())?;
            for (asked, pipeline) in Pipeline::in_order(&aggregation.children)? {
                for result in &mut own {
                    if let AggregationResult::Buckets(buckets) = result {
                        self.parent_pipeline(searched, asked, pipeline, buckets)?;
                    }
                }
            }
        }
        for (asked, pipeline) in Pipeline::in_order(level)? {
            let Pipeline::Across { over, path, reduction, gaps, format } = pipeline else { continue };
            let heading = self.heading(asked, all.len())?;
            for results in &mut all {
                let present = buckets_at(results, over)
                    .iter()
                    .filter_map(|bucket| Some((bucket, read(bucket, path, *gaps)?)));
                let present: Vec<_> = present.filter(|(_, number)| !number.is_nan()).collect();
                if let Reduction::Percentiles(points) = reduction {
                    self.spend(0, points.at.len() * ENTRY_BYTES)?;
                }
                let result = reduce(reduction, &present, format.as_ref());
                results.0.push(Named { heading: Arc::clone(&heading), result });
            }
        }
        Ok(())
    }

    fn parent_pipeline(
        &self,
        searched: &Aggregated,
        asked: &ResolvedAggregation,
        pipeline: &Pipeline,
        all: &mut Buckets,
    ) -> Result<()> {
        searched.check_time()?;
        let results = match pipeline {
            Pipeline::Across { .. } => return Ok(()),
            Pipeline::Sort { by, from, size, gaps } => {
                let places = sorted(&all.buckets, by, *gaps);
                all.keep(places.into_iter().skip(*from).take(*size));
                return Ok(());
            }
            Pipeline::Script { paths, script, is_selector, gaps, format } => {
                let mut runner = script.runner();
                let mut run = |bucket| {
                    searched.check_time()?;
                    run_script(&mut runner, bucket, paths, *gaps, *is_selector)
                };
                let values = all.buckets.iter().map(&mut run);
                if *is_selector {
                    let stays = |value: Value| {
                        value.as_f64().map_or_else(|| value.boolean(), |number| Ok(number == 1.0))
                    };
                    let staying = values.map(|value| stays(value?)).collect::<Result<Vec<_>>>()?;
                    all.keep((0..staying.len()).filter(|&place| staying[place]));
                    return Ok(());
                }
                let result = |value: Value| match value {
                    Value::Null => Ok(None),
                    _ => Ok(Some(AggregationResult::Value(MetricValue::printed(
                        value.number()?,
                        format.as_ref(),
                    )))),
                };
                values.map(|value| result(value?)).collect::<Result<_>>()?
            }
            Pipeline::Along { path, series, gaps, format } => {
                let numbers: Vec<_> = all.buckets.iter().map(|bucket| read(bucket, path, *gaps)).collect();
                follow(*series, &all.buckets, &numbers, format.as_ref())
            }
        };
        let heading = self.heading(asked, results.len())?;
        for (bucket, result) in all.buckets.iter_mut().zip(results) {
            bucket
                .aggregations
                .0
                .extend(result.map(|result| Named { heading: Arc::clone(&heading), result }));
        }
        Ok(())
    }
}

/// Only a selector runs on a bucket that has a gap.
fn run_script(
    runner: &mut Runner,
    bucket: &Bucket,
    paths: &[(String, Path)],
    gaps: Gaps,
    is_selector: bool,
) -> Result<Value> {
    let numbers: Vec<_> =
        paths.iter().map(|(name, path)| (name.as_str(), read(bucket, path, gaps))).collect();
    if !is_selector && numbers.iter().any(|(_, number)| number.is_none_or(f64::is_nan)) {
        return Ok(Value::Null);
    }
    runner.set_params(
        numbers.into_iter().map(|(name, number)| (name, number.map_or(Value::Null, Value::Double))),
    );
    runner.run(&mut NoDocument)
}

fn buckets_at<'a>(results: &'a AggregationResults, names: &[String]) -> &'a [Bucket] {
    let Some((result, rest)) = names.split_first().and_then(|(name, rest)| Some((results.get(name)?, rest)))
    else {
        return &[];
    };
    match result.buckets() {
        [only] if !rest.is_empty() => buckets_at(&only.aggregations, rest),
        buckets => buckets,
    }
}

fn read(bucket: &Bucket, path: &Path, gaps: Gaps) -> Option<f64> {
    let inner = path.steps.iter().try_fold(bucket, |bucket, (name, key)| {
        let mut buckets = bucket.aggregations.get(name)?.buckets().iter();
        buckets.find(|bucket| key.as_ref().is_none_or(|key| bucket.name() == *key))
    })?;
    let number = match &path.end {
        PathEnd::Count if path.steps.is_empty() => return Some(inner.docs as f64),
        PathEnd::Count => Some(inner.docs as f64),
        PathEnd::Key => inner.key.as_ref()?.number(),
        PathEnd::BucketsOf(name) => Some(inner.aggregations.get(name)?.buckets().len() as f64),
        PathEnd::Figure(name, figure) => inner.aggregations.get(name)?.figure(figure),
    };
    let number = number.filter(|number| number.is_finite() && (bucket.docs > 0 || gaps == Gaps::Keep));
    Some(number.unwrap_or(if gaps == Gaps::Zeros { 0.0 } else { f64::NAN }))
}

fn reduce(reduction: &Reduction, present: &[(&Bucket, f64)], format: Option<&Decimal>) -> AggregationResult {
    let (value, numbers) =
        (|number| MetricValue::printed(number, format), || present.iter().map(|&(_, number)| number));
    let (sum, count) = (numbers().fold(0.0, |sum, number| sum + number), present.len());
    let [min, max] = [f64::min, f64::max].map(|pick: fn(f64, f64) -> f64| numbers().fold(f64::NAN, pick));
    let stats = MetricStats {
        count: count as u64,
        min: value(min),
        max: value(max),
        avg: value(sum / count as f64),
        sum: value(sum),
    };
    let extreme = |extreme: f64| {
        let keys = present.iter().filter(|&&(_, number)| number == extreme).map(|(bucket, _)| bucket.name());
        AggregationResult::Extreme { value: value(extreme), keys: keys.collect() }
    };
    match reduction {
        Reduction::One(Statistic::Min) => extreme(min),
        Reduction::One(Statistic::Max) => extreme(max),
        Reduction::One(Statistic::Avg) => AggregationResult::Value(stats.avg),
        Reduction::One(Statistic::Sum) => AggregationResult::Value(stats.sum),
        Reduction::One(Statistic::Count) => AggregationResult::Count(stats.count),
        Reduction::Stats => AggregationResult::Stats(Box::new(stats)),
        Reduction::Spread(sigma) => {
            let squares = numbers().map(|number| number * number).sum();
            AggregationResult::ExtendedStats(Box::new(ExtendedStats::of(stats, squares, *sigma, value)))
        }
        Reduction::Percentiles(points) => {
            let mut sorted: Vec<f64> = numbers().collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let nearest = |percent: &f64| {
                sorted.get((percent / 100.0 * (count as f64 - 1.0)).round() as usize).copied()
            };
            let values = points.at.iter().map(|percent| value(nearest(percent).unwrap_or(f64::NAN)));
            AggregationResult::Percentiles(Percentiles::of(points, values))
        }
    }
}

/// What a series adds to each bucket, if anything.
fn follow(
    series: Series,
    buckets: &[Bucket],
    numbers: &[Option<f64>],
    format: Option<&Decimal>,
) -> Vec<Option<AggregationResult>> {
    let value = |number| AggregationResult::Value(MetricValue::printed(number, format));
    let present: Vec<f64> = numbers.iter().flatten().copied().filter(|number| !number.is_nan()).collect();
    let (mut sum, mut seen) = (0.0, 0usize);
    let next = |(place, &own): (usize, &Option<f64>)| match series {
        Series::CumulativeSum => {
            sum += own.unwrap_or(0.0);
            Some(value(sum))
        }
        Series::Difference(lag) => {
            Some(own? - numbers[place.checked_sub(lag)?]?).filter(|change| !change.is_nan()).map(value)
        }
        Series::Derivative(unit) => {
            let change = own? - numbers[place.checked_sub(1)?]?;
            let Some(unit) = unit else { return Some(value(change)) };
            let run = buckets[place].key.as_ref()?.number()? - buckets[place - 1].key.as_ref()?.number()?;
            let [change, per_unit] =
                [change, change / (run / unit)].map(|number| MetricValue::printed(number, format));
            Some(AggregationResult::Slope { change, per_unit })
        }
        Series::Average { function, window } => {
            own.filter(|number| !number.is_nan())?;
            let before = &present[seen.saturating_sub(window)..seen];
            seen += 1;
            (!before.is_empty()).then(|| value(function.apply(before)))
        }
        Series::Moving { function, window, shift } => {
            own.filter(|number| !number.is_nan())?;
            let end = seen.saturating_add_signed(shift);
            seen += 1;
            Some(value(
                function
                    .apply(&present[end.saturating_sub(window).min(present.len())..end.min(present.len())]),
            ))
        }
    };
    numbers.iter().enumerate().map(next).collect()
}

/// The places of the buckets in a new order, without those that have a gap.
fn sorted(buckets: &[Bucket], by: &[(Path, bool)], gaps: Gaps) -> Vec<usize> {
    let is_own_key = |path: &Path| path.steps.is_empty() && matches!(path.end, PathEnd::Key);
    let numbers = |bucket| {
        let number = |path| if is_own_key(path) { Some(0.0) } else { read(bucket, path, gaps) };
        by.iter().map(|(path, _)| number(path).filter(|number| !number.is_nan())).collect::<Option<Vec<_>>>()
    };
    let mut rows: Vec<_> =
        buckets.iter().enumerate().filter_map(|(place, bucket)| Some((place, numbers(bucket)?))).collect();
    rows.sort_by(|(a, of_a), (b, of_b)| {
        let mut orders = by.iter().zip(of_a.iter().zip(of_b)).map(|((path, descending), (of_a, of_b))| {
            let order = if is_own_key(path) {
                buckets[*a].key.partial_cmp(&buckets[*b].key)
            } else {
                of_a.partial_cmp(of_b)
            };
            order.map(|order| if *descending { order.reverse() } else { order })
        });
        orders.find_map(|order| order.filter(|order| order.is_ne())).unwrap_or(a.cmp(b))
    });
    rows.into_iter().map(|(place, _)| place).collect()
}
