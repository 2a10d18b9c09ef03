//! Gives the aggregations of a search the documents that it matched, and fetches their `top_hits`.

use super::fetch_phase::fetch_phase;
use super::hit_reader::HitReader;
use super::inner_hits::Finder;
use super::lookup::LookupBounds;
use super::metadata::Envelope;
use super::scope::Scope;
use crate::error::Result;
use crate::exec::{self, Aggregated, AggregationResults, Candidate, Hit, SegmentSearch};
use crate::fetch::alone_at;
use crate::query::aggregation::TopHits;
use crate::segment::Descent;
use crate::snapshot::Snapshot;

pub(super) fn aggregate(snapshots: &[Snapshot], scope: &Scope) -> Result<Option<AggregationResults>> {
    if !scope.request.has_aggregations() {
        return Ok(None);
    }
    let definitions: Vec<_> = scope.indexes.iter().map(|index| index.snapshot.definition()).collect();
    let aggregations = if scope.request.aggregations_have_lookups() {
        scope
            .request
            .clone()
            .looked_up_in(snapshots, LookupBounds::of(scope.request, scope.deadline))?
            .aggregations(&definitions, scope.clock)?
    } else {
        scope.request.aggregations(&definitions, scope.clock)?
    };
    let scores = scope.request.aggregations_need_scores();
    let plans = scope.plan_each(&mut None, |planner, _, index| scope.plan_query(planner, index, scores))?;
    let targets = scope.targets(&plans, &None);
    let matches = targets.iter().map(SegmentSearch::matches).collect::<Result<_>>()?;
    let indexes: Vec<_> =
        scope.indexes.iter().map(|index| (index.snapshot, &scope.views[index.views.clone()])).collect();
    let alias_filters = scope.alias_filters()?;
    let mut searched = Aggregated::new(&indexes, &targets, "", scope.deadline, scope.request.threads);
    searched.alias_filters = &alias_filters;
    let fetch = |top: &TopHits, level: &str, found: &[Candidate]| match level {
        "" => Ok(fetch_phase(scope, &targets, &top.options, |index| top.ranking.keys(index), found)?.0),
        _ => fetch_objects(scope, &targets, top, level, found),
    };
    exec::aggregate(&aggregations, &searched, matches, scope.request.max_buckets, &fetch).map(Some)
}

fn fetch_objects(
    scope: &Scope,
    targets: &[SegmentSearch],
    top: &TopHits,
    level: &str,
    found: &[Candidate],
) -> Result<Vec<Hit>> {
    let options = &top.options;
    let readers = scope
        .indexes
        .iter()
        .map(|index| HitReader::new(options, index.snapshot.definition(), &index.query, level, scope.clock));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let fetch = |object: &Candidate| {
        scope.deadline.check()?;
        let target @ SegmentSearch { view, index, .. } = targets[object.target];
        let descent = Descent::new(view, level)?
            .ok_or_else(|| view.file.corrupt("a level of nested objects is missing"))?;
        let (doc, mut documents) = (descent.parent_of(object.doc), view.documents());
        let sort = top.ranking.keys(index).iter().zip(&object.values).map(|(key, value)| key.to_json(value));
        let mut hit = Hit {
            sort: sort.collect(),
            ..Hit::bare(scope.indexes[index].snapshot.name().into(), object.score)
        };
        if !options.is_anonymous {
            let (id, routing) = documents.key(doc)?;
            (hit.id, hit.routing) = (Some(id.to_owned()), routing.map(str::to_owned));
        }
        let document = Envelope::read(view, &mut documents, doc)?;
        hit.version = options.version.then_some(document.version);
        hit.seq_no = options.seq_no.then_some(document.seq_no);
        let source;
        (source, hit.nested) = Finder::new(view, level, documents.source(doc)?).find(object.doc)?;
        let objects = SegmentSearch { view: descent.objects, ..target };
        readers[index].read_object(&mut hit, &objects, object.doc, &alone_at(level, source), &document)?;
        Ok(hit)
    };
    found.iter().map(fetch).collect()
}
