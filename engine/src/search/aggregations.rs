//! Gives the aggregations of a search the documents that it matched.

use super::scope::Scope;
use crate::error::Result;
use crate::exec::{self, Aggregated, AggregationResults, SegmentSearch};

pub(super) fn aggregate(scope: &Scope) -> Result<Option<AggregationResults>> {
    if !scope.request.has_aggregations() {
        return Ok(None);
    }
    let definitions: Vec<_> = scope.indexes.iter().map(|index| index.snapshot.definition()).collect();
    let aggregations = scope.request.aggregations(&definitions, scope.now)?;
    let plans = scope.plan_each(&mut None, |planner, _, index| scope.plan_query(planner, index, false))?;
    let matches = scope.targets(&plans, &None).iter().map(SegmentSearch::matches).collect::<Result<_>>()?;
    let views = scope.indexes.iter().map(|index| &scope.views[index.views.clone()]);
    let indexes: Vec<_> = definitions.into_iter().zip(views).collect();
    exec::aggregate(
        &aggregations,
        &Aggregated::new(&indexes, "", scope.deadline, scope.request.threads),
        matches,
    )
    .map(Some)
}
