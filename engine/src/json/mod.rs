//! Strict reading of request JSON: every key is either taken or refused by name.

mod size;

use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::{Map, Value};

pub use self::size::check_request_size;
use crate::error::{Error, Result};

/// The most bytes that a document or a request may have.
pub const MAX_BODY_BYTES: usize = 100 << 20;

/// Parses a request body. `what` names it in errors.
pub(crate) fn parse(text: &str, what: &str) -> Result<Value> {
    check_request_size(text).map_err(|error| error.within(what))?;
    serde_json::from_str(text).map_err(|cause| Error::syntax(format!("{what} is not valid JSON: {cause}")))
}

/// A JSON object whose keys are taken one by one; [`Object::finish`] refuses the rest.
pub(crate) struct Object<'a> {
    name: &'a str,
    entries: &'a Map<String, Value>,
    asked: Vec<&'a str>,
}

impl<'a> Object<'a> {
    pub fn new(name: &'a str, value: &'a Value) -> Result<Self> {
        Ok(Self { name, entries: entries(name, value)?, asked: Vec::new() })
    }

    /// The value under `key`; `null` counts as absent.
    pub fn get(&mut self, key: &'static str) -> Option<&'a Value> {
        self.asked.push(key);
        self.entries.get(key).filter(|value| !value.is_null())
    }

    pub fn required(&mut self, key: &'static str) -> Result<&'a Value> {
        self.get(key).ok_or_else(|| self.lacks(key))
    }

    /// What `read`, such as [`Self::count`], makes of a key that must be there.
    pub fn required_as<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&mut Self, &'static str) -> Result<Option<T>>,
    ) -> Result<T> {
        read(self, key)?.ok_or_else(|| self.lacks(key))
    }

    fn lacks(&self, key: &str) -> Error {
        let is_near = |given: &&String| given.len() <= 4 * key.len() && strsim::osa_distance(given, key) <= 2;
        let error = Error::syntax(format!("[{}] needs {key:?}", self.name));
        match self.entries.keys().find(is_near) {
            Some(given) if given != key => error.with_hint(format!("did you mean {key:?} for {given:?}?")),
            _ => error,
        }
    }

    /// The key to read for an option that has two names. An object may use only one of them.
    pub fn spelling(&mut self, usual: &'static str, other: &'static str) -> Result<&'static str> {
        match (self.get(usual), self.get(other)) {
            (Some(_), Some(_)) => {
                Err(Error::syntax(format!("[{}] takes {usual:?} or {other:?}, not both", self.name)))
            }
            (None, Some(_)) => Ok(other),
            (_, None) => Ok(usual),
        }
    }

    /// The value under `key` as `convert` reads it; `expected` describes what it accepts.
    pub fn read<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        let wrong =
            || Error::syntax(format!("[{}] {key:?} must be {expected}, not {}", self.name, brief(value)));
        convert(value).map(Some).ok_or_else(wrong)
    }

    pub fn string(&mut self, key: &'static str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Value::as_str)
    }

    pub fn required_string(&mut self, key: &'static str) -> Result<&'a str> {
        self.required_as(key, Self::string)
    }

    /// One string or a list of them.
    pub fn strings(&mut self, key: &'static str) -> Result<Option<Vec<&'a str>>> {
        self.read(key, "a string or a list of strings", |value| {
            one_or_many(value).iter().map(Value::as_str).collect()
        })
    }

    pub fn boolean(&mut self, key: &'static str) -> Result<Option<bool>> {
        self.read(key, "true or false", |value| value.as_bool().or_else(|| value.as_str()?.parse().ok()))
    }

    /// A whole number of zero or more, also in quotes, as saved settings have it.
    pub fn count<T: TryFrom<u64>>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.read(key, "a whole number, zero or more", |value| {
            value.as_u64().or_else(|| value.as_str()?.parse().ok())?.try_into().ok()
        })
    }

    /// A count that cannot be 0.
    pub fn positive(&mut self, key: &'static str) -> Result<Option<usize>> {
        match self.count(key)? {
            Some(0) => Err(Error::argument(format!("{key:?} must be at least 1"))),
            count => Ok(count),
        }
    }

    pub fn number(&mut self, key: &'static str) -> Result<Option<f64>> {
        self.read(key, "a number", number)
    }

    /// The one entry whose key names a field: it has not been asked for, and is not among the options still to come.
    pub fn field_among(&mut self, later: &[&str]) -> Result<(&'a str, &'a Value)> {
        let is_option = |key: &str| self.asked.contains(&key) || later.contains(&key);
        let mut fields = self.entries.iter().filter(|(key, _)| !is_option(key));
        match (fields.next(), fields.next()) {
            (Some((field, value)), None) => {
                self.asked.push(field);
                Ok((field, value))
            }
            (Some((first, _)), Some((second, _))) => {
                let (name, first, second) = (self.name, brief(first), brief(second));
                Err(Error::syntax(format!("[{name}] takes one field, but has {first:?} and {second:?}")))
            }
            (None, _) => Err(Error::syntax(format!("[{}] needs a field", self.name))),
        }
    }

    /// Refuses any key that was not asked for. `unsupported` lists those that Elasticsearch has here.
    pub fn finish(self, unsupported: &[&str]) -> Result<()> {
        self.finish_except(&[], unsupported)
    }

    /// The keys that were not asked for.
    pub fn left_over(&self) -> impl Iterator<Item = &'a str> {
        self.entries.keys().map(String::as_str).filter(|key| !self.was_asked_for(key))
    }

    pub fn was_asked_for(&self, key: &str) -> bool {
        self.asked.contains(&key)
    }

    /// [`Self::finish`], which lets the `excused` keys pass. The caller must tell of them.
    pub fn finish_except(self, excused: &[&str], unsupported: &[&str]) -> Result<()> {
        match self.left_over().find(|key| !excused.contains(key)) {
            None => Ok(()),
            Some(key) => {
                Err(unknown("key", key, &self.asked, unsupported).within(format!("[{}]", self.name)))
            }
        }
    }
}

/// The error for a name that is not in `known`: either Elasticsearch's and not implemented, or a slip.
pub(crate) fn unknown(what: &str, name: &str, known: &[&str], unsupported: &[&str]) -> Error {
    if unsupported.contains(&name) {
        Error::unsupported(format!("the {what} {name:?} is not supported"))
    } else {
        Error::syntax(format!("unknown {what} {name:?}")).suggesting(name, known.iter().copied())
    }
}

/// The entries of an object whose keys the user chooses, such as field names.
pub(crate) fn entries<'a>(name: &str, value: &'a Value) -> Result<&'a Map<String, Value>> {
    value
        .as_object()
        .ok_or_else(|| Error::syntax(format!("[{name}] must be an object, not {}", brief(value))))
}

/// Elasticsearch takes a single value wherever it takes a list.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A finite number, also in quotes.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| finite(value.as_str()?))
}

/// The number that a text spells, unless that is an infinity or NaN, which JSON does not have.
pub(crate) fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// How many levels of objects and arrays a value has.
pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A value, shortened to fit in a message.
pub(crate) fn brief(value: &impl ToString) -> String {
    const SHOWN_CHARS: usize = 60;
    let text = value.to_string();
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Writes an entry of a reply, if it has a value.
pub(crate) fn optional<M: SerializeMap>(
    map: &mut M,
    key: &str,
    value: Option<impl Serialize>,
) -> Result<(), M::Error> {
    value.map_or(Ok(()), |value| map.serialize_entry(key, &value))
}
