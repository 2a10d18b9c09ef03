//! The `aggs` part of a request, as it was asked and against the mappings of the searched indexes.
//!
//! A request is read once, from JSON or from a builder, without a mapping. Each search then resolves it, which
//! settles each field's kind and reads bounds and formats, so that running it cannot meet a wrong request.

mod addresses;
mod builder;
mod geo;
mod histogram;
mod order;
mod ranges;
mod read;
mod terms;
mod values;

use serde_json::Value;

pub(crate) use self::addresses::AddressRanges;
use self::addresses::AddressRangesRequest;
pub use self::builder::Aggregation;
use self::geo::GeoRequest;
pub(crate) use self::geo::{GeoMetric, Projection};
use self::histogram::HistogramRequest;
pub(crate) use self::histogram::{Histogram, Interval};
pub(crate) use self::order::{Order, OrderBy, Statistic};
use self::ranges::RangesRequest;
pub(crate) use self::ranges::{Range, Ranges};
pub(crate) use self::terms::Terms;
use self::terms::TermsRequest;
pub(crate) use self::values::{Key, ValueSource};
use self::values::{SourceRequest, Wanted};
use super::nested::has_level;
use super::node::Node;
use super::tree::Query;
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{Definition, is_inside};

/// Buckets in one response, on all levels: Elasticsearch's `search.max_buckets`.
pub(crate) const MAX_BUCKETS: usize = 65_535;

/// A named aggregation with those nested in it. `K` says what it computes.
#[derive(Clone, Debug)]
pub(crate) struct Named<K> {
    pub name: String,
    /// Returned as it was given.
    pub meta: Option<Value>,
    pub kind: K,
    pub children: Vec<Self>,
}

pub(super) type AggregationRequest = Named<Asked>;
pub(crate) type ResolvedAggregation = Named<AggregationKind>;

#[derive(Clone, Debug)]
pub(super) enum Asked {
    Metric(Metric, SourceRequest),
    Cardinality(SourceRequest),
    Terms(Box<TermsRequest>),
    Histogram(Box<HistogramRequest>),
    Ranges(RangesRequest),
    AddressRanges(AddressRangesRequest),
    Geo(Box<GeoRequest>),
    Filter(Query),
    Filters(Filters<Query>),
    Missing(SourceRequest),
    Global,
    Nested(String),
    /// The path is empty for the documents.
    ReverseNested(String),
}

#[derive(Debug)]
pub(crate) enum AggregationKind {
    Metric(Metric, ValueSource),
    Cardinality(ValueSource),
    GeoMetric(GeoMetric, ValueSource),
    Terms(Terms),
    Histogram(Histogram),
    Ranges(Ranges),
    AddressRanges(AddressRanges),
    /// One node for each index.
    Filter(Vec<Node>),
    Filters(Filters<Vec<Node>>),
    /// The documents without a value.
    Missing(ValueSource),
    /// All documents, whatever the query.
    Global,
    /// The objects at a path that are nested in the members.
    Nested(String),
    /// Those at a path, or the documents, that the members are nested in.
    ReverseNested(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    One(Statistic),
    Stats,
}

/// A bucket for each query.
#[derive(Clone, Debug)]
pub(crate) struct Filters<Q> {
    pub queries: Vec<Q>,
    /// Absent if the queries came as a list. The bucket of the rest comes last.
    pub names: Option<Vec<String>>,
    /// Whether the documents that match no query get a bucket.
    pub with_rest: bool,
}

impl AggregationRequest {
    /// For documents, or for the nested objects at `level`. `now` is the instant of date math, in milliseconds.
    pub(super) fn resolve_all(
        asked: &[Self],
        indexes: &[&Definition],
        level: &str,
        now: i64,
    ) -> Result<Vec<ResolvedAggregation>> {
        asked.iter().map(|asked| asked.resolve(indexes, level, now).map_err(within(&asked.name))).collect()
    }

