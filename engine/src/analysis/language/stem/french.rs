//! French: Jacques Savoy's light and minimal stemmers, and Snowball's.

use super::region::{Region, longest_among};
use super::word::{Edit, Rule, Word};

pub(super) fn minimal(word: &mut String) {
    if !word.longer_than(5) || word.apply(&[(0, "aux", "al"), (0, "x", "")]) {
        return;
    }
    for letter in ["s", "r", "e", "é"] {
        word.apply(&[(0, letter, "")]);
    }
    undouble(word);
}

fn undouble(word: &mut String) {
    if word.ends_doubled() && word.ends_with(char::is_alphabetic) {
        word.pop();
    }
}

pub(super) fn light(word: &mut String) {
    word.apply(&[(5, "eaux", "eau"), (5, "aux", "al"), (5, "x", "")]);
    word.apply(&[(3, "x", "")]);
    word.apply(&[(3, "s", "")]);
    remove_derivation(word);
    if word.longer_than(4) {
        word.translate("àáâôèéêùûîç", "aaaoeeeuuic");
        word.squeeze(char::is_alphabetic);
    }
    word.apply(&[(4, "ie", "")]);
    if word.longer_than(4) {
        for letter in ["r", "e", "e"] {
            word.apply(&[(0, letter, "")]);
        }
        undouble(word);
    }
}

fn remove_derivation(word: &mut String) {
    /// In each stage, a rule of the first list prepares the word, and one of the second finishes it.
    #[rustfmt::skip]
    const STAGES: &[(&[Rule], &[Rule])] = &[
        (&[], &[
            (9, "issement", "ir"), (8, "issant", "ir"), (7, "ivement", "if"), (6, "ement", "e"),
            (11, "ficatrice", "fier"), (10, "ficateur", "fier"), (9, "catrice", "quer"), (8, "cateur", "quer"),
            (8, "atrice", "er"), (7, "ateur", "er"),
        ]),
        (&[(6, "trice", "teur")], &[
            (5, "ième", ""), (7, "teuse", "ter"), (6, "teur", "ter"), (5, "euse", "eu"), (8, "ère", "er"),
            (7, "ive", "if"), (4, "folle", "fou"), (4, "molle", "mou"), (9, "nnelle nnel", "n"),
        ]),
        (&[(4, "ète", "et"), (8, "ique", "")], &[
            (8, "esse", "e"), (7, "inage", "in"), (12, "ualisation", "uel"), (9, "isation", ""),
            (8, "ation ition", ""),
        ]),
    ];
    for (preparations, endings) in STAGES {
        word.apply(preparations);
        if word.apply(endings) {
            return;
        }
    }
}

const VOWELS: &str = "aeiouyâàëéêèïîôûù";

/// Snowball's regions of a word.
#[derive(Clone, Copy)]
struct Regions {
    rv: Region,
    r1: Region,
    r2: Region,
}

pub(super) fn snowball(word: &mut String) {
    mark_consonants(word);
    let r1 = Region::WHOLE.next(word, VOWELS);
    let regions = Regions { rv: verb_region(word), r1, r2: r1.next(word, VOWELS) };
    if remove_standard_suffix(word, regions) || remove_verb_suffix(word, regions) {
        word.apply(&[(0, "Y", "i"), (0, "ç", "c")]);
    } else {
        remove_residue(word, regions);
    }
    if word.ends_in("enn onn ett ell eill") {
        word.pop();
    }
    let to_last_vowel = word.trim_end_matches(|c| !VOWELS.contains(c));
    if to_last_vowel.len() < word.len()
        && let Some(stem) = to_last_vowel.strip_suffix(['é', 'è'])
    {
        word.replace_range(stem.len()..to_last_vowel.len(), "e");
    }
    if word.contains(['H', 'I', 'U', 'Y']) {
        *word = word.replace("He", "ë").replace("Hi", "ï").replace('H', "");
        word.translate("IUY", "iuy");
    }
}

/// Writes vowels that act as consonants in upper case, and a diaeresis as an `H` before its vowel.
fn mark_consonants(word: &mut String) {
    let mut letters: Vec<char> = word.chars().collect();
    let is_vowel = |letter: Option<&char>| letter.is_some_and(|&c| VOWELS.contains(c));
    let mut at = 0;
    while let Some(&letter) = letters.get(at) {
        let (here, then) = (is_vowel(Some(&letter)), is_vowel(letters.get(at + 2)));
        match (letter, letters.get(at + 1)) {
            (_, Some(&next)) if here && (next == 'y' || then && matches!(next, 'u' | 'i')) => {
                letters[at + 1].make_ascii_uppercase();
            }
            ('ë', _) => _ = letters.splice(at..=at, ['H', 'e']),
            ('ï', _) => _ = letters.splice(at..=at, ['H', 'i']),
            ('y', next) if is_vowel(next) => letters[at] = 'Y',
            ('q', Some('u')) => letters[at + 1] = 'U',
            _ => at += 1,
        }
    }
    word.clear();
    word.extend(letters);
}

