//! Finds the settings and the mappings in a body, in each of the shapes that requests and saved replies have.

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::json::{self, Object};

const SECTIONS: [&str; 3] = ["settings", "mappings", "aliases"];

/// A saved reply wraps the definition in the index's name.
pub(crate) fn without_index_name(body: &Value) -> &Value {
    let is_index_name = |key: &str| !SECTIONS.contains(&key) && key != "properties" && !key.starts_with('_');
    match body.as_object().filter(|entries| entries.len() == 1).and_then(|entries| entries.iter().next()) {
        Some((key, inner)) if is_index_name(key) && SECTIONS.iter().any(|name| inner[name].is_object()) => {
            inner
        }
        _ => body,
    }
}

/// Before version 7, Elasticsearch wrapped a mapping in the name of its type.
pub(crate) fn without_type_name(mappings: &Value) -> &Value {
    let wrapper = mappings.as_object().filter(|entries| entries.len() == 1);
    wrapper.and_then(|wrapper| wrapper.get("_doc")).unwrap_or(mappings)
}

/// The settings and the mappings of a create-index body.
pub(super) fn sections(body: &Value) -> Result<(Option<&Value>, Option<&Value>)> {
    let mut object = Object::new("index definition", body)?;
    if body.get("properties").is_some() {
        return Err(Error::syntax("\"properties\" is outside \"mappings\"")
            .with_hint("write {\"mappings\": {\"properties\": …}}"));
    }
    if object.get("aliases").is_some_and(|aliases| *aliases != json!({})) {
        return Err(Error::unsupported("\"aliases\" in an index definition is not supported").with_hint(
            "remove it; `shardwell create` takes it beside \"mappings\", and a server at POST /_aliases",
        ));
    }
    let sections = (object.get("settings"), object.get("mappings"));
    object.finish(&["context", "data_stream"])?;
    Ok(sections)
}

/// One section, given bare or inside a body that has nothing else.
pub(super) fn section<'a>(body: &'a Value, name: &str) -> Result<&'a Value> {
    let body = without_index_name(body);
    let Some(section) = body.get(name) else { return Ok(body) };
    match json::entries(name, body)?.keys().find(|key| *key != name) {
        Some(other) => Err(Error::argument(format!("only {name:?} can be given here, not {other:?}"))
            .with_hint("`shardwell reindex INDEX --body FILE` takes settings and mappings together")),
        None => Ok(section),
    }
}