    /// Adds the fields and the queries that this aggregation itself reads.
    pub(super) fn collect_inputs<'a>(&'a self, fields: &mut Vec<&'a str>, queries: &mut Vec<&'a Query>) {
        match &self.kind {
            Asked::Metric(_, source) | Asked::Cardinality(source) | Asked::Missing(source) => {
                fields.push(&source.field);
            }
            Asked::Terms(terms) => fields.push(&terms.0.source.field),
            Asked::Histogram(histogram) => fields.push(&histogram.source.field),
            Asked::Ranges(ranges) => fields.push(&ranges.source.field),
            Asked::AddressRanges(ranges) => fields.push(&ranges.field),
            Asked::Geo(geo) => fields.push(&geo.source.field),
            Asked::Filter(query) => queries.push(query),
            Asked::Filters(filters) => queries.extend(&filters.queries),
            Asked::Global | Asked::Nested(_) | Asked::ReverseNested(_) => {}
        }
    }

    /// The level of its children's members, if its own are at `level`.
    pub(super) fn level_inside<'a>(&'a self, level: &'a str) -> &'a str {
        if let Asked::Nested(path) | Asked::ReverseNested(path) = &self.kind { path } else { level }
    }

    fn resolve(&self, indexes: &[&Definition], level: &str, now: i64) -> Result<ResolvedAggregation> {
        let nodes = |query: &Query| indexes.iter().map(|index| query.resolve(index, level, now)).collect();
        let kind = match &self.kind {
            Asked::Metric(metric, source) => {
                let counts = *metric == Metric::One(Statistic::Count);
                let wanted = if counts { Wanted::Presence } else { Wanted::Numbers };
                AggregationKind::Metric(*metric, source.resolve(indexes, wanted, now)?)
            }
            Asked::Cardinality(source) => {
                AggregationKind::Cardinality(source.resolve(indexes, Wanted::Identities, now)?)
            }
            Asked::Terms(terms) => AggregationKind::Terms(terms.resolve(indexes, now)?),
            Asked::Histogram(histogram) => AggregationKind::Histogram(histogram.resolve(indexes, now)?),
            Asked::Ranges(ranges) => AggregationKind::Ranges(ranges.resolve(indexes, now)?),
            Asked::AddressRanges(ranges) => {
                AggregationKind::AddressRanges(ranges.resolve(indexes, level, now)?)
            }
            Asked::Geo(geo) => geo.resolve(indexes, now)?,
            Asked::Filter(query) => AggregationKind::Filter(nodes(query)?),
            Asked::Filters(filters) => AggregationKind::Filters(Filters {
                queries: filters.queries.iter().map(nodes).collect::<Result<_>>()?,
                names: filters.names.clone(),
                with_rest: filters.with_rest,
            }),
            Asked::Missing(source) => {
                AggregationKind::Missing(source.resolve(indexes, Wanted::Presence, now)?)
            }
            Asked::Global => AggregationKind::Global,
            Asked::Nested(path) => {
                indexes.iter().try_for_each(|index| has_level(index, level, path).map(drop))?;
                AggregationKind::Nested(path.clone())
            }
            Asked::ReverseNested(path) => {
                check_way_up(indexes, level, path)?;
                AggregationKind::ReverseNested(path.clone())
            }
        };
        let children = Self::resolve_all(&self.children, indexes, self.level_inside(level), now)?;
        Ok(Named { name: self.name.clone(), meta: self.meta.clone(), kind, children })
    }
}

fn check_way_up(indexes: &[&Definition], from: &str, path: &str) -> Result<()> {
    if from.is_empty() {
        return Err(Error::argument("[reverse_nested] must be inside a \"nested\" aggregation"));
    }
    if path != from && !is_inside(from, path) {
        return Err(Error::argument(format!(
            "[reverse_nested] {:?} is not around {:?}",
            brief(&path),
            brief(&from)
        )));
    }
    indexes.iter().filter(|_| !path.is_empty()).try_for_each(|index| index.level_at(path).map(drop))
}

fn within(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("aggregation {:?}", brief(&name)))
}

pub(crate) fn too_many_buckets() -> Error {
    Error::limit("the aggregations make more buckets than the limit of 65,535 (max_buckets)")
        .past("max_buckets")
        .with_hint("use a smaller \"size\", a wider interval, or \"min_doc_count\": 1")
}
