//! Lays one create-index body over another, as templates are laid over each other and a request over them.
//!
//! Settings and aliases replace those of the same name. Mappings are merged object by object, and a field
//! replaces a field whole, so that no field ends up with the options of two types.

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::{MAX_DEPTH, describes_object, flatten_settings, nest_settings, without_type_name};

/// The three sections of a create-index body. The settings are flat.
#[derive(Default)]
pub(super) struct Sections {
    settings: Map<String, Value>,
    mappings: Map<String, Value>,
    aliases: Map<String, Value>,
}

impl Sections {
    pub fn overlay(&mut self, body: &Value) -> Result<()> {
        let mut body = Object::new("index definition", body)?;
        if let Some(settings) = body.get("settings") {
            self.settings.extend(flatten_settings(settings)?);
        }
        if let Some(mappings) = body.get("mappings") {
            self.overlay_mappings(without_type_name(mappings))?;
        }
        if let Some(aliases) = body.get("aliases") {
            self.aliases.extend(json::entries("aliases", aliases)?.clone());
        }
        body.finish(&[])
    }

    fn overlay_mappings(&mut self, mappings: &Value) -> Result<()> {
        for (key, new) in json::entries("mappings", mappings)? {
            let old = self.mappings.entry(key).or_insert(Value::Null);
            match (key.as_str(), old, new) {
                ("properties", old, new) => overlay_properties(old, new, 0)?,
                ("dynamic_templates", Value::Array(old), Value::Array(new)) => overlay_rules(old, new),
                ("_meta", Value::Object(old), Value::Object(new)) => old.extend(new.clone()),
                (_, old, new) => *old = new.clone(),
            }
        }
        Ok(())
    }

    /// The body for the index of this name, which takes the place of `{index}` in an alias's.
    pub fn into_body(self, index: &str) -> Value {
        let aliases: Map<_, _> = self
            .aliases
            .into_iter()
            .map(|(alias, options)| (alias.replace("{index}", index), options))
            .collect();
        json!({"settings": nest_settings(self.settings), "mappings": self.mappings, "aliases": aliases})
    }
}

fn overlay_properties(old: &mut Value, new: &Value, depth: usize) -> Result<()> {
    if !old.is_object() {
        *old = json!({});
    }
    for (name, mapping) in json::entries("properties", new)? {
        overlay_property(old, name, mapping, depth)?;
    }
    Ok(())
}

/// `properties` is an object.
fn overlay_property(properties: &mut Value, name: &str, new: &Value, depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::limit(format!("the mapping is deeper than the limit of {MAX_DEPTH}")));
    }
    let (first, rest) = name.split_once('.').map_or((name, None), |(first, rest)| (first, Some(rest)));
    let old = &mut properties[first];
    if rest.is_none() && !is_object_mapping(new) {
        *old = new.clone();
        return Ok(());
    }
    if !is_object_mapping(old) {
        *old = json!({});
    }
    if let Some(rest) = rest {
        overlay_properties(&mut old["properties"], &json!({}), depth)?;
        return overlay_property(&mut old["properties"], rest, new, depth + 1);
    }
    for (key, value) in json::entries(name, new)? {
        match key.as_str() {
            "properties" => overlay_properties(&mut old["properties"], value, depth + 1)?,
            key => old[key] = value.clone(),
        }
    }
    Ok(())
}

fn is_object_mapping(mapping: &Value) -> bool {
    mapping.is_object() && describes_object(mapping)
}

/// A dynamic template takes the place of one with its name, and else goes last.
fn overlay_rules(old: &mut Vec<Value>, new: &[Value]) {
    let name_of = |rule: &Value| rule.as_object().and_then(|rule| rule.keys().next().cloned());
    for rule in new {
        match old.iter_mut().find(|earlier| name_of(earlier) == name_of(rule)) {
            Some(earlier) => *earlier = rule.clone(),
            None => old.push(rule.clone()),
        }
    }
}
