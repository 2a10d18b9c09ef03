//! Queries drawn from a sample of the documents, so that they suit any collection.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde::Deserialize;
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::protocol::{Filter, Operator, PAGE, Query};
use shardwell_bench_worker::schema::Field;
use shardwell_bench_worker::words::Words;

use super::Dataset;
use crate::options::DataOptions;

const PER_CLASS: usize = 100;
/// Enough text to place a word in its frequency band, and quick to read.
const SAMPLE_BYTES: u64 = 24 << 20;
/// Bands 0, 1 and 2 hold the words within 10, 100 and 1,000 times of the top document frequency.
const BANDS: usize = 3;
/// A small collection may have no query of some shape: give up on it after this many draws.
const ATTEMPTS: usize = 5000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Term,
    And,
    Or,
    OrLong,
    Phrase,
}

impl Class {
    const ALL: [Class; 5] = [Class::Term, Class::And, Class::Or, Class::OrLong, Class::Phrase];

    pub fn name(self) -> &'static str {
        match self {
            Class::Term => "term",
            Class::And => "AND",
            Class::Or => "OR",
            Class::OrLong => "long OR",
            Class::Phrase => "phrase",
        }
    }

    fn query(self, terms: Vec<String>) -> Query {
        let operator = match self {
            Class::And => Operator::And,
            Class::Phrase => Operator::Phrase,
            Class::Term | Class::Or | Class::OrLong => Operator::Or,
        };
        Query { operator, terms, filter: None }
    }
}

pub struct Workload {
    pub classes: BTreeMap<Class, Vec<Query>>,
    /// Single words from the rarest that the sample has in a full page of documents.
    pub rare_terms: Vec<Query>,
    /// Empty where the documents have no field of that kind.
    pub keyword_filters: Vec<Filter>,
    pub range_filters: Vec<Filter>,
    pub ids: Vec<String>,
}

impl Workload {
    pub fn draw(dataset: &Dataset, options: &DataOptions) -> Result<Self> {
        let sample = sample(dataset)?;
        let vocabulary = Vocabulary::new(&sample);
        let mut random = Rng::with_seed(options.seed);
        let classes = match &options.queries {
            Some(file) => read_queries(file)?,
            None => vocabulary.draw_classes(&mut random),
        };
        ensure!(!classes.is_empty(), "there are no queries: the searched field has no words to draw");
        let mut pick = || &sample[random.usize(..sample.len())];
        let schema = &dataset.schema;
        let keyword_filters = (0..PER_CLASS).filter_map(|n| {
            let keywords = &pick().keywords;
            let (field, value) = keywords.get(n % keywords.len().max(1))?;
            Some(Filter::Keyword { field: schema.keywords[*field].clone(), value: value.clone() })
        });
        let keyword_filters = keyword_filters.collect();
        let range_filters = (0..PER_CLASS).filter_map(|_| {
            let (a, b) = (pick().integer?, pick().integer?);
            Some(Filter::Range { field: schema.integers[0].clone(), least: a.min(b), most: a.max(b) })
        });
        let range_filters = range_filters.collect();
        let ids = (0..5 * PER_CLASS).map(|_| pick().id.clone()).collect();
        let rare_terms = vocabulary.rare_terms(&mut random);
        Ok(Workload { classes, rare_terms, keyword_filters, range_filters, ids })
    }

    /// As many queries as one class has, taken in turn from the term, AND and OR classes.
    pub fn mixed(&self) -> Vec<Query> {
        let short: Vec<_> = self.classes.range(..=Class::Or).map(|(_, queries)| queries).collect();
        // Frequency bands cycle in threes too: change class only after each full cycle.
        let pick = |n: usize| short.get(n / BANDS % short.len().max(1))?.get(n).cloned();
        (0..PER_CLASS).filter_map(pick).collect()
    }
}

fn read_queries(file: &Path) -> Result<BTreeMap<Class, Vec<Query>>> {
    #[derive(Deserialize)]
    struct Line {
        class: Class,
        terms: Vec<String>,
    }
    let mut classes = BTreeMap::<Class, Vec<Query>>::new();
    for_each_line(file, usize::MAX, |line| {
        let Line { class, terms } = serde_json::from_str(line)?;
        let terms: Vec<String> = Words::new(&terms.join(" ")).map(str::to_lowercase).collect();
        ensure!(!terms.is_empty(), "the query has no words");
        classes.entry(class).or_default().push(class.query(terms));
        Ok(())
    })?;
    Ok(classes)
}

#[derive(Default)]
struct Sampled {
    id: String,
    text: String,
    keywords: Vec<(usize, String)>,
    integer: Option<i64>,
}

