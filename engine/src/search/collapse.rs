//! `collapse`: a page of groups' first hits, and then a search within each group for its inner hits.

use serde_json::Value;

use super::order::Order;
use super::response::{Hit, InnerPage, SearchResponse};
use super::scope::Scope;
use crate::error::{Error, Result};
use crate::exec::{Candidate, GroupLeaders, PlannedKey, SegmentSearch};
use crate::fetch::column_values;
use crate::mapping::ValueFormat;
use crate::query::{Collapse, SearchRequest, SortBy};

/// The first hits of the first `wanted` groups, and how many documents match.
pub(super) fn leaders(
    collapse: &Collapse,
    scope: &Scope,
    targets: &[SegmentSearch],
    order: &Order,
    wanted: usize,
) -> Result<(Vec<Candidate>, Option<u64>)> {
    check(collapse, scope, order)?;
    let mut leaders = GroupLeaders::new(wanted, order.after.as_ref(), order.needs_scores(scope.request));
    let planned =
        scope.plan_each(&mut None, |planner, index, _| PlannedKey::all(order.keys(index), planner))?;
    for (place, target) in targets.iter().enumerate() {
        let definition = scope.indexes[target.index].snapshot.definition();
        let keys = (order.keys(target.index), &planned.of_view(place)[..]);
        leaders.collect(target, place, definition, collapse.field_in(definition)?, keys)?;
    }
    let total = leaders.total;
    Ok((leaders.finish(), Some(total)))
}

/// Whether the hits go by their groups. In any other order, a later hit of a group that was shown would lead it again.
pub(super) fn can_continue(collapse: &Collapse, scope: &Scope, order: &Order) -> bool {
    scope.indexes.iter().enumerate().all(|(index, searched)| {
        match order.keys(index).first().map(|key| &key.by) {
            Some(SortBy::Number { field: by, .. } | SortBy::Keyword { field: by, .. }) => {
                collapse.field_in(searched.snapshot.definition()).is_ok_and(|field| *by == Some(field.id))
            }
            _ => false,
        }
    })
}

fn check(collapse: &Collapse, scope: &Scope, order: &Order) -> Result<()> {
    let mut kinds = Vec::new();
    for searched in &scope.indexes {
        let definition = searched.snapshot.definition();
        collapse.check(definition)?;
        kinds.push(collapse.field_in(definition)?.number_kind());
    }
    if order.after.is_some() && !can_continue(collapse, scope, order) {
        return Err(Error::argument(
            "cannot use `collapse` in conjunction with `search_after` unless the sort is by the collapsed field",
        ));
    }
    if kinds.iter().any(|kind| *kind != kinds[0]) {
        return Err(Error::argument(format!(
            "cannot collapse on {:?}: the indexes give it different types",
            collapse.field
        )));
    }
    Ok(())
}

/// Gives each hit its group's value and inner hits. `search` runs a request on the same snapshots.
pub(super) fn expand<'a>(
    collapse: &Collapse,
    scope: &Scope,
    targets: &[SegmentSearch],
    page: impl Iterator<Item = (&'a Candidate, &'a mut Hit)>,
    search: impl Fn(&SearchRequest) -> Result<SearchResponse>,
) -> Result<()> {
    for (candidate, hit) in page {
        let target = &targets[candidate.target];
        let field = collapse.field_in(scope.indexes[target.index].snapshot.definition())?;
        let value = column_values(target.view, candidate.doc, field, &ValueFormat::Mapped)?
            .pop()
            .unwrap_or(Value::Null);
        for asked in &collapse.inner_hits {
            scope.deadline.check()?;
            let found = search(&scope.request.for_group(&collapse.field, &value, asked))?;
            let total = found.total.map_or(0, |total| total.value);
            let page = InnerPage { total, max_score: found.max_score, hits: found.hits };
            hit.inner_hits.push((collapse.name_of(asked).to_owned(), page));
        }
        if hit.fields.iter().all(|(name, _)| *name != collapse.field) {
            hit.fields.push((collapse.field.clone(), vec![value]));
        }
    }
    Ok(())
}
