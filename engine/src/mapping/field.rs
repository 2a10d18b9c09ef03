//! One field: its type and options.

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::date::DateFormat;
use super::number::NumberType;
use super::settings::Similarity;
use crate::analysis::Analyzer;
use crate::codec::number::NumberKind;

/// A field's place in [`Definition::fields`](super::Definition::fields). Extending a definition keeps
/// the ids; loading it again may not, so files name their fields.
pub(crate) type FieldId = u32;

/// Options that only searches read: changing them leaves the terms and columns as they are.
const SEARCH_OPTIONS: &[&str] = &["meta", "search_analyzer", "print_format"];

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub id: FieldId,
    pub name: String,
    pub kind: FieldKind,
    /// The `index` option.
    pub indexed: bool,
    pub doc_values: bool,
    /// Where its value is in `_source`: for a multi-field, at its parent.
    pub source_path: String,
    /// The source paths that `copy_to` it.
    pub copied_from: Vec<String>,
    pub(super) copy_to: Vec<String>,
    pub(super) multi_fields: Vec<FieldId>,
    pub(super) coerce: bool,
    pub(super) null_value: Option<String>,
    pub(super) origin: Origin,
    /// The options that are not at their defaults, as a mapping spells them; no `type` or `fields`.
    pub(super) options: Arc<Map<String, Value>>,
}

/// Who chose a field's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    Declared,
    /// Dynamic mapping. A `long` widens to `double` when a decimal arrives.
    Dynamic,
    /// Dynamic mapping, and the field holds an integer that a `double` would round, so it cannot widen.
    DynamicExact,
}

#[derive(Clone, Debug)]
pub(crate) enum FieldKind {
    Text(TextField),
    Keyword(KeywordField),
    Number(NumberType),
    Boolean,
    Date(DateFormat),
}

#[derive(Clone, Debug)]
pub(crate) struct TextField {
    pub analyzer: Arc<Analyzer>,
    pub search_analyzer: Arc<Analyzer>,
    pub position_gap: u32,
    pub similarity: Similarity,
}

#[derive(Clone, Debug)]
pub(crate) struct KeywordField {
    pub normalizer: Option<Arc<Analyzer>>,
    /// In UTF-16 units.
    pub ignore_above: Option<usize>,
}

impl Field {
    pub fn number_kind(&self) -> Option<NumberKind> {
        match self.kind {
            FieldKind::Text(_) | FieldKind::Keyword(_) => None,
            FieldKind::Number(number) => Some(number.kind()),
            FieldKind::Boolean | FieldKind::Date(_) => Some(NumberKind::Signed),
        }
    }

    /// Without an index, any field but a text field is searched through its column.
    pub fn is_searchable(&self) -> bool {
        self.indexed || (self.doc_values && !matches!(self.kind, FieldKind::Text(_)))
    }

    pub fn type_name(&self) -> &'static str {
        match self.kind {
            FieldKind::Text(_) => "text",
            FieldKind::Keyword(_) => "keyword",
            FieldKind::Number(number) => number.name(),
            FieldKind::Boolean => "boolean",
            FieldKind::Date(_) => "date",
        }
    }

    /// The first option by which the two fields would index a value differently.
    pub(super) fn difference<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        if self.type_name() != other.type_name() {
            return Some("type");
        }
        let names = self.options.keys().chain(other.options.keys()).map(String::as_str);
        names
            .filter(|name| !SEARCH_OPTIONS.contains(name))
            .find(|&name| self.options.get(name) != other.options.get(name))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} field {:?}", self.type_name(), self.name)
    }
}
