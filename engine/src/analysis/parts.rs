//! Reads one tokenizer, filter or built-in analyzer from its type and parameters.

use std::sync::Arc;

use super::analyzer::Analyzer;
use super::characters::lowercase;
use super::cjk::Pairing;
use super::cutters::path::PathHierarchy;
use super::cutters::split;
use super::filter::Filter;
use super::filters::delimiter::WordDelimiter;
use super::filters::join::{CommonGrams, Fingerprint};
use super::filters::min_hash::MinHash;
use super::filters::scripted::TokenTest;
use super::filters::select::Selection;
use super::filters::shingle::Shingles;
use super::filters::stack::Stacking;
use super::filters::terms::TermFilter;
use super::language::{self, LanguageFilter};
use super::language_parts;
use super::lists::{WordSet, Words, flag, word_list};
use super::ngram::{CharClass, Grams, TokenChars};
use super::pattern::{Longest, Pattern};
use super::tokenizer::{DEFAULT_MAX_LENGTH, Tokenizer};
use crate::error::{Error, Result};
use crate::json::{Object, unknown};

const ANALYZERS: &[&str] = &[
    "standard",
    "simple",
    "whitespace",
    "keyword",
    "stop",
    "english",
    "cjk",
    "chinese",
    "code",
    "pattern",
    "fingerprint",
];
#[rustfmt::skip]
const TOKENIZERS: &[&str] = &[
    "standard", "whitespace", "letter", "lowercase", "keyword", "ngram", "edge_ngram", "chinese", "char_group",
    "classic", "path_hierarchy", "pattern", "simple_pattern", "simple_pattern_split", "uax_url_email",
];
#[rustfmt::skip]
const FILTERS: &[&str] = &[
    "lowercase", "asciifolding", "stop", "stemmer", "porter_stem", "ngram", "edge_ngram", "cjk_width", "cjk_bigram",
    "classic", "common_grams", "delimited_payload", "dictionary_decompounder", "fingerprint", "flatten_graph", "keep",
    "keep_types", "keyword_marker", "keyword_repeat", "length", "limit", "multiplexer", "pattern_capture",
    "pattern_replace", "remove_duplicates", "reverse", "shingle", "stemmer_override", "synonym", "synonym_graph",
    "trim", "truncate", "unique", "uppercase", "word_delimiter", "word_delimiter_graph", "condition", "min_hash",
    "predicate_token_filter",
];

// What Elasticsearch has besides, so that an error can tell a missing feature from a slip.
const OTHER_ANALYZERS: &str = "icu_analyzer ik_max_word ik_smart kuromoji nori smartcn thai";
const OTHER_TOKENIZERS: &str =
    "icu_tokenizer ik_max_word ik_smart kuromoji_tokenizer nori_tokenizer smartcn_tokenizer thai";
const OTHER_FILTERS: &str = "concatenate_graph delimited_term_freq hunspell hyphenation_decompounder \
    icu_collation icu_transform phonetic";

// Lucene's lists.
const ENGLISH_STOP_WORDS: &str = "a an and are as at be but by for if in into is it no not of on or such that \
    the their then there these they this to was will with";
const CJK_STOP_WORDS: &str = "a and are as at be but by for if in into is it no not of on or s such t that the \
    their then there these they this to was will with www";

/// Lucene's limit for `max_token_length`.
const LONGEST_TOKEN: usize = 1 << 20;
/// Every character of a text is indexed once for each character of a gram, so grams need a limit.
const LONGEST_GRAM: usize = 1024;

pub(super) fn standard_analyzer() -> Analyzer {
    Analyzer::new(Tokenizer::STANDARD, vec![Filter::Lowercase])
}

pub(super) fn analyzer(kind: &str, options: &mut Object<'_>) -> Result<Analyzer> {
    use Filter::{CjkBigram, CjkWidth, Lowercase, Possessive};
    if let Some(analyzer) = language_parts::analyzer(kind, options)? {
        return Ok(analyzer);
    }
    let (tokenizer, mut filters) = match kind {
        "standard" => {
            (Tokenizer::Standard { max_length: max_length(options)? }, vec![Lowercase, stop(options, "")?])
        }
        "code" => (Tokenizer::Code, vec![Lowercase]),
        "simple" => (Tokenizer::Letter, vec![Lowercase]),
        "whitespace" => (Tokenizer::Whitespace { max_length: DEFAULT_MAX_LENGTH }, vec![]),
        "keyword" => (Tokenizer::Keyword, vec![]),
        "stop" => (Tokenizer::Letter, vec![Lowercase, stop(options, ENGLISH_STOP_WORDS)?]),
        "english" => {
            let except = options.strings("stem_exclusion")?.map(word_list).unwrap_or_default();
            let stem = Filter::Stem { except: except.into_iter().map(Into::into).collect() };
            (Tokenizer::STANDARD, vec![Possessive, Lowercase, stop(options, ENGLISH_STOP_WORDS)?, stem])
        }
        "pattern" => {
            let pattern = Pattern::read(options, Some(split::NON_WORD))?;
            let lowercase = flag(options, "lowercase", true)?.then_some(Lowercase);
            (
                Tokenizer::Pattern { pattern, group: None },
                lowercase.into_iter().chain([stop(options, "")?]).collect(),
            )
        }
        "fingerprint" => {
            let (folding, fingerprint) =
                (Filter::AsciiFolding { keep_original: false }, Fingerprint::read(options)?);
            (
                Tokenizer::STANDARD,
                vec![Lowercase, folding, stop(options, "")?, Filter::Fingerprint(fingerprint)],
            )
        }
        "cjk" => (
            Tokenizer::STANDARD,
            vec![CjkWidth, Lowercase, CjkBigram(Pairing::ALL), stop(options, CJK_STOP_WORDS)?],
        ),
        "chinese" => (chinese()?, vec![CjkWidth, Lowercase, stop(options, "")?]),
        _ => {
            return Err(refuse(
                "analyzer",
                kind,
                &[ANALYZERS, language_parts::ANALYZERS].concat(),
                OTHER_ANALYZERS,
            ));
        }
    };
    filters.retain(|filter| !matches!(filter, Filter::Stop { words, .. } if words.is_empty()));
    Ok(Analyzer::new(tokenizer, filters))
}

