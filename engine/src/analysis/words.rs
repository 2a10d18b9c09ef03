//! Word boundaries by Unicode's UAX #29, as Lucene's standard tokenizer reads it.
//!
//! At each offset the longest match wins: a word or number, an emoji sequence, a run of a script that is
//! written without spaces, or one ideograph or hiragana. Marks and format characters stay with the character
//! before them. A match sees only the next `max_length` UTF-16 units, which is how long tokens are cut.

use std::ops::Range;

use icu_properties::props::{EmojiModifier, ExtendedPictographic, LineBreak, Script, WordBreak};
use icu_properties::{CodePointMapData, CodePointSetData};

const JOINER: char = '\u{200D}';
const TEXT_STYLE: char = '\u{FE0E}';
const EMOJI_STYLE: char = '\u{FE0F}';
const KEYCAP: char = '\u{20E3}';

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Alphanumeric,
    Number,
    Hangul,
    Katakana,
    Hiragana,
    Ideograph,
    SoutheastAsian,
    Emoji,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Alphanumeric => "<ALPHANUM>",
            Self::Number => "<NUM>",
            Self::Hangul => "<HANGUL>",
            Self::Katakana => "<KATAKANA>",
            Self::Hiragana => "<HIRAGANA>",
            Self::Ideograph => "<IDEOGRAPHIC>",
            Self::SoutheastAsian => "<SOUTHEAST_ASIAN>",
            Self::Emoji => "<EMOJI>",
        }
    }
}

/// Reports the byte range and kind of every token of `text`.
pub(super) fn find(text: &str, max_length: usize, mut found: impl FnMut(Range<usize>, Kind)) {
    let mut at = 0;
    // Before these offsets, a word or an emoji is known not to match.
    let (mut words_from, mut emoji_from) = (0, 0);
    while let Some(first) = text[at..].chars().next() {
        let cursor = Cursor { rest: &text[at..], units_left: max_length };
        let word = if at < words_from { None } else { word(cursor) };
        let emoji = if at < emoji_from { None } else { emoji(cursor).map(|end| (end, Kind::Emoji)) };
        let matches = [emoji, word, unspaced(cursor)];
        if let Some((end, kind)) = matches.into_iter().flatten().min_by_key(|(end, _)| end.rest.len()) {
            let end = text.len() - end.rest.len();
            found(at..end, kind);
            at = end;
            continue;
        }
        if first == JOINER && at >= emoji_from {
            emoji_from = at + hopeless_bytes(cursor, |c| c == JOINER);
        } else if class(first) == Class::Connector && at >= words_from {
            words_from = at + hopeless_bytes(cursor, |c| matches!(class(c), Class::Connector | Class::Mark));
        }
        at += first.len_utf8();
    }
}

/// The kind of a text that is one token.
pub(super) fn kind(token: &str) -> Kind {
    let mut last = Kind::Alphanumeric;
    find(token, usize::MAX, |_, kind| last = kind);
    last
}

/// A match failed in a run of characters that can only lead up to a token. Trying again at each of them would
/// take quadratic time, so this tells how far to skip: to where the character after the run comes into view.
fn hopeless_bytes(cursor: Cursor<'_>, leads: impl Fn(char) -> bool) -> usize {
    let run = cursor.rest.find(|c| !leads(c)).unwrap_or(cursor.rest.len());
    let mut units = 0;
    let out_of_view = cursor.rest[..cursor.rest.ceil_char_boundary(run + 1)].rfind(|c: char| {
        units += c.len_utf16();
        units > cursor.units_left
    });
    out_of_view.map_or(run, |last| last + 1)
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a str,
    units_left: usize,
}

impl Cursor<'_> {
    fn next(self) -> Option<(char, Self)> {
        let mut chars = self.rest.chars();
        let c = chars.next()?;
        Some((c, Self { rest: chars.as_str(), units_left: self.units_left.checked_sub(c.len_utf16())? }))
    }

    fn take(self, wanted: impl Fn(char) -> bool) -> Option<Self> {
        self.next().filter(|&(c, _)| wanted(c)).map(|(_, after)| after)
    }

    fn skip(mut self, wanted: impl Fn(char) -> bool) -> Self {
        while let Some(after) = self.take(&wanted) {
            self = after;
        }
        self
    }
}

