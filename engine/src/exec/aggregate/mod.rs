//! Aggregations, exact on any layout of the documents.
//!
//! The tree is evaluated from the top. An aggregation reads the members of all its parent's buckets in
//! one pass, chooses its own buckets, and only then lets its children read the members of those. So no
//! work or memory goes to the children of a bucket that is not shown, and nothing is approximated per shard.

mod answer;
mod buckets;
mod members;
mod metric;
mod table;
mod tally;
mod values;

use std::cell::Cell;
use std::sync::Arc;

pub(crate) use self::answer::Aggregations;
use self::answer::{Answer, Body, Bucket, Label};
use self::members::{Filtered, InRanges, Matching, Members, Valueless};
use self::tally::Tally;
use crate::codec::bitset::BitSet;
use crate::error::{Error, Result};
use crate::query::Node;
use crate::query::aggregation::{
    Aggregation, AggregationKind as Kind, Filters, MAX_BUCKETS, Metric, Ranges, Statistic, too_many_buckets,
};
use crate::segment::SegmentView;

/// Names, `meta` and metrics repeat in every bucket, so the bucket limit alone does not bound a response.
const MAX_ANSWER_BYTES: usize = 256 << 20;
/// About what one answer or bucket takes in memory, apart from its texts.
const ENTRY_BYTES: usize = 160;

/// What aggregations need of a search. A set of documents has one [`BitSet`] for each segment.
pub(crate) trait Searched {
    fn segments(&self) -> &[&SegmentView];

    /// The live documents that match a query, which has one node for each index.
    fn matching(&self, query: &[Node]) -> Result<Vec<BitSet>>;

    /// Fails once the search has run out of time.
    fn check_time(&self) -> Result<()>;
}

/// Aggregates the documents in `matches`.
pub(crate) fn aggregate(
    aggregations: &[Aggregation],
    searched: &dyn Searched,
    matches: Vec<BitSet>,
    typed_keys: bool,
) -> Result<Aggregations> {
    let run = Run { searched, typed_keys, buckets: Cell::new(0), bytes: Cell::new(0) };
    Ok(run.level(aggregations, &Matching::new(searched, matches))?.pop().unwrap_or_default())
}

/// One search's aggregations under way. Its methods give one result for each bucket of their `members`.
struct Run<'a> {
    searched: &'a dyn Searched,
    typed_keys: bool,
    buckets: Cell<usize>,
    bytes: Cell<usize>,
}

