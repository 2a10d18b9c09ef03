//! What aggregations read: one level of each segment of a search.

use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::exec::{Deadline, Planner, SegmentSearch};
use crate::mapping::Definition;
use crate::query::Node;
use crate::segment::SegmentView;

/// A set of its documents or objects has one [`DocSet`] for each of its segments.
pub(crate) struct Aggregated<'a> {
    /// The search's indexes, each with its segments.
    indexes: &'a [(&'a Definition, &'a [&'a SegmentView])],
    deadline: Deadline,
    /// `None` lets the size of each pass decide.
    pub(super) threads: Option<usize>,
    /// Of those that have this level.
    segments: Vec<&'a SegmentView>,
    /// For each, its index's place and its own place in that index.
    origins: Vec<(usize, usize)>,
}

impl<'a> Aggregated<'a> {
    /// The documents if `path` is empty, and otherwise the nested objects there.
    pub fn new(
        indexes: &'a [(&'a Definition, &'a [&'a SegmentView])],
        path: &str,
        deadline: Deadline,
        threads: Option<usize>,
    ) -> Self {
        let mut this = Self { indexes, deadline, threads, segments: Vec::new(), origins: Vec::new() };
        for (index, (_, views)) in indexes.iter().enumerate() {
            for (place, level) in
                views.iter().enumerate().filter_map(|(place, view)| Some((place, view.level(path)?)))
            {
                this.segments.push(level);
                this.origins.push((index, place));
            }
        }
        this
    }

    /// Another level of the same search.
    pub(super) fn at(&self, path: &str) -> Self {
        Self::new(self.indexes, path, self.deadline, self.threads)
    }

    pub(super) fn segments(&self) -> &[&'a SegmentView] {
        &self.segments
    }

    /// The place here of another level's segment.
    pub(super) fn place_of(&self, other: &Self, segment: usize) -> Option<usize> {
        self.origins.binary_search(&other.origins[segment]).ok()
    }

    /// The place of a segment's index among those that are searched.
    pub(super) fn index_of(&self, segment: usize) -> usize {
        self.origins[segment].0
    }

    /// The live matches of a query, which has one node for each index.
    pub(super) fn matching(&self, query: &[Node]) -> Result<Vec<DocSet>> {
        let (mut sets, deadline) = (Vec::new(), self.deadline);
        for (index, (&(definition, _), node)) in self.indexes.iter().zip(query).enumerate() {
            let plan = &Planner::new(definition, self.segments(), deadline).matching(node)?;
            for (slot, &view) in
                self.segments.iter().enumerate().filter(|&(slot, _)| self.index_of(slot) == index)
            {
                sets.push(SegmentSearch { view, plan, slot, index, deadline, meter: None }.matches()?);
            }
        }
        Ok(sets)
    }

    /// Fails once the search has run out of time.
    pub(super) fn check_time(&self) -> Result<()> {
        self.deadline.check()
    }
}
