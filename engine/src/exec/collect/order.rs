//! Sort values in a form that compares across segments and indexes.

use std::cmp::{Ordering, Reverse};

use smallvec::SmallVec;

use super::Candidate;
use crate::query::{Missing, SortBy, SortKey, SortValue};

/// Less comes first. The values of one key are all of one variant, but for the two ends.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Comparable {
    First,
    Rank(u64),
    Ascending(String),
    Descending(Reverse<String>),
    Last,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::exec) struct SortPosition {
    values: SmallVec<[Comparable; 2]>,
    pub tie: u64,
}

pub(in crate::exec) fn score_rank(score: f32) -> u64 {
    if score < 0.0 { 0 } else { u64::from(score.abs().to_bits()) + 1 }
}

impl SortPosition {
    /// In the default order: the best first.
    pub fn by_score(score: f32, tie: u64) -> Self {
        Self { values: smallvec::smallvec![Comparable::Rank(!score_rank(score))], tie }
    }

    pub fn new(keys: &[SortKey], values: &[SortValue], tie: u64) -> Self {
        let comparable = |(key, value): (&SortKey, &SortValue)| {
            let rank = |rank: u64| Comparable::Rank(if key.descending { !rank } else { rank });
            match value {
                SortValue::Score(score) => rank(score_rank(*score)),
                SortValue::Doc(number) | SortValue::Number(number) => rank(*number),
                SortValue::Text(Some(text)) if key.descending => {
                    Comparable::Descending(Reverse(text.clone()))
                }
                SortValue::Text(Some(text)) => Comparable::Ascending(text.clone()),
                SortValue::Text(None)
                    if matches!(key.by, SortBy::Keyword { missing: Missing::First, .. }) =>
                {
                    Comparable::First
                }
                SortValue::Text(None) => Comparable::Last,
            }
        };
        Self { values: keys.iter().zip(values).map(comparable).collect(), tie }
    }
}

/// A hit that orders by its place.
pub(super) struct Placed(pub SortPosition, pub Candidate);

impl Ord for Placed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Placed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Placed {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Placed {}
