//! What aggregations found. It serialises in Elasticsearch's shape.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

use super::metric::Summary;
use crate::codec::number::NumberKind;
use crate::query::aggregation::{
    AggregationKind, Histogram, Interval, Key, Metric, Range, Ranges, Statistic, ValueSource,
};

/// The answers of sibling aggregations, by name.
pub(crate) type Aggregations = Map<Arc<str>, Answer>;

/// Entries in their order, which serialise as an object.
#[derive(Clone, Debug)]
pub(crate) struct Map<K, V>(Vec<(K, V)>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Answer {
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "shared")]
    pub(super) meta: Option<Arc<Value>>,
    #[serde(flatten)]
    pub(super) body: Body,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Body {
    Count { value: u64 },
    Numbers(Map<&'static str, Scalar>),
    Single(Bucket),
    Terms { doc_count_error_upper_bound: u64, sum_other_doc_count: u64, buckets: Vec<Bucket> },
    Listed { buckets: Vec<Bucket> },
    Keyed { buckets: Map<String, Bucket> },
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Bucket {
    #[serde(flatten)]
    label: Label,
    doc_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc_count_error_upper_bound: Option<u8>,
    #[serde(flatten)]
    children: Aggregations,
}

/// What a bucket says of itself before its count.
pub(super) type Label = Map<&'static str, Scalar>;

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Scalar {
    Null,
    Number(Number),
    Text(String),
}

impl From<f64> for Scalar {
    /// JSON has no infinities; Elasticsearch writes them as strings.
    fn from(number: f64) -> Self {
        let infinite = || Self::Text(if number < 0.0 { "-Infinity" } else { "Infinity" }.into());
        Number::from_f64(number).map_or_else(infinite, Self::Number)
    }
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> Map<K, V> {
    pub(super) fn push(&mut self, key: K, value: V) {
        self.0.push((key, value));
    }
}

impl<K: AsRef<str>, V: Serialize> Serialize for Map<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key.as_ref(), value)))
    }
}

fn shared<S: Serializer>(meta: &Option<Arc<Value>>, serializer: S) -> Result<S::Ok, S::Error> {
    meta.as_deref().serialize(serializer)
}

impl Body {
    pub fn of_metric(metric: Metric, summary: &Summary, source: &ValueSource) -> Self {
        let parts: &[(&str, &str, Statistic)] = match metric {
            Metric::One(Statistic::Count) => return Self::Count { value: summary.count },
            Metric::One(statistic) => &[("value", "value_as_string", statistic)],
            Metric::Stats => &[
                ("min", "min_as_string", Statistic::Min),
                ("max", "max_as_string", Statistic::Max),
                ("avg", "avg_as_string", Statistic::Avg),
                ("sum", "sum_as_string", Statistic::Sum),
            ],
        };
        let mut numbers = Map::default();
        if metric == Metric::Stats {
            numbers.push("count", Scalar::Number(summary.count.into()));
        }
        for &(name, _, statistic) in parts {
            let exists = summary.count > 0 || statistic == Statistic::Sum;
            numbers.push(name, if exists { summary.get(statistic).into() } else { Scalar::Null });
        }
        if summary.count > 0 || metric == Metric::One(Statistic::Sum) {
            parts
                .iter()
                .for_each(|&(_, name, statistic)| numbers.push_text(name, summary.get(statistic), source));
        }
        Self::Numbers(numbers)
    }

    pub fn of_terms(sum_other_doc_count: u64, buckets: Vec<Bucket>) -> Self {
        Self::Terms { doc_count_error_upper_bound: 0, sum_other_doc_count, buckets }
    }

    pub fn of_buckets(names: Option<Vec<String>>, buckets: Vec<Bucket>) -> Self {
        match names {
            Some(names) => Self::Keyed { buckets: Map(names.into_iter().zip(buckets).collect()) },
            None => Self::Listed { buckets },
        }
    }
}

impl Bucket {
    pub fn new(label: Label, doc_count: u64, children: Aggregations) -> Self {
        Self { label, doc_count, doc_count_error_upper_bound: None, children }
    }

    pub fn showing_no_error(self) -> Self {
        Self { doc_count_error_upper_bound: Some(0), ..self }
    }
}

impl Label {
    pub(super) fn of_term(value: Key, source: &ValueSource) -> Self {
        let mut label = Self::default();
        match value {
            Key::Text(text) => label.push("key", Scalar::Text(text)),
            Key::Number(key) => {
                label.push("key", Scalar::Number(source.number(key)));
                label.push_text("key_as_string", source.to_f64(key), source);
            }
        }
        label
    }

    pub(super) fn of_interval(start: f64, histogram: &Histogram) -> Self {
        let mut label = Self::default();
        label.push_text("key_as_string", start, &histogram.source);
        label.push(
            "key",
            match histogram.interval {
                Interval::Numbers { .. } => start.into(),
                Interval::Dates { .. } => Scalar::Number((start as i64).into()),
            },
        );
        label
    }

    pub(super) fn of_range(range: &Range, ranges: &Ranges) -> Self {
        let mut label = Self::default();
        if !ranges.keyed {
            label.push("key", Scalar::Text(range.key.clone()));
        }
        for (name, text_name, end) in
            [("from", "from_as_string", range.from), ("to", "to_as_string", range.to)]
        {
            if end.is_finite() {
                label.push(name, end.into());
                label.push_text(text_name, end, &ranges.source);
            }
        }
        label
    }

    fn push_text(&mut self, name: &'static str, number: f64, source: &ValueSource) {
        self.0.extend(source.as_text(number).map(|text| (name, Scalar::Text(text))));
    }
}

/// What `typed_keys` puts before an aggregation's name.
pub(super) fn type_name(kind: &AggregationKind) -> &'static str {
    match kind {
        AggregationKind::Metric(Metric::Stats, _) => "stats",
        AggregationKind::Metric(Metric::One(statistic), _) => match statistic {
            Statistic::Count => "value_count",
            Statistic::Min => "min",
            Statistic::Max => "max",
            Statistic::Avg => "avg",
            Statistic::Sum => "sum",
        },
        AggregationKind::Cardinality(_) => "cardinality",
        AggregationKind::Terms(terms) => match terms.source.kind {
            None => "sterms",
            // OpenSearch has `ulterms` too, which Elastic's clients cannot read.
            Some(NumberKind::Signed | NumberKind::Unsigned) => "lterms",
            Some(NumberKind::Float) => "dterms",
        },
        AggregationKind::Histogram(Histogram { interval: Interval::Numbers { .. }, .. }) => "histogram",
        AggregationKind::Histogram(_) => "date_histogram",
        AggregationKind::Ranges(Ranges { of_dates: true, .. }) => "date_range",
        AggregationKind::Ranges(_) => "range",
        AggregationKind::Filter(_) => "filter",
        AggregationKind::Filters(_) => "filters",
        AggregationKind::Missing(_) => "missing",
        AggregationKind::Global => "global",
    }
}
