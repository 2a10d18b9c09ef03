//! Dynamic mapping: the mapping that a template or a first value gives a new key, and how later values may change it.

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::date::DateFormat;
use super::decimal::Decimal;
use super::field::{Declared, Field, Origin};
use super::properties::{Overlap, describes_object};
use super::scan::{Scalar, ScalarKind};
use super::schema::{self, ObjectId, Schema};
use super::settings::Settings;
use super::survey::Survey;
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
pub(crate) fn keyword_multi_field() -> Value {
    json!({"type": "keyword", "ignore_above": 256})
}

/// The type that a first value suggests.
#[derive(Clone, Copy)]
pub(super) struct Guess<'a> {
    pub type_name: &'static str,
    /// The one of `dynamic_date_formats` that it is written in.
    pub format: Option<&'a str>,
}

impl Guess<'_> {
    pub const OBJECT: Self = Self::of("object");

    const fn of(type_name: &'static str) -> Self {
        Self { type_name, format: None }
    }

    pub fn mapping(self) -> Value {
        match self.format {
            Some(format) => json!({"type": self.type_name, "format": format}),
            None => json!({"type": self.type_name}),
        }
    }
}

/// What a new key holds first.
#[derive(Clone, Copy)]
pub(super) enum First<'a> {
    Scalar(Scalar<'a>),
    Object,
}

enum NewMapping {
    Templated(Value),
    Guessed(Value),
    Object,
}

impl Schema {
    pub fn guess(&self, value: Scalar<'_>) -> Guess<'_> {
        let is_number = || Decimal::parse(value.text).is_some();
        match value.kind {
            ScalarKind::Boolean => Guess::of("boolean"),
            ScalarKind::Number => Guess::of(number_type(value.text)),
            _ if self.root.numeric_detection == Some(true) && is_number() => {
                Guess::of(number_type(value.text))
            }
            _ if self.root.date_detection == Some(false) || is_number() => Guess::of("text"),
            _ => self.guess_date(value.text).unwrap_or(Guess::of("text")),
        }
    }

    fn guess_date(&self, text: &str) -> Option<Guess<'_>> {
        let Some(formats) = &self.root.date_formats else {
            return DateFormat::is_full_iso_date(text).then_some(Guess::of("date"));
        };
        let (format, _) =
            formats.iter().find(|(_, format)| format.parse(text, &TimeZone::UTC, false).is_ok())?;
        Some(Guess { type_name: "date", format: Some(format) })
    }

    /// The mapping that a template gives to a key of an object.
    pub fn templated(&self, parent: ObjectId, key: &str, guess: Guess) -> Option<Value> {
        let mut mapping =
            self.root.templates()?.mapping_for(&self.object(parent).path_of(key), guess.type_name)?;
        let is_date = mapping["type"] == "date" || mapping["type"] == "date_nanos";
        if let Some(format) = guess.format.filter(|_| is_date && mapping.get("format").is_none()) {
            mapping["format"] = format.into();
        }
        Some(mapping)
    }

    /// What the first name of an unmapped key would become. If more names follow, it is an object.
    fn first_name<'k>(&self, parent: ObjectId, key: &'k str, first: First) -> (&'k str, NewMapping) {
        let outer = key.split_once('.').map(|(outer, _)| outer);
        let guess = match (outer, first) {
            (None, First::Scalar(value)) => Some(self.guess(value)),
            _ => None,
        };
        let name = outer.unwrap_or(key);
        let templated = self.templated(parent, name, guess.unwrap_or(Guess::OBJECT));
        let mapping = match templated.filter(|mapping| outer.is_none() || describes_object(mapping)) {
            Some(mapping) => NewMapping::Templated(mapping),
            None => guess.map_or(NewMapping::Object, |guess| NewMapping::Guessed(guess.mapping())),
        };
        (name, mapping)
    }

    /// Whether a template would map the first name of an unmapped key.
    pub fn has_template(&self, parent: ObjectId, key: &str, first: First) -> bool {
        matches!(self.first_name(parent, key, first), (_, NewMapping::Templated(_)))
    }

    /// Maps the first name of an unmapped key.
    pub fn add_dynamic(
        &mut self,
        parent: ObjectId,
        key: &str,
        first: First,
        settings: &Settings,
        survey: Option<&Survey>,
    ) -> Result<()> {
        self.check_name(parent, key)?;
        match self.first_name(parent, key, first) {
            (key, NewMapping::Templated(mapping)) => {
                let known = self.fields.len();
                self.declare(parent, key, &mapping, settings, Overlap::MustAgree)?;
                self.fields[known..].iter_mut().for_each(|field| field.is_templated = true);
            }
            (key, NewMapping::Object) => _ = self.add_object(parent, key)?,
            (key, NewMapping::Guessed(mapping)) => {
                self.add_guessed(parent, key, &Survey::analyzed(survey, mapping), settings)?
            }
        }
        self.check_size(settings.max_fields)
    }

    fn add_guessed(
        &mut self,
        parent: ObjectId,
        key: &str,
        mapping: &Value,
        settings: &Settings,
    ) -> Result<()> {
        let name = self.object(parent).path_of(key);
        let mut declared = Declared::read(&name, mapping, settings)?;
        declared.field.origin = Origin::Dynamic;
        let id = self.add_field(parent, key, declared)?;
        if self.field(id).is_text() {
            let name = format!("{name}.keyword");
            schema::check_length(&name)?;
            self.add_multi_field(id, Declared::read(&name, &keyword_multi_field(), settings)?)?;
        }
        Ok(())
    }
}

fn number_type(text: &str) -> &'static str {
    match text {
        _ if text.parse::<i64>().is_ok() => "long",
        _ if text.parse::<u64>().is_ok() => "unsigned_long",
        _ => "double",
    }
}

/// What must change before a field takes a value. A declared field truncates and rounds as its type
/// says; one whose type was guessed must do neither.
#[inline(always)]
pub(super) fn change_for(field: &Field, text: &str) -> Result<Option<Change>> {
    let (FieldKind::Numbers(numbers), Origin::Dynamic | Origin::DynamicExact) = (&field.kind, field.origin)
    else {
        return Ok(None);
    };
    let is_decimal = || text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
    if text.len() <= EXACT_DIGITS && !is_decimal() {
        return Ok(None);
    }
    match numbers.meaning() {
        Meaning::Number(NumberType::Double) if is_decimal() => Ok(None),
        Meaning::Number(number) => {
            unusual_change(field, number, text, is_decimal()).map_err(|error| refused_by(field, error))
        }
        _ => Ok(None),
    }
}

#[cold]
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
