//! The query phase: every segment of every shard feeds one collector.
//!
//! A heap for each shard would let each keep hits that the others have beaten already. With one, every segment
//! prunes against the best of all. Hits that tie go by write order, so neither threads nor the layout show.

mod by_score;
mod count;
mod floor_guess;
mod groups;
mod inner;
mod nth;
mod objects;
mod order;
mod ranks;
mod sorted;
mod tasks;
mod top;

pub(crate) use by_score::top_by_score;
pub(crate) use count::count;
pub(crate) use groups::GroupLeaders;
pub(crate) use inner::ObjectRanking;
pub(crate) use objects::PlannedKey;
pub(super) use order::{SortPosition, score_rank};
pub(super) use ranks::Ranker;
pub(crate) use sorted::SortedHits;

use crate::numbering::DocId;
use crate::query::SortValue;

/// A hit before the fetch phase.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    /// Its segment's place among the search's targets.
    pub target: usize,
    pub doc: DocId,
    pub score: Option<f32>,
    /// One for each sort key.
    pub values: Vec<SortValue>,
}

/// A place in a result's order. The hits after it are wanted.
#[derive(Clone, Debug)]
pub(crate) struct Position {
    /// One for each sort key, or else the score.
    pub values: Vec<SortValue>,
    /// `u64::MAX` puts it after every hit with those values.
    pub tie: u64,
}
