//! What aggregations read: one level of each segment of a search.

use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::exec::{Deadline, Plan, Planner, SegmentSearch};
use crate::mapping::Definition;
use crate::query::Node;
use crate::segment::{Descent, SegmentView};
use crate::snapshot::Snapshot;

/// A set of its documents or objects has one [`DocSet`] for each of its segments.
pub(crate) struct Aggregated<'a> {
    /// The search's indexes, each with its segments.
    indexes: &'a [(&'a Snapshot, &'a [&'a SegmentView])],
    /// The search's query in each segment of documents, by index.
    targets: &'a [SegmentSearch<'a>],
    /// False where the members need not match that query.
    is_scored: bool,
    pub(super) deadline: Deadline<'a>,
    /// `None` lets the size of each pass decide.
    pub(super) threads: Option<usize>,
    /// Of those that have this level.
    segments: Vec<&'a SegmentView>,
    /// For each, its index's place and its own place in that index.
    origins: Vec<(usize, usize)>,
    /// For each index, the filter of the alias that led to it, which `global` keeps to. Empty if none has one.
    pub alias_filters: &'a [Node],
}

impl<'a> Aggregated<'a> {
    /// The documents if `path` is empty, and otherwise the nested objects there.
    pub fn new(
        indexes: &'a [(&'a Snapshot, &'a [&'a SegmentView])],
        targets: &'a [SegmentSearch<'a>],
        path: &str,
        deadline: Deadline<'a>,
        threads: Option<usize>,
    ) -> Self {
        let mut this = Self {
            indexes,
            targets,
            is_scored: true,
            deadline,
            threads,
            segments: Vec::new(),
            origins: Vec::new(),
            alias_filters: &[],
        };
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
        Self {
            is_scored: self.is_scored,
            ..Self::new(self.indexes, self.targets, path, self.deadline, self.threads)
        }
    }

    /// The documents, each with the same score.
    pub(super) fn unscored(&self) -> Self {
        Self { is_scored: false, ..self.at("") }
    }

    pub(super) fn is_scored(&self) -> bool {
        self.is_scored
    }

    pub(super) fn index_count(&self) -> usize {
        self.indexes.len()
    }

    pub(super) fn definition(&self, index: usize) -> &'a Definition {
        self.indexes[index].0.definition()
    }

    pub(super) fn name(&self, index: usize) -> &'a str {
        self.indexes[index].0.name()
    }

    /// For queries at this level of one index.
    pub(super) fn planner(&self, index: usize) -> Planner<'_> {
        Planner::new(self.definition(index), self.segments(), self.deadline)
    }

    /// A segment with a plan of its index's [`Self::planner`].
    pub(super) fn target<'p>(&'p self, segment: usize, plan: &'p Plan<'p>) -> SegmentSearch<'p> {
        let (view, index, deadline) = (self.segments[segment], self.index_of(segment), self.deadline);
        SegmentSearch { view, plan, slot: segment, index, deadline, meter: None }
    }

    /// The place among the search's targets of the documents that a segment's members are, or are nested in.
    pub(super) fn root_place(&self, segment: usize) -> usize {
        let (index, place) = self.origins[segment];
        self.targets.partition_point(|target| target.index < index) + place
    }

    /// The search in those documents, and the way from them down to the members.
    pub(super) fn root_of(&self, segment: usize) -> Result<(SegmentSearch<'a>, Descent<'a>)> {
        let root = self.targets[self.root_place(segment)];
        let descent = Descent::new(root.view, &self.segments[segment].path)?;
        Ok((root, descent.ok_or_else(|| root.view.file.corrupt("a level of nested objects has no parent"))?))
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
        let mut sets = Vec::new();
        for (index, node) in query.iter().enumerate() {
            let plan = self.planner(index).matching(node)?;
            for segment in (0..self.segments.len()).filter(|&segment| self.index_of(segment) == index) {
                sets.push(self.target(segment, &plan).matches()?);
            }
        }
        Ok(sets)
    }

    /// Fails once the search has run out of time.
    pub(super) fn check_time(&self) -> Result<()> {
        self.deadline.check()
    }
}
