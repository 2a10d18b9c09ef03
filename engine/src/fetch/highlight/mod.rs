//! Highlighting by analysing a hit's source again, with the fragments of Lucene's unified highlighter.
//!
//! Postings store no offsets: they would enlarge every index, and only a page of hits is ever highlighted.

mod boundaries;
mod fragments;
mod lines;
mod matcher;
mod phrase;
mod sized;

use std::borrow::Cow;
use std::sync::Arc;

use self::fragments::{Fragment, Value};
pub use self::lines::{LineFinder, MatchingLine};
use self::matcher::{Hit, Matcher};
use super::raw::{self, Member};
use crate::analysis::{Analyzer, Utf16Offsets, utf16_prefix};
use crate::deadline::{Clock, Deadline};
use crate::error::Result;
use crate::mapping::{Definition, Field, Meaning, TermType};
use crate::query::{Fragmenter, HighlightOptions, HighlightRequest, Node};

/// A highlight request, prepared for one query and one mapping.
pub(crate) struct Highlighter {
    targets: Vec<HighlightedField>,
}

/// A field to highlight.
struct HighlightedField {
    field: Field,
    options: HighlightOptions,
    /// For itself and for each of its `matched_fields`.
    matchers: Vec<(Analysis, Arc<Matcher>)>,
}

impl Highlighter {
    /// `level` and `clock` are those that `query` was resolved with.
    pub fn new(
        request: &HighlightRequest,
        query: &Node,
        definition: &Definition,
        level: &str,
        clock: Clock,
    ) -> Result<Self> {
        let mut any_field: Option<Arc<Matcher>> = None;
        let mut targets = Vec::new();
        for (field, options) in chosen_fields(request, definition) {
            let own_query =
                options.query.as_ref().map(|own| own.resolve(definition, level, clock)).transpose()?;
            let others = options.matched_fields.iter().filter_map(|name| definition.field(name));
            let mut matchers = Vec::new();
            for analysed in std::iter::once(field).chain(others.filter(|other| other.id != field.id)) {
                let only = options.require_field_match.then_some(analysed.id);
                let matcher = match (&own_query, &any_field) {
                    (Some(own), _) => Arc::new(Matcher::new(own, only)?),
                    _ if only.is_some() => Arc::new(Matcher::new(query, only)?),
                    (None, Some(shared)) => shared.clone(),
                    (None, None) => any_field.insert(Arc::new(Matcher::new(query, None)?)).clone(),
                };
                matchers.extend((!matcher.is_empty()).then(|| (analysis_of(analysed), matcher)));
            }
            if !matchers.is_empty() || options.no_match_size > 0 {
                targets.push(HighlightedField { field: field.clone(), options: options.clone(), matchers });
            }
        }
        Ok(Self { targets })
    }

    /// The fields of one document that have something to show, with their fragments.
    pub fn highlight(&self, source: &str, deadline: Deadline) -> Result<Vec<(String, Vec<String>)>> {
        let document = raw::members(source)?;
        let mut fields = Vec::new();
        for target in &self.targets {
            let fragments = target.highlight(&document, deadline)?;
            if !fragments.is_empty() {
                fields.push((target.field.name.clone(), fragments));
            }
        }
        Ok(fields)
    }
}

/// An analyzer, and the positions that it leaves between values.
type Analysis = (Arc<Analyzer>, u32);

fn analysis_of(field: &Field) -> Analysis {
    match field.meaning() {
        Meaning::Text(text) => (text.analyzer.clone(), text.position_gap),
        _ => (Analyzer::verbatim(), 0),
    }
}

/// The text and keyword fields that a request names, each once.
fn chosen_fields<'a>(
    request: &'a HighlightRequest,
    definition: &'a Definition,
) -> Vec<(&'a Field, &'a HighlightOptions)> {
    let mut chosen = Vec::new();
    let mut places = foldhash::HashMap::default();
    for (pattern, options) in &request.fields {
        for field in definition.fields_matching(pattern) {
            if field.is_text() || field.is_keyword() {
                let place = *places.entry(field.id).or_insert_with(|| {
                    chosen.push((field, options));
                    chosen.len() - 1
                });
                chosen[place].1 = options;
            }
        }
    }
    chosen
}

