//! English: two stemmers for plurals, and Snowball's, which is known as Porter2.

use super::region::{Region, longest_among};
use super::word::{Edit, Word};

/// Donna Harman's S-stemmer.
pub(super) fn minimal(word: &mut String) {
    if !word.ends_in("us ss") && !word.apply_if((3, "ies", "y"), |stem| !stem.ends_in("a e")) {
        word.apply_if((2, "s", ""), |stem| !stem.ends_in("ie ae oe ee"));
    }
}

/// OpenSearch's refinement of [`minimal`].
pub(super) fn plural(word: &mut String) {
    const KEEP_THEIR_E: &str = "shoes canoes oboes cliches avalanches mustaches moustaches quiches headaches \
        heartaches porsches tranches caches";
    let takes_es = |stem: &str| stem.ends_in("o") || stem.longer_than(2) && stem.ends_in("x sh ss ch");
    let is_done = word.ends_in("us ss")
        || word.apply(&[(4, "ies", "y")])
        || !word.ends_in(KEEP_THEIR_E) && word.apply_if((3, "es", ""), takes_es);
    if !is_done {
        word.apply(&[(2, "s", "")]);
    }
}

/// A `y` that is a consonant is written `Y` while the word is stemmed.
const VOWELS: &str = "aeiouy";

#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("skis", "ski"), ("skies", "sky"), ("dying", "die"), ("lying", "lie"), ("tying", "tie"), ("idly", "idl"),
    ("gently", "gentl"), ("ugly", "ugli"), ("early", "earli"), ("only", "onli"), ("singly", "singl"),
];

#[rustfmt::skip]
const DOUBLE_SUFFIXES: &[(&str, &str)] = &[
    ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("abli", "able"), ("entli", "ent"),
    ("izer ization", "ize"), ("ational ation ator", "ate"), ("alism aliti alli", "al"), ("fulness fulli", "ful"),
    ("ousli ousness", "ous"), ("iveness iviti", "ive"), ("biliti bli", "ble"), ("ogi", "og"), ("lessli", "less"),
    ("li", ""),
];

#[rustfmt::skip]
const DERIVATIONS: &[(&str, &str)] = &[
    ("tional", "tion"), ("ational", "ate"), ("alize", "al"), ("icate iciti ical", "ic"), ("ful ness ative", ""),
];

const ENDINGS: &str = "al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize ion";

pub(super) fn snowball(word: &mut String) {
    if let Some((_, stem)) = IRREGULAR.iter().find(|(form, _)| form == word) {
        return word.replace_range(.., stem);
    }
    if !word.longer_than(2) || word.is_among("sky news howe atlas cosmos bias andes") {
        return;
    }
    if word.starts_with('\'') {
        word.remove(0);
    }
    let has_marks = mark_consonant_y(word);
    let prefix = ["gener", "commun", "arsen"].into_iter().find(|prefix| word.starts_with(prefix));
    let r1 = prefix.map_or_else(|| Region::WHOLE.next(word, VOWELS), |prefix| Region(prefix.len()));
    let r2 = r1.next(word, VOWELS);
    remove_plural(word);
    if !word.is_among("inning outing canning herring earring proceed exceed succeed") {
        remove_tense(word, r1);
        word.apply_if((2, "y Y", "i"), |stem| !stem.ends_in_letter(VOWELS));
        remove_derivations(word, r1, r2);
    }
    if has_marks {
        word.translate("Y", "y");
    }
}

fn mark_consonant_y(word: &mut String) -> bool {
    let mut has_marks = false;
    for at in 0..word.len() {
        if word.as_bytes()[at] == b'y' && (at == 0 || word[..at].ends_in_letter(VOWELS)) {
            word.replace_range(at..=at, "Y");
            has_marks = true;
        }
    }
    has_marks
}

fn remove_plural(word: &mut String) {
    word.apply(&[(0, "'s' 's '", "")]);
    if !word.apply(&[(0, "sses", "ss"), (4, "ied ies", "i"), (0, "ied ies", "ie")]) && !word.ends_in("us ss")
    {
        word.apply_if((0, "s", ""), |stem| stem.chars().rev().skip(1).any(|c| VOWELS.contains(c)));
    }
}

fn remove_tense(word: &mut String, r1: Region) {
    if let Some(suffix) = word.ending("eedly eed") {
        r1.replace(word, suffix, "ee");
    } else if word.apply_if((0, "ed edly ing ingly", ""), |stem| stem.contains(|c| VOWELS.contains(c))) {
        if word.ends_in("bb dd ff gg mm nn pp rr tt") {
            let is_like_add = word.len() == 3 && word.starts_with(['a', 'e', 'o']);
            if !is_like_add {
                word.pop();
            }
        } else if word.ends_in("at bl iz") || word.len() == r1.0 && ends_in_short_syllable(word) {
            word.push('e');
        }
    }
}

fn remove_derivations(word: &mut String, r1: Region, r2: Region) {
    if let Some((suffix, replacement)) = longest_among(word, DOUBLE_SUFFIXES) {
        let stem = &word[..word.len() - suffix.len()];
        let fits = match suffix {
            "ogi" => stem.ends_with('l'),
            "li" => stem.ends_in_letter("cdeghkmnrt"),
            _ => true,
        };
        if fits {
            r1.replace(word, suffix, replacement);
        }
    }
    if let Some((suffix, replacement)) = longest_among(word, DERIVATIONS) {
        let region = if suffix == "ative" { r2 } else { r1 };
        region.replace(word, suffix, replacement);
    }
    if let Some(suffix) = Region::WHOLE.longest(word, ENDINGS) {
        r2.remove_if(word, suffix, |stem| suffix != "ion" || stem.ends_in("s t"));
    }
    if !r2.remove(word, "e") && !r1.remove_if(word, "e", |stem| !ends_in_short_syllable(stem)) {
        r2.remove_if(word, "l", |stem| stem.ends_with('l'));
    }
}

fn ends_in_short_syllable(word: &str) -> bool {
    let mut vowels = word.chars().rev().map(|c| VOWELS.contains(c));
    match [vowels.next(), vowels.next(), vowels.next()] {
        [Some(false), Some(true), Some(false)] => !word.ends_in_letter("wxY"),
        [Some(false), Some(true), None] => true,
        _ => false,
    }
}
