//! A term's documents, frequencies and positions, in blocks of 128 documents.
//!
//! A term of one block is that block and then its positions. A longer one, of n blocks, is:
//!
//! | bytes         | meaning                                                          |
//! |---------------|------------------------------------------------------------------|
//! | 4 × n         | each block's last document                                       |
//! | 4 × n         | each block's offset in the term's postings                       |
//! | 4 × n         | text only: the offset of each block's positions                  |
//! | 2 × n         | text only: each block's impact, which bounds its scores          |
//! | 16 × ⌈d/128⌉  | dense only: one bit for each of the segment's d documents        |
//! | 4 × ⌈d/128⌉   | dense only: how many bits are set before each 128                |
//! | …             | the blocks, then each block's positions                          |
//!
//! A posting's ordinal is its place in the term. Its frequency and positions can be read from that alone.

mod block;
mod cursor;
mod encoder;
mod positions;

use std::ops::Range;

use self::block::Block;
pub(crate) use self::cursor::{Cursor, Match};
pub(crate) use self::encoder::{Encoder, Scoring};
use self::positions::HalfBlock;
pub(crate) use self::positions::{Four, Lanes, Located, Positions};
use crate::bm25::Impact;
use crate::codec::doc_set::StoredDocSet;
use crate::error::Result;
use crate::numbering::DocId;
use crate::simd::{dispatch, prefetch};
use crate::storage::{CheckedFile, Span};

pub(crate) const BLOCK: usize = 128;

/// A term in at least one document of this many is a bitmap, which answers a probe without decoding.
const DENSE_FRACTION: u64 = 24;

/// What decides the layout of a field's postings, besides each term's count.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub docs: u32,
    pub is_text: bool,
}

impl Shape {
    fn is_dense(self, count: usize) -> bool {
        count > BLOCK && count as u64 * DENSE_FRACTION >= self.docs.into()
    }

    /// The lengths of the parts before the blocks, in the order of the table above.
    fn table_lengths(self, count: usize) -> [usize; 6] {
        let blocks = if count > BLOCK { count.div_ceil(BLOCK) } else { 0 };
        let scored = if self.is_text { blocks } else { 0 };
        let groups = if self.is_dense(count) { self.docs.div_ceil(128) as usize } else { 0 };
        [4 * blocks, 4 * blocks, 4 * scored, 2 * scored, 16 * groups, 4 * groups]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Postings<'a> {
    count: usize,
    bytes: &'a [u8],
    last_docs: &'a [[u8; 4]],
    block_offsets: &'a [[u8; 4]],
    position_offsets: &'a [[u8; 4]],
    impacts: &'a [[u8; 2]],
    bitmap: &'a [u8],
    ranks: &'a [[u8; 4]],
}

impl<'a> Postings<'a> {
    #[inline(always)]
    pub(crate) fn open(
        file: &'a CheckedFile,
        span: Span,
        count: u32,
        shape: Shape,
        positions: bool,
    ) -> Result<Self> {
        let lengths = shape.table_lengths(count as usize);
        let tables_len = lengths.iter().sum::<usize>() as u64;
        if count == 0 || count > shape.docs || tables_len > span.len {
            return Err(file.corrupt("a term's postings do not fit their entry"));
        }
        let mut tables = file.read(span.part(0, tables_len))?;
        let [last_docs, block_offsets, position_offsets, impacts, bitmap, ranks] =
            lengths.map(|len| tables.split_off(..len).unwrap_or_default());
        let position_offsets = position_offsets.as_chunks().0;
        let needed = position_offsets.first().filter(|_| !positions).map(|&at| u32::from_le_bytes(at).into());
        Ok(Self {
            count: count as usize,
            bytes: file.read(span.part(0, needed.unwrap_or(span.len)))?,
            last_docs: last_docs.as_chunks().0,
            block_offsets: block_offsets.as_chunks().0,
            position_offsets,
            impacts: impacts.as_chunks().0,
            bitmap,
            ranks: ranks.as_chunks().0,
        })
    }

    /// Deleted documents count.
    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.count.div_ceil(BLOCK)
    }