fn sample(dataset: &Dataset) -> Result<Vec<Sampled>> {
    let step = dataset.bytes.div_ceil(SAMPLE_BYTES).max(1);
    let (mut sample, mut number) = (Vec::new(), 0);
    for_each_line(&dataset.file(), usize::MAX, |line| {
        if number % step == 0 {
            let mut document = Sampled::default();
            dataset.schema.read(line, |field| match field {
                Field::Id(id) => document.id = id.to_owned(),
                Field::Text(0, text) => document.text = text.to_lowercase(),
                Field::Keyword(field, value) => document.keywords.push((field, value.to_owned())),
                Field::Integer(0, value) => document.integer = Some(value),
                Field::Text(..) | Field::Integer(..) => {}
            })?;
            sample.push(document);
        }
        number += 1;
        Ok(())
    })?;
    Ok(sample)
}

struct Vocabulary<'a> {
    documents: Vec<Vec<&'a str>>,
    frequencies: HashMap<&'a str, usize>,
    top_frequency: usize,
    /// Sorted, so that a seed always draws the same words.
    bands: [Vec<&'a str>; BANDS],
}

impl<'a> Vocabulary<'a> {
    fn new(sample: &'a [Sampled]) -> Self {
        let documents: Vec<Vec<&str>> = sample.iter().map(|doc| Words::new(&doc.text).collect()).collect();
        let mut frequencies = HashMap::new();
        for words in &documents {
            for word in words.iter().filter(|word| is_plain(word)).collect::<HashSet<_>>() {
                *frequencies.entry(*word).or_default() += 1;
            }
        }
        let top_frequency = frequencies.values().copied().max().unwrap_or(1);
        let mut vocabulary = Vocabulary { documents, frequencies, top_frequency, bands: Default::default() };
        vocabulary.bands = std::array::from_fn(|band| vocabulary.words(|word| vocabulary.band(word) == band));
        vocabulary
    }

    fn words(&self, keep: impl Fn(&str) -> bool) -> Vec<&'a str> {
        let mut words: Vec<&str> = self.frequencies.keys().copied().filter(|word| keep(word)).collect();
        words.sort_unstable();
        words
    }

    fn band(&self, word: &str) -> usize {
        self.frequencies.get(word).map_or(BANDS, |count| (self.top_frequency / count).ilog10() as usize)
    }

    fn rare_terms(&self, random: &mut Rng) -> Vec<Query> {
        let least = self.top_frequency.min(PAGE);
        let mut words = self.words(|word| self.frequencies[word] >= least);
        random.shuffle(&mut words);
        words.sort_by_key(|word| self.frequencies[word]);
        words.iter().take(PER_CLASS).map(|word| Class::Term.query(vec![word.to_string()])).collect()
    }

    fn draw_classes(&self, random: &mut Rng) -> BTreeMap<Class, Vec<Query>> {
        let classes = Class::ALL.into_iter().map(|class| (class, self.draw_class(class, random)));
        classes.filter(|(_, queries)| !queries.is_empty()).collect()
    }

    /// Distinct queries. The band of the rarest word cycles, and falls back to the next where it runs out.
    fn draw_class(&self, class: Class, random: &mut Rng) -> Vec<Query> {
        let mut seen = HashSet::new();
        let draw = |n: usize| {
            let length = [2, 2, 3, 4][n / BANDS % 4];
            let mut bands = (n % BANDS..BANDS).flat_map(|band| std::iter::repeat_n(band, ATTEMPTS));
            let words = bands.find_map(|band| {
                self.draw_words(class, band, length, random).filter(|words| seen.insert(words.clone()))
            })?;
            Some(class.query(words.into_iter().map(str::to_owned).collect()))
        };
        (0..PER_CLASS).filter_map(draw).collect()
    }

    fn draw_words(&self, class: Class, band: usize, length: usize, random: &mut Rng) -> Option<Vec<&'a str>> {
        let document = random.choice(&self.documents)?;
        let words: Vec<&str> = match class {
            Class::Term => vec![random.choice(&self.bands[band])?],
            // From one document, so that there is a hit.
            Class::And => (0..length).map(|_| random.choice(document).copied()).collect::<Option<_>>()?,
            Class::Or => {
                let mut word = |_| {
                    let words = &self.bands[random.usize(..=band)];
                    random.choice(words).copied()
                };
                (0..length).map(&mut word).collect::<Option<_>>()?
            }
            Class::OrLong | Class::Phrase => {
                let length = if class == Class::Phrase { length.min(3) } else { random.usize(8..=12) };
                let start = random.usize(..document.len().max(1));
                document.get(start..start + length)?.to_vec()
            }
        };
        let is_distinct = words.iter().collect::<HashSet<_>>().len() == words.len();
        let in_band = class == Class::OrLong || words.iter().map(|word| self.band(word)).max() == Some(band);
        (is_distinct && in_band && words.iter().all(|word| is_plain(word))).then_some(words)
    }
}

/// Words of letters alone, on which the tokenizers are most likely to agree.
fn is_plain(word: &str) -> bool {
    word.chars().all(char::is_alphabetic)
}
