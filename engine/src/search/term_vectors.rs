//! Term vectors: the terms of one document, field by field, and how common they are in the index.
//!
//! No segment stores them. The source is analysed again, as it is for a highlight, so any text field has them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::like::{rarity, values};
use super::term_counts::TermCounts;
use crate::analysis::{Analyzer, Tokens, Utf16Offsets, utf16_length};
use crate::error::{Error, Result};
use crate::exec::Deadline;
use crate::mapping::{Definition, Field, Meaning};
use crate::query::{TermVectorsRequest, TermsFilter};
use crate::snapshot::Snapshot;

const MOST_TOKENS: usize = 1_000_000;
/// About what one takes of a reply.
const TOKEN_BYTES: usize = 80;

/// The terms that a document has in one field. It serialises as in `_termvectors`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TermVector {
    /// Of the field in all live documents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_statistics: Option<FieldStatistics>,
    /// By their text.
    pub terms: BTreeMap<String, TermVectorEntry>,
}

/// What the live documents of an index hold in a field.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct FieldStatistics {
    /// The sum of all terms' `doc_freq`.
    pub sum_doc_freq: u64,
    /// The documents that have any term.
    pub doc_count: u64,
    /// The sum of all terms' `ttf`.
    pub sum_ttf: u64,
}

/// One term of a [`TermVector`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TermVectorEntry {
    /// The live documents that have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc_freq: Option<u64>,
    /// How often they have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttf: Option<u64>,
    /// How often this document has it.
    pub term_freq: u64,
    /// Where, if positions or offsets were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<TermVectorToken>,
    /// Its frequency times its rarity, under a `filter`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

/// One occurrence of a term. Offsets are in UTF-16 units, and count one between the values of an array.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TermVectorToken {
    /// Its position.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<u64>,
    /// Where it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_offset: Option<usize>,
    /// Where it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_offset: Option<usize>,
}

type Terms = BTreeMap<String, TermVectorEntry>;

impl Snapshot {
    /// The terms of a source in the text and keyword fields of this index, which need not hold the document.
    ///
    /// ```
    /// # use shardwell::*;
    /// # let dir = tempfile::tempdir().unwrap();
    /// # let mapping = r#"{"mappings": {"properties": {"title": {"type": "text"}}}}"#;
    /// # let snapshot = Index::create(dir.path().join("books"), &Definition::from_json(mapping)?)?.snapshot()?;
    /// let request = TermVectorsRequest::default().field("title");
    /// let vectors = snapshot.term_vectors(r#"{"title": "The cat and the hat"}"#, &request)?;
    /// assert_eq!(vectors["title"].terms["the"].term_freq, 2);
    /// # Ok::<(), shardwell::Error>(())
    /// ```
    pub fn term_vectors(
        &self,
        source: &str,
        request: &TermVectorsRequest,
    ) -> Result<BTreeMap<String, TermVector>> {
        self.check_readable()?;
        let (definition, views) = (self.definition(), self.segments().iter().collect::<Vec<_>>());
        let (deadline, sources) =
            (Deadline::starting_now(request.timeout, request.supervision.as_ref()), [source.to_owned()]);
        let (mut vectors, mut room) = (BTreeMap::new(), MOST_TOKENS);
        for field in chosen_fields(definition, request) {
            deadline.check()?;
            let analyzer = analyzer_of(field, definition, request)?;
            let mut terms =
                analyse(field, &values(field, &sources)?, &analyzer, request, deadline, &mut room)?;
            if terms.is_empty() {
                continue;
            }
            let counts = TermCounts { field, views: &views, deadline };
            if let Some(filter) = &request.filter {
                terms = best(terms, filter, &counts)?;
            }
            for (term, entry) in terms.iter_mut().filter(|_| request.term_statistics) {
                (entry.doc_freq, entry.ttf) =
                    (Some(counts.docs_with(term)?), Some(counts.occurrences(term)?));
            }
            let field_statistics = request.field_statistics.then(|| statistics(&counts)).transpose()?;
            vectors.insert(field.name.clone(), TermVector { field_statistics, terms });
        }
        Ok(vectors)
    }
}

