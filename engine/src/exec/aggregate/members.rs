//! Which documents are in which bucket, worked out anew for each pass so that it takes no memory.

use std::ops::Range;

use super::pass::{Share, pass_by_bucket};
use super::values::Values;
use super::{Aggregated, computed};
use crate::codec::doc_set::{self, DocSet};
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::query::aggregation::{Ranges, ValueSource};
use crate::simd::dispatch;

/// Few enough for a batch's documents, buckets and keys to stay in the first-level cache.
pub(super) const BATCH: usize = 1024;

/// Takes ascending documents and the bucket of each. A document may come again, in another bucket.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(&[DocId], &[u32]);

/// The documents in all the buckets of one aggregation, which are numbered from 0.
pub(super) trait Members: Sync {
    /// The documents that these were chosen from.
    fn root(&self) -> &Matching<'_>;

    fn buckets(&self) -> usize;

    /// Visits those that come from the runs of documents that this thread takes.
    fn visit(&self, share: Share, visitor: Visitor) -> Result<()>;

    /// Whether there is one bucket, which is known to have every document of a segment.
    fn has_all_of(&self, _segment: usize) -> bool {
        false
    }
}

impl dyn Members + '_ {
    pub fn counts(&self) -> Result<Vec<u64>> {
        let count = |counts: &mut Vec<u64>, share: Share| {
            self.visit(share, &mut |_, buckets| {
                buckets.iter().for_each(|&bucket| counts[bucket as usize] += 1)
            })
        };
        pass_by_bucket(self, count, |all, more| *all += more)
    }
}

/// Gathers members into batches.
pub(super) struct Batcher<'a> {
    docs: Vec<DocId>,
    buckets: Vec<u32>,
    visitor: Visitor<'a>,
}

impl Batcher<'_> {
    pub fn run(visitor: Visitor, produce: impl FnOnce(&mut Batcher) -> Result<()>) -> Result<()> {
        let mut batcher = Batcher { docs: Vec::new(), buckets: Vec::new(), visitor };
        produce(&mut batcher).map(|()| batcher.flush())
    }

    #[inline]
    pub fn push(&mut self, doc: DocId, bucket: u32) {
        self.docs.push(doc);
        self.buckets.push(bucket);
        if self.docs.len() == BATCH {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        (self.visitor)(&self.docs, &self.buckets);
        self.docs.clear();
        self.buckets.clear();
    }
}

/// One bucket with a given set of documents.
pub(super) struct Matching<'a> {
    pub searched: &'a Aggregated<'a>,
    /// Each after its size.
    sets: Vec<(u32, DocSet)>,
}

impl<'a> Matching<'a> {
    pub fn new(searched: &'a Aggregated<'a>, sets: Vec<DocSet>) -> Self {
        Self { searched, sets: sets.into_iter().map(|set| (set.count(), set)).collect() }
    }

    pub fn everything(searched: &'a Aggregated<'a>) -> Result<Self> {
        let live = searched.segments().iter().map(|segment| {
            let (mut live, deleted, all) = (DocSet::new(segment.docs()), segment.deleted()?, segment.all());
            for (index, word) in live.words_mut().iter_mut().enumerate() {
                *word = doc_set::within(DocId(index as u32 * 64), &all) & !deleted.word(index);
            }
            Ok(live)
        });
        Ok(Self::new(searched, live.collect::<Result<_>>()?))
    }

    /// How many there are.
    pub fn docs(&self) -> u64 {
        self.sets.iter().map(|(docs, _)| u64::from(*docs)).sum()
    }

    pub fn set(&self, segment: usize) -> &DocSet {
        &self.sets[segment].1
    }

    /// Those that have any.
    pub fn segments(&self) -> impl Iterator<Item = usize> {
        (0..self.sets.len()).filter(|&segment| self.sets[segment].0 > 0)
    }

    /// A segment has none outside this.
    pub fn extent(&self, segment: usize) -> Range<DocId> {
        let words = self.sets[segment].1.words();
        let start = words.iter().position(|&word| word != 0).unwrap_or(0);
        let end = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        DocId(start as u32 * 64)..DocId(end as u32 * 64).min(self.searched.segments()[segment].all().end)
    }
}

