//! What a search covers: its indexes, their shards and segments, and its query against each mapping.

use std::ops::Range;
use std::time::Instant;

use smallvec::SmallVec;

use super::lookup::{LookupBounds, looked_up};
use super::percolate::Percolated;
use super::profile::Profiler;
use crate::deadline::Clock;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::{Deadline, Plan, Planner, SegmentSearch};
use crate::manifest::SEQ_BITS;
use crate::mapping::DateContext;
use crate::query::{Asides, Node, Query, SearchRequest, SearchType};
use crate::routing::ShardId;
use crate::segment::SegmentView;
use crate::snapshot::Snapshot;

pub(super) struct Scope<'a> {
    pub request: &'a SearchRequest,
    pub indexes: SmallVec<[SearchedIndex<'a>; 1]>,
    /// By index, then by shard.
    pub views: SmallVec<[&'a SegmentView; 8]>,
    pub deadline: Deadline<'a>,
    /// With the same deadline.
    pub clock: Clock<'a>,
    /// Whether `terminate_after` left a match out. `None` if the request has none.
    pub terminated_early: Option<bool>,
    /// What each `percolate` query found.
    pub percolated: Vec<Percolated>,
}

type Shards = SmallVec<[ShardId; 8]>;

pub(super) struct SearchedIndex<'a> {
    pub snapshot: &'a Snapshot,
    pub query: Node,
    post_filter: Option<Node>,
    pub asides: Asides,
    shards: Shards,
    /// Its part of [`Scope::views`].
    pub views: Range<usize>,
}

/// What was planned for one index, or for one shard if each has its own statistics.
struct Planned<P> {
    plan: P,
    index: usize,
    /// The views to search, and where those that the statistics came from begin.
    views: Range<usize>,
    origin: usize,
}

/// Plans that cover all of [`Scope::views`], in order.
pub(super) struct Plans<P>(Vec<Planned<P>>);

impl<P> Plans<P> {
    /// The plan that covers one of [`Scope::views`].
    pub fn of_view(&self, view: usize) -> &P {
        &self.0[self.0.partition_point(|planned| planned.views.end <= view)].plan
    }
}

impl<'a> Scope<'a> {
    pub fn new(snapshots: &'a [Snapshot], request: &'a SearchRequest) -> Result<Self> {
        if snapshots.len() >> (u64::BITS - SEQ_BITS) > 0 {
            return Err(Error::limit("a search covers at most 65,535 indexes"));
        }
        let deadline = Deadline::starting_now(request.timeout, request.supervision.as_ref());
        let clock = Clock { now: DateContext::now().now, deadline };
        let (mut indexes, mut views) = (SmallVec::new(), SmallVec::new());
        for snapshot in snapshots {
            check_point_in_time(snapshot, request)?;
            snapshot.check_readable()?;
            let (definition, shards, first) =
                (snapshot.definition(), chosen_shards(snapshot, request)?, views.len());
            views.extend(shards.iter().flat_map(|&shard| snapshot.shard(shard)));
            let mut asides = Asides::default();
            let mut resolve = |query: &Query| {
                let mut query = looked_up(query, snapshots, LookupBounds::of(request, deadline))?;
                if query.tests_index_name() {
                    query.to_mut().settle_index_name(snapshot.name())?;
                }
                query.resolve_for_hits(definition, clock, &mut asides)
            };
            let mut resolve_shown = |query: &Query| match snapshot.alias_filter() {
                Some(filter) => resolve(&query.through_alias(filter)?),
                None => resolve(query),
            };
            let query = resolve_shown(&request.query)?;
            let post_filter = request.post_filter.as_ref().map(resolve_shown).transpose()?;
            let views = first..views.len();
            indexes.push(SearchedIndex { snapshot, query, post_filter, asides, shards, views });
        }
        let mut scope =
            Self { request, indexes, views, deadline, clock, terminated_early: None, percolated: Vec::new() };
        scope.settle_deferred()?;
        scope.narrow().map(|()| scope)
    }

    /// For each index, all that its alias shows. Empty if none has a filter.
    pub fn alias_filters(&self) -> Result<Vec<Node>> {
        let snapshots = || self.indexes.iter().map(|index| index.snapshot);
        if snapshots().all(|snapshot| snapshot.alias_filter().is_none()) {
            return Ok(Vec::new());
        }
        let resolve = |snapshot: &Snapshot| {
            let filter = snapshot.alias_filter().map(Query::from_value).transpose()?.unwrap_or_default();
            filter.resolve_for_hits(snapshot.definition(), self.clock, &mut Asides::default())
        };
        snapshots().map(resolve).collect()
    }

