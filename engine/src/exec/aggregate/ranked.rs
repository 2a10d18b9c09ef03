//! The first members of each bucket, by score or by a sort.
//!
//! Within a segment, members are compared by ranks, which are numbers. Only those that are still in at its end have
//! their values read, to be compared with those of other segments. Ties go by write order.

use std::collections::BinaryHeap;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::members::Members;
use super::pass::{Share, pass};
use super::rows::try_visit;
use crate::error::Result;
use crate::exec::collect::{Ranker, SortPosition, score_rank};
use crate::exec::scorer::{Boxed, Probed};
use crate::exec::{Candidate, Plan, PlannedKey, SegmentSearch};
use crate::numbering::DocId;
use crate::query::aggregation::Ranking;

/// One bucket's members.
#[derive(Default)]
pub(super) struct Group {
    pub total: u64,
    pub max_score: Option<f32>,
    /// In order. Each target is a segment of the members' level.
    pub first: Vec<(Place, Candidate)>,
}

/// Less comes first: by the score if there are no keys, by the keys, and by the place among a document's objects.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(u64, SortPosition, DocId);

impl Group {
    pub fn absorb(&mut self, other: Self) {
        self.total += other.total;
        self.max_score = self.max_score.into_iter().chain(other.max_score).reduce(f32::max);
        self.first.extend(other.first);
    }

    pub fn keep(&mut self, wanted: usize) {
        self.first.sort_by(|a, b| a.0.cmp(&b.0));
        self.first.truncate(wanted);
    }
}

/// A member's ranks, its number and the bits of its score.
type Contender = (SmallVec<[u64; 2]>, DocId, u32);

pub(super) fn first_members(
    members: &dyn Members,
    ranking: &Ranking,
    wanted: usize,
    scores: bool,
) -> Result<Vec<Group>> {
    let searched = members.root().searched;
    let planned = (0..searched.index_count())
        .map(|index| PlannedKey::all(ranking.keys(index), &searched.planner(index)));
    let planned = planned.collect::<Result<Vec<_>>>()?;
    let read = |groups: &mut Vec<Group>, share: Share| {
        let (target, (root, descent)) =
            (searched.target(share.segment, &Plan::All), searched.root_of(share.segment)?);
        let rankers = planned[target.index]
            .iter()
            .map(|key| Ranker::new(&target, searched.definition(target.index), key));
        let (rankers, keys) = (rankers.collect::<Result<Vec<_>>>()?, ranking.keys(target.index));
        let has_ranks = rankers.iter().all(Ranker::has_ranks);
        let admit = |group: &mut Group, doc: DocId, score: f32| {
            let values = rankers.iter().map(|ranker| ranker.value(doc, score)).collect::<Result<Vec<_>>>()?;
            let position = SortPosition::new(keys, &values, root.tie(descent.parent_of(doc))?);
            let place = Place(if keys.is_empty() { !score_rank(score) } else { 0 }, position, doc);
            group.first.push((
                place,
                Candidate { target: share.segment, doc, score: scores.then_some(score), values },
            ));
            if group.first.len() / 2 > wanted {
                group.keep(wanted);
            }
            Result::<()>::Ok(())
        };
        let mut scorer = Scores::new(&root, scores && searched.is_scored());
        let mut heaps: HashMap<u32, BinaryHeap<Contender>> = HashMap::default();
        try_visit(members, share, |docs, buckets| {
            for (&doc, &bucket) in docs.iter().zip(buckets) {
                let (group, score) = (&mut groups[bucket as usize], scorer.of(descent.parent_of(doc))?);
                group.total += 1;
                group.max_score = scores.then(|| group.max_score.map_or(score, |most| most.max(score)));
                if !has_ranks {
                    admit(group, doc, score)?;
                    continue;
                }
                let mut ranks =
                    rankers.iter().map(|ranker| ranker.rank(doc, score)).collect::<Result<SmallVec<_>>>()?;
                ranks.extend(keys.is_empty().then(|| !score_rank(score)));
                let (heap, contender) = (heaps.entry(bucket).or_default(), (ranks, doc, score.to_bits()));
                if heap.len() < wanted {
                    heap.push(contender);
                } else if let Some(mut last) = heap.peek_mut().filter(|last| contender < **last) {
                    *last = contender;
                }
            }
            Ok(())
        })?;
        heaps.into_iter().try_for_each(|(bucket, heap)| {
            heap.into_iter().try_for_each(|(_, doc, score)| {
                admit(&mut groups[bucket as usize], doc, f32::from_bits(score))
            })
        })
    };
    let start = || (0..members.buckets()).map(|_| Group::default()).collect();
    let mut groups = pass(members, start, read, |all, more| {
        all.iter_mut().zip(more).for_each(|(all, more)| all.absorb(more))
    })?;
    groups.iter_mut().for_each(|group| group.keep(wanted));
    Ok(groups)
}

/// The scores that the search's query gives to documents of one segment, most quickly in ascending order.
pub(super) struct Scores<'a> {
    /// `None` gives every document 1.
    search: Option<&'a SegmentSearch<'a>>,
    scorer: Option<Boxed<'a>>,
    last: Option<DocId>,
    probed: Probed,
}

impl<'a> Scores<'a> {
    pub fn new(search: &'a SegmentSearch<'a>, is_scored: bool) -> Self {
        Self { search: is_scored.then_some(search), scorer: None, last: None, probed: Probed::default() }
    }

    pub fn of(&mut self, doc: DocId) -> Result<f32> {
        let Some(search) = self.search else { return Ok(1.0) };
        if self.last.is_none_or(|last| last > doc) {
            self.scorer = search.scorer(true)?;
        }
        if let Some(scorer) = self.scorer.as_mut().filter(|_| self.last != Some(doc)) {
            scorer.probe(&[doc], &mut self.probed);
        }
        self.last = Some(doc);
        Ok(self.probed.scores.first().copied().unwrap_or(0.0))
    }
}
