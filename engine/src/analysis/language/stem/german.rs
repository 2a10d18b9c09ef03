//! German: Jacques Savoy's light and minimal stemmers, Snowball's, and Jörg Caumanns's.

use super::region::Region;
use super::word::{Edit, Word};

/// The letters that an inflection's `st` may follow.
const BEFORE_ST: &str = "bdfghklmnt";
const VOWELS: &str = "aeiouyäöü";

pub(super) fn minimal(word: &mut String) {
    if word.longer_than(4) {
        word.translate("äöü", "aou");
        word.apply(&[(6, "nen", ""), (5, "en se es er", ""), (0, "n e s r", "")]);
    }
}

pub(super) fn light(word: &mut String) {
    let takes_st = |stem: &str| stem.ends_in_letter(BEFORE_ST);
    word.translate("äàáâöòóôïìíîüùúû", "aaaaooooiiiiuuuu");
    if !word.strip_leaving(3, "ern em en er es e") {
        word.apply_if((3, "s", ""), takes_st);
    }
    if !word.strip_leaving(3, "est er en") {
        word.apply_if((4, "st", ""), takes_st);
    }
}

pub(super) fn snowball(word: &mut String) {
    respell(word);
    let r1 = Region::germanic(word, VOWELS);
    let r2 = Region::WHOLE.next(word, VOWELS).next(word, VOWELS);
    match Region::WHOLE.longest(word, "em ern er e en es s") {
        Some("em") => _ = r1.remove_if(word, "em", |stem| !stem.ends_with("syst")),
        Some("s") => _ = r1.remove_if(word, "s", |stem| stem.ends_in_letter("bdfghklmnrt")),
        Some(suffix @ ("ern" | "er")) => _ = r1.remove(word, suffix),
        Some(suffix) => _ = r1.remove(word, suffix) && word.apply(&[(0, "niss", "nis")]),
        None => {}
    }
    if !r1.remove(word, "en er est") {
        r1.remove_if(word, "st", |stem| stem.ends_in_letter(BEFORE_ST) && stem.longer_than(3));
    }
    let not_after_e = |stem: &str| !stem.ends_with('e');
    if r2.remove(word, "end ung") {
        r2.remove_if(word, "ig", not_after_e);
    } else if r2.remove(word, "lich heit") {
        r1.remove(word, "er en");
    } else if r2.remove(word, "keit") {
        r2.remove(word, "lich ig");
    } else {
        r2.remove_if(word, "ig ik isch", not_after_e);
    }
    word.translate("UYäöü", "uyaou");
}

/// Writes `u` and `y` between vowels in upper case, as consonants, and gives `ß` and umlauts one spelling.
fn respell(word: &mut String) {
    let mut letters: Vec<char> = word.chars().collect();
    for at in 1..letters.len().saturating_sub(1) {
        if matches!(letters[at], 'u' | 'y')
            && VOWELS.contains(letters[at - 1])
            && VOWELS.contains(letters[at + 1])
        {
            letters[at].make_ascii_uppercase();
        }
    }
    word.clear();
    for letter in letters {
        word.push(letter);
        if matches!(letter, 'e' | 'ß') && !word.ends_with("que") {
            word.apply(&[(0, "ß", "ss"), (0, "ae", "ä"), (0, "oe", "ö"), (0, "ue", "ü")]);
        }
    }
}

/// Groups of letters that [`caumanns`] treats as one, and the signs that stand for them meanwhile.
const GROUPS: [(&str, char); 6] =
    [("sch", '$'), ("ch", '§'), ("ei", '%'), ("ie", '&'), ("ig", '#'), ("st", '!')];
/// Stands for the second of two equal letters.
const REPEAT: char = '*';

/// Jörg Caumanns's stemmer ("A fast and simple stemming algorithm for German words", 1999).
pub(super) fn caumanns(word: &mut String) {
    *word = word.to_lowercase();
    if !word.chars().all(char::is_alphabetic) {
        return;
    }
    let (mut masked, hidden) = mask(word);
    let strip = |masked: &mut String| {
        let longer_than = |length: usize| length.saturating_sub(hidden).max(3);
        while masked.apply(&[(longer_than(5), "nd", ""), (longer_than(4), "em er", ""), (3, "e s n t", "")]) {
        }
    };
    strip(&mut masked);
    if masked.apply(&[(5, "erin*", "erin")]) {
        strip(&mut masked);
    }
    masked.apply(&[(0, "z", "x")]);
    word.clear();
    for c in masked.chars() {
        match GROUPS.iter().find(|(_, sign)| *sign == c) {
            Some((group, _)) => word.push_str(group),
            None if c == REPEAT => word.extend(word.chars().next_back()),
            None => word.push(c),
        }
    }
    if word.longer_than(4) {
        *word = word.replacen("gege", "ge", 1);
    }
}

/// The word with signs for its groups and repeats, and how many letters the length rules add for them.
fn mask(word: &str) -> (String, usize) {
    let (mut masked, mut hidden) = (String::new(), 0);
    let mut rest = word.to_owned();
    while let Some(letter) = rest.chars().next() {
        if masked.ends_with(letter) {
            rest.replace_range(..letter.len_utf8(), REPEAT.encode_utf8(&mut [0; 4]));
        } else if let Some((_, plain)) =
            [('ä', "a"), ('ö', "o"), ('ü', "u"), ('ß', "ss")].iter().find(|pair| pair.0 == letter)
        {
            rest.replace_range(..letter.len_utf8(), plain);
            hidden += plain.len() - 1;
        }
        if let Some((group, sign)) = GROUPS.iter().find(|(group, _)| rest.starts_with(group)) {
            rest.drain(..group.len());
            masked.push(*sign);
            hidden += group.len() - 1;
        } else {
            masked.push(rest.remove(0));
        }
    }
    (masked, hidden)
}
