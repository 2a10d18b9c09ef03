//! A mapping seen field by field: each field's own mapping, and what can be done with it across indexes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::definition::Definition;
use super::field::Declared;
use super::names::Wildcard;
use crate::error::Result;

/// The fields that no mapping declares and any query can name.
const METADATA: [&str; 2] = ["_id", "_routing"];

/// What can be done with a field in the indexes that give it one type. It serialises as in `_field_caps`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FieldCapabilities {
    /// The type, `object`, `nested` or `unmapped`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Whether the engine fills it.
    pub metadata_field: bool,
    /// Whether all those indexes have an index of its values.
    pub searchable: bool,
    /// Whether all of them have a column of its values.
    pub aggregatable: bool,
    /// Those indexes, if others give it another type.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub indices: Vec<String>,
    /// The indexes in which it is not searchable, if it is in others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub non_searchable_indices: Vec<String>,
    /// The indexes in which it is not aggregatable, if it is in others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub non_aggregatable_indices: Vec<String>,
    /// Every value that its `meta` has under each key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub meta: BTreeMap<String, BTreeSet<String>>,
}

impl FieldCapabilities {
    fn add(&mut self, index: &str, is_searchable: bool, is_aggregatable: bool) {
        self.indices.push(index.to_owned());
        self.non_searchable_indices.extend((!is_searchable).then(|| index.to_owned()));
        self.non_aggregatable_indices.extend((!is_aggregatable).then(|| index.to_owned()));
    }

    /// Keeps the lists only where the indexes differ.
    fn summarise(&mut self, type_name: &str, is_only_type: bool) {
        type_name.clone_into(&mut self.type_name);
        self.searchable = self.non_searchable_indices.is_empty();
        self.aggregatable = self.non_aggregatable_indices.is_empty();
        for exceptions in [&mut self.non_searchable_indices, &mut self.non_aggregatable_indices] {
            if exceptions.len() == self.indices.len() {
                exceptions.clear();
            }
        }
        if is_only_type {
            self.indices.clear();
        }
    }
}

/// The fields of some named indexes that fit any of the patterns, and the objects around them, by name and then
/// by type. With `include_unmapped`, the indexes that lack a field are listed under the type `unmapped`.
pub fn field_capabilities(
    indexes: &[(&str, &Definition)],
    patterns: &[&str],
    include_unmapped: bool,
) -> BTreeMap<String, BTreeMap<String, FieldCapabilities>> {
    let mut fields = BTreeMap::<String, BTreeMap<String, FieldCapabilities>>::new();
    let is_wanted = matcher(patterns);
    for &(index, definition) in indexes {
        let declared = definition.declarations();
        let leaves = declared.keys().filter(|name| is_wanted(name));
        let with_parents = leaves.flat_map(|name| {
            let parents = name.match_indices('.').map(|(dot, _)| &name[..dot]);
            parents.filter(|parent| definition.field(parent).is_none()).chain([name.as_str()])
        });
        for name in with_parents.collect::<BTreeSet<_>>() {
            let Some(mapping) = declared.get(name) else { continue };
            let field = definition.field(name);
            let type_name =
                field.map_or(mapping["type"].as_str().unwrap_or("object"), |field| field.type_name());
            let found = fields.entry(name.to_owned()).or_default().entry(type_name.to_owned()).or_default();
            found.add(
                index,
                field.is_some_and(|field| field.indexed),
                field.is_some_and(|field| field.doc_values),
            );
            for (key, value) in mapping["meta"].as_object().into_iter().flatten() {
                found.meta.entry(key.clone()).or_default().extend(value.as_str().map(str::to_owned));
            }
        }
        for name in METADATA.into_iter().filter(|name| is_wanted(name)) {
            let found = fields.entry(name.to_owned()).or_default().entry(name.to_owned()).or_default();
            found.metadata_field = true;
            found.add(index, true, false);
        }
    }
    for types in fields.values_mut() {
        if include_unmapped {
            let mapped: BTreeSet<_> = types.values().flat_map(|found| found.indices.clone()).collect();
            for (index, _) in indexes.iter().filter(|(index, _)| !mapped.contains(*index)) {
                types.entry("unmapped".to_owned()).or_default().add(index, false, false);
            }
        }
        let is_only_type = types.len() == 1;
        types.iter_mut().for_each(|(type_name, found)| found.summarise(type_name, is_only_type));
    }
    fields
}

impl Definition {
    /// The mapping of each field and multi-field whose dotted name fits any of the patterns.
    pub fn field_mappings(&self, patterns: &[&str]) -> BTreeMap<String, Value> {
        let (mut declared, is_wanted) = (self.declarations(), matcher(patterns));
        declared.retain(|name, _| is_wanted(name) && self.field(name).is_some());
        declared
    }

    /// [`Self::field_mappings`], with the options that are at their defaults too.
    #[doc(hidden)]
    pub fn field_mappings_with_defaults(&self, patterns: &[&str]) -> Result<BTreeMap<String, Value>> {
        let mut declared = self.field_mappings(patterns);
        for (name, mapping) in &mut declared {
            for (key, default) in Declared::defaults(name, mapping, &self.settings)? {
                if mapping.get(&key).is_none() {
                    mapping[key] = default;
                }
            }
        }
        Ok(declared)
    }

    /// Every field and object by its dotted name, without its `properties`.
    fn declarations(&self) -> BTreeMap<String, Value> {
        let mut declared = BTreeMap::new();
        gather(&self.mappings()["properties"], "", &mut declared);
        declared
    }
}

fn gather(properties: &Value, prefix: &str, declared: &mut BTreeMap<String, Value>) {
    for (key, mapping) in properties.as_object().into_iter().flatten() {
        let name = format!("{prefix}{key}");
        for inner in ["properties", "fields"] {
            gather(&mapping[inner], &format!("{name}."), declared);
        }
        let own = mapping.as_object().into_iter().flatten().filter(|(key, _)| *key != "properties");
        declared.insert(name, own.map(|(key, value)| (key.clone(), value.clone())).collect());
    }
}

fn matcher(patterns: &[&str]) -> impl Fn(&str) -> bool {
    let patterns: Vec<_> = patterns.iter().map(|pattern| Wildcard::new(pattern)).collect();
    move |name| patterns.iter().any(|pattern| pattern.matches(name))
}
