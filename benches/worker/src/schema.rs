//! Which fields of a document the engines index, and how to read them.

use std::ops::Range;

use anyhow::{Result, bail};
use jiter::{Jiter, NumberInt, Peek};
use serde::{Deserialize, Serialize};

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Schema {
    pub id: String,
    /// Never empty: queries search the first.
    pub texts: Vec<String>,
    pub keywords: Vec<String>,
    pub integers: Vec<String>,
}

/// One value of a document, with its field's place in the schema's list of that kind.
pub enum Field<'a> {
    Id(&'a str),
    Text(usize, &'a str),
    Keyword(usize, &'a str),
    Integer(usize, i64),
}

impl Schema {
    pub fn searched(&self) -> &str {
        &self.texts[0]
    }

    /// Visits the indexed values of one JSON document, without building a tree.
    pub fn read(&self, line: &str, mut visit: impl FnMut(Field<'_>)) -> Result<()> {
        let mut json = Jiter::new(line.as_bytes());
        let mut key = json.next_object()?;
        while let Some(name) = key {
            let place = |names: &[String]| names.iter().position(|known| known == name);
            let (is_id, text) = (name == self.id, place(&self.texts));
            let (keyword, integer) = (place(&self.keywords), place(&self.integers));
            match (json.peek()?, text.or(keyword), integer) {
                (Peek::Null, ..) => json.next_skip()?,
                (Peek::String, _, None) => {
                    let value = json.known_str()?;
                    let id = is_id.then_some(Field::Id(value));
                    let text = text.map(|n| Field::Text(n, value));
                    let keyword = keyword.map(|n| Field::Keyword(n, value));
                    [id, text, keyword].into_iter().flatten().for_each(&mut visit);
                }
                (peek, None, _) if is_id || integer.is_some() => {
                    let Ok(NumberInt::Int(value)) = json.known_int(peek) else {
                        let name = integer.map_or(&self.id, |n| &self.integers[n]);
                        bail!("field \"{name}\" is not an integer");
                    };
                    if is_id {
                        visit(Field::Id(&value.to_string()));
                    }
                    integer.into_iter().for_each(|n| visit(Field::Integer(n, value)));
                }
                (_, Some(n), _) => {
                    let names = if text.is_some() { &self.texts } else { &self.keywords };
                    bail!("field \"{}\" is not a single string", names[n]);
                }
                _ => json.next_skip()?,
            }
            key = json.next_key()?;
        }
        Ok(json.finish()?)
    }

    /// Where the JSON value of the id is in a document.
    pub fn id_span(&self, line: &str) -> Result<Range<usize>> {
        let mut json = Jiter::new(line.as_bytes());
        let mut key = json.next_object()?;
        while let Some(is_id) = key.map(|name| name == self.id) {
            let (value, start) = (json.peek()?, json.current_index());
            json.known_skip(value)?;
            if is_id {
                return Ok(start..json.current_index());
            }
            key = json.next_key()?;
        }
        bail!("the document has no field \"{}\"", self.id)
    }

    pub fn id_of(&self, line: &str) -> Result<Option<String>> {
        let mut id = None;
        self.read(line, |field| {
            if let Field::Id(value) = field {
                id = Some(value.to_owned());
            }
        })?;
        Ok(id)
    }
}
