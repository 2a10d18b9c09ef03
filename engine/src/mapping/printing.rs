//! A field's values as a hit lists them: from a key of its column, or from their spelling in a source.

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::date::{DateFormat, Instant};
use super::field::Field;
use super::scan::{Scalar, ScalarKind};
use super::types::{FieldKind, Meaning, NumberType, Resolution};
use crate::codec::number::{NumberKind, to_float, to_signed};
use crate::error::{Error, Result};
use crate::geo::{self, GeoPoint};
use crate::json::brief;

/// A `format`, for one type of field.
#[derive(Clone, Debug, Default)]
pub(crate) enum ValueFormat {
    #[default]
    Mapped,
    Date(DateFormat),
    /// A pattern such as `#.00#`: the digits before the point, and the least and the most after it.
    Decimal {
        whole: usize,
        least: usize,
        most: usize,
    },
    WellKnownText,
}

impl ValueFormat {
    pub fn new(field: &Field, format: Option<&str>) -> Result<Self> {
        let Some(format) = format else { return Ok(Self::Mapped) };
        match (field.meaning(), format) {
            (Meaning::Date(..), _) => DateFormat::requested(format).map(Self::Date),
            (Meaning::Points, "geojson") => Ok(Self::Mapped),
            (Meaning::Points, "wkt") => Ok(Self::WellKnownText),
            (Meaning::Number(_), _) if let Some(decimal) = Self::decimal(format) => Ok(decimal),
            _ => Err(Error::argument(format!("the {field} does not take the format {:?}", brief(&format)))),
        }
    }

    fn decimal(pattern: &str) -> Option<Self> {
        const LONGEST: usize = 64;
        let (before, after) = pattern.split_once('.').unwrap_or((pattern, ""));
        let (whole, optional) = (before.trim_start_matches('#'), after.trim_start_matches('0'));
        let is_plain =
            whole.bytes().all(|digit| digit == b'0') && optional.bytes().all(|digit| digit == b'#');
        let (least, most) = (after.len() - optional.len(), after.len());
        (is_plain && (1..=LONGEST).contains(&pattern.len())).then_some(Self::Decimal {
            whole: whole.len(),
            least,
            most,
        })
    }
}

/// `digits` is a number with `most` digits after its point.
fn in_pattern(digits: &str, whole: usize, least: usize) -> String {
    let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    let (before, after) = digits.split_once('.').unwrap_or((digits, ""));
    let (before, after) = (before.trim_start_matches('0'), after.trim_end_matches('0'));
    match least.max(after.len()) {
        0 => format!("{sign}{before:0>width$}", width = whole.max(1)),
        _ => format!("{sign}{before:0>whole$}.{after:0<least$}"),
    }
}

impl Field {
    /// The value that a key of its column stands for.
    pub fn print_key(&self, key: u64, format: &ValueFormat) -> Value {
        let number = match self.number_kind() {
            Some(NumberKind::Float) => Value::from(to_float(key)),
            Some(NumberKind::Signed) => to_signed(key).into(),
            Some(NumberKind::Unsigned) | None => key.into(),
        };
        match (self.meaning(), format) {
            (Meaning::Boolean, _) => (to_signed(key) != 0).into(),
            (Meaning::Date(mapped, resolution), _) => {
                let instant = match resolution {
                    Resolution::Millis => Instant::at_millis(to_signed(key)),
                    Resolution::Nanos => Instant::at_nanos(to_signed(key)),
                };
                let format = if let ValueFormat::Date(asked) = format { asked } else { mapped };
                format.format_exactly(instant, &TimeZone::UTC).into()
            }
            (Meaning::Points, _) => {
                let GeoPoint { lat, lon } = GeoPoint::of_key(key);
                format!("{lat:?}, {lon:?}").into()
            }
            (_, &ValueFormat::Decimal { whole, least, most }) => {
                let digits =
                    if number.is_f64() { format!("{:.most$}", to_float(key)) } else { number.to_string() };
                in_pattern(&digits, whole, least).into()
            }
            _ => number,
        }
    }

    /// The value that a term of its dictionary stands for.
    pub fn print_term(&self, term: String) -> Value {
        match self.meaning() {
            Meaning::Coded(coding) => coding.value(term).into(),
            _ => term.into(),
        }
    }

    /// A number of a source, by its spelling there, as it was indexed. `None` if the field left it out.
    pub fn print_number(&self, text: &str, format: &ValueFormat) -> Option<Value> {
        self.print_scalar(ScalarKind::Number, text, format)
    }

    fn print_scalar(&self, kind: ScalarKind, text: &str, format: &ValueFormat) -> Option<Value> {
        match &self.kind {
            FieldKind::Terms(terms) if terms.leaves_out(text) => None,
            FieldKind::Terms(terms) => terms.term(text).ok().map(|term| terms.value(term.into()).into()),
            FieldKind::Numbers(numbers) => {
                let (key, _) = numbers.key(Scalar { kind, text }, false).ok()?;
                match (numbers.meaning(), format) {
                    // 1.1, and not 1.100000023841858.
                    (Meaning::Number(NumberType::Float | NumberType::HalfFloat), ValueFormat::Mapped) => {
                        (to_float(key) as f32).to_string().parse::<f64>().ok().map(Into::into)
                    }
                    _ => Some(self.print_key(key, format)),
                }
            }
            FieldKind::Text(_) | FieldKind::Whole(_) | FieldKind::Points(_) | FieldKind::Vectors(_) => {
                Some(text.into())
            }
        }
    }

    /// Adds the values that the JSON at its place in a source holds. Those that it was indexed without are left out.
    pub fn print_value(&self, value: Value, format: &ValueFormat, out: &mut Vec<Value>) {
        match (&self.kind, value) {
            (FieldKind::Points(_), value) => {
                let mut points = Vec::new();
                let mut note = |point| {
                    points.extend(point);
                    Ok(())
                };
                if geo::for_each_point(&value, true, &mut note).is_ok() {
                    out.extend(points.into_iter().map(|GeoPoint { lat, lon }| match format {
                        ValueFormat::WellKnownText => format!("POINT ({lon:?} {lat:?})").into(),
                        _ => json!({"type": "Point", "coordinates": [lon, lat]}),
                    }));
                }
            }
            (_, Value::Array(items)) => {
                items.into_iter().for_each(|item| self.print_value(item, format, out))
            }
            (_, Value::Null) => {
                out.extend(
                    self.null_value
                        .as_ref()
                        .and_then(|text| self.print_scalar(ScalarKind::Null, text, format)),
                );
            }
            (FieldKind::Whole(_) | FieldKind::Vectors(_), value) => out.push(value),
            (_, Value::Object(_)) => {}
            (_, Value::String(text)) => out.extend(self.print_scalar(ScalarKind::String, &text, format)),
            (_, Value::Bool(is_true)) => {
                out.extend(self.print_scalar(ScalarKind::Boolean, &is_true.to_string(), format))
            }
            (_, Value::Number(number)) => out.extend(self.print_number(&number.to_string(), format)),
        }
    }

    /// The value that every document has in it.
    pub fn constant(&self) -> Option<&str> {
        self.constant.as_deref()
    }
}
