//! Aggregations' results in Elasticsearch's shape.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::figures::{ExtendedStats, Percentiles, TopDocument};
use super::results::{
    AggregationResult, AggregationResults, Bucket, BucketKey, Buckets, MetricValue, Named, Style,
};
use crate::codec::number::NumberKind;
use crate::json::optional;
use crate::query::aggregation::{
    AggregationKind, GeoMetric, Histogram, Interval, MeasureKind, Metric, Pipeline, Ranges, Reduction,
    Series, Statistic, Terms, java_double,
};

/// A part of the results, and whether its aggregations' names start with their types.
pub(crate) struct Json<Part> {
    pub part: Part,
    pub typed_keys: bool,
}

impl<Part> Json<Part> {
    fn of<Inner>(&self, part: Inner) -> Json<Inner> {
        Json { part, typed_keys: self.typed_keys }
    }

    fn write_all<M: SerializeMap>(&self, map: &mut M, results: &AggregationResults) -> Result<(), M::Error> {
        results.0.iter().try_for_each(|named| match (&*named.heading, self.typed_keys) {
            (heading, true) => {
                map.serialize_entry(&format!("{}#{}", heading.type_name, heading.name), &self.of(named))
            }
            (heading, false) => map.serialize_entry(&heading.name, &self.of(named)),
        })
    }

    fn write_buckets<M: SerializeMap>(&self, map: &mut M, all: &Buckets) -> Result<(), M::Error> {
        if let Some(other_docs) = all.other_docs {
            map.serialize_entry("doc_count_error_upper_bound", &0)?;
            map.serialize_entry("sum_other_doc_count", &other_docs)?;
        }
        if let Some(sizes) = all.sizes {
            map.serialize_entry("doc_count", &sizes.docs)?;
            map.serialize_entry("bg_count", &sizes.background_docs)?;
        }
        optional(map, "after_key", all.after_key.as_ref())?;
        map.serialize_entry("buckets", &self.of(all))?;
        optional(map, "interval", all.interval.as_ref())
    }
}

impl Serialize for Json<&AggregationResults> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.write_all(&mut map, self.part)?;
        map.end()
    }
}

impl Serialize for Json<&Named> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        optional(&mut map, "meta", self.part.heading.meta.as_ref())?;
        match &self.part.result {
            AggregationResult::Count(count) => map.serialize_entry("value", count)?,
            AggregationResult::Value(value) => write_values(&mut map, &[("value", value)])?,
            AggregationResult::Stats(stats) => {
                map.serialize_entry("count", &stats.count)?;
                write_values(&mut map, &stats.named())?;
            }
            AggregationResult::ExtendedStats(all) => write_extended(&mut map, all)?,
            AggregationResult::Percentiles(all) => map.serialize_entry("values", &self.of(all))?,
            AggregationResult::Hits(page) => map.serialize_entry("hits", &page.as_hits())?,
            AggregationResult::TopMetrics(top) => {
                map.serialize_entry("top", &top.iter().map(|document| self.of(document)).collect::<Vec<_>>())?
            }
            AggregationResult::Extreme { value, keys } => {
                write_values(&mut map, &[("value", value)])?;
                map.serialize_entry("keys", keys)?;
            }
            AggregationResult::Slope { change, per_unit } => {
                write_values(&mut map, &[("value", change), ("normalized_value", per_unit)])?
            }
            AggregationResult::GeoBounds(bounds) => optional(&mut map, "bounds", *bounds)?,
            AggregationResult::GeoCentroid(centroid) => {
                optional(&mut map, "location", centroid.location)?;
                map.serialize_entry("count", &centroid.count)?;
            }
            AggregationResult::Bucket(bucket) => {
                map.serialize_entry("doc_count", &bucket.docs)?;
                self.write_all(&mut map, &bucket.aggregations)?;
            }
            AggregationResult::Buckets(all) => self.write_buckets(&mut map, all)?,
        }
        map.end()
    }
}

