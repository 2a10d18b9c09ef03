//! Aggregations, exact on any layout of the documents.
//!
//! The tree is evaluated from the top. An aggregation reads the members of all its parent's buckets in
//! one pass, chooses its own buckets, and only then lets its children read the members of those. So no
//! memory goes to the children of a bucket that is not shown, and nothing is approximated per shard.
//! A pass decodes a batch of values at a time, on several threads if it is long.

mod adjacency;
mod auto_histogram;
mod buckets;
mod combined;
mod computed;
mod exact_sum;
mod figures;
mod geo;
mod json;
mod keys;
mod levels;
mod measure;
mod members;
mod metric;
mod pass;
mod pipeline;
mod quantiles;
mod ranked;
mod repeats;
mod results;
mod rows;
mod searched;
mod significant;
mod spans;
mod steps;
mod table;
mod tally;
mod top;
mod tuples;
mod values;

use std::cell::Cell;
use std::sync::Arc;

pub use self::figures::{ExtendedStats, Percentiles, Spread, TopDocument};
pub(crate) use self::json::Json as AggregationsJson;
pub use self::keys::BucketKey;
use self::levels::AtLevel;
use self::members::{Filtered, InRanges, Matching, Members, Valueless};
pub use self::results::{
    AggregationResult, AggregationResults, Bucket, Buckets, GeoCentroid, MetricStats, MetricValue, SetSizes,
    Significance,
};
use self::results::{Heading, Named, Style};
pub(crate) use self::searched::Aggregated;
use self::tally::Tally;
use crate::codec::doc_set::DocSet;
use crate::error::{Error, Result};
use crate::exec::{Candidate, Deadline, Hit};
use crate::query::Node;
use crate::query::aggregation::{
    AddressRanges, AggregationKind as Kind, Filters, MAX_BUCKETS, MeasureKind, Metric, Ranges,
    ResolvedAggregation, Statistic, TopHits, more_buckets_than, too_many_buckets,
};

/// Names, `meta` and metrics repeat in every bucket, so the bucket limit alone does not bound a response.
const MAX_ANSWER_BYTES: usize = 256 << 20;
/// About what one answer or bucket takes in memory, apart from its texts.
const ENTRY_BYTES: usize = 160;

/// Reads hits at a level. Each target is the place among the search's of the documents that they are, or are in.
type Fetch<'a> = &'a dyn Fn(&TopHits, &str, &[Candidate]) -> Result<Vec<Hit>>;

/// Aggregates the documents in `matches`.
pub(crate) fn aggregate(
    aggregations: &[ResolvedAggregation],
    searched: &Aggregated,
    matches: Vec<DocSet>,
    max_buckets: usize,
    fetch: Fetch,
) -> Result<AggregationResults> {
    let (buckets, bytes) = (Cell::new(0), Cell::new(0));
    let run = Run { fetch, deadline: searched.deadline, max_buckets, buckets, bytes };
    let mut results = run.level(aggregations, &Matching::new(searched, matches))?.pop().unwrap_or_default();
    run.pipelines(searched, aggregations, vec![&mut results])?;
    Ok(results)
}

/// One search's aggregations under way. Its methods give one result for each bucket of their `members`.
struct Run<'a> {
    fetch: Fetch<'a>,
    deadline: Deadline<'a>,
    max_buckets: usize,
    buckets: Cell<usize>,
    bytes: Cell<usize>,
}

