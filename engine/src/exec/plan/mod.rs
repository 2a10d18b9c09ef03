//! A query whose terms have been looked up once in each segment, and weighted.
//!
//! This is the statistics phase. A weight needs a term's documents in all segments, so it cannot be left to the
//! scorers, which see one each. The dictionary entries are kept, so that no term is looked up twice.

mod computed;
mod expand;
mod feature;
mod listed;
mod nested;
mod planner;
mod ranking;
mod sets;
mod shapes;
mod stretches;

use std::sync::OnceLock;

use smallvec::SmallVec;

pub(crate) use self::computed::{ComputedPlan, ComputedSegment, Recipe};
pub(crate) use self::expand::closest as closest_terms;
pub(crate) use self::feature::{FeaturePlan, ScoreTable};
use self::listed::{ListedPlan, PositionPlan};
pub(crate) use self::nested::NestedPlan;
pub(crate) use self::planner::Planner;
pub(super) use self::sets::SetPlan;
use crate::bm25::Weight;
use crate::codec::doc_set::DocSet;
use crate::geo::Area;
use crate::mapping::Field;
use crate::structures::TermEntry;

/// What is kept for each of up to this many segments needs no allocation.
const FEW_SEGMENTS: usize = 4;

/// A plan that was made without scores gives every match 0.
pub(crate) enum Plan<'a> {
    None,
    All,
    Term(Box<TermPlan<'a>>),
    Phrase(Box<PhrasePlan<'a>>),
    Numbers {
        field: &'a Field,
        ranges: &'a [(u64, u64)],
    },
    Points {
        field: &'a Field,
        area: &'a Area,
    },
    Feature(FeaturePlan<'a>),
    Computed(Box<ComputedPlan<'a>>),
    /// Matches that are found for a whole segment at once, and kept for the search's other passes.
    Set(SetPlan<'a>, Vec<OnceLock<DocSet>>),
    Listed(Box<ListedPlan<'a>>),
    /// With no `required` clause, `minimum` is at least 1.
    Bool {
        required: Vec<Plan<'a>>,
        optional: Vec<Plan<'a>>,
        excluded: Vec<Plan<'a>>,
        minimum: usize,
    },
    DisMax {
        clauses: Vec<Plan<'a>>,
        tie_breaker: f32,
    },
    Constant(Box<Plan<'a>>, f32),
    MinScore(Box<Plan<'a>>, f32),
    Nested(Box<NestedPlan<'a>>),
}

/// A term in every segment that the statistics come from.
#[derive(Clone)]
pub(crate) struct Lookup {
    pub term: String,
    pub entries: SmallVec<[Option<TermEntry>; FEW_SEGMENTS]>,
    /// Of live documents. Counted only for a plan with scores.
    pub doc_freq: u64,
}

pub(crate) struct TermPlan<'a> {
    pub field: &'a Field,
    pub lookup: Lookup,
    pub weight: Option<Weight>,
}

/// With one slot, this is a set of synonyms: its frequency is the sum of theirs.
pub(crate) struct PhrasePlan<'a> {
    pub field: &'a Field,
    pub slots: Vec<(u32, Vec<Lookup>)>,
    pub slop: u32,
    pub weight: Option<Weight>,
    /// Further phrases, without weights or paths of their own, whose matches count as matches of this one.
    pub other_paths: Vec<Self>,
}

impl PhrasePlan<'_> {
    pub fn paths(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.other_paths)
    }

    /// The terms that make up the weight. In a graph each counts once, however many paths it is on.
    pub fn weighted_terms(&self) -> Vec<&Lookup> {
        let mut terms: Vec<_> = self.paths().flat_map(|path| &path.slots).flat_map(|slot| &slot.1).collect();
        if !self.other_paths.is_empty() {
            terms.sort_by_key(|lookup| &lookup.term);
            terms.dedup_by(|a, b| a.term == b.term);
        }
        terms
    }
}

impl<'a> Plan<'a> {
    pub fn any_of(mut optional: Vec<Self>) -> Self {
        match optional.len() {
            0 | 1 => optional.pop().unwrap_or(Self::None),
            _ => Self::Bool { required: Vec::new(), optional, excluded: Vec::new(), minimum: 1 },
        }
    }

    /// Only the matches that a plan without scores also has.
    pub fn filtered(self, filter: Self) -> Self {
        Self::Bool { required: vec![self, filter], optional: Vec::new(), excluded: Vec::new(), minimum: 0 }
    }

    /// The terms of a plan that is one term or any of several, as far as its clauses are terms. Each of
    /// their documents matches, and scores at least what the term gives it.
    pub(super) fn sufficient_terms(&self) -> impl Iterator<Item = &TermPlan<'a>> {
        let clauses = match self {
            Self::Bool { required, optional, excluded, minimum: 1 }
                if required.is_empty() && excluded.is_empty() =>
            {
                optional
            }
            _ => std::slice::from_ref(self),
        };
        clauses.iter().filter_map(|clause| match clause {
            Self::Term(term) => Some(&**term),
            _ => None,
        })
    }
}