impl Run<'_> {
    fn level(&self, aggregations: &[Aggregation], members: &dyn Members) -> Result<Vec<Aggregations>> {
        let mut level = vec![Aggregations::default(); members.buckets()];
        for aggregation in aggregations {
            let Aggregation { name, meta, kind, .. } = aggregation;
            let name =
                if self.typed_keys { format!("{}#{name}", answer::type_name(kind)) } else { name.clone() };
            let meta_bytes = meta.as_ref().map_or(0, |meta| meta.to_string().len());
            self.spend(0, level.len().saturating_mul(ENTRY_BYTES + name.len() + meta_bytes))?;
            let (name, meta) = (Arc::from(name), meta.clone().map(Into::into));
            for (answers, body) in level.iter_mut().zip(self.bodies(aggregation, members)?) {
                answers.push(Arc::clone(&name), Answer { meta: meta.clone(), body });
            }
        }
        Ok(level)
    }

    fn bodies(&self, aggregation: &Aggregation, members: &dyn Members) -> Result<Vec<Body>> {
        let children = &aggregation.children;
        let single = |members: &dyn Members| {
            Ok(self.fill(children, members, |_| Label::default())?.into_iter().map(Body::Single).collect())
        };
        match &aggregation.kind {
            Kind::Metric(metric, source) => {
                let summaries = metric::summarize(source, *metric, members)?;
                Ok(summaries.iter().map(|summary| Body::of_metric(*metric, summary, source)).collect())
            }
            Kind::Cardinality(source) => {
                Ok(Tally::distinct(source, members)?.into_iter().map(|value| Body::Count { value }).collect())
            }
            Kind::Terms(terms) => self.terms(terms, children, members),
            Kind::Histogram(histogram) => self.histogram(histogram, children, members),
            Kind::Ranges(ranges) => self.ranges(ranges, children, members),
            Kind::Filters(filters) => self.filters(filters, children, members),
            Kind::Filter(query) => single(&Filtered::by(members, self.searched.matching(query)?)),
            Kind::Missing(source) => single(&Valueless { parent: members, source }),
            Kind::Global => single(&Matching::everything(self.searched)?),
        }
    }

    fn ranges(&self, ranges: &Ranges, children: &[Aggregation], parent: &dyn Members) -> Result<Vec<Body>> {
        let each = ranges.ranges.len();
        self.spend_on_each(parent, each, ranges.ranges.iter().map(|range| range.key.len()).sum())?;
        let label = |bucket: usize| Label::of_range(&ranges.ranges[bucket % each], ranges);
        let mut buckets = self.fill(children, &InRanges::new(parent, ranges), label)?.into_iter();
        let names = || ranges.keyed.then(|| ranges.ranges.iter().map(|range| range.key.clone()).collect());
        Ok((0..parent.buckets())
            .map(|_| Body::of_buckets(names(), buckets.by_ref().take(each).collect()))
            .collect())
    }

    fn filters(
        &self,
        filters: &Filters<Vec<Node>>,
        children: &[Aggregation],
        parent: &dyn Members,
    ) -> Result<Vec<Body>> {
        let each = filters.queries.len() + usize::from(filters.with_rest);
        self.spend_on_each(parent, each, filters.names.iter().flatten().map(String::len).sum())?;
        let sets =
            filters.queries.iter().map(|query| self.searched.matching(query)).collect::<Result<_>>()?;
        let members = Filtered { parent, sets, with_rest: filters.with_rest };
        let mut buckets = self.fill(children, &members, |_| Label::default())?.into_iter();
        let body = |_| Body::of_buckets(filters.names.clone(), buckets.by_ref().take(each).collect());
        Ok((0..parent.buckets()).map(body).collect())
    }

    /// The buckets of `members` with their counts and children.
    fn fill(
        &self,
        children: &[Aggregation],
        members: &dyn Members,
        label: impl Fn(usize) -> Label,
    ) -> Result<Vec<Bucket>> {
        let filled = members.counts()?.into_iter().zip(self.level(children, members)?).enumerate();
        Ok(filled.map(|(bucket, (count, children))| Bucket::new(label(bucket), count, children)).collect())
    }

    /// The number at the end of an order's path. As in Elasticsearch, the least of no values is infinite.
    fn statistic(
        &self,
        level: &[Aggregation],
        path: &[usize],
        statistic: Statistic,
        members: &dyn Members,
    ) -> Result<Vec<f64>> {
        let as_floats = |counts: Vec<u64>| counts.into_iter().map(|count| count as f64).collect();
        let Some((&place, path)) = path.split_first() else { return members.counts().map(as_floats) };
        let inside = |members: &dyn Members| self.statistic(&level[place].children, path, statistic, members);
        match &level[place].kind {
            Kind::Metric(_, source) => {
                let summaries = metric::summarize(source, Metric::One(statistic), members)?;
                Ok(summaries.iter().map(|summary| summary.get(statistic)).collect())
            }
            Kind::Cardinality(source) => Tally::distinct(source, members).map(as_floats),
            Kind::Filter(query) => inside(&Filtered::by(members, self.searched.matching(query)?)),
            Kind::Missing(source) => inside(&Valueless { parent: members, source }),
            _ => Err(Error::argument("[order] does not name one number for each bucket")),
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
        Ok(())
    }

    fn check_room(&self, buckets: usize) -> Result<()> {
        if buckets <= MAX_BUCKETS - self.buckets.get() { Ok(()) } else { Err(too_many_buckets()) }
    }
}
