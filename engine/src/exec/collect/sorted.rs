//! Finds the first hits in the order of some fields.
//!
//! A segment's column blocks are visited from the most promising on, by the bounds of the first key, until
//! none of the rest can compete. A document's values are read out only once its ranks have got it in.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::objects::PlannedKey;
use super::order::{Placed, SortPosition};
use super::ranks::Ranker;
use super::{Candidate, Position};
use crate::codec::doc_set::{self, DocSet};
use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::scorer::{Batch, NOTHING, WINDOW, next_window};
use crate::mapping::Definition;
use crate::numbering::{DocId, DocRange};
use crate::query::{SortBy, SortKey, SortValue};
use crate::simd::{between, dispatch};
use crate::structures::COLUMN_BLOCK;

const BLOCK_WORDS: usize = COLUMN_BLOCK / 64;
/// From this many matches in a block, decoding all of it beats reading each.
const DECODE_FROM: u32 = 32;

pub(crate) struct SortedHits<'a> {
    wanted: usize,
    after: Option<(&'a Position, SortPosition)>,
    /// The last hit is on top.
    hits: BinaryHeap<Placed>,
    /// The matches of the segments so far, unless they were pruned by score.
    pub total: Option<u64>,
}

/// A place in the order, in one segment's terms.
struct Edge {
    ranks: Vec<u64>,
    /// The first document that comes after it if all its ranks are the same.
    first_later: DocId,
}

struct Pass<'a, 'b> {
    sorted: &'b mut SortedHits<'a>,
    target: &'b SegmentSearch<'b>,
    index: usize,
    keys: &'b [SortKey],
    rankers: Vec<Ranker<'b>>,
    after: Option<Edge>,
    /// The last of the hits, once there are enough.
    last: Option<Edge>,
}

impl<'a> SortedHits<'a> {
    /// `wanted` is at least 1, and so is the number of keys.
    pub fn new(keys: &[SortKey], wanted: usize, after: Option<&'a Position>) -> Self {
        let after = after.map(|after| (after, SortPosition::new(keys, &after.values, after.tie)));
        Self { wanted, after, hits: BinaryHeap::new(), total: Some(0) }
    }

    /// Adds the hits of the search's `index`-th target, whose mapping resolves the sort to `keys`.
    pub fn collect(
        &mut self,
        target: &SegmentSearch,
        index: usize,
        definition: &Definition,
        keys: &[SortKey],
        planned: &[PlannedKey],
    ) -> Result<()> {
        target.timed(|| {
            let rankers =
                planned.iter().map(|key| Ranker::new(target, definition, key)).collect::<Result<_>>()?;
            let mut pass = Pass { sorted: self, target, index, keys, rankers, after: None, last: None };
            pass.after = pass
                .sorted
                .after
                .as_ref()
                .map(|(after, _)| pass.edge(&after.values, after.tie))
                .transpose()?;
            pass.find_last()?;
            match keys.iter().any(|key| matches!(key.by, SortBy::Score)) {
                is_scored if keys.iter().any(|key| matches!(key.by, SortBy::Script { .. })) => {
                    pass.every_match(is_scored)
                }
                true => pass.in_document_order(),
                false => pass.best_blocks_first(&target.matches()?),
            }
        })
    }

    /// False if the hit does not come after the position.
    fn add(&mut self, place: SortPosition, hit: Candidate) -> bool {
        if self.after.as_ref().is_some_and(|(_, after)| place <= *after) {
            return false;
        }
        self.hits.push(Placed(place, hit));
        if self.hits.len() > self.wanted {
            self.hits.pop();
        }
        true
    }

    pub fn finish(self) -> Vec<Candidate> {
        self.hits.into_sorted_vec().into_iter().map(|hit| hit.1).collect()
    }
}

impl Pass<'_, '_> {
    fn edge(&self, values: &[SortValue], tie: u64) -> Result<Edge> {
        let ranks = self.rankers.iter().zip(values).map(|(ranker, value)| ranker.rank_of(value));
        Ok(Edge { ranks: ranks.collect::<Result<_>>()?, first_later: self.target.first_after(tie)? })
    }

