//! An index's analyzers and normalizers by name: those of its `analysis` settings, then the built-in ones.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value};

use super::analyzer::Analyzer;
use super::chars::CharFilter;
use super::files::refuse_paths;
use super::filter::Filter;
use super::filters::multiplexer::Multiplexer;
use super::filters::scripted::Condition;
use super::filters::synonyms::Synonyms;
use super::filters::terms::TermFilter;
use super::idle::idle_keys;
use super::lists::word_list;
use super::parts;
use super::recipe::Recipe;
use super::tokenizer::Tokenizer;
use crate::error::{Error, Result};
use crate::json::{self, Object};

/// The positions between the values of an array, so that a phrase does not match across them.
pub(crate) const DEFAULT_POSITION_GAP: u32 = 100;
/// Each filter is a pass over every text, and a copy of its word list. Real analyzers have a handful.
const MOST_FILTERS: usize = 64;

/// Parameters that Elasticsearch has on the types that are supported.
const UNSUPPORTED_OPTIONS: &[&str] =
    &["stopwords_case", "synonym_analyzer", "synonyms_set", "language", "position_offset_gap", "version"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Analyzers {
    char_filters: BTreeMap<String, CharFilter>,
    tokenizers: BTreeMap<String, Analyzer>,
    filters: BTreeMap<String, Recipe>,
    analyzers: BTreeMap<String, Arc<Analyzer>>,
    normalizers: BTreeMap<String, Arc<Analyzer>>,
    /// One for each key that has no effect.
    pub warnings: Vec<String>,
}

impl Analyzers {
    /// Reads the `index.analysis` object. Follow it with [`Analyzers::check_ngram_diff`].
    pub fn from_settings(analysis: &Value) -> Result<Self> {
        let mut this = Self::default();
        let mut reader = Sections { analysis: Object::new("analysis", analysis)?, warnings: Vec::new() };
        this.char_filters = reader.section("char_filter", |options| typed(options, CharFilter::read))?;
        this.tokenizers = reader.section("tokenizer", |options| typed(options, parts::tokenizer))?;
        this.filters = reader.section("filter", |options| typed(options, Recipe::read))?;
        this.analyzers = reader.section("analyzer", |options| this.read_analyzer(options).map(Arc::new))?;
        this.normalizers =
            reader.section("normalizer", |options| this.read_normalizer(options).map(Arc::new))?;
        this.warnings = reader.warnings;
        reader.analysis.finish(&[])?;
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
            if let Recipe::Ready(Filter::Ngram { grams, .. }) = filter {
                grams.check_diff(limit).map_err(|error| error.within(format!("filter {name:?}")))?;
            }
        }
        Ok(())
    }

    /// Refuses shingles with more sizes than `index.max_shingle_diff` allows.
    pub fn check_shingle_diff(&self, limit: usize) -> Result<()> {
        self.filters.iter().try_for_each(|(name, filter)| match filter {
            Recipe::Ready(Filter::Shingle(shingles)) => {
                shingles.check_diff(limit).map_err(|error| error.within(format!("filter {name:?}")))
            }
            _ => Ok(()),
        })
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
    pub fn assemble(
        &self,
        char_filters: &[Value],
        tokenizer: Option<&Value>,
        filters: &[Value],
    ) -> Result<Analyzer> {
        check_filter_count(char_filters.len() + filters.len())?;
        let mut analyzer = match tokenizer {
            Some(tokenizer) => part("tokenizer", tokenizer, &self.tokenizers, parts::tokenizer)?,
            None => Analyzer::new(Tokenizer::Keyword, Vec::new()),
        };
        for given in char_filters {
            analyzer.char_filters.push(part("char_filter", given, &self.char_filters, CharFilter::read)?);
        }
        analyzer.normalizes_in_full = tokenizer.is_none() && !char_filters.is_empty();
        for given in filters {
            let filter = self.filter(given, &analyzer)?;
            if tokenizer.is_none() && !filter.normalizes() {
                if !matches!(filter, Filter::Term(TermFilter::Replace { .. } | TermFilter::Truncate(_))) {
                    return Err(Error::argument(format!(
                        "a normalizer cannot use the filter {}",
                        json::brief(given)
                    ))
                    .with_hint(
                        "it can use those that change characters, such as lowercase, asciifolding and trim",
                    ));
                }
                analyzer.normalizes_in_full = true;
            }
            analyzer.filters.push(filter);
            check_filter_count(analyzer.filters.iter().flat_map(Filter::with_inner).count())?;
        }
        if analyzer.filters.iter().map(ngram_passes).sum::<usize>() > 1 {
            return Err(Error::limit("an analyzer may have only one ngram or edge_ngram filter"));
        }
        // Pairs are made of the kinds of token that only the word rules tell apart.
        let word_rules = analyzer.tokenizer.follows_word_rules();
        analyzer.filters.retain(|filter| word_rules || !matches!(filter, Filter::CjkBigram(_)));
        analyzer.position_gap = Some(DEFAULT_POSITION_GAP);
        Ok(analyzer)
    }

    /// A filter for the place that follows the analysis `before`.
    fn filter(&self, given: &Value, before: &Analyzer) -> Result<Filter> {
        let within = |error: Error| error.within(format!("filter {}", json::brief(given)));
        let mut filter = match self.recipe(given)? {
            Recipe::Ready(filter) => filter,
            Recipe::Synonyms(rules) => {
                let synonyms =
                    before.for_synonym_rules().and_then(|analyzer| Synonyms::new(&rules, &analyzer));
                Filter::Synonyms(Arc::new(synonyms.map_err(within)?))
            }
            Recipe::Multiplexer(chains) => {
                check_filter_count(chains.iter().map(|chain| chain.len().max(1)).sum())?;
                let chains = chains.iter().map(|names| self.chain(names, before)).collect::<Result<_>>();
                Filter::Multiplexer(Arc::new(Multiplexer { chains: chains.map_err(within)? }))
            }
            Recipe::Condition(test, names) => {
                check_filter_count(names.len())?;
                let chain = self.chain(&names, before).map_err(within)?;
                Filter::Condition(Arc::new(Condition { test, chain }))
            }
        };
        // In Elasticsearch, the filter of this name is narrower than the defaults of its type.
        if given == "edge_ngram"
            && !self.filters.contains_key("edge_ngram")
            && let Filter::Ngram { grams, .. } = &mut filter
        {
            grams.max = 1;
        }
        Ok(filter)
    }

    fn recipe(&self, given: &Value) -> Result<Recipe> {
        part("filter", given, &self.filters, Recipe::read)
    }

    /// The filters of a condition, or of one chain of a multiplexer.
    fn chain(&self, names: &[String], before: &Analyzer) -> Result<Vec<Filter>> {
        let mut analyzer = before.clone();
        for name in names {
            let given = Value::from(name.as_str());
            if matches!(self.recipe(&given)?, Recipe::Multiplexer(_) | Recipe::Condition(..)) {
                return Err(Error::argument(format!(
                    "a condition or a multiplexer cannot use another, as {name:?} is"
                )));
            }
            analyzer.filters.push(self.filter(&given, &analyzer)?);
        }
        Ok(analyzer.filters.split_off(before.filters.len()))
    }

    fn read_analyzer(&self, options: &mut Object<'_>) -> Result<Analyzer> {
        refuse_paths(options)?;
        if let Some(kind) = options.string("type")?.filter(|&kind| kind != "custom") {
            return parts::analyzer(kind, options);
        }
        let tokenizer = options.required("tokenizer")?;
        let char_filters = names(options, "char_filter")?;
        let mut analyzer = self.assemble(&char_filters, Some(tokenizer), &names(options, "filter")?)?;
        analyzer.position_gap = options.count("position_increment_gap")?.or(analyzer.position_gap);
        Ok(analyzer)
    }

    fn read_normalizer(&self, options: &mut Object<'_>) -> Result<Analyzer> {
        let (char_filters, filters) = match options.string("type")? {
            None | Some("custom") => (names(options, "char_filter")?, names(options, "filter")?),
            Some("lowercase") => (Vec::new(), vec!["lowercase".into()]),
            Some(kind) => return Err(json::unknown("normalizer type", kind, &["custom", "lowercase"], &[])),
        };
        self.assemble(&char_filters, None, &filters)
    }
}

fn check_filter_count(count: usize) -> Result<()> {
    if count > MOST_FILTERS {
        return Err(Error::limit(format!("an analyzer may have at most {MOST_FILTERS} filters")));
    }
    Ok(())
}

/// How many times a filter may cut the same token into n-grams.
fn ngram_passes(filter: &Filter) -> usize {
    match filter {
        Filter::Ngram { .. } => 1,
        _ => filter.chains().iter().map(|chain| chain.iter().map(ngram_passes).sum()).max().unwrap_or(0),
    }
}

fn names(options: &mut Object<'_>, key: &'static str) -> Result<Vec<Value>> {
    let names = options.strings(key)?.map(word_list).unwrap_or_default();
    Ok(names.into_iter().map(Value::from).collect())
}

/// Makes something of a type from its parameters.
type Read<T> = fn(&str, &mut Object<'_>) -> Result<T>;

/// The `analysis` object, as it is being read.
struct Sections<'a> {
    analysis: Object<'a>,
    warnings: Vec<String>,
}

impl Sections<'_> {
    /// The definitions under one key, by name. `read` takes the parameters that each has.
    fn section<T>(
        &mut self,
        what: &'static str,
        read: impl Fn(&mut Object<'_>) -> Result<T>,
    ) -> Result<BTreeMap<String, T>> {
        // PHP writes an empty object as an empty list.
        let section =
            self.analysis.get(what).filter(|section| !section.as_array().is_some_and(Vec::is_empty));
        let Some(section) = section else { return Ok(BTreeMap::new()) };
        let mut read_one = |name: &str, body: &Value| {
            let mut options = Object::new(what, body)?;
            let made = read(&mut options)?;
            let mut idle = Vec::new();
            for (key, reason) in idle_keys(what, body["type"].as_str().unwrap_or_default(), &options) {
                let warning =
                    format!("{what} {name:?}: the key {key:?} has no effect, as in OpenSearch: {reason}");
                self.warnings.push(warning);
                idle.push(key);
            }
            options.finish_except(&idle, UNSUPPORTED_OPTIONS).map(|()| made)
        };
        let named = |(name, body): (&String, _)| {
            Ok((
                name.clone(),
                read_one(name, body).map_err(|error| error.within(format!("{what} {name:?}")))?,
            ))
        };
        json::entries(what, section)?.iter().map(named).collect()
    }
}

fn part<T: Clone>(what: &str, given: &Value, defined: &BTreeMap<String, T>, read: Read<T>) -> Result<T> {
    if let Some(name) = given.as_str() {
        return defined.get(name).cloned().map_or_else(|| built_in(name, defined, read), Ok);
    }
    let mut options = Object::new(what, given)?;
    let part = typed(&mut options, read)?;
    options.finish(UNSUPPORTED_OPTIONS).map(|()| part)
}

fn typed<T>(options: &mut Object<'_>, read: Read<T>) -> Result<T> {
    let kind = options.required_string("type")?;
    refuse_paths(options)?;
    read(kind, options)
}

/// A type with its default parameters. If there is none, the name may be a slip for one of `defined`.
fn built_in<T, D>(name: &str, defined: &BTreeMap<String, D>, read: Read<T>) -> Result<T> {
    read(name, &mut Object::new(name, &Value::Object(Map::new()))?)
        .map_err(|error| error.suggesting(name, defined.keys().map(String::as_str)))
}