impl Members for Matching<'_> {
    fn root(&self) -> &Matching<'_> {
        self
    }

    fn buckets(&self) -> usize {
        1
    }

    fn has_all_of(&self, segment: usize) -> bool {
        self.sets[segment].0 == self.searched.segments()[segment].docs()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        const WORDS: usize = BATCH / 64;
        let (mut docs, buckets) = (Vec::with_capacity(2 * BATCH), [0; 2 * BATCH]);
        let (set, end) =
            (self.sets[share.segment].1.words(), self.searched.segments()[share.segment].all().end);
        while let Some(run) = share.take(end) {
            self.searched.check_time()?;
            for (words, first) in set[run.start.index() / 64..].chunks(WORDS).zip(run.starts(BATCH)) {
                dispatch(
                    #[inline(always)]
                    || match words == [u64::MAX; WORDS] {
                        true => docs.extend((first..first + BATCH as u32).docs()),
                        false => doc_set::append_docs(words, first, &mut docs),
                    },
                );
                if docs.len() >= BATCH / 2 {
                    visitor(&docs, &buckets[..docs.len()]);
                    docs.clear();
                }
            }
        }
        visitor(&docs, &buckets[..docs.len()]);
        self.searched.check_time()
    }
}

/// In each parent bucket, one for each set of documents, and perhaps one for the documents in none.
pub(super) struct Filtered<'a> {
    pub parent: &'a dyn Members,
    pub sets: Vec<Vec<DocSet>>,
    pub with_rest: bool,
}

impl<'a> Filtered<'a> {
    pub fn by(parent: &'a dyn Members, set: Vec<DocSet>) -> Self {
        Self { parent, sets: vec![set], with_rest: false }
    }

    fn each(&self) -> usize {
        self.sets.len() + usize::from(self.with_rest)
    }
}

impl Members for Filtered<'_> {
    fn root(&self) -> &Matching<'_> {
        self.parent.root()
    }

    fn buckets(&self) -> usize {
        self.parent.buckets() * self.each()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        let (sets, each): (Vec<&DocSet>, _) =
            (self.sets.iter().map(|set| &set[share.segment]).collect(), self.each() as u32);
        Batcher::run(visitor, |out| {
            self.parent.visit(share, &mut |docs, parents| {
                for (&doc, parent) in docs.iter().zip(parents) {
                    let mut is_rest = self.with_rest;
                    for (_, place) in sets.iter().zip(0..).filter(|(set, _)| set.contains(doc)) {
                        out.push(doc, parent * each + place);
                        is_rest = false;
                    }
                    if is_rest {
                        out.push(doc, parent * each + each - 1);
                    }
                }
            })
        })
    }
}

/// In each parent bucket, the documents without a value.
pub(super) struct Valueless<'a> {
    pub parent: &'a dyn Members,
    pub source: &'a ValueSource,
}

impl Members for Valueless<'_> {
    fn root(&self) -> &Matching<'_> {
        self.parent.root()
    }

    fn buckets(&self) -> usize {
        self.parent.buckets()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        if self.source.computed.is_some() {
            return Batcher::run(visitor, |out| {
                computed::visit(self.source, self.parent, share, |doc, parent, values| {
                    if values.is_empty() {
                        out.push(doc, parent);
                    }
                    Ok(())
                })
            });
        }
        let values = Values::open(self.source, self.parent, share.segment)?;
        Batcher::run(visitor, |out| {
            self.parent.visit(share, &mut |docs, parents| {
                let lacking = docs.iter().zip(parents).filter(|&(&doc, _)| !values.has_any(doc));
                lacking.for_each(|(&doc, &parent)| out.push(doc, parent));
            })
        })
    }
}

/// In each parent bucket, one for each range.
pub(super) struct InRanges<'a> {
    parent: &'a dyn Members,
    ranges: &'a Ranges,
    /// For each range, the furthest that it or an earlier one reaches.
    reaches: Vec<f64>,
}

impl<'a> InRanges<'a> {
    pub fn new(parent: &'a dyn Members, ranges: &'a Ranges) -> Self {
        let reaches = ranges.ranges.iter().scan(f64::NEG_INFINITY, |reach, range| {
            *reach = range.to.max(*reach);
            Some(*reach)
        });
        Self { parent, ranges, reaches: reaches.collect() }
    }
}

impl Members for InRanges<'_> {
    fn root(&self) -> &Matching<'_> {
        self.parent.root()
    }

    fn buckets(&self) -> usize {
        self.parent.buckets() * self.reaches.len()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        let Ranges { source, ranges, .. } = self.ranges;
        // A member's values ascend, so a range that began below one of them is settled for the rest.
        let (mut member, mut settled) = (None, 0);
        Batcher::run(visitor, |out| {
            Values::open(source, self.parent, share.segment)?.visit(share, |docs, parents, keys| {
                for ((&doc, &parent), &key) in docs.iter().zip(parents).zip(keys) {
                    let value = source.to_f64(key);
                    let first =
                        if member.replace((doc, parent)) == Some((doc, parent)) { settled } else { 0 };
                    let first = first.max(self.reaches.partition_point(|&reach| reach <= value));
                    settled = ranges.partition_point(|range| range.from <= value);
                    for place in (first..settled).filter(|&place| value < ranges[place].to) {
                        out.push(doc, parent * ranges.len() as u32 + place as u32);
                    }
                }
            })
        })
    }
}