/// A tokenizer, as an analyzer that filters can be added to: `lowercase` brings one of its own.
pub(super) fn tokenizer(kind: &str, options: &mut Object<'_>) -> Result<Analyzer> {
    let tokenizer = match kind {
        "standard" => Tokenizer::Standard { max_length: max_length(options)? },
        "whitespace" => Tokenizer::Whitespace { max_length: max_length(options)? },
        "letter" => Tokenizer::Letter,
        "lowercase" => return Ok(Analyzer::new(Tokenizer::Letter, vec![Filter::Lowercase])),
        "keyword" => {
            // Only the first size of a buffer that grows, in Elasticsearch too.
            options.count::<usize>("buffer_size")?;
            Tokenizer::Keyword
        }
        "ngram" | "nGram" => Tokenizer::Ngram(grams(options, false)?, token_chars(options)?),
        "edge_ngram" | "edgeNGram" => Tokenizer::Ngram(grams(options, true)?, token_chars(options)?),
        "chinese" => chinese()?,
        "char_group" => Tokenizer::CharGroup {
            separators: split::read_separators(options)?,
            max_length: max_length(options)?,
        },
        "pattern" => split::read_pattern(options)?,
        "simple_pattern" | "simple_pattern_split" => Tokenizer::SimplePattern {
            pattern: Longest::from_lucene(options.string("pattern")?.unwrap_or_default())?,
            split: kind == "simple_pattern_split",
        },
        "path_hierarchy" | "PathHierarchy" => Tokenizer::Path(PathHierarchy::read(options)?),
        "uax_url_email" => Tokenizer::UrlEmail { max_length: max_length(options)? },
        "classic" => Tokenizer::Classic { max_length: max_length(options)? },
        _ => return Err(refuse("tokenizer", kind, TOKENIZERS, OTHER_TOKENIZERS)),
    };
    Ok(Analyzer::new(tokenizer, Vec::new()))
}

pub(super) fn filter(kind: &str, options: &mut Object<'_>) -> Result<Filter> {
    if let Some(filter) = TermFilter::read(kind, options)? {
        return Ok(Filter::Term(filter));
    }
    if let Some(selection) = Selection::read(kind, options)? {
        return Ok(Filter::Select(selection));
    }
    if let Some(stacking) = Stacking::read(kind, options)? {
        return Ok(Filter::Stack(stacking));
    }
    if let Some(filter) = language_parts::filter(kind, options)? {
        return Ok(Filter::Language(filter));
    }
    let keep_original = |options: &mut Object<'_>| flag(options, "preserve_original", false);
    Ok(match kind {
        "classic" => Filter::Classic,
        "word_delimiter" => Filter::WordDelimiter(Arc::new(WordDelimiter::read(options, false)?)),
        "word_delimiter_graph" => Filter::WordDelimiter(Arc::new(WordDelimiter::read(options, true)?)),
        "shingle" => Filter::Shingle(Shingles::read(options)?),
        "common_grams" => Filter::CommonGrams(Arc::new(CommonGrams::read(options)?)),
        "fingerprint" => Filter::Fingerprint(Fingerprint::read(options)?),
        "flatten_graph" => Filter::Flatten,
        "min_hash" => Filter::MinHash(MinHash::read(options)?),
        "predicate_token_filter" => Filter::Predicate(TokenTest::read(options)?),
        "lowercase" => Filter::Lowercase,
        "asciifolding" => Filter::AsciiFolding { keep_original: keep_original(options)? },
        "stop" => {
            let ignore_case = flag(options, "ignore_case", false)?;
            let words = stop_words(options, "stopwords", ENGLISH_STOP_WORDS)?;
            if !flag(options, "remove_trailing", true)? {
                let words = WordSet::new(words.iter().map(String::as_str), ignore_case);
                return Ok(Filter::Select(Selection::StopUnlessTrailing(Arc::new(words))));
            }
            let words = if ignore_case { words.iter().map(|word| lowercase(word)).collect() } else { words };
            Filter::Stop { words, ignore_case }
        }
        "stemmer" => stemmer(options.string("language")?.or(options.string("name")?).unwrap_or("porter"))?,
        "porter_stem" => stemmer("english")?,
        "ngram" | "nGram" | "edge_ngram" | "edgeNGram" => {
            // Often copied from the tokenizer of this name. The filter never reads it, in OpenSearch either.
            options.strings("token_chars")?;
            let grams = grams(options, kind.starts_with("edge"))?;
            Filter::Ngram { grams, keep_original: keep_original(options)? }
        }
        "cjk_width" => Filter::CjkWidth,
        "cjk_bigram" => Filter::CjkBigram(Pairing::read(options)?),
        _ => {
            return Err(refuse("filter", kind, &[FILTERS, &LanguageFilter::types()].concat(), OTHER_FILTERS));
        }
    })
}

