//! Text made harmless for a terminal or a shell, and numbers made readable.

use std::borrow::Cow;
use std::time::Duration;

/// Whether a terminal would obey the character, or reorder the text around it, and not show it.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with control characters spelt as JSON spells them (`\n`, `\u001b`).
pub fn safe(text: &str) -> Cow<'_, str> {
    escape(text, is_active)
}

/// As [`safe`], but line feeds and tabs stay.
pub fn safe_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_active(c) && !matches!(c, '\n' | '\t'))
}

fn escape(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unwanted) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !unwanted(c) => shown.push(c),
            '\n' | '\r' | '\t' => shown.extend(c.escape_default()),
            _ => shown += &format!("\\u{:04x}", u32::from(c)),
        }
    }
    Cow::Owned(shown)
}

/// The word as a POSIX shell needs it, for commands that the user is invited to paste.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "-_./:,=+@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

/// `1,234,567`.
pub fn number(value: u64) -> String {
    indicatif::HumanCount(value).to_string()
}

/// `1 document`, `1,200 documents`. The noun's plural must end in a plain `s`.
pub fn count(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `part` of `whole`, as `42%`.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// `1.5 MiB`.
pub fn bytes(value: u64) -> String {
    bytesize::ByteSize(value).to_string()
}

/// `85 µs`, `1.2 ms`, `3.4 s`.
pub fn duration(time: Duration) -> String {
    match time.as_micros() {
        micros @ ..1000 => format!("{micros} µs"),
        1000..1_000_000 => format!("{:.1} ms", time.as_secs_f64() * 1e3),
        _ => format!("{:.1} s", time.as_secs_f64()),
    }
}
