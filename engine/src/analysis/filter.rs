//! The token filters, and the simple ones among them: case and stop words.

use foldhash::HashSet;

use super::language::LanguageFilter;
use super::ngram::{self, Grams};
use super::porter::Stemmer;
use super::tokens::Tokens;
use super::{cjk, folding, language_parts};

pub(super) type Words = HashSet<String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Filter {
    Lowercase,
    AsciiFolding {
        keep_original: bool,
    },
    /// With `ignore_case`, the words are in lower case.
    Stop {
        words: Words,
        ignore_case: bool,
    },
    Possessive,
    Stem {
        except: Words,
    },
    Ngram {
        grams: Grams,
        keep_original: bool,
    },
    CjkWidth,
    CjkBigram,
    Language(LanguageFilter),
    Protect(Words),
    Irregular(&'static [(&'static str, &'static str)]),
}

impl Filter {
    /// Changes `tokens`, which came from `text`.
    pub fn apply(&self, text: &str, tokens: &mut Tokens) {
        match self {
            Self::Lowercase => lowercase_terms(tokens),
            Self::AsciiFolding { keep_original: false } => tokens.rewrite(folding::fold),
            Self::AsciiFolding { keep_original: true } => folding::fold_beside_original(tokens),
            Self::Stop { words, ignore_case } => remove_words(words, *ignore_case, tokens),
            Self::Possessive => remove_possessives(tokens),
            Self::Stem { except } => {
                let mut stemmer = Stemmer::default();
                tokens.stem(|term, out| !except.contains(term) && stemmer.stem(term, out));
            }
            Self::Ngram { grams, keep_original } => ngram::filter(grams, *keep_original, tokens),
            Self::CjkWidth => tokens.rewrite(cjk::fold_width),
            Self::CjkBigram => cjk::pair(text, tokens),
            Self::Language(filter) => language_parts::apply(filter, tokens),
            Self::Protect(words) => tokens.spans.iter_mut().for_each(|s| s.keyword |= words.contains(s.term(&tokens.buffer))),
            Self::Irregular(stems) => for s in &mut tokens.spans { if let Some((_, stem)) = stems.iter().find(|p| !s.keyword && p.0 == s.term(&tokens.buffer)) { *s = s.with_term(stem, &mut tokens.buffer); s.keyword = true; } },
        }
    }

    /// Whether the filter works character by character, and so suits a normalizer or part of a word.
    pub fn normalizes(&self) -> bool {
        matches!(self, Self::Lowercase | Self::AsciiFolding { .. } | Self::CjkWidth)
 || matches!(self, Self::Language(filter) if filter.normalizes())
    }

    /// The text after a filter that [normalizes](Self::normalizes); `None` leaves it as it is.
    pub fn normalize(&self, text: &str) -> Option<String> {
        let mut out = String::new();
        match self {
            Self::Lowercase => Some(lowercase(text)),
            Self::AsciiFolding { .. } => folding::fold(text, &mut out).then_some(out),
            Self::CjkWidth => cjk::fold_width(text, &mut out).then_some(out),
            Self::Language(filter) => (filter.normalizes() && filter.rewrite(text, &mut out)).then_some(out),
            _ => None,
        }
    }
}

pub(super) fn lowercase(text: &str) -> String {
    text.chars().map(lowercase_char).collect()
}

/// One character for one, whatever its neighbours, as in Java.
fn lowercase_char(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn lowercase_terms(tokens: &mut Tokens) {
    tokens.buffer.make_ascii_lowercase();
    if has_capitals_past_ascii(&tokens.buffer) {
        tokens.rewrite(|term, out| {
            let past_ascii = !term.is_ascii();
            if past_ascii {
                out.extend(term.chars().map(lowercase_char));
            }
            past_ascii
        });
    }
}

/// Most English text that is not all ASCII only has a few dashes and quotes, and needs no look at each term.
fn has_capitals_past_ascii(text: &str) -> bool {
    const CHUNK: usize = 32;
    let chunks = text.as_bytes().chunks(CHUNK).enumerate();
    !text.is_ascii()
        && chunks.filter(|(_, chunk)| !chunk.is_ascii()).any(|(index, _)| {
            let [from, to] = [index, index + 1].map(|index| text.ceil_char_boundary(index * CHUNK));
            text[from..to].chars().any(|c| !c.is_ascii() && lowercase_char(c) != c)
        })
}

fn remove_words(words: &Words, ignore_case: bool, tokens: &mut Tokens) {
    let mut lowered = String::new();
    tokens.spans.retain(|span| {
        let term = span.term(&tokens.buffer);
        if !ignore_case {
            return !words.contains(term);
        }
        lowered.clear();
        lowered.extend(term.chars().map(lowercase_char));
        !words.contains(&lowered)
    });
}

fn remove_possessives(tokens: &mut Tokens) {
    for span in &mut tokens.spans {
        let before_s = span.term(&tokens.buffer).strip_suffix(['s', 'S']);
        if let Some(owner) = before_s.and_then(|term| term.strip_suffix(['\'', '’', '＇'])) {
            span.to = span.from + owner.len() as u32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Analyzer;
    use crate::analysis::tokenizer::Tokenizer;

    #[test]
    fn lowercasing_the_buffer_equals_lowercasing_each_term() {
        let lowercasing = Analyzer::new(Tokenizer::STANDARD, vec![Filter::Lowercase]);
        let cutting = Analyzer::new(Tokenizer::STANDARD, Vec::new());
        let mut random = fastrand::Rng::with_seed(7);
        let (mut lowered, mut cut) = (Tokens::default(), Tokens::default());
        for _ in 0..5000 {
            let mut text: String =
                (0..random.usize(..100)).filter_map(|_| random.choice(['a', 'Z', ' '])).collect();
            for _ in 0..random.usize(..3) {
                let rare = random.choice(['É', 'é', '—', 'İ', 'Σ', 'Ⱥ', '\u{212A}', '𐐀']).unwrap();
                text.insert(text.floor_char_boundary(random.usize(..100)), rare);
            }
            lowercasing.analyze(&text, &mut lowered);
            cutting.analyze(&text, &mut cut);
            let expected = cut.spans().iter().map(|span| lowercase(cut.term(span)));
            assert!(lowered.spans().iter().map(|span| lowered.term(span)).eq(expected), "{text:?}");
        }
    }
}
