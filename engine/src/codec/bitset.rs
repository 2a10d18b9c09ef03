//! Sets of small numbers, one bit each.

use std::ops::Range;

/// A set that owns its words. Numbers past its size are never in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
}

impl BitSet {
    pub fn new(size: u32) -> Self {
        Self { words: vec![0; size.div_ceil(64) as usize] }
    }

    #[inline(always)]
    pub fn insert(&mut self, number: u32) {
        if let Some(word) = self.words.get_mut(number as usize / 64) {
            *word |= 1 << (number % 64);
        }
    }

    #[inline(always)]
    pub fn contains(&self, number: u32) -> bool {
        self.words.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    pub fn count(&self) -> u32 {
        count(&self.words)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.words.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| ones(word, first))
    }
}

/// A set in a file: little-endian words. The default is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StoredBits<'a>(pub &'a [[u8; 8]]);

impl<'a> StoredBits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.0.get(index).map_or(0, |word| u64::from_le_bytes(*word))
    }

    #[inline(always)]
    pub fn contains(&self, number: u32) -> bool {
        self.word(number as usize / 64) >> (number % 64) & 1 == 1
    }

    /// The words from the one that holds `number` on.
    #[inline(always)]
    pub fn words_from(&self, number: u32) -> impl Iterator<Item = u64> + use<'a> {
        self.0.get(number as usize / 64..).unwrap_or_default().iter().map(|word| u64::from_le_bytes(*word))
    }

    pub fn count_in(&self, range: Range<u32>) -> u32 {
        let firsts = (range.start & !63..range.end).step_by(64);
        let words = self.words_from(range.start).zip(firsts);
        words.map(|(word, first)| (word & within(first, &range)).count_ones()).sum()
    }
}

/// The bits of the word that begins at `first` whose numbers are in `range`.
#[inline(always)]
pub(crate) fn within(first: u32, range: &Range<u32>) -> u64 {
    let from = |number: u32| u64::MAX.unbounded_shl(number.saturating_sub(first));
    from(range.start) & !from(range.end)
}

/// The numbers in a word whose lowest bit stands for `first`.
#[inline(always)]
pub(crate) fn ones(mut word: u64, first: u32) -> impl Iterator<Item = u32> {
    (0..word.count_ones()).map(move |_| {
        let number = first.wrapping_add(word.trailing_zeros());
        word &= word.wrapping_sub(1);
        number
    })
}

/// Appends the numbers in `words`, whose lowest bit stands for `first`.
#[inline(always)]
pub(crate) fn append_ones(words: &[u64], first: u32, out: &mut Vec<u32>) {
    for (index, &word) in words.iter().enumerate() {
        if word != 0 {
            out.extend(ones(word, first.wrapping_add(index as u32 * 64)));
        }
    }
}

pub(crate) fn count(words: &[u64]) -> u32 {
    crate::simd::dispatch(
        #[inline(always)]
        || words.iter().map(|word| word.count_ones()).sum(),
    )
}
