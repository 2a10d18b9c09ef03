//! The `html_strip` character filter: removes markup and decodes character references.
//!
//! Inline tags vanish, and other tags become a line break so that they part words. Whatever only looks like the
//! start of markup, as in `a < b`, stays.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::Editor;
use crate::analysis::lists::WordSet;
use crate::analysis::tokens::Failure;

const INLINE_TAGS: &str = "a abbr acronym b basefont bdo big cite code dfn em font i img input kbd label q s samp \
    select small span strike strong sub sup textarea tt u var";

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
    let inner = text[1..].trim_start();
    let from_name = inner.strip_prefix('/').unwrap_or(inner).trim_start();
    let after_name = from_name.trim_start_matches(|c: char| c.is_alphanumeric() || "_:.-".contains(c));
    let is_named = from_name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == ':');
    if !is_named || after_name.starts_with(|c: char| !c.is_whitespace() && c != '/' && c != '>') {
        return None;
    }
    let name = from_name[..from_name.len() - after_name.len()].to_ascii_lowercase();
    let length = match tag_end(text, text.len() - after_name.len()) {
        TagEnd::Closed(length) => length,
        TagEnd::Broken(plain) => return Some((plain, None)),
        TagEnd::Missing => return Some((text.len(), Some("".into()))),
    };
    if kept_tags.contains(&name) {
        return Some((length, None));
    }
    let opens = !inner.starts_with('/') && !text[..length].ends_with("/>");
    if opens && (name == "script" || name == "style") {
        return Some((length + through_end_tag(&text[length..], &name), Some("\n".into())));
    }
    let is_inline = INLINE_TAGS.split(' ').any(|inline| inline == name);
    Some((length, Some(if is_inline { "" } else { "\n" }.into())))
}

enum TagEnd {
    Closed(usize),
    /// Another `<` comes first, so this is no tag. Up to this offset, the text need not be searched again.
    Broken(usize),
    /// The text ends first.
    Missing,
}

/// Follows a tag's attributes from `at`. A quoted value may hold anything.
fn tag_end(text: &str, mut at: usize) -> TagEnd {
    let mut after_quotes = at;
    while let Some(skipped) = memchr::memchr3(b'>', b'<', b'=', &text.as_bytes()[at..]) {
        at += skipped + 1;
        match text.as_bytes()[at - 1] {
            b'>' => return TagEnd::Closed(at),
            b'<' => return TagEnd::Broken(after_quotes),
            _ => {
                let value = text[at..].trim_start();
                let closed = |quote| value.strip_prefix(quote)?.split_once(quote);
                if let Some((_, rest)) = closed('"').or_else(|| closed('\'')) {
                    at = text.len() - rest.len();
                    after_quotes = at;
                }
            }
        }
    }
    TagEnd::Missing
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

/// The character reference that `text` starts with. At the very end, it needs no semicolon.
fn reference(text: &str) -> Option<Markup> {
    let is_numeric = text[1..].starts_with('#');
    let name_start = 1 + usize::from(is_numeric);
    let name_end = name_start + text[name_start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
    let length = match text[name_end..].chars().next() {
        Some(';') => name_end + 1,
        Some(_) => return None,
        None => name_end,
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
