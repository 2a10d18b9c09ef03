//! The `sort` part of a request, as it was asked and against a mapping.

mod key;
mod mode;

use serde_json::Value;

use self::key::NumberStyle;
pub(crate) use self::key::{Missing, SortBy, SortKey, SortValue};
pub(crate) use self::mode::SortMode;
use super::options::choose;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::{DateFormat, Definition, Field, FieldKind, NumberType};

/// Every hit that is held has a value for each key.
const MAX_KEYS: usize = 64;

const ORDERS: &[(&str, SortOrder)] = &[("asc", SortOrder::Ascending), ("desc", SortOrder::Descending)];
const MODES: &[(&str, SortMode)] = &[
    ("min", SortMode::Min),
    ("max", SortMode::Max),
    ("sum", SortMode::Sum),
    ("avg", SortMode::Avg),
    ("median", SortMode::Median),
];

/// The direction of a sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortOrder {
    /// The least first.
    Ascending,
    /// The greatest first.
    Descending,
}

#[derive(Clone, Debug)]
pub(super) struct SortClause {
    field: String,
    descending: bool,
    mode: Option<SortMode>,
    missing: Missing,
    unmapped_type: Option<String>,
    /// Prints a date's sort value as text, and reads it back.
    format: Option<DateFormat>,
}

impl SortClause {
    pub fn new(field: String, order: Option<SortOrder>) -> Self {
        let descending = order.map_or(field == "_score", |order| order == SortOrder::Descending);
        Self { field, descending, mode: None, missing: Missing::Last, unmapped_type: None, format: None }
    }

    /// Reads a name, an object from names to orders or options, or a list of either.
    pub fn read_all(value: &Value) -> Result<Vec<Self>> {
        let mut clauses = Vec::new();
        for item in json::one_or_many(value) {
            match item {
                Value::String(field) => clauses.push(Self::new(field.clone(), None)),
                _ => {
                    for (field, options) in json::entries("sort", item)? {
                        clauses.push(Self::read(field, options)?);
                    }
                }
            }
            check_count(clauses.len())?;
        }
        Ok(clauses)
    }

    fn read(field: &str, options: &Value) -> Result<Self> {
        if matches!(field, "_script" | "_geo_distance") {
            return Err(Error::unsupported(format!("sorting by {field:?} is not supported")));
        }
        if let Value::String(order) = options {
            return Ok(Self::new(field.into(), Some(choose("order", order, ORDERS, &[])?)));
        }
        let mut options = Object::new("sort", options)?;
        let mut clause = Self::new(field.into(), options.choice("order", ORDERS)?);
        if field != "_score" {
            clause.mode = options.choice("mode", MODES)?;
            clause.missing = match options.scalar("missing")? {
                Some(first) if first == "_first" => Missing::First,
                Some(value) if value != "_last" => Missing::Value(value),
                _ => Missing::Last,
            };
            clause.unmapped_type = options.string("unmapped_type")?.map(Into::into);
            clause.format = options.string("format")?.map(DateFormat::new).transpose()?;
        }
        options.finish(&["nested", "nested_filter", "nested_path", "numeric_type"]).map(|()| clause)
    }

    pub fn resolve_all(clauses: &[Self], definition: &Definition) -> Result<Vec<SortKey>> {
        check_count(clauses.len())?;
        match clauses {
            [only] if only.field == "_score" && only.descending => Ok(Vec::new()),
            _ => clauses.iter().map(|clause| clause.resolve(definition)).collect(),
        }
    }

