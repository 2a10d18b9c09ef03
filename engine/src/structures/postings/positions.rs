//! One document's positions of one term, read straight from their packed gaps.

use crate::codec::bits;

/// A sketch reads this many gaps with one load, so none may be wider than [`MAX_SKETCHED_WIDTH`].
const GAPS_PER_LOAD: u32 = 4;
/// Wider gaps are those of long documents, whose sketches would be nearly full.
const MAX_SKETCHED_WIDTH: u32 = 10;
const MAX_SKETCHED: usize = 24;

/// Ascending.
#[derive(Clone, Copy)]
pub(crate) struct Positions<'a> {
    bytes: &'a [u8],
    bit: usize,
    width: u32,
    left: usize,
    last: u32,
}

/// Positions folded into one word.
#[derive(Clone, Copy)]
pub(crate) struct Sketch {
    /// Each position's bit, modulo 64, and perhaps others.
    pub places: u64,
    /// No position is greater. If this is less than 64, `places` are exactly the positions, each once.
    pub last: u32,
}

impl Sketch {
    pub const ANYWHERE: Self = Self { places: u64::MAX, last: u32::MAX };
}

impl<'a> Positions<'a> {
    /// The `count` gaps that follow the first `before`.
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], width: u32, before: usize, count: usize) -> Self {
        Self {
            bytes,
            bit: before.wrapping_mul(width as usize),
            width,
            left: count.min(bytes.len() * 8),
            last: 0,
        }
    }

    /// Whether documents near this one are short enough for a sketch to tell much.
    #[inline(always)]
    pub fn are_worth_sketching(&self) -> bool {
        self.width <= MAX_SKETCHED_WIDTH
    }

    /// Takes no branch that depends on a position, and for most documents none that depends on their number.
    #[inline(always)]
    pub fn sketch(self) -> Sketch {
        if !self.are_worth_sketching() || self.left > MAX_SKETCHED {
            return Sketch::ANYWHERE;
        }
        let (mut sketch, mut bit, mut left) = (Sketch { places: 0, last: 0 }, self.bit, self.left as u32);
        loop {
            // The gaps past the last one read as zero, which repeats its position.
            let mut gaps = bits::from_bit(self.bytes, bit) & bits::mask(left.min(GAPS_PER_LOAD) * self.width);
            for _ in 0..GAPS_PER_LOAD {
                sketch.last += (gaps & bits::mask(self.width)) as u32;
                sketch.places |= 1 << (sketch.last % 64);
                gaps >>= self.width;
            }
            if left <= GAPS_PER_LOAD {
                let has_repeats = sketch.places.count_ones() as usize != self.left;
                return Sketch { last: if has_repeats { u32::MAX } else { sketch.last }, ..sketch };
            }
            (bit, left) = (bit.wrapping_add((GAPS_PER_LOAD * self.width) as usize), left - GAPS_PER_LOAD);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sketch_has_every_position_and_below_64_no_other() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let (width, before, count) = (random.u32(1..13), random.usize(..9), random.usize(1..30));
            let mut bytes = Vec::new();
            bits::pack((0..before + count + 3).map(|_| random.u64(..1 << width)), width, &mut bytes);
            let positions = Positions::new(&bytes, width, before, count);
            let (sketch, places) = (positions.sketch(), positions.fold(0, |all, at| all | 1u64 << (at % 64)));
            assert_eq!(sketch.places & places, places);
            assert!(
                positions.last().unwrap() <= sketch.last && (sketch.last >= 64 || sketch.places == places)
            );
        }
    }
}
