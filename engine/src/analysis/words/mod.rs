//! Word boundaries by Unicode's UAX #29, as Lucene's standard tokenizer reads it.
//!
//! At each offset the longest match wins: a word or number, an emoji sequence, a run of a script that is
//! written without spaces, or one ideograph or hiragana. Marks and format characters stay with the character
//! before them. A match sees only the next `max_length` UTF-16 units, which is how long tokens are cut.

mod class;
mod cursor;
mod emoji;

use std::ops::Range;

use icu_properties::CodePointMapData;
use icu_properties::props::{LineBreak, Script};

use self::class::{Class, class, is_mark};
use self::cursor::Cursor;
use self::emoji::{JOINER, emoji};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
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

/// The length and kind of the token that `text` starts with.
pub(super) fn at_start(text: &str, max_length: usize) -> Option<(usize, Kind)> {
    let cursor = Cursor { rest: text, units_left: max_length };
    let matches = [emoji(cursor).map(|end| (end, Kind::Emoji)), word(cursor), unspaced(cursor)];
    let (end, kind) = matches.into_iter().flatten().min_by_key(|(end, _)| end.rest.len())?;
    Some((text.len() - end.rest.len(), kind))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn trying_every_offset(text: &str, max_length: usize) -> Vec<(Range<usize>, Kind)> {
        let mut tokens = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let cursor = Cursor { rest: &text[at..], units_left: max_length };
            let matches = [emoji(cursor).map(|end| (end, Kind::Emoji)), word(cursor), unspaced(cursor)];
            let longest = matches.into_iter().flatten().min_by_key(|(end, _)| end.rest.len());
            let end = longest.map_or(text.ceil_char_boundary(at + 1), |(end, _)| text.len() - end.rest.len());
            tokens.extend(longest.map(|(_, kind)| (at..end, kind)));
            at = end;
        }
        tokens
    }

    #[test]
    fn skipping_hopeless_runs_loses_no_token() {
        let alphabet: Vec<_> =
            "____‿\u{200D}\u{200D}\u{200D}\u{301}\u{E31}\u{1F3FB}a1𝐀🦀木 ".chars().collect();
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..24)).filter_map(|_| random.choice(&alphabet)).collect();
            let max_length = random.usize(1..9);
            let mut tokens = Vec::new();
            find(&text, max_length, |range, kind| tokens.push((range, kind)));
            assert_eq!(tokens, trying_every_offset(&text, max_length), "{text:?} at most {max_length}");
        }
    }
}
