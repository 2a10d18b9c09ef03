//! An index's analyzers and normalizers by name: those of its `analysis` settings, then the built-in ones.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value};

use super::analyzer::Analyzer;
use super::filter::Filter;
use super::parts;
use super::tokenizer::Tokenizer;
use crate::error::{Error, Result};
use crate::json::{self, Object, one_or_many};

/// The positions between the values of an array, so that a phrase does not match across them.
pub(crate) const DEFAULT_POSITION_GAP: u32 = 100;
/// Each filter is a pass over every text, and a copy of its word list. Real analyzers have a handful.
const MOST_FILTERS: usize = 64;

/// Parameters that Elasticsearch has on the types that are supported.
const UNSUPPORTED_OPTIONS: &[&str] = &[
    "stopwords_path",
    "stopwords_case",
    "stem_exclusion_path",
    "language",
    "ignored_scripts",
    "output_unigrams",
    "position_offset_gap",
    "version",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Analyzers {
    tokenizers: BTreeMap<String, Analyzer>,
    filters: BTreeMap<String, Filter>,
    analyzers: BTreeMap<String, Arc<Analyzer>>,
    normalizers: BTreeMap<String, Arc<Analyzer>>,
}

impl Analyzers {
    /// Reads the `index.analysis` object. Follow it with [`Analyzers::check_ngram_diff`].
    pub fn from_settings(analysis: &Value) -> Result<Self> {
        let mut this = Self::default();
        if analysis.is_null() {
            return Ok(this);
        }
        let mut analysis = Object::new("analysis", analysis)?;
        section(&mut analysis, "char_filter", |_| Err::<(), _>(no_char_filters()))?;
        this.tokenizers =
            section(&mut analysis, "tokenizer", |body| typed("tokenizer", body, parts::tokenizer))?;
        this.filters = section(&mut analysis, "filter", |body| typed("filter", body, parts::filter))?;
        this.analyzers = section(&mut analysis, "analyzer", |body| this.read_analyzer(body).map(Arc::new))?;
        this.normalizers =
            section(&mut analysis, "normalizer", |body| this.read_normalizer(body).map(Arc::new))?;
        analysis.finish(&[])?;
        if this.analyzers.contains_key("default_search_quoted") {
            return Err(Error::unsupported("the analyzer \"default_search_quoted\" is not supported"));
        }
        Ok(this)
    }

    /// Refuses n-grams with more lengths than `index.max_ngram_diff` allows.
    pub fn check_ngram_diff(&self, limit: usize) -> Result<()> {
        for (name, start) in &self.tokenizers {
            start.check_ngram_diff(limit).map_err(|error| error.within(format!("tokenizer {name:?}")))?;
        }
        for (name, filter) in &self.filters {
            if let Filter::Ngram { grams, .. } = filter {
                grams.check_diff(limit).map_err(|error| error.within(format!("filter {name:?}")))?;
            }
        }
        Ok(())
    }

    pub fn analyzer(&self, name: &str) -> Result<Arc<Analyzer>> {
        match self.analyzers.get(name) {
            Some(analyzer) => Ok(analyzer.clone()),
            None if name == "default" => Ok(self.default_analyzer()),
            None => built_in(name, &self.analyzers, parts::analyzer).map(Arc::new),
        }
    }

    pub fn normalizer(&self, name: &str) -> Result<Arc<Analyzer>> {
        match self.normalizers.get(name) {
            Some(normalizer) => Ok(normalizer.clone()),
            None if name == "lowercase" => {
                Ok(Arc::new(Analyzer::new(Tokenizer::Keyword, vec![Filter::Lowercase])))
            }
            None => {
                let known: Vec<_> =
                    self.normalizers.keys().map(String::as_str).chain(["lowercase"]).collect();
                Err(json::unknown("normalizer", name, &known, &[]))
            }
        }
    }

    pub fn default_analyzer(&self) -> Arc<Analyzer> {
        static STANDARD: LazyLock<Arc<Analyzer>> = LazyLock::new(|| Arc::new(parts::standard_analyzer()));
        self.analyzers.get("default").unwrap_or(&STANDARD).clone()
    }

    pub fn default_search_analyzer(&self) -> Option<Arc<Analyzer>> {
        self.analyzers.get("default_search").cloned()
    }

    /// An analyzer from parts that are each a name or a definition. Without a tokenizer, a normalizer.
    pub fn assemble(&self, tokenizer: Option<&Value>, filters: &[Value]) -> Result<Analyzer> {
        if filters.len() > MOST_FILTERS {
            return Err(Error::limit(format!("an analyzer may have at most {MOST_FILTERS} filters")));
        }
        let mut analyzer = match tokenizer {
            Some(tokenizer) => part("tokenizer", tokenizer, &self.tokenizers, parts::tokenizer)?,
            None => Analyzer::new(Tokenizer::Keyword, Vec::new()),
        };
        for given in filters {
            let filter = self.filter(given)?;
            if tokenizer.is_none() && !filter.normalizes() {
                return Err(Error::argument(format!(
                    "a normalizer cannot use the filter {}",
                    json::brief(given)
                ))
                .with_hint("it can use lowercase, asciifolding and cjk_width"));
            }
            analyzer.filters.push(filter);
        }
        if analyzer.filters.iter().filter(|filter| matches!(filter, Filter::Ngram { .. })).count() > 1 {
            return Err(Error::limit("an analyzer may have only one ngram or edge_ngram filter"));
        }
        // Pairs are made of the kinds of token that only the word rules tell apart.
        let word_rules = analyzer.tokenizer.follows_word_rules();
        analyzer.filters.retain(|filter| word_rules || *filter != Filter::CjkBigram);
        analyzer.position_gap = Some(DEFAULT_POSITION_GAP);
        Ok(analyzer)
    }

    fn filter(&self, given: &Value) -> Result<Filter> {
        let mut filter = part("filter", given, &self.filters, parts::filter)?;
        // In Elasticsearch, the filter of this name is narrower than the defaults of its type.
        if given == "edge_ngram"
            && !self.filters.contains_key("edge_ngram")
            && let Filter::Ngram { grams, .. } = &mut filter
        {
            grams.max = 1;
        }
        Ok(filter)
    }

    fn read_analyzer(&self, body: &Value) -> Result<Analyzer> {
        let mut options = Object::new("analyzer", body)?;
        let analyzer = match options.string("type")? {
            None | Some("custom") => {
                let tokenizer = options.required("tokenizer")?;
                let mut analyzer = self.assemble(Some(tokenizer), &filter_names(&mut options)?)?;
                analyzer.position_gap = options.count("position_increment_gap")?.or(analyzer.position_gap);
                analyzer
            }
            Some(kind) => parts::analyzer(kind, &mut options)?,
        };
        options.finish(UNSUPPORTED_OPTIONS)?;
        Ok(analyzer)
    }

    fn read_normalizer(&self, body: &Value) -> Result<Analyzer> {
        let mut options = Object::new("normalizer", body)?;
        let filters = match options.string("type")? {
            None | Some("custom") => filter_names(&mut options)?,
            Some("lowercase") => vec!["lowercase".into()],
            Some(kind) => return Err(json::unknown("normalizer type", kind, &["custom", "lowercase"], &[])),
        };
        options.finish(&[])?;
        self.assemble(None, &filters)
    }
}

/// Refuses a `char_filter` list unless it is empty.
pub(crate) fn refuse_char_filters(options: &mut Object<'_>) -> Result<()> {
    match options.get("char_filter").and_then(|given| one_or_many(given).first()) {
        Some(first) => Err(no_char_filters().within(format!("char_filter {}", json::brief(first)))),
        None => Ok(()),
    }
}

fn no_char_filters() -> Error {
    Error::unsupported("character filters are not supported")
}

fn filter_names(options: &mut Object<'_>) -> Result<Vec<Value>> {
    refuse_char_filters(options)?;
    let names = options.strings("filter")?.map(parts::word_list).unwrap_or_default();
    Ok(names.into_iter().map(Value::from).collect())
}

/// Makes something of a type from its parameters.
type Read<T> = fn(&str, &mut Object<'_>) -> Result<T>;

fn section<T>(
    analysis: &mut Object<'_>,
    what: &'static str,
    read: impl Fn(&Value) -> Result<T>,
) -> Result<BTreeMap<String, T>> {
    let Some(section) = analysis.get(what) else { return Ok(BTreeMap::new()) };
    let read = |(name, body): (&String, _)| {
        Ok((name.clone(), read(body).map_err(|error| error.within(format!("{what} {name:?}")))?))
    };
    json::entries(what, section)?.iter().map(read).collect()
}

fn part<T: Clone>(what: &str, given: &Value, defined: &BTreeMap<String, T>, read: Read<T>) -> Result<T> {
    match given.as_str() {
        Some(name) => defined.get(name).cloned().map_or_else(|| built_in(name, defined, read), Ok),
        None => typed(what, given, read),
    }
}

fn typed<T>(what: &str, body: &Value, read: Read<T>) -> Result<T> {
    let mut options = Object::new(what, body)?;
    options.required("type")?;
    let part = read(options.string("type")?.unwrap_or_default(), &mut options)?;
    options.finish(UNSUPPORTED_OPTIONS)?;
    Ok(part)
}

/// A type with its default parameters. If there is none, the name may be a slip for one of `defined`.
fn built_in<T, D>(name: &str, defined: &BTreeMap<String, D>, read: Read<T>) -> Result<T> {
    read(name, &mut Object::new(name, &Value::Object(Map::new()))?)
        .map_err(|error| error.suggesting(name, defined.keys().map(String::as_str)))
}