/// A list, or an object by the buckets' names.
impl Serialize for Json<&Buckets> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Buckets { buckets, style, .. } = self.part;
        let each = buckets.iter().map(|bucket| self.of((bucket, style)));
        let keys = buckets.iter().map(|bucket| &bucket.key);
        match style {
            Style::Histogram { names: Some(names) } => serializer.collect_map(names.iter().zip(each)),
            Style::Ranges { keyed: true } => serializer.collect_map(keys.flatten().zip(each)),
            Style::Filters if keys.clone().any(Option::is_some) => {
                serializer.collect_map(keys.flatten().zip(each))
            }
            _ => serializer.collect_seq(each),
        }
    }
}

impl Serialize for Json<(&Bucket, &Style)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ((bucket, style), mut map) = (self.part, serializer.serialize_map(None)?);
        match style {
            Style::Terms { .. } | Style::Ranges { keyed: false } => {
                map.serialize_entry("key", &bucket.key)?;
                optional(&mut map, "key_as_string", bucket.key_text.as_ref())?;
            }
            Style::Histogram { .. } => {
                optional(&mut map, "key_as_string", bucket.key_text.as_ref())?;
                map.serialize_entry("key", &bucket.key)?;
            }
            Style::Ranges { keyed: true } | Style::Filters => {}
        }
        for (name, end) in ["from", "to"].into_iter().zip(bucket.range.iter().flat_map(|ends| ends.iter())) {
            if end.number.is_some() {
                write_values(&mut map, &[(name, end)])?;
            } else {
                optional(&mut map, name, end.text.as_ref())?;
            }
        }
        map.serialize_entry("doc_count", &bucket.docs)?;
        if let Some(significance) = bucket.significance {
            map.serialize_entry("score", &Float(significance.score))?;
            map.serialize_entry("bg_count", &significance.background_docs)?;
        }
        if *style == (Style::Terms { shows_error: true }) {
            map.serialize_entry("doc_count_error_upper_bound", &0)?;
        }
        self.write_all(&mut map, &bucket.aggregations)?;
        map.end()
    }
}

impl Serialize for BucketKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(ref text) => text.serialize(serializer),
            Self::Integer(integer) => integer.serialize(serializer),
            Self::Float(float) => Float(float).serialize(serializer),
            Self::Boolean(boolean) => boolean.serialize(serializer),
            Self::List(ref keys) => keys.serialize(serializer),
            Self::Named(ref keys) => Entries(keys).serialize(serializer),
        }
    }
}

/// An object by their points, or a list.
impl Serialize for Json<&Percentiles> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Point<'a> {
            key: f64,
            value: Option<Float>,
            #[serde(skip_serializing_if = "Option::is_none")]
            value_as_string: Option<&'a str>,
        }
        let points = self.part.values.iter();
        if !self.part.keyed {
            return serializer.collect_seq(points.map(|(key, value)| Point {
                key: *key,
                value: value.number.map(Float),
                value_as_string: value.text.as_deref(),
            }));
        }
        let mut map = serializer.serialize_map(None)?;
        points
            .into_iter()
            .try_for_each(|(key, value)| write_values(&mut map, &[(&java_double(*key), value)]))?;
        map.end()
    }
}

impl Serialize for Json<&TopDocument> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("sort", &self.part.sort)?;
        map.serialize_entry("metrics", &Entries(&self.part.metrics))?;
        map.end()
    }
}

/// An object, from its keys and values in order.
struct Entries<'a, Key, Value>(&'a [(Key, Value)]);

impl<Key: Serialize, Value: Serialize> Serialize for Entries<'_, Key, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

