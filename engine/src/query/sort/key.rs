//! One key of a sort against a mapping, and its values to and from JSON.

use std::sync::Arc;

use serde_json::Value;

use super::SortMode;
use super::cast::Cast;
use super::distance::Distances;
use super::nested::SortObjects;
use super::number_style::{NumberStyle, float_json, shortest};
use crate::codec::number::{NumberKind, from_float};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{FieldId, Resolution, TermType};
use crate::query::node::Node;
use crate::query::options::scalar;
use crate::script::Script;

#[derive(Clone, Debug)]
pub(crate) struct SortKey {
    pub by: SortBy,
    pub descending: bool,
    pub objects: SortObjects<Node>,
    /// What `numeric_type` makes of the values of a [`SortBy::Number`].
    pub cast: Option<Cast>,
    pub(super) name: String,
    /// Present for [`SortBy::Number`] and [`SortBy::Distance`].
    pub(super) style: Option<NumberStyle>,
    /// Present for a [`SortBy::Keyword`] whose terms stand for other values.
    pub(super) coding: Option<Arc<dyn TermType>>,
}

/// A `field` of `None` is unmapped here: every document misses it.
#[derive(Clone, Debug)]
pub(crate) enum SortBy {
    Score,
    /// Write order.
    Doc,
    Id,
    /// `missing` is the key that a document without a value takes.
    Number {
        field: Option<FieldId>,
        kind: NumberKind,
        mode: SortMode,
        missing: u64,
    },
    /// Its values are the keys of floats.
    Distance {
        field: Option<FieldId>,
        distances: Arc<Distances>,
    },
    /// Its values are strings, or the keys of floats.
    Script {
        script: Script,
        is_text: bool,
    },
    /// The mode is `Min` or `Max`.
    Keyword {
        field: Option<FieldId>,
        mode: SortMode,
        missing: Missing,
    },
}

/// Where documents without a value go: first or last in the result, whatever the direction.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Missing {
    First,
    Last,
    Value(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SortValue {
    Score(f32),
    Doc(u64),
    Number(u64),
    Text(Option<String>),
}

impl SortKey {
    /// The key that a point in time adds to a sort, so that no two hits tie.
    pub fn write_order() -> Self {
        Self {
            by: SortBy::Doc,
            descending: false,
            name: "_shard_doc".into(),
            style: None,
            coding: None,
            cast: None,
            objects: SortObjects::default(),
        }
    }

    pub fn needs_scores(&self) -> bool {
        matches!(&self.by, SortBy::Script { script, .. } if script.reads("_score"))
            || matches!(self.by, SortBy::Score)
    }

    pub fn to_json(&self, value: &SortValue) -> Value {
        match value {
            SortValue::Score(score) => float_json(f64::from(*score), true),
            SortValue::Doc(place) => (*place).into(),
            SortValue::Number(key) => self.style.as_ref().unwrap_or(&NumberStyle::Long).to_json(*key),
            SortValue::Text(term) => match &self.coding {
                Some(coding) => term.clone().map(|term| coding.value(term)).into(),
                None => term.clone().into(),
            },
        }
    }

    /// Reads one value of `search_after`. `null` stands for a missing one.
    pub fn read_value(&self, value: &Value) -> Result<SortValue> {
        let place = || format!("[search_after] the value for {:?}", self.name);
        let wrong = || Error::argument(format!("{} cannot be {}", place(), brief(value)));
        match (&self.by, value) {
            (SortBy::Number { missing, .. }, Value::Null) => return Ok(SortValue::Number(*missing)),
            (SortBy::Distance { .. }, Value::Null) => {
                return Ok(SortValue::Number(from_float(f64::INFINITY)));
            }
            (SortBy::Keyword { missing: Missing::Value(text), .. }, Value::Null) => {
                return Ok(SortValue::Text(Some(text.clone())));
            }
            (SortBy::Keyword { .. }, Value::Null) => return Ok(SortValue::Text(None)),
            _ => {}
        }
        let text = scalar(value).ok_or_else(wrong)?;
        let key = match (&self.by, &self.style) {
            (SortBy::Score, _) => {
                return text
                    .parse()
                    .ok()
                    .filter(|score: &f32| !score.is_nan())
                    .map(SortValue::Score)
                    .ok_or_else(wrong);
            }
            (SortBy::Doc, _) => return text.parse().map(SortValue::Doc).map_err(|_| wrong()),
            (_, None) => {
                let term = self.coding.as_ref().map_or(Ok(text.as_str().into()), |coding| coding.term(&text));
                return term
                    .map(|term| SortValue::Text(Some(term.into())))
                    .map_err(|error| error.within(place()));
            }
            (_, Some(NumberStyle::Date { as_text: false, .. })) if value.is_number() => {
                NumberStyle::Long.read(&text)
            }
            // An average of floats is printed with every digit that it has.
            (
                SortBy::Number { mode: SortMode::Sum | SortMode::Avg | SortMode::Median, .. },
                Some(NumberStyle::Float),
            ) if text.parse().is_ok_and(|value: f64| value != shortest(value as f32)) => {
                NumberStyle::Double.read(&text)
            }
            (_, Some(style)) => style.read(&text),
        };
        key.map(SortValue::Number).map_err(|error| error.within(place()))
    }

    /// Whether its values compare with those of the same key in another index.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let unit = |key: &Self| {
            let is_nanos = matches!(key.style, Some(NumberStyle::Date { resolution: Resolution::Nanos, .. }));
            (
                key.style.as_ref().map(NumberStyle::kind),
                is_nanos,
                key.coding.as_ref().map(|coding| coding.name()),
            )
        };
        unit(self) == unit(other)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.style, Some(NumberStyle::Int | NumberStyle::Long))
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self.style, Some(NumberStyle::Float | NumberStyle::Double))
    }

    /// Makes a key of integers or decimals one of doubles, as `"numeric_type": "double"` does.
    pub fn widen(&mut self) {
        let is_number = self.is_integer() || self.is_decimal();
        let (true, SortBy::Number { kind, missing, .. }, Some(style)) =
            (is_number, &mut self.by, &mut self.style)
        else {
            return;
        };
        let cast = Cast::Double(*kind);
        *missing = match [false, true].into_iter().find(|&greatest| style.extreme(greatest) == *missing) {
            Some(greatest) => NumberStyle::Double.extreme(greatest),
            None => cast.key(*missing),
        };
        (*style, self.cast) = (NumberStyle::Double, Some(cast));
    }

    /// The same text for the same order, in any layout of an index.
    pub fn describe(&self) -> String {
        let by = match &self.by {
            SortBy::Score => "_score".into(),
            SortBy::Doc => "_doc".into(),
            SortBy::Id => "_id".into(),
            SortBy::Number { kind, mode, missing, .. } => {
                let cast = self.cast.map(|cast| format!(" {cast:?}")).unwrap_or_default();
                format!("{:?} {kind:?} {mode:?} {missing}{cast}", self.name)
            }
            SortBy::Distance { distances, .. } => format!("{:?} {distances:?}", self.name),
            SortBy::Script { script, .. } => format!("{script:?}"),
            SortBy::Keyword { mode, missing, .. } => format!("{:?} {mode:?} {missing:?}", self.name),
        };
        format!("{by} {}", if self.descending { "desc" } else { "asc" })
    }
}
