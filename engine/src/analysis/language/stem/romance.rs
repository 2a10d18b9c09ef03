//! Jacques Savoy's light stemmers for Spanish, Italian and Portuguese.

use super::word::{Edit, Rule, Word};

fn remove_accents(word: &mut String) {
    word.translate("àáâäòóôöèéêëùúûüìíîï", "aaaaooooeeeeuuuuiiii");
}

pub(super) fn light_spanish(word: &mut String) {
    if word.longer_than(4) {
        remove_accents(word);
        word.apply(&[(0, "eses", "es"), (0, "ces", "z"), (0, "o a e os as es", "")]);
    }
}

pub(super) fn light_italian(word: &mut String) {
    if word.longer_than(5) {
        remove_accents(word);
        word.apply(&[(0, "ie he e hi ii i ia a io o", "")]);
    }
}

#[rustfmt::skip]
const PORTUGUESE_PLURALS: &[Rule] = &[
    (3, "ns", "m"), (4, "eis éis", "el"), (4, "ais", "al"), (4, "óis", "ol"), (4, "is", "il"),
    (3, "ões ães", "ão"), (6, "mente", ""), (3, "s", ""),
];

pub(super) fn light_portuguese(word: &mut String) {
    if !word.longer_than(3) {
        return;
    }
    if !word.apply_if((4, "es", ""), |stem| stem.ends_in_letter("rslz")) {
        word.apply(PORTUGUESE_PLURALS);
    }
    // Other feminine endings differ from the masculine only in the last vowel, which goes next.
    word.apply(&[(6, "ona", "ão"), (6, "ora", "or"), (6, "esa", "ês")]);
    word.apply(&[(4, "e a o", "")]);
    remove_accents(word);
    word.translate("ãõç", "aoc");
}