pub(super) fn refuse(what: &str, name: &str, known: &[&str], others: &str) -> Error {
    let error = unknown(what, name, known, &others.split(' ').collect::<Vec<_>>());
    match error.hint() {
        Some(_) => error,
        None => error.with_hint(format!("the built-in {what}s are {}", known.join(", "))),
    }
}

fn chinese() -> Result<Tokenizer> {
    #[cfg(feature = "chinese")]
    return Ok(Tokenizer::Chinese);
    #[cfg(not(feature = "chinese"))]
    Err(Error::unsupported("this program was built without Chinese word segmentation")
        .with_hint("turn on the cargo feature `chinese`, or use the `cjk` analyzer"))
}

fn stemmer(language: &str) -> Result<Filter> {
    match language.to_ascii_lowercase().as_str() {
        "english" | "porter" => Ok(Filter::Stem { except: Words::default() }),
        "possessive_english" | "possessiveenglish" => Ok(Filter::Possessive),
        _ => LanguageFilter::stemmer(language).map(Filter::Language),
    }
}

pub(super) fn stop(options: &mut Object<'_>, default: &str) -> Result<Filter> {
    Ok(Filter::Stop { words: stop_words(options, "stopwords", default)?, ignore_case: false })
}

pub(super) fn stop_words(options: &mut Object<'_>, key: &'static str, default: &str) -> Result<Words> {
    let given = options.strings(key)?.map_or_else(|| default.split_whitespace().collect(), word_list);
    let mut words = Words::default();
    for word in given {
        match word.strip_prefix('_').and_then(|name| name.strip_suffix('_')) {
            Some("english") => words.extend(ENGLISH_STOP_WORDS.split(' ').map(Into::into)),
            Some("none") => {}
            Some(name) if let Some(list) = language::stop_words(name) => words.extend(list.map(Into::into)),
            Some(_) => {
                return Err(Error::unsupported(format!("the stop word list {word:?} is not supported"))
                    .with_hint(
                        "use a language's list, such as \"_french_\", or \"_none_\", or list the words",
                    ));
            }
            None => _ = words.insert(word.into()),
        }
    }
    Ok(words)
}

fn max_length(options: &mut Object<'_>) -> Result<usize> {
    match options.count("max_token_length")?.unwrap_or(DEFAULT_MAX_LENGTH) {
        length @ 1..=LONGEST_TOKEN => Ok(length),
        length => {
            Err(Error::argument(format!("max_token_length must be 1 to {LONGEST_TOKEN}, not {length}")))
        }
    }
}

fn grams(options: &mut Object<'_>, edge_only: bool) -> Result<Grams> {
    let (min, max) = (options.count("min_gram")?.unwrap_or(1), options.count("max_gram")?.unwrap_or(2));
    if min == 0 || min > max {
        return Err(Error::argument(format!("min_gram must be from 1 to max_gram ({max}), not {min}")));
    }
    if max > LONGEST_GRAM {
        return Err(Error::limit(format!("max_gram is {max}, above the limit of {LONGEST_GRAM}")));
    }
    if edge_only && options.string("side")?.is_some_and(|side| side != "front") {
        return Err(Error::unsupported("a \"side\" other than \"front\" is not supported"));
    }
    Ok(Grams { min, max, edge_only })
}

fn token_chars(options: &mut Object<'_>) -> Result<TokenChars> {
    const CLASSES: &[&str] = &["letter", "digit", "whitespace", "punctuation", "symbol", "custom"];
    let custom = options.string("custom_token_chars")?;
    let mut names = options.strings("token_chars")?.map(word_list).unwrap_or_default();
    names.sort_unstable();
    names.dedup();
    let classes = names.into_iter().map(|name| match name {
        "custom" => custom
            .map(|chars| CharClass::Custom(chars.chars().collect()))
            .ok_or_else(|| Error::argument("token_chars \"custom\" needs \"custom_token_chars\"")),
        _ => CharClass::named(&name.to_ascii_lowercase())
            .ok_or_else(|| unknown("class of token_chars", name, CLASSES, &[])),
    });
    Ok(TokenChars { classes: classes.collect::<Result<_>>()? })
}
