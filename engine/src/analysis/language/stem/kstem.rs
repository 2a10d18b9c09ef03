//! Robert Krovetz's stemmer for English ("Viewing morphology as an inference process", 1993).
//!
//! It undoes one kind of ending after another, and stops as soon as the result is in its dictionary.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::word::{Edit, Word};

/// Each headword, and its root where that is another word.
static DICTIONARY: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let entries = include_str!("data/kstem.txt").lines().filter(|line| !line.starts_with('#'));
    entries.map(|entry| entry.split_once(' ').unwrap_or((entry, ""))).collect()
});

/// In place of a root: `aided` is not a form of `aide`, although `aides` is.
const NOT_A_VERB: &str = "!";

/// Each step tells whether it has reached a headword.
#[rustfmt::skip]
const STEPS: &[fn(&mut String) -> bool] =
    &[plural, past, participle, ity, ness, ion, agent, ly, al, ive, ize, ment, ble, ism, ic, ncy, nce];

pub(super) fn stem(word: &mut String) {
    if !(3..50).contains(&word.len()) || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return;
    }
    if (is_known(word) || STEPS.iter().any(|step| step(word)))
        && let Some(&root) = DICTIONARY.get(word.as_str())
        && !["", NOT_A_VERB].contains(&root)
    {
        word.replace_range(.., root);
    }
}

fn is_known(word: &str) -> bool {
    DICTIONARY.contains_key(word)
}

/// What comes before `suffix`, if anything does.
fn before<'a>(word: &'a str, suffix: &str) -> Option<&'a str> {
    word.strip_suffix(suffix).filter(|stem| !stem.is_empty())
}

fn has(word: &str, suffix: &str) -> bool {
    before(word, suffix).is_some()
}

/// Replaces `suffix` by the first of `endings` that makes a headword.
fn attempt(word: &mut String, suffix: &'static str, endings: &[&str]) -> bool {
    has(word, suffix) && endings.iter().any(|ending| attempt_at(word, word.len() - suffix.len(), ending))
}

fn attempt_at(word: &mut String, stem_length: usize, ending: &str) -> bool {
    let candidate = [&word[..stem_length], ending].concat();
    let known = is_known(&candidate);
    if known {
        *word = candidate;
    }
    known
}

/// Removes `suffix` and one of two equal consonants before it, if that makes a headword.
fn attempt_undoubled(word: &mut String, suffix: &str) -> bool {
    before(word, suffix).is_some_and(ends_in_double_consonant)
        && attempt_at(word, word.len() - suffix.len() - 1, "")
}

/// Replaces `suffix`, which the word has, whether or not that makes a headword.
fn settle(word: &mut String, suffix: &str, ending: &str) -> bool {
    word.swap(suffix, ending);
    is_known(word)
}

/// For each letter, whether it is a consonant. `y` is one at the start and after a vowel.
fn consonants(word: &str) -> impl Iterator<Item = bool> {
    word.bytes().scan(false, |consonant, letter| {
        *consonant = !b"aeiou".contains(&letter) && (letter != b'y' || !*consonant);
        Some(*consonant)
    })
}

fn ends_in_double_consonant(word: &str) -> bool {
    word.ends_doubled() && consonants(word).last() == Some(true)
}

fn plural(word: &mut String) -> bool {
    if has(word, "ies") {
        attempt(word, "s", &[""]) || settle(word, "ies", "y")
    } else if let Some(stem) = before(word, "es") {
        // `crosses` is seldom the plural of `crosse`.
        let prefers_e = stem.len() > 1 && !stem.ends_with("ss");
        prefers_e && attempt(word, "s", &[""]) || attempt(word, "es", &[""]) || settle(word, "s", "")
    } else {
        word.len() > 3 && word.ends_with('s') && !word.ends_in("ss ous") && settle(word, "s", "")
    }
}

fn past(word: &mut String) -> bool {
    if word.len() <= 4 {
        false
    } else if has(word, "ied") {
        attempt(word, "d", &[""]) || settle(word, "ied", "y")
    } else {
        verb(word, "ed", |stem| if stem.starts_with("un") { "ed" } else { "e" })
    }
}

fn participle(word: &mut String) -> bool {
    let ends_in_two_consonants = |stem: &str| consonants(stem).skip(stem.len() - 2).all(|is| is);
    word.len() > 5 && verb(word, "ing", |stem| if ends_in_two_consonants(stem) { "" } else { "e" })
}

