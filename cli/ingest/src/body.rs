//! Reading the body of a request from a file, whole.
//!
//! It is decoded as a file of documents is, since the same editors and shells have saved it.

use std::collections::HashSet;
use std::fmt;
use std::io::Read;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use shardwell::MAX_BODY_BYTES;

use crate::error::{Error, Result};
use crate::observer::{Notice, Observer};
use crate::record::quoted;
use crate::{stream, text};

const SAVE_AS_UTF8: &str = "save the file as UTF-8";

/// The text of a file, or of standard input for `-`: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_body(path: &Path, observer: &dyn Observer) -> Result<String> {
    let name = stream::name(path);
    if path.to_string_lossy().trim_start().starts_with('{') && !path.exists() {
        return Err(Error::hinted("--body takes a file, not JSON", "pipe the JSON in, and give --body -"));
    }
    let mut bytes = Vec::new();
    let mut reader = text::decode(&name, stream::open_bytes(path)?, None)?.take(MAX_BODY_BYTES as u64 + 1);
    reader.read_to_end(&mut bytes).map_err(|cause| {
        if text::is_undecodable(&cause) {
            Error::hinted(format!("{name}: {}", text::UNDECODABLE), SAVE_AS_UTF8)
        } else {
            text::explain(&name, cause)
        }
    })?;
    if bytes.len() > MAX_BODY_BYTES {
        return Err(Error::input(format!("{name} is larger than the limit of 100 MiB")));
    }
    let text = String::from_utf8(bytes).map_err(|cause| {
        let valid = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        Error::hinted(format!("{name}, line {line}: {}", text::NOT_UTF8), SAVE_AS_UTF8)
    })?;
    let text = unwrapped(text);
    if text.trim().is_empty() && !stream::is_stdin(path) {
        observer.notice(Notice::warning(format_args!("{name} is empty")));
    }
    shardwell::check_request_size(&text)?;
    // Faults of syntax are left to whoever reads the body, who knows what it should be.
    let fault = serde_json::Deserializer::from_str(&text).into_iter::<DistinctKeys>().find_map(Result::err);
    if let Some(fault) = fault.filter(serde_json::Error::is_data) {
        return Err(Error::hinted(
            format!("{name}: {fault}"),
            "only one of them would count; several clauses go in a list",
        ));
    }
    Ok(text)
}

/// As [`read_body`], for a JSON object. An empty file is an empty object.
pub fn read_object(path: &Path, observer: &dyn Observer) -> Result<Map<String, Value>> {
    let text = read_body(path, observer)?;
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(&text)
        .map_err(|cause| Error::input(format!("{} is not a valid JSON object: {cause}", stream::name(path))))
}

/// As [`read_body`], for the numbers of one vector: a JSON array, or numbers with commas, semicolons or white space
/// between them.
pub fn read_vector(path: &Path, observer: &dyn Observer) -> Result<Vec<f64>> {
    let text = read_body(path, observer)?;
    let number = |word: &str| {
        word.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            let problem = format!("{}: {} is not a number", stream::name(path), quoted(word));
            Error::hinted(problem, "the file holds one vector and nothing else, as in [0.1, -0.7, 0.2]")
        })
    };
    vector_words(&text).map(number).collect()
}

pub(crate) fn vector_words(text: &str) -> impl Iterator<Item = &str> {
    let inside = text.trim().trim_start_matches(['[', '(']).trim_end_matches([']', ')']);
    inside
        .split(|each: char| each.is_whitespace() || each == ',' || each == ';')
        .filter(|word| !word.is_empty())
}

/// elasticdump saves an index's settings as a JSON string that holds their JSON.
fn unwrapped(text: String) -> String {
    serde_json::from_str::<String>(&text).ok().filter(|inner| inner.starts_with('{')).unwrap_or(text)
}

/// Any JSON in which no object has a key twice. `Value` would keep the last, and drop the others in silence.
struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Self;

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some(key) = entries.next_key::<String>()? {
            if let Some(key) = keys.replace(key) {
                return Err(A::Error::custom(format_args!("the key {} is given twice", quoted(&key))));
            }
            entries.next_value::<Self>()?;
        }
        Ok(self)
    }
}
