//! The options of the term and phrase suggesters.

use serde_json::Value;

use super::read_size;
use crate::error::{Error, Result};
use crate::json::{self, Object};

/// Each scans the dictionary for each word.
const MOST_GENERATORS: usize = 16;

/// Which terms of a field may replace a word.
#[derive(Clone, Debug)]
pub(crate) struct Generator {
    pub field: String,
    pub size: usize,
    pub mode: SuggestMode,
    pub by_frequency: bool,
    pub likeness: Likeness,
    /// The least likeness.
    pub accuracy: f32,
    pub max_edits: u8,
    /// How many terms are looked at for each that is wanted.
    pub max_inspections: usize,
    pub prefix_length: usize,
    pub min_word_length: usize,
    /// Each is a number of documents from 1 on, and below that a share of all.
    pub min_doc_freq: f32,
    pub max_term_freq: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SuggestMode {
    /// Only for a word that no document has.
    Missing,
    /// Only terms that more documents have.
    Popular,
    Always,
}

/// How a term's score is measured.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Likeness {
    /// A swap is one edit, and edits count against the shorter word.
    Edits,
    Levenshtein,
    JaroWinkler,
}

#[derive(Clone, Debug)]
pub(crate) struct PhraseRequest {
    pub generators: Vec<Generator>,
    /// The words in the field's longest shingles. `None` asks its analyzer.
    pub gram_size: Option<usize>,
    pub separator: String,
    /// How likely a word is to be meant as it is spelt.
    pub real_word_likelihood: f64,
    /// A correction must score more than the text times this.
    pub confidence: f64,
    /// A number of words from 1 on, and below that a share of them.
    pub max_errors: f64,
    pub token_limit: usize,
    pub smoothing: Smoothing,
    pub tags: Option<(String, String)>,
}

/// How the counts of shingles and words combine into the likelihood of a word after others.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Smoothing {
    StupidBackoff {
        discount: f64,
    },
    Laplace {
        alpha: f64,
    },
    /// The weights of words, pairs and triples.
    Linear([f64; 3]),
}

/// A number that is not negative.
fn amount(options: &mut Object, key: &'static str, default: f64) -> Result<f64> {
    match options.number(key)?.unwrap_or(default) {
        amount if amount < 0.0 => Err(Error::argument(format!("{key:?} must not be negative"))),
        amount => Ok(amount),
    }
}

impl Generator {
    pub(super) fn read(options: &mut Object, field: &str, size: usize) -> Result<Self> {
        let modes = [
            ("missing", SuggestMode::Missing),
            ("popular", SuggestMode::Popular),
            ("always", SuggestMode::Always),
        ];
        let measures = [
            ("internal", Likeness::Edits),
            ("damerau_levenshtein", Likeness::Edits),
            ("levenshtein", Likeness::Levenshtein),
            ("jaro_winkler", Likeness::JaroWinkler),
        ];
        let measure = options.string("string_distance")?.unwrap_or("internal");
        let max_edits @ 1..=2 = options.count("max_edits")?.unwrap_or(2) else {
            return Err(Error::argument("\"max_edits\" must be 1 or 2"));
        };
        Ok(Self {
            field: field.to_owned(),
            size,
            mode: options.choice("suggest_mode", &modes)?.unwrap_or(SuggestMode::Missing),
            by_frequency: options.choice("sort", &[("score", false), ("frequency", true)])?.unwrap_or(false),
            likeness: crate::query::options::choose("string_distance", measure, &measures, &["ngram"])?,
            accuracy: amount(options, "accuracy", 0.5)? as f32,
            max_edits,
            max_inspections: options.positive("max_inspections")?.unwrap_or(5),
            prefix_length: options.count("prefix_length")?.unwrap_or(1),
            min_word_length: options.positive("min_word_length")?.unwrap_or(4),
            min_doc_freq: amount(options, "min_doc_freq", 0.0)? as f32,
            max_term_freq: amount(options, "max_term_freq", 0.01)? as f32,
        })
    }

    fn read_direct(value: &Value) -> Result<Self> {
        let mut options = Object::new("direct_generator", value)?;
        let (field, size) = (options.required_string("field")?, read_size(&mut options)?);
        let this = Self::read(&mut options, field, size)?;
        options.finish(&["pre_filter", "post_filter"]).map(|()| this)
    }
}

impl PhraseRequest {
    pub(super) fn read(options: &mut Object, field: &str) -> Result<Self> {
        let usual = serde_json::json!({"field": field});
        let generators = json::one_or_many(options.get("direct_generator").unwrap_or(&usual));
        if generators.len() > MOST_GENERATORS {
            return Err(Error::limit(format!("[phrase] takes at most {MOST_GENERATORS} generators")));
        }
        options.only("force_unigrams", &["true"])?;
        Ok(Self {
            generators: generators.iter().map(Generator::read_direct).collect::<Result<_>>()?,
            gram_size: options.positive("gram_size")?,
            separator: options.string("separator")?.unwrap_or(" ").to_owned(),
            real_word_likelihood: amount(options, "real_word_error_likelihood", 0.95)?,
            confidence: amount(options, "confidence", 1.0)?,
            max_errors: amount(options, "max_errors", 1.0)?,
            token_limit: options.positive("token_limit")?.unwrap_or(10),
            smoothing: options
                .get("smoothing")
                .map_or(Ok(Smoothing::StupidBackoff { discount: 0.4 }), Smoothing::read)?,
            tags: options.get("highlight").map(read_tags).transpose()?,
        })
    }
}

fn read_tags(value: &Value) -> Result<(String, String)> {
    let mut options = Object::new("highlight", value)?;
    let tags = (options.required_string("pre_tag")?.into(), options.required_string("post_tag")?.into());
    options.finish(&[]).map(|()| tags)
}

impl Smoothing {
    fn read(value: &Value) -> Result<Self> {
        let (name, options) = Object::new("smoothing", value)?.field_among(&[])?;
        let mut options = Object::new(name, options)?;
        let this = match name {
            "stupid_backoff" => Self::StupidBackoff { discount: amount(&mut options, "discount", 0.4)? },
            "laplace" => Self::Laplace { alpha: amount(&mut options, "alpha", 0.5)? },
            "linear" | "linear_interpolation" => {
                let [one, two, three] = ["unigram_lambda", "bigram_lambda", "trigram_lambda"]
                    .map(|key| amount(&mut options, key, 0.0));
                let weights = [one?, two?, three?];
                if (weights.iter().sum::<f64>() - 1.0).abs() > 0.001 {
                    return Err(Error::argument("the lambdas of linear smoothing must sum to 1"));
                }
                Self::Linear(weights)
            }
            _ => {
                return Err(json::unknown(
                    "smoothing",
                    name,
                    &["stupid_backoff", "laplace", "linear_interpolation"],
                    &[],
                ));
            }
        };
        options.finish(&[]).map(|()| this)
    }
}