    fn find_last(&mut self) -> Result<()> {
        let last = self.sorted.hits.peek().filter(|_| self.sorted.hits.len() == self.sorted.wanted);
        self.last = last.map(|last| self.edge(&last.1.values, last.0.tie)).transpose()?;
        Ok(())
    }

    /// A script may fail, so it runs on every match: which ones could be skipped depends on the layout.
    fn every_match(&mut self, shows_scores: bool) -> Result<()> {
        self.sorted.total = None;
        let Some(mut scorer) = self.target.scorer(self.keys.iter().any(SortKey::needs_scores))? else {
            return Ok(());
        };
        let (deleted, mut docs, mut batch) =
            (self.target.view.deleted()?, self.target.view.all(), Batch::default());
        while let Some(window) = next_window(&mut *scorer, docs.clone(), WINDOW, NOTHING) {
            scorer.fill(&window, NOTHING, &mut batch);
            for (doc, score) in batch.iter().filter(|&(doc, _)| !deleted.contains(doc)) {
                self.target.deadline.check()?;
                let values =
                    self.rankers.iter().map(|ranker| ranker.value(doc, score)).collect::<Result<Vec<_>>>()?;
                let place = SortPosition::new(self.keys, &values, self.target.tie(doc)?);
                self.sorted.add(
                    place,
                    Candidate { target: self.index, doc, score: shows_scores.then_some(score), values },
                );
            }
            docs.start = window.end;
        }
        Ok(())
    }

    fn in_document_order(&mut self) -> Result<()> {
        self.sorted.total = None;
        let Some(mut scorer) = self.target.scorer(true)? else { return Ok(()) };
        let (deleted, mut docs, mut batch) =
            (self.target.view.deleted()?, self.target.view.all(), Batch::default());
        loop {
            let last = self.sorted.hits.peek().filter(|_| self.last.is_some() && self.keys[0].descending);
            let floor = match last.map(|last| &last.1.values[0]) {
                Some(SortValue::Score(score)) => *score,
                _ => NOTHING,
            };
            let Some(window) = next_window(&mut *scorer, docs.clone(), WINDOW, floor) else { break };
            self.target.deadline.check()?;
            scorer.fill(&window, floor, &mut batch);
            batch
                .iter()
                .filter(|&(doc, _)| !deleted.contains(doc))
                .try_for_each(|(doc, score)| self.offer(doc, Some(score)))?;
            docs.start = window.end;
        }
        self.target.note_work(&*scorer);
        Ok(())
    }

    fn best_blocks_first(&mut self, matches: &DocSet) -> Result<()> {
        self.sorted.total = self.sorted.total.map(|total| total + u64::from(matches.count()));
        let (mut blocks, mut ranks) = (Vec::new(), [0; COLUMN_BLOCK]);
        for (words, start) in
            matches.words().chunks(BLOCK_WORDS).zip(self.target.view.all().starts(COLUMN_BLOCK))
        {
            if words.iter().any(|&word| word != 0) {
                let docs = start..self.target.view.all().end.min(start + COLUMN_BLOCK as u32);
                let (least, greatest) = self.rankers[0].bounds(docs.clone())?;
                let best = self.least_competitive(docs.last()).max(least);
                if best <= greatest && best <= self.greatest_competitive(start) {
                    blocks.push(Reverse((best, start)));
                }
            }
        }
        let mut blocks = BinaryHeap::from(blocks);
        while let Some(Reverse((_, start))) = blocks.pop().filter(|Reverse(block)| self.may_compete(*block)) {
            self.target.deadline.check()?;
            let words = matches.words()[start.index() / 64..].iter().take(BLOCK_WORDS);
            let mut kept = [0; BLOCK_WORDS];
            kept.iter_mut().zip(words).for_each(|(kept, &word)| *kept = word);
            self.drop_hopeless(start, &mut kept, &mut ranks);
            for (word, first) in kept.into_iter().zip((start..DocId::END).starts(64)) {
                doc_set::docs_in(word, first).try_for_each(|doc| self.offer(doc, None))?;
            }
        }
        Ok(())
    }

    /// Whether the first key alone, and then write order, decide.
    fn is_simple(&self) -> bool {
        self.rankers[0].has_ranks()
            && self.keys[1..].iter().all(|key| matches!(key.by, SortBy::Doc) && !key.descending)
    }

