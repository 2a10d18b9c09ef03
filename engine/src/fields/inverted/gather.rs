//! Collects one term's postings from all inputs, and puts them in write order.

use std::ops::Range;

use crate::codec::bits;
use crate::error::Result;
use crate::fields::doc_map::{InputMap, Ranked, WINDOW};
use crate::numbering::DocId;
use crate::storage::CheckedFile;
use crate::structures::{BLOCK, Postings};

/// One input's postings of the term.
pub(super) struct InputPostings<'a> {
    pub file: &'a CheckedFile,
    pub map: &'a InputMap<'a>,
    pub postings: Postings<'a>,
}

#[derive(Clone, Copy)]
struct Posting {
    place: Ranked,
    freq: u32,
    first_gap: usize,
}

pub(super) struct Gathered {
    /// With those of documents that the merge leaves out.
    postings: Vec<Posting>,
    gaps: Vec<u32>,
    /// In the low 32 bits, places in `postings`, by rank.
    order: Vec<u64>,
    /// Empty until a term is ordered by window.
    by_rank: Vec<u32>,
    docs: [DocId; BLOCK],
    freqs: [u32; BLOCK],
}

impl Default for Gathered {
    fn default() -> Self {
        let (postings, gaps, order, by_rank) = Default::default();
        Self { postings, gaps, order, by_rank, docs: [DocId::END; BLOCK], freqs: [0; BLOCK] }
    }
}

impl Gathered {
    pub fn clear(&mut self) {
        self.postings.clear();
        self.gaps.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, part: &InputPostings, range: Range<DocId>, has_positions: bool) -> Result<()> {
        let (postings, mut least_next) = (&part.postings, DocId::FIRST);
        let mut block = postings.block_of(range.start);
        while block < postings.blocks() && postings.first_possible(block).max(range.start) < range.end {
            let len = postings.docs(block, &mut self.docs);
            postings.freqs(block, &mut self.freqs);
            let (docs, last) = (&self.docs[..len], self.docs[len - 1]);
            let ascends =
                docs.iter().zip(&docs[1..]).fold(docs[0] >= least_next, |all, (a, b)| all & (a < b));
            let taken = within(docs, &range);

            // A block's positions are read from its start, so those of the documents before the range come along.
            let block_gaps = self.gaps.len();
            let mut next_gap =
                block_gaps + self.freqs[..taken.start].iter().map(|&freq| freq as usize).sum::<usize>();
            self.postings.extend(docs[taken.clone()].iter().zip(&self.freqs[taken]).map(|(&doc, &freq)| {
                let first_gap = next_gap;
                next_gap += freq as usize;
                Posting { place: part.map.get(doc), freq, first_gap }
            }));
            let has_gaps =
                !has_positions || postings.append_position_gaps(block, next_gap - block_gaps, &mut self.gaps);
            part.file.ensure(ascends && has_gaps, "a term's postings are unreadable")?;
            block += 1;
            least_next = last + 1;
        }
        Ok(())
    }

    pub fn order_by_sorting(&mut self) {
        self.order.clear();
        self.order
            .extend((0..).zip(&self.postings).map(|(at, posting)| u64::from(posting.place.rank) << 32 | at));
        self.order.sort_unstable();
        while self.order.pop_if(|key| *key >> 32 == u64::from(Ranked::NOWHERE.rank)).is_some() {}
    }

    /// For postings of one window.
    pub fn order_window(&mut self) {
        let mut present = [0u64; WINDOW / 64];
        self.by_rank.resize(WINDOW, 0);
        for (at, posting) in (0..).zip(&self.postings).filter(|(_, posting)| posting.place.is_somewhere()) {
            let slot = posting.place.rank as usize % WINDOW;
            present[slot / 64] |= 1 << (slot % 64);
            self.by_rank[slot] = at;
        }
        self.order.clear();
        crate::simd::dispatch(
            #[inline(always)]
            || {
                for (word, first) in present.into_iter().zip((0..).step_by(64)) {
                    let slots = bits::ones(word, first).map(|slot| slot as usize % WINDOW);
                    self.order.extend(slots.map(|slot| u64::from(self.by_rank[slot])));
                }
            },
        );
    }

    /// Once ordered: each posting's place and its position gaps, of which a keyword has none.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (Ranked, &[u32])> {
        self.order.iter().map(|&key| {
            let Posting { place, freq, first_gap } = self.postings[key as u32 as usize];
            (place, self.gaps.get(first_gap..first_gap + freq as usize).unwrap_or_default())
        })
    }
}

/// Where the documents of `range` are in a block, which is not empty. Most blocks lie wholly inside.
#[inline(always)]
fn within(docs: &[DocId], range: &Range<DocId>) -> Range<usize> {
    let before = |end: DocId| docs.partition_point(|&doc| doc < end);
    let from = if docs[0] >= range.start { 0 } else { before(range.start) };
    let to = if docs[docs.len() - 1] < range.end { docs.len() } else { before(range.end).max(from) };
    from..to
}
