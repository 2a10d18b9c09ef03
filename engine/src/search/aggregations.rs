//! Gives the aggregations of a search the documents that it matched.

use super::scope::Scope;
use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::exec::{self, Aggregated, AggregationResults, Planner, SegmentSearch};
use crate::query::Node;
use crate::segment::SegmentView;

pub(super) fn aggregate(scope: &Scope) -> Result<Option<AggregationResults>> {
    if !scope.request.has_aggregations() {
        return Ok(None);
    }
    let definitions: Vec<_> = scope.indexes.iter().map(|index| index.snapshot.definition()).collect();
    let aggregations = scope.request.aggregations(&definitions, scope.now)?;
    let plans = scope.plan_each(&mut None, |planner, index| scope.plan_query(planner, index, false))?;
    let matches = scope.targets(&plans, &None).iter().map(SegmentSearch::matches).collect::<Result<_>>()?;
    exec::aggregate(&aggregations, scope, matches).map(Some)
}

impl Aggregated for Scope<'_> {
    fn segments(&self) -> &[&SegmentView] {
        &self.views
    }

    fn index_of(&self, segment: usize) -> usize {
        self.indexes.partition_point(|index| index.views.end <= segment)
    }

    fn matching(&self, query: &[Node]) -> Result<Vec<DocSet>> {
        let (mut sets, deadline) = (Vec::new(), self.deadline);
        for (index, (searched, node)) in self.indexes.iter().zip(query).enumerate() {
            let plan = &Planner::new(searched.snapshot.definition(), &self.views, deadline).matching(node)?;
            for slot in searched.views.clone() {
                sets.push(
                    SegmentSearch { view: self.views[slot], plan, slot, index, deadline, meter: None }
                        .matches()?,
                );
            }
        }
        Ok(sets)
    }

    fn check_time(&self) -> Result<()> {
        self.deadline.check()
    }
}
