//! Snowball's regions: the ends of a word, within which a suffix must lie to be removed.

use super::word::{Edit, endings};

/// The part of a word from this byte on.
#[derive(Clone, Copy)]
pub(super) struct Region(pub usize);

impl Region {
    pub const WHOLE: Self = Self(0);

    /// What follows the first consonant after a vowel in this region. Of the whole word that is R1; of R1, R2.
    pub fn next(self, word: &str, vowels: &str) -> Self {
        self.past(word, |c| vowels.contains(c)).past(word, |c| !vowels.contains(c))
    }

    /// What follows the first character in this region that is `wanted`.
    pub fn past(self, word: &str, wanted: impl Fn(char) -> bool) -> Self {
        let found = word[self.0..].char_indices().find(|&(_, c)| wanted(c));
        Self(found.map_or(word.len(), |(at, c)| self.0 + at + c.len_utf8()))
    }

    /// What follows so many characters.
    pub fn after(word: &str, characters: usize) -> Self {
        Self(word.char_indices().nth(characters).map_or(word.len(), |(at, _)| at))
    }

    /// R1 as the Germanic languages have it: never within the first three letters.
    pub fn germanic(word: &str, vowels: &str) -> Self {
        Self(Self::WHOLE.next(word, vowels).0.max(Self::after(word, 3).0))
    }

    pub fn of(self, word: &str) -> &str {
        word.get(self.0..).unwrap_or_default()
    }

    /// The longest of `suffixes` that lies within the region.
    pub fn longest(self, word: &str, suffixes: &'static str) -> Option<&'static str> {
        endings(self.of(word), suffixes).max_by_key(|suffix| suffix.len())
    }

    /// Replaces the longest of `suffixes` within the region.
    pub fn replace(self, word: &mut String, suffixes: &'static str, replacement: &str) -> bool {
        self.longest(word, suffixes).inspect(|suffix| word.swap(suffix, replacement)).is_some()
    }

    pub fn remove(self, word: &mut String, suffixes: &'static str) -> bool {
        self.replace(word, suffixes, "")
    }

    /// Removes the longest of `suffixes` within the region, if the stem before it `fits`.
    pub fn remove_if(self, word: &mut String, suffixes: &'static str, fits: impl Fn(&str) -> bool) -> bool {
        self.longest(word, suffixes).is_some_and(|suffix| word.apply_if((0, suffix, ""), fits))
    }
}

/// Of groups of suffixes, the longest suffix that the word has, and what goes with its group.
pub(super) fn longest_among<T: Copy>(word: &str, groups: &[(&'static str, T)]) -> Option<(&'static str, T)> {
    let found = groups.iter().filter_map(|&(group, with)| Some((Region::WHOLE.longest(word, group)?, with)));
    found.max_by_key(|(suffix, _)| suffix.len())
}
