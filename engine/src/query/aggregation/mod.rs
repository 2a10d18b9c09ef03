//! The `aggs` part of a request, as it was asked and against the mappings of the searched indexes.
//!
//! A request is read once, from JSON or from a builder, without a mapping. Each search then resolves it, which
//! settles each field's kind and reads bounds and formats, so that running it cannot meet a wrong request.

mod addresses;
mod adjacency;
mod auto_histogram;
mod builder;
mod combined;
mod decimal;
mod geo;
mod histogram;
mod measure;
mod moving;
mod order;
mod path;
mod pipeline;
mod ranges;
mod read;
mod significant;
mod source;
mod terms;
mod top;
mod values;

use serde_json::Value;

pub(crate) use self::addresses::AddressRanges;
use self::addresses::AddressRangesRequest;
pub(crate) use self::adjacency::Adjacency;
pub(crate) use self::auto_histogram::{AutoHistogram, Unit};
pub use self::builder::Aggregation;
use self::combined::CompositeRequest;
pub(crate) use self::combined::{After, Composite, End, MultiTerms, Part};
pub(crate) use self::decimal::Decimal;
use self::geo::GeoRequest;
pub(crate) use self::geo::{GeoMetric, Projection};
use self::histogram::HistogramRequest;
pub(crate) use self::histogram::{Histogram, Interval, Spans};
pub(crate) use self::measure::{Measure, MeasureKind, Points};
pub(crate) use self::order::{Order, OrderBy, Statistic};
pub(crate) use self::path::{Path, PathEnd};
pub(crate) use self::pipeline::{Gaps, Pipeline, Reduction, Series};
use self::ranges::RangesRequest;
pub(crate) use self::ranges::{Range, Ranges};
pub(crate) use self::significant::{Formula, Heuristic, Significant};
use self::source::{SourceRequest, Wanted};
pub(crate) use self::terms::Terms;
use self::terms::TermsRequest;
pub(crate) use self::top::{Ranking, Sampler, TopHits, TopMetrics};
pub(crate) use self::values::{Computed, Key, ValueSource};
use super::nested::has_level;
use super::node::Node;
use super::sort::Sort;
use super::tree::Query;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{Definition, is_inside};
pub(crate) use crate::script::java_double;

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
    Measure(Box<Measure<SourceRequest>>),
    TopHits(Box<TopHits<Vec<Sort>>>),
    TopMetrics(TopMetrics<SourceRequest, Vec<Sort>>),
    MultiTerms(MultiTerms<SourceRequest>),
    Composite(CompositeRequest),
    Significant(Box<Significant<TermsRequest, Query>>),
    AutoHistogram(AutoHistogram<SourceRequest>),
    Adjacency(Adjacency<Query>),
    Sampler(Sampler<SourceRequest>),
    Pipeline(Box<Pipeline<String>>),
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
    Measure(Box<Measure>),
    TopHits(Box<TopHits>),
    TopMetrics(TopMetrics),
    MultiTerms(MultiTerms),
    Composite(Composite),
    Significant(Significant),
    AutoHistogram(AutoHistogram),
    Adjacency(Adjacency<Vec<Node>>),
    Sampler(Sampler),
    Pipeline(Pipeline),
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

impl Asked {
    /// Whether it reads the scores of the search's query.
    pub(super) fn needs_scores(&self) -> bool {
        match self {
            Self::Sampler(_) => true,
            Self::TopHits(top) => top.track_scores || top.options.explain || Sort::needs_scores(&top.ranking),
            Self::TopMetrics(top) if Sort::needs_scores(&top.ranking) => true,
            _ => self.sources().iter().any(|source| source.reads_scores()),
        }
    }

