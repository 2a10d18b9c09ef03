//! One field: its type and options.

use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::date::DateContext;
use super::level::LevelId;
use super::settings::Settings;
use super::types::{Completion, FieldKind, Meaning, OptionReader, TextField, VectorType};
use crate::codec::number::NumberKind;
use crate::error::{Error, Result};

/// A field's place in [`Definition::fields`](super::Definition::fields). Extending a definition keeps
/// the ids; loading it again may not, so files name their fields.
pub(crate) type FieldId = u32;

/// Options that only searches read: changing them leaves the terms and columns as they are.
const SEARCH_OPTIONS: &[&str] = &[
    "meta",
    "search_analyzer",
    "search_quote_analyzer",
    "split_queries_on_whitespace",
    "print_format",
    "path",
    "eager_global_ordinals",
];

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub id: FieldId,
    pub name: String,
    pub(super) kind: FieldKind,
    /// That of the innermost nested object around it.
    pub level: LevelId,
    /// The `index` option.
    pub indexed: bool,
    pub doc_values: bool,
    /// Where its value is in `_source`: for a multi-field, at its parent.
    pub source_path: String,
    /// The source paths that `copy_to` it.
    pub copied_from: Vec<String>,
    pub(super) copy_to: Vec<String>,
    /// The fields that get its values too: its multi-fields, its parts and theirs.
    pub(super) followers: Vec<FieldId>,
    pub(super) role: Role,
    pub(super) hidden_part: Option<FieldId>,
    pub(super) alias_of: Option<String>,
    pub(super) has_keys: bool,
    pub(super) boost: Option<f32>,
    pub(super) constant: Option<String>,
    pub(super) ignore_malformed: bool,
    pub(super) null_value: Option<String>,
    pub(super) origin: Origin,
    /// Whether a template has just mapped it, so that a load must not take its type for a guess. This is not stored.
    pub(super) is_templated: bool,
    /// The options that are not at their defaults, as a mapping spells them; no `type` or `fields`.
    pub(super) options: Arc<Map<String, Value>>,
}

/// Who can see a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It is in the mapping.
    Mapped,
    /// A part of another field, which requests can name, and their patterns find.
    Part,
    /// A part of another field, which only the engine reads.
    Hidden,
    /// The engine fills it, and requests can name it.
    Metadata,
}

/// A field as its mapping declares it, before a schema gives it an id.
pub(super) struct Declared {
    pub field: Field,
    pub parts: Vec<Field>,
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
    /// With grams, it can find the terms that hold a text.
    Terms {
        with_grams: bool,
    },
    Numbers(NumberKind),
    Vectors(&'a VectorType),
}

impl Storage<'_> {
    pub const PLAIN_TERMS: Self = Self::Terms { with_grams: false };
}

impl Declared {
    /// Reads a field's mapping, apart from its `fields`.
    pub fn read(name: &str, mapping: &Value, settings: &Settings) -> Result<Self> {
        let mut reader = OptionReader::new(name, mapping, settings)?;
        let type_name = reader.object.required_string("type")?;
        let kind = FieldKind::read(type_name, &mut reader)?;
        let copy_to = reader.copy_to()?;
        let (common, options) = reader.finish()?;
        let field = Field {
            id: 0,
            name: name.to_owned(),
            kind,
            level: LevelId::TOP,
            indexed: common.indexed,
            doc_values: common.doc_values,
            source_path: name.to_owned(),
            copied_from: Vec::new(),
            copy_to,
            followers: Vec::new(),
            role: Role::Mapped,
            hidden_part: None,
            alias_of: common.alias_of,
            has_keys: common.has_keys,
            boost: common.boost,
            constant: common.constant,
            ignore_malformed: common.ignore_malformed,
            null_value: common.null_value,
            origin: Origin::Declared,
            is_templated: false,
            options: Arc::new(options),
        };
        field.check_null_value().map_err(|error| Error::mapping(format!("the null_value of {error}")))?;
        let has_multi_fields = mapping["fields"].as_object().is_some_and(|fields| !fields.is_empty());
        let takes_fields = matches!(field.type_name(), "completion" | "geo_point");
        if field.takes_whole_values() && ((has_multi_fields && !takes_fields) || !field.copy_to.is_empty()) {
            let refused = if takes_fields { "copy_to" } else { "copy_to or fields" };
            return Err(Error::unsupported(format!("the {field} cannot have {refused}")));
        }
        let parts = common.parts.into_iter().map(|part| Field {
            name: format!("{name}{}", part.suffix),
            kind: part.kind,
            role: part.role,
            doc_values: part.role == Role::Hidden && field.is_kept(),
            copy_to: Vec::new(),
            has_keys: false,
            ..field.clone()
        });
        Ok(Self { parts: parts.collect(), field })
    }