    /// Each index's place and shard.
    pub fn shards(&self) -> impl Iterator<Item = (usize, ShardId)> {
        self.indexes
            .iter()
            .enumerate()
            .flat_map(|(index, searched)| searched.shards.iter().map(move |&shard| (index, shard)))
    }

    /// The statistics phase, for the hits.
    pub fn plans(&self, scores: bool, profiler: &mut Option<Profiler>) -> Result<Plans<Plan<'_>>> {
        self.plan_each(profiler, |planner, _, searched| {
            let plan = self.plan_query(planner, searched, scores)?;
            let filter = searched.post_filter.as_ref().map(|filter| planner.matching(filter)).transpose()?;
            Ok(match filter {
                Some(filter) => plan.filtered(filter),
                None => plan,
            })
        })
    }

    /// The query with its `min_score`, before any `post_filter`.
    pub fn plan_query<'p>(
        &self,
        planner: &mut Planner<'p>,
        searched: &'p SearchedIndex,
        scores: bool,
    ) -> Result<Plan<'p>> {
        match self.request.min_score {
            Some(least) => Ok(Plan::MinScore(Box::new(planner.scoring(&searched.query)?), least)),
            None if scores => planner.scoring(&searched.query),
            None => planner.matching(&searched.query),
        }
    }

    /// Calls `plan` once for each set of segments that share statistics and a mapping, with their index and its place.
    pub fn plan_each<'p, P>(
        &'p self,
        profiler: &mut Option<Profiler>,
        plan: impl Fn(&mut Planner<'p>, usize, &'p SearchedIndex) -> Result<P>,
    ) -> Result<Plans<P>> {
        let mut plans = Vec::with_capacity(self.indexes.len());
        for (index, searched) in self.indexes.iter().enumerate() {
            let is_global = self.request.search_type == SearchType::DfsQueryThenFetch;
            let mut start = searched.views.start;
            for group in self.views[searched.views.clone()].chunk_by(|a, b| is_global || a.shard == b.shard) {
                let (views, started) =
                    (start..start + group.len(), profiler.as_ref().map(|_| Instant::now()));
                let (origin, sources) = if is_global { (0, &self.views[..]) } else { (start, group) };
                let plan = plan(
                    &mut Planner::new(searched.snapshot.definition(), sources, self.deadline),
                    index,
                    searched,
                )?;
                if let Some((profiler, started)) = profiler.as_mut().zip(started) {
                    profiler.share_statistics_time(views.clone(), started.elapsed());
                }
                start = views.end;
                plans.push(Planned { plan, index, views, origin });
            }
        }
        Ok(Plans(plans))
    }

    /// One for each of [`Self::views`].
    pub fn targets<'p>(
        &'p self,
        plans: &'p Plans<Plan<'p>>,
        profiler: &'p Option<Profiler>,
    ) -> Vec<SegmentSearch<'p>> {
        let mut targets = Vec::with_capacity(self.views.len());
        for Planned { plan, index, views, origin } in &plans.0 {
            targets.extend(views.clone().map(|at| SegmentSearch {
                view: self.views[at],
                plan,
                slot: at - origin,
                index: *index,
                deadline: self.deadline,
                meter: profiler.as_ref().map(|profiler| profiler.meter(at)),
            }));
        }
        targets
    }
}

fn check_point_in_time(snapshot: &Snapshot, request: &SearchRequest) -> Result<()> {
    match request.point_in_time() {
        Some(_) if snapshot.point_in_time().is_none() => Err(Error::new(
            ErrorKind::InvalidArgument,
            "the request names a point in time, and this snapshot is not one",
        )
        .with_hint("search the snapshot that `Index::point_in_time` returns")),
        _ => Ok(()),
    }
}

fn chosen_shards(snapshot: &Snapshot, request: &SearchRequest) -> Result<Shards> {
    let router = snapshot.definition().router();
    let mut shards: Shards = match (request.routing.as_slice(), snapshot.alias_routing()) {
        ([], []) => (0..router.shards()).collect(),
        (keys, []) | ([], keys) => keys.iter().flat_map(|key| router.shards_of_key(key)).collect(),
        (asked, allowed) => asked
            .iter()
            .filter(|key| allowed.contains(key))
            .flat_map(|key| router.shards_of_key(key))
            .collect(),
    };
    shards.sort_unstable();
    shards.dedup();
    if let Some(named) = &request.shards {
        if let Some(shard) = named.iter().find(|&&shard| shard >= router.shards()) {
            let (name, last) = (snapshot.name(), router.shards() - 1);
            return Err(Error::argument(format!(
                "index {name:?} has no shard {shard}: its shards are 0 to {last}"
            )));
        }
        shards.retain(|shard| named.contains(shard));
    }
    Ok(shards)
}