    fn sources(&self) -> Vec<&SourceRequest> {
        use Asked::*;
        match self {
            Metric(_, source) | Cardinality(source) | Missing(source) => vec![source],
            Terms(terms) => vec![&terms.0.source],
            Histogram(histogram) => vec![&histogram.source],
            AutoHistogram(histogram) => vec![&histogram.source],
            Ranges(ranges) => vec![&ranges.source],
            Geo(geo) => vec![&geo.source],
            Significant(significant) => vec![&significant.terms.0.source],
            Measure(measure) => measure.sources().collect(),
            TopMetrics(top) => top.metrics.iter().map(|(_, source)| source).collect(),
            MultiTerms(terms) => terms.sources.iter().collect(),
            Composite(composite) => composite.parts.iter().map(|part| &part.source).collect(),
            Sampler(sampler) => sampler.variety.iter().map(|(source, _)| source).collect(),
            AddressRanges(_) | Filter(_) | Filters(_) | Adjacency(_) | TopHits(_) => Vec::new(),
            Global | Nested(_) | ReverseNested(_) | Pipeline(_) => Vec::new(),
        }
    }

    pub(super) fn queries(&self) -> &[Query] {
        match self {
            Self::Filter(query) => std::slice::from_ref(query),
            Self::Filters(filters) => &filters.queries,
            Self::Significant(significant) => significant.background.as_slice(),
            Self::Adjacency(matrix) => &matrix.queries,
            _ => &[],
        }
    }

    fn has_one_bucket(&self) -> bool {
        use Asked::*;
        matches!(self, Filter(_) | Missing(_) | Global | Nested(_) | ReverseNested(_) | Sampler(_))
    }

    fn has_many_buckets(&self) -> bool {
        use Asked::*;
        match self {
            Terms(_) | MultiTerms(_) | Composite(_) | Significant(_) | Histogram(_) | AutoHistogram(_) => {
                true
            }
            Ranges(_) | AddressRanges(_) | Filters(_) | Adjacency(_) => true,
            Geo(geo) => !geo.is_metric(),
            Metric(..) | Cardinality(_) | Measure(_) | TopHits(_) | TopMetrics(_) | Pipeline(_) => false,
            Filter(_) | Missing(_) | Global | Nested(_) | ReverseNested(_) | Sampler(_) => false,
        }
    }
}

impl AggregationKind {
    pub fn is_pipeline(&self) -> bool {
        matches!(self, Self::Pipeline(_))
    }
}

impl<K> Named<K> {
    /// Whether it or an aggregation inside it passes a test.
    pub fn any(&self, test: &dyn Fn(&K) -> bool) -> bool {
        test(&self.kind) || self.children.iter().any(|child| child.any(test))
    }
}

impl AggregationRequest {
    /// For documents, or for the nested objects at `level`.
    pub(super) fn resolve_all(
        asked: &[Self],
        parent: Option<&Asked>,
        indexes: &[&Definition],
        level: &str,
        clock: Clock,
    ) -> Result<Vec<ResolvedAggregation>> {
        let resolve =
            |own: &Self| own.resolve(asked, parent, indexes, level, clock).map_err(within(&own.name));
        let resolved = asked.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        Pipeline::in_order(&resolved)?;
        Ok(resolved)
    }