    /// The options of a mapping's type that have a default, each with that.
    pub fn defaults(name: &str, mapping: &Value, settings: &Settings) -> Result<Map<String, Value>> {
        let mut reader = OptionReader::new(name, mapping, settings)?;
        FieldKind::read(reader.object.required_string("type")?, &mut reader)?;
        reader.into_defaults()
    }
}

impl Field {
    /// A field of this type, with every option at its default.
    pub fn of_type(name: &str, type_name: &str) -> Result<Self> {
        Ok(Declared::read(name, &serde_json::json!({"type": type_name}), &Settings::default())?.field)
    }

    pub fn storage(&self) -> Storage<'_> {
        match &self.kind {
            FieldKind::Text(text) => Storage::Text(text),
            FieldKind::Terms(terms) => Storage::Terms { with_grams: terms.name() == "wildcard" },
            FieldKind::Whole(_) => Storage::PLAIN_TERMS,
            FieldKind::Numbers(numbers) => Storage::Numbers(numbers.kind()),
            FieldKind::Points(_) => Storage::Numbers(NumberKind::Unsigned),
            FieldKind::Vectors(vectors) => Storage::Vectors(vectors),
        }
    }

    pub fn meaning(&self) -> Meaning<'_> {
        match &self.kind {
            FieldKind::Text(text) => Meaning::Text(text),
            FieldKind::Terms(terms) => terms.as_keyword().map_or(Meaning::Coded(terms), Meaning::Keyword),
            FieldKind::Numbers(numbers) => numbers.meaning(),
            FieldKind::Whole(whole) => whole.meaning(),
            FieldKind::Points(_) => Meaning::Points,
            FieldKind::Vectors(_) => Meaning::Opaque,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            FieldKind::Text(text) => text.name,
            FieldKind::Whole(whole) => whole.name(),
            FieldKind::Terms(terms) => terms.name(),
            FieldKind::Numbers(numbers) => numbers.name(),
            FieldKind::Points(_) => "geo_point",
            FieldKind::Vectors(vectors) => vectors.name,
        }
    }

    pub fn number_kind(&self) -> Option<NumberKind> {
        match self.storage() {
            Storage::Numbers(kind) => Some(kind),
            Storage::Text(_) | Storage::Terms { .. } | Storage::Vectors(_) => None,
        }
    }

    pub fn vectors(&self) -> Option<&VectorType> {
        if let FieldKind::Vectors(vectors) = &self.kind { Some(vectors) } else { None }
    }

    /// For a vector field whose mapping left its size to the first document.
    pub(super) fn fix_vector_length(&mut self, length: usize) {
        if let FieldKind::Vectors(vectors) = &mut self.kind
            && vectors.length.is_none()
        {
            vectors.length = Some(length);
            let dimensions = length as u32 * vectors.dimensions_per_number();
            Arc::make_mut(&mut self.options).insert("dims".into(), dimensions.into());
        }
    }

    pub fn completion(&self) -> Option<&Completion> {
        if let FieldKind::Whole(whole) = &self.kind { whole.as_completion() } else { None }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, FieldKind::Text(_))
    }

    pub fn is_keyword(&self) -> bool {
        matches!(self.meaning(), Meaning::Keyword(_)) && self.role == Role::Mapped
    }

    #[inline]
    pub(super) fn takes_whole_values(&self) -> bool {
        matches!(self.kind, FieldKind::Whole(_) | FieldKind::Points(_) | FieldKind::Vectors(_))
    }

    /// What its `boost` multiplies the score of one term by. As in OpenSearch, other types keep it unused.
    pub fn term_boost(&self) -> f32 {
        let is_boosted = || matches!(self.type_name(), "text" | "keyword" | "date" | "date_nanos");
        self.boost.filter(|_| is_boosted()).unwrap_or(1.0)
    }

    /// Whether its mapping has `"store": true`.
    pub fn is_stored(&self) -> bool {
        self.options.contains_key("store")
    }

    /// Its `term_vector`, unless that is `no`.
    pub fn term_vector(&self) -> Option<&str> {
        self.options.get("term_vector")?.as_str()
    }

    /// Whether its mapping asks for the offsets of its tokens to be kept.
    pub fn asks_for_offsets(&self) -> bool {
        self.options.get("index_options").is_some_and(|detail| detail == "offsets")
            || self.term_vector().is_some_and(|detail| detail.contains("offsets"))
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
            FieldKind::Text(_)
            | FieldKind::Terms(_)
            | FieldKind::Whole(_)
            | FieldKind::Points(_)
            | FieldKind::Vectors(_) => Err(Error::argument("it holds no numbers")),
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
        let name = if self.role == Role::Hidden { &self.source_path } else { &self.name };
        write!(f, "{} field {name:?}", self.type_name())
    }
}