fn verb_region(word: &str) -> Region {
    let starts_with_two_vowels = word.chars().take(2).all(|c| VOWELS.contains(c));
    if starts_with_two_vowels || ["par", "col", "tap"].iter().any(|prefix| word.starts_with(prefix)) {
        Region::after(word, 3)
    } else {
        Region::after(word, 1).past(word, |c| VOWELS.contains(c))
    }
}

/// What is done about a suffix that the word has. True if no verb's suffix is to be looked for after it.
type Action = fn(&mut String, &'static str, Regions) -> bool;

const STANDARD_SUFFIXES: &[(&str, Action)] = &[
    ("ance iqUe isme able iste eux ances iqUes ismes ables istes", |word, suffix, at| {
        at.r2.remove(word, suffix)
    }),
    ("atrice ateur ation atrices ateurs ations", |word, suffix, at| {
        at.r2.remove(word, suffix) && shorten(word, "ic", "iqU", at)
    }),
    ("logie logies", |word, suffix, at| at.r2.replace(word, suffix, "log")),
    ("usion ution usions utions", |word, suffix, at| at.r2.replace(word, suffix, "u")),
    ("ence ences", |word, suffix, at| at.r2.replace(word, suffix, "ent")),
    ("ement ements", remove_ement),
    ("ité ités", |word, suffix, at| {
        at.r2.remove(word, suffix)
            && match word.ending("abil ic") {
                Some("abil") => shorten(word, "abil", "abl", at),
                Some(_) => shorten(word, "ic", "iqU", at),
                None => shorten(word, "iv", "iv", at),
            }
    }),
    ("if ive ifs ives", |word, suffix, at| {
        at.r2.remove(word, suffix) && (!at.r2.remove(word, "at") || shorten(word, "ic", "iqU", at))
    }),
    ("eaux", |word, suffix, _| Region::WHOLE.replace(word, suffix, "eau")),
    ("aux", |word, suffix, at| at.r1.replace(word, suffix, "al")),
    ("euse euses", |word, suffix, at| at.r2.remove(word, suffix) || at.r1.replace(word, suffix, "eux")),
    ("issement issements", |word, suffix, at| {
        at.r1.remove_if(word, suffix, |stem| !stem.ends_in_letter(VOWELS))
    }),
    // What precedes an adverb's suffix is often a participle.
    ("amment emment ment ments", |word, suffix, at| {
        match suffix {
            "amment" => at.rv.replace(word, suffix, "ant"),
            "emment" => at.rv.replace(word, suffix, "ent"),
            _ => at.rv.remove_if(word, suffix, |stem| at.rv.of(stem).ends_in_letter(VOWELS)),
        };
        false
    }),
];

fn remove_standard_suffix(word: &mut String, regions: Regions) -> bool {
    longest_among(word, STANDARD_SUFFIXES).is_some_and(|(suffix, action)| action(word, suffix, regions))
}

/// Removes an inner suffix, if there is one, from R2, and replaces it elsewhere. Always true, to end an action.
fn shorten(word: &mut String, suffix: &'static str, replacement: &str, at: Regions) -> bool {
    if !at.r2.remove(word, suffix) {
        Region::WHOLE.replace(word, suffix, replacement);
    }
    true
}

fn remove_ement(word: &mut String, suffix: &'static str, at: Regions) -> bool {
    if !at.rv.remove(word, suffix) {
        return false;
    }
    if at.r2.remove(word, "iv") {
        at.r2.remove(word, "at");
    } else if !at.r2.remove(word, "eus abl iqU") && !at.r1.replace(word, "eus", "eux") {
        at.rv.replace(word, "ièr Ièr", "i");
    }
    true
}

fn remove_verb_suffix(word: &mut String, Regions { rv, r2, .. }: Regions) -> bool {
    const IN_I: &str = "îmes ît îtes i ie ies ir ira irai iraIent irais irait iras irent irez iriez irions irons \
        iront is issaIent issais issait issant issante issantes issants isse issent isses issez issiez issions \
        issons it";
    const IN_E: &str = "ions é ée ées és èrent er era erai eraIent erais erait eras erez eriez erions erons \
        eront ez iez";
    const IN_A: &str =
        "âmes ât âtes a ai aIent ais ait ant ante antes ants as asse assent asses assiez assions";
    if rv.remove_if(word, IN_I, |stem| rv.of(stem).ends_with(|c| c != 'H' && !VOWELS.contains(c))) {
        return true;
    }
    match longest_among(rv.of(word), &[(IN_E, false), (IN_A, true)]) {
        Some(("ions", _)) => r2.remove(word, "ions"),
        Some((suffix, may_follow_e)) => {
            word.swap(suffix, "");
            if may_follow_e {
                rv.remove(word, "e");
            }
            true
        }
        None => false,
    }
}

fn remove_residue(word: &mut String, Regions { rv, r2, .. }: Regions) {
    word.apply_if((1, "s", ""), |stem| stem.ends_with("Hi") || !stem.ends_in_letter("aiouès"));
    if !rv.replace(word, "ier ière Ier Ière", "i") && !rv.remove(word, "e") {
        r2.remove_if(word, "ion", |stem| rv.of(stem).ends_in("s t"));
    }
}
