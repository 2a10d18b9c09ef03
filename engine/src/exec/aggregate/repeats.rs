//! `filter_duplicate_text`: the words of each bucket's documents, without the passages that it has seen before.
//!
//! A bucket reads its documents in write order, so which copy of a passage counts does not depend on the layout.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::Aggregated;
use crate::analysis::{Analyzer, Tokens};
use crate::error::{Error, Result};
use crate::json;
use crate::mapping::{Field, Meaning, ValueFormat, mend_surrogates};
use crate::numbering::DocId;
use crate::query::aggregation::ValueSource;

/// The tokens of the shortest passage that counts as a repeat, as in Elasticsearch.
const PASSAGE: usize = 6;
/// A hash of each is held while its bucket is read.
const MOST_PASSAGES: usize = 4_000_000;

/// A segment, a document of it, and a bucket that has it.
pub(super) type Member = (usize, DocId, u32);
/// For each word, how many documents of each bucket have it.
pub(super) type WordCounts = BTreeMap<String, HashMap<u32, u64>>;

pub(super) fn count_words(
    source: &ValueSource,
    searched: &Aggregated,
    members: Vec<Member>,
) -> Result<WordCounts> {
    if searched.segments().iter().any(|view| !view.path.is_empty()) {
        return Err(Error::unsupported("\"filter_duplicate_text\" is not supported among nested objects"));
    }
    let in_order = |(segment, doc, bucket): Member| {
        Ok((bucket, searched.index_of(segment), searched.segments()[segment].seq(doc)?, segment, doc))
    };
    let mut members = members.into_iter().map(in_order).collect::<Result<Vec<_>>>()?;
    members.sort_unstable();

    let mut readers: Vec<_> = searched.segments().iter().map(|view| view.documents()).collect();
    let mut counts = WordCounts::new();
    for of_bucket in members.chunk_by(|a, b| a.0 == b.0) {
        let mut seen = Seen::default();
        for &(bucket, index, _, segment, doc) in of_bucket {
            searched.check_time()?;
            let Some(field) = searched.definition(index).field(&source.fields[index]) else { continue };
            for word in seen.new_words(field, readers[segment].source(doc)?)? {
                *counts.entry(word).or_default().entry(bucket).or_default() += 1;
            }
        }
    }
    Ok(counts)
}

#[derive(Default)]
struct Seen {
    passages: HashSet<u64>,
    tokens: Tokens,
}

impl Seen {
    /// The words of a document that lie in no passage from before.
    fn new_words(&mut self, field: &Field, source: &str) -> Result<BTreeSet<String>> {
        let analyzer = match field.meaning() {
            Meaning::Text(text) => text.analyzer.clone(),
            _ => Analyzer::verbatim(),
        };
        let (source, mut texts) = (json::parse(&mend_surrogates(source), "a stored source")?, Vec::new());
        for path in field.copied_from.iter().chain([&field.source_path]) {
            visit_at(&source, path, &mut |value| {
                field.print_value(value.clone(), &ValueFormat::Mapped, &mut texts)
            });
        }
        let mut new = BTreeSet::new();
        for text in texts.iter().filter_map(Value::as_str) {
            analyzer.analyze(text, &mut self.tokens);
            self.tokens.check()?;
            let words: Vec<_> = self.tokens.spans().iter().map(|span| self.tokens.term(span)).collect();
            let mut repeated_until = 0;
            for (place, word) in words.iter().enumerate() {
                if words.get(place..place + PASSAGE).is_some_and(|words| !self.passages.insert(hash(words))) {
                    repeated_until = place + PASSAGE;
                }
                new.extend((place >= repeated_until).then(|| (*word).to_owned()));
            }
            if self.passages.len() > MOST_PASSAGES {
                return Err(Error::limit(
                    "\"filter_duplicate_text\" reads at most 4,000,000 words for a bucket",
                )
                .with_hint("put the aggregation inside a \"sampler\""));
            }
        }
        Ok(new)
    }
}

fn hash(words: &[&str]) -> u64 {
    let mut hasher = Xxh3::new();
    for word in words {
        hasher.update(word.as_bytes());
        // No text has this byte.
        hasher.update(&[0xFF]);
    }
    hasher.digest()
}

/// Visits the values at a path, whichever of its dots the keys have in them.
fn visit_at(value: &Value, path: &str, visit: &mut dyn FnMut(&Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| visit_at(item, path, visit)),
        Value::Object(entries) => {
            for (key, inner) in entries {
                match path.strip_prefix(key.as_str()) {
                    Some("") => visit(inner),
                    Some(rest) if let Some(rest) = rest.strip_prefix('.') => visit_at(inner, rest, visit),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