impl HighlightedField {
    fn highlight(&self, document: &[Member<'_>], deadline: Deadline) -> Result<Vec<String>> {
        let mut texts = self.texts(document)?;
        if let (Fragmenter::Runs, Some(limit)) = (self.options.fragmenter, self.options.max_offset) {
            // `plain` shows no more than it has read.
            texts.iter_mut().for_each(|text| *text = utf16_prefix(text, limit).to_owned().into());
        }
        let hits = self.hits(&texts, deadline)?;
        deadline.check()?;
        let values: Vec<_> = texts.iter().zip(&hits).map(|(text, hits)| Value { text, hits }).collect();
        let whole = !self.field.is_text() || self.options.number_of_fragments == 0;
        let fragments = match self.options.fragmenter {
            _ if whole || hits.iter().all(Vec::is_empty) => {
                fragments::choose(&values, whole, &self.options, deadline)?
            }
            Fragmenter::Sentences => fragments::choose(&values, whole, &self.options, deadline)?,
            Fragmenter::Runs => sized::runs(&values, &analysis_of(&self.field).0, &self.options)?,
            Fragmenter::Windows => sized::windows(&values, &self.options),
        };
        // The tags can be many times the text.
        let tags = self.options.pre_tag.len() + self.options.post_tag.len();
        deadline.admit(|| fragments.iter().map(|fragment| fragment.hits.len().saturating_mul(tags)).sum())?;
        Ok(fragments.iter().map(|fragment| self.format(fragment)).filter(|text| !text.is_empty()).collect())
    }

    /// The hits in each value, by their start.
    fn hits(&self, texts: &[Cow<'_, str>], deadline: Deadline) -> Result<Vec<Vec<Hit>>> {
        let mut all = vec![Vec::new(); texts.len()];
        for ((analyzer, gap), matcher) in &self.matchers {
            all.iter_mut()
                .zip(matcher.find(texts, analyzer, *gap, deadline)?)
                .for_each(|(all, found)| all.extend(found));
        }
        for (hits, text) in all.iter_mut().zip(texts) {
            hits.sort_by_key(|hit| (hit.start, hit.end));
            if let Some(limit) = self.options.max_offset {
                let mut offsets = Utf16Offsets::new(text);
                hits.retain(|hit| offsets.at(hit.start) <= limit);
            }
        }
        Ok(all)
    }

    /// The field's values as they were indexed.
    fn texts<'a>(&self, document: &[Member<'a>]) -> Result<Vec<Cow<'a, str>>> {
        let mut values = Vec::new();
        for path in self.field.copied_from.iter().chain([&self.field.source_path]) {
            raw::values_at(document, path, &mut values)?;
        }
        let texts = values.into_iter().filter(|value| !raw::is_object(value)).map(raw::text);
        let mut texts = texts.collect::<Result<Vec<_>>>()?;
        if let Meaning::Keyword(keyword) = self.field.meaning() {
            texts.retain(|text| !keyword.leaves_out(text));
            if let Some(normalizer) = &keyword.normalizer {
                for text in &mut texts {
                    *text = normalizer.normalize(text)?.into();
                }
            }
        }
        Ok(texts)
    }

    /// Tags the hits of a fragment. Those that overlap, as n-grams do, share one pair of tags.
    fn format(&self, Fragment { text, range, hits, .. }: &Fragment<'_>) -> String {
        let mut out = String::new();
        let mut written = range.start;
        let mut hits = hits.iter().peekable();
        while let Some(hit) = hits.next() {
            let mut end = hit.end;
            while let Some(overlapping) = hits.next_if(|next| next.start < end) {
                end = end.max(overlapping.end);
            }
            self.write(&text[written..hit.start], &mut out);
            out.push_str(&self.options.pre_tag);
            self.write(&text[hit.start..end], &mut out);
            out.push_str(&self.options.post_tag);
            written = end;
        }
        self.write(&text[written..range.end], &mut out);
        if self.options.fragmenter != Fragmenter::Sentences {
            return out;
        }
        // Not control characters, as Java would: a terminal's tags start with one.
        out.trim_ascii().to_owned()
    }

    fn write(&self, text: &str, out: &mut String) {
        if !self.options.escape_html {
            return out.push_str(text);
        }
        for c in text.chars() {
            match c {
                '&' => out.push_str("&amp;"),
                '<' => out.push_str("&lt;"),
                '>' => out.push_str("&gt;"),
                '"' => out.push_str("&quot;"),
                '\'' => out.push_str("&#x27;"),
                '/' => out.push_str("&#x2F;"),
                _ => out.push(c),
            }
        }
    }
}
