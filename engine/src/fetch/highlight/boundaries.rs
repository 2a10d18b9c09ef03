//! Where a fragment may start and end.
//!
//! These are the sentence and word breaks of Java's `BreakIterator`, which Elasticsearch cuts at. They are
//! older and simpler than Unicode's: a line break ends no sentence, and a hyphen does not split a word.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory as Category, GeneralCategoryGroup as Group};

use crate::analysis::Utf16Offsets;

/// A place in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Offset {
    pub bytes: usize,
    /// In UTF-16 units, which sizes are given in.
    pub units: usize,
}

/// The breaks of a text in order, with its start and its end.
pub(super) struct Breaks(Vec<Offset>);

impl Breaks {
    pub fn sentences(text: &str) -> Self {
        Self::new(text, after_sentence)
    }

    pub fn words(text: &str) -> Self {
        Self::new(text, after_word)
    }

    fn new(text: &str, after: fn(&str) -> &str) -> Self {
        let mut offsets = Utf16Offsets::new(text);
        let rests = std::iter::successors(Some(text), |rest| (!rest.is_empty()).then(|| after(rest)));
        Self(
            rests
                .map(|rest| text.len() - rest.len())
                .map(|bytes| Offset { bytes, units: offsets.at(bytes) })
                .collect(),
        )
    }

    /// The last break before an offset in units, or the start.
    pub fn before(&self, units: usize) -> Offset {
        self.0[self.0.partition_point(|offset| offset.units < units).saturating_sub(1)]
    }

    /// The first break after an offset in units, or the end.
    pub fn after(&self, units: usize) -> Offset {
        self.0[self.0.partition_point(|offset| offset.units <= units).min(self.0.len() - 1)]
    }
}

fn category(c: char) -> Category {
    CodePointMapData::<Category>::new().get(c)
}

fn is_letter(c: char) -> bool {
    Group::Letter.contains(category(c))
}

fn is_digit(c: char) -> bool {
    Group::Number.contains(category(c))
}

fn is_mark(c: char) -> bool {
    matches!(category(c), Category::NonspacingMark | Category::EnclosingMark | Category::Format)
}

fn is_space(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\x0C' | '\r' | '\u{2028}') || category(c) == Category::SpaceSeparator
}

fn is_period(c: char) -> bool {
    matches!(c, '.' | '．')
}

fn is_terminator(c: char) -> bool {
    matches!(c, '!' | '?' | '。' | '！' | '？' | '।' | '॥' | '\u{2029}')
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'')
}

fn is_closing(c: char) -> bool {
    is_quote(c) || matches!(category(c), Category::ClosePunctuation | Category::FinalPunctuation)
}

fn after_sentence(text: &str) -> &str {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c| !is_period(c) && !is_terminator(c));
        let closed =
            rest.trim_start_matches(|c| is_period(c) || is_terminator(c) || is_closing(c) || is_mark(c));
        let next = closed.trim_start_matches(|c| is_space(c) || is_mark(c));
        let (ending, spaces) = (&rest[..rest.len() - closed.len()], &closed[..closed.len() - next.len()]);
        if next.is_empty() || ending.contains(is_terminator) || follows_full_stop(ending, spaces, next) {
            return next;
        }
        rest = next;
    }
}

/// A period also ends abbreviations, so what comes next has to look like a new sentence.
fn follows_full_stop(ending: &str, spaces: &str, next: &str) -> bool {
    let opens = |c| {
        let other =
            is_letter(c) || is_digit(c) || is_space(c) || is_period(c) || is_terminator(c) || c == ',';
        is_quote(c) || !other && !is_closing(c)
    };
    let opened = next.trim_start_matches(opens);
    let Some(letter) = opened.chars().next().filter(|&c| is_letter(c)) else { return false };
    opened.len() < next.len()
        || match spaces.chars().count() {
            0 => ending.ends_with(is_quote),
            1 => category(letter) != Category::LowercaseLetter,
            _ => true,
        }
}

/// The characters of which a run is one word.
#[derive(Clone, Copy, PartialEq)]
enum Run {
    Letters,
    Digits,
    Han,
    Hiragana,
    Katakana,
    Spaces,
}

fn run(c: char) -> Option<Run> {
    match c {
        '々' | '\u{4E00}'..='\u{9FA5}' | '\u{F900}'..='\u{FA2D}' => Some(Run::Han),
        '\u{3041}'..='\u{3094}' | 'ゝ' | 'ゞ' => Some(Run::Hiragana),
        '\u{30A1}'..='\u{30FE}' => Some(Run::Katakana),
        _ if is_letter(c) || category(c) == Category::SpacingMark => Some(Run::Letters),
        _ if is_digit(c) => Some(Run::Digits),
        _ if c == '\t' || category(c) == Category::SpaceSeparator => Some(Run::Spaces),
        _ => None,
    }
}

/// Takes one character, with the marks on it, if `wanted` accepts it.
fn take(text: &str, wanted: impl Fn(char) -> bool) -> Option<&str> {
    Some(text.strip_prefix(wanted)?.trim_start_matches(is_mark))
}

fn take_run(text: &str, kind: Run) -> Option<&str> {
    let belongs = |c| run(c) == Some(kind);
    Some(text.strip_prefix(belongs)?.trim_start_matches(|c| belongs(c) || is_mark(c)))
}

fn after_word(text: &str) -> &str {
    let leads_number = |c| matches!(c, '#' | '.') || c != '¢' && category(c) == Category::CurrencySymbol;
    let unspaced = [Run::Han, Run::Hiragana, Run::Katakana];
    after_alphanumeric(text)
        .or_else(|| after_alphanumeric(take(text, leads_number).filter(|rest| rest.starts_with(is_digit))?))
        .or_else(|| unspaced.into_iter().find_map(|kind| take_run(text, kind)))
        .or_else(|| after_blank(text))
        .or_else(|| take(text, |_| true))
        .unwrap_or_default()
}

fn after_alphanumeric(text: &str) -> Option<&str> {
    let joins_letters = |c| {
        is_quote(c)
            || matches!(c, '.' | '‧')
            || matches!(category(c), Category::DashPunctuation | Category::ConnectorPunctuation)
    };
    let joins_digits = |c| is_quote(c) || matches!(c, '.' | ',' | '٫');
    let mut rest = text;
    loop {
        if let Some(after) = take_joined(rest, Run::Letters, joins_letters) {
            rest = after;
        } else if let Some(after) = take_joined(rest, Run::Digits, joins_digits) {
            match take(after, |c| matches!(c, '%' | '&' | '¢' | '٪' | '‰' | '‱')) {
                Some(end) => return Some(end),
                None => rest = after,
            }
        } else {
            return (rest.len() < text.len()).then_some(rest);
        }
    }
}

/// Runs of one kind with single joiners between them.
fn take_joined(text: &str, kind: Run, joins: impl Fn(char) -> bool) -> Option<&str> {
    std::iter::successors(take_run(text, kind), |rest| take_run(take(rest, &joins)?, kind)).last()
}

/// Spaces and at most one line break.
fn after_blank(text: &str) -> Option<&str> {
    let rest = take_run(text, Run::Spaces).unwrap_or(text);
    let rest = rest.strip_prefix('\r').unwrap_or(rest);
    let rest = rest.strip_prefix(['\n', '\x0C', '\u{2028}', '\u{2029}']).unwrap_or(rest);
    (rest.len() < text.len()).then_some(rest)
}
