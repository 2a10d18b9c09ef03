//! A `buckets_path`: the way from a bucket to one number inside it, such as `sales>prices.avg`.

use super::measure::{MeasureKind, SPREAD_FIGURES};
use super::pipeline::{Pipeline, Reduction, Series};
use super::{AggregationRequest, Asked, Metric, Statistic};
use crate::error::{Error, Result};
use crate::json::brief;

#[derive(Clone, Debug)]
pub(crate) struct Path {
    /// Each an aggregation with one bucket, or with the key of one of its buckets.
    pub steps: Vec<(String, Option<String>)>,
    pub end: PathEnd,
}

#[derive(Clone, Debug)]
pub(crate) enum PathEnd {
    Count,
    Key,
    /// How many buckets an aggregation has.
    BucketsOf(String),
    /// An aggregation, and the name of one of its numbers.
    Figure(String, String),
}

impl Path {
    /// From a bucket that has the aggregations of `level`.
    pub(super) fn resolve(text: &str, mut level: &[AggregationRequest]) -> Result<Self> {
        let (mut steps, mut rest) = (Vec::new(), text);
        let end = loop {
            match rest {
                "_count" | "doc_count" if !level.iter().any(|asked| asked.name == rest) => {
                    break PathEnd::Count;
                }
                "" if !steps.is_empty() => break PathEnd::Count,
                "_key" => break PathEnd::Key,
                _ => {}
            }
            let (asked, key, after) = first_step(rest, level)?;
            let name = asked.name.clone();
            rest = after;
            match key {
                None if asked.kind.has_one_bucket() => steps.push((name, None)),
                None if asked.kind.has_many_buckets() && rest == "_bucket_count" => {
                    break PathEnd::BucketsOf(name);
                }
                Some(key) if asked.kind.has_many_buckets() => steps.push((name, Some(key.into()))),
                None if asked.kind.has_figure(rest) => break PathEnd::Figure(name, rest.into()),
                Some(key) if rest.is_empty() && asked.kind.has_figure(key) => {
                    break PathEnd::Figure(name, key.into());
                }
                _ => {
                    return Err(Error::argument(format!(
                        "{:?} does not name one number for each bucket",
                        brief(&text)
                    )));
                }
            }
            level = &asked.children;
        };
        Ok(Self { steps, end })
    }

    /// A path that leads to an aggregation with many buckets, and on from each: the names up to it, and the rest.
    pub(super) fn resolve_across(
        text: &str,
        mut level: &[AggregationRequest],
    ) -> Result<(Vec<String>, Self)> {
        let (mut names, mut rest) = (Vec::new(), text);
        loop {
            let (asked, key, after) = first_step(rest, level)?;
            if key.is_some() && !after.is_empty() {
                return Err(unreadable(after));
            }
            (level, rest) = (&asked.children, key.unwrap_or(after));
            names.push(asked.name.clone());
            if asked.kind.has_many_buckets() {
                return Ok((names, Self::resolve(rest, level)?));
            }
            if !asked.kind.has_one_bucket() {
                return Err(Error::argument(format!(
                    "{:?} passes no aggregation with many buckets",
                    brief(&text)
                )));
            }
        }
    }

    /// The aggregation that it enters first.
    pub(super) fn first(&self) -> Option<&str> {
        match (self.steps.first(), &self.end) {
            (Some((name, _)), _) | (_, PathEnd::BucketsOf(name) | PathEnd::Figure(name, _)) => Some(name),
            (None, PathEnd::Count | PathEnd::Key) => None,
        }
    }
}

/// The aggregation that a path starts with, what it has in brackets, and the path after the next `>` or `.`.
fn first_step<'a, 't>(
    path: &'t str,
    level: &'a [AggregationRequest],
) -> Result<(&'a AggregationRequest, Option<&'t str>, &'t str)> {
    let (asked, after) = first_name(path, level)?;
    match bracketed(after) {
        (key, "") => Ok((asked, key, "")),
        (key, after) => Ok((asked, key, after.strip_prefix(['>', '.']).ok_or_else(|| unreadable(after))?)),
    }
}

fn unreadable(rest: &str) -> Error {
    Error::argument(format!("the path cannot be read from {:?} on", brief(&rest)))
}

/// Names may hold dots, so the longest that fits is taken.
fn first_name<'a, 't>(
    path: &'t str,
    level: &'a [AggregationRequest],
) -> Result<(&'a AggregationRequest, &'t str)> {
    let fitting = level.iter().filter_map(|asked| Some((asked, path.strip_prefix(&asked.name)?)));
    let fitting = fitting.filter(|(_, rest)| rest.is_empty() || rest.starts_with(['>', '.', '[']));
    fitting.min_by_key(|(_, rest)| rest.len()).ok_or_else(|| {
        let name = path.split(['>', '.', '[']).next().unwrap_or(path);
        let known = level.iter().map(|asked| asked.name.as_str()).chain(["_count", "_key"]);
        Error::argument(format!("there is no aggregation {:?}", brief(&name))).suggesting(name, known)
    })
}

/// What a leading `['…']` holds, and what follows it.
fn bracketed(text: &str) -> (Option<&str>, &str) {
    let parts = text.strip_prefix('[').and_then(|text| text.split_once(']'));
    parts.map_or((None, text), |(key, rest)| (Some(key.trim_matches('\'')), rest))
}

impl Asked {
    /// Whether its result has a number of this name. The only one needs no name.
    pub(super) fn has_figure(&self, name: &str) -> bool {
        let is_only = matches!(name, "" | "value");
        let is_of_stats = Statistic::NAMED.iter().any(|&(known, _)| known == name);
        let is_of_spread = is_of_stats || SPREAD_FIGURES.contains(&name);
        match self {
            Self::Metric(Metric::One(_), _) | Self::Cardinality(_) => is_only,
            Self::Metric(Metric::Stats, _) => is_of_stats,
            Self::Measure(measure) => match &measure.kind {
                MeasureKind::Spread(_) => is_of_spread,
                MeasureKind::Percentiles(points) | MeasureKind::Ranks(points) => points.has(name),
                MeasureKind::Deviation | MeasureKind::Weighted(_) => is_only,
            },
            Self::TopMetrics(top) => top.size == 1 && top.metrics.iter().any(|(field, _)| field == name),
            Self::Pipeline(pipeline) => match &**pipeline {
                Pipeline::Across { reduction: Reduction::Stats, .. } => is_of_stats,
                Pipeline::Across { reduction: Reduction::Spread(_), .. } => is_of_spread,
                Pipeline::Across { reduction: Reduction::Percentiles(points), .. } => points.has(name),
                Pipeline::Along { series: Series::Derivative(Some(_)), .. } => {
                    is_only || name == "normalized_value"
                }
                Pipeline::Across { .. } | Pipeline::Along { .. } => is_only,
                Pipeline::Script { is_selector, .. } => is_only && !is_selector,
                Pipeline::Sort { .. } => false,
            },
            _ => false,
        }
    }
}
