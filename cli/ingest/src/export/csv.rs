//! Documents as a table that a spreadsheet opens rightly: UTF-8 with a mark, CRLF, and no live formulas.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::io::Write;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use shardwell::mend_surrogates;
use wildmatch::WildMatchPattern;

use super::document::Exported;
use crate::error::{Error, ErrorKind, Result};

/// The width of an Excel sheet, less `_id` and `_routing`.
const MAX_FIELDS: usize = 16_382;

/// A spreadsheet runs a cell that begins with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A document's leaves under their dotted names, each value in JSON.
type Leaves<'a> = Vec<(String, &'a str)>;

/// Writes the table. `documents` is called twice, since the header must name the last document's fields too.
/// The columns follow the order of `fields`, which are names or patterns as `_source` takes them.
pub fn write<I, E>(
    out: &mut dyn Write,
    fields: &[String],
    documents: impl Fn() -> Result<I, E>,
) -> Result<(), E>
where
    I: Iterator<Item = Result<Exported, E>>,
    E: From<Error>,
{
    let mut columns = Columns::default();
    for document in documents()? {
        let document = document?;
        columns.has_routing |= document.routing.is_some();
        columns.add(&leaves(&mend_surrogates(&document.source))?)?;
    }
    columns.arrange(fields);

    // Without the mark, Excel takes the file for the system's legacy encoding.
    out.write_all("\u{feff}".as_bytes()).map_err(Error::from)?;
    let mut table = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
    table.write_record(columns.header()).map_err(failed)?;
    for document in documents()? {
        let document = document?;
        table.write_field(guard(&document.id).as_bytes()).map_err(failed)?;
        if columns.has_routing {
            let key = document.routing.as_deref().unwrap_or_default();
            table.write_field(guard(key).as_bytes()).map_err(failed)?;
        }
        table.write_record(columns.row(&leaves(&mend_surrogates(&document.source))?)).map_err(failed)?;
    }
    Ok(table.flush().map_err(Error::from)?)
}

pub(super) fn failed(cause: csv::Error) -> Error {
    Error::new(ErrorKind::Io, cause)
}

/// Puts an apostrophe before text that would be run, or be read back as an array. So that [`unguard`] is
/// exact, text that only an apostrophe keeps from that gets another.
fn guard(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

/// The text of a cell that [`write`] wrote.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ', '\n']).starts_with(FORMULA_STARTS)
        || is_json(text.trim_start_matches('\''))
}

/// Whether a cell is what [`write`] makes of an array or an empty object.
pub fn is_json(cell: &str) -> bool {
    let is_empty_object = || cell.strip_prefix('{').is_some_and(|rest| rest.trim_start() == "}");
    cell.starts_with('[') && serde_json::from_str::<IgnoredAny>(cell).is_ok() || is_empty_object()
}

#[derive(Default)]
struct Columns {
    has_routing: bool,
    names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Columns {
    /// A new field goes before the next field of its document, so a gap in the first row moves no column.
    fn add(&mut self, leaves: &Leaves<'_>) -> Result<()> {
        let mut new = Vec::new();
        for (name, _) in leaves {
            if !self.positions.contains_key(name) {
                new.push(name);
            } else if !new.is_empty() {
                self.insert(self.positions[name], std::mem::take(&mut new))?;
            }
        }
        self.insert(self.names.len(), new)
    }

    fn insert(&mut self, at: usize, mut names: Vec<&String>) -> Result<()> {
        names.retain(|&name| self.positions.insert(name.clone(), at).is_none());
        if self.positions.len() > MAX_FIELDS {
            let message =
                format!("the documents have more than the {MAX_FIELDS} fields that a sheet can hold");
            return Err(Error::hinted(message, "choose some with --fields"));
        }
        self.names.splice(at..at, names.into_iter().cloned());
        self.renumber(at);
        Ok(())
    }

    /// Sorts the columns by the first of `fields` that names each, an object around it or a field inside it.
    fn arrange(&mut self, fields: &[String]) {
        // Only `*` is special in field names; NUL takes the place of the one-character wildcard.
        let pattern = |text: &str| WildMatchPattern::<'*', '\0'>::new(text);
        let patterns: Vec<_> =
            fields.iter().map(|field| [pattern(field), pattern(&format!("{field}.*"))]).collect();
        self.names.sort_by_cached_key(|name| {
            let is_inside =
                |field: &String| field.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
            let named =
                patterns.iter().position(|patterns| patterns.iter().any(|pattern| pattern.matches(name)));
            named.or_else(|| fields.iter().position(is_inside)).unwrap_or(fields.len())
        });
        self.renumber(0);
    }

    fn renumber(&mut self, from: usize) {
        for (at, name) in self.names.iter().enumerate().skip(from) {
            if let Some(position) = self.positions.get_mut(name) {
                *position = at;
            }
        }
    }

    fn header(&self) -> impl Iterator<Item = String> {
        let keys = ["_id"].into_iter().chain(self.has_routing.then_some("_routing"));
        keys.chain(self.names.iter().map(String::as_str)).map(|name| guard(name).into_owned())
    }

    fn row(&self, leaves: &Leaves<'_>) -> impl Iterator<Item = String> {
        // `{"a.b": 1, "a": {"b": 2}}` has two values for one column.
        let mut values = vec![Vec::new(); self.names.len()];
        for (name, value) in leaves {
            values[self.positions[name]].push(*value);
        }
        values.into_iter().map(|values| match values[..] {
            [] | ["null"] => String::new(),
            [text] if text.starts_with('"') => serde_json::from_str(text)
                .map_or_else(|_| text.to_owned(), |text: String| guard(&text).into_owned()),
            [json] => json.to_owned(),
            _ => format!("[{}]", values.join(",")),
        })
    }
}

fn leaves(source: &str) -> Result<Leaves<'_>> {
    let mut leaves = Vec::new();
    Flatten { prefix: "", leaves: &mut leaves }.read(source).map_err(Error::input)?;
    Ok(leaves)
}

/// Walks one object. The index refuses deep nesting, which bounds the recursion.
struct Flatten<'a, 'source> {
    prefix: &'a str,
    leaves: &'a mut Leaves<'source>,
}

impl<'source> Flatten<'_, 'source> {
    fn read(self, object: &'source str) -> serde_json::Result<()> {
        serde_json::Deserializer::from_str(object).deserialize_map(self)
    }
}

impl<'source> Visitor<'source> for Flatten<'_, 'source> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'source>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((key, value)) = object.next_entry::<String, &RawValue>()? {
            let (name, value) = (format!("{}{key}", self.prefix), value.get());
            if value.strip_prefix('{').is_some_and(|members| members.trim_start() != "}") {
                let inner = Flatten { prefix: &format!("{name}."), leaves: self.leaves };
                inner.read(value).map_err(serde::de::Error::custom)?;
            } else {
                self.leaves.push((name, value));
            }
        }
        Ok(())
    }
}
