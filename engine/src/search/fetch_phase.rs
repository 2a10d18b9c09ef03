//! The fetch phase: reads the page's documents and no others, in the order in which they are stored.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::inner_hits::{InnerPlan, Parent};
use super::order::Order;
use super::response::Hit;
use super::scope::{Plans, Scope};
use crate::error::{Error, Result};
use crate::exec::{Candidate, SegmentSearch};
use crate::fetch::{Highlighter, filter_source, shown_source};
use crate::mapping::{Definition, IGNORED_FIELD};
use crate::numbering::DocId;
use crate::query::SearchRequest;
use crate::segment::{DocumentReader, SegmentView};

/// For a profile: each target that had hits, and the time spent on it.
type Times = Vec<(usize, Duration)>;

pub(super) fn fetch_phase(
    scope: &Scope,
    targets: &[SegmentSearch],
    order: &Order,
    page: &[Candidate],
) -> Result<(Vec<Hit>, Times)> {
    let request = scope.request;
    if request.all_stored {
        scope.indexes.iter().try_for_each(|searched| check_nothing_stored(searched.snapshot.definition()))?;
    }
    let highlighters = request.highlight.iter().flat_map(|highlight| {
        scope
            .indexes
            .iter()
            .map(|searched| Highlighter::new(highlight, &searched.query, searched.snapshot.definition()))
    });
    let highlighters = highlighters.collect::<Result<Vec<_>>>()?;
    let names: Vec<Arc<str>> = scope.indexes.iter().map(|searched| searched.snapshot.name().into()).collect();
    let bare = |candidate: &Candidate| {
        let index = targets[candidate.target].index;
        let sort = order.keys(index).iter().zip(&candidate.values).map(|(key, value)| key.to_json(value));
        Hit::bare(names[index].clone(), candidate.score, sort.collect())
    };
    let (mut hits, mut times): (Vec<_>, _) = (page.iter().map(bare).collect(), Vec::new());
    let inner_plans = plan_inner_hits(scope)?;
    if !(request.stored_fields
        || inner_plans.is_some()
        || request.version
        || request.seq_no
        || request.explain
        || request.highlight.is_some())
    {
        return Ok((hits, times));
    }
    let mut stored: Vec<_> = page.iter().zip(&mut hits).collect();
    stored.sort_unstable_by_key(|(candidate, _)| (candidate.target, candidate.doc));
    for group in stored.chunk_by_mut(|a, b| a.0.target == b.0.target) {
        let (place, started) = (group[0].0.target, request.profile.then(Instant::now));
        let (target, mut reader) = (&targets[place], targets[place].view.documents());
        let definition = scope.indexes[target.index].snapshot.definition();
        for (candidate, hit) in &mut *group {
            scope.deadline.check()?;
            read(
                hit,
                target,
                &mut reader,
                candidate.doc,
                request,
                definition,
                highlighters.get(target.index),
            )?;
        }
        if let Some(plans) = &inner_plans {
            add_inner_hits(plans.of_view(place), target, &mut reader, group)?;
        }
        times.extend(started.map(|started| (place, started.elapsed())));
    }
    Ok((hits, times))
}

fn read(
    hit: &mut Hit,
    target: &SegmentSearch,
    reader: &mut DocumentReader,
    doc: DocId,
    request: &SearchRequest,
    definition: &Definition,
    highlighter: Option<&Highlighter>,
) -> Result<()> {
    if request.stored_fields {
        let (id, routing) = reader.key(doc)?;
        (hit.id, hit.routing) = (Some(id.to_owned()), routing.map(str::to_owned));
        if definition.field(IGNORED_FIELD).is_some() {
            hit.ignored = ignored_fields(target.view, doc)?;
        }
    }
    if !request.source.disabled || highlighter.is_some() {
        let source = reader.source(doc)?;
        if let Some(shown) = shown_source(source, definition)? {
            hit.source = filter_source(&shown, &request.source)?.map(Into::into);
        }
        hit.highlight =
            highlighter.map(|highlighter| highlighter.highlight(source)).transpose()?.unwrap_or_default();
    }
    hit.version = request.version.then(|| target.view.version(doc)).transpose()?;
    hit.seq_no = request.seq_no.then(|| target.view.seq(doc)).transpose()?.map(|seq| seq.0);
    if request.explain {
        hit.explanation = target.explain(doc)?.map(Box::new);
    }
    Ok(())
}

/// `None` if the request asks for none.
fn plan_inner_hits<'a>(scope: &'a Scope) -> Result<Option<Plans<Vec<InnerPlan<'a>>>>> {
    if scope.indexes.iter().all(|searched| searched.inner_searches.is_empty()) {
        return Ok(None);
    }
    let plans = scope.plan_each(&mut None, |planner, _, searched| {
        InnerPlan::all(&searched.inner_searches, searched.snapshot.definition(), planner)
    });
    plans.map(Some)
}

fn add_inner_hits(
    plans: &[InnerPlan],
    target: &SegmentSearch,
    reader: &mut DocumentReader,
    hits: &mut [(&Candidate, &mut Hit)],
) -> Result<()> {
    let sources = hits.iter().map(|(candidate, _)| reader.source(candidate.doc).map(str::to_owned));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let mut parents = Vec::new();
    for ((candidate, hit), source) in hits.iter_mut().zip(&sources) {
        parents.push(Parent { doc: candidate.doc, source, seq_no: target.view.seq(candidate.doc)?.0, hit });
    }
    plans.iter().try_for_each(|plan| plan.add_to(target, &mut parents))
}

fn ignored_fields(view: &SegmentView, doc: DocId) -> Result<Vec<String>> {
    let Some((column, names)) = view.ordinals(IGNORED_FIELD)?.zip(view.dictionary(IGNORED_FIELD)) else {
        return Ok(Vec::new());
    };
    column.values(doc).map(|ordinal| names.term(ordinal as u32)).collect()
}

/// Hits have no `fields`, which is the right answer to `"stored_fields": "*"` only if none is stored.
fn check_nothing_stored(definition: &Definition) -> Result<()> {
    match definition.fields().iter().find(|field| field.is_stored()) {
        Some(field) => {
            Err(Error::unsupported(format!("\"stored_fields\" is not supported, and the {field} is stored"))
                .with_hint("to return some fields, name them in \"_source\""))
        }
        None => Ok(()),
    }
}
