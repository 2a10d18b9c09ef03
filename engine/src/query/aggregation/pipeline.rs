//! Pipeline aggregations, which read the results of others and no documents.
//!
//! A *sibling* pipeline reduces the buckets of an aggregation beside it. A *parent* pipeline works on the buckets of
//! the aggregation that it is in: it adds a number to each, or chooses among them.

use serde_json::Value;

use super::decimal::Decimal;
use super::histogram::unit_length;
use super::measure::{Points, read_sigma};
use super::moving::Moving;
use super::path::Path;
use super::{AggregationKind, AggregationRequest, Asked, ResolvedAggregation, Statistic, within};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::query::options::{choose, required_scalar, scalar};
use crate::script::Script;

/// Each bucket holds a number for each.
const MAX_PATHS: usize = 64;
/// Each bucket reads its whole window.
const MAX_WINDOW: usize = 10_000;

#[rustfmt::skip]
pub(super) const TYPES: &[&str] = &[
    "avg_bucket", "extended_stats_bucket", "max_bucket", "min_bucket", "percentiles_bucket", "stats_bucket", "sum_bucket",
    "bucket_script", "bucket_selector", "bucket_sort", "cumulative_sum", "derivative", "moving_avg", "moving_fn",
    "serial_diff",
];

/// `P` is a path, as text or resolved.
#[derive(Clone, Debug)]
pub(crate) enum Pipeline<P = Path> {
    /// `over` names the aggregations down to the one whose buckets `path` starts from.
    Across { over: Vec<String>, path: P, reduction: Reduction, gaps: Gaps, format: Option<Decimal> },
    /// Along the buckets of a histogram.
    Along { path: P, series: Series, gaps: Gaps, format: Option<Decimal> },
    /// Each path gives one of the script's `params`. A selector's result says whether the bucket stays.
    Script { paths: Vec<(String, P)>, script: Script, is_selector: bool, gaps: Gaps, format: Option<Decimal> },
    /// Each path with whether it descends.
    Sort { by: Vec<(P, bool)>, from: usize, size: usize, gaps: Gaps },
}

#[derive(Clone, Debug)]
pub(crate) enum Reduction {
    One(Statistic),
    Stats,
    Spread(f64),
    Percentiles(Points),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Series {
    /// With the milliseconds of the unit that it is also given in.
    Derivative(Option<f64>),
    CumulativeSum,
    /// From the bucket so many before.
    Difference(usize),
    /// The window ends `shift` buckets after the one before its own.
    Moving {
        function: Moving,
        window: usize,
        shift: isize,
    },
    /// Of the buckets before, so the first has none.
    Average {
        function: Moving,
        window: usize,
    },
}

/// What stands for the number of a bucket that has no documents, or no such number: `gap_policy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gaps {
    Skip,
    Zeros,
    /// Only a bucket without the number is skipped.
    Keep,
}

