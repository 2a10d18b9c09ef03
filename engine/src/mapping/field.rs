//! One field: its type and options.

use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::date::DateContext;
use super::settings::Settings;
use super::types::{FieldKind, Meaning, OptionReader, TextField};
use crate::codec::number::NumberKind;
use crate::error::{Error, Result};

/// A field's place in [`Definition::fields`](super::Definition::fields). Extending a definition keeps
/// the ids; loading it again may not, so files name their fields.
pub(crate) type FieldId = u32;

/// Options that only searches read: changing them leaves the terms and columns as they are.
const SEARCH_OPTIONS: &[&str] = &["meta", "search_analyzer", "print_format"];

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub id: FieldId,
    pub name: String,
    pub(super) kind: FieldKind,
    /// The `index` option.
    pub indexed: bool,
    pub doc_values: bool,
    /// Where its value is in `_source`: for a multi-field, at its parent.
    pub source_path: String,
    /// The source paths that `copy_to` it.
    pub copied_from: Vec<String>,
    pub(super) copy_to: Vec<String>,
    pub(super) multi_fields: Vec<FieldId>,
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

/// How a field's values are stored. Many types share each kind.
#[derive(Clone, Copy)]
pub(crate) enum Storage<'a> {
    Text(&'a TextField),
    Terms,
    Numbers(NumberKind),
}

impl Field {
    /// Reads a field's mapping, apart from its `fields`. The schema gives it an id.
    pub(super) fn read(name: &str, mapping: &Value, settings: &Settings) -> Result<Self> {
        let mut reader = OptionReader::new(name, mapping, settings)?;
        reader.object.required("type")?;
        let type_name = reader.object.string("type")?.unwrap_or_default();
        let kind = FieldKind::read(type_name, &mut reader)?;
        let copy_to = reader.copy_to()?;
        let (common, options) = reader.finish()?;
        let field = Self {
            id: 0,
            name: name.to_owned(),
            kind,
            indexed: common.indexed,
            doc_values: common.doc_values,
            source_path: name.to_owned(),
            copied_from: Vec::new(),
            copy_to,
            multi_fields: Vec::new(),
            null_value: common.null_value,
            origin: Origin::Declared,
            options: Arc::new(options),
        };
        field.check_null_value().map_err(|error| Error::mapping(format!("the null_value of {error}")))?;
        Ok(field)
    }

    /// A field of this type, with every option at its default.
    pub fn of_type(name: &str, type_name: &str) -> Result<Self> {
        Self::read(name, &serde_json::json!({"type": type_name}), &Settings::default())
    }

    pub fn storage(&self) -> Storage<'_> {
        match &self.kind {
            FieldKind::Text(text) => Storage::Text(text),
            FieldKind::Terms(_) => Storage::Terms,
            FieldKind::Numbers(numbers) => Storage::Numbers(numbers.kind()),
        }
    }

    pub fn meaning(&self) -> Meaning<'_> {
        match &self.kind {
            FieldKind::Text(text) => Meaning::Text(text),
            FieldKind::Terms(terms) => terms.as_keyword().map_or(Meaning::Coded(terms), Meaning::Keyword),
            FieldKind::Numbers(numbers) => numbers.meaning(),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            FieldKind::Text(_) => "text",
            FieldKind::Terms(terms) => terms.name(),
            FieldKind::Numbers(numbers) => numbers.name(),
        }
    }

    pub fn number_kind(&self) -> Option<NumberKind> {
        match self.storage() {
            Storage::Numbers(kind) => Some(kind),
            Storage::Text(_) | Storage::Terms => None,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, FieldKind::Text(_))
    }

    pub fn is_keyword(&self) -> bool {
        matches!(self.meaning(), Meaning::Keyword(_))
    }

    /// Whether its values are anywhere but in `_source`. If so it can be searched, with an index or without.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.indexed || self.doc_values
    }

    /// The inclusive keys that a range selects, `None` if there are none. A term is the range from a
    /// value to itself. A bound is a JSON value's text without quotes.
    pub fn key_range(
        &self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        dates: &DateContext,
    ) -> Result<Option<(u64, u64)>> {
        let keys = match &self.kind {
            FieldKind::Numbers(numbers) => numbers.keys_between(lower, upper, dates),
            FieldKind::Text(_) | FieldKind::Terms(_) => Err(Error::argument("it holds no numbers")),
        };
        Ok(Some(keys.map_err(|error| error.within(self))?).filter(|(first, last)| first <= last))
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
