//! The `classic` tokenizer and filter: Lucene's grammar for English from before Unicode's word rules.
//!
//! It keeps acronyms, company names, hosts, email addresses and anything joined around a digit whole.

use std::sync::LazyLock;

use crate::analysis::pattern::Longest;
use crate::analysis::tokens::{Span, TokenType, Tokens};
use crate::analysis::utf16_length;
use crate::analysis::words::Kind;

/// Of two rules that match as much, the earlier wins.
static RULES: LazyLock<Vec<(Longest, TokenType)>> = LazyLock::new(|| {
    let chinese_or_japanese = r"[\u3040-\u30FF\u3100-\u312F\u31F0-\u31FF\u3300-\u337F\u3400-\u4DBF\u4E00-\u9FFF\uF900-\uFAFF\uFF65-\uFF9F]";
    let letter = format!(r"[\p{{L}}--{chinese_or_japanese}]");
    let word = format!(r"[{letter}\p{{Nd}}\u0E00-\u0E59]+");
    let with_digit = format!(r"[{letter}\p{{Nd}}]*\p{{Nd}}[{letter}\p{{Nd}}]*");
    let joint = r"[_\-/.,]";
    // Every other segment has a digit.
    let number = format!(
        "(?:{word}{joint}{with_digit}(?:{joint}{word}{joint}{with_digit})*(?:{joint}{word})?)\
         |(?:{with_digit}{joint}{word}(?:{joint}{with_digit}{joint}{word})*(?:{joint}{with_digit})?)"
    );
    let rules = [
        (word.clone(), TokenType::Word(Kind::Alphanumeric)),
        (format!("{letter}+(?:'{letter}+)+"), TokenType::Apostrophe),
        (format!(r"{letter}\.(?:{letter}\.)+"), TokenType::Acronym),
        (format!("{letter}+[&@]{letter}+"), TokenType::Company),
        (format!(r"{word}(?:[._\-]{word})*@{word}(?:[.\-]{word})+"), TokenType::Email),
        (format!(r"{word}(?:\.{word})+\.?"), TokenType::Host),
        (number, TokenType::Word(Kind::Number)),
        (chinese_or_japanese.to_owned(), TokenType::ChineseOrJapanese),
    ];
    rules.map(|(source, kind)| (Longest::new(&source).expect("the pattern is valid"), kind)).into()
});

/// A token longer than `max_length` is dropped, and keeps its position.
pub(in crate::analysis) fn tokenize(text: &str, max_length: usize, out: &mut Tokens) {
    let (mut at, mut position) = (0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        // Looking no further than a token can reach keeps the time linear.
        let reach = rest.floor_char_boundary((max_length + 1) * char::MAX.len_utf8());
        let found = match longest_match(&rest[..reach]) {
            Some((length, _)) if utf16_length(&rest[..length]) > max_length => longest_match(rest),
            found => found,
        };
        let Some((length, kind)) = found else {
            at += first.len_utf8();
            continue;
        };
        if utf16_length(&rest[..length]) <= max_length {
            // A host's final dot is in its offsets, but not in its term.
            let final_dot = usize::from(kind == TokenType::Host && rest[..length].ends_with('.'));
            out.spans.push(
                Span { kind, ..Span::verbatim(at..at + length, position) }.narrowed(0..length - final_dot),
            );
        }
        at += length;
        position += 1;
    }
}

fn longest_match(text: &str) -> Option<(usize, TokenType)> {
    let matches = RULES.iter().rev().filter_map(|(rule, kind)| Some((rule.end_from(text, 0)?, *kind)));
    matches.max_by_key(|&(length, _)| length)
}

/// Takes the `'s` off possessives and the dots out of acronyms.
pub(in crate::analysis) fn filter(tokens: &mut Tokens) {
    tokens.rewrite_where(
        |span| matches!(span.kind, TokenType::Apostrophe | TokenType::Acronym),
        |term, out| {
            let owner = term.strip_suffix("'s").or(term.strip_suffix("'S")).unwrap_or(term);
            out.extend(owner.chars().filter(|&c| c != '.'));
            true
        },
    );
}