impl Run<'_> {
    fn level(
        &self,
        aggregations: &[ResolvedAggregation],
        members: &dyn Members,
    ) -> Result<Vec<AggregationResults>> {
        let mut level = vec![AggregationResults::default(); members.buckets()];
        for aggregation in aggregations.iter().filter(|aggregation| !aggregation.kind.is_pipeline()) {
            let heading = self.heading(aggregation, level.len())?;
            for (siblings, result) in level.iter_mut().zip(self.results(aggregation, members)?) {
                siblings.0.push(Named { heading: Arc::clone(&heading), result });
            }
        }
        Ok(level)
    }

    /// For an aggregation that has a result in so many buckets.
    fn heading(&self, aggregation: &ResolvedAggregation, repeats: usize) -> Result<Arc<Heading>> {
        let ResolvedAggregation { name, meta, kind, .. } = aggregation;
        let meta_bytes = meta.as_ref().map_or(0, |meta| meta.to_string().len());
        self.spend(0, repeats.saturating_mul(ENTRY_BYTES + name.len() + meta_bytes))?;
        Ok(Arc::new(Heading { name: name.clone(), type_name: json::type_name(kind), meta: meta.clone() }))
    }

    fn results(
        &self,
        aggregation: &ResolvedAggregation,
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let children = &aggregation.children;
        let single = |members: &dyn Members| {
            let buckets = self.fill(children, members, |_| Bucket::default())?;
            Ok(buckets.into_iter().map(|bucket| AggregationResult::Bucket(Box::new(bucket))).collect())
        };
        match &aggregation.kind {
            Kind::Metric(metric, source) => {
                let summaries = metric::summarize(source, *metric, members)?;
                Ok(summaries
                    .iter()
                    .map(|summary| AggregationResult::of_metric(*metric, summary, source))
                    .collect())
            }
            Kind::Cardinality(source) => {
                Ok(Tally::distinct(source, members)?.into_iter().map(AggregationResult::Count).collect())
            }
            Kind::GeoMetric(metric, source) => geo::measure(*metric, source, members),
            Kind::Measure(measure) => self.measure(measure, members),
            Kind::TopHits(top) => self.top_hits(top, members),
            Kind::TopMetrics(top) => self.top_metrics(top, members),
            Kind::MultiTerms(terms) => self.multi_terms(terms, children, members),
            Kind::Composite(composite) => self.composite(composite, children, members),
            Kind::Significant(significant) => self.significant(significant, children, members),
            Kind::AutoHistogram(histogram) => self.auto_histogram(histogram, children, members),
            Kind::Adjacency(matrix) => self.adjacency(matrix, children, members),
            // These come once all others are finished.
            Kind::Pipeline(_) => Ok(Vec::new()),
            Kind::Terms(terms) => self.terms(terms, children, members),
            Kind::Histogram(histogram) => self.histogram(histogram, children, members),
            Kind::Ranges(ranges) => self.ranges(ranges, children, members),
            Kind::AddressRanges(ranges) => self.address_ranges(ranges, children, members),
            Kind::Filters(filters) => self.filters(filters, children, members, &Style::Filters, |_| None),
            Kind::Filter(_)
            | Kind::Missing(_)
            | Kind::Global
            | Kind::Nested(_)
            | Kind::ReverseNested(_)
            | Kind::Sampler(_) => in_one_bucket(&aggregation.kind, members, single),
        }
    }

    fn ranges(
        &self,
        ranges: &Ranges,
        children: &[ResolvedAggregation],
        parent: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let each = ranges.ranges.len();
        self.spend_on_each(parent, each, ranges.ranges.iter().map(|range| range.key.len()).sum())?;
        let empty = |bucket: usize| Bucket::of_range(&ranges.ranges[bucket % each], &ranges.source);
        let mut buckets: Vec<_> =
            (0..).zip(self.fill(children, &InRanges::new(parent, ranges), empty)?).collect();
        buckets.sort_by_key(|(at, _)| (at / each, ranges.ranges[at % each].place));
        let buckets = buckets.into_iter().map(|(_, bucket)| bucket).collect();
        Ok(for_each_parent(buckets, each, &Style::Ranges { keyed: ranges.keyed }))
    }

    fn address_ranges(
        &self,
        ranges: &AddressRanges,
        children: &[ResolvedAggregation],
        parent: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let ends = |place: usize| {
            Some(Box::new(ranges.ends[place].clone().map(|text| MetricValue { number: None, text })))
        };
        self.filters(&ranges.filters, children, parent, &Style::Ranges { keyed: ranges.keyed }, ends)
    }

    /// `range` gives the ends that the bucket at a place shows, if any.
    fn filters(
        &self,
        filters: &Filters<Vec<Node>>,
        children: &[ResolvedAggregation],
        parent: &dyn Members,
        style: &Style,
        range: impl Fn(usize) -> Option<Box<[MetricValue; 2]>>,
    ) -> Result<Vec<AggregationResult>> {
        let each = filters.queries.len() + usize::from(filters.with_rest);
        self.spend_on_each(parent, each, filters.names.iter().flatten().map(String::len).sum())?;
        let sets = filters
            .queries
            .iter()
            .map(|query| parent.root().searched.matching(query))
            .collect::<Result<_>>()?;
        let members = Filtered { parent, sets, with_rest: filters.with_rest };
        let empty = |bucket: usize| Bucket {
            range: range(bucket % each),
            ..Bucket::named(filters.names.as_ref().and_then(|names| names.get(bucket % each)))
        };
        Ok(for_each_parent(self.fill(children, &members, empty)?, each, style))
    }

    /// The buckets of `members`: what `empty` gives for each, with its count and its children.
    fn fill(
        &self,
        children: &[ResolvedAggregation],
        members: &dyn Members,
        empty: impl Fn(usize) -> Bucket,
    ) -> Result<Vec<Bucket>> {
        let filled = members.counts()?.into_iter().zip(self.level(children, members)?).enumerate();
        Ok(filled
            .map(|(bucket, (docs, aggregations))| Bucket { docs, aggregations, ..empty(bucket) })
            .collect())
    }

    /// The number at the end of an order's path. As in Elasticsearch, the least of no values is infinite.
    fn statistic(
        &self,
        level: &[ResolvedAggregation],
        path: &[usize],
        figure: &str,
        members: &dyn Members,
    ) -> Result<Vec<f64>> {
        let as_floats = |counts: Vec<u64>| counts.into_iter().map(|count| count as f64).collect();
        let Some((&place, path)) = path.split_first() else { return members.counts().map(as_floats) };
        let inside = |members: &dyn Members| self.statistic(&level[place].children, path, figure, members);
        match &level[place].kind {
            Kind::Metric(metric, source) => {
                let named = Statistic::NAMED.iter().find(|(name, _)| *name == figure);
                let statistic = match metric {
                    Metric::One(statistic) => *statistic,
                    Metric::Stats => named.map_or(Statistic::Count, |named| named.1),
                };
                let summaries = metric::summarize(source, Metric::One(statistic), members)?;
                Ok(summaries.iter().map(|summary| summary.get(statistic)).collect())
            }
            Kind::Cardinality(source) => Tally::distinct(source, members).map(as_floats),
            Kind::Measure(measure)
                if let (MeasureKind::Percentiles(_), Ok(percent)) = (&measure.kind, figure.parse()) =>
            {
                quantiles::percentiles(&measure.source, &[percent], members)
            }
            Kind::Measure(_) | Kind::TopMetrics(_) => {
                let results = self.results(&level[place], members)?;
                Ok(results.iter().map(|result| result.figure(figure).unwrap_or(f64::NAN)).collect())
            }
            kind => in_one_bucket(kind, members, inside),
        }
    }

    fn spend_on_each(&self, parent: &dyn Members, buckets: usize, bytes: usize) -> Result<()> {
        self.spend(parent.buckets().saturating_mul(buckets), parent.buckets().saturating_mul(bytes))
    }

    /// Counts buckets and the bytes of texts against the limits, before they are made.
    fn spend(&self, buckets: usize, bytes: usize) -> Result<()> {
        self.check_room(buckets)?;
        self.buckets.update(|spent| spent + buckets);
        self.bytes.update(|spent| (spent + buckets * ENTRY_BYTES).saturating_add(bytes));
        if self.bytes.get() > MAX_ANSWER_BYTES {
            return Err(Error::limit("the aggregations' answer is larger than the limit of 256 MiB")
                .with_hint("ask for fewer buckets, or nest fewer aggregations in them"));
        }
        self.deadline.admit(|| buckets * ENTRY_BYTES + bytes)
    }

    fn check_room(&self, buckets: usize) -> Result<()> {
        match self.max_buckets {
            most if buckets <= most - self.buckets.get() => Ok(()),
            MAX_BUCKETS => Err(too_many_buckets()),
            most => Err(more_buckets_than(most)),
        }
    }
}

