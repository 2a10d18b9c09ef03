//! ASCII folding: Latin letters, digits and punctuation to their plain equivalents.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::tokens::Tokens;

/// Writes the folded `term` to `out` and returns true, unless it is ASCII already.
pub(super) fn fold(term: &str, out: &mut String) -> bool {
    if term.is_ascii() {
        return false;
    }
    term.chars().for_each(|c| fold_char(c, out));
    true
}

/// Folds each token, and puts the original after it at the same position where that differs.
pub(super) fn fold_beside_original(tokens: &mut Tokens) {
    let mut folded = String::new();
    tokens.rebuild(|originals, buffer, spans| {
        for original in originals {
            folded.clear();
            if fold(original.term(buffer), &mut folded) && folded != original.term(buffer) {
                spans.push(original.with_term(&folded, buffer));
            }
            spans.push(*original);
        }
    });
}

fn fold_char(c: char, out: &mut String) {
    let before = out.len();
    decompose_compatible(c, |part| out.extend(Some(part).filter(|&part| !is_combining_mark(part))));
    if out.len() == before || !out[before..].is_ascii() {
        out.truncate(before);
        out.push(c);
    }
}
