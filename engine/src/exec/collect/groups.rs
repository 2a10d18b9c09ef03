//! Finds the first hit of each of the first groups, for `collapse`.
//!
//! A group that is among the first overall is among the first in the segment that has its first hit. So each segment
//! keeps one document for each of its groups, by ranks alone, and passes on only as many as are wanted.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::objects::PlannedKey;
use super::order::{Placed, SortPosition, score_rank};
use super::ranks::Ranker;
use super::{Candidate, Position};
use crate::error::{Error, Result};
use crate::exec::SegmentSearch;
use crate::exec::scorer::{Batch, NOTHING, WINDOW, next_window};
use crate::mapping::{Definition, Field};
use crate::numbering::DocId;
use crate::query::{SortKey, SortValue};

/// A value of the field, in any segment.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    Missing,
    Number(u64),
    Term(String),
}

/// Less comes first, within one segment. A sort that has no ranks has a position instead.
type Standing = (SmallVec<[u64; 2]>, Option<Box<SortPosition>>, DocId);

/// A group's key in one segment, with its first match there and that one's score.
type First = (Option<u64>, (Standing, f32));

pub(crate) struct GroupLeaders<'a> {
    wanted: usize,
    after: Option<&'a Position>,
    with_scores: bool,
    leaders: HashMap<Group, Placed>,
    /// The matches so far, in all groups.
    pub total: u64,
}

impl<'a> GroupLeaders<'a> {
    pub fn new(wanted: usize, after: Option<&'a Position>, with_scores: bool) -> Self {
        Self { wanted, after, with_scores, leaders: HashMap::default(), total: 0 }
    }

    /// Adds the hits of the search's `index`-th target. Without `keys`, they go by score.
    pub fn collect(
        &mut self,
        target: &SegmentSearch,
        index: usize,
        definition: &Definition,
        field: &Field,
        (keys, planned): (&[SortKey], &[PlannedKey]),
    ) -> Result<()> {
        let rankers =
            planned.iter().map(|key| Ranker::new(target, definition, key)).collect::<Result<Vec<_>>>()?;
        let after = self.after.map(|after| SortPosition::new(keys, &after.values, after.tie));
        let mut taken = 0;
        for (key, ((_, _, doc), score)) in self.firsts_in(target, field, keys, &rankers)? {
            let (values, tie) = (values_of(&rankers, doc, score)?, target.tie(doc)?);
            let place = if keys.is_empty() {
                SortPosition::by_score(score, tie)
            } else {
                SortPosition::new(keys, &values, tie)
            };
            if after.as_ref().is_some_and(|after| place <= *after) {
                continue;
            }
            let group = match (key, target.view.dictionary(&field.name)) {
                (None, _) => Group::Missing,
                (Some(ordinal), Some(terms)) => Group::Term(terms.term(ordinal as u32)?),
                (Some(key), None) => Group::Number(key),
            };
            let score = self.with_scores.then_some(score);
            keep_least(
                self.leaders.entry(group),
                Placed(place, Candidate { target: index, doc, score, values }),
                |a, b| a < b,
            );
            taken += 1;
            if taken >= self.wanted {
                break;
            }
        }
        Ok(())
    }

    /// The groups of one segment, in order.
    fn firsts_in(
        &mut self,
        target: &SegmentSearch,
        field: &Field,
        keys: &[SortKey],
        rankers: &[Ranker],
    ) -> Result<Vec<First>> {
        let Some(mut scorer) = target.scorer(self.with_scores)? else { return Ok(Vec::new()) };
        let column = match field.number_kind() {
            Some(kind) => target.view.numbers(&field.name, kind)?,
            None => target.view.ordinals(&field.name)?,
        };
        let (deleted, mut docs, mut batch) = (target.view.deleted()?, target.view.all(), Batch::default());
        let mut firsts = HashMap::default();
        while let Some(window) = next_window(&mut *scorer, docs.clone(), WINDOW, NOTHING) {
            target.deadline.check()?;
            scorer.fill(&window, NOTHING, &mut batch);
            for (doc, score) in batch.iter().filter(|&(doc, _)| !deleted.contains(doc)) {
                let mut values = column.iter().flat_map(|column| column.values(doc));
                let (key, None) = (values.next(), values.next()) else {
                    return Err(Error::argument(format!(
                        "cannot collapse on the {field}: a match has several values in it"
                    )));
                };
                keep_least(firsts.entry(key), (standing(keys, rankers, doc, score)?, score), |a, b| {
                    a.0 < b.0
                });
                self.total += 1;
            }
            docs.start = window.end;
        }
        let mut firsts: Vec<_> = firsts.into_iter().collect();
        firsts.sort_unstable_by(|(_, a), (_, b)| a.0.cmp(&b.0));
        Ok(firsts)
    }

    pub fn finish(self) -> Vec<Candidate> {
        let mut leaders: Vec<_> = self.leaders.into_values().collect();
        leaders.sort_unstable();
        leaders.into_iter().take(self.wanted).map(|leader| leader.1).collect()
    }
}

fn keep_least<K, V>(entry: Entry<K, V>, value: V, is_less: impl Fn(&V, &V) -> bool) {
    match entry {
        Entry::Occupied(mut held) if is_less(&value, held.get()) => _ = held.insert(value),
        Entry::Occupied(_) => {}
        Entry::Vacant(free) => _ = free.insert(value),
    }
}

fn values_of(rankers: &[Ranker], doc: DocId, score: f32) -> Result<Vec<SortValue>> {
    rankers.iter().map(|ranker| ranker.value(doc, score)).collect()
}

fn standing(keys: &[SortKey], rankers: &[Ranker], doc: DocId, score: f32) -> Result<Standing> {
    if rankers.is_empty() {
        return Ok((smallvec::smallvec![!score_rank(score)], None, doc));
    }
    if rankers.iter().all(Ranker::has_ranks) {
        return Ok((rankers.iter().map(|ranker| ranker.rank(doc, score)).collect::<Result<_>>()?, None, doc));
    }
    let position = SortPosition::new(keys, &values_of(rankers, doc, score)?, 0);
    Ok((SmallVec::new(), Some(Box::new(position)), doc))
}
