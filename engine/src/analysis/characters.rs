//! The classes and the cases of characters, as Java has them.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

#[inline]
pub(super) fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

#[inline]
pub(super) fn is_in(group: GeneralCategoryGroup, c: char) -> bool {
    group.contains(category(c))
}

#[inline]
pub(super) fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic() || is_in(GeneralCategoryGroup::Letter, c)
}

/// Without the no-break spaces, and with the ASCII separators.
#[inline]
pub(super) fn is_whitespace(c: char) -> bool {
    match c {
        '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}' => false,
        '\u{1C}'..='\u{1F}' => true,
        _ => c.is_whitespace(),
    }
}

pub(super) fn lowercase(text: &str) -> String {
    text.chars().map(lowercase_char).collect()
}

/// One character for one, whatever its neighbours.
#[inline]
pub(super) fn lowercase_char(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// One character for one: `ß` stays.
#[inline]
pub(super) fn uppercase_char(c: char) -> char {
    let mut upper = c.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(c) } else { c }
}
