//! Comments in a reply. A cluster takes them in a document and gives them back, so its reply is then not JSON.

/// How many brackets are open around the keys of a hit.
const HIT_DEPTH: usize = 4;

/// What follows `_source` in a hit of a scroll.
const AFTER_SOURCE: &str = r#","sort":["#;

/// A search reply with spaces in place of its comments. Every other byte stays where it is.
pub fn blanked(reply: &str) -> String {
    let (mut plain, mut rest, mut depth) = (String::with_capacity(reply.len()), reply, 0_usize);
    while let Some(next) = rest.chars().next() {
        if let Some(length) = comment_length(rest, depth) {
            plain.extend(std::iter::repeat_n(' ', length));
            rest = &rest[length..];
            continue;
        }
        match next {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let (token, after) = rest.split_at(if next == '"' { string_length(rest) } else { next.len_utf8() });
        plain += token;
        rest = after;
    }
    plain
}

fn comment_length(text: &str, depth: usize) -> Option<usize> {
    if let Some(inside) = text.strip_prefix("/*") {
        return Some(inside.find("*/").map_or(text.len(), |end| end + "/**/".len()));
    }
    if !text.starts_with("//") {
        return None;
    }
    // A comment at the very end of a document has no line break, and the reply goes straight on.
    let ends_at = |at: &usize| {
        let rest = &text.as_bytes()[*at..];
        matches!(rest, [b'\n' | b'\r', ..]) || depth == HIT_DEPTH && rest.starts_with(AFTER_SOURCE.as_bytes())
    };
    Some((0..text.len()).find(ends_at).unwrap_or(text.len()))
}

/// The length of the string that `text` starts with, with its quotes.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes().skip(1).position(is_end).map_or(text.len(), |inside| inside + 2)
}
