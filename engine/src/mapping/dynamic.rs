//! Dynamic mapping: the type that a first value suggests, and how later values may change it.

use serde_json::{Value, json};

use super::date::DateFormat;
use super::decimal::Decimal;
use super::field::{Field, FieldId, Origin};
use super::scan::{Scalar, ScalarKind};
use super::schema::{self, ObjectId, Schema};
use super::settings::Settings;
use super::types::{FieldKind, Meaning, NumberType};
use super::values::refused_by;
use crate::error::{Error, Result};
use crate::json::brief;

/// An `f64` holds every integer of up to this many digits.
const EXACT_DIGITS: usize = 15;

/// What a number asks of the dynamic field that takes it.
pub(super) enum Change {
    WidenToDouble,
    NeverWiden,
}

/// The mapping of the `keyword` field that guessed text gets.
pub(super) fn keyword_multi_field() -> Value {
    json!({"type": "keyword", "ignore_above": 256})
}

impl Schema {
    pub fn guess_type(&self, value: Scalar<'_>) -> &'static str {
        match value.kind {
            ScalarKind::Boolean => "boolean",
            ScalarKind::Number if value.text.parse::<i64>().is_ok() => "long",
            ScalarKind::Number if value.text.parse::<u64>().is_ok() => "unsigned_long",
            ScalarKind::Number => "double",
            _ if self.date_detection != Some(false) && DateFormat::is_full_iso_date(value.text) => "date",
            _ => "text",
        }
    }

    /// Maps an unmapped key by its first value.
    pub fn add_dynamic(
        &mut self,
        parent: ObjectId,
        key: &str,
        value: Scalar<'_>,
        settings: &Settings,
    ) -> Result<FieldId> {
        let name = self.object(parent).path_of(key);
        schema::check_length(&name)?;
        let type_name = self.guess_type(value);
        let field = Field::read(&name, &json!({"type": type_name}), settings)?;
        let id = self.add_field(parent, key, Field { origin: Origin::Dynamic, ..field })?;
        if type_name == "text" {
            let (name, keyword) = (format!("{name}.keyword"), keyword_multi_field());
            schema::check_length(&name)?;
            self.add_multi_field(id, Field::read(&name, &keyword, settings)?);
        }
        self.check_size(settings.max_fields)?;
        Ok(id)
    }
}

/// What must change before a field takes a value. A declared field truncates and rounds as its type
/// says; one whose type was guessed must do neither.
#[inline]
pub(super) fn change_for(field: &Field, text: &str) -> Result<Option<Change>> {
    let (FieldKind::Numbers(numbers), Origin::Dynamic | Origin::DynamicExact) = (&field.kind, field.origin)
    else {
        return Ok(None);
    };
    let Meaning::Number(number) = numbers.meaning() else { return Ok(None) };
    let is_decimal = text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
    match number {
        NumberType::Double if is_decimal => Ok(None),
        _ if !is_decimal && text.len() <= EXACT_DIGITS => Ok(None),
        _ => unusual_change(field, number, text, is_decimal).map_err(|error| refused_by(field, error)),
    }
}

fn unusual_change(field: &Field, number: NumberType, text: &str, is_decimal: bool) -> Result<Option<Change>> {
    let Some(value) = Decimal::parse(text) else { return Ok(None) };
    let may_widen = number == NumberType::Long && field.origin == Origin::Dynamic;
    let fits_64_bits = (i64::MIN.into()..=u64::MAX.into()).contains(&value.whole);
    if is_decimal || !fits_64_bits {
        return match (may_widen, value.is_whole()) {
            (true, _) => Ok(Some(Change::WidenToDouble)),
            (false, true) => Ok(None),
            (false, false) => Err(Error::document(format!(
                "{} has a fraction, and as a double the field would round the large integers that it holds",
                brief(&text)
            ))),
        };
    }
    // An `f64` prints as the shortest digits that identify it, which is how JavaScript spells large ones.
    let double = value.whole as f64;
    if double as i128 == value.whole || (number == NumberType::Double && double.to_string() == text) {
        return Ok(None);
    }
    match number {
        NumberType::Double => {
            Err(Error::document(format!("{text} has too many digits, and would be rounded")))
        }
        _ => Ok(may_widen.then_some(Change::NeverWiden)),
    }
}
