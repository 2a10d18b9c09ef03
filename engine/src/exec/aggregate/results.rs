//! What aggregations found, as values that a program can read. Their JSON is written in one place, at the end.

use std::sync::Arc;

use serde_json::Value;

use super::metric::Summary;
use crate::geo::{GeoBounds, GeoPoint};
use crate::query::aggregation::{Histogram, Interval, Key, Metric, Range, Statistic, ValueSource};

/// The results of sibling aggregations, in the order of the request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AggregationResults(pub(super) Vec<Named>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Named {
    /// Shared, since it repeats in every bucket of the parent.
    pub heading: Arc<Heading>,
    pub result: AggregationResult,
}

/// What the request said of an aggregation, and its reply repeats.
#[derive(Debug, PartialEq)]
pub(super) struct Heading {
    pub name: String,
    /// What `typed_keys` puts before the name.
    pub type_name: &'static str,
    pub meta: Option<Value>,
}

/// The result of one aggregation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AggregationResult {
    /// Of `value_count` and `cardinality`.
    Count(u64),
    /// Of `min`, `max`, `sum` and `avg`.
    Value(MetricValue),
    /// Of `stats`.
    Stats(Box<MetricStats>),
    /// Of `geo_bounds`; `None` if there is no point.
    GeoBounds(Option<GeoBounds>),
    /// Of `geo_centroid`.
    GeoCentroid(GeoCentroid),
    /// Of `filter`, `missing`, `global`, `nested` and `reverse_nested`.
    Bucket(Box<Bucket>),
    /// Of `terms`, `filters`, histograms, ranges and grids.
    Buckets(Buckets),
}

/// A number that an aggregation computed, or a bound of a range.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MetricValue {
    /// `None` if no document has a value. A date is milliseconds since 1970.
    pub number: Option<f64>,
    /// The same as a date or a boolean, for a field of that type.
    pub text: Option<String>,
}

/// The result of `stats`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MetricStats {
    /// How many values there are.
    pub count: u64,
    /// The least.
    pub min: MetricValue,
    /// The greatest.
    pub max: MetricValue,
    /// Their mean.
    pub avg: MetricValue,
    /// Their sum, which is 0 for none.
    pub sum: MetricValue,
}

/// The result of `geo_centroid`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GeoCentroid {
    /// The mean of the latitudes and of the longitudes; `None` if there is no point.
    pub location: Option<GeoPoint>,
    /// How many points there are.
    pub count: u64,
}

/// The buckets of one aggregation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Buckets {
    /// In the order that was asked for.
    pub buckets: Vec<Bucket>,
    /// For `terms`: the sum of the counts of the buckets that `size` left out.
    pub other_docs: Option<u64>,
    pub(super) style: Style,
}

/// How a list of buckets is written, which differs among the aggregations for no reason but history.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Style {
    Terms {
        shows_error: bool,
    },
    /// With `keyed`, an object has each under its name.
    Histogram {
        names: Option<Vec<String>>,
    },
    Ranges {
        keyed: bool,
    },
    Filters,
}

/// Some documents, and the aggregations that are nested in theirs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Bucket {
    /// Its term, the start of its interval, or the name of its range or filter.
    pub key: Option<BucketKey>,
    /// The key as a date or a boolean, for a field of that type.
    pub key_text: Option<String>,
    /// Where a range starts and ends. An open end has no number, and an address has only a text.
    pub range: Option<Box<[MetricValue; 2]>>,
    /// How many documents it has.
    pub docs: u64,
    /// The nested aggregations.
    pub aggregations: AggregationResults,
}

/// What a bucket's documents have in common.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BucketKey {
    /// A keyword, an address, a cell of a grid or a name.
    Text(String),
    /// An integer, a boolean as 0 or 1, or a date in milliseconds since 1970.
    Integer(i128),
    /// A floating-point number.
    Float(f64),
}

impl AggregationResults {
    /// The result of the aggregation with this name.
    pub fn get(&self, name: &str) -> Option<&AggregationResult> {
        self.iter().find_map(|(own, result)| (own == name).then_some(result))
    }

    /// Each name with its result.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &AggregationResult)> {
        self.0.iter().map(|named| (named.heading.name.as_str(), &named.result))
    }
}

impl AggregationResult {
    /// The one number of a count or a metric, if it has one.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(*count as f64),
            Self::Value(value) => value.number,
            Self::Stats(_) | Self::Bucket(_) | Self::Buckets(_) => None,
            Self::GeoBounds(_) | Self::GeoCentroid(_) => None,
        }
    }

    /// Its buckets; none for a metric.
    pub fn buckets(&self) -> &[Bucket] {
        match self {
            Self::Bucket(bucket) => std::slice::from_ref(bucket),
            Self::Buckets(all) => &all.buckets,
            Self::Count(_) | Self::Value(_) | Self::Stats(_) => &[],
            Self::GeoBounds(_) | Self::GeoCentroid(_) => &[],
        }
    }

    pub(super) fn of_metric(metric: Metric, summary: &Summary, source: &ValueSource) -> Self {
        let value = |statistic| MetricValue::of(summary.get(statistic), source);
        let if_any = |statistic| if summary.count > 0 { value(statistic) } else { MetricValue::default() };
        match metric {
            Metric::One(Statistic::Count) => Self::Count(summary.count),
            Metric::One(Statistic::Sum) => Self::Value(value(Statistic::Sum)),
            Metric::One(statistic) => Self::Value(if_any(statistic)),
            Metric::Stats => Self::Stats(Box::new(MetricStats {
                count: summary.count,
                min: if_any(Statistic::Min),
                max: if_any(Statistic::Max),
                avg: if_any(Statistic::Avg),
                sum: MetricValue { number: Some(summary.get(Statistic::Sum)), ..if_any(Statistic::Sum) },
            })),
        }
    }

    pub(super) fn of_buckets(style: Style, buckets: Vec<Bucket>) -> Self {
        Self::Buckets(Buckets { buckets, other_docs: None, style })
    }
}

impl MetricValue {
    fn of(number: f64, source: &ValueSource) -> Self {
        Self { number: Some(number), text: source.as_text(number) }
    }
}

/// Each of these is a bucket that has no documents yet.
impl Bucket {
    pub(super) fn of_term(value: Key, source: &ValueSource) -> Self {
        let (key, key_text) = match value {
            Key::Text(term) => (BucketKey::Text(source.value_of(term)), None),
            Key::Number(cell) if let Some(grid) = source.grid() => {
                (BucketKey::Text(grid.name_of(cell)), None)
            }
            Key::Number(key) => {
                let number = source.to_f64(key);
                (
                    source.integer(key).map_or(BucketKey::Float(number), BucketKey::Integer),
                    source.as_text(number),
                )
            }
        };
        Self { key: Some(key), key_text, ..Self::default() }
    }

    pub(super) fn of_interval(start: f64, histogram: &Histogram) -> Self {
        let key = match histogram.interval {
            Interval::Numbers { .. } => BucketKey::Float(start),
            Interval::Dates { .. } => BucketKey::Integer((start as i64).into()),
        };
        Self { key: Some(key), key_text: histogram.source.as_text(start), ..Self::default() }
    }

    pub(super) fn of_range(range: &Range, source: &ValueSource) -> Self {
        let end =
            |end: f64| if end.is_finite() { MetricValue::of(end, source) } else { MetricValue::default() };
        Self { range: Some(Box::new([range.from, range.to].map(end))), ..Self::named(Some(&range.key)) }
    }

    pub(super) fn named(name: Option<&String>) -> Self {
        Self { key: name.cloned().map(BucketKey::Text), ..Self::default() }
    }
}