/// Hands `read` the members of an aggregation that has one bucket in each of its parent's.
fn in_one_bucket<T>(
    kind: &Kind,
    parent: &dyn Members,
    read: impl FnOnce(&dyn Members) -> Result<T>,
) -> Result<T> {
    let searched = parent.root().searched;
    match kind {
        Kind::Filter(query) => read(&Filtered::by(parent, searched.matching(query)?)),
        Kind::Missing(source) => read(&Valueless { parent, source }),
        Kind::Global if !searched.alias_filters.is_empty() => {
            read(&Matching::new(&searched.unscored(), searched.matching(searched.alias_filters)?))
        }
        Kind::Global => read(&Matching::everything(&searched.unscored())?),
        Kind::Sampler(sampler) => read(&top::sample(sampler, parent)?),
        Kind::Nested(path) | Kind::ReverseNested(path) => {
            read(&AtLevel { parent, level: Matching::everything(&searched.at(path))? })
        }
        _ => Err(Error::argument("[order] does not name one number for each bucket")),
    }
}

/// Parts the buckets of all parents, of which each has equally many.
fn for_each_parent(buckets: Vec<Bucket>, each: usize, style: &Style) -> Vec<AggregationResult> {
    let (parents, mut buckets) = (buckets.len() / each, buckets.into_iter());
    let next_parents =
        |_| AggregationResult::of_buckets(style.clone(), buckets.by_ref().take(each).collect());
    (0..parents).map(next_parents).collect()
}
