//! Documents as the rows of a table: a column for each leaf, under its dotted name.

use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use wildmatch::WildMatchPattern;

use crate::error::{Error, Result};

/// The width of an Excel sheet, less `_id` and `_routing`.
const MAX_FIELDS: usize = 16_382;

/// A document's leaves under their dotted names, each value in JSON.
type Leaves<'a> = Vec<(String, &'a str)>;

/// One value of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    /// None.
    Empty,
    /// A string, without quotes or escapes.
    Text(String),
    /// A number, a boolean or an array, as JSON spells it.
    Json(String),
}

#[derive(Default)]
pub(super) struct Columns {
    pub has_routing: bool,
    names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Columns {
    /// A new field goes before the next field of its document, so a gap in the first row moves no column.
    pub fn add(&mut self, leaves: &Leaves<'_>) -> Result<()> {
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
    pub fn arrange(&mut self, fields: &[String]) {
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

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn header(&self) -> impl Iterator<Item = &str> {
        let keys = ["_id"].into_iter().chain(self.has_routing.then_some("_routing"));
        keys.chain(self.names())
    }

    pub fn row(&self, leaves: &Leaves<'_>) -> impl Iterator<Item = Cell> {
        // `{"a.b": 1, "a": {"b": 2}}` has two values for one column.
        let mut values = vec![Vec::new(); self.names.len()];
        for (name, value) in leaves {
            values[self.positions[name]].push(*value);
        }
        values.into_iter().map(|values| match values[..] {
            [] | ["null"] => Cell::Empty,
            [json]
                if json.starts_with('"')
                    && let Ok(text) = serde_json::from_str(json) =>
            {
                Cell::Text(text)
            }
            [json] => Cell::Json(json.to_owned()),
            _ => Cell::Json(format!("[{}]", values.join(","))),
        })
    }
}

pub(super) fn leaves(source: &str) -> Result<Leaves<'_>> {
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
