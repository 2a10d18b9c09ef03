//! The nested objects from which a sort key takes a hit's values.

use smallvec::{SmallVec, smallvec};

use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::exec::{NestedPlan, Planner, SegmentSearch};
use crate::numbering::{DocId, DocRange};
use crate::query::{Node, SortKey};
use crate::segment::{Descent, SegmentView};
use crate::structures::Column;

/// A sort key in one set of segments that share statistics.
pub(crate) struct PlannedKey<'a> {
    pub key: &'a SortKey,
    /// Each from the level of the last.
    steps: Vec<NestedPlan<'a>>,
}

impl<'a> PlannedKey<'a> {
    /// `planner` is that of the hits.
    pub fn all(keys: &'a [SortKey], planner: &Planner<'a>) -> Result<Vec<Self>> {
        let plan = |key: &'a SortKey| {
            let (mut steps, mut last) = (Vec::new(), None);
            for (path, filter) in &key.objects.steps {
                let filter = filter.as_ref().unwrap_or(&Node::All);
                let (step, below) = last.as_ref().unwrap_or(planner).objects(path, filter, None)?;
                steps.push(step);
                last = Some(below);
            }
            Ok(Self { key, steps })
        };
        keys.iter().map(plan).collect()
    }

    /// The level of a segment that has the key's field, if any, and the way there unless it is the hits' own.
    pub(super) fn open(
        &'a self,
        hits: &SegmentSearch<'a>,
    ) -> Result<(Option<&'a SegmentView>, Option<Objects<'a>>)> {
        let (mut search, mut steps) = (*hits, Vec::new());
        for step in &self.steps {
            let Some((below, descent)) = search.below(step) else { return Ok((None, None)) };
            steps.push((descent, below.matches()?));
            search = below;
        }
        let limit = self.key.objects.max_children;
        Ok((Some(search.view), (!steps.is_empty()).then_some(Objects { steps, limit })))
    }
}

pub(super) struct Objects<'a> {
    /// Each with the objects that pass its filter.
    steps: Vec<(&'a Descent<'a>, DocSet)>,
    limit: usize,
}

impl Objects<'_> {
    /// The values of a hit's objects, ascending.
    pub fn values(&self, column: &Column, hit: DocId) -> SmallVec<[u64; 8]> {
        let mut objects: SmallVec<[DocId; 8]> = smallvec![hit];
        for (descent, chosen) in &self.steps {
            let below = objects.iter().flat_map(|parent| descent.objects_of(parent.alone()).docs());
            objects = below.filter(|&object| chosen.contains(object)).collect();
        }
        let each = objects.into_iter().map(|object| column.values(object)).filter(|values| values.len() > 0);
        let mut values: SmallVec<_> = each.take(self.limit).flatten().collect();
        values.sort_unstable();
        values
    }
}