/// Removes a verb's `suffix`. The stem of an unknown verb gets the ending that `guess` gives it.
fn verb(word: &mut String, suffix: &'static str, guess: impl Fn(&str) -> &'static str) -> bool {
    // A stem without a vowel is an acronym.
    let Some(stem) = before(word, suffix).filter(|stem| consonants(stem).any(|is| !is)) else { return false };
    let ending = if ends_in_double_consonant(stem) { "" } else { guess(stem) };
    if DICTIONARY.get([stem, "e"].concat().as_str()).is_some_and(|&root| root != NOT_A_VERB) {
        return settle(word, suffix, "e");
    }
    let known = attempt(word, suffix, &[""]) || attempt_undoubled(word, suffix);
    if !known {
        word.swap(suffix, ending);
    }
    known
}

fn ity(word: &mut String) -> bool {
    if !has(word, "ity") {
        return false;
    }
    attempt(word, "ity", &["", "e"])
        || word.apply(&[(0, "ility", "le"), (0, "ivity", "ive"), (0, "ity", "")]) && is_known(word)
}

fn ness(word: &mut String) -> bool {
    word.apply(&[(4, "iness", "y"), (4, "ness", "")]) && is_known(word)
}

fn ion(word: &mut String) -> bool {
    if has(word, "ization") {
        return settle(word, "ation", "e");
    }
    attempt(word, "ition", &["e"])
        || attempt(word, "ation", &["ate", "e", ""])
        || attempt(word, "ication", &["y"])
        || attempt(word, "ion", &["e", ""])
}

fn agent(word: &mut String) -> bool {
    if has(word, "izer") {
        return settle(word, "r", "");
    }
    let Some(suffix) = word.ending("er or").filter(|suffix| has(word, suffix)) else { return false };
    let stem_length = word.len() - suffix.len();
    let last = word.as_bytes()[stem_length - 1];
    attempt_undoubled(word, suffix)
        || last == b'i' && attempt_at(word, stem_length - 1, "y")
        || last == b'e' && attempt_at(word, stem_length - 1, "")
        || attempt(word, suffix, &[if last == b'i' { "e" } else { &suffix[..1] }, "", "e"])
}

fn ly(word: &mut String) -> bool {
    if !has(word, "ly") {
        return false;
    }
    let known = attempt(word, "ly", &["le", ""]) || attempt(word, "ily", &["y"]);
    if !known {
        word.apply(&[(0, "ably", "able"), (0, "ly", "")]);
    }
    known
}

fn al(word: &mut String) -> bool {
    if word.len() < 4 || !has(word, "al") {
        return false;
    }
    if attempt(word, "al", &[""]) || attempt_undoubled(word, "al") || attempt(word, "al", &["e", "um"]) {
        true
    } else if word.ends_with("ical") {
        attempt(word, "ical", &["", "y"]) || settle(word, "al", "")
    } else {
        attempt(word, "ial", &[""])
    }
}

fn ive(word: &mut String) -> bool {
    attempt(word, "ive", &["", "e"]) || attempt(word, "ative", &["e", ""]) || attempt(word, "ive", &["ion"])
}

fn ize(word: &mut String) -> bool {
    attempt(word, "ize", &[""]) || attempt_undoubled(word, "ize") || attempt(word, "ize", &["e"])
}

fn ment(word: &mut String) -> bool {
    attempt(word, "ment", &[""])
}

fn ble(word: &mut String) -> bool {
    word.ending("able ible").is_some_and(|suffix| {
        attempt(word, suffix, &[""])
            || attempt_undoubled(word, suffix)
            || attempt(word, suffix, &["e", "ate"])
    })
}

fn ism(word: &mut String) -> bool {
    has(word, "ism") && settle(word, "ism", "")
}

fn ic(word: &mut String) -> bool {
    attempt(word, "ic", &["ical", "y", "e", ""])
}

fn ncy(word: &mut String) -> bool {
    word.ends_in("ency ancy") && (attempt(word, "cy", &["t"]) || settle(word, "cy", "ce"))
}

fn nce(word: &mut String) -> bool {
    word.ending("ence ance").is_some_and(|suffix| attempt(word, suffix, &["e", ""]))
}
