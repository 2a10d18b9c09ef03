//! Lines of `key=value key="a value" flag`.

use super::Part;

/// `None` for a line that is rather prose, or that has an open quote.
pub fn parts(line: &str) -> Option<Vec<Part<'_>>> {
    let (mut parts, mut flags, mut rest) = (Vec::new(), 0, line.trim_start());
    while !rest.is_empty() {
        let (name, after) = rest.split_at(rest.find(['=', ' ', '\t']).unwrap_or(rest.len()));
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-.@/#".contains(c)) {
            return None;
        }
        let (part, after) = match after.strip_prefix('=') {
            Some(value) if value.starts_with('"') => {
                let (quoted, after) = value.split_at(closing_quote(value)? + 1);
                (Part { name, value: unquoted(quoted), is_text: true }, after)
            }
            Some(value) => {
                let (value, after) = value.split_at(value.find([' ', '\t']).unwrap_or(value.len()));
                (Part { name, value: value.into(), is_text: false }, after)
            }
            None if parts.is_empty() => return None,
            None => {
                flags += 1;
                (Part { name, value: "true".into(), is_text: false }, after)
            }
        };
        parts.push(part);
        rest = after.trim_start();
    }
    (flags * 2 < parts.len()).then_some(parts)
}

fn closing_quote(value: &str) -> Option<usize> {
    let mut bytes = value.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at),
            (_, b'\\') => _ = bytes.next(),
            _ => {}
        }
    }
}

/// Writers escape as JSON does. A value with any other escape, such as a Windows path, stays as it is written.
fn unquoted(quoted: &str) -> std::borrow::Cow<'_, str> {
    let inside = &quoted[1..quoted.len() - 1];
    let unescaped = inside.contains('\\').then(|| serde_json::from_str::<String>(quoted).ok()).flatten();
    unescaped.map_or(inside.into(), Into::into)
}
