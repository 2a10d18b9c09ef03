//! The `fields` of a hit: values by field name, from its source or from the columns.

use serde_json::Value;

use super::raw::{self, Member};
use crate::error::{Error, Result};
use crate::json;
use crate::mapping::{Definition, Field, Meaning, ValueFormat, key_prefix, mend_surrogates};
use crate::numbering::DocId;
use crate::query::{ValueOrigin, WantedField, with_column};
use crate::segment::SegmentView;

/// Each repeats a field's values in every hit.
const MOST_FORMATS: usize = 16;

/// The wanted fields that one mapping has.
pub(crate) struct FieldReader<'a> {
    chosen: Vec<Chosen<'a>>,
    /// The keys of flattened fields: each name, the part that has its column, and what its terms begin with.
    keys: Vec<(&'a str, &'a Field, String)>,
}

struct Chosen<'a> {
    /// The name that was asked for, which may be an alias.
    name: &'a str,
    field: &'a Field,
    /// Each as the request spells it, and as it was read.
    formats: Vec<(Option<&'a str>, ValueFormat)>,
    origin: ValueOrigin,
}

impl Chosen<'_> {
    fn follow_with(&mut self, mut later: Self) -> Result<()> {
        if (self.origin, later.origin) != (ValueOrigin::Column, ValueOrigin::Column) {
            *self = later;
            return Ok(());
        }
        later.formats.retain(|(new, _)| self.formats.iter().all(|(known, _)| known != new));
        self.formats.append(&mut later.formats);
        if self.formats.len() > MOST_FORMATS {
            return Err(Error::limit(format!(
                "[docvalue_fields] a field takes at most {MOST_FORMATS} formats"
            )));
        }
        Ok(())
    }
}

impl<'a> FieldReader<'a> {
    /// A name that the mapping lacks has no values. Of several entries for one name the last counts, except that a
    /// column is read once for each format.
    pub fn new(wanted: &'a [WantedField], definition: &'a Definition) -> Result<Self> {
        check_column_count(wanted, definition)?;
        let (mut chosen, mut places) = (Vec::<Chosen>::new(), foldhash::HashMap::default());
        let mut keys: Vec<(&str, _, _)> = Vec::new();
        for WantedField { pattern, format, origin } in wanted {
            let is_pattern = pattern.contains('*');
            if *origin == ValueOrigin::Column
                && let Some((field, key)) = definition.field_with_key(pattern).filter(|_| !is_pattern)
                && let Some(part) = definition.hidden_part(field).filter(|part| part.doc_values)
                && keys.iter().all(|(name, ..)| name != pattern)
            {
                keys.push((pattern.as_str(), part, key_prefix(key)));
            }
            let fields = match is_pattern {
                true => definition.fields_matching(pattern),
                false => definition.field(pattern).into_iter().collect(),
            };
            for field in fields {
                let name: &str = if is_pattern { &field.name } else { pattern };
                let field = match origin {
                    ValueOrigin::Stored if !field.is_stored() => continue,
                    ValueOrigin::Column if matches!(field.meaning(), Meaning::Points) && field.doc_values => {
                        field
                    }
                    ValueOrigin::Column => match with_column(field, definition, "read from a column") {
                        Err(_) if is_pattern => continue,
                        column => column?,
                    },
                    ValueOrigin::Stored | ValueOrigin::Source => field,
                };
                let entry = Chosen {
                    name,
                    field,
                    formats: vec![(format.as_deref(), ValueFormat::new(field, format.as_deref())?)],
                    origin: *origin,
                };
                match *places.entry(name).or_insert(chosen.len()) {
                    place if place < chosen.len() => chosen[place].follow_with(entry)?,
                    _ => chosen.push(entry),
                }
            }
        }
        Ok(Self { chosen, keys })
    }

    pub fn needs_source(&self) -> bool {
        self.chosen.iter().any(|chosen| chosen.origin != ValueOrigin::Column)
    }

