//! A query on the nested objects at one path. Its statistics are those of the objects, in all segments.

use super::Plan;
use crate::query::ScoreMode;
use crate::segment::Descent;

pub(crate) struct NestedPlan<'a> {
    pub path: &'a str,
    pub objects: Plan<'a>,
    pub score_mode: ScoreMode,
    /// For each segment in scope that has such objects: the way to them, and their place in their own plan's scope.
    pub descents: Vec<Option<(Descent<'a>, usize)>>,
}
