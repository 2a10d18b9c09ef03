//! A source as words, literals and signs.

use super::value::Value;
use crate::error::{Error, Result};
use crate::json::brief;

/// The longer first.
#[rustfmt::skip]
const SIGNS: &[&str] = &[
    ">>>=", "===", "!==", "==~", ">>>", "<<=", ">>=", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "<<", ">>", "?.", "?:", "->", "::", "=~", "+", "-", "*", "/", "%", "<", ">", "=", "!",
    "~", "&", "|", "^", "?", ":", ";", ",", ".", "(", ")", "[", "]", "{", "}",
];

pub(super) struct Token<'a> {
    /// As it is written. A string has its quotes, so it is never taken for a word or a sign.
    pub text: &'a str,
    /// The source from here on.
    pub rest: &'a str,
}

/// What is no word, literal or sign is a token too, for the parser to refuse in its place.
pub(super) fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = skip_blanks(source);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '0'..='9' => number_length(rest),
            '\'' | '"' => string_length(rest, first),
            // A comment that does not end.
            '/' if rest.starts_with("/*") => rest.len(),
            _ if is_word(rest) => {
                rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())
            }
            _ => {
                SIGNS.iter().find(|sign| rest.starts_with(**sign)).map_or(first.len_utf8(), |sign| sign.len())
            }
        };
        tokens.push(Token { text: &rest[..length], rest });
        rest = skip_blanks(&rest[length..]);
    }
    tokens
}

pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

fn skip_blanks(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start();
        rest = match rest.get(..2) {
            Some("//") => rest.split_once('\n').map_or("", |(_, after)| after),
            Some("/*") if let Some((_, after)) = rest[2..].split_once("*/") => after,
            _ => return rest,
        };
    }
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let goes_on = |at: usize| match bytes[at] {
        b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => bytes[at - 1].eq_ignore_ascii_case(&b'e') && !text.starts_with("0x"),
        byte => byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
}

fn string_length(text: &str, quote: char) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, next)) = chars.next() {
        if next == quote {
            return at + 1;
        }
        if next == '\\' {
            chars.next();
        }
    }
    text.len()
}

/// As in Painless, only the quote and the backslash can be escaped.
pub(super) fn string(token: &str) -> Result<Value> {
    let mut chars = token.chars();
    let (quote, mut text) = (chars.next(), String::new());
    while let Some(next) = chars.next() {
        match next {
            _ if Some(next) == quote => return Ok(text.as_str().into()),
            '\\' => match chars.next() {
                escaped if escaped == quote || escaped == Some('\\') => text.extend(escaped),
                _ => {
                    return Err(Error::argument(format!(
                        "the string {} has an unknown escape",
                        brief(&token)
                    )));
                }
            },
            _ => text.push(next),
        }
    }
    Err(Error::argument(format!("the string {} does not end", brief(&token))))
}

/// `sign` is `-` or empty: the least int and the least long have no positive twin.
pub(super) fn number(sign: &str, token: &str) -> Result<Value> {
    let lower = token.to_ascii_lowercase();
    let (digits, radix) = match lower.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None if lower.starts_with('0') && !lower.contains(['.', 'e', 'f', 'd']) => (lower.as_str(), 8),
        None => (lower.as_str(), 10),
    };
    let text = format!("{sign}{digits}");
    let value = match text.split_at(text.len().saturating_sub(1)) {
        (digits, "l") => i64::from_str_radix(digits, radix).ok().map(Value::Long),
        (digits, "f") if radix == 10 => digits.parse().ok().map(Value::Float),
        (digits, "d") if radix == 10 => digits.parse().ok().map(Value::Double),
        _ if radix == 10 && text.contains(['.', 'e']) => text.parse().ok().map(Value::Double),
        _ => i32::from_str_radix(&text, radix).ok().map(Value::Int),
    };
    value.ok_or_else(|| {
        Error::argument(format!("{:?} is not a number of its type", brief(&token)))
            .with_hint("a whole number past 2147483647 needs an L at its end")
    })
}
