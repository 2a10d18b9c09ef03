//! A light form of Karlis Kreslins's stemmer for Latvian.

use super::word::{Edit, Rule, Word, endings};

/// Endings, for words with more than so many vowels.
const ENDINGS: &[(usize, &str)] = &[
    (3, "ajiem ajai"),
    (2, "ajam ajām ajos ajās iem ajā ais ai ei"),
    (1, "ām am ēm īm im um us as ās es os ij īs ēs is ie u a i e ā ē ī ū o"),
    (0, "s š"),
];

/// Undoes what some endings do to the consonants before them.
#[rustfmt::skip]
const HARDENINGS: &[Rule] = &[
    (0, "pj", "p"), (0, "bj", "b"), (0, "mj", "m"), (0, "vj", "v"), (0, "šņ", "sn"), (0, "žņ", "zn"),
    (0, "šļ", "sl"), (0, "žļ", "zl"), (0, "ļņ", "ln"), (0, "ļļ", "ll"), (0, "č", "c"), (0, "ļ", "l"), (0, "ņ", "n"),
];

pub(super) fn stem(word: &mut String) {
    let vowels = word.chars().filter(|&c| "aeiouāīēū".contains(c)).count();
    let groups = ENDINGS.iter().filter(|(least, _)| vowels > *least);
    let found = groups
        .flat_map(|(_, group)| endings(word, group))
        .find(|ending| word.longer_than(ending.chars().count() + 2));
    let Some(ending) = found else { return };
    word.swap(ending, "");
    let is_hardened =
        ending.starts_with('u') && ending != "um" && word.apply(&[(0, "kš", "kst"), (0, "ņņ", "nn")]);
    if !is_hardened && ending.is_among("iem us os u a i") {
        word.apply(HARDENINGS);
    }
}
