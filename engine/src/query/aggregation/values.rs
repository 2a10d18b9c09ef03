//! The field that an aggregation reads, and how its values are written in requests and responses.

use std::sync::Arc;

use jiff::tz::TimeZone;
use serde_json::Value;

use super::decimal::Decimal;
use super::geo::Projection;
use super::histogram::Spans;
use crate::codec::number::{NumberKind, from_float, from_signed, to_signed};
use crate::error::{Error, Result};
use crate::geo;
use crate::json::{Object, brief};
use crate::mapping::{DateFormat, Definition, Field, Meaning, Resolution, TermType, time_zone};
use crate::query::sort::{check_not_a_key, column_of, with_column};
use crate::script::Script;

/// The names that `value_type` takes, each with a type of field.
#[rustfmt::skip]
const VALUE_TYPES: &[(&str, &str)] = &[
    ("string", "keyword"), ("byte", "long"), ("short", "long"), ("integer", "long"), ("long", "long"),
    ("unsigned_long", "unsigned_long"), ("float", "double"), ("double", "double"), ("number", "double"),
    ("numeric", "double"), ("date", "date"), ("boolean", "boolean"), ("ip", "ip"),
];

#[derive(Clone, Debug)]
pub(in crate::query) struct SourceRequest {
    /// Empty if a script alone gives the values.
    pub(super) field: String,
    script: Option<Script>,
    missing: Option<String>,
    format: Option<String>,
    pub(super) zone: Option<TimeZone>,
    /// The type to assume if no index has the field.
    value_type: Option<&'static str>,
}

/// What an aggregation needs of its field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// Only how many values a document has.
    Presence,
    /// Only which values are the same.
    Identities,
    Points,
    /// Keywords or numbers.
    Keys,
    Numbers,
    /// Numbers, which are dates if no index has the field.
    Dates,
}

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
    style: Style,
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
enum Style {
    Plain,
    Decimal(Decimal),
    Boolean,
    Points,
    Date(DateFormat, TimeZone),
    Coded(Arc<dyn TermType>),
}

