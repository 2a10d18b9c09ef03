//! The filters that know a language, and how settings name them. Each changes one term at a time.

use foldhash::HashSet;

use super::icu::Normalizer;
use super::spelling::{self, APOSTROPHES};
use super::{indic, stem};
use crate::analysis::characters::lowercase;
use crate::error::{Error, Result};
use crate::json::{Object, unknown};

/// No word has so many bytes, and some stemmers take time that grows with the square of the length.
const LONGEST_STEMMED: usize = 1024;

pub(super) const FRENCH_ARTICLES: &str = "l m t qu n s j d c jusqu quoiqu lorsqu puisqu";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LanguageFilter(Kind);

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Fixed(Fixed),
    /// With `ignore_case`, the articles are in lower case.
    Elision {
        articles: HashSet<String>,
        ignore_case: bool,
    },
    Icu(Normalizer),
}

/// A filter without parameters.
#[derive(Clone, Copy, Debug)]
struct Fixed {
    name: &'static str,
    role: Role,
    change: fn(&mut String),
}

impl PartialEq for Fixed {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.role) == (other.name, other.role)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// Suits a part of a word too.
    Spelling,
    /// The same, but leaves keywords alone.
    LooseSpelling,
    Cut,
    Stem,
}

const fn fixed(name: &'static str, role: Role, change: fn(&mut String)) -> Fixed {
    Fixed { name, role, change }
}

const FILTERS: &[Fixed] = &[
    fixed("apostrophe", Role::Cut, spelling::cut_at_apostrophe),
    fixed("decimal_digit", Role::Spelling, spelling::ascii_digits),
    fixed("arabic_normalization", Role::Spelling, spelling::arabic),
    fixed("bengali_normalization", Role::LooseSpelling, indic::bengali),
    fixed("german_normalization", Role::Spelling, spelling::german),
    fixed("hindi_normalization", Role::LooseSpelling, indic::hindi),
    fixed("indic_normalization", Role::Spelling, indic::compose),
    fixed("persian_normalization", Role::Spelling, spelling::persian),
    fixed("scandinavian_folding", Role::Spelling, spelling::scandinavian_folding),
    fixed("scandinavian_normalization", Role::Spelling, spelling::scandinavian),
    fixed("serbian_normalization", Role::Spelling, spelling::serbian),
    fixed("sorani_normalization", Role::Spelling, spelling::sorani),
];

const LOWERCASES: &[Fixed] = &[
    fixed("greek", Role::Spelling, spelling::greek_lowercase),
    fixed("irish", Role::Spelling, spelling::irish_lowercase),
    fixed("turkish", Role::Spelling, spelling::turkish_lowercase),
];

/// The languages that have a filter such as `czech_stem`.
const WITH_STEM_FILTER: &[&str] = &["arabic", "brazilian", "czech", "dutch", "french", "persian", "russian"];

/// The Snowball stemmers that the `stemmer` filter has under the same name.
#[rustfmt::skip]
const SNOWBALL: &[&str] = &[
    "armenian", "basque", "catalan", "danish", "dutch", "estonian", "finnish", "french", "german", "german2",
    "hungarian", "irish", "italian", "lithuanian", "norwegian", "portuguese", "romanian", "russian",
    "serbian", "spanish", "swedish", "turkish",
];

impl LanguageFilter {
    /// A part of the `romanian` analyzer that has no name in settings.
    pub(super) const ROMANIAN_SPELLING: Self =
        Self(Kind::Fixed(fixed("romanian", Role::Spelling, spelling::romanian)));

