//! The token filters, and the simple ones among them: case and stop words.

use std::sync::Arc;

use super::characters::{is_whitespace, lowercase, lowercase_char, uppercase_char};
use super::cutters::classic;
use super::filters::delimiter::WordDelimiter;
use super::filters::flatten::flatten;
use super::filters::join::{CommonGrams, Fingerprint};
use super::filters::min_hash::MinHash;
use super::filters::multiplexer::Multiplexer;
use super::filters::scripted::{Condition, TokenTest};
use super::filters::select::Selection;
use super::filters::shingle::Shingles;
use super::filters::stack::Stacking;
use super::filters::synonyms::Synonyms;
use super::filters::terms::TermFilter;
use super::language::LanguageFilter;
use super::lists::Words;
use super::ngram::{self, Grams};
use super::porter::Stemmer;
use super::tokens::{Failure, Tokens};
use super::{cjk, folding};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Filter {
    Term(TermFilter),
    Select(Selection),
    Stack(Stacking),
    Classic,
    WordDelimiter(Arc<WordDelimiter>),
    Shingle(Shingles),
    CommonGrams(Arc<CommonGrams>),
    Fingerprint(Fingerprint),
    Synonyms(Arc<Synonyms>),
    Multiplexer(Arc<Multiplexer>),
    Predicate(TokenTest),
    Condition(Arc<Condition>),
    MinHash(MinHash),
    Flatten,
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
    CjkBigram(cjk::Pairing),
    Language(LanguageFilter),
}

impl Filter {
    /// Changes `tokens`, which came from `text`.
    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        match self {
            Self::Term(filter) => filter.apply(tokens)?,
            Self::Select(selection) => selection.apply(text, tokens)?,
            Self::Stack(stacking) => stacking.apply(tokens)?,
            Self::Classic => classic::filter(tokens),
            Self::WordDelimiter(delimiter) => delimiter.apply(text, tokens)?,
            Self::Shingle(shingles) => shingles.apply(text, tokens)?,
            Self::CommonGrams(grams) => grams.apply(tokens)?,
            Self::Fingerprint(fingerprint) => fingerprint.apply(text, tokens)?,
            Self::Synonyms(synonyms) => synonyms.apply(tokens)?,
            Self::Multiplexer(multiplexer) => multiplexer.apply(text, tokens)?,
            Self::Predicate(test) => test.keep_passing(text, tokens)?,
            Self::Condition(condition) => condition.apply(text, tokens)?,
            Self::MinHash(hashes) => hashes.apply(text, tokens)?,
            Self::Flatten => flatten(tokens)?,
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
            Self::CjkBigram(pairing) => cjk::pair(*pairing, text, tokens),
            Self::Language(filter) if filter.spares_keywords() => {
                tokens.stem(|term, out| filter.rewrite(term, out))
            }
            Self::Language(filter) => tokens.rewrite(|term, out| filter.rewrite(term, out)),
        }
        Ok(())
    }

    /// A bound on how many times larger the filter makes its input, or the largest number if it can give up on any.
    /// Only a text for which the bounds leave doubt is analysed on trial before its document is accepted.
    pub fn growth(&self) -> usize {
        match self {
            Self::Term(filter) => filter.growth(),
            Self::Stack(stacking) => stacking.growth(),
            Self::WordDelimiter(_) | Self::CommonGrams(_) => 4,
            Self::Shingle(shingles) => shingles.growth(),
            Self::Synonyms(synonyms) => synonyms.growth(),
            Self::Multiplexer(multiplexer) => multiplexer.growth(),
            Self::Predicate(_) | Self::Condition(_) | Self::MinHash(_) => usize::MAX,
            Self::Ngram { grams, .. } => grams.growth(),
            Self::AsciiFolding { keep_original: true } => 2,
            Self::CjkBigram(pairing) if pairing.keeps_singles => 3,
            Self::Language(filter) => filter.growth(),
            _ => 1,
        }
    }

    /// Whether [`Self::apply`] can fail.
    pub fn can_give_up(&self) -> bool {
        matches!(
            self,
            Self::Term(_)
                | Self::Select(Selection::Unique { .. })
                | Self::Stack(_)
                | Self::WordDelimiter(_)
                | Self::Shingle(_)
                | Self::CommonGrams(_)
                | Self::Fingerprint(_)
                | Self::Synonyms(_)
                | Self::Multiplexer(_)
                | Self::Predicate(_)
                | Self::Condition(_)
                | Self::MinHash(_)
                | Self::Flatten
        )
    }

    /// The filter, then those that it is made of.
    pub fn with_inner(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.chains().iter().flatten())
    }

    pub fn chains(&self) -> &[Vec<Self>] {
        match self {
            Self::Multiplexer(multiplexer) => &multiplexer.chains,
            Self::Condition(condition) => std::slice::from_ref(&condition.chain),
            _ => &[],
        }
    }

    /// Whether the filter works character by character, and so suits a normalizer or part of a word.
    pub fn normalizes(&self) -> bool {
        matches!(
            self,
            Self::Term(TermFilter::Uppercase | TermFilter::Trim)
                | Self::Lowercase
                | Self::AsciiFolding { .. }
                | Self::CjkWidth
        ) || matches!(self, Self::Language(filter) if filter.normalizes())
    }

    /// The text after a filter that [normalizes](Self::normalizes); `None` leaves it as it is.
    pub fn normalize(&self, text: &str) -> Option<String> {
        let mut out = String::new();
        match self {
            Self::Term(TermFilter::Uppercase) => Some(text.chars().map(uppercase_char).collect()),
            Self::Term(TermFilter::Trim) => Some(text.trim_matches(is_whitespace).into()),
            Self::Lowercase => Some(lowercase(text)),
            Self::AsciiFolding { .. } => folding::fold(text, &mut out).then_some(out),
            Self::CjkWidth => cjk::fold_width(text, &mut out).then_some(out),
            Self::Language(filter) if filter.normalizes() => filter.rewrite(text, &mut out).then_some(out),
            _ => None,
        }
    }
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
