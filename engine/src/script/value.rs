//! What a script computes with.

use std::sync::Arc;

use jiff::Timestamp;

use super::failure;
use crate::error::{Error, Result};
use crate::geo::GeoPoint;

/// Lists and maps are places in their runner's heap, and mean nothing after its next run begins.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i32),
    Long(i64),
    /// Past a long. It can be moved without loss, and computes as a double.
    Huge(u64),
    Float(f32),
    Double(f64),
    Text(Arc<str>),
    Date(Timestamp),
    Point(GeoPoint),
    List(usize),
    Map(usize),
    /// `doc`.
    Document,
    /// `doc['f']`, by the number that the document gave it.
    Field(usize),
}

impl Value {
    /// A number, or a date's milliseconds.
    pub fn as_f64(&self) -> Option<f64> {
        Some(match *self {
            Self::Int(number) => number.into(),
            Self::Long(number) => number as f64,
            Self::Huge(number) => number as f64,
            Self::Float(number) => number.into(),
            Self::Double(number) => number,
            Self::Date(date) => millis_of(date) as f64,
            _ => return None,
        })
    }

    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Long(number) => Some(number),
            _ => None,
        }
    }

    pub fn number(&self) -> Result<f64> {
        self.as_f64().ok_or_else(|| self.is_not("a number"))
    }

    pub fn boolean(&self) -> Result<bool> {
        if let Self::Bool(truth) = *self { Ok(truth) } else { Err(self.is_not("a boolean")) }
    }

    pub(super) fn whole(&self) -> Result<i64> {
        self.as_i64().ok_or_else(|| self.is_not("a whole number"))
    }

    pub(super) fn text(&self) -> Result<&Arc<str>> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    pub(super) fn date(&self) -> Result<Timestamp> {
        if let Self::Date(date) = *self { Ok(date) } else { Err(self.is_not("a date")) }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Long(_) | Self::Huge(_) | Self::Float(_) | Self::Double(_))
    }

    /// An int where it fits, as Elasticsearch reads JSON.
    pub(super) fn of_whole(number: i64) -> Self {
        i32::try_from(number).map_or(Self::Long(number), Self::Int)
    }

    pub(super) fn of_count(count: usize) -> Self {
        Self::of_whole(count as i64)
    }

    pub(super) fn is_not(&self, wanted: &str) -> Error {
        failure(format_args!("{} is not {wanted}", self.kind()))
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an int",
            Self::Long(_) | Self::Huge(_) => "a long",
            Self::Float(_) => "a float",
            Self::Double(_) => "a double",
            Self::Text(_) => "a string",
            Self::Date(_) => "a date",
            Self::Point(_) => "a point",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Document => "doc",
            Self::Field(_) => "a field's list of values",
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

pub(super) fn millis_of(date: Timestamp) -> i64 {
    date.as_nanosecond().div_euclid(1_000_000) as i64
}

/// With three, six or nine digits of a second.
pub(super) fn spell_date(date: Timestamp) -> String {
    let nanos = date.subsec_nanosecond();
    let digits = [(1_000_000, 3), (1_000, 6)].iter().find(|(unit, _)| nanos % unit == 0).map_or(9, |it| it.1);
    format!("{date:.digits$}")
}

/// As Java prints a float or a double: `1.0`, and `1.0E7`. So Elasticsearch also names ranges and keyed buckets.
pub(crate) fn java_double<F: Into<f64> + Copy + std::fmt::Debug + std::fmt::UpperExp>(number: F) -> String {
    let size = number.into().abs();
    if size.is_infinite() {
        return if number.into() < 0.0 { "-Infinity" } else { "Infinity" }.into();
    }
    if size == 0.0 || size.is_nan() || (1e-3..1e7).contains(&size) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}
