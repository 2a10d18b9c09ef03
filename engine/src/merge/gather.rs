//! Collects one term's postings from all inputs, and puts them in write order.

use std::ops::Range;

use super::doc_map::{InputMap, Place, WINDOW};
use crate::codec::bitset;
use crate::error::Result;
use crate::segment::{BLOCK, DocId, Postings, SegmentView};

/// One input's postings of the term.
pub(super) struct Part<'a> {
    pub view: &'a SegmentView,
    pub map: &'a InputMap,
    pub postings: Postings<'a>,
}

#[derive(Clone, Copy)]
struct Posting {
    place: Place,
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
        Self { postings, gaps, order, by_rank, docs: [0; BLOCK], freqs: [0; BLOCK] }
    }
}

impl Gathered {
    pub fn clear(&mut self) {
        self.postings.clear();
        self.gaps.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, part: &Part, range: Range<DocId>, is_text: bool) -> Result<()> {
        let (postings, mut next) = (&part.postings, 0);
        let mut block = postings.block_of(range.start);
        while block < postings.blocks() && postings.first_possible(block).max(range.start) < range.end {
            let len = postings.docs(block, &mut self.docs);
            postings.freqs(block, &mut self.freqs);
            let (docs, last) = (&self.docs[..len], self.docs[len - 1]);
            let ascends = docs.iter().zip(&docs[1..]).fold(docs[0] >= next, |all, (a, b)| all & (a < b));
            let from =
                if docs[0] >= range.start { 0 } else { docs.partition_point(|&doc| doc < range.start) };
            let to =
                if last < range.end { len } else { docs.partition_point(|&doc| doc < range.end).max(from) };
            let start = self.gaps.len();
            let mut next_gap = start + self.freqs[..from].iter().map(|&freq| freq as usize).sum::<usize>();
            self.postings.extend(docs[from..to].iter().zip(&self.freqs[from..to]).map(|(&doc, &freq)| {
                next_gap += freq as usize;
                Posting { place: part.map.get(doc), freq, first_gap: next_gap - freq as usize }
            }));
            if !ascends || is_text && !postings.append_position_gaps(block, next_gap - start, &mut self.gaps)
            {
                return Err(part.view.file.corrupt("a term's postings are unreadable"));
            }
            (block, next) = (block + 1, last.saturating_add(1));
        }
        Ok(())
    }

    pub fn order_by_sorting(&mut self) {
        self.order.clear();
        self.order
            .extend((0..).zip(&self.postings).map(|(at, posting)| u64::from(posting.place.rank) << 32 | at));
        self.order.sort_unstable();
        while self.order.pop_if(|key| *key >> 32 == u64::from(Place::NOWHERE.rank)).is_some() {}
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
                    let slots = bitset::ones(word, first).map(|slot| slot as usize % WINDOW);
                    self.order.extend(slots.map(|slot| u64::from(self.by_rank[slot])));
                }
            },
        );
    }

    /// Once ordered: each posting's place and its position gaps, of which a keyword has none.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (Place, &[u32])> {
        self.order.iter().map(|&key| {
            let Posting { place, freq, first_gap } = self.postings[key as u32 as usize];
            (place, self.gaps.get(first_gap..first_gap + freq as usize).unwrap_or_default())
        })
    }
}
