//! One block of up to 128 postings, of n documents.
//!
//! | bytes        | meaning                                                                          |
//! |--------------|----------------------------------------------------------------------------------|
//! | 2            | from the low end, five bits each: the gap width g, the planes p, position width  |
//! | p × ⌈n/8⌉    | bit planes of each frequency less one, the lowest plane first                    |
//! | ⌈n × g / 8⌉  | each document less the one before, less one; nothing for a dense term            |
//!
//! The gaps of a full block are in `BitPacker4x` order. The block's positions are elsewhere, at one width:
//! each document's first, then each less the one before. Planes give the number of positions before any
//! document in a few population counts.

use bitpacking::{BitPacker, BitPacker4x};

use super::BLOCK;
use super::positions::HalfBlock;
use crate::codec::bits;
use crate::codec::doc_set::StoredDocSet;
use crate::numbering::DocId;
use crate::simd::{join_planes, write_ones};

const FIELD_BITS: u32 = 5;
/// Few blocks have more planes, which is to say a frequency above 32.
pub(super) const USUAL_PLANES: usize = 5;

/// Appends a block. `docs` is empty for a dense term, and `freqs` for a keyword.
#[inline(always)]
pub(super) fn write(
    docs: &[DocId],
    first_possible: DocId,
    freqs: &[u32],
    position_width: u32,
    out: &mut Vec<u8>,
) {
    let (docs, DocId(first_possible)): (&[u32], _) = (bytemuck::cast_slice(docs), first_possible);
    let gap = |at: usize| docs[at].wrapping_sub(if at == 0 { first_possible } else { docs[at - 1] + 1 });
    let pairs = docs.iter().zip(docs.get(1..).unwrap_or_default());
    let all_gaps = pairs.fold(0, |all, (before, doc)| all | doc.wrapping_sub(*before).wrapping_sub(1));
    let gap_width = bits::width((all_gaps | if docs.is_empty() { 0 } else { gap(0) }).into());
    let planes = bits::width(freqs.iter().fold(0, |all, freq| all | (freq - 1)).into());
    out.extend(
        ((gap_width | planes << FIELD_BITS | position_width << (2 * FIELD_BITS)) as u16).to_le_bytes(),
    );
    for plane in 0..planes {
        for part in freqs.chunks(32) {
            let word =
                (0..).zip(part).fold(0u32, |word, (lane, freq)| word | ((freq - 1) >> plane & 1) << lane);
            out.extend_from_slice(&word.to_le_bytes()[..part.len().div_ceil(8)]);
        }
    }
    if docs.len() == BLOCK {
        let at = out.len();
        out.resize(at + BitPacker4x::compressed_block_size(gap_width as u8), 0);
        let before = first_possible.checked_sub(1);
        BitPacker4x::new().compress_strictly_sorted(before, docs, &mut out[at..], gap_width as u8);
    } else {
        bits::pack((0..docs.len()).map(|at| gap(at).into()), gap_width, out);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub len: usize,
    header: u32,
    /// From the planes on.
    bytes: &'a [u8],
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub fn read(bytes: &'a [u8], len: usize) -> Self {
        let (header, bytes) = bytes.split_first_chunk().unwrap_or((&[0; 2], &[]));
        Self { len, header: u16::from_le_bytes(*header).into(), bytes }
    }

    #[inline(always)]
    fn field(&self, index: u32) -> u32 {
        self.header >> (index * FIELD_BITS) & ((1 << FIELD_BITS) - 1)
    }

    #[inline(always)]
    fn planes(&self) -> u32 {
        self.field(1)
    }

    #[inline(always)]
    fn plane_at(&self, plane: u32) -> usize {
        plane as usize * self.len.div_ceil(8)
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        2 + self.plane_at(self.planes()) + (self.len * self.field(0) as usize).div_ceil(8)
    }

    #[inline(always)]
    pub fn docs(&self, DocId(first_possible): DocId, out: &mut [DocId; BLOCK]) {
        let out: &mut [u32; BLOCK] = bytemuck::cast_mut(out);
        let (width, gaps) =
            (self.field(0), self.bytes.get(self.plane_at(self.planes())..).unwrap_or_default());
        if self.len == BLOCK && gaps.len() >= BitPacker4x::compressed_block_size(width as u8) {
            BitPacker4x::new().decompress_strictly_sorted(
                first_possible.checked_sub(1),
                gaps,
                out,
                width as u8,
            );
            return;
        }
        let mut next = first_possible;
        for (at, doc) in out[..self.len].iter_mut().enumerate() {
            *doc = next.wrapping_add(bits::get(gaps, width, at) as u32);
            next = doc.wrapping_add(1);
        }
    }

    /// Entries past the block's length are arbitrary.
    #[inline(always)]
    pub fn freqs(&self, out: &mut [u32; BLOCK]) {
        for (half, freqs) in out.as_chunks_mut::<64>().0.iter_mut().take(self.len.div_ceil(64)).enumerate() {
            let words = (0..self.planes()).rev();
            join_planes(words.map(|plane| bits::word_at(self.bytes, self.plane_at(plane) + 8 * half)), freqs);
        }
    }

    #[inline(always)]
    pub fn freq(&self, index: usize) -> u32 {
        let quick =
            self.freq_in::<USUAL_PLANES>(index).or_else(|| self.freq_in::<{ 2 * USUAL_PLANES }>(index));
        if let Some(freq) = quick {
            return freq;
        }
        let bit = |plane| {
            u32::from(self.bytes.get(self.plane_at(plane) + index / 8).unwrap_or(&0) >> (index % 8) & 1)
        };
        (0..self.planes()).fold(1, |freq, plane| freq + (bit(plane) << plane))
    }

    /// For a full block of up to this many planes. Reading some that it lacks costs less than a loop whose end cannot be
    /// foreseen.
    #[inline(always)]
    fn freq_in<const PLANES: usize>(&self, index: usize) -> Option<u32> {
        let fits = self.len == BLOCK && self.planes() as usize <= PLANES;
        let planes = self.bytes.as_chunks::<16>().0.first_chunk::<PLANES>().filter(|_| fits)?;
        let own_bit = |plane: &[u8; 16]| u32::from(plane[index / 8 % 16]) & 1 << (index % 8);
        let digits = planes.iter().rev().fold(0, |digits, plane| 2 * digits + own_bit(plane));
        Some(1 + (digits >> (index % 8) & ((1 << self.planes()) - 1)))
    }

    /// One bit for each posting whose frequency is above `freq`: a comparison of all 128, a plane at a time.
    #[inline(always)]
    pub fn more_frequent_than(&self, freq: u32) -> u128 {
        if freq >> self.planes() > 0 {
            return 0;
        }
        let compare = |at_least: u128, plane: u32| {
            let word = u128::from_le_bytes(bits::load(self.bytes, self.plane_at(plane)));
            if freq >> plane & 1 == 1 { at_least & word } else { at_least | word }
        };
        (0..self.planes()).fold(u128::MAX, compare) & !u128::MAX.unbounded_shl(self.len as u32)
    }

    /// Its first or second 64 postings. Its positions are at `offset` in the term's bytes.
    #[inline(always)]
    pub fn half(&self, offset: usize, is_second: bool) -> HalfBlock<'a> {
        HalfBlock::new(self.bytes, self.plane_at(1), self.planes() as usize, is_second)
            .at(offset, self.field(2))
    }

    #[inline(always)]
    pub fn append_position_gaps(&self, bytes: &[u8], count: usize, out: &mut Vec<u32>) -> bool {
        let (start, fits) = (out.len(), count <= bytes.len() * 8);
        if fits {
            out.resize(start + count, 0);
            bits::unpack(bytes, self.field(2), &mut out[start..], |gap| gap as u32);
        }
        fits
    }
}

/// The first 128 documents from `first_possible` on.
#[inline(always)]
pub(super) fn docs_of_bitmap(bitmap: StoredDocSet, first_possible: DocId, out: &mut [DocId; BLOCK]) {
    let start = first_possible.round_down(64);
    let (head, rest) = (bitmap.word(start.index() / 64) & u64::MAX << (first_possible - start), start + 64);
    let mut found = [0; BLOCK + 63];
    let len = write_ones([head].into_iter(), start.0, &mut found);
    write_ones(bitmap.words_from(rest), rest.0, &mut found[len..]);
    out.copy_from_slice(bytemuck::cast_slice(&found[..BLOCK]));
}