    /// Its documents, if the term is dense.
    #[inline(always)]
    pub fn bitmap(&self) -> Option<StoredDocSet<'a>> {
        (!self.bitmap.is_empty()).then(|| StoredDocSet::new(self.bitmap))
    }

    /// A term of one block has none: [`DocId::END`] stands in.
    #[inline(always)]
    pub fn last_doc(&self, block: usize) -> DocId {
        self.last_docs.get(block).map_or(DocId::END, |&doc| DocId(u32::from_le_bytes(doc)))
    }

    /// No document of the block is less.
    #[inline(always)]
    pub fn first_possible(&self, block: usize) -> DocId {
        block.checked_sub(1).map_or(DocId::FIRST, |before| self.last_doc(before) + 1)
    }

    /// The greatest possible for a term without impacts.
    #[inline(always)]
    pub fn impact(&self, block: usize) -> Impact {
        self.impacts.get(block).map_or(Impact::MAX, |&impact| u16::from_le_bytes(impact))
    }

    #[inline(always)]
    fn max_impact(&self, blocks: Range<usize>) -> Impact {
        let greatest = |impacts: &[[u8; 2]]| {
            impacts.iter().fold(0, |most, &impact| u16::from_le_bytes(impact).max(most))
        };
        self.impacts.get(blocks).map_or(Impact::MAX, greatest)
    }

    /// Each block's; none for a keyword or a term of one block.
    #[inline(always)]
    pub fn impacts(&self) -> impl ExactSizeIterator<Item = Impact> + Clone + use<'a> {
        self.impacts.iter().map(|&impact| u16::from_le_bytes(impact))
    }

    /// The first block from `first` on whose impact is at least `needed`.
    #[inline(always)]
    pub fn next_with_impact(&self, first: usize, needed: Impact) -> Option<usize> {
        let passes = |impact: &[u8; 2]| u16::from_le_bytes(*impact) >= needed;
        let runs = self.impacts.get(first..)?.as_chunks::<16>().0;
        let first = first
            + 16 * runs
                .iter()
                .take_while(|run| !run.iter().fold(false, |any, impact| any | passes(impact)))
                .count();
        Some(first + self.impacts[first..].iter().position(passes)?)
    }

    /// Appends the greatest impact of each `run` blocks.
    #[inline(always)]
    pub fn append_impacts(&self, run: usize, out: &mut Vec<Impact>) {
        let greatest =
            |run: &[[u8; 2]]| run.iter().fold(0, |most, &impact| u16::from_le_bytes(impact).max(most));
        if run == 1 { out.extend(self.impacts()) } else { out.extend(self.impacts.chunks(run).map(greatest)) }
    }

    /// Decodes a block's documents, pads them with [`DocId::END`], and returns how many there are.
    #[inline(always)]
    pub fn docs(&self, block: usize, out: &mut [DocId; BLOCK]) -> usize {
        let (view, first) = (self.block(block), self.first_possible(block));
        match self.bitmap() {
            Some(bitmap) => block::docs_of_bitmap(bitmap, first, out),
            None => view.docs(first, out),
        }
        out[view.len..].fill(DocId::END);
        view.len
    }

    #[inline(always)]
    pub fn freqs(&self, block: usize, out: &mut [u32; BLOCK]) {
        self.block(block).freqs(out);
    }

    #[inline(always)]
    pub fn freq(&self, ordinal: u32) -> u32 {
        self.block(ordinal as usize / BLOCK).freq(ordinal as usize % BLOCK)
    }

    /// One bit for each of a block's postings whose frequency is above `freq`.
    #[inline(always)]
    pub fn more_frequent_than(&self, block: usize, freq: u32) -> u128 {
        self.block(block).more_frequent_than(freq)
    }

    #[inline(always)]
    pub fn positions(&self, ordinal: u32) -> Positions<'a> {
        self.half_block(ordinal).locate(ordinal).positions(self.gaps())
    }

    /// Replaces `out` with where the positions of these postings are. It is quickest if they lie close together.
    #[inline(always)]
    pub fn locate(&self, ordinals: impl ExactSizeIterator<Item = u32>, out: &mut Vec<Located>) {
        out.resize(ordinals.len(), Located::default());
        let (postings, out) = (*self, &mut out[..]);
        dispatch(
            #[inline(always)]
            move || {
                let (mut number, mut half) = (u32::MAX, HalfBlock::default());
                for (located, ordinal) in out.iter_mut().zip(ordinals) {
                    if std::mem::replace(&mut number, ordinal / 64) != number {
                        half = postings.half_block(ordinal);
                    }
                    *located = half.locate(ordinal);
                    located.prefetch(postings.bytes);
                }
            },
        );
    }

    /// What a [`Located`] points into.
    #[inline(always)]
    pub fn gaps(&self) -> &'a [u8] {
        self.bytes
    }

    #[inline(always)]
    fn half_block(&self, ordinal: u32) -> HalfBlock<'a> {
        let block = ordinal as usize / BLOCK;
        let view = self.block(block);
        view.half(self.position_offset(block, &view), ordinal & 64 != 0)
    }

    /// Appends the first `count` position gaps of a block, and returns whether it has that many.
    #[inline(always)]
    pub fn append_position_gaps(&self, block: usize, count: usize, out: &mut Vec<u32>) -> bool {
        let view = self.block(block);
        view.append_position_gaps(
            self.bytes.get(self.position_offset(block, &view)..).unwrap_or_default(),
            count,
            out,
        )
    }

    /// The first block that may hold `doc` or a later one.
    #[inline(always)]
    pub fn block_of(&self, doc: DocId) -> usize {
        self.last_docs.partition_point(|&last| u32::from_le_bytes(last) < doc.0)
    }

    /// [`Self::block_of`], among the blocks from `block` on. It is usually near.
    #[inline(always)]
    fn block_from(&self, mut block: usize, doc: DocId) -> usize {
        const STRIDE: usize = 16;
        if self.last_doc(block) >= doc {
            return block;
        }
        while self.last_doc(block + STRIDE) < doc {
            block += STRIDE;
        }
        let is_before = |last: &&[u8; 4]| u32::from_le_bytes(**last) < doc.0;
        let rest = self.last_docs.get(block + 1..).unwrap_or_default();
        let skipped = match rest.first_chunk::<STRIDE>() {
            Some(stride) => stride.iter().filter(is_before).count(),
            None => rest.iter().take_while(is_before).count(),
        };
        block + 1 + skipped
    }

    /// Visits every document, in order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(DocId)) {
        let mut docs = [DocId::END; BLOCK];
        for block in 0..self.blocks() {
            let len = self.docs(block, &mut docs);
            docs[..len].iter().for_each(|&doc| visit(doc));
        }
    }

    /// How many of the documents are in `set`.
    pub fn count_in(&self, set: StoredDocSet) -> u32 {
        dispatch(
            #[inline(always)]
            || {
                let Some(bitmap) = self.bitmap() else {
                    let mut count = 0;
                    self.for_each(|doc| count += u32::from(set.contains(doc)));
                    return count;
                };
                let words = bitmap.words_from(DocId::FIRST).zip(set.words_from(DocId::FIRST));
                words.map(|(own, other)| (own & other).count_ones()).sum()
            },
        )
    }

    #[inline(always)]
    fn prefetch_bitmap(&self, docs: Range<DocId>) {
        let (start, end) = (docs.start.index(), docs.end.index());
        prefetch(self.bitmap.get(start / 8..end / 8).unwrap_or_default());
        prefetch(self.ranks.get(start / 128..end / 128).unwrap_or_default().as_flattened());
    }

    #[inline(always)]
    fn prefetch_block(&self, block: usize) {
        if let Some(&[start, end]) = self.block_offsets.get(block..block + 2) {
            let [start, end] = [start, end].map(|at| u32::from_le_bytes(at) as usize);
            prefetch(self.bytes.get(start..end).unwrap_or_default());
        }
    }

    #[inline(always)]
    fn block(&self, block: usize) -> Block<'a> {
        let offset = self.block_offsets.get(block).map_or(0, |&at| u32::from_le_bytes(at) as usize);
        let len = self.count.saturating_sub(block * BLOCK).min(BLOCK);
        Block::read(self.bytes.get(offset..).unwrap_or_default(), len)
    }

    #[inline(always)]
    fn position_offset(&self, block: usize, view: &Block) -> usize {
        self.position_offsets.get(block).map_or_else(|| view.size(), |&at| u32::from_le_bytes(at) as usize)
    }
}
