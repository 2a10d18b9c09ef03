//! The `sort` part of a request, as it was asked and against a mapping.
//!
//! A [`Sort`] is what was asked. A [`SortKey`] is that in one index, and knows how its values are written in a
//! reply and read back from `search_after`.

mod cast;
mod distance;
mod key;
mod nested;
mod number_style;
mod script;

use serde_json::Value;

pub(crate) use self::cast::Cast;
use self::cast::NumericType;
use self::distance::DistanceRequest;
pub(crate) use self::distance::Distances;
pub(crate) use self::key::{Missing, SortBy, SortKey, SortValue};
pub(crate) use self::nested::SortObjects;
use self::number_style::NumberStyle;
use super::columns::{check_not_a_key, with_column};
use super::options::choose;
use super::sort_mode::MODES;
pub(crate) use super::sort_mode::SortMode;
use super::tree::Query;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::{DateFormat, Definition, Field, FieldId, Meaning};
use crate::script::Script;

/// Every hit that is held has a value for each key.
const MAX_KEYS: usize = 64;

const ORDERS: &[(&str, SortOrder)] = &[("asc", SortOrder::Ascending), ("desc", SortOrder::Descending)];

/// The direction of a sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortOrder {
    /// The least first.
    Ascending,
    /// The greatest first.
    Descending,
}

/// One key of a sort, for [`SearchRequest::sort_by`](crate::SearchRequest::sort_by).
#[derive(Clone, Debug)]
#[must_use]
pub struct Sort {
    field: String,
    descending: bool,
    mode: Option<SortMode>,
    missing: Missing,
    unmapped_type: Option<String>,
    numeric_type: Option<NumericType>,
    /// Prints a date's sort value as text, and reads it back.
    format: Option<DateFormat>,
    objects: SortObjects<Query>,
    distance: Option<DistanceRequest>,
    /// With whether it gives text.
    script: Option<(Script, bool)>,
}

impl Sort {
    /// By a field or `_doc`, ascending, or by `_score`, descending. Documents without a value come last.
    pub fn by(field: impl Into<String>) -> Self {
        Self::new(field.into(), None)
    }

    /// Sets the direction.
    pub fn order(self, order: SortOrder) -> Self {
        Self { descending: order == SortOrder::Descending, ..self }
    }

    /// Puts the documents without a value first.
    pub fn missing_first(self) -> Self {
        Self { missing: Missing::First, ..self }
    }

    /// Sorts the documents without a value as if they had this one.
    pub fn missing_as(self, value: impl ToString) -> Self {
        Self { missing: Missing::Value(value.to_string()), ..self }
    }

    /// Names the type to assume in an index that lacks the field, where the search would otherwise fail.
    pub fn unmapped_type(self, name: impl Into<String>) -> Self {
        Self { unmapped_type: Some(name.into()), ..self }
    }

    /// Takes the values from the nested objects at `path`, or from those of them that pass a filter. Calling it again
    /// goes further down.
    pub fn nested(mut self, path: impl Into<String>, filter: Option<Query>) -> Self {
        self.objects.steps.push((path.into(), filter));
        self
    }

    fn new(field: String, order: Option<SortOrder>) -> Self {
        let descending = order.map_or(field == "_score", |order| order == SortOrder::Descending);
        Self {
            field,
            descending,
            mode: None,
            missing: Missing::Last,
            unmapped_type: None,
            numeric_type: None,
            format: None,
            objects: SortObjects::default(),
            distance: None,
            script: None,
        }
    }

    /// Reads a name, an object from names to orders or options, or a list of either. It lies inside `depth` queries.
    pub(super) fn read_all(value: &Value, depth: usize) -> Result<Vec<Self>> {
        let mut clauses = Vec::new();
        for item in json::one_or_many(value) {
            match item {
                Value::String(field) => clauses.push(Self::new(field.clone(), None)),
                _ => {
                    for (field, options) in json::entries("sort", item)? {
                        clauses.push(Self::read(field, options, depth)?);
                    }
                }
            }
            check_count(clauses.len())?;
        }
        Ok(clauses)
    }

    fn read(field: &str, options: &Value, depth: usize) -> Result<Self> {
        if field == "_geo_distance" {
            return Self::read_distance(options, depth);
        }
        if field == "_script" {
            return Self::read_script(options);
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
            clause.numeric_type = options.choice("numeric_type", NumericType::NAMED)?;
            clause.format = options.string("format")?.map(DateFormat::requested).transpose()?;
            clause.objects = SortObjects::read(&mut options, depth)?;
        }
        options.finish(&[]).map(|()| clause)
    }

    /// Whether ordering by these may take the query's scores.
    pub(super) fn needs_scores(clauses: &[Self]) -> bool {
        clauses.is_empty() || clauses.iter().any(|clause| matches!(&*clause.field, "_score" | "_script"))
    }

    /// For hits that are documents, or the nested objects at `level`.
    pub(super) fn resolve_all(
        clauses: &[Self],
        definition: &Definition,
        level: &str,
        clock: Clock,
    ) -> Result<Vec<SortKey>> {
        check_count(clauses.len())?;
        match clauses {
            [only] if only.field == "_score" && only.descending => Ok(Vec::new()),
            _ => clauses.iter().map(|clause| clause.resolve_at(definition, level, clock)).collect(),
        }
    }

