//! As much of a cluster's settings and mappings as shardwell has, and a list of the rest.
//!
//! Each part is offered to the engine, so no second list of what it supports is kept here.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use shardwell::Definition;

use super::Blueprint;
use super::blueprint::{PLACEMENT, group_of, is_object, joined};
use crate::error::{Error, ErrorKind, Result};

/// The options without which a field's values could not be read at all.
const ESSENTIALS: [&str; 5] = ["type", "format", "scaling_factor", "dims", "dimension"];

pub struct Import {
    pub definition: Definition,
    /// What is left out, in words.
    pub gaps: Vec<String>,
}

impl Import {
    pub fn of(blueprint: &Blueprint) -> Result<Self> {
        let mut gaps = Vec::new();
        let base = fit_settings(blueprint, &mut gaps)?;
        refuse_trimmed(blueprint)?;
        if let Some(source) = blueprint.mappings.get("_source") {
            base.with_mapping_value(&json!({"_source": source}))?;
        }
        let mut fitter = Fitter { base: &base, gaps, unindexed: Vec::new(), aliases: Vec::new() };
        let mut mappings = fitter.object("", &blueprint.mappings);
        fitter.drop_copies(&mut mappings);
        if has_semantic_text(blueprint) {
            // Asked for vectors, Elasticsearch adds those of such fields under this key.
            mappings["properties"]["_inference_fields"] = json!({"type": "object", "enabled": false});
        }
        let definition = fitter.add_aliases(base.with_mapping_value(&mappings)?);
        Ok(Self { definition, gaps: fitter.gaps })
    }
}

/// What the cluster did not store cannot be kept in any form.
fn refuse_trimmed(blueprint: &Blueprint) -> Result<()> {
    let Some(source) = blueprint.trimmed_source() else { return Ok(()) };
    let message =
        format!("the index does not store its whole _source ({source}), so a copy would lose values");
    Err(Error::new(ErrorKind::Unsupported, message).with_hint("load the documents from where they came from"))
}

fn has_semantic_text(blueprint: &Blueprint) -> bool {
    let mut found = false;
    blueprint.clone().for_each_field(&mut |_, field| {
        found |= field.get("type").is_some_and(|kind| kind == "semantic_text")
    });
    found
}

fn fit_settings(blueprint: &Blueprint, gaps: &mut Vec<String>) -> Result<Definition> {
    let mut groups: BTreeMap<_, Map<String, Value>> = BTreeMap::new();
    for (name, value) in blueprint.settings.iter().filter(|(name, _)| !PLACEMENT.contains(&name.as_str())) {
        // An analyzer comes after the limits and the parts that it uses.
        let is_late = name.starts_with("analysis.analyzer.") || name.starts_with("analysis.normalizer.");
        let key = (is_late, name.starts_with("analysis."), group_of(name));
        groups.entry(key).or_default().insert(name.clone(), value.clone());
    }
    let mut definition = blueprint.placement()?;
    for ((.., name), settings) in groups {
        match definition.overlaid_value(&json!({"settings": settings})) {
            // A block would refuse the documents that are to come.
            Ok(fuller) if !name.starts_with("blocks") => definition = fuller,
            Ok(_) if settings.values().all(|value| value == "false") => {}
            _ => gaps.push(format!("the setting {name}{}", instead(default_stand_in(name)))),
        }
    }
    Ok(definition)
}

/// What every field falls back to without a setting that is their default.
fn default_stand_in(setting: &str) -> Option<&'static str> {
    match setting {
        "analysis.analyzer.default" => Some("the standard analyzer"),
        "analysis.analyzer.default_search" => Some("each field's own analyzer"),
        "similarity.default" => Some("BM25"),
        _ => None,
    }
}

fn instead(stand_in: Option<&str>) -> String {
    stand_in.map(|stand_in| format!("; the copy uses {stand_in} instead")).unwrap_or_default()
}

struct Fitter<'a> {
    /// The settings, with no fields.
    base: &'a Definition,
    gaps: Vec<String>,
    unindexed: Vec<String>,
    /// Fields of the type `alias` by their paths. They wait until their targets are there.
    aliases: Vec<(String, Value)>,
}