impl SourceRequest {
    pub(super) fn of_field(field: &str) -> Self {
        Self { field: field.into(), script: None, missing: None, format: None, zone: None, value_type: None }
    }

    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let field = match options.get("script") {
            Some(_) => options.string("field")?.unwrap_or_default(),
            None => options.required_string("field")?,
        };
        let variables: &[&str] =
            if field.is_empty() { &["doc", "_score"] } else { &["doc", "_score", "_value"] };
        let script = options.get("script").map(|script| Script::read(script, variables)).transpose()?;
        let mut this = Self { script, ..Self::of_field(field) };
        this.missing = options.scalar("missing")?;
        this.value_type = options.choice("value_type", VALUE_TYPES)?;
        this.read_format(options).map(|()| this)
    }

    /// From an object that holds nothing else.
    pub(super) fn read_alone(name: &str, options: &Value) -> Result<Self> {
        let mut options = Object::new(name, options)?;
        let this = Self::read_with_zone(&mut options)?;
        options.finish(&["exclude"]).map(|()| this)
    }

    pub(super) fn reads_scores(&self) -> bool {
        self.script.as_ref().is_some_and(|script| script.reads("_score"))
    }

    pub(super) fn read_format(&mut self, options: &mut Object) -> Result<()> {
        self.format = options.string("format")?.map(Into::into).or(self.format.take());
        Ok(())
    }

    pub(super) fn of_points(options: &mut Object) -> Result<Self> {
        options.only("script", &[])?;
        let field = options.required_string("field")?;
        let missing = options.get("missing").map(|point| geo::read_point(point, true)).transpose()?;
        Ok(Self {
            missing: missing.map(|point| format!("{},{}", point.lat, point.lon)),
            ..Self::of_field(field)
        })
    }

    pub(super) fn read_with_zone(options: &mut Object) -> Result<Self> {
        let zone = options.string("time_zone")?.map(time_zone).transpose()?;
        Ok(Self { zone, ..Self::read(options)? })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], wanted: Wanted, now: i64) -> Result<ValueSource> {
        match self.field.as_str() {
            // Every document has one id, just as it has one stand-in for a field that nothing maps.
            "_id" if wanted == Wanted::Presence && self.script.is_none() => {
                let (kind, missing) = (Some(NumberKind::Unsigned), Some(Key::Number(0)));
                return Ok(ValueSource {
                    kind,
                    missing,
                    ..ValueSource::plain(vec![self.field.clone(); indexes.len()])
                });
            }
            "_index"
                if matches!(wanted, Wanted::Presence | Wanted::Identities | Wanted::Keys)
                    && self.script.is_none() =>
            {
                let fields = vec![String::new(); indexes.len()];
                return Ok(ValueSource { computed: Some(Computed::Index), ..ValueSource::plain(fields) });
            }
            name @ ("_id" | "_index" | "_routing" | "_seq_no" | "_version") => {
                return Err(Error::unsupported(format!("aggregating the field {name:?} is not supported")));
            }
            _ => {}
        }
        let columns: Vec<_> =
            indexes.iter().map(|index| self.column_in(index, wanted)).collect::<Result<_>>()?;
        let stand_in = self.value_type.map(|name| Field::of_type(&self.field, name)).transpose()?;
        let mut mapped: Vec<&Field> = columns.iter().copied().flatten().collect();
        match (mapped.first(), &stand_in) {
            (None, _) => mapped.extend(&stand_in),
            (Some(field), Some(typed)) if field.number_kind().is_some() != typed.number_kind().is_some() => {
                return Err(Error::argument(format!("the \"value_type\" does not fit the {field}")));
            }
            _ => {}
        }
        let is_in_nanos = |field: &Field| matches!(field.meaning(), Meaning::Date(_, Resolution::Nanos));
        let mut source = ValueSource {
            fields: columns
                .iter()
                .map(|field| field.map_or(&self.field, |field| &field.name).clone())
                .collect(),
            kind: common_kind(&mapped, wanted)?,
            missing: None,
            in_nanos: columns.iter().map(|field| field.is_some_and(is_in_nanos)).collect(),
            projection: None,
            computed: None,
            style: self.style(mapped.first().map(|field| field.meaning()), wanted)?,
        };
        if let Some(script) = self.script.clone() {
            let of_values = !self.field.is_empty();
            if matches!(source.style, Style::Points) {
                return Err(Error::unsupported(
                    "a \"script\" on the values of a geo_point field is not supported",
                ));
            }
            source.kind = source
                .kind
                .map(|kind| if of_values && stand_in.is_none() { NumberKind::Float } else { kind });
            source.computed = Some(Computed::Script { script, of_values });
        }
        if let Some(text) = &self.missing {
            source.set_missing(text, now).map_err(|error| error.within("\"missing\""))?;
        }
        Ok(source)
    }

    /// For a field of ranges of numbers or dates, with the kind of their ends. `None` for any other field.
    pub(super) fn resolve_ranges(
        &self,
        indexes: &[&Definition],
        wanted: Wanted,
    ) -> Result<Option<(ValueSource, NumberKind)>> {
        let fields: Vec<_> = indexes.iter().map(|index| index.field(&self.field)).collect();
        let Some(first) = fields.iter().flatten().next() else { return Ok(None) };
        let Meaning::Ranges(ranges) = first.meaning() else { return Ok(None) };
        let is_alike = |field: &&Field| field.indexed && field.type_name() == first.type_name();
        let Some((ends, kind)) = ranges.ends().filter(|_| fields.iter().flatten().all(is_alike)) else {
            return Ok(None);
        };
        if self.script.is_some() || self.missing.is_some() {
            return Err(Error::unsupported(format!(
                "\"script\" and \"missing\" are not supported for the {first}"
            )));
        }
        let names = fields.iter().map(|field| field.map_or(&self.field, |field| &field.name).clone());
        let style = self.style(Some(ends), wanted)?;
        Ok(Some((
            ValueSource { kind: Some(NumberKind::Float), style, ..ValueSource::plain(names.collect()) },
            kind,
        )))
    }

    /// For the indexed words of a text or keyword field, which need no column.
    pub(super) fn resolve_words(&self, indexes: &[&Definition]) -> Result<ValueSource> {
        let name = |index: &&Definition| match index.field(&self.field) {
            None => check_not_a_key(&self.field, index, "aggregated").map(|()| self.field.clone()),
            Some(field) if field.indexed && (field.is_text() || field.is_keyword()) => Ok(field.name.clone()),
            Some(field) => {
                Err(Error::argument(format!("it needs indexed text or keywords, not the {field}")))
            }
        };
        indexes.iter().map(name).collect::<Result<_>>().map(ValueSource::plain)
    }

    fn column_in<'a>(&self, index: &'a Definition, wanted: Wanted) -> Result<Option<&'a Field>> {
        check_not_a_key(&self.field, index, "aggregated")?;
        let Some(field) = index.field(&self.field) else { return Ok(None) };
        let column = match (field.meaning(), wanted) {
            (Meaning::Points, Wanted::Points | Wanted::Presence | Wanted::Identities) => {
                column_of(field, "aggregated")
            }
            (Meaning::Shapes, Wanted::Points) => {
                Err(Error::unsupported(format!("aggregating the {field} is not supported")))
            }
            (_, Wanted::Points) => {
                Err(Error::argument(format!("it needs a geo_point field, not the {field}")))
            }
            _ => with_column(field, index, "aggregated"),
        };
        column.map(Some)
    }

    fn style(&self, meaning: Option<Meaning>, wanted: Wanted) -> Result<Style> {
        let date = |mapped: DateFormat| {
            let format = self.format.as_deref().map_or(Ok(mapped), DateFormat::requested)?;
            Ok(Style::Date(format, self.zone.clone().unwrap_or(TimeZone::UTC)))
        };
        match (meaning, &self.format) {
            (Some(Meaning::Date(format, _)), _) => date(format.clone()),
            (None, _) | (_, Some(_)) if wanted == Wanted::Dates => date(DateFormat::default()),
            (Some(Meaning::Number(_)), Some(pattern)) => Decimal::parse(pattern).map(Style::Decimal),
            // An unmapped field may be one of dates elsewhere.
            (None, Some(pattern)) if wanted == Wanted::Numbers => {
                Decimal::parse(pattern).map(Style::Decimal).or_else(|_| date(DateFormat::default()))
            }
            (Some(_), Some(_)) => {
                Err(Error::unsupported("the option \"format\" is supported only for dates and numbers"))
            }
            (Some(Meaning::Points), None) => Ok(Style::Points),
            (None, _) if wanted == Wanted::Points => Ok(Style::Points),
            (Some(Meaning::Boolean), None) => Ok(Style::Boolean),
            (Some(Meaning::Coded(coding)), None) => Ok(Style::Coded(coding.clone())),
            _ => Ok(Style::Plain),
        }
    }
}

