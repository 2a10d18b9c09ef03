//! The field or script that an aggregation names, and what that is in each index.

use jiff::tz::TimeZone;
use serde_json::Value;

use super::decimal::Decimal;
use super::values::{Computed, Key, Style, ValueSource};
use crate::codec::number::NumberKind;
use crate::error::{Error, Result};
use crate::geo;
use crate::json::Object;
use crate::mapping::{DateFormat, Definition, Field, Meaning, Resolution, time_zone};
use crate::query::columns::{check_not_a_key, column_of, with_column};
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
    pub(super) format: Option<String>,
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
