//! What a character does in a word.

use icu_properties::CodePointMapData;
use icu_properties::props::WordBreak;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Letter,
    Hebrew,
    Digit,
    Katakana,
    Connector,
    JoinsLetters,
    JoinsDigits,
    JoinsBoth,
    SingleQuote,
    DoubleQuote,
    Mark,
    Other,
}

pub(super) fn class(c: char) -> Class {
    // Lucene's tables are those of Unicode 12.1. These characters have changed class since.
    match u32::from(c) {
        0xB8 | 0x2E5..=0x2EB | 0x55A | 0x55F | 0x58A | 0x19DA | 0xA708..=0xA716 => Class::Other,
        0x600..=0x605 | 0x6DD | 0x70F | 0x8E2 | 0x110BD | 0x110CD => Class::Mark,
        0xFE10 | 0xFE14 => Class::JoinsDigits,
        _ => current_class(c),
    }
}

fn current_class(c: char) -> Class {
    match CodePointMapData::<WordBreak>::new().get(c) {
        WordBreak::ALetter => Class::Letter,
        WordBreak::HebrewLetter => Class::Hebrew,
        WordBreak::Numeric => Class::Digit,
        WordBreak::Katakana => Class::Katakana,
        WordBreak::ExtendNumLet => Class::Connector,
        WordBreak::MidLetter => Class::JoinsLetters,
        WordBreak::MidNum => Class::JoinsDigits,
        WordBreak::MidNumLet => Class::JoinsBoth,
        WordBreak::SingleQuote => Class::SingleQuote,
        WordBreak::DoubleQuote => Class::DoubleQuote,
        WordBreak::Extend | WordBreak::Format | WordBreak::ZWJ => Class::Mark,
        _ => Class::Other,
    }
}

pub(super) fn is_mark(c: char) -> bool {
    !c.is_ascii() && class(c) == Class::Mark
}
