//! The numbers and dates of a sort, between a column's keys and JSON.

use jiff::tz::TimeZone;
use serde_json::Value;

use crate::codec::number::{NumberKind, from_float, from_signed, to_float, to_signed};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{DateContext, DateFormat, Instant, Meaning, NumberType, Resolution};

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

    pub fn to_json(&self, key: u64) -> Value {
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
pub(super) fn float_json(value: f64, is_single: bool) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if is_single && f64::from(value as f32) == value => shortest(value as f32).into(),
        _ => value.into(),
    }
}

/// The double that prints as `value` does: 1.1, and not 1.100000023841858.
pub(super) fn shortest(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}
