//! Scores the best hits again. A window is the first hits of all shards together, so the layout does not show.

use foldhash::HashMap;

use super::lookup::{LookupBounds, looked_up};
use super::order::Order;
use super::query_phase::Page;
use super::scope::Scope;
use crate::codec::number::from_float;
use crate::error::{Error, Result};
use crate::exec::{Candidate, Explanation, Hit, SegmentSearch};
use crate::numbering::DocId;
use crate::query::{Rescore, SearchRequest};
use crate::snapshot::Snapshot;

/// Elasticsearch's default for `index.max_rescore_window`.
const MAX_WINDOW: usize = 10_000;

/// By segment and document.
type ByHit<T> = HashMap<(usize, DocId), T>;

/// For each rescore of a search with `explain`: how its query scored each hit.
pub(super) struct Explanations(Vec<ByHit<Explanation>>);

pub(super) fn check(snapshots: &[Snapshot], request: &SearchRequest, order: &Order) -> Result<()> {
    let Some(window) = request.rescores.iter().map(|rescore| rescore.window).max() else { return Ok(()) };
    if !order.is_by_score() {
        return Err(Error::argument("Cannot use [sort] option in conjunction with [rescore]."));
    }
    if request.collapse.is_some() {
        return Err(Error::argument("cannot use `collapse` in conjunction with `rescore`"));
    }
    if order.after.is_some() {
        return Err(Error::argument("a search with [rescore] cannot continue from a cursor"));
    }
    let limits = snapshots.iter().map(|snapshot| snapshot.definition().options().limits.rescore_window);
    match limits.map(|limit| limit.unwrap_or(MAX_WINDOW)).min().filter(|&limit| window > limit) {
        None => Ok(()),
        Some(limit) => Err(Error::limit(format!(
            "Rescore window [{window}] is too large. It must be less than [{limit}] (index.max_rescore_window)"
        ))),
    }
}

/// The page holds the hits of every window, in order.
pub(super) fn rescore(
    snapshots: &[Snapshot],
    scope: &Scope,
    targets: &[SegmentSearch],
    page: &mut Page,
) -> Result<Explanations> {
    let (request, mut explanations) = (scope.request, Vec::new());
    for rescore in &request.rescores {
        let window = &page.held[..rescore.window.min(page.held.len())];
        let (scores, explained) = second_scores(snapshots, scope, rescore, window)?;
        explanations.push(explained);
        let mut ranked = Vec::with_capacity(page.held.len());
        for hit in page.held.drain(..) {
            let score =
                rescore.combine(hit.score.unwrap_or(0.0), scores.get(&(hit.target, hit.doc)).copied());
            let place = (!from_float(score.into()), targets[hit.target].tie(hit.doc)?);
            ranked.push((place, Candidate { score: Some(score), ..hit }));
        }
        ranked.sort_unstable_by_key(|(place, _)| *place);
        page.held.extend(ranked.into_iter().map(|(_, hit)| hit));
        page.max_score = page.held.first().and_then(|hit| hit.score);
    }
    page.held.truncate(request.from.saturating_add(request.size));
    Ok(Explanations(explanations))
}

fn second_scores(
    snapshots: &[Snapshot],
    scope: &Scope,
    rescore: &Rescore,
    window: &[Candidate],
) -> Result<(ByHit<f32>, ByHit<Explanation>)> {
    let query = looked_up(&rescore.query, snapshots, LookupBounds::of(scope.request, scope.deadline))?;
    let nodes = snapshots.iter().map(|snapshot| query.resolve(snapshot.definition(), "", scope.clock));
    let nodes = nodes.collect::<Result<Vec<_>>>()?;
    let mut docs = vec![Vec::new(); scope.views.len()];
    window.iter().for_each(|hit| docs[hit.target].push(hit.doc));
    docs.iter_mut().for_each(|docs| docs.sort_unstable());
    let plans = scope.plan_each(&mut None, |planner, index, _| {
        planner.restrict_to(window.iter().map(|hit| (scope.views[hit.target], hit.doc)));
        planner.scoring(&nodes[index])
    })?;
    let (mut scores, mut explained) = (ByHit::default(), ByHit::default());
    for (place, (target, docs)) in scope.targets(&plans, &None).iter().zip(&docs).enumerate() {
        if docs.is_empty() {
            continue;
        }
        for (&doc, score) in docs.iter().zip(target.scores(docs)?) {
            scores.extend(score.map(|score| ((place, doc), score)));
            if scope.request.hits.explain {
                explained.extend(target.explain(doc)?.map(|explanation| ((place, doc), explanation)));
            }
        }
    }
    Ok((scores, explained))
}

impl Explanations {
    /// Extends the hits' explanations, which are those of the first query.
    pub fn add_to(self, hits: &mut [Hit], shown: &[Candidate], rescores: &[Rescore]) {
        for (rescore, mut seconds) in rescores.iter().zip(self.0) {
            for (hit, candidate) in hits.iter_mut().zip(shown) {
                let Some(first) = hit.explanation.take() else { continue };
                let second = seconds.remove(&(candidate.target, candidate.doc));
                let Rescore { query_weight, rescore_weight, mode, .. } = rescore;
                hit.explanation = Some(Box::new(Explanation {
                    value: rescore.combine(first.value, second.as_ref().map(|second| second.value)),
                    description: format!(
                        "rescored as {mode:?}, with the weights {query_weight} and {rescore_weight}, of:"
                    ),
                    details: [*first].into_iter().chain(second).collect(),
                }));
            }
        }
    }
}
