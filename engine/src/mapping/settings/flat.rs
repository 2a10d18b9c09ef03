//! Settings by their dotted names, from and to the nested objects that may spell them.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::json::{self, brief};
use crate::mapping::names::within;

/// What a cluster notes about its own copy of an index. A saved reply has these; they are dropped.
const BOOKKEEPING: &[&str] = &[
    "creation_date",
    "creation_date_string",
    "history.uuid",
    "provided_name",
    "resize",
    "routing.allocation.initial_recovery",
    "uuid",
    "verified_before_close",
    "version",
];

/// Features that are refused, each with the value that turns it off. That value is dropped.
const OFF: &[(&str, &str)] = &[
    ("append_only.enabled", "false"),
    ("blocks.search_only", "false"),
    ("default_pipeline", "_none"),
    ("derived_source.enabled", "false"),
    ("final_pipeline", "_none"),
    ("mapping.total_fields.ignore_dynamic_beyond_limit", "false"),
    ("mode", "standard"),
    ("query.parse.allow_unmapped_fields", "true"),
    ("search.default_pipeline", "_none"),
];

/// No setting has a name of more parts, and each part is a level of recursion.
const MAX_NAME_PARTS: usize = 16;

/// Settings by dotted name, without `index.`; a value is a string or a list of them.
pub(super) type Flat = Map<String, Value>;

/// Whether a name is one of `groups`, or under one.
pub(super) fn is_in(groups: &[&str], name: &str) -> bool {
    groups.iter().any(|group| within(name, group).is_some())
}

/// The analyzer, filter or similarity that a setting is a part of; any other setting is its own.
pub(super) fn definition_of(name: &str) -> &str {
    let parts = match name.split_once('.') {
        Some(("analysis", _)) => 3,
        Some(("similarity", _)) => 2,
        _ => return name,
    };
    name.match_indices('.').nth(parts - 1).map_or(name, |(end, _)| &name[..end])
}

pub(crate) fn flatten(settings: &Value) -> Result<Flat> {
    let mut flat = Flat::new();
    for (name, value) in json::entries("settings", settings)? {
        flatten_into(&mut flat, name, value)?;
    }
    Ok(flat)
}

fn flatten_into(flat: &mut Flat, path: &str, value: &Value) -> Result<()> {
    /// Every setting under a name repeats it, so a long one multiplies the size of a request.
    const MAX_NAME_BYTES: usize = 512;
    let name = path.strip_prefix("index.").unwrap_or(path);
    if name.len() > MAX_NAME_BYTES || name.split('.').count() > MAX_NAME_PARTS {
        return Err(Error::limit(format!("the name of the setting {} is too long", brief(&name))));
    }
    let text = |value: &Value| match value {
        Value::String(_) => Ok(value.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string().into()),
        _ => Err(Error::mapping(format!("the setting index.{name} cannot hold {}", brief(value)))),
    };
    let value = match value {
        Value::Object(entries) => {
            return entries
                .iter()
                .try_for_each(|(key, value)| flatten_into(flat, &format!("{path}.{key}"), value));
        }
        Value::Array(items) => items.iter().map(text).collect::<Result<_>>()?,
        Value::Null => Value::Null,
        _ => text(value)?,
    };
    let is_off = OFF.iter().any(|&(feature, off)| value == off && is_in(&[feature], name));
    if is_off || is_in(BOOKKEEPING, name) {
        return Ok(());
    }
    match flat.insert(name.to_owned(), value.clone()) {
        Some(earlier) if earlier != value => {
            Err(Error::mapping(format!("the setting index.{name} is given twice")))
        }
        _ => Ok(()),
    }
}

/// Flat settings in Elasticsearch's shape: `{"index": {…}}`, or nothing if there are none.
pub(crate) fn nest(flat: Flat) -> Value {
    let mut nested = Map::new();
    flat.into_iter().for_each(|(name, value)| insert_nested(&mut nested, &format!("index.{name}"), value));
    nested.into()
}

/// Where a setting has both a value and settings under it, those keep their dots, as in Elasticsearch.
pub(super) fn insert_nested(nested: &mut Map<String, Value>, name: &str, value: Value) {
    if let Some((first, rest)) = name.split_once('.')
        && let Value::Object(inner) = nested.entry(first).or_insert_with(|| Map::new().into())
    {
        insert_nested(inner, rest, value);
    } else {
        nested.insert(name.to_owned(), value);
    }
}