    fn resolve(&self, definition: &Definition) -> Result<SortKey> {
        let key = match (self.field.as_str(), definition.field(&self.field)) {
            ("_score", _) => self.key(SortBy::Score, None),
            ("_doc" | "_shard_doc", _) => self.key(SortBy::Doc, None),
            ("_id", _) => self.key(SortBy::Id, None),
            (_, Some(field)) => {
                self.by_value(Some(with_column(field, definition, "sorted by")?), &field.kind)?
            }
            (_, None) => self.by_value(None, &self.unmapped_kind(definition)?)?,
        };
        if self.format.is_some() && !matches!(key.style, Some(NumberStyle::Date { .. })) {
            return Err(Error::argument(format!(
                "[sort] \"format\" is for dates, and {:?} is not one",
                self.field
            )));
        }
        Ok(key)
    }

    fn key(&self, by: SortBy, style: Option<NumberStyle>) -> SortKey {
        SortKey { by, descending: self.descending, name: self.field.clone(), style }
    }

    fn by_value(&self, field: Option<&Field>, kind: &FieldKind) -> Result<SortKey> {
        let field = field.map(|field| field.id);
        let mode = self.mode.unwrap_or(if self.descending { SortMode::Max } else { SortMode::Min });
        let Some(style) = NumberStyle::of(kind, self.format.clone()) else {
            if !matches!(mode, SortMode::Min | SortMode::Max) {
                return Err(Error::argument(format!(
                    "[sort] the modes sum, avg and median need numbers, and {:?} holds keywords",
                    self.field
                )));
            }
            return Ok(self.key(SortBy::Keyword { field, mode, missing: self.missing.clone() }, None));
        };
        let missing = match &self.missing {
            Missing::Value(text) => style
                .read(text)
                .map_err(|error| error.within(format!("[sort] \"missing\" of {:?}", self.field)))?,
            end => style.extreme((*end == Missing::Last) != self.descending),
        };
        Ok(self.key(SortBy::Number { field, kind: style.kind(), mode, missing }, Some(style)))
    }

    fn unmapped_kind(&self, definition: &Definition) -> Result<FieldKind> {
        let Some(name) = &self.unmapped_type else {
            let error =
                Error::argument(format!("there is no field {:?} to sort by", json::brief(&self.field)))
                    .with_hint("to sort by a field that an index may lack, give its \"unmapped_type\"");
            return Err(error.suggesting(&self.field, definition.field_names().chain(["_score", "_doc"])));
        };
        FieldKind::plain(name).ok_or_else(|| {
            Error::argument(format!(
                "[sort] \"unmapped_type\" must be a type that sorts, not {:?}",
                json::brief(name)
            ))
        })
    }
}

fn check_count(keys: usize) -> Result<()> {
    if keys <= MAX_KEYS {
        return Ok(());
    }
    Err(Error::limit(format!("the sort has more keys than the limit of {MAX_KEYS}")))
}

impl FieldKind {
    /// The kind of a type with a column and without options.
    fn plain(name: &str) -> Option<Self> {
        Some(match name {
            "keyword" | "string" => {
                Self::Keyword(crate::mapping::KeywordField { normalizer: None, ignore_above: None })
            }
            "boolean" => Self::Boolean,
            "date" => Self::Date(DateFormat::default()),
            _ => Self::Number(NumberType::named(name)?),
        })
    }
}

/// Refuses a field without a column of values. `used` says what it was wanted for.
pub(super) fn with_column<'a>(field: &'a Field, definition: &Definition, used: &str) -> Result<&'a Field> {
    let refusal = Error::argument(format!("the {field} cannot be {used}"));
    match field.kind {
        FieldKind::Text(_) => {
            let mut fields = definition.fields().iter();
            let exact = fields.find(|other| {
                other.source_path == field.source_path
                    && other.doc_values
                    && matches!(other.kind, FieldKind::Keyword(_))
            });
            Err(refusal.with_hint(match exact {
                Some(exact) => format!("use its keyword field, {:?}", exact.name),
                None => "give it a keyword field under \"fields\" in the mapping, and reindex".into(),
            }))
        }
        _ if !field.doc_values => Err(refusal.with_hint("its mapping has \"doc_values\": false")),
        _ => Ok(field),
    }
}