    /// No document up to `doc` comes after the position with a lower first rank.
    #[inline]
    fn least_competitive(&self, doc: DocId) -> u64 {
        let after = self.after.as_ref().filter(|_| self.rankers[0].has_ranks());
        after.map_or(0, |after| {
            after.ranks[0].saturating_add((doc < after.first_later && self.keys.len() == 1).into())
        })
    }

    /// No document from `doc` on comes before the last hit with a higher first rank.
    #[inline]
    fn greatest_competitive(&self, doc: DocId) -> u64 {
        let last = self.last.as_ref().filter(|_| self.rankers[0].has_ranks());
        last.map_or(u64::MAX, |last| {
            last.ranks[0].saturating_sub((doc >= last.first_later && self.is_simple()).into())
        })
    }

    fn may_compete(&self, (best, start): (u64, DocId)) -> bool {
        best <= self.greatest_competitive(start)
    }

    fn drop_hopeless(&self, start: DocId, words: &mut [u64; BLOCK_WORDS], ranks: &mut [u64; COLUMN_BLOCK]) {
        let (least, greatest) =
            (self.least_competitive(start + (COLUMN_BLOCK as u32 - 1)), self.greatest_competitive(start));
        dispatch(
            #[inline(always)]
            || {
                let is_crowded = words.iter().map(|word| word.count_ones()).sum::<u32>() >= DECODE_FROM;
                if is_crowded && let Some((column, needed)) = self.rankers[0].needed_values(greatest) {
                    let (mut near, end) = ([0; BLOCK_WORDS], self.target.view.all().end);
                    let mark = |doc: DocId| near[doc.index() / 64 % BLOCK_WORDS] |= doc_set::bit(doc);
                    column.find(start..end.min(start + COLUMN_BLOCK as u32), needed, |_, all| all, mark);
                    words.iter_mut().zip(near).for_each(|(word, near)| *word &= near);
                } else if is_crowded
                    && least <= greatest
                    && self.rankers[0].decode(start.index() / COLUMN_BLOCK, ranks)
                {
                    for (word, ranks) in words.iter_mut().zip(ranks.as_chunks().0) {
                        *word &= between(ranks, least, greatest);
                    }
                }
            },
        );
    }

    /// Whether a document comes after an edge; `None` if ranks cannot tell.
    #[inline]
    fn is_after(&self, edge: &Edge, doc: DocId, score: f32) -> Result<Option<bool>> {
        for (ranker, edge) in self.rankers.iter().zip(&edge.ranks) {
            match ranker.rank(doc, score)?.cmp(edge) {
                _ if !ranker.has_ranks() => return Ok(None),
                Ordering::Equal => {}
                order => return Ok(Some(order.is_gt())),
            }
        }
        Ok(Some(doc >= edge.first_later))
    }

    #[inline]
    fn offer(&mut self, doc: DocId, score: Option<f32>) -> Result<()> {
        for (edge, losing_side) in [(&self.last, true), (&self.after, false)] {
            if let Some(edge) = edge
                && self.is_after(edge, doc, score.unwrap_or(0.0))? == Some(losing_side)
            {
                return Ok(());
            }
        }
        self.insert(doc, score)
    }

    fn insert(&mut self, doc: DocId, score: Option<f32>) -> Result<()> {
        let values = self
            .rankers
            .iter()
            .map(|ranker| ranker.value(doc, score.unwrap_or(0.0)))
            .collect::<Result<Vec<_>>>()?;
        let place = SortPosition::new(self.keys, &values, self.target.tie(doc)?);
        if !self.sorted.add(place, Candidate { target: self.index, doc, score, values }) {
            return Ok(());
        }
        match self.sorted.hits.peek().filter(|last| last.1.target == self.index).zip(self.last.as_mut()) {
            Some((Placed(_, last), edge)) => {
                for (rank, ranker) in edge.ranks.iter_mut().zip(&self.rankers) {
                    *rank = ranker.rank(last.doc, last.score.unwrap_or(0.0))?;
                }
                edge.first_later = last.doc + 1;
                Ok(())
            }
            None => self.find_last(),
        }
    }
}