impl Fitter<'_> {
    fn takes(&self, path: &str, mapping: &Value) -> bool {
        let body = if path.is_empty() { mapping.clone() } else { json!({"properties": {"field": mapping}}) };
        self.base.with_mapping_value(&body).is_ok()
    }

    /// `kept`, with each other option of `mapping` that the engine takes.
    fn options(&mut self, path: &str, mapping: &Map<String, Value>, mut kept: Value) -> Value {
        for (key, value) in
            mapping.iter().filter(|(key, _)| !["properties", "fields"].contains(&key.as_str()))
        {
            let mut fuller = kept.clone();
            fuller[key] = value.clone();
            if key == "copy_to" || self.takes(path, &fuller) {
                kept = fuller;
            } else {
                let value =
                    if value.is_array() || value.is_object() { String::new() } else { format!(": {value}") };
                let owner =
                    if path.is_empty() { "the mapping".to_owned() } else { format!("the field {path:?}") };
                self.gaps
                    .push(format!("the option {key:?}{value} of {owner}{}", instead(self.stand_in(key))));
            }
        }
        kept
    }

    /// What a field falls back to without an option, where that changes what searches find or how they score.
    fn stand_in(&self, option: &str) -> Option<&'static str> {
        let has_default_analyzer =
            || self.base.settings()["index"]["analysis"]["analyzer"]["default"].is_object();
        match option {
            "analyzer" if has_default_analyzer() => Some("the index's default analyzer"),
            "analyzer" => Some("the standard analyzer"),
            "search_analyzer" | "search_quote_analyzer" => Some("the field's own analyzer"),
            "normalizer" => Some("the exact values"),
            "similarity" => Some("the index's default similarity"),
            _ => None,
        }
    }

    fn object(&mut self, path: &str, mapping: &Map<String, Value>) -> Value {
        let is_nested = mapping.get("type").is_some_and(|kind| kind == "nested");
        let mut kept =
            self.options(path, mapping, if is_nested { json!({"type": "nested"}) } else { json!({}) });
        for (name, child) in children(mapping, "properties") {
            let path = joined(path, name);
            if child.get("type").is_some_and(|kind| kind == "alias") {
                self.aliases.push((path, child.clone().into()));
                continue;
            }
            kept["properties"][name] = if is_object(child) {
                self.object(&path, child)
            } else {
                self.field(&path, child).unwrap_or_else(|| json!({"type": "object", "enabled": false}))
            };
        }
        kept
    }

    fn field(&mut self, path: &str, mapping: &Map<String, Value>) -> Option<Value> {
        let mut essentials = mapping.clone();
        let counts_tokens = mapping.get("type").is_some_and(|kind| kind == "token_count");
        essentials
            .retain(|key, _| ESSENTIALS.contains(&key.as_str()) || (counts_tokens && key == "analyzer"));
        let essentials = Value::from(essentials);
        if !self.takes(path, &essentials) {
            let format = essentials.get("format").map(|format| format!(" and the format {format}"));
            let kind = essentials["type"].as_str().unwrap_or_default();
            self.gaps.push(format!("the field {path:?}, of the type {kind}{}", format.unwrap_or_default()));
            self.unindexed.push(path.to_owned());
            return None;
        }
        let mut kept = self.options(path, mapping, essentials);
        for (name, view) in children(mapping, "fields") {
            if let Some(view) = self.field(&joined(path, name), view) {
                kept["fields"][name] = view;
            }
        }
        Some(kept)
    }

    fn add_aliases(&mut self, mut definition: Definition) -> Definition {
        for (path, alias) in &self.aliases {
            match definition.with_mapping_value(&json!({"properties": {path: alias}})) {
                Ok(fuller) => definition = fuller,
                Err(_) => self.gaps.push(format!("the field {path:?}, an alias of {}", alias["path"])),
            }
        }
        definition
    }

    /// Nothing can be copied to a field that is not indexed.
    fn drop_copies(&self, mapping: &mut Value) {
        if let Some(Value::Array(targets)) = mapping.get_mut("copy_to") {
            targets.retain(|target| !self.unindexed.iter().any(|field| target == field));
        }
        for (_, child) in mapping.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            self.drop_copies(child);
        }
    }
}

fn children<'a>(
    mapping: &'a Map<String, Value>,
    key: &str,
) -> impl Iterator<Item = (&'a String, &'a Map<String, Value>)> {
    let entries = mapping.get(key).and_then(Value::as_object).into_iter().flatten();
    entries.filter_map(|(name, child)| Some((name, child.as_object()?)))
}
