//! What a route is given: the parts of the path, the URL parameters and the body.
//!
//! All of it borrows from the connection's buffers. Parameters stay text until a route asks for one by its type.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::attendant::Attendant;
use crate::error::{Error, Exception, Result};

pub struct Request<'a> {
    /// The decoded parts of the path, by their names in the route.
    pub path: Vec<(&'a str, &'a str)>,
    pub params: &'a Params<'a>,
    /// Empty if there is none.
    pub body: &'a str,
    /// The `Host` header: the address by which the client reached the server.
    pub host: Option<&'a str>,
    pub started: Instant,
    /// Whether other requests already have every core at work.
    pub is_crowded: bool,
    pub attendant: &'a Arc<Attendant>,
}

impl<'a> Request<'a> {
    pub fn part(&self, name: &str) -> Option<&'a str> {
        self.path.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    /// The index, list or pattern in the path. Without one, it is all indexes.
    pub fn index(&self) -> &'a str {
        self.part("index").unwrap_or("_all")
    }

    pub fn required_body(&self) -> Result<&'a str> {
        match self.body {
            "" => Err(Error::new(Exception::BodyMissing, "request body is required")),
            body => Ok(body),
        }
    }

    /// The body as a `T`. No body is an empty object.
    pub fn json<T: Deserialize<'a>>(&self) -> Result<T> {
        read_object(self.body)
    }

    pub fn has_filter_path(&self) -> bool {
        self.params.list("filter_path").next().is_some()
    }

    pub fn took(&self) -> u64 {
        self.started.elapsed().as_millis() as u64
    }
}

/// Reads a JSON object. A derived `Deserialize` would also fill its fields from a list.
pub fn read_object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    shardwell::check_request_size(text)?;
    match text.trim_ascii_start() {
        "" => Ok(serde_json::from_str("{}")?),
        start if start.starts_with('{') => Ok(serde_json::from_str(text)?),
        _ => Err(Error::parsing("the body must be a JSON object")),
    }
}

#[derive(Default)]
pub struct Params<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Params<'a> {
    pub fn parse(query: &'a str) -> Result<Self> {
        // The form decoder would put U+FFFD into a routing key without a word.
        percent_encoding::percent_decode_str(query)
            .decode_utf8()
            .map_err(|_| Error::argument("the URL's parameters are not UTF-8"))?;
        Ok(Self(form_urlencoded::parse(query.as_bytes()).collect()))
    }

    /// From an object whose keys stand for URL parameters, as in `_msearch`.
    pub fn from_json(entries: serde_json::Map<String, Value>) -> Self {
        fn text(value: Value) -> String {
            match value {
                Value::String(text) => text,
                Value::Array(items) => items.into_iter().map(text).collect::<Vec<_>>().join(","),
                other => other.to_string(),
            }
        }
        let given = entries.into_iter().filter(|(_, value)| !value.is_null());
        Self(given.map(|(key, value)| (key.into(), text(value).into())).collect())
    }

    /// Adds those of `defaults` that are not given here.
    pub fn or(self, defaults: &Params<'a>) -> Self {
        Self(defaults.0.iter().cloned().chain(self.0).collect())
    }

    /// Refuses any parameter that is in none of the lists.
    pub fn allow_only<'k>(&self, known: impl Iterator<Item = &'k str> + Clone, place: &str) -> Result<()> {
        let Some((name, _)) = self.0.iter().find(|(name, _)| !known.clone().any(|known| known == name))
        else {
            return Ok(());
        };
        let meant = shardwell::closest_name(name, known).map(|meant| format!(" -> did you mean [{meant}]?"));
        Err(Error::argument(format_args!(
            "request [{place}] contains unrecognized parameter: [{name}]{}",
            meant.unwrap_or_default()
        )))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The last value given, as in Elasticsearch.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// The items of a comma-separated value.
    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split(',').filter(|item| !item.is_empty())
    }

    /// A parameter with no value is true.
    pub fn boolean(&self, name: &str) -> Result<Option<bool>> {
        self.read(
            name,
            "true or false",
            |value| if value.is_empty() { Some(true) } else { value.parse().ok() },
        )
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.boolean(name)?.unwrap_or(false))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.read(name, "a whole number in range", |value| value.parse().ok())
    }

    pub fn duration(&self, name: &str) -> Result<Option<Duration>> {
        self.read(name, "a length of time such as 30s", |value| shardwell::parse_duration(value).ok())
    }

    /// The value, which must be one of `choices`. Any other is unknown or not implemented.
    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Result<Option<&'static str>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let chosen = choices.iter().copied().find(|choice| *choice == value);
        chosen.map(Some).ok_or_else(|| wrong_value(name, &format!("one of {choices:?}"), value))
    }

    fn read<T>(&self, name: &str, expected: &str, convert: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        self.get(name)
            .map(|value| convert(value).ok_or_else(|| wrong_value(name, expected, value)))
            .transpose()
    }
}

fn wrong_value(name: &str, expected: &str, value: &str) -> Error {
    Error::argument(format_args!("the parameter [{name}] must be {expected}, not [{value}]"))
}

/// Elasticsearch takes a single name wherever it takes a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Names {
    /// As a URL would have them.
    pub fn joined(&self) -> String {
        self.as_slice().join(",")
    }

    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

/// A string, or a number as it is spelt: clients send ids and routing keys as either.
pub struct Scalar<'a>(pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(deserializer)?.get();
        match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Ok(Self(plain.into())),
            Some(_) => serde_json::from_str(text).map(Self).map_err(de::Error::custom),
            None if text.starts_with(['{', '[']) || text == "null" => {
                Err(de::Error::custom("expected a string or a number"))
            }
            None => Ok(Self(text.into())),
        }
    }
}