    /// The fields in which a document has values. `shown` is the part of its source that the mapping does not hide.
    pub fn read(
        &self,
        view: &SegmentView,
        doc: DocId,
        whole: &str,
        shown: &str,
    ) -> Result<Vec<(String, Vec<Value>)>> {
        let members = |origin, source| match self.chosen.iter().any(|chosen| chosen.origin == origin) {
            true => raw::members(source),
            false => Ok(Vec::new()),
        };
        let (whole, shown) = (members(ValueOrigin::Stored, whole)?, members(ValueOrigin::Source, shown)?);
        let mut fields = Vec::new();
        for Chosen { name, field, formats, origin } in &self.chosen {
            let mut values = Vec::new();
            for (_, format) in formats {
                values.extend(match origin {
                    ValueOrigin::Column => column_values(view, doc, field, format)?,
                    ValueOrigin::Source => source_values(&shown, field, format)?,
                    ValueOrigin::Stored => source_values(&whole, field, format)?,
                });
            }
            if !values.is_empty() {
                fields.push(((*name).to_owned(), values));
            }
        }
        for (name, part, prefix) in &self.keys {
            let terms = column_values(view, doc, part, &ValueFormat::Mapped)?;
            let values: Vec<Value> =
                terms.iter().filter_map(|term| term.as_str()?.strip_prefix(prefix)).map(Into::into).collect();
            fields.extend((!values.is_empty()).then(|| ((*name).to_owned(), values)));
        }
        Ok(fields)
    }
}

/// As in OpenSearch, a pattern counts once for each field that it matches.
fn check_column_count(wanted: &[WantedField], definition: &Definition) -> Result<()> {
    let count = |WantedField { pattern, .. }: &WantedField| match pattern.contains('*') {
        true => definition.fields_matching(pattern).len(),
        false => 1,
    };
    let columns = wanted.iter().filter(|entry| entry.origin == ValueOrigin::Column);
    definition
        .options()
        .limits
        .column_fields
        .check("the number of docvalue_fields", || columns.map(count).sum())
}

/// A document's values in a field's column, ascending.
pub(crate) fn column_values(
    view: &SegmentView,
    doc: DocId,
    field: &Field,
    format: &ValueFormat,
) -> Result<Vec<Value>> {
    if let Some(kind) = field.number_kind() {
        let column = view.numbers(&field.name, kind)?;
        return Ok(column
            .iter()
            .flat_map(|column| column.values(doc))
            .map(|key| field.print_key(key, format))
            .collect());
    }
    let Some((column, terms)) = view.ordinals(&field.name)?.zip(view.dictionary(&field.name)) else {
        return Ok(Vec::new());
    };
    column.values(doc).map(|ordinal| Ok(field.print_term(terms.term(ordinal as u32)?))).collect()
}

fn source_values(document: &[Member], field: &Field, format: &ValueFormat) -> Result<Vec<Value>> {
    if let Some(constant) = field.constant() {
        return Ok(vec![constant.into()]);
    }
    let mut values = Vec::new();
    for value in values_of(document, field)? {
        // A number keeps its spelling, which a keyword shows.
        match value.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            true if !matches!(field.meaning(), Meaning::Features(_)) => {
                values.extend(field.print_number(value, format))
            }
            _ => field.print_value(
                json::parse(&mend_surrogates(value), "a stored value")?,
                format,
                &mut values,
            ),
        }
    }
    Ok(values)
}

/// The JSON at a dotted path of a source, once for each object on the way that has it.
pub fn json_at(source: &str, path: &str) -> Result<Vec<Value>> {
    let mut found = Vec::new();
    raw::whole_values_at(&raw::members(source)?, path, &mut found)?;
    found.into_iter().map(|value| json::parse(&mend_surrogates(value), "a stored value")).collect()
}

/// The JSON at each place of a source that feeds a field.
fn values_of<'a>(document: &[Member<'a>], field: &Field) -> Result<Vec<&'a str>> {
    let mut found = Vec::new();
    for path in std::iter::once(&field.source_path).chain(&field.copied_from) {
        raw::whole_values_at(document, path, &mut found)?;
    }
    Ok(found)
}
