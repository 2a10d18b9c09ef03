//! What an index allows of highlights: none of text that its mapping hides, and none of text past its limit.

use crate::analysis::utf16_length;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::fetch::{Highlighter, scalars_in};
use crate::mapping::{Definition, Field};
use crate::query::{Fragmenter, HighlightRequest};

pub(super) struct Highlights<'a> {
    highlighter: Highlighter,
    definition: &'a Definition,
    /// The fields that `index.highlight.max_analyzed_offset` applies to, if it is set.
    limited: Vec<&'a Field>,
}

impl<'a> Highlights<'a> {
    pub fn new(highlighter: Highlighter, request: &HighlightRequest, definition: &'a Definition) -> Self {
        let mut limited = Vec::new();
        if definition.options().limits.highlighted_length.is_set() {
            for (pattern, options) in
                request.fields.iter().filter(|(_, options)| options.max_offset.is_none())
            {
                // As in Elasticsearch, whose other highlighters read offsets where a field has them.
                let is_analysed = |field: &&Field| {
                    field.is_text() && (options.fragmenter == Fragmenter::Runs || !field.asks_for_offsets())
                };
                limited.extend(definition.fields_matching(pattern).into_iter().filter(is_analysed));
            }
        }
        Self { highlighter, definition, limited }
    }

    /// `shown` is the part of `source` that the mapping does not hide. Only stored fields are read from the rest.
    pub fn of(&self, source: &str, shown: &str, deadline: Deadline) -> Result<Vec<(String, Vec<String>)>> {
        for field in &self.limited {
            let longest = scalars_in(source, &field.source_path)?.iter().map(|text| utf16_length(text)).max();
            let limit = self.definition.options().limits.highlighted_length;
            limit
                .check(format_args!("the text to highlight in the {field}"), || longest.unwrap_or(0))
                .map_err(|error| error.with_hint("give the highlight a \"max_analyzer_offset\""))?;
        }
        let mut fields = self.highlighter.highlight(shown, deadline)?;
        if shown.len() < source.len() {
            let is_stored = |name: &str| self.definition.field(name).is_some_and(Field::is_stored);
            fields.retain(|(name, _)| !is_stored(name));
            fields.extend(
                self.highlighter.highlight(source, deadline)?.into_iter().filter(|(name, _)| is_stored(name)),
            );
        }
        Ok(fields)
    }
}
