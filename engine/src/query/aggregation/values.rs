//! The values that an aggregation reads, and how they are written in requests and responses.

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde_json::Value;

use super::decimal::Decimal;
use super::geo::Projection;
use super::histogram::Spans;
use crate::codec::number::{NumberKind, from_float, from_signed, to_signed};
use crate::error::{Error, Result};
use crate::geo;
use crate::json::brief;
use crate::mapping::{DateFormat, TermType};
use crate::query::options::required_number;
use crate::script::{Script, java_double};

#[derive(Clone, Debug)]
pub(crate) struct ValueSource {
    /// For each index, the field with the column. An alias may stand for another in each.
    pub fields: Vec<String>,
    /// `None` for keywords. Indexes that differ in a numeric field's kind meet as floats.
    pub kind: Option<NumberKind>,
    /// The value of a document that has none.
    pub missing: Option<Key>,
    /// For each index, whether its keys are nanoseconds. Aggregations see them as milliseconds.
    pub in_nanos: Vec<bool>,
    /// Turns stored points, and a `missing` one, into keys of this `kind`.
    pub projection: Option<Projection>,
    pub computed: Option<Computed>,
    pub(super) style: Style,
}

/// Where values come from, if not straight from a column.
#[derive(Clone, Debug)]
pub(crate) enum Computed {
    /// The name of the document's index.
    Index,
    /// A value in each bucket that a range touches.
    Spans(Box<Spans>),
    /// It runs once for each document, or once for each of the field's values.
    Script { script: Script, of_values: bool },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Number(u64),
    Text(String),
}

#[derive(Clone, Debug)]
pub(super) enum Style {
    Plain,
    Decimal(Decimal),
    Boolean,
    Points,
    Date(DateFormat, TimeZone),
    Coded(Arc<dyn TermType>),
}

impl ValueSource {
    /// Of the keywords in a field of each index.
    pub(super) fn plain(fields: Vec<String>) -> Self {
        let in_nanos = vec![false; fields.len()];
        Self {
            fields,
            kind: None,
            missing: None,
            in_nanos,
            projection: None,
            computed: None,
            style: Style::Plain,
        }
    }

    /// The same, with its numbers written as they are.
    pub(super) fn unformatted(&self) -> Self {
        Self { style: if self.kind.is_some() { Style::Plain } else { self.style.clone() }, ..self.clone() }
    }

    pub fn is_boolean(&self) -> bool {
        matches!(self.style, Style::Boolean)
    }

    pub fn decimal(&self) -> Option<&Decimal> {
        if let Style::Decimal(decimal) = &self.style { Some(decimal) } else { None }
    }

    pub(super) fn set_missing(&mut self, text: &str, now: i64) -> Result<()> {
        if self.read_key(text, now)?.is_none() {
            self.kind = Some(NumberKind::Float);
        }
        self.missing = self.read_key(text, now)?;
        Ok(())
    }

    /// The key of a value in a request; `None` for a number that the field's kind cannot hold.
    pub(super) fn read_key(&self, text: &str, now: i64) -> Result<Option<Key>> {
        if let Style::Points = self.style {
            return Ok(Some(Key::Number(geo::read_point(&Value::from(text), true)?.checked()?.key())));
        }
        let Some(kind) = self.kind else { return self.term_of(text).map(Some) };
        let number = self.read_number(text, now)?;
        let whole = text.parse::<i128>().ok().filter(|&whole| whole as f64 == number);
        let whole = whole.or((number.fract() == 0.0).then_some(number as i128));
        let key = match kind {
            NumberKind::Float => Some(from_float(number)),
            NumberKind::Signed => whole.and_then(|whole| whole.try_into().ok()).map(from_signed),
            NumberKind::Unsigned => whole.and_then(|whole| whole.try_into().ok()),
        };
        Ok(key.map(Key::Number))
    }

    pub(super) fn read_number(&self, text: &str, now: i64) -> Result<f64> {
        match (&self.style, text) {
            (Style::Date(format, zone), _) => {
                let millis = format.parse_math(text, now, zone, false);
                millis.or_else(|error| text.parse().map_err(|_| error)).map(|millis| millis as f64)
            }
            (Style::Boolean, "true" | "false") => Ok(f64::from(text == "true")),
            _ => required_number(text),
        }
    }

    /// A bound of a range or histogram. For dates, a JSON number is milliseconds in any format.
    pub(super) fn read_bound(&self, bound: &Value, now: i64) -> Result<f64> {
        match (bound.as_f64(), bound.as_str()) {
            (Some(number), _) => Ok(number),
            (_, Some(text)) => self.read_number(text, now),
            _ => Err(Error::syntax(format!("a bound must be a number or a string, not {}", brief(bound)))),
        }
    }

    /// What goes under `key_as_string` and its like: only dates, booleans and numbers with a format have that.
    pub fn as_text(&self, number: f64) -> Option<String> {
        match &self.style {
            Style::Plain | Style::Points | Style::Coded(_) => None,
            Style::Decimal(decimal) => Some(decimal.print(number)),
            Style::Boolean => Some((number != 0.0).to_string()),
            Style::Date(format, zone) => Some(format.format_any_year(number as i64, zone)),
        }
    }

    /// The name of a bucket or a bound.
    pub fn name_of(&self, number: f64) -> String {
        self.as_text(number).unwrap_or_else(|| java_double(number))
    }

    #[inline]
    pub fn to_f64(&self, key: u64) -> f64 {
        self.kind.unwrap_or(NumberKind::Unsigned).to_f64(key)
    }

    /// The integer that a key stands for, with every digit. `None` for floats.
    pub fn integer(&self, key: u64) -> Option<i128> {
        match self.kind.unwrap_or(NumberKind::Unsigned) {
            NumberKind::Signed => Some(to_signed(key).into()),
            NumberKind::Unsigned => Some(key.into()),
            NumberKind::Float => None,
        }
    }

    /// The term that stands for a value.
    pub fn term_of(&self, text: &str) -> Result<Key> {
        let term = if let Style::Coded(coding) = &self.style { coding.term(text)? } else { text.into() };
        Ok(Key::Text(term.into()))
    }

    /// The value that a term stands for.
    pub fn value_of(&self, term: String) -> String {
        if let Style::Coded(coding) = &self.style { coding.value(term) } else { term }
    }

    /// Whether its terms are the strings that were written.
    pub fn has_keywords(&self) -> bool {
        self.kind.is_none() && !matches!(self.style, Style::Coded(_))
    }
}
