//! The `html_strip` character filter: removes markup and decodes character references.
//!
//! Inline tags vanish, and other tags become a line break so that they part words. Whatever only looks like the
//! start of markup, as in `a < b`, stays.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use super::Editor;
use crate::analysis::lists::WordSet;
use crate::analysis::tokens::Failure;

const INLINE_TAGS: &str = "a abbr acronym b basefont bdo big cite code dfn em font i img input kbd label q s samp \
    select small span strike strong sub sup textarea tt u var";

/// A start or end tag. A quoted value may hold anything, and outside one there is no `<`.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let tag = r#"<\s*/?\s*[\p{L}_:][\w:.\-]*(?:[\s/](?:=\s*"[^"]*"|=\s*'[^']*'|[^<>])*)?>"#;
    Regex::new(tag).expect("the pattern is valid")
});

/// By their name with `&` and `;`.
static ENTITIES: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| entities::ENTITIES.iter().map(|entity| (entity.entity, entity.characters)).collect());

/// The length of some markup, and what replaces it. `None` keeps it.
type Markup = (usize, Option<Cow<'static, str>>);

pub(super) fn strip(text: &str, kept_tags: &WordSet, editor: &mut Editor<'_>) -> Result<(), Failure> {
    const CDATA: (&str, &str) = ("<![CDATA[", "]]>");
    let mut at = 0;
    while let Some(skipped) = memchr::memchr2(b'<', b'&', &text.as_bytes()[at..]) {
        at += skipped;
        let rest = &text[at..];
        if rest.starts_with(CDATA.0) {
            editor.replace(at..at + CDATA.0.len(), "")?;
            let Some(end) = rest.find(CDATA.1) else { break };
            editor.replace(at + end..at + end + CDATA.1.len(), "")?;
            at += end + CDATA.1.len();
            continue;
        }
        let found = if rest.starts_with('&') { reference(rest) } else { markup(rest, kept_tags) };
        let (length, replacement) = found.unwrap_or((1, None));
        if let Some(replacement) = replacement {
            editor.replace(at..at + length, &replacement)?;
        }
        at += length;
    }
    Ok(())
}

/// The tag, comment or declaration that `text` starts with.
fn markup(text: &str, kept_tags: &WordSet) -> Option<Markup> {
    let through = |end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
    if text.starts_with("<!--") {
        return Some((through("-->"), Some("".into())));
    }
    if text.starts_with("<!") || text.starts_with("<?") {
        return Some((through(">"), Some("".into())));
    }
    let length = TAG.search_half(&Input::new(text).anchored(Anchored::Yes))?.offset();
    let inner = text[1..length].trim_start();
    let mut words = inner.split(|c: char| c.is_whitespace() || c == '/' || c == '>');
    let name = words.find(|word| !word.is_empty())?.to_ascii_lowercase();
    if kept_tags.contains(&name) {
        return Some((length, None));
    }
    let opens = !inner.starts_with('/') && !inner.ends_with("/>");
    if opens && (name == "script" || name == "style") {
        return Some((length + through_end_tag(&text[length..], &name), Some("\n".into())));
    }
    let is_inline = INLINE_TAGS.split(' ').any(|inline| inline == name);
    Some((length, Some(if is_inline { "" } else { "\n" }.into())))
}

/// The length of `text` up to the end of the tag that closes `name`, or all of it.
fn through_end_tag(text: &str, name: &str) -> usize {
    let ends = text.match_indices("</").find_map(|(at, opening)| {
        let (found, after) = text[at + opening.len()..].trim_start().split_at_checked(name.len())?;
        let after = after.trim_start().strip_prefix('>').filter(|_| found.eq_ignore_ascii_case(name))?;
        Some(text.len() - after.len())
    });
    ends.unwrap_or(text.len())
}

/// The character reference that `text` starts with. Before a space, a tag or the end, it needs no semicolon.
fn reference(text: &str) -> Option<Markup> {
    let is_numeric = text[1..].starts_with('#');
    let name_start = 1 + usize::from(is_numeric);
    let name_end = name_start + text[name_start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
    let length = match text[name_end..].chars().next() {
        Some(';') => name_end + 1,
        Some(next) if !next.is_whitespace() && next != '<' => return None,
        _ => name_end,
    };
    let name = &text[name_start..name_end];
    let characters = match name {
        _ if is_numeric => {
            let code = match name.strip_prefix(['x', 'X']) {
                Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16).ok()?,
                None => name.parse().ok()?,
            };
            if code > u32::from(char::MAX) {
                return None;
            }
            char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).to_string().into()
        }
        "nbsp" => " ".into(),
        _ => Cow::Borrowed(*ENTITIES.get(format!("&{name};").as_str())?),
    };
    Some((length, Some(characters)))
}
