//! `more_like_this`: picks the terms that say most about some examples, and searches for those.

use std::collections::BTreeMap;

use super::term_counts::TermCounts;
use crate::analysis::{Analyzer, Tokens, utf16_length};
use crate::error::{Error, Result};
use crate::exec::Deadline;
use crate::fetch::json_at;
use crate::mapping::{Definition, Field, Meaning, ValueFormat};
use crate::query::{Bool, DocumentRef, Example, Like, Node};
use crate::segment::SegmentView;

/// How often the examples have each term.
type Counts = BTreeMap<String, usize>;

/// The terms of all fields together, as `max_clause_count`.
const MOST_TERMS: usize = 1024;

pub(super) struct Likening<'a> {
    pub like: &'a Like,
    pub definition: &'a Definition,
    /// Those whose live documents say how rare a term is.
    pub views: &'a [&'a SegmentView],
    pub deadline: Deadline<'a>,
}

impl Likening<'_> {
    /// `liked` and `unliked` are the sources of the examples that are documents.
    pub fn query(&self, liked: &[String], unliked: &[String]) -> Result<Node> {
        let (fields, mut by_documents) = (self.fields()?, Vec::new());
        let Some(first) = fields.first() else { return Ok(Node::None) };
        let counts = |field: &Field, wanted: Vec<String>| {
            let unwanted = self
                .counts(field, [self.texts(&self.like.unlike, field)?, values(field, unliked)?].concat())?;
            let mut counts = self.counts(field, wanted)?;
            counts.retain(|term, _| !unwanted.contains_key(term));
            Ok::<_, Error>(counts)
        };
        for field in fields.iter().filter(|_| !liked.is_empty()) {
            by_documents.extend(self.best_terms(counts(field, values(field, liked)?)?, &[field])?);
            if by_documents.len() > MOST_TERMS {
                return Err(Error::limit("[more_like_this] has more terms than the limit of 1,024")
                    .past("max_clause_count"));
            }
        }
        // As in Elasticsearch, a text is cut as for the first field, and each term goes where most documents have it.
        let by_texts = self.best_terms(counts(first, self.texts(&self.like.like, first)?)?, &fields)?;
        let enough_of = |should: Vec<Node>| {
            Node::Bool(Bool {
                minimum_should_match: self.like.needed_of(should.len()),
                should,
                ..Bool::default()
            })
        };
        let should = vec![enough_of(by_documents), enough_of(by_texts)];
        Ok(Node::Bool(Bool { should, must_not: self.left_out().into_iter().collect(), ..Bool::default() }))
    }

    fn fields(&self) -> Result<Vec<&Field>> {
        let names = if self.like.fields.is_empty() {
            &self.definition.options().default_fields
        } else {
            &self.like.fields
        };
        let mut fields: Vec<&Field> = Vec::new();
        for name in names {
            let name = name.split('^').next().unwrap_or(name);
            for field in self.definition.fields_matching(name) {
                if field.is_text() || field.is_keyword() {
                    fields.extend(fields.iter().all(|other| other.id != field.id).then_some(field));
                } else if self.like.fails_on_other_types && !name.contains('*') {
                    return Err(Error::argument(format!(
                        "[more_like_this] takes text and keywords, not the {field}"
                    )));
                }
            }
        }
        Ok(fields)
    }

    fn left_out(&self) -> Option<Node> {
        let ids = self.like.like.iter().filter_map(|example| match example {
            Example::Document(DocumentRef::Stored { id, .. }) if !self.like.includes_examples => {
                Some(id.clone())
            }
            _ => None,
        });
        let ids: std::collections::BTreeSet<_> = ids.collect();
        (!ids.is_empty()).then(|| Node::Ids(ids.into_iter().collect()))
    }

    /// The examples that are texts, normalized as a document's [`values`] are.
    fn texts(&self, examples: &[Example], field: &Field) -> Result<Vec<String>> {
        let texts = examples.iter().filter_map(|example| match example {
            Example::Text(text) => Some(text),
            _ => None,
        });
        let normalized = |text: &String| match (&self.like.analyzer, field.meaning()) {
            (None, Meaning::Keyword(keyword)) => Ok(keyword.normalized(text)?.into_owned()),
            _ => Ok(text.clone()),
        };
        texts.map(normalized).collect()
    }

    fn counts(&self, field: &Field, texts: Vec<String>) -> Result<Counts> {
        let analyzer = match (&self.like.analyzer, field.meaning()) {
            (Some(name), _) => self.definition.analyzers().analyzer(name)?,
            (None, Meaning::Text(text)) => text.search_analyzer.clone(),
            (None, _) => Analyzer::verbatim(),
        };
        let (mut counts, mut tokens) = (Counts::new(), Tokens::default());
        for text in texts {
            analyzer.analyze(&text, &mut tokens);
            tokens.check()?;
            for term in tokens.spans().iter().map(|span| tokens.term(span)) {
                if self.like.word_lengths.contains(&utf16_length(term))
                    && !self.like.stop_words.contains(term)
                {
                    *counts.entry(term.to_owned()).or_default() += 1;
                }
            }
        }
        Ok(counts)
    }

    /// By their count times their rarity. Ties go to the term that sorts first.
    fn best_terms(&self, counts: Counts, fields: &[&Field]) -> Result<Vec<Node>> {
        let all_docs: u64 = self.views.iter().map(|view| u64::from(view.live_docs())).sum();
        let mut scored = Vec::new();
        for (term, count) in counts.into_iter().filter(|&(_, count)| count >= self.like.min_term_freq) {
            self.deadline.check()?;
            let mut commonest = (0, fields[0]);
            for &field in fields {
                let docs =
                    TermCounts { field, views: self.views, deadline: self.deadline }.docs_with(&term)?;
                if docs > commonest.0 {
                    commonest = (docs, field);
                }
            }
            if self.like.doc_freqs.contains(&commonest.0) {
                scored.push((count as f32 * rarity(commonest.0, all_docs), commonest.1, term));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.truncate(self.like.max_query_terms);
        let least = scored.last().map_or(1.0, |last| last.0);
        let clause = |(score, field, term): (f32, &Field, String)| {
            let node = if field.is_text() {
                Node::Term { field: field.id, term }
            } else {
                Node::Terms { field: field.id, terms: vec![term] }
            };
            match self.like.boost_terms {
                0.0 => node,
                factor => Node::Boost(Box::new(node), (factor * score / least).min(f32::MAX)),
            }
        };
        Ok(scored.into_iter().map(clause).collect())
    }
}

/// Lucene's classic idf, of a term that `docs` documents have.
pub(super) fn rarity(docs: u64, all_docs: u64) -> f32 {
    (((all_docs + 1) as f64 / (docs + 1) as f64).ln() + 1.0) as f32
}

/// What some sources give a field. A keyword has passed its normalizer.
pub(super) fn values(field: &Field, sources: &[String]) -> Result<Vec<String>> {
    let mut values = Vec::new();
    for source in sources {
        for path in field.copied_from.iter().chain([&field.source_path]) {
            json_at(source, path)?
                .into_iter()
                .for_each(|value| field.print_value(value, &ValueFormat::Mapped, &mut values));
        }
    }
    Ok(values.iter().filter_map(|value| value.as_str().map(Into::into)).collect())
}
