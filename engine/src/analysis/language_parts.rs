//! Makes filters and analyzers of what the `language` module knows.

use std::sync::Arc;

use serde_json::json;

use super::analyzer::Analyzer;
use super::chars::CharFilter;
use super::filter::Filter;
use super::filters::terms::TermFilter;
use super::language::{self, LanguageFilter, Step};
use super::lists::{WordSet, flag, word_list};
use super::parts;
use super::tokenizer::Tokenizer;
use crate::error::Result;
use crate::json::Object;

#[rustfmt::skip]
pub(super) const ANALYZERS: &[&str] = &[
    "snowball", "arabic", "armenian", "basque", "bengali", "brazilian", "bulgarian", "catalan", "czech", "danish",
    "dutch", "estonian", "finnish", "french", "galician", "german", "greek", "hindi", "hungarian", "indonesian",
    "irish", "italian", "latvian", "lithuanian", "norwegian", "persian", "portuguese", "romanian", "russian",
    "serbian", "sorani", "spanish", "swedish", "turkish",
];

/// The filter of this type, if it is a language's.
pub(super) fn filter(kind: &str, options: &mut Object<'_>) -> Result<Option<LanguageFilter>> {
    match kind {
        "lowercase" => options.string("language")?.map(LanguageFilter::lowercase).transpose(),
        "elision" => {
            let articles = options.strings("articles")?.map(word_list);
            Ok(Some(LanguageFilter::elision(articles, flag(options, "articles_case", false)?)))
        }
        _ => LanguageFilter::read(kind, options),
    }
}

/// The analyzer of this type, if it is a language's.
pub(super) fn analyzer(kind: &str, options: &mut Object<'_>) -> Result<Option<Analyzer>> {
    if !ANALYZERS.contains(&kind) {
        return Ok(None);
    }
    if kind == "snowball" {
        return snowball_analyzer(options).map(Some);
    }
    let mut analyzer = Analyzer::new(Tokenizer::STANDARD, Vec::new());
    if kind == "persian" {
        // The zero-width non-joiner stands between a word and its affixes.
        let to_space = json!({"mappings": [r"\u200C => \u0020"]});
        analyzer.char_filters.push(CharFilter::read("mapping", &mut Object::new(kind, &to_space)?)?);
    }
    for step in language::recipe(kind)? {
        analyzer.filters.push(match step {
            Step::Lowercase => Filter::Lowercase,
            Step::Stop => parts::stop(options, &format!("_{kind}_"))?,
            Step::Drop(words) => {
                Filter::Stop { words: words.split(' ').map(Into::into).collect(), ignore_case: true }
            }
            Step::Protect => match options.strings("stem_exclusion")?.map(word_list) {
                Some(words) => Filter::Term(TermFilter::MarkWords(Arc::new(WordSet::new(words, false)))),
                None => continue,
            },
            Step::Irregular(stems) => {
                let stems = stems.iter().map(|&(word, stem)| (word.into(), stem.into()));
                Filter::Term(TermFilter::OverrideStems(Arc::new(stems.collect())))
            }
            Step::Filter(filter) => Filter::Language(filter),
        });
    }
    Ok(Some(analyzer))
}

fn snowball_analyzer(options: &mut Object<'_>) -> Result<Analyzer> {
    let language = options.string("language")?.or(options.string("name")?).unwrap_or("English");
    let mut filters = match language {
        "English" | "Porter" => vec![Filter::Possessive, Filter::Lowercase],
        "Turkish" => vec![Filter::Language(LanguageFilter::lowercase(language)?)],
        _ => vec![Filter::Lowercase],
    };
    let stop_words = match language {
        "English" => "_english_",
        "Dutch" => "_dutch_",
        "French" => "_french_",
        "German" | "German2" => "_german_",
        _ => "_none_",
    };
    filters
        .extend([parts::stop(options, stop_words)?, Filter::Language(LanguageFilter::snowball(language)?)]);
    Ok(Analyzer::new(Tokenizer::STANDARD, filters))
}
