//! The fetch phase: reads the page's documents and no others, in the order in which they are stored.

use std::sync::Arc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::hit_reader::{HitReader, NamedPlans};
use super::inner_hits::{InnerPlan, Parent};
use super::metadata::Envelope;
use super::response::Hit;
use super::scope::{Plans, Scope};
use crate::error::Result;
use crate::exec::{Candidate, SegmentSearch};
use crate::query::{Asides, HitOptions, SortKey};
use crate::segment::DocumentReader;

/// For a profile: each target that had hits, and the time spent on it.
type Times = Vec<(usize, Duration)>;

/// `keys` gives those of the sort in an index.
pub(super) fn fetch_phase<'k>(
    scope: &Scope,
    targets: &[SegmentSearch],
    options: &HitOptions,
    keys: impl Fn(usize) -> &'k [SortKey],
    page: &[Candidate],
) -> Result<(Vec<Hit>, Times)> {
    let request = scope.request;
    let (mut hits, mut times) = (bare_hits(scope, targets, page), Vec::new());
    for (hit, candidate) in hits.iter_mut().zip(page).filter(|(_, candidate)| !candidate.values.is_empty()) {
        let values = keys(targets[candidate.target].index).iter().zip(&candidate.values);
        hit.sort = values.map(|(key, value)| key.to_json(value)).collect();
    }
    let inner_plans = plan_asides(scope, options, page)?;
    if options.asks_nothing() && inner_plans.is_none() {
        scope.deadline.admit(|| hits.iter().map(Hit::bytes).sum())?;
        return Ok((hits, times));
    }
    let readers = scope.indexes.iter().map(|searched| {
        HitReader::new(options, searched.snapshot.definition(), &searched.query, "", scope.clock)
    });
    let readers = readers.collect::<Result<SmallVec<[_; 1]>>>()?;
    let mut stored: Vec<_> = page.iter().zip(&mut hits).collect();
    stored.sort_unstable_by_key(|(candidate, _)| (candidate.target, candidate.doc));
    for group in stored.chunk_by_mut(|a, b| a.0.target == b.0.target) {
        let (place, started) = (group[0].0.target, request.profile.then(Instant::now));
        let (target, mut reader) = (&targets[place], targets[place].view.documents());
        for (candidate, hit) in &mut *group {
            scope.deadline.check()?;
            readers[target.index].read(hit, target, &mut reader, candidate.doc)?;
        }
        if let Some((named, inner)) = inner_plans.as_ref().map(|plans| plans.of_view(place)) {
            group.iter_mut().try_for_each(|(candidate, hit)| named.add_to(hit, target, candidate.doc))?;
            add_inner_hits(inner, target, &mut reader, group)?;
        }
        times.extend(started.map(|started| (place, started.elapsed())));
    }
    Ok((hits, times))
}

fn bare_hits(scope: &Scope, targets: &[SegmentSearch], page: &[Candidate]) -> Vec<Hit> {
    let names: SmallVec<[Arc<str>; 1]> =
        scope.indexes.iter().map(|searched| searched.snapshot.name().into()).collect();
    // Counting a reference waits for all earlier stores, so it is not done between the writing of hits.
    let names: Vec<_> = page.iter().map(|candidate| names[targets[candidate.target].index].clone()).collect();
    page.iter().zip(names).map(|(candidate, name)| Hit::bare(name, candidate.score)).collect()
}

type AsidePlans<'a> = (NamedPlans<'a>, Vec<InnerPlan<'a>>);

/// The named queries and the inner hits. `None` if the request has neither.
fn plan_asides<'a>(
    scope: &'a Scope,
    options: &HitOptions,
    page: &[Candidate],
) -> Result<Option<Plans<AsidePlans<'a>>>> {
    let has_none = |asides: &Asides| asides.inner_searches.is_empty() && asides.named.is_empty();
    if scope.indexes.iter().all(|searched| has_none(&searched.asides)) {
        return Ok(None);
    }
    let plans = scope.plan_each(&mut None, |planner, _, searched| {
        let Asides { inner_searches, named, .. } = &searched.asides;
        let inner = InnerPlan::all(inner_searches, searched.snapshot.definition(), planner, scope.clock)?;
        planner.restrict_to(page.iter().map(|hit| (scope.views[hit.target], hit.doc)));
        Ok((NamedPlans::new(named, options, planner)?, inner))
    });
    plans.map(Some)
}

fn add_inner_hits(
    plans: &[InnerPlan],
    target: &SegmentSearch,
    reader: &mut DocumentReader,
    hits: &mut [(&Candidate, &mut Hit)],
) -> Result<()> {
    if plans.is_empty() {
        return Ok(());
    }
    let mut documents = Vec::with_capacity(hits.len());
    for (candidate, _) in &*hits {
        let envelope = Envelope::read(target.view, reader, candidate.doc)?;
        let source = reader.source(candidate.doc)?;
        target.deadline.admit(|| source.len())?;
        documents.push((source.to_owned(), envelope));
    }
    let mut parents = Vec::new();
    for ((candidate, hit), (source, document)) in hits.iter_mut().zip(&documents) {
        parents.push(Parent { doc: candidate.doc, source, document, hit });
    }
    plans.iter().try_for_each(|plan| plan.add_to(target, &mut parents))
}
