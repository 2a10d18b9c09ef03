//! Settles `knn` and rank fusion, which rank the documents of all the indexes of a search together.

use foldhash::HashMap;

use super::scope::Scope;
use crate::error::{Error, Result};
use crate::exec::{self, Probe, VectorScan};
use crate::query::{Deferred, DeferredQuery, Fusion, Listed, Nearest, Node, ScoredDocs};

/// Elasticsearch's default `size`, which is also its least default window.
const USUAL_SIZE: usize = 10;
/// As many hits as a page may reach.
const WIDEST_WINDOW: usize = 10_000;

impl Scope<'_> {
    pub(super) fn settle_ranked(&self) -> Result<()> {
        while let Some((first, twins)) = self.next_ranked() {
            let queries = || twins.iter().map(|twin| twin.map(|twin| &*twin.query));
            let (lists, name) = match &*first.query {
                DeferredQuery::Nearest(nearest) => {
                    let each: Vec<_> = queries().map(|query| query?.as_nearest()).collect();
                    (self.nearest(&each, nearest.k)?, "nearest vectors")
                }
                DeferredQuery::Fusion(fusion) => {
                    let each: Vec<_> = queries().map(|query| query?.as_fusion()).collect();
                    (self.fused(&each, fusion)?, "reciprocal ranks")
                }
                DeferredQuery::Like(_) | DeferredQuery::Percolate(_) => break,
            };
            for (twin, listed) in twins.iter().zip(lists) {
                if let Some(twin) = twin {
                    twin.settle(Node::Listed(listed.into(), name));
                }
            }
        }
        Ok(())
    }

    /// A query whose inner ones are settled everywhere, and each index's form of it. Inner ones are listed first.
    fn next_ranked(&self) -> Option<(&Deferred, Vec<Option<&Deferred>>)> {
        let unsettled = |index: usize| {
            let all = self.indexes[index].asides.deferred.iter();
            all.filter_map(|deferred| Some((&**deferred, deferred.unsettled_origin()?)))
        };
        let indexes = || 0..self.indexes.len();
        indexes().filter_map(|index| unsettled(index).next()).find_map(|(first, origin)| {
            let twins = indexes().map(|index| match unsettled(index).position(|(_, own)| own.is(origin)) {
                None => Some(None),
                Some(0) => Some(unsettled(index).next().map(|(twin, _)| twin)),
                Some(_) => None,
            });
            Some((first, twins.collect::<Option<_>>()?))
        })
    }

    /// One for each index, since a restored copy's segments have the names of the original's.
    fn empty_lists(&self) -> Vec<Listed> {
        self.indexes.iter().map(|_| Listed::default()).collect()
    }

    /// `each` has the query as each index resolved it.
    fn nearest(&self, each: &[Option<&Nearest>], k: Option<usize>) -> Result<Vec<Listed>> {
        if !each.iter().flatten().is_sorted_by(|a, b| a.kind.metric == b.kind.metric) {
            return Err(Error::argument("[knn] the indexes measure the field's vectors in different ways")
                .with_hint("search one at a time, or reindex them with one \"similarity\""));
        }
        let filters = self.plan_each(&mut None, |planner, index, _| {
            planner.matching(each[index].map_or(&Node::None, |query| &query.filter))
        })?;
        let object_filters = self.plan_each(&mut None, |planner, index, _| {
            let nested = each[index].filter(|query| !query.level.is_empty());
            nested.map(|query| Ok(planner.objects(&query.level, &query.object_filter, None)?.0)).transpose()
        })?;
        let probes: Vec<_> = each.iter().map(|query| query.map(Probe::new)).collect();
        let mut scans = Vec::new();
        for (place, target) in self.targets(&filters, &None).into_iter().enumerate() {
            let Some(probe) = &probes[target.index] else { continue };
            match object_filters.of_view(place).as_ref().map(|plan| target.below(plan)) {
                Some(None) => {}
                objects => scans.extend(VectorScan::new(probe, target, objects.flatten())?),
            }
        }
        let k = k.or(Some(self.request.ranked_size()).filter(|&size| size > 0)).unwrap_or(USUAL_SIZE);
        let mut listed = self.empty_lists();
        for (scan, list) in scans.iter().zip(exec::nearest(&scans, k, self.request.threads)?) {
            listed[scan.segment().index].insert(scan.segment().view.name().to_owned(), list);
        }
        Ok(listed)
    }

    fn fused(&self, each: &[Option<&Fusion>], fusion: &Fusion) -> Result<Vec<Listed>> {
        let window = fusion.window.unwrap_or(self.request.ranked_size().clamp(USUAL_SIZE, WIDEST_WINDOW));
        if window > WIDEST_WINDOW {
            return Err(Error::limit("[rrf] \"rank_window_size\" is past the limit of 10,000"));
        }
        let (from, size) = (self.request.from, self.request.size);
        if from > 0 && self.request.original_size.is_none() && from.saturating_add(size) > window {
            return Err(Error::argument(format!(
                "[rrf] from + size is past the {window} hits that are ranked"
            ))
            .with_hint("raise \"rank_window_size\", and keep it the same for every page"));
        }
        let mut scores = HashMap::<_, f32>::default();
        for ranking in 0..fusion.rankings.len() {
            let plans = self.plan_each(&mut None, |planner, index, _| {
                planner.scoring(each[index].map_or(&Node::None, |own| &own.rankings[ranking]))
            })?;
            let hits =
                exec::top_by_score(&self.targets(&plans, &None), 0..window, None, self.request.threads)?;
            for (rank, hit) in (1u16..).zip(hits) {
                *scores.entry((hit.target, hit.doc)).or_default() +=
                    1.0 / (fusion.constant as f32 + f32::from(rank));
            }
        }
        let (mut scores, mut listed): (Vec<_>, _) = (scores.into_iter().collect(), self.empty_lists());
        scores.sort_unstable_by_key(|(place, _)| *place);
        for ((view, doc), score) in scores {
            let index = self.indexes.partition_point(|searched| searched.views.end <= view);
            let list: &mut ScoredDocs = listed[index].entry(self.views[view].name().to_owned()).or_default();
            list.docs.push(doc);
            list.scores.push(score);
        }
        Ok(listed)
    }
}
