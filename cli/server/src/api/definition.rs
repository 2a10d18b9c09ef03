//! Making an index, and its mappings, settings and analyzers.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use shardwell::{AnalyzeRequest, Definition, LiveIndex};

use super::{entries, is_among, open_or_closed};
use crate::error::Result;
use crate::node::{Entry, Node};
use crate::reply::Reply;
use crate::request::{Request, read_object};

pub fn create(node: &Node, request: &Request) -> Result<Reply> {
    let body = Value::Object(read_object(&node.with_word_lists(request.body)?)?);
    let (definition, aliases) = node.catalog().templates()?.define(request.index(), &body, None)?;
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
    by_index(request, entries(node, request)?, |entry| {
        let mut index =
            json!({"aliases": aliases.of_index(&entry.name), "mappings": entry.definition()?.mappings()});
        add_settings(&mut index, entry, request).map(|()| index)
    })
}

pub fn get_mapping(node: &Node, request: &Request) -> Result<Reply> {
    by_index(request, entries(node, request)?, |entry| {
        Ok(json!({"mappings": entry.definition()?.mappings()}))
    })
}

pub fn get_settings(node: &Node, request: &Request) -> Result<Reply> {
    by_index(request, open_or_closed(node, request)?, |entry| {
        let mut index = json!({});
        add_settings(&mut index, entry, request).map(|()| index)
    })
}

pub fn put_mapping(node: &Node, request: &Request) -> Result<Reply> {
    let body = request.required_body()?;
    redefine(
        node,
        request,
        |entry| Ok(entry.definition()?.with_mapping(body)?),
        |live| live.put_mapping(body).map(drop),
    )
}

pub fn put_settings(node: &Node, request: &Request) -> Result<Reply> {
    let body = node.with_word_lists(request.required_body()?)?;
    let keeps_existing = request.params.flag("preserve_existing")?;
    let changes = |definition: &Definition| match keeps_existing {
        true => definition.new_settings_among(&body),
        false => Ok(body.to_string()),
    };
    let trial = |entry: &Entry| {
        let definition = entry.definition()?;
        Ok(match entry.state().is_closed {
            true => definition.with_settings_while_closed(&changes(&definition)?)?,
            false => definition.with_settings(&changes(&definition)?)?,
        })
    };
    redefine(node, request, trial, |live| live.put_settings(&changes(&live.definition())?))
}

/// Tries a change on all the indexes first, so that a refusal by one leaves the others as they were.
fn redefine(
    node: &Node,
    request: &Request,
    trial: impl Fn(&Entry) -> Result<Definition>,
    change: impl Fn(&LiveIndex) -> shardwell::Result<()>,
) -> Result<Reply> {
    let entries = open_or_closed(node, request)?;
    let mut warnings = IndexSet::new();
    for entry in &entries {
        warnings.extend(trial(entry)?.warnings());
    }
    for entry in &entries {
        entry.write(&change)?;
    }
    Ok(Reply::acknowledged(request)?.with_warnings(Vec::from_iter(warnings)))
}

pub fn analyze(node: &Node, request: &Request) -> Result<Reply> {
    let definition = match request.part("index") {
        Some(name) => node.indexes.one(name)?.entry.definition()?,
        None => Definition::default(),
    };
    let body = node.with_word_lists(request.required_body()?)?;
    let asked = AnalyzeRequest::from_json(&body)?;
    if asked.wants_explanation() {
        return Reply::json(request, &json!({"detail": definition.explain_analysis(&asked)?}));
    }
    Reply::json(request, &json!({"tokens": definition.analyze(&asked)?}))
}

fn by_index(
    request: &Request,
    entries: Vec<Arc<Entry>>,
    describe: impl Fn(&Entry) -> Result<Value>,
) -> Result<Reply> {
    let mut reply = Map::new();
    for entry in entries {
        reply.insert(entry.name.clone(), describe(&entry)?);
    }
    Reply::json(request, &reply)
}

pub fn add_settings(reply: &mut Value, entry: &Entry, request: &Request) -> Result<()> {
    let (definition, snapshot) = (entry.definition()?, entry.snapshot()?);
    let mut settings = definition.settings();
    let index = &mut settings["index"];
    if index["number_of_replicas"].is_null() {
        index["number_of_replicas"] = "0".into();
    }
    index["uuid"] = snapshot.uuid().into();
    index["provided_name"] = entry.name.as_str().into();
    if let Some(created) = snapshot.created() {
        index["creation_date"] = created.to_string().into();
    }
    reply["settings"] = picked(settings, request)?;
    if request.params.flag("include_defaults")? {
        reply["defaults"] = picked(definition.default_settings(), request)?;
    }
    Ok(())
}

/// The settings that the path's `{name}` picks, nested or flat.
fn picked(mut settings: Value, request: &Request) -> Result<Value> {
    let patterns = request.part("name").unwrap_or("*");
    prune(&mut settings, "", &mut |name, _| is_among(patterns, name));
    Ok(if request.params.flag("flat_settings")? { flattened(settings) } else { settings })
}

/// Nested settings by their dotted names.
pub fn flattened(mut settings: Value) -> Value {
    let mut flat = Map::new();
    prune(&mut settings, "", &mut |name, value| flat.insert(name.to_owned(), value.clone()).is_none());
    flat.into()
}

/// Keeps the settings that `stays` picks by their dotted names, and tells whether there are any.
fn prune(value: &mut Value, name: &str, stays: &mut impl FnMut(&str, &Value) -> bool) -> bool {
    let Value::Object(entries) = value else { return stays(name, value) };
    entries.retain(|key, value| prune(value, format!("{name}.{key}").trim_start_matches('.'), stays));
    !entries.is_empty()
}
