//! The nested objects of a source, each as it is spelt there.

use super::filter::shown_source;
use super::raw;
use crate::error::Result;
use crate::mapping::Definition;
use crate::query::SourceFilter;

/// The objects at a path that is relative to `parent`, in the order in which they were indexed.
pub(crate) fn objects_in<'a>(parent: &'a str, path: &str) -> Result<Vec<&'a str>> {
    let mut values = Vec::new();
    raw::values_at(&raw::members(parent)?, path, &mut values)?;
    values.retain(|value| raw::is_object(value));
    Ok(values)
}

/// The strings, numbers and booleans at a path, as text.
pub(crate) fn scalars_in(source: &str, path: &str) -> Result<Vec<String>> {
    let mut values = Vec::new();
    raw::values_at(&raw::members(source)?, path, &mut values)?;
    values
        .into_iter()
        .filter(|value| !raw::is_object(value))
        .map(|value| Ok(raw::text(value)?.into()))
        .collect()
}

/// A document that holds nothing but this object, so that whatever names fields by their full paths can read it.
pub(crate) fn alone_at(path: &str, object: &str) -> String {
    format!("{{{}:{object}}}", serde_json::Value::from(path))
}

/// The part of the object in such a document that the mapping and a filter show.
pub(crate) fn shown_object(
    alone: &str,
    definition: &Definition,
    filter: &SourceFilter,
) -> Result<Option<String>> {
    let Some(shown) = shown_source(alone, definition)? else { return Ok(None) };
    let Some(kept) = filter.apply(&shown)? else { return Ok(None) };
    Ok(Some(raw::members(&kept)?.first().map_or("{}", |member| member.value).to_owned()))
}
