//! Jacques Savoy's light stemmer for Hungarian.

use super::word::{Edit, Word};

pub(super) fn light(word: &mut String) {
    word.translate("áëéíóőõöúűũûü", "aeeioooouuuuu");
    remove_case(word);
    remove_possessive(word);
    word.apply(&[(4, "ak ok ek", ""), (3, "k", "")]);
    word.apply(&[(3, "a e i o", "")]);
}

fn after_vowel(stem: &str) -> bool {
    stem.ends_in_letter("aeiouy")
}

fn after_consonant(stem: &str) -> bool {
    !after_vowel(stem)
}

fn remove_case(word: &mut String) -> bool {
    // Some endings double the consonant before them.
    let remove_with_double = |word: &mut String, rule| {
        word.apply_if(rule, |stem| after_consonant(stem) && stem.ends_doubled()) && word.pop().is_some()
    };
    word.apply(&[(6, "kent", ""), (5, "nak nek val vel ert rol ban ben bol nal nel hoz hez tol", "")])
        || remove_with_double(word, (5, "al el", ""))
        || word.apply(&[(4, "at et ot va ve ra re ba be ul ig", "")])
        || word.apply_if((4, "on en", ""), after_consonant)
        || word.apply(&[(4, "t n", "")])
        || remove_with_double(word, (4, "a e", ""))
}

fn remove_possessive(word: &mut String) -> bool {
    word.apply_if((6, "atok otok etek", ""), after_consonant)
        || word.apply(&[(6, "itek itok", "")])
        || word.apply_if((5, "unk tok tek", ""), after_consonant)
        || word.apply_if((5, "juk", ""), after_vowel)
        || word.apply(&[(5, "ink", "")])
        || word.apply_if((4, "am em om ad ed od uk", ""), after_consonant)
        || word.apply_if((4, "nk ja je", ""), after_vowel)
        || word.apply(&[(4, "im id ik", ""), (3, "i", "")])
        || word.apply_if((3, "a e", ""), after_consonant)
        || word.apply_if((3, "m d", ""), after_vowel)
}
