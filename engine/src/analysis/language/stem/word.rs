//! What stemmers do to a word: look at its end, and change it.
//!
//! A list of suffixes is one string with spaces between them. Lengths count characters.

/// In a word longer than so many characters, the first of these suffixes that it has becomes that text.
pub(crate) type Rule = (usize, &'static str, &'static str);

pub(super) trait Word {
    fn longer_than(&self, length: usize) -> bool;

    /// The first of `suffixes` that the word ends with.
    fn ending(&self, suffixes: &'static str) -> Option<&'static str>;

    fn ends_in(&self, suffixes: &'static str) -> bool {
        self.ending(suffixes).is_some()
    }

    /// Whether the last character is one of `letters`.
    fn ends_in_letter(&self, letters: &str) -> bool;

    /// Whether the last two characters are the same.
    fn ends_doubled(&self) -> bool;

    fn is_among(&self, words: &str) -> bool;
}

impl Word for str {
    fn longer_than(&self, length: usize) -> bool {
        self.len() > length && self.chars().nth(length).is_some()
    }

    fn ending(&self, suffixes: &'static str) -> Option<&'static str> {
        endings(self, suffixes).next()
    }

    fn ends_in_letter(&self, letters: &str) -> bool {
        self.ends_with(|last| letters.contains(last))
    }

    fn ends_doubled(&self) -> bool {
        let mut backwards = self.chars().rev();
        backwards.next().is_some_and(|last| backwards.next() == Some(last))
    }

    fn is_among(&self, words: &str) -> bool {
        words.split_ascii_whitespace().any(|word| word == self)
    }
}

/// Those of `suffixes` that `word` ends with.
pub(super) fn endings(word: &str, suffixes: &'static str) -> impl Iterator<Item = &'static str> {
    let last = word.bytes().next_back();
    // Most suffixes fail at the last byte, which is cheaper than a comparison of strings.
    suffixes.split_ascii_whitespace().filter(move |s| s.bytes().next_back() == last && word.ends_with(s))
}

pub(crate) trait Edit {
    /// Applies the first rule that fits, and tells whether one did.
    fn apply(&mut self, rules: &[Rule]) -> bool {
        rules.iter().any(|&rule| self.apply_if(rule, |_| true))
    }

    /// Applies the rule with the first of its suffixes before which there is a stem that `fits`.
    fn apply_if(&mut self, rule: Rule, fits: impl Fn(&str) -> bool) -> bool;

    /// Removes the first of `suffixes` that leaves at least `least` characters.
    fn strip_leaving(&mut self, least: usize, suffixes: &'static str) -> bool {
        self.apply_if((0, suffixes, ""), |stem| stem.longer_than(least - 1))
    }

    /// Replaces `suffix`, which the word must end with.
    fn swap(&mut self, suffix: &str, replacement: &str);

    /// Replaces each character of `from` by the one at its place in `to`.
    fn translate(&mut self, from: &str, to: &str);

    /// Shortens each run of one character to a single one, if the character is `chosen`.
    fn squeeze(&mut self, chosen: impl Fn(char) -> bool);
}

impl Edit for String {
    fn apply_if(&mut self, (length, suffixes, replacement): Rule, fits: impl Fn(&str) -> bool) -> bool {
        let found = endings(self, suffixes)
            .find(|suffix| self.longer_than(length) && fits(&self[..self.len() - suffix.len()]));
        found.inspect(|suffix| self.swap(suffix, replacement)).is_some()
    }

    fn swap(&mut self, suffix: &str, replacement: &str) {
        self.truncate(self.len() - suffix.len());
        self.push_str(replacement);
    }

    fn translate(&mut self, from: &str, to: &str) {
        if self.is_ascii() && !from.bytes().any(|byte| byte.is_ascii()) {
            return;
        }
        let translated = |c| from.chars().zip(to.chars()).find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
        *self = self.chars().map(translated).collect();
    }

    fn squeeze(&mut self, chosen: impl Fn(char) -> bool) {
        let mut previous = None;
        self.retain(|c| previous.replace(c) != Some(c) || !chosen(c));
    }
}
