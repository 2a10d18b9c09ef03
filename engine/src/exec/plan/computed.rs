//! A query whose scores are computed document by document, for a whole segment at once.
//!
//! A script or a function may fail on a document. If scorers ran it, whether a search fails would depend on which
//! clause leads and on what is pruned, and so on the layout. So it runs on a set that the query alone defines: the
//! live matches of its own query that pass the plain required clauses of every `bool` around it. That also keeps it
//! from the documents that those clauses rule out. The result is kept for the search's other passes.

use std::sync::OnceLock;

use super::{Plan, TermPlan};
use crate::bm25::Weight;
use crate::error::Result;
use crate::mapping::Definition;
use crate::query::{Computed, ScoredDocs};
use crate::segment::SegmentView;

pub(crate) struct ComputedPlan<'a> {
    pub definition: &'a Definition,
    /// The query, and after it whatever narrows it: always a [`Plan::Bool`].
    pub candidates: Plan<'a>,
    pub recipe: Recipe<'a>,
    /// That of the queries around it, which multiplies the final score.
    pub boost: f32,
    /// One for each segment in scope.
    pub segments: Vec<ComputedSegment<'a>>,
}

pub(crate) enum Recipe<'a> {
    Formula {
        computed: &'a Computed,
        tests: Vec<Plan<'a>>,
    },
    /// BM25F: the weighted sums of frequencies and of lengths, scored as those of one field. A field's terms are
    /// next to each other.
    Combined {
        terms: Vec<(TermPlan<'a>, f32)>,
        weight: Weight,
    },
}

pub(crate) struct ComputedSegment<'a> {
    pub view: &'a SegmentView,
    /// The level of the documents, of which `view` may be nested objects.
    pub top: &'a SegmentView,
    pub matches: OnceLock<Result<ScoredDocs>>,
}

impl<'a> ComputedPlan<'a> {
    pub fn query(&self) -> &Plan<'a> {
        match &self.candidates {
            Plan::Bool { required, .. } if let Some(query) = required.first() => query,
            other => other,
        }
    }

    pub fn keeps_all(&self) -> bool {
        match &self.recipe {
            Recipe::Formula { computed, .. } => computed.keeps_all(),
            Recipe::Combined { .. } => true,
        }
    }
}
