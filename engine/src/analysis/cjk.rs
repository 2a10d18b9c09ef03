//! Chinese, Japanese and Korean: width folding, overlapping pairs, and dictionary words.

use unicode_normalization::char::{compose, decompose_compatible};

use super::tokens::{Span, TokenType, Tokens};
use super::words::{self, Kind};
use crate::error::Result;
use crate::json::{Object, unknown};

/// Writes `term` with full-width ASCII narrowed and half-width katakana widened, if it has any.
pub(super) fn fold_width(term: &str, out: &mut String) -> bool {
    let has_other_width = |c| matches!(c, '\u{FF01}'..='\u{FF5E}' | '\u{FF65}'..='\u{FF9F}');
    if !term.contains(has_other_width) {
        return false;
    }
    for c in term.chars() {
        if has_other_width(c) {
            decompose_compatible(c, |folded| push_voicing(folded, out));
        } else {
            out.push(c);
        }
    }
    true
}

/// Half-width katakana has its voicing marks as separate characters, and full-width does not.
fn push_voicing(c: char, out: &mut String) {
    let katakana = out.chars().next_back().filter(|last| ('\u{30A6}'..='\u{30FD}').contains(last));
    match katakana.and_then(|last| compose(last, c)) {
        Some(voiced) => {
            out.pop();
            out.push(voiced);
        }
        None => out.push(c),
    }
}

/// The scripts that can be indexed as pairs.
const SCRIPTS: [(&str, Kind); 4] = [
    ("han", Kind::Ideograph),
    ("hiragana", Kind::Hiragana),
    ("katakana", Kind::Katakana),
    ("hangul", Kind::Hangul),
];

/// The parameters of `cjk_bigram`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pairing {
    /// For each of [`SCRIPTS`], whether it is paired.
    scripts: [bool; 4],
    /// Whether each character is a token too.
    pub keeps_singles: bool,
}

impl Pairing {
    pub const ALL: Self = Self { scripts: [true; 4], keeps_singles: false };

    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let (names, ignored) =
            (SCRIPTS.map(|(name, _)| name), options.strings("ignored_scripts")?.unwrap_or_default());
        if let Some(other) = ignored.iter().find(|name| !names.contains(name)) {
            return Err(unknown("script", other, &names, &[]));
        }
        let keeps_singles = options.boolean("output_unigrams")?.unwrap_or(false);
        Ok(Self { scripts: names.map(|name| !ignored.contains(&name)), keeps_singles })
    }
}

/// Whether a token is in one of the scripts that are indexed as pairs.
fn is_paired(pairing: Pairing, text: &str, span: &Span) -> bool {
    let kind = match (span.kind, text.get(span.source())) {
        (TokenType::Word(kind), _) => kind,
        (TokenType::Plain, Some(source)) if !source.is_ascii() => words::kind(source),
        _ => return false,
    };
    SCRIPTS.iter().zip(pairing.scripts).any(|(&(_, script), is_on)| is_on && script == kind)
}

/// Replaces each run of touching CJK tokens by its overlapping pairs of characters. A lone character stays.
pub(super) fn pair(pairing: Pairing, text: &str, tokens: &mut Tokens) {
    let is_cjk = |span: &Span| is_paired(pairing, text, span);
    let trailing_holes = tokens.trailing_holes();
    let mut chars = Vec::new();
    let mut used = 0;
    tokens.rebuild(|old, buffer, spans| {
        let mut old_used = 0;
        for run in old.chunk_by(|a, b| a.end == b.start && is_cjk(a) && is_cjk(b)) {
            match run {
                [other] if !is_cjk(other) => {
                    used = (used + other.position + 1 - old_used).max(1);
                    spans.push(Span { position: used - 1, ..*other });
                }
                _ => {
                    chars.clear();
                    run.iter().for_each(|span| split_chars(text, span, buffer, &mut chars));
                    let width = if pairing.keeps_singles { 1 } else { chars.len().clamp(1, 2) };
                    for (place, pieces) in chars.windows(width).enumerate() {
                        spans.push(join(pieces, used, buffer));
                        if let Some(pair) = chars.get(place..place + 2).filter(|_| pairing.keeps_singles) {
                            spans.push(Span { length: 2, ..join(pair, used, buffer) });
                        }
                        used += 1;
                    }
                }
            }
            old_used = run[run.len() - 1].position + 1;
        }
    });
    tokens.positions_used = used + trailing_holes;
}

/// A character of a term, and the bytes of the text that it came from.
struct Piece {
    c: char,
    start: u32,
    end: u32,
}

/// Where an earlier filter has changed the term's length, each character stands for the whole token.
fn split_chars(text: &str, span: &Span, buffer: &str, out: &mut Vec<Piece>) {
    let (term, source) = (span.term(buffer), text.get(span.source()).unwrap_or_default());
    if term.chars().count() == source.chars().count() {
        out.extend(term.chars().zip(source.char_indices()).map(|(c, (at, original))| {
            let start = span.start + at as u32;
            Piece { c, start, end: start + original.len_utf8() as u32 }
        }));
    } else {
        out.extend(term.chars().map(|c| Piece { c, start: span.start, end: span.end }));
    }
}

fn join(pieces: &[Piece], position: u32, buffer: &mut String) -> Span {
    let from = buffer.len() as u32;
    buffer.extend(pieces.iter().map(|piece| piece.c));
    let kind = if pieces.len() > 1 { TokenType::CjkDouble } else { TokenType::CjkSingle };
    Span {
        from,
        to: buffer.len() as u32,
        position,
        ..Span::made(kind, pieces[0].start, pieces[pieces.len() - 1].end)
    }
}

/// Regroups the single ideographs that the standard tokenizer has cut into the words of jieba's dictionary.
#[cfg(feature = "chinese")]
pub(super) fn join_chinese_words(text: &str, tokens: &mut Tokens) {
    use std::sync::LazyLock;

    /// Takes a noticeable time and some tens of megabytes to load, so it waits for the first Chinese text.
    static DICTIONARY: LazyLock<jieba_rs::Jieba> = LazyLock::new(jieba_rs::Jieba::new);

    let is_ideograph = |span: &Span| {
        let source = &text[span.source()];
        source.chars().count() == 1 && words::kind(source) == Kind::Ideograph
    };
    tokens.rebuild(|old, _, spans| {
        for run in old.chunk_by(|a, b| a.end == b.start && is_ideograph(a) && is_ideograph(b)) {
            let (start, end) = (run[0].start as usize, run[run.len() - 1].end as usize);
            if run.len() == 1 {
                spans.push(Span::verbatim(start..end, spans.len()));
                continue;
            }
            for word in DICTIONARY.cut(&text[start..end], true) {
                spans.push(Span::verbatim(start + word.byte_start..start + word.byte_end, spans.len()));
            }
        }
    });
}