    fn resolve_at(&self, definition: &Definition, level: &str, clock: Clock) -> Result<SortKey> {
        let key = self.resolve(definition)?;
        if matches!(key.by, SortBy::Id | SortBy::Doc) {
            self.check_single_valued()?;
        }
        let objects = self.objects.resolve(definition.field(&self.field), definition, level, clock);
        Ok(SortKey { objects: objects.map_err(|error| error.within("[sort]"))?, ..key })
    }

    /// Each document has one `_id` and one `_doc`, so `missing`, `min` and `max` hold as they are. The rest cannot.
    fn check_single_valued(&self) -> Result<()> {
        let refused = if !self.objects.steps.is_empty() {
            "\"nested\""
        } else if self.numeric_type.is_some() {
            "\"numeric_type\""
        } else if !matches!(self.mode, None | Some(SortMode::Min | SortMode::Max)) {
            "\"mode\" but min or max"
        } else {
            return Ok(());
        };
        Err(Error::argument(format!("[sort] {:?} takes no {refused}", self.field)))
    }

    fn resolve(&self, definition: &Definition) -> Result<SortKey> {
        if let Some((script, is_text)) = &self.script {
            return self.resolve_script(script, *is_text);
        }
        if let Some(distance) = &self.distance {
            return self.resolve_distance(distance, definition);
        }
        let key = match (self.field.as_str(), definition.field(&self.field)) {
            ("_score", _) => self.key(SortBy::Score, None),
            ("_doc" | "_shard_doc", _) => self.key(SortBy::Doc, None),
            ("_id", _) => self.key(SortBy::Id, None),
            (_, Some(field)) => {
                let field = with_column(field, definition, "sorted by")?;
                self.by_value(Some(field.id), field)?
            }
            (_, None) => self.by_value(None, &self.stand_in(definition)?)?,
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
        SortKey {
            by,
            descending: self.descending,
            name: self.field.clone(),
            style,
            coding: None,
            cast: None,
            objects: SortObjects::default(),
        }
    }

    /// `field` is `None` if `typed` only stands in for it.
    fn by_value(&self, field: Option<FieldId>, typed: &Field) -> Result<SortKey> {
        let mode = self.mode.unwrap_or(if self.descending { SortMode::Max } else { SortMode::Min });
        let in_missing = |error: Error| error.within(format!("[sort] \"missing\" of {:?}", self.field));
        let Some(style) = NumberStyle::of(typed.meaning(), self.format.clone()) else {
            if self.numeric_type.is_some() {
                return Err(Error::argument(format!("[sort] the {typed} takes no \"numeric_type\"")));
            }
            if !matches!(mode, SortMode::Min | SortMode::Max) {
                return Err(Error::argument(format!(
                    "[sort] the modes sum, avg and median need numbers, and {:?} holds keywords",
                    self.field
                )));
            }
            let coding =
                if let Meaning::Coded(coding) = typed.meaning() { Some(coding.clone()) } else { None };
            let missing = match (&self.missing, &coding) {
                (Missing::Value(value), Some(coding)) => {
                    Missing::Value(coding.term(value).map_err(in_missing)?.into())
                }
                (missing, _) => missing.clone(),
            };
            return Ok(SortKey { coding, ..self.key(SortBy::Keyword { field, mode, missing }, None) });
        };
        let kind = style.kind();
        let (style, cast) = match self.numeric_type {
            Some(wanted) => wanted.of(style, self.format.as_ref())?,
            None => (style, None),
        };
        let missing = match &self.missing {
            Missing::Value(text) => style.read(text).map_err(in_missing)?,
            end => style.extreme((*end == Missing::Last) != self.descending),
        };
        Ok(SortKey { cast, ..self.key(SortBy::Number { field, kind, mode, missing }, Some(style)) })
    }

    /// A field of the type that the request says to assume.
    fn stand_in(&self, definition: &Definition) -> Result<Field> {
        check_not_a_key(&self.field, definition, "sorted by")?;
        let Some(name) = &self.unmapped_type else {
            let error =
                Error::argument(format!("there is no field {:?} to sort by", json::brief(&self.field)))
                    .with_hint("to sort by a field that an index may lack, give its \"unmapped_type\"");
            return Err(error.suggesting(&self.field, definition.field_names().chain(["_score", "_doc"])));
        };
        let field = Field::of_type(&self.field, if name == "string" { "keyword" } else { name });
        field.ok().filter(|field| field.doc_values && !matches!(field.meaning(), Meaning::Points)).ok_or_else(
            || {
                Error::argument(format!(
                    "[sort] \"unmapped_type\" must be a type that sorts, not {:?}",
                    json::brief(name)
                ))
            },
        )
    }
}

fn check_count(keys: usize) -> Result<()> {
    if keys <= MAX_KEYS {
        return Ok(());
    }
    Err(Error::limit(format!("the sort has more keys than the limit of {MAX_KEYS}")))
}
