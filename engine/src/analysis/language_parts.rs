//! Makes filters and analyzers of what the `language` module knows.

use super::analyzer::Analyzer;
use super::filter::{Filter, Words};
use super::language::{self, Step, LanguageFilter};
use super::parts::{self, word_list};
use super::tokenizer::Tokenizer;
use super::tokens::Tokens;
use crate::error::Result;
use crate::json::Object;

pub(super) fn apply(filter: &LanguageFilter, tokens: &mut Tokens) {
    let change = |term: &str, out: &mut String| filter.rewrite(term, out);
    if filter.spares_keywords() { tokens.stem(change) } else { tokens.rewrite(change) }
}

/// The filter of this type, if it is a language's.
pub(super) fn filter(kind: &str, options: &mut Object<'_>) -> Result<Option<Filter>> {
    let filter = match kind {
        "lowercase" => options.string("language")?.map(LanguageFilter::lowercase).transpose()?,
        "elision" => {
            let articles = options.strings("articles")?.map(word_list);
            Some(LanguageFilter::elision(articles, options.boolean("articles_case")?.unwrap_or(false)))
        }
        _ => LanguageFilter::read(kind, options)?,
    };
    Ok(filter.map(Filter::Language))
}

/// The analyzer of this type, if it is a language's.
pub(super) fn analyzer(kind: &str, options: &mut Object<'_>) -> Result<Option<Analyzer>> {
    if kind == "snowball" {
        return snowball_analyzer(options).map(Some);
    }
    let Some(steps) = language::recipe(kind)? else { return Ok(None) };
    let mut filters = Vec::new();
    for step in steps {
        filters.push(match step {
            Step::Lowercase => Filter::Lowercase,
            Step::Stop => parts::stop(options, &format!("_{kind}_"))?,
            Step::Drop(words) => Filter::Stop { words: words.split(' ').map(Into::into).collect(), ignore_case: true },
            Step::Protect => match options.strings("stem_exclusion")?.map(word_list) {
                Some(words) => Filter::Protect(words.into_iter().map(Into::into).collect::<Words>()),
                None => continue,
            },
            Step::Irregular(stems) => Filter::Irregular(stems),
            Step::Filter(filter) => Filter::Language(filter),
        });
    }
    Ok(Some(Analyzer::new(Tokenizer::STANDARD, filters)))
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
    filters.extend([parts::stop(options, stop_words)?, Filter::Language(LanguageFilter::snowball(language)?)]);
    Ok(Analyzer::new(Tokenizer::STANDARD, filters))
}
