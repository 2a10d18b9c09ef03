//! Martin Porter's stemmer for English ("An algorithm for suffix stripping", 1980). Steps have his numbers.
//!
//! Like Lucene's, it has the author's later changes: `bli`, `logi`, and words of two letters left alone.

/// Suffixes and what replaces them. Where one ends another, the longer comes first.
type Rules = &'static [(&'static str, &'static str)];

const PLURALS: Rules = &[("sses", "ss"), ("ies", "i"), ("ss", "ss"), ("s", "")];

#[rustfmt::skip]
const DOUBLE_SUFFIXES: Rules = &[
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("bli", "ble"), ("alli", "al"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"), ("ization", "ize"),
    ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"), ("fulness", "ful"),
    ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"), ("logi", "log"),
];

#[rustfmt::skip]
const DERIVATIONS: Rules = &[
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""), ("ness", ""),
];

#[rustfmt::skip]
const ENDINGS: Rules = &[
    ("al", ""), ("ance", ""), ("ence", ""), ("er", ""), ("ic", ""), ("able", ""), ("ible", ""), ("ant", ""),
    ("ement", ""), ("ment", ""), ("ent", ""), ("ou", ""), ("ism", ""), ("ate", ""), ("iti", ""), ("ous", ""),
    ("ive", ""), ("ize", ""),
];

#[derive(Default)]
pub(super) struct Stemmer {
    word: Vec<char>,
}

impl Stemmer {
    /// Writes the stem of a lowercase `term` to `out` and returns true, unless the term is to be left alone.
    pub fn stem(&mut self, term: &str, out: &mut String) -> bool {
        self.word.clear();
        self.word.extend(term.chars());
        if self.word.len() <= 2 {
            return false;
        }
        self.replace(PLURALS, 0);
        self.step_1b();
        if self.before("y").is_some_and(has_vowel) {
            self.set_suffix(1, "i");
        }
        self.replace(DOUBLE_SUFFIXES, 1);
        self.replace(DERIVATIONS, 1);
        self.step_4();
        self.step_5();
        out.extend(&self.word);
        true
    }

    /// Removes `-ed` and `-ing`, and repairs what is left.
    fn step_1b(&mut self) {
        if self.replace(&[("eed", "ee")], 1) {
            return;
        }
        let Some(stem) = self.before("ed").or(self.before("ing")).filter(|stem| has_vowel(stem)) else {
            return;
        };
        self.word.truncate(stem.len());
        if self.ends_in_doubled_consonant() {
            self.word.pop();
        } else if ["at", "bl", "iz"].iter().any(|suffix| self.before(suffix).is_some())
            || measure(&self.word) == 1 && ends_in_short_syllable(&self.word)
        {
            self.word.push('e');
        }
    }

    fn ends_in_doubled_consonant(&self) -> bool {
        let [.., first, second] = self.word[..] else { return false };
        first == second && !"lsz".contains(second) && vowels(&self.word).last() == Some(false)
    }

    fn step_4(&mut self) {
        match self.before("ion") {
            Some(stem @ [.., 's' | 't']) if measure(stem) > 1 => self.set_suffix(3, ""),
            _ => _ = self.replace(ENDINGS, 2),
        }
    }

    /// Removes a final `e`, and one `l` of two.
    fn step_5(&mut self) {
        if let Some(stem) = self.before("e")
            && measure(stem) > usize::from(ends_in_short_syllable(stem))
        {
            self.word.pop();
        }
        if self.before("ll").is_some() && measure(&self.word) > 1 {
            self.word.pop();
        }
    }

    /// Applies the first rule whose suffix the word has, if the stem's measure allows. True if it has one.
    fn replace(&mut self, rules: Rules, least_measure: usize) -> bool {
        for (suffix, replacement) in rules {
            if let Some(stem) = self.before(suffix) {
                if measure(stem) >= least_measure {
                    self.set_suffix(suffix.len(), replacement);
                }
                return true;
            }
        }
        false
    }

    /// The word without `suffix`, if it ends so.
    fn before(&self, suffix: &str) -> Option<&[char]> {
        let (stem, end) = self.word.split_at(self.word.len().checked_sub(suffix.len())?);
        end.iter().rev().zip(suffix.bytes().rev()).all(|(&c, byte)| c == char::from(byte)).then_some(stem)
    }

    fn set_suffix(&mut self, old_length: usize, new: &str) {
        self.word.truncate(self.word.len() - old_length);
        self.word.extend(new.chars());
    }
}

/// For each letter, whether it is a vowel. `y` is one after a consonant.
fn vowels(word: &[char]) -> impl Iterator<Item = bool> {
    word.iter().scan(true, |vowel, c| {
        *vowel = matches!(c, 'a' | 'e' | 'i' | 'o' | 'u') || *c == 'y' && !*vowel;
        Some(*vowel)
    })
}

fn has_vowel(word: &[char]) -> bool {
    vowels(word).any(|vowel| vowel)
}

/// How often a consonant follows a vowel.
fn measure(word: &[char]) -> usize {
    let mut previous = false;
    vowels(word).filter(|&vowel| std::mem::replace(&mut previous, vowel) && !vowel).count()
}

/// Consonant, vowel, consonant, as in `hop`; but not `w`, `x` or `y` last.
fn ends_in_short_syllable(word: &[char]) -> bool {
    matches!(word, [.., _, _, last] if !"wxy".contains(*last))
        && vowels(word).skip(word.len() - 3).eq([false, true, false])
}
