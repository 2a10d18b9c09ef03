//! Making an index, and its mappings, settings and analyzers.

use serde_json::{Map, Value, json};
use shardwell::{AliasOptions, AnalyzeRequest, Definition, LiveIndex};

use super::entries;
use crate::error::Result;
use crate::node::{Entry, Node};
use crate::reply::Reply;
use crate::request::{Request, fits, read_object};

pub fn create(node: &Node, request: &Request) -> Result<Reply> {
    let mut body = Value::Object(read_object(&node.with_word_lists(request.body)?)?);
    let aliases = AliasOptions::take_from(&mut body)?;
    let definition = Definition::from_value(&body)?;
    let entry = node.indexes.create(request.index(), &definition, &aliases)?;
    entry.hold()?;
    let reply = Reply::json(
        request,
        &json!({"acknowledged": true, "shards_acknowledged": true, "index": entry.name}),
    )?;
    Ok(reply.with_warnings(definition.warnings()))
}

pub fn get(node: &Node, request: &Request) -> Result<Reply> {
    let aliases = node.catalog().aliases()?;
    by_index(node, request, |entry| {
        let (aliases, mappings) = (aliases.of_index(&entry.name), entry.definition()?.mappings());
        Ok(json!({"aliases": aliases, "mappings": mappings, "settings": settings(entry, request)?}))
    })
}

pub fn get_mapping(node: &Node, request: &Request) -> Result<Reply> {
    by_index(node, request, |entry| Ok(json!({"mappings": entry.definition()?.mappings()})))
}

pub fn get_settings(node: &Node, request: &Request) -> Result<Reply> {
    by_index(node, request, |entry| Ok(json!({"settings": settings(entry, request)?})))
}

pub fn put_mapping(node: &Node, request: &Request) -> Result<Reply> {
    let body = request.required_body()?;
    redefine(
        node,
        request,
        |definition| definition.with_mapping(body),
        |live| live.put_mapping(body).map(drop),
    )
}

pub fn put_settings(node: &Node, request: &Request) -> Result<Reply> {
    let body = &node.with_word_lists(request.required_body()?)?;
    redefine(node, request, |definition| definition.with_settings(body), |live| live.put_settings(body))
}

/// Tries a change on all the indexes first, so that a refusal by one leaves the others as they were.
fn redefine(
    node: &Node,
    request: &Request,
    trial: impl Fn(&Definition) -> shardwell::Result<Definition>,
    change: impl Fn(&LiveIndex) -> shardwell::Result<()>,
) -> Result<Reply> {
    let entries = entries(node, request)?;
    let mut warnings = Vec::new();
    for entry in &entries {
        warnings.extend(trial(&entry.definition()?)?.warnings());
    }
    warnings.dedup();
    for entry in &entries {
        entry.write(&change)?;
    }
    Ok(Reply::acknowledged(request)?.with_warnings(warnings))
}

pub fn analyze(node: &Node, request: &Request) -> Result<Reply> {
    let definition = match request.part("index") {
        Some(name) => node.indexes.one(name)?.definition()?,
        None => Definition::default(),
    };
    let body = node.with_word_lists(request.required_body()?)?;
    let tokens = definition.analyze(&AnalyzeRequest::from_json(&body)?)?;
    Reply::json(request, &json!({"tokens": tokens}))
}

fn by_index(node: &Node, request: &Request, describe: impl Fn(&Entry) -> Result<Value>) -> Result<Reply> {
    let mut reply = Map::new();
    for entry in entries(node, request)? {
        reply.insert(entry.name.clone(), describe(&entry)?);
    }
    Reply::json(request, &reply)
}

/// Those that the path's `{name}` picks, nested or flat.
fn settings(entry: &Entry, request: &Request) -> Result<Value> {
    let mut settings = entry.definition()?.settings();
    let index = &mut settings["index"];
    if index["number_of_replicas"].is_null() {
        index["number_of_replicas"] = "0".into();
    }
    index["uuid"] = entry.snapshot()?.uuid().into();
    index["provided_name"] = entry.name.as_str().into();
    let patterns = request.part("name").filter(|name| *name != "_all").unwrap_or("*");
    let mut flat = Map::new();
    prune(&mut settings, "", &mut |name, value| {
        let is_picked = patterns.split(',').any(|pattern| fits(pattern, name));
        if is_picked {
            flat.insert(name.to_owned(), value.clone());
        }
        is_picked
    });
    Ok(if request.params.flag("flat_settings")? { flat.into() } else { settings })
}

/// Keeps the settings that `stays` picks by their dotted names, and tells whether there are any.
fn prune(value: &mut Value, name: &str, stays: &mut impl FnMut(&str, &Value) -> bool) -> bool {
    let Value::Object(entries) = value else { return stays(name, value) };
    entries.retain(|key, value| prune(value, format!("{name}.{key}").trim_start_matches('.'), stays));
    !entries.is_empty()
}