impl Pipeline<String> {
    pub(super) fn read(type_name: &str, options: &mut Object) -> Result<Self> {
        let policies = [("skip", Gaps::Skip), ("insert_zeros", Gaps::Zeros), ("keep_values", Gaps::Keep)];
        let gaps = match type_name {
            "cumulative_sum" => Gaps::Zeros,
            _ => options.choice("gap_policy", &policies)?.unwrap_or(Gaps::Skip),
        };
        if type_name == "bucket_sort" {
            let (from, size) =
                (options.count("from")?.unwrap_or(0), options.positive("size")?.unwrap_or(usize::MAX));
            return Ok(Self::Sort { by: read_sort(options)?, from, size, gaps });
        }
        let paths = options.required("buckets_path")?;
        if let "bucket_script" | "bucket_selector" = type_name {
            let (paths, is_selector) = (read_named_paths(paths)?, type_name == "bucket_selector");
            let script = options.required("script")?;
            // An expression has them as variables.
            let variables =
                paths.iter().map(|(name, _)| name.as_str()).filter(|_| script["lang"] == "expression");
            let script = Script::read(script, &variables.collect::<Vec<_>>())?;
            let format =
                if is_selector { None } else { options.string("format")?.map(Decimal::parse).transpose()? };
            return Ok(Self::Script { paths, script, is_selector, gaps, format });
        }
        let Some(&[path]) = options.strings("buckets_path")?.as_deref() else {
            return Err(Error::argument("\"buckets_path\" must be one path"));
        };
        let (path, format) = (path.to_owned(), options.string("format")?.map(Decimal::parse).transpose()?);
        let Some(name) = type_name.strip_suffix("_bucket") else {
            return Ok(Self::Along { path, series: Series::read(type_name, options)?, gaps, format });
        };
        let reduction = match name {
            "stats" => Reduction::Stats,
            "extended_stats" => Reduction::Spread(read_sigma(options)?),
            "percentiles" => Reduction::Percentiles(Points::of_percents(options)?),
            _ => Reduction::One(choose("statistic", name, &Statistic::NAMED, &[])?),
        };
        Ok(Self::Across { over: Vec::new(), path, reduction, gaps, format })
    }

    pub(super) fn resolve(
        &self,
        siblings: &[AggregationRequest],
        parent: Option<&Asked>,
    ) -> Result<Pipeline> {
        let resolve = |path: &String| Path::resolve(path, siblings);
        Ok(match self.clone() {
            Self::Across { path, reduction, gaps, format, .. } => {
                let (over, path) = Path::resolve_across(&path, siblings)?;
                Pipeline::Across { over, path, reduction, gaps, format }
            }
            Self::Along { .. } if !matches!(parent, Some(Asked::Histogram(_) | Asked::AutoHistogram(_))) => {
                return Err(Error::argument(
                    "it must be inside a histogram, date_histogram or auto_date_histogram",
                ));
            }
            _ if !parent.is_some_and(Asked::has_many_buckets) => {
                return Err(Error::argument("it must be inside an aggregation with many buckets"));
            }
            Self::Along { path, series, gaps, format } => {
                Pipeline::Along { path: resolve(&path)?, series, gaps, format }
            }
            Self::Script { paths, script, is_selector, gaps, format } => {
                let paths = paths.iter().map(|(name, path)| Ok((name.clone(), resolve(path)?)));
                Pipeline::Script { paths: paths.collect::<Result<_>>()?, script, is_selector, gaps, format }
            }
            Self::Sort { by, from, size, gaps } => {
                let by = by.iter().map(|(path, descending)| Ok((resolve(path)?, *descending)));
                Pipeline::Sort { by: by.collect::<Result<_>>()?, from, size, gaps }
            }
        })
    }
}

impl Pipeline {
    /// The aggregations beside it that it reads.
    fn inputs(&self) -> Vec<&str> {
        match self {
            Self::Across { .. } => Vec::new(),
            Self::Along { path, .. } => path.first().into_iter().collect(),
            Self::Script { paths, .. } => paths.iter().filter_map(|(_, path)| path.first()).collect(),
            Self::Sort { by, .. } => by.iter().filter_map(|(path, _)| path.first()).collect(),
        }
    }

    /// The pipelines among some siblings: in the order of the request, but each after those that it reads.
    pub fn in_order(level: &[ResolvedAggregation]) -> Result<Vec<(&ResolvedAggregation, &Self)>> {
        let pipelines = level.iter().filter_map(|aggregation| match &aggregation.kind {
            AggregationKind::Pipeline(pipeline) => Some((aggregation, pipeline)),
            _ => None,
        });
        let (mut waiting, mut ordered): (Vec<_>, _) = (pipelines.collect(), Vec::new());
        // Each of these waits for the next.
        let mut chain: Vec<(&ResolvedAggregation, &Self)> = Vec::new();
        while let Some(last) = chain.pop().or_else(|| (!waiting.is_empty()).then(|| waiting.remove(0))) {
            let inputs = last.1.inputs();
            let is_input = |(other, _): &(&ResolvedAggregation, &Self)| inputs.contains(&other.name.as_str());
            if chain.iter().chain([&last]).any(is_input) {
                return Err(within(&last.0.name)(Error::argument(
                    "the pipelines' paths go round in a circle",
                )));
            }
            match waiting.iter().position(is_input) {
                Some(place) => chain.extend([last, waiting.remove(place)]),
                None => ordered.push(last),
            }
        }
        Ok(ordered)
    }
}

