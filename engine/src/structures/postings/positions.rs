//! One document's positions of one term, read straight from their packed gaps.

use std::hint::select_unpredictable;

use super::block::USUAL_PLANES;
use crate::codec::bits::{self, mask, word_at};

/// Four of these gaps fit one load, and their sum fits a lane.
const MAX_LANE_WIDTH: u32 = 13;
const LOW_BITS: u64 = 0x0001_0001_0001_0001;
const HIGH_BITS: u64 = LOW_BITS << 15;

/// 64 postings of a block, whose frequencies have one word in each plane.
#[derive(Clone, Copy, Default)]
pub(super) struct HalfBlock<'a> {
    /// The lowest. Those that the block lacks are zero, so that no branch depends on how many it has.
    words: [u64; USUAL_PLANES],
    /// From its word in the lowest of `count` planes, which are `stride` bytes apart.
    planes: &'a [u8],
    stride: usize,
    count: usize,
    /// How many of the block's positions belong to earlier postings.
    before: usize,
    /// Where the block's positions are, and their width.
    bit: usize,
    width: u32,
}

impl<'a> HalfBlock<'a> {
    #[inline(always)]
    pub fn new(planes: &'a [u8], stride: usize, count: usize, is_second: bool) -> Self {
        let from = |planes: &'a [u8], before| {
            let word = |plane| select_unpredictable(plane < count, word_at(planes, plane * stride), 0);
            Self { words: std::array::from_fn(word), planes, stride, count, before, bit: 0, width: 0 }
        };
        let first = from(planes, 0);
        if is_second { from(planes.get(8..).unwrap_or_default(), first.count_through(63).0) } else { first }
    }

    #[inline(always)]
    pub fn at(self, offset: usize, width: u32) -> Self {
        Self { bit: offset.wrapping_mul(8), width, ..self }
    }

    #[inline(always)]
    pub fn locate(&self, ordinal: u32) -> Located {
        let (through, own) = self.count_through(ordinal % 64);
        let skipped = self.before.wrapping_add(through - own).wrapping_mul(self.width as usize);
        Located { bit: self.bit.wrapping_add(skipped), count: own as u32, width: self.width }
    }

    /// How many positions its postings have, up to and with the one at `place`, and how many that one has.
    #[inline(always)]
    fn count_through(&self, place: u32) -> (usize, usize) {
        let add = |(through, own): (usize, usize), word: u64| {
            let word = word << (63 - place);
            (2 * through + word.count_ones() as usize, 2 * own + usize::from(word.cast_signed() < 0))
        };
        let mut sums = (0, 0);
        for plane in (USUAL_PLANES..self.count).rev() {
            sums = add(sums, word_at(self.planes, plane * self.stride));
        }
        for plane in (0..USUAL_PLANES).rev() {
            sums = add(sums, self.words[plane]);
        }
        // The planes hold each frequency less one.
        (sums.0 + place as usize + 1, sums.1 + 1)
    }
}

/// Where one posting's positions are in its term's bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Located {
    bit: usize,
    count: u32,
    width: u32,
}

impl Located {
    #[inline(always)]
    pub fn positions(self, bytes: &[u8]) -> Positions<'_> {
        let left = (self.count as usize).min(bytes.len() * 8);
        Positions { bytes, bit: self.bit, width: self.width, left, last: 0 }
    }

    #[inline(always)]
    pub(super) fn prefetch(self, bytes: &[u8]) {
        crate::simd::prefetch(bytes.get(self.bit / 8..self.bit / 8 + 1).unwrap_or_default());
    }
}

/// Ascending.
#[derive(Clone, Copy, Default)]
pub(crate) struct Positions<'a> {
    bytes: &'a [u8],
    bit: usize,
    width: u32,
    left: usize,
    last: u32,
}

