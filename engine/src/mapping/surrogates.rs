//! Halves of UTF-16 pairs in JSON escapes, which programs leave behind when they cut a string inside an emoji.

use std::borrow::Cow;

const ESCAPE_BYTES: usize = r"\ud83d".len();

/// The JSON with `\ufffd` in place of each escape that is half of a surrogate pair.
///
/// JSON allows such a half, and a stored source keeps it, but a Rust string cannot hold it and most parsers
/// refuse it. Every byte stays at its offset.
///
/// ```
/// assert_eq!(shardwell::mend_surrogates(r#""cut \ud83d""#), r#""cut \ufffd""#);
/// assert_eq!(shardwell::mend_surrogates(r#""\ud83d\ude00""#), r#""\ud83d\ude00""#);
/// ```
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while let Some(found) = json.get(at..).and_then(|rest| rest.find('\\')) {
        at += found;
        at += match (unit_at(json, at), unit_at(json, at + ESCAPE_BYTES)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 2 * ESCAPE_BYTES,
            (Some(0xd800..=0xdfff), _) => {
                mended.to_mut().replace_range(at..at + ESCAPE_BYTES, r"\ufffd");
                ESCAPE_BYTES
            }
            _ => 2,
        };
    }
    mended
}

fn unit_at(json: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok()
}
