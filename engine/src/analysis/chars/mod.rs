//! Character filters, which edit a text before it is cut into tokens.
//!
//! Each filter keeps a record of where its edits moved the text, so that the offsets of tokens can be led back
//! to the text as it was given.

mod edit;
mod html;
mod mapping;

use std::sync::Arc;

pub(super) use self::edit::{Edited, Editor};
use self::mapping::Mapping;
use super::language::Normalizer;
use super::lists::{WordSet, word_list};
use super::parts::refuse;
use super::pattern::Replacement;
use super::tokens::Failure;
use crate::error::Result;
use crate::json::Object;

const CHAR_FILTERS: &[&str] = &["html_strip", "icu_normalizer", "mapping", "pattern_replace"];
const OTHER_CHAR_FILTERS: &str = "kuromoji_iteration_mark stconvert";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum CharFilter {
    HtmlStrip { kept_tags: WordSet },
    Mapping(Arc<Mapping>),
    Replace(Replacement),
    Normalize(Normalizer),
}

impl CharFilter {
    pub fn read(kind: &str, options: &mut Object<'_>) -> Result<Self> {
        Ok(match kind {
            "html_strip" => {
                let tags = options.strings("escaped_tags")?.map(word_list).unwrap_or_default();
                Self::HtmlStrip { kept_tags: WordSet::new(tags, true) }
            }
            "mapping" => Self::Mapping(Arc::new(Mapping::read(options)?)),
            "pattern_replace" => Self::Replace(Replacement::read(options)?),
            "icu_normalizer" => Self::Normalize(Normalizer::read(options)?),
            _ => return Err(refuse("char_filter", kind, CHAR_FILTERS, OTHER_CHAR_FILTERS)),
        })
    }

    /// The edited text, unless that takes more than `room` bytes.
    pub fn apply(&self, text: &str, room: usize) -> Result<Edited, Failure> {
        let mut editor = Editor::new(text, room);
        match self {
            Self::HtmlStrip { kept_tags } => html::strip(text, kept_tags, &mut editor)?,
            Self::Mapping(mapping) => mapping.apply(text, &mut editor)?,
            Self::Normalize(form) => {
                form.for_each_change(text, |piece, normal| editor.replace(piece, normal))?
            }
            Self::Replace(replacement) => {
                let mut expanded = String::new();
                replacement.pattern.each_match(text, |whole, groups| {
                    expanded.clear();
                    replacement.expand(text, groups, room, &mut expanded)?;
                    editor.replace(whole, &expanded)
                })?;
            }
        }
        Ok(editor.finish())
    }

    /// Whether the filter also applies to part of a word, such as a prefix in a query.
    pub fn normalizes(&self) -> bool {
        !matches!(self, Self::HtmlStrip { .. })
    }

    /// See [`Filter::growth`](super::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        match self {
            Self::HtmlStrip { .. } => 1,
            Self::Mapping(mapping) => mapping.growth(),
            Self::Normalize(_) => Normalizer::GROWTH,
            Self::Replace(replacement) => replacement.growth(),
        }
    }
}
