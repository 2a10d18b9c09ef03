//! Filters that give one spelling to what a language writes in several ways, and its own lower case.

use icu_properties::props::GeneralCategory;

use super::stem::word::Edit;
use crate::analysis::characters::{self, category};

fn lowercase(term: &mut String) {
    *term = characters::lowercase(term);
}

pub(super) fn greek_lowercase(term: &mut String) {
    lowercase(term);
    term.translate("ςάέήίϊΐύϋΰόώ\u{3A2}", "σαεηιιιυυυοως");
}

/// `nAthair` is `n-athair`.
pub(super) fn irish_lowercase(term: &mut String) {
    if term.strip_prefix(['n', 't']).is_some_and(|rest| rest.starts_with(|c| "AEIOUÁÉÍÓÚ".contains(c))) {
        term.insert(1, '-');
    }
    lowercase(term);
}

/// `I` is the capital of `ı`, unless a combining dot follows it.
pub(super) fn turkish_lowercase(term: &mut String) {
    const DOT: char = '\u{307}';
    let mut pieces = term.split('I');
    let mut lowered = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c| category(c) == GeneralCategory::NonspacingMark);
        let marks = &piece[..piece.len() - rest.len()];
        lowered.push(if marks.contains(DOT) { 'i' } else { 'ı' });
        lowered.extend(marks.chars().filter(|&mark| mark != DOT).chain(rest.chars()));
    }
    *term = lowered;
    lowercase(term);
}

pub(super) const APOSTROPHES: [char; 2] = ['\'', '’'];

pub(super) fn cut_at_apostrophe(term: &mut String) {
    term.truncate(term.find(APOSTROPHES).unwrap_or(term.len()));
}

pub(super) fn ascii_digits(term: &mut String) {
    if !term.is_ascii() {
        *term = term.chars().map(ascii_digit).collect();
    }
}

/// Unicode keeps each script's digits together, in order from zero.
pub(super) fn ascii_digit(c: char) -> char {
    let digits_up_to_it =
        ('\0'..=c).rev().take_while(|&c| category(c) == GeneralCategory::DecimalNumber).count();
    digits_up_to_it.checked_sub(1).map_or(c, |value| char::from(b'0' + (value % 10) as u8))
}

/// Umlauts lose their dots, or the `e` that stands for them.
pub(super) fn german(term: &mut String) {
    let (mut after_vowel, mut may_be_umlaut) = (false, false);
    term.retain(|c| {
        let stands_for_dots = c == 'e' && may_be_umlaut;
        may_be_umlaut = matches!(c, 'a' | 'o') || c == 'u' && !after_vowel;
        after_vowel = "aeiouyqäöü".contains(c);
        !stands_for_dots
    });
    if !term.is_ascii() {
        term.translate("äöü", "aou");
        *term = term.replace('ß', "ss");
    }
}

pub(super) fn scandinavian(term: &mut String) {
    join_scandinavian_vowels(term, ['å', 'æ', 'ø'], ['Å', 'Æ', 'Ø']);
    term.translate("äöÄÖ", "æøÆØ");
}

pub(super) fn scandinavian_folding(term: &mut String) {
    join_scandinavian_vowels(term, ['a', 'a', 'o'], ['A', 'A', 'O']);
    term.translate("åäæöøÅÄÆÖØ", "aaaooAAAOO");
}

/// Writes one letter for `aa` or `ao`, for `ae`, and for `oe` or `oo`.
fn join_scandinavian_vowels(term: &mut String, small: [char; 3], capital: [char; 3]) {
    let mut joined = String::with_capacity(term.len());
    let mut letters = term.chars().peekable();
    while let Some(first) = letters.next() {
        let pair = match (first.to_ascii_lowercase(), letters.peek().map(char::to_ascii_lowercase)) {
            ('a', Some('a' | 'o')) => 0,
            ('a', Some('e')) => 1,
            ('o', Some('e' | 'o')) => 2,
            _ => {
                joined.push(first);
                continue;
            }
        };
        letters.next();
        joined.push(if first.is_lowercase() { small[pair] } else { capital[pair] });
    }
    *term = joined;
}

/// Cyrillic and accented Latin letters become plain Latin ones.
pub(super) fn serbian(term: &mut String) {
    term.translate("абвгдежзијклмнопрстћуфхцчшžčćš", "abvgdezzijklmnoprstcufhccszccs");
    for (letter, pair) in [('ђ', "dj"), ('đ', "dj"), ('љ', "lj"), ('њ', "nj"), ('џ', "dz")] {
        if term.contains(letter) {
            *term = term.replace(letter, pair);
        }
    }
}

pub(super) fn romanian(term: &mut String) {
    term.translate("şţŞŢ", "șțȘȚ");
}

/// The stroke that stretches a word, and the marks of short vowels.
fn is_arabic_ornament(c: char) -> bool {
    matches!(c, '\u{640}' | '\u{64B}'..='\u{652}')
}

pub(super) fn arabic(term: &mut String) {
    term.retain(|c| !is_arabic_ornament(c));
    term.translate("\u{622}\u{623}\u{625}\u{649}\u{629}", "\u{627}\u{627}\u{627}\u{64A}\u{647}");
}

pub(super) fn persian(term: &mut String) {
    const HAMZA_ABOVE: char = '\u{654}';
    term.retain(|c| c != HAMZA_ABOVE);
    term.translate("\u{6CC}\u{6D2}\u{6A9}\u{6C0}\u{6C1}", "\u{64A}\u{64A}\u{643}\u{647}\u{647}");
}

pub(super) fn sorani(term: &mut String) {
    const HEH: &str = "\u{647}";
    const AE: &str = "\u{6D5}";
    const NON_JOINER: char = '\u{200C}';
    const REH: &str = "\u{631}";
    const TRILLED_REH: &str = "\u{695}";
    // A heh that joins nothing after it is the vowel.
    term.apply(&[(0, HEH, AE)]);
    term.translate(
        "\u{64A}\u{649}\u{643}\u{629}\u{6BE}\u{692}",
        "\u{6CC}\u{6CC}\u{6A9}\u{6D5}\u{647}\u{695}",
    );
    let mut kept = String::with_capacity(term.len());
    for c in term.chars() {
        if c == NON_JOINER {
            kept.apply(&[(0, HEH, AE)]);
        } else if !is_arabic_ornament(c) && category(c) != GeneralCategory::Format {
            kept.push(c);
        }
    }
    if kept.starts_with(REH) {
        kept.replace_range(..REH.len(), TRILLED_REH);
    }
    *term = kept;
}
