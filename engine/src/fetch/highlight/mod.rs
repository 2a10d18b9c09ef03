//! Highlighting by analysing a hit's source again, with the fragments of Lucene's unified highlighter.
//!
//! Postings store no offsets: they would enlarge every index, and only a page of hits is ever highlighted.

mod boundaries;
mod fragments;
mod matcher;
mod phrase;

use std::borrow::Cow;
use std::sync::Arc;

use self::fragments::{Fragment, Value};
use self::matcher::Matcher;
use super::raw::{self, Member};
use crate::analysis::{Analyzer, utf16_length};
use crate::error::Result;
use crate::mapping::{Definition, Field, Meaning};
use crate::query::{HighlightOptions, HighlightRequest, Node};

/// A highlight request, prepared for one query and one mapping.
pub(crate) struct Highlighter {
    targets: Vec<HighlightedField>,
}

/// A field to highlight.
struct HighlightedField {
    field: Field,
    options: HighlightOptions,
    matcher: Arc<Matcher>,
}

impl Highlighter {
    pub fn new(request: &HighlightRequest, query: &Node, definition: &Definition) -> Result<Self> {
        let mut any_field: Option<Arc<Matcher>> = None;
        let mut targets = Vec::new();
        for (field, options) in chosen_fields(request, definition) {
            let matcher = match &any_field {
                _ if options.require_field_match => Arc::new(Matcher::new(query, Some(field.id))?),
                Some(shared) => shared.clone(),
                None => any_field.insert(Arc::new(Matcher::new(query, None)?)).clone(),
            };
            if !matcher.is_empty() || options.no_match_size > 0 {
                targets.push(HighlightedField { field: field.clone(), options: options.clone(), matcher });
            }
        }
        Ok(Self { targets })
    }

    /// The fields of one document that have something to show, with their fragments.
    pub fn highlight(&self, source: &str) -> Result<Vec<(String, Vec<String>)>> {
        let document = raw::members(source)?;
        let mut fields = Vec::new();
        for target in &self.targets {
            let fragments = target.highlight(&document)?;
            if !fragments.is_empty() {
                fields.push((target.field.name.clone(), fragments));
            }
        }
        Ok(fields)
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
    fn highlight(&self, document: &[Member<'_>]) -> Result<Vec<String>> {
        let texts = self.texts(document)?;
        let (hits, whole) = match self.field.meaning() {
            Meaning::Text(text) => (
                self.matcher.find(&texts, &text.analyzer, text.position_gap)?,
                self.options.number_of_fragments == 0,
            ),
            _ => (self.matcher.find(&texts, &Analyzer::verbatim(), 0)?, true),
        };
        let values: Vec<_> = texts.iter().zip(&hits).map(|(text, hits)| Value { text, hits }).collect();
        let fragments = fragments::choose(&values, whole, &self.options);
        Ok(fragments.iter().map(|fragment| self.format(fragment)).filter(|text| !text.is_empty()).collect())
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
            texts.retain(|text| keyword.ignore_above.is_none_or(|limit| utf16_length(text) <= limit));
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