    /// The filter of this type, if it is one of these, other than `stemmer`, `lowercase` and `elision`.
    pub fn read(kind: &str, options: &mut Object<'_>) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "snowball" => {
                Self::snowball(options.string("language")?.or(options.string("name")?).unwrap_or("English"))?
            }
            "kstem" => Self::stemmer(kind)?,
            "german_stem" => Self::find_stemmer(kind, |name| name == "Caumanns")?,
            "icu_normalizer" => Self(Kind::Icu(Normalizer::read_token_filter(options)?)),
            "icu_folding" => Self(Kind::Icu(Normalizer::read_folding(options)?)),
            _ => match kind.strip_suffix("_stem").filter(|language| WITH_STEM_FILTER.contains(language)) {
                Some(language) => Self::stemmer(language)?,
                None => return Ok(Self::without_parameters(kind)),
            },
        }))
    }

    /// The types of filter, for hints.
    pub fn types() -> Vec<&'static str> {
        let with_parameters = ["snowball", "kstem", "elision", "icu_normalizer", "icu_folding"];
        with_parameters.into_iter().chain(FILTERS.iter().map(|filter| filter.name)).collect()
    }

    pub(super) fn without_parameters(name: &str) -> Option<Self> {
        FILTERS.iter().find(|filter| filter.name == name).map(|&filter| Self(Kind::Fixed(filter)))
    }

    pub fn lowercase(language: &str) -> Result<Self> {
        let found = LOWERCASES.iter().find(|filter| filter.name.eq_ignore_ascii_case(language));
        found
            .map(|&filter| Self(Kind::Fixed(filter)))
            .ok_or_else(|| unknown("language of lowercase", language, &["greek", "irish", "turkish"], &[]))
    }

    /// Without `articles`, the French ones in any case.
    pub fn elision(articles: Option<Vec<&str>>, ignore_case: bool) -> Self {
        let ignore_case = ignore_case || articles.is_none();
        let articles = articles.unwrap_or_else(|| FRENCH_ARTICLES.split(' ').collect());
        let articles = articles.into_iter().map(|article| in_case(article, ignore_case)).collect();
        Self(Kind::Elision { articles, ignore_case })
    }

    /// Elasticsearch also writes `light_french` as `lightFrench`.
    pub fn stemmer(language: &str) -> Result<Self> {
        let wanted = language.replace('_', "").to_ascii_lowercase();
        Self::find_stemmer(language, |name| name.replace('_', "") == wanted)
    }

    pub fn snowball(language: &str) -> Result<Self> {
        let lowered = language.to_ascii_lowercase();
        let wanted = match lowered.as_str() {
            "english" => "porter2",
            "porter" => "Porter",
            "arabic" => "Arabic",
            same if SNOWBALL.contains(&same) => same,
            _ => return Err(no_stemmer(language)),
        };
        Self::find_stemmer(language, |name| name == wanted)
    }

    fn find_stemmer(language: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let (name, change) =
            stem::all().find(|(name, _)| is_wanted(name)).ok_or_else(|| no_stemmer(language))?;
        Ok(Self(Kind::Fixed(fixed(name, Role::Stem, change))))
    }

    /// Writes the changed `term` to `out`, which is empty, and returns true, unless it stays as it is.
    pub fn rewrite(&self, term: &str, out: &mut String) -> bool {
        match &self.0 {
            Kind::Fixed(Fixed { role: Role::Stem, .. }) if term.len() > LONGEST_STEMMED => return false,
            Kind::Fixed(filter) => {
                out.push_str(term);
                (filter.change)(out);
            }
            Kind::Elision { articles, ignore_case } => match term.split_once(APOSTROPHES) {
                Some((article, word)) if articles.contains(&in_case(article, *ignore_case)) => {
                    out.push_str(word)
                }
                _ => return false,
            },
            Kind::Icu(normalizer) => normalizer.normalize(term, out),
        }
        out != term
    }

    /// A bound on how many times longer a term gets.
    pub fn growth(&self) -> usize {
        if matches!(self.0, Kind::Icu(_)) { Normalizer::GROWTH } else { 2 }
    }

    /// Whether tokens that are marked as keywords stay as they are.
    pub fn spares_keywords(&self) -> bool {
        matches!(self.0, Kind::Fixed(Fixed { role: Role::Stem | Role::LooseSpelling, .. }))
    }

    /// Whether the filter suits a normalizer or part of a word.
    pub fn normalizes(&self) -> bool {
        !matches!(self.0, Kind::Fixed(Fixed { role: Role::Stem | Role::Cut, .. }))
    }
}

fn in_case(article: &str, ignore_case: bool) -> String {
    if ignore_case { lowercase(article) } else { article.to_owned() }
}

fn no_stemmer(language: &str) -> Error {
    let error = Error::unsupported(format!("the stemmer {language:?} is not supported"));
    if cfg!(feature = "languages") {
        error.with_hint("docs/languages.md lists the stemmers")
    } else {
        error.with_hint(
            "this program was built without the cargo feature `languages`, which has more stemmers",
        )
    }
}
