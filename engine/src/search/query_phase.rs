//! The query phase: which documents are on the page, and how many match.

use super::order::Order;
use super::response::Total;
use super::scope::Scope;
use crate::error::Result;
use crate::exec::{self, Candidate, PlannedKey, SegmentSearch, SortedHits};
use crate::query::SortBy;

pub(super) struct Page {
    /// The first `from + size` hits: all that is held, whatever the number of shards. Those before
    /// `from` may be in any order.
    pub held: Vec<Candidate>,
    from: usize,
    pub total: Option<Total>,
    pub max_score: Option<f32>,
}

impl Page {
    pub fn shown(&self) -> &[Candidate] {
        self.held.get(self.from..).unwrap_or_default()
    }
}

pub(super) fn query_phase(scope: &Scope, targets: &[SegmentSearch], order: &Order) -> Result<Page> {
    let request = scope.request;
    let wanted = if request.size == 0 { 0 } else { request.from.saturating_add(request.size) };
    let (first, wanted) = match request.rescores.iter().map(|rescore| rescore.window).max() {
        Some(window) if wanted > 0 => (0, wanted.max(window)),
        _ => (request.from, wanted),
    };
    let (mut held, counted) = match order.is_by_score() || wanted == 0 {
        _ if let Some(collapse) = request.collapse.as_ref().filter(|_| wanted > 0) => {
            super::collapse::leaders(collapse, scope, targets, order, wanted)?
        }
        true => (exec::top_by_score(targets, first..wanted, order.after.as_ref(), request.threads)?, None),
        false => sort(scope, targets, order, wanted)?,
    };
    let counted = counted.or((held.len() < wanted && order.after.is_none()).then_some(held.len() as u64));
    let total = request.track_total_hits.map(|limit| {
        let count = counted.map_or_else(|| exec::count(targets, limit, request.threads), Ok)?;
        Ok(Total { value: count.min(limit), is_exact: count <= limit })
    });
    let first_key = order.keys(0).first();
    let max_score = if first_key.is_none_or(|key| matches!(key.by, SortBy::Score) && key.descending) {
        held.iter().filter_map(|hit| hit.score).reduce(|best, score| if score > best { score } else { best })
    } else if request.track_scores && wanted > 0 {
        add_scores(held.get_mut(request.from..).unwrap_or_default(), targets)?;
        exec::top_by_score(targets, 0..1, None, request.threads)?.first().and_then(|hit| hit.score)
    } else {
        None
    };
    Ok(Page { held, from: request.from, total: total.transpose()?, max_score })
}

fn sort(
    scope: &Scope,
    targets: &[SegmentSearch],
    order: &Order,
    wanted: usize,
) -> Result<(Vec<Candidate>, Option<u64>)> {
    let mut hits = SortedHits::new(order.keys(0), wanted, order.after.as_ref());
    let planned =
        scope.plan_each(&mut None, |planner, index, _| PlannedKey::all(order.keys(index), planner))?;
    for (place, target) in targets.iter().enumerate() {
        let definition = scope.indexes[target.index].snapshot.definition();
        hits.collect(target, place, definition, order.keys(target.index), planned.of_view(place))?;
    }
    let total = hits.total;
    Ok((hits.finish(), total))
}

fn add_scores(hits: &mut [Candidate], targets: &[SegmentSearch]) -> Result<()> {
    let mut hits: Vec<_> = hits.iter_mut().collect();
    hits.sort_unstable_by_key(|hit| (hit.target, hit.doc));
    for group in hits.chunk_by_mut(|a, b| a.target == b.target) {
        let scores = targets[group[0].target].scores(&group.iter().map(|hit| hit.doc).collect::<Vec<_>>())?;
        group.iter_mut().zip(scores).for_each(|(hit, score)| hit.score = score);
    }
    Ok(())
}
