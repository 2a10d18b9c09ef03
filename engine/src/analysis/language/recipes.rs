//! What the language analyzers do after the standard tokenizer.

use super::filter::{FRENCH_ARTICLES, LanguageFilter};
use crate::error::Result;

/// One filter of a language's analyzer.
pub(crate) enum Step {
    Lowercase,
    /// Removes the analyzer's `stopwords`.
    Stop,
    /// Removes these words, in any case.
    Drop(&'static str),
    /// Marks the analyzer's `stem_exclusion` as keywords.
    Protect,
    /// Gives these words these stems.
    Irregular(&'static [(&'static str, &'static str)]),
    Filter(LanguageFilter),
}

const ITALIAN_ARTICLES: &str =
    "c l all dall dell nell sull coll pell gl agl dagl degl negl sugl un m t s v d";
const DUTCH_IRREGULAR: &[(&str, &str)] =
    &[("fiets", "fiets"), ("bromfiets", "bromfiets"), ("ei", "eier"), ("kind", "kinder")];

/// The steps of a language's analyzer.
pub(crate) fn recipe(language: &str) -> Result<Vec<Step>> {
    use Step::{Drop, Filter, Irregular, Lowercase, Protect, Stop};
    let named = |name: &str| LanguageFilter::without_parameters(name).map(Filter);
    let normalize = |script: &str| named(&format!("{script}_normalization"));
    let elide =
        |articles: &str| Some(Filter(LanguageFilter::elision(Some(articles.split(' ').collect()), true)));
    let own_lowercase = || LanguageFilter::lowercase(language).map(Filter).map(Some);
    let (lowercase, stop, protect) = (Some(Lowercase), Some(Stop), Some(Protect));
    let digits = named("decimal_digit");
    let steps = match language {
        "arabic" => vec![lowercase, digits, stop, normalize("arabic"), protect],
        "bengali" | "hindi" => {
            vec![lowercase, digits, protect, normalize("indic"), normalize(language), stop]
        }
        "catalan" => vec![elide("d l m n s t"), lowercase, stop, protect],
        "dutch" => vec![lowercase, stop, protect, Some(Irregular(DUTCH_IRREGULAR))],
        "french" => vec![elide(FRENCH_ARTICLES), lowercase, stop, protect],
        "german" => vec![lowercase, stop, protect, normalize("german")],
        "greek" => vec![own_lowercase()?, stop],
        "irish" => vec![Some(Drop("h n t")), elide("d m b"), own_lowercase()?, stop, protect],
        "italian" => vec![elide(ITALIAN_ARTICLES), lowercase, stop, protect],
        "persian" => vec![lowercase, digits, normalize("arabic"), normalize("persian"), stop, protect],
        "romanian" => vec![lowercase, stop, Some(Filter(LanguageFilter::ROMANIAN_SPELLING)), protect],
        "sorani" => vec![normalize("sorani"), lowercase, digits, stop, protect],
        "turkish" => vec![named("apostrophe"), own_lowercase()?, stop, protect],
        _ => vec![lowercase, stop, protect],
    };
    let stemmer = match language {
        "french" | "german" | "italian" | "portuguese" | "spanish" => &format!("light_{language}"),
        _ => language,
    };
    let last = if language == "serbian" { normalize("serbian") } else { None };
    let stem = Filter(LanguageFilter::stemmer(stemmer)?);
    Ok(steps.into_iter().flatten().chain([stem]).chain(last).collect())
}