fn write_extended<M: SerializeMap>(map: &mut M, all: &ExtendedStats) -> Result<(), M::Error> {
    map.serialize_entry("count", &all.stats.count)?;
    write_values(map, &[&all.stats.named()[..], &all.named()].concat())?;
    let numbers = all.bounds().map(|(name, bound)| (name, bound.number.map(Float)));
    map.serialize_entry("std_deviation_bounds", &Entries(&numbers))?;
    let texts = all.bounds().map(|(name, bound)| (name, &bound.text));
    optional(
        map,
        "std_deviation_bounds_as_string",
        all.population.upper.text.as_ref().map(|_| Entries(&texts)),
    )
}

/// JSON has no infinities; Elasticsearch writes them as strings.
struct Float(f64);

impl Serialize for Float {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            finite if finite.is_finite() => serializer.serialize_f64(finite),
            negative if negative < 0.0 => serializer.serialize_str("-Infinity"),
            _ => serializer.serialize_str("Infinity"),
        }
    }
}

/// All the numbers, and then all their texts.
fn write_values<M: SerializeMap>(map: &mut M, values: &[(&str, &MetricValue)]) -> Result<(), M::Error> {
    for (name, value) in values {
        map.serialize_entry(name, &value.number.map(Float))?;
    }
    for (name, text) in values.iter().filter_map(|(name, value)| Some((name, value.text.as_ref()?))) {
        map.serialize_entry(&format!("{name}_as_string"), text)?;
    }
    Ok(())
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
        AggregationKind::GeoMetric(GeoMetric::Bounds { .. }, _) => "geo_bounds",
        AggregationKind::GeoMetric(GeoMetric::Centroid, _) => "geo_centroid",
        AggregationKind::Terms(Terms { source, .. }) | AggregationKind::Ranges(Ranges { source, .. })
            if let Some(projection) = source.projection =>
        {
            projection.type_name()
        }
        AggregationKind::Measure(measure) => match measure.kind {
            MeasureKind::Spread(_) => "extended_stats",
            MeasureKind::Percentiles(_) => "tdigest_percentiles",
            MeasureKind::Ranks(_) => "tdigest_percentile_ranks",
            MeasureKind::Deviation => "median_absolute_deviation",
            MeasureKind::Weighted(_) => "weighted_avg",
        },
        AggregationKind::TopHits(_) => "top_hits",
        AggregationKind::TopMetrics(_) => "top_metrics",
        AggregationKind::MultiTerms(_) => "multi_terms",
        AggregationKind::Composite(_) => "composite",
        AggregationKind::Significant(significant) if significant.terms.source.kind.is_none() => "sigsterms",
        AggregationKind::Significant(_) => "siglterms",
        AggregationKind::AutoHistogram(_) => "auto_date_histogram",
        AggregationKind::Adjacency(_) => "adjacency_matrix",
        AggregationKind::Sampler(_) => "sampler",
        AggregationKind::Pipeline(Pipeline::Across { reduction, .. }) => match reduction {
            Reduction::One(Statistic::Min | Statistic::Max) => "bucket_metric_value",
            Reduction::One(_) => "simple_value",
            Reduction::Stats => "stats_bucket",
            Reduction::Spread(_) => "extended_stats_bucket",
            Reduction::Percentiles(_) => "percentiles_bucket",
        },
        AggregationKind::Pipeline(Pipeline::Along { series: Series::Derivative(_), .. }) => "derivative",
        AggregationKind::Pipeline(_) => "simple_value",
        AggregationKind::Terms(Terms { source, max_doc_count: Some(_), .. }) => {
            if source.kind.is_none() {
                "srareterms"
            } else {
                "lrareterms"
            }
        }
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
        AggregationKind::AddressRanges(_) => "ip_range",
        AggregationKind::Filter(_) => "filter",
        AggregationKind::Filters(_) => "filters",
        AggregationKind::Missing(_) => "missing",
        AggregationKind::Global => "global",
        AggregationKind::Nested(_) => "nested",
        AggregationKind::ReverseNested(_) => "reverse_nested",
    }
}