impl Positions<'_> {
    /// The next four at once. The last one fills the lanes that are left over. `None` if they are too large.
    #[inline(always)]
    pub fn next_four(&mut self) -> Option<Four> {
        let (width, taken) = (Some(self.width).filter(|&width| width <= MAX_LANE_WIDTH)?, self.left.min(4));
        let gaps = bits::from_bit(self.bytes, self.bit) & mask(taken as u32 * width);
        let (pairs, firsts) =
            (gaps & mask(2 * width) | gaps >> (2 * width) << 32, mask(width) * (1 | 1 << 32));
        let lanes = pairs & firsts | (pairs >> width & firsts) << 16;
        // The product has in each lane the sum of those up to it.
        let four = Four((lanes + u64::from(self.last)).wrapping_mul(LOW_BITS));
        (self.bit, self.left) = (self.bit.wrapping_add(taken * width as usize), self.left - taken);
        self.last = four.last();
        (self.last < Four::LIMIT).then_some(four)
    }
}

impl Iterator for Positions<'_> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        self.left = self.left.checked_sub(1)?;
        let gap = bits::from_bit(self.bytes, self.bit) as u32 & ((1 << self.width) - 1);
        (self.bit, self.last) = (self.bit.wrapping_add(self.width as usize), self.last.wrapping_add(gap));
        Some(self.last)
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Positions<'_> {}

/// Four ascending positions in the 16-bit lanes of a word, so that they are compared without a branch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Four(u64);

/// Some lanes of a [`Four`], as their highest bits.
pub(crate) type Lanes = u64;

impl Four {
    /// A position and an offset that are each below this leave the highest bit of their lane free.
    pub const LIMIT: u32 = 1 << 14;
    /// Has no position in common with any other.
    pub const NONE: Self = Self(!HIGH_BITS);

    #[inline(always)]
    pub fn last(self) -> u32 {
        (self.0 >> 48) as u32
    }

    #[inline(always)]
    pub fn plus(self, offset: u32) -> Self {
        Self(self.0 + u64::from(offset) * LOW_BITS)
    }

    /// The lanes whose positions the other has too.
    #[inline(always)]
    pub fn among(self, other: Self) -> Lanes {
        let strangers = [0, 16, 32, 48].map(|bits| self.differing(other.0.rotate_left(bits)));
        !(strangers[0] & strangers[1] & strangers[2] & strangers[3]) & HIGH_BITS
    }

    /// The lanes that do not repeat the position before them.
    #[inline(always)]
    pub fn new_after(self, earlier: Self) -> Lanes {
        self.differing(self.0 << 16 | earlier.0 >> 48) & HIGH_BITS
    }

    /// Any bit of a difference carries into the highest of its lane. The other bits are arbitrary.
    #[inline(always)]
    fn differing(self, lanes: u64) -> u64 {
        (self.0 ^ lanes) + !HIGH_BITS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fours_hold_the_positions_and_find_those_in_common() {
        let mut random = fastrand::Rng::with_seed(3);
        let lanes = |word: u64| [0, 16, 32, 48].map(|bits| u32::from((word >> bits) as u16));
        let mut earlier = Four::NONE;
        for _ in 0..3000 {
            let (width, before, left) = (random.u32(1..16), random.usize(..9), random.usize(1..14));
            let mut bytes = Vec::new();
            bits::pack((0..before + left + 3).map(|_| random.u64(..1 << width)), width, &mut bytes);
            let mut positions =
                Positions { bytes: &bytes, bit: before * width as usize, width, left, last: 0 };
            for chunk in positions.collect::<Vec<_>>().chunks(4) {
                let expected = [0, 1, 2, 3].map(|lane| chunk[lane.min(chunk.len() - 1)]);
                let Some(four) = positions.next_four() else {
                    assert!(width > MAX_LANE_WIDTH || expected[3] >= Four::LIMIT);
                    break;
                };
                assert_eq!(lanes(four.0), expected);
                let shared = expected.map(|position| lanes(earlier.0).contains(&position));
                assert_eq!(lanes(four.among(earlier)).map(|lane| lane > 0), shared);
                earlier = four;
            }
        }
    }
}