/// What a character does in a word.
#[derive(Clone, Copy, PartialEq)]
enum Class {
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

fn class(c: char) -> Class {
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

fn is_mark(c: char) -> bool {
    !c.is_ascii() && class(c) == Class::Mark
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

/// How a word read so far ends.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Connector,
    Letter,
    Hebrew,
    /// A Hebrew letter and `'`: a whole word, which may also go on.
    HebrewQuote,
    /// A Hebrew letter that punctuation has joined on, to which no quote is joined in turn.
    HebrewPair,
    Digit,
    Katakana,
    NeedsLetter,
    NeedsHebrew,
    NeedsDigit,
}

impl State {
    fn step(self, class: Class) -> Option<Self> {
        use State::*;
        let open = matches!(self, Start | Connector | Letter | Hebrew | HebrewQuote | HebrewPair | Digit);
        Some(match (self, class) {
            (NeedsLetter, Class::Letter | Class::Hebrew) => Letter,
            (NeedsHebrew, Class::Hebrew) => HebrewPair,
            (NeedsDigit, Class::Digit) => Digit,
            (Start | Connector | Katakana, Class::Katakana) => Katakana,
            (_, Class::Connector) if open || self == Katakana => Connector,
            (_, Class::Letter) if open => Letter,
            (_, Class::Hebrew) if open => Hebrew,
            (_, Class::Digit) if open => Digit,
            (Hebrew, Class::SingleQuote) => HebrewQuote,
            (Hebrew, Class::DoubleQuote) => NeedsHebrew,
            (Letter | Hebrew, Class::JoinsLetters | Class::JoinsBoth | Class::SingleQuote) => NeedsLetter,
            (Digit, Class::JoinsDigits | Class::JoinsBoth | Class::SingleQuote) => NeedsDigit,
            _ => return None,
        })
    }
}

fn word(mut cursor: Cursor<'_>) -> Option<(Cursor<'_>, Kind)> {
    let mut state = State::Start;
    let mut longest: Option<(Cursor<'_>, Kind)> = None;
    while let Some((c, after)) = cursor.next()
        && let Some(next) = state.step(class(c))
    {
        cursor = after.skip(is_mark);
        let so_far = longest.map(|(_, kind)| kind);
        let only =
            |kind| if state == State::Start || so_far == Some(kind) { kind } else { Kind::Alphanumeric };
        let kind = match next {
            State::NeedsLetter | State::NeedsHebrew | State::NeedsDigit => None,
            State::Connector | State::Digit if so_far == Some(Kind::Number) => so_far,
            State::Connector if so_far.is_none() => None,
            State::Digit if so_far.is_none() => Some(Kind::Number),
            State::Katakana => Some(only(Kind::Katakana)),
            State::Letter if state != State::NeedsLetter && is_hangul(c) => Some(only(Kind::Hangul)),
            _ => Some(Kind::Alphanumeric),
        };
        longest = kind.map(|kind| (cursor, kind)).or(longest);
        state = next;
    }
    longest
}

fn is_hangul(c: char) -> bool {
    !c.is_ascii() && script(c) == Script::Hangul
}

/// Scripts without spaces between words: Thai and its neighbours stay whole, Han and hiragana fall apart.
fn unspaced(cursor: Cursor<'_>) -> Option<(Cursor<'_>, Kind)> {
    let is_southeast_asian = |c| CodePointMapData::<LineBreak>::new().get(c) == LineBreak::ComplexContext;
    let (first, after) = cursor.next().filter(|(c, _)| !c.is_ascii())?;
    match script(first) {
        Script::Han => Some((after.skip(is_mark), Kind::Ideograph)),
        Script::Hiragana => Some((after.skip(is_mark), Kind::Hiragana)),
        _ if is_southeast_asian(first) => {
            Some((after.skip(|c| is_southeast_asian(c) || is_mark(c)), Kind::SoutheastAsian))
        }
        _ => None,
    }
}

fn emoji(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    let is_flag_half = |c| ('\u{1F1E6}'..='\u{1F1FF}').contains(&c);
    match cursor.next()? {
        ('0'..='9' | '#' | '*', after) => keycap(after),
        (c, _) if c.is_ascii() => None,
        (c, after) if is_flag_half(c) => Some(after.skip(is_mark).take(is_flag_half)?.skip(is_mark)),
        _ => pictographs(cursor),
    }
}

fn is_unstyled_mark(c: char) -> bool {
    c != TEXT_STYLE && c != EMOJI_STYLE && is_mark(c)
}

/// What follows the digit of a keycap such as 1️⃣.
fn keycap(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    let marked = cursor.skip(is_unstyled_mark);
    match marked.take(|c| c == EMOJI_STYLE).and_then(|styled| styled.take(|c| c == KEYCAP)) {
        Some(capped) => Some(capped.skip(is_unstyled_mark)),
        None => consumed(cursor, marked).contains(KEYCAP).then_some(marked),
    }
}

/// Pictographs with their skin tones, styles and tags, linked by joiners.
fn pictographs(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    let mut end = pictograph(cursor)?;
    if let Some(tagged) = end.take(is_tag).and_then(|tags| tags.skip(is_tag).take(|c| c == '\u{E007F}')) {
        return Some(tagged);
    }
    while (consumed(cursor, end).ends_with(JOINER) || end.rest.starts_with(JOINER))
        && let Some(further) = pictograph(end).or_else(|| pictograph(end.take(|c| c == JOINER)?))
    {
        end = further;
    }
    Some(end)
}

fn pictograph(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    if let Some(tone) = cursor.take(|c| CodePointSetData::new::<EmojiModifier>().contains(c)) {
        return Some(tone.skip(is_unstyled_mark));
    }
    let marked = cursor.skip(|c| c == JOINER).take(is_pictograph)?.skip(is_unstyled_mark);
    Some(marked.take(|c| c == EMOJI_STYLE).unwrap_or(marked))
}

fn is_pictograph(c: char) -> bool {
    // Stars, chess pieces, playing cards and the like were pictographs in Unicode 12.1, and no longer are.
    let former = matches!(u32::from(c), 0x2388 | 0x2605 | 0x2607..=0x2612 | 0x2614..=0x2685 | 0x2690..=0x2705 | 0x2708..=0x2712 | 0x2765..=0x2767
      | 0x1F000..=0x1F0FF | 0x1F10D..=0x1F10F | 0x1F12F | 0x1F16C..=0x1F16F | 0x1F1AD..=0x1F1E5 | 0x1F249..=0x1F3FA | 0x1F400..=0x1F53D | 0x1F546..=0x1F64F
      | 0x1F680..=0x1F6FF | 0x1F774..=0x1F77F | 0x1F7D5..=0x1F7FF | 0x1F8AE..=0x1F8FF | 0x1FA00..=0x1FFFD);
    former || CodePointSetData::new::<ExtendedPictographic>().contains(c)
}

fn is_tag(c: char) -> bool {
    ('\u{E0020}'..='\u{E007E}').contains(&c)
}

fn consumed<'a>(from: Cursor<'a>, to: Cursor<'a>) -> &'a str {
    &from.rest[..from.rest.len() - to.rest.len()]
}