impl Series {
    fn read(type_name: &str, options: &mut Object) -> Result<Self> {
        Ok(match type_name {
            "derivative" => Self::Derivative(options.string("unit")?.map(unit_length).transpose()?),
            "cumulative_sum" => Self::CumulativeSum,
            "serial_diff" => Self::Difference(options.positive("lag")?.unwrap_or(1)),
            "moving_avg" => Self::Average {
                window: read_window(options, "window")?.unwrap_or(5),
                function: Moving::read_model(options)?,
            },
            _ => {
                let window = options.required_as("window", read_window)?;
                let shift = options.read("shift", "a whole number", whole)?.unwrap_or(0);
                Self::Moving { function: read_function(options.required("script")?)?, window, shift }
            }
        })
    }
}

fn whole(value: &Value) -> Option<isize> {
    scalar(value)?.parse().ok()
}

fn read_window(options: &mut Object, key: &'static str) -> Result<Option<usize>> {
    match options.read(key, "a whole number", whole)? {
        Some(..=0) => Err(Error::argument("[window] must be a positive, non-zero integer.")),
        Some(window) if window as usize > MAX_WINDOW => {
            Err(Error::limit("\"window\" is larger than the limit of 10,000"))
        }
        window => Ok(window.map(|window| window as usize)),
    }
}

fn read_function(script: &Value) -> Result<Moving> {
    if let Value::String(source) = script {
        return Moving::parse(source);
    }
    let mut script = Object::new("script", script)?;
    script.only("lang", &["painless"])?;
    script.only("params", &["{}"])?;
    let function = Moving::parse(script.required_string("source")?)?;
    script.finish(&[]).map(|()| function)
}

fn read_named_paths(paths: &Value) -> Result<Vec<(String, String)>> {
    let named: Vec<(String, &Value)> = match paths {
        Value::Object(named) => named.iter().map(|(name, path)| (name.clone(), path)).collect(),
        Value::Array(list) => {
            list.iter().enumerate().map(|(place, path)| (format!("_value{place}"), path)).collect()
        }
        only => vec![("_value".into(), only)],
    };
    check_paths(named.len())?;
    named.into_iter().map(|(name, path)| Ok((name, required_scalar("buckets_path", path)?))).collect()
}

fn read_sort(options: &mut Object) -> Result<Vec<(String, bool)>> {
    const ORDERS: &[(&str, bool)] = &[("asc", false), ("desc", true)];
    let mut by = Vec::new();
    for item in options.get("sort").map(json::one_or_many).unwrap_or_default() {
        if let Value::String(path) = item {
            by.push((path.clone(), false));
            continue;
        }
        for (path, order) in json::entries("sort", item)? {
            let descending = match order {
                Value::String(order) => choose("order", order, ORDERS, &[])?,
                _ => {
                    let mut options = Object::new("sort", order)?;
                    let descending = options.choice("order", ORDERS)?.unwrap_or(false);
                    options.finish(&[]).map(|()| descending)?
                }
            };
            by.push((path.clone(), descending));
        }
    }
    check_paths(by.len()).map(|()| by)
}

fn check_paths(count: usize) -> Result<()> {
    if count <= MAX_PATHS {
        return Ok(());
    }
    Err(Error::limit(format!("it has more paths than the limit of {MAX_PATHS}")))
}
