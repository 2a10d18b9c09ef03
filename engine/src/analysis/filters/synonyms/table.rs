//! Synonym rules as terms: a trie of the phrases to look for, each with those that it adds.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::rules::Rules;
use crate::analysis::lists::bad_rule;
use crate::analysis::{Analyzer, Span, Tokens};
use crate::error::{Error, Result};

/// A rule of n phrases makes n² pairs.
const MOST_PAIRS: usize = 10_000_000;
/// A search for a phrase starts at every token, so their length bounds its cost.
const MOST_WORDS: usize = 255;

/// The terms of a phrase; never none.
pub(super) type Phrase = Arc<[String]>;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Entry {
    /// By the next term, the index of the entry for the longer phrase.
    longer: HashMap<String, usize>,
    pub synonyms: Vec<Phrase>,
    pub keep_original: bool,
}

#[derive(Debug, PartialEq)]
pub(super) struct Table {
    /// The first is that of the empty phrase.
    entries: Vec<Entry>,
    /// The size of the largest entry's synonyms, in tokens.
    pub growth: usize,
}

impl Table {
    /// `analyzer` turns the phrases of the rules into the terms that the filter will see.
    pub fn new(rules: &Rules, analyzer: &Analyzer) -> Result<Self> {
        let mut table = Self { entries: vec![Entry::default()], growth: 1 };
        let (mut tokens, mut pairs) = (Tokens::default(), 0);
        let mut analysed = |texts: &[String]| {
            let phrases = texts.iter().map(|text| phrase(text, analyzer, &mut tokens));
            phrases.filter(|phrase| phrase.is_ok() || !rules.lenient).collect::<Result<Vec<_>>>()
        };
        for rule in &rules.rules {
            let phrases = analysed(&rule.phrases)?;
            let replacements = rule.replacements.as_deref().map(&mut analysed).transpose()?;
            let synonyms = replacements.as_ref().unwrap_or(&phrases);
            pairs += phrases.len() * synonyms.len();
            if pairs > MOST_PAIRS {
                return Err(Error::limit(
                    "the rules make more pairs of synonyms than the limit of 10,000,000",
                ));
            }
            let keep_original = replacements.is_none();
            for (own, phrase) in phrases.iter().enumerate() {
                let others = synonyms.iter().enumerate().filter(|&(index, _)| !keep_original || index != own);
                others.for_each(|(_, synonym)| table.add(phrase, synonym, keep_original));
            }
        }
        for entry in &mut table.entries {
            let mut seen = HashSet::default();
            entry.synonyms.retain(|synonym| seen.insert(synonym.clone()));
            let terms = entry.synonyms.iter().flat_map(|synonym| synonym.iter());
            table.growth =
                table.growth.max(1 + terms.map(|term| 1 + term.len() / size_of::<Span>()).sum::<usize>());
        }
        Ok(table)
    }

    fn add(&mut self, phrase: &Phrase, synonym: &Phrase, keep_original: bool) {
        let mut index = 0;
        for term in phrase.iter() {
            let unused = self.entries.len();
            index = *self.entries[index].longer.entry(term.clone()).or_insert(unused);
            if index == unused {
                self.entries.push(Entry::default());
            }
        }
        let entry = &mut self.entries[index];
        entry.synonyms.push(synonym.clone());
        entry.keep_original |= keep_original;
    }

    /// The longest phrase that `terms` start with: how many terms it has, and its entry.
    pub fn longest_match<'t>(&self, terms: impl Iterator<Item = &'t str>) -> Option<(usize, &Entry)> {
        let mut entry = &self.entries[0];
        let prefixes = terms.map_while(|term| {
            entry = &self.entries[*entry.longer.get(term)?];
            Some(entry)
        });
        (1..).zip(prefixes).filter(|(_, entry)| !entry.synonyms.is_empty()).last()
    }
}

fn phrase(text: &str, analyzer: &Analyzer, tokens: &mut Tokens) -> Result<Phrase> {
    analyzer.analyze(text, tokens);
    tokens.check()?;
    let spans = tokens.spans();
    let problem = if spans.is_empty() {
        "the analysis before the synonyms leaves nothing of it"
    } else if spans.iter().zip(0..).any(|(span, position)| span.position != position) {
        "the analysis before the synonyms removes or stacks some of its words"
    } else if spans.len() > MOST_WORDS {
        "it has more than 255 words"
    } else {
        return Ok(spans.iter().map(|span| tokens.term(span).to_owned()).collect());
    };
    Err(bad_rule(text, problem)
        .with_hint("put the synonyms earlier among the filters, or skip it with \"lenient\": true"))
}
