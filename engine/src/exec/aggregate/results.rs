//! What aggregations found, as values that a program can read. Their JSON is written in one place, at the end.

use std::sync::Arc;

use serde_json::Value;

use super::figures::{ExtendedStats, Percentiles, TopDocument};
pub(super) use super::keys::BucketKey;
use super::metric::Summary;
use crate::exec::InnerPage;
use crate::geo::{GeoBounds, GeoPoint};
use crate::query::aggregation::{Decimal, Interval, Key, Metric, Range, Statistic, ValueSource};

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
    /// Of `min`, `max`, `sum`, `avg` and the other metrics and pipelines that give one number.
    Value(MetricValue),
    /// Of `stats`.
    Stats(Box<MetricStats>),
    /// Of `extended_stats`.
    ExtendedStats(Box<ExtendedStats>),
    /// Of `percentiles` and `percentile_ranks`.
    Percentiles(Percentiles),
    /// Of `top_hits`.
    Hits(InnerPage),
    /// Of `top_metrics`.
    TopMetrics(Vec<TopDocument>),
    /// Of `min_bucket` and `max_bucket`.
    Extreme {
        /// The least or greatest number.
        value: MetricValue,
        /// The keys of the buckets that have it.
        keys: Vec<String>,
    },
    /// Of a `derivative` with a `unit`.
    Slope {
        /// The difference from the bucket before.
        change: MetricValue,
        /// The same for one unit of time.
        per_unit: MetricValue,
    },
    /// Of `geo_bounds`; `None` if there is no point.
    GeoBounds(Option<GeoBounds>),
    /// Of `geo_centroid`.
    GeoCentroid(GeoCentroid),
    /// Of `filter`, `missing`, `global`, `nested`, `reverse_nested` and the samplers.
    Bucket(Box<Bucket>),
    /// Of the kinds of `terms`, of `composite` and `filters`, and of histograms, ranges and grids.
    Buckets(Buckets),
}

/// A number that an aggregation computed, or a bound of a range.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MetricValue {
    /// `None` if no document has a value. A date is milliseconds since 1970.
    pub number: Option<f64>,
    /// The same as a date or a boolean, for a field of that type, or in the `format` that was asked for.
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
    /// For `composite`: the `after` of the next page, unless this one is empty.
    pub after_key: Option<BucketKey>,
    /// For `auto_date_histogram`: the interval that it chose, such as `12h`.
    pub interval: Option<String>,
    /// For significant terms: what they compare.
    pub sizes: Option<SetSizes>,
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
    /// For significant terms.
    pub significance: Option<Significance>,
    /// The nested aggregations.
    pub aggregations: AggregationResults,
}

/// How a term of `significant_terms` or `significant_text` stands out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Significance {
    /// Greater is more significant.
    pub score: f64,
    /// How many documents of the background have it.
    pub background_docs: u64,
}

/// The sets of documents that significant terms compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetSizes {
    /// How many were aggregated.
    pub docs: u64,
    /// How many the background has.
    pub background_docs: u64,
}

impl AggregationResults {
    /// The result of the aggregation with this name.
    pub fn get(&self, name: &str) -> Option<&AggregationResult> {
        self.iter().find_map(|(own, result)| (own == name).then_some(result))
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut AggregationResult> {
        self.0.iter_mut().find_map(|named| (named.heading.name == name).then_some(&mut named.result))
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
            Self::Value(value) | Self::Extreme { value, .. } | Self::Slope { change: value, .. } => {
                value.number
            }
            _ => None,
        }
    }

    /// Its buckets; none for a metric.
    pub fn buckets(&self) -> &[Bucket] {
        match self {
            Self::Bucket(bucket) => std::slice::from_ref(bucket),
            Self::Buckets(all) => &all.buckets,
            _ => &[],
        }
    }

    pub(super) fn buckets_mut(&mut self) -> &mut [Bucket] {
        match self {
            Self::Bucket(bucket) => std::slice::from_mut(bucket),
            Self::Buckets(all) => &mut all.buckets,
            _ => &mut [],
        }
    }

    pub(super) fn of_metric(metric: Metric, summary: &Summary, source: &ValueSource) -> Self {
        match metric {
            Metric::One(Statistic::Count) => Self::Count(summary.count),
            Metric::One(Statistic::Sum) => Self::Value(MetricValue::of(summary.get(Statistic::Sum), source)),
            Metric::One(statistic) => Self::Value(MetricValue::if_any(statistic, summary, source)),
            Metric::Stats => Self::Stats(Box::new(MetricStats::of(summary, source))),
        }
    }

    pub(super) fn of_buckets(style: Style, buckets: Vec<Bucket>) -> Self {
        Self::Buckets(Buckets::new(style, buckets))
    }
}

impl Buckets {
    pub(super) fn new(style: Style, buckets: Vec<Bucket>) -> Self {
        Self { buckets, other_docs: None, after_key: None, interval: None, sizes: None, style }
    }

    /// Keeps those at some distinct places, in that order.
    pub(super) fn keep(&mut self, places: impl Iterator<Item = usize> + Clone) {
        if let Style::Histogram { names: Some(names) } = &mut self.style {
            *names = places.clone().map(|place| std::mem::take(&mut names[place])).collect();
        }
        self.buckets = places.map(|place| std::mem::take(&mut self.buckets[place])).collect();
    }
}

impl MetricStats {
    pub(super) fn of(summary: &Summary, source: &ValueSource) -> Self {
        let [min, max, avg, sum] = [Statistic::Min, Statistic::Max, Statistic::Avg, Statistic::Sum]
            .map(|statistic| MetricValue::if_any(statistic, summary, source));
        let sum = MetricValue { number: Some(summary.get(Statistic::Sum)), ..sum };
        Self { count: summary.count, min, max, avg, sum }
    }
}

/// NaN stands for no number.
impl MetricValue {
    pub(super) fn of(number: f64, source: &ValueSource) -> Self {
        let number = Some(number).filter(|number| !number.is_nan());
        Self { number, text: number.and_then(|number| source.as_text(number)) }
    }

    pub(super) fn printed(number: f64, format: Option<&Decimal>) -> Self {
        let number = Some(number).filter(|number| !number.is_nan());
        Self { number, text: format.zip(number).map(|(format, number)| format.print(number)) }
    }

    fn if_any(statistic: Statistic, summary: &Summary, source: &ValueSource) -> Self {
        if summary.count > 0 { Self::of(summary.get(statistic), source) } else { Self::default() }
    }
}

/// The constructors give a bucket that has no documents yet.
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

    pub(super) fn of_interval(start: f64, interval: &Interval, source: &ValueSource) -> Self {
        let key = match interval {
            Interval::Numbers { .. } => BucketKey::Float(start),
            Interval::Dates { .. } => BucketKey::Integer((start as i64).into()),
        };
        Self { key: Some(key), key_text: source.as_text(start), ..Self::default() }
    }

    pub(super) fn of_range(range: &Range, source: &ValueSource) -> Self {
        let end =
            |end: f64| if end.is_finite() { MetricValue::of(end, source) } else { MetricValue::default() };
        Self { range: Some(Box::new([range.from, range.to].map(end))), ..Self::named(Some(&range.key)) }
    }

    /// Its key as a text.
    pub(super) fn name(&self) -> String {
        self.key_text.clone().or_else(|| self.key.as_ref().map(BucketKey::to_string)).unwrap_or_default()
    }

    pub(super) fn named(name: Option<&String>) -> Self {
        Self { key: name.cloned().map(BucketKey::Text), ..Self::default() }
    }
}