fn chosen_fields<'a>(definition: &'a Definition, request: &TermVectorsRequest) -> Vec<&'a Field> {
    let mut fields: Vec<_> = match &request.fields[..] {
        [] => definition
            .fields_matching("*")
            .into_iter()
            .filter(|field| field.term_vector().is_some())
            .collect(),
        patterns => patterns.iter().flat_map(|pattern| definition.fields_matching(pattern)).collect(),
    };
    fields.retain(|field| {
        field.indexed && (field.is_text() || field.is_keyword()) && definition.is_at_level(field, "")
    });
    fields.sort_by_key(|field| field.id);
    fields.dedup_by_key(|field| field.id);
    fields
}

fn analyzer_of(
    field: &Field,
    definition: &Definition,
    request: &TermVectorsRequest,
) -> Result<Arc<Analyzer>> {
    Ok(match (request.analyzers.iter().find(|(name, _)| *name == field.name), field.meaning()) {
        (Some((_, analyzer)), _) => definition.analyzers().analyzer(analyzer)?,
        (None, Meaning::Text(text)) => text.analyzer.clone(),
        // A keyword's values are normalized already.
        (None, _) => Analyzer::verbatim(),
    })
}

/// `room` is how many more tokens the request may have.
fn analyse(
    field: &Field,
    texts: &[String],
    analyzer: &Analyzer,
    request: &TermVectorsRequest,
    deadline: Deadline,
    room: &mut usize,
) -> Result<Terms> {
    let is_mapped_with = |detail| field.term_vector().is_none_or(|mapped| mapped.contains(detail));
    let (positions, offsets) =
        (request.positions && is_mapped_with("positions"), request.offsets && is_mapped_with("offsets"));
    let gap = if let Meaning::Text(text) = field.meaning() { text.position_gap } else { 0 };
    let (mut terms, mut tokens, mut first_position, mut first_offset) =
        (Terms::new(), Tokens::default(), 0, 0);
    for text in texts {
        analyzer.analyze(text, &mut tokens);
        tokens.check()?;
        *room = room
            .checked_sub(tokens.spans().len())
            .ok_or_else(|| Error::limit("the term vectors have more tokens than the limit of 1,000,000"))?;
        deadline.admit(|| tokens.spans().len() * TOKEN_BYTES)?;
        let mut units = Utf16Offsets::new(text);
        for span in tokens.spans() {
            let entry = terms.entry(tokens.term(span).to_owned()).or_default();
            let mut offset = |at: u32| offsets.then(|| first_offset + units.at(at as usize));
            entry.term_freq += 1;
            entry.tokens.extend((positions || offsets).then(|| TermVectorToken {
                position: positions.then_some(first_position + u64::from(span.position)),
                start_offset: offset(span.start),
                end_offset: offset(span.end),
            }));
        }
        first_position += u64::from(tokens.positions_used()) + u64::from(gap);
        first_offset += utf16_length(text) + 1;
    }
    Ok(terms)
}

/// Ties go to the term that sorts first. One that the index lacks has no rarity, and is left out.
fn best(terms: Terms, filter: &TermsFilter, counts: &TermCounts) -> Result<Terms> {
    let (all_docs, mut scored) = (counts.all_docs(), Vec::new());
    for (term, entry) in terms {
        counts.deadline.check()?;
        if !filter.term_freqs.contains(&entry.term_freq)
            || !filter.word_lengths.contains(&(utf16_length(&term) as u64))
        {
            continue;
        }
        let docs = counts.docs_with(&term)?;
        if docs > 0 && filter.doc_freqs.contains(&docs) {
            scored.push((entry.term_freq as f32 * rarity(docs, all_docs), term, entry));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.truncate(filter.most);
    Ok(scored
        .into_iter()
        .map(|(score, term, entry)| (term, TermVectorEntry { score: Some(score), ..entry }))
        .collect())
}

fn statistics(counts: &TermCounts) -> Result<FieldStatistics> {
    Ok(FieldStatistics {
        sum_doc_freq: counts.all_postings()?,
        doc_count: counts.docs_with_any()?,
        sum_ttf: counts.all_tokens()?,
    })
}
