//! One key of a sort against a mapping, and its values to and from JSON.

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde_json::Value;

use super::SortMode;
use super::cast::Cast;
use super::distance::Distances;
use super::nested::SortObjects;
use crate::codec::number::{NumberKind, from_float, from_signed, to_float, to_signed};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{DateContext, DateFormat, FieldId, Instant, Meaning, NumberType, Resolution, TermType};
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

/// How Elasticsearch writes a type's sort values.
#[derive(Clone, Debug)]
pub(super) enum NumberStyle {
    /// Booleans too.
    Int,
    Long,
    Unsigned,
    Float,
    Double,
    /// A count since 1970, unless the sort gives a format.
    Date {
        format: DateFormat,
        resolution: Resolution,
        as_text: bool,
    },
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

impl NumberStyle {
    pub fn of(meaning: Meaning, printed: Option<DateFormat>) -> Option<Self> {
        use NumberType::*;
        Some(match meaning {
            Meaning::Text(_) | Meaning::Keyword(_) | Meaning::Coded(_) => return None,
            Meaning::Ranges(_) | Meaning::Features(_) | Meaning::Opaque => return None,
            Meaning::Points | Meaning::Shapes => return None,
            Meaning::Boolean | Meaning::Number(Byte | Short | Integer) => Self::Int,
            Meaning::Number(Long) => Self::Long,
            Meaning::Number(UnsignedLong) => Self::Unsigned,
            Meaning::Number(HalfFloat | Float) => Self::Float,
            Meaning::Number(Double | Scaled(_)) => Self::Double,
            Meaning::Date(format, resolution) => Self::Date {
                resolution,
                as_text: printed.is_some(),
                format: printed.unwrap_or_else(|| format.clone()),
            },
        })
    }

    pub fn kind(&self) -> NumberKind {
        match self {
            Self::Int | Self::Long | Self::Date { .. } => NumberKind::Signed,
            Self::Unsigned => NumberKind::Unsigned,
            Self::Float | Self::Double => NumberKind::Float,
        }
    }

    /// The key of the type's greatest or least value.
    pub fn extreme(&self, greatest: bool) -> u64 {
        let (least, most) = match self {
            Self::Int => (from_signed(i32::MIN.into()), from_signed(i32::MAX.into())),
            Self::Long | Self::Unsigned | Self::Date { .. } => (0, u64::MAX),
            Self::Float | Self::Double => (from_float(f64::NEG_INFINITY), from_float(f64::INFINITY)),
        };
        if greatest { most } else { least }
    }

    /// Integers drop a fraction and saturate, since JavaScript rounds the extremes past their range.
    pub fn read(&self, text: &str) -> Result<u64> {
        let number = || {
            let number = text.parse::<f64>().ok().filter(|number| !number.is_nan());
            number.ok_or_else(|| Error::argument(format!("{:?} is not a number", brief(&text))))
        };
        Ok(match (self, text) {
            (Self::Int, "true" | "false") => from_signed((text == "true").into()),
            (Self::Int | Self::Long, _) => from_signed(text.parse().or_else(|_| number().map(|n| n as i64))?),
            (Self::Unsigned, _) => text.parse().or_else(|_| number().map(|n| n as u64))?,
            (Self::Float, _) => from_float(f64::from(number()? as f32)),
            (Self::Double, _) => from_float(number()?),
            // No format reaches these: they are the values of a missing date.
            (Self::Date { .. }, _) if number().is_ok_and(|millis| millis.abs() >= i64::MAX as f64) => {
                self.extreme(!text.starts_with('-'))
            }
            (Self::Date { format, resolution, .. }, _) => {
                let date = DateContext::now().read(format, text, false).map(|instant| match resolution {
                    Resolution::Millis => instant.millis,
                    Resolution::Nanos => instant.saturating_nanos(),
                });
                from_signed(date.or_else(|error| text.parse().map_err(|_| error))?)
            }
        })
    }

    fn to_json(&self, key: u64) -> Value {
        match self {
            Self::Date { format, resolution, as_text: true } => {
                let instant = match resolution {
                    Resolution::Millis => Instant::at_millis(to_signed(key)),
                    Resolution::Nanos => Instant::at_nanos(to_signed(key)),
                };
                format.format_exactly(instant, &TimeZone::UTC).into()
            }
            Self::Int | Self::Long | Self::Date { .. } => to_signed(key).into(),
            Self::Unsigned => key.into(),
            Self::Float | Self::Double => float_json(to_float(key), matches!(self, Self::Float)),
        }
    }
}

/// JSON has no infinities; Elasticsearch writes them as strings.
fn float_json(value: f64, is_single: bool) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if is_single && f64::from(value as f32) == value => shortest(value as f32).into(),
        _ => value.into(),
    }
}

/// The double that prints as `value` does: 1.1, and not 1.100000023841858.
fn shortest(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}