fn common_kind(fields: &[&Field], wanted: Wanted) -> Result<Option<NumberKind>> {
    let Some(first) = fields.first() else {
        return Ok(match wanted {
            Wanted::Presence | Wanted::Identities | Wanted::Keys => None,
            Wanted::Points => Some(NumberKind::Unsigned),
            Wanted::Numbers => Some(NumberKind::Float),
            Wanted::Dates => Some(NumberKind::Signed),
        });
    };
    let kind = first.number_kind();
    let is_of_points = |field: &Field| matches!(field.meaning(), Meaning::Points);
    let differs = |other: &&&Field| match kind {
        _ if is_of_points(first) != is_of_points(other) => true,
        Some(_) => other.number_kind().is_none(),
        None if matches!(first.meaning(), Meaning::Keyword(_)) => {
            !matches!(other.meaning(), Meaning::Keyword(_))
        }
        None => other.type_name() != first.type_name(),
    };
    if let Some(other) = fields.iter().find(differs) {
        return Err(Error::argument(format!("one index has the {first}, and another the {other}")));
    }
    if kind.is_none() && matches!(wanted, Wanted::Numbers | Wanted::Dates) {
        return Err(Error::argument(format!("it needs numbers or dates, not the {first}")));
    }
    Ok(if fields.iter().all(|other| other.number_kind() == kind) { kind } else { Some(NumberKind::Float) })
}

impl ValueSource {
    /// Of the keywords in a field of each index.
    fn plain(fields: Vec<String>) -> Self {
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

    fn set_missing(&mut self, text: &str, now: i64) -> Result<()> {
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
            _ => (text.parse().ok().filter(|number: &f64| number.is_finite()))
                .ok_or_else(|| Error::argument(format!("{:?} is not a number", brief(&text)))),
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

/// A number as Java prints it, which is how Elasticsearch names ranges and keyed buckets.
pub(crate) fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}
