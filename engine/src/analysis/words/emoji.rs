//! Emoji sequences: keycaps, flags and joined pictographs.

use icu_properties::CodePointSetData;
use icu_properties::props::{EmojiModifier, ExtendedPictographic};

use super::class::is_mark;
use super::cursor::Cursor;

pub(super) const JOINER: char = '\u{200D}';
const TEXT_STYLE: char = '\u{FE0E}';
const EMOJI_STYLE: char = '\u{FE0F}';
const KEYCAP: char = '\u{20E3}';

/// The end of the emoji that starts here.
pub(super) fn emoji(cursor: Cursor<'_>) -> Option<Cursor<'_>> {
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
    #[rustfmt::skip]
    let former = matches!(u32::from(c),
        0x2388 | 0x2605 | 0x2607..=0x2612 | 0x2614..=0x2685 | 0x2690..=0x2705 | 0x2708..=0x2712 | 0x2765..=0x2767
        | 0x1F000..=0x1F0FF | 0x1F10D..=0x1F10F | 0x1F12F | 0x1F16C..=0x1F16F | 0x1F1AD..=0x1F1E5
        | 0x1F249..=0x1F3FA | 0x1F400..=0x1F53D | 0x1F546..=0x1F64F | 0x1F680..=0x1F6FF | 0x1F774..=0x1F77F
        | 0x1F7D5..=0x1F7FF | 0x1F8AE..=0x1F8FF | 0x1FA00..=0x1FFFD);
    former || CodePointSetData::new::<ExtendedPictographic>().contains(c)
}

fn is_tag(c: char) -> bool {
    ('\u{E0020}'..='\u{E007E}').contains(&c)
}

fn consumed<'a>(from: Cursor<'a>, to: Cursor<'a>) -> &'a str {
    &from.rest[..from.rest.len() - to.rest.len()]
}