    /// Adds the fields and the queries that this aggregation itself reads.
    pub(super) fn collect_inputs<'a>(&'a self, fields: &mut Vec<&'a str>, queries: &mut Vec<&'a Query>) {
        let named = self.kind.sources().into_iter().map(|source| source.field.as_str());
        fields.extend(named.filter(|&field| !matches!(field, "" | "_index")));
        if let Asked::AddressRanges(ranges) = &self.kind {
            fields.push(&ranges.field);
        }
        queries.extend(self.kind.queries());
    }

    /// Adds its queries and those of the aggregations inside it, to be changed.
    pub(super) fn collect_queries<'a>(&'a mut self, queries: &mut Vec<&'a mut Query>) {
        match &mut self.kind {
            Asked::Filter(query) => queries.push(query),
            Asked::Filters(filters) => queries.extend(&mut filters.queries),
            Asked::Significant(significant) => queries.extend(&mut significant.background),
            Asked::Adjacency(matrix) => queries.extend(&mut matrix.queries),
            _ => {}
        }
        self.children.iter_mut().for_each(|child| child.collect_queries(queries));
    }

    /// The level of its children's members, if its own are at `level`.
    pub(super) fn level_inside<'a>(&'a self, level: &'a str) -> &'a str {
        if let Asked::Nested(path) | Asked::ReverseNested(path) = &self.kind { path } else { level }
    }

    fn resolve(
        &self,
        siblings: &[Self],
        parent: Option<&Asked>,
        indexes: &[&Definition],
        level: &str,
        clock: Clock,
    ) -> Result<ResolvedAggregation> {
        let now = clock.now;
        let nodes = |query: &Query| indexes.iter().map(|index| query.resolve(index, level, clock)).collect();
        let kind = match &self.kind {
            Asked::Metric(metric, source) => {
                let counts = *metric == Metric::One(Statistic::Count);
                let wanted = if counts { Wanted::Presence } else { Wanted::Numbers };
                AggregationKind::Metric(*metric, source.resolve(indexes, wanted, now)?)
            }
            Asked::Cardinality(source) => {
                AggregationKind::Cardinality(source.resolve(indexes, Wanted::Identities, now)?)
            }
            Asked::Measure(measure) => AggregationKind::Measure(Box::new(measure.resolve(indexes, now)?)),
            Asked::TopHits(top) => AggregationKind::TopHits(Box::new(top.resolve(indexes, level, clock)?)),
            Asked::TopMetrics(top) => AggregationKind::TopMetrics(top.resolve(indexes, level, clock)?),
            Asked::MultiTerms(terms) => AggregationKind::MultiTerms(terms.resolve(indexes, now)?),
            Asked::Composite(_) if parent.is_some_and(Asked::has_many_buckets) => {
                return Err(Error::argument("[composite] cannot be inside an aggregation with many buckets"));
            }
            Asked::Composite(composite) => AggregationKind::Composite(composite.resolve(indexes, now)?),
            Asked::Significant(significant) => {
                let background = significant.background.as_ref().map(nodes).transpose()?;
                AggregationKind::Significant(significant.resolve(indexes, now, background)?)
            }
            Asked::AutoHistogram(histogram) => {
                AggregationKind::AutoHistogram(histogram.resolve(indexes, now)?)
            }
            Asked::Adjacency(matrix) => {
                for index in indexes {
                    let limit = index.options().limits.adjacency_filters;
                    limit.check("the number of filters in [adjacency_matrix]", || matrix.queries.len())?;
                }
                let queries = matrix.queries.iter().map(nodes).collect::<Result<_>>()?;
                AggregationKind::Adjacency(matrix.with_queries(queries))
            }
            Asked::Sampler(sampler) => AggregationKind::Sampler(sampler.resolve(indexes, now)?),
            Asked::Pipeline(pipeline) => AggregationKind::Pipeline(pipeline.resolve(siblings, parent)?),
            Asked::Terms(terms) => AggregationKind::Terms(terms.resolve(indexes, now)?),
            Asked::Histogram(histogram) => AggregationKind::Histogram(histogram.resolve(indexes, now)?),
            Asked::Ranges(ranges) => AggregationKind::Ranges(ranges.resolve(indexes, now)?),
            Asked::AddressRanges(ranges) => {
                AggregationKind::AddressRanges(ranges.resolve(indexes, level, clock)?)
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
        let children =
            Self::resolve_all(&self.children, Some(&self.kind), indexes, self.level_inside(level), clock)?;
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
    more_buckets_than("65,535")
}

pub(crate) fn more_buckets_than(limit: impl std::fmt::Display) -> Error {
    Error::limit(format!("the aggregations make more buckets than the limit of {limit} (max_buckets)"))
        .past("max_buckets")
        .with_hint("use a smaller \"size\", a wider interval, or \"min_doc_count\": 1")
}
