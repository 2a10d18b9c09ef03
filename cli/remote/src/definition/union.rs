//! One definition for the indexes behind an alias or a data stream.

use serde_json::{Map, Value, json};
use shardwell_ingest::Notice;

use super::Blueprint;
use super::blueprint::{group_of, joined};

/// What makes an index a part of a data stream, and means nothing in a copy.
const STREAM_MARKER: &str = "_data_stream_timestamp";

pub struct Union {
    /// The newest index's, with the fields and analyzers that only older ones have.
    pub blueprint: Blueprint,
    /// The fields whose options an older index gives otherwise.
    differing: Vec<String>,
}

impl Union {
    pub fn of(members: impl IntoIterator<Item = Blueprint>) -> Self {
        let mut members: Vec<_> = members.into_iter().collect();
        members.sort_by_key(|member| member.number("creation_date"));
        let mut union = Self { blueprint: members.pop().unwrap_or_default(), differing: Vec::new() };
        members.into_iter().rev().for_each(|older| union.add(older));
        if union.blueprint.mappings.shift_remove(STREAM_MARKER).is_some() {
            union.blueprint.settings.shift_remove("hidden");
        }
        union.differing.sort();
        union.differing.dedup();
        union
    }

    /// What to tell the user if any options differ. `winner` is what the index whose options hold is called.
    pub fn warning(&self, winner: &str) -> Option<Notice> {
        let fields = self.differing.join(", ");
        let message = format!("the indexes differ in their options for {fields}; the {winner} one's hold");
        (!fields.is_empty()).then(|| Notice::warning(message))
    }

    fn add(&mut self, older: Blueprint) {
        let own = &mut self.blueprint;
        // A source that any index trims cannot be copied whole.
        if let (None, Some(trimmed)) = (own.trimmed_source(), older.trimmed_source()) {
            own.mappings.insert("_source".to_owned(), trimmed.clone());
        }
        let Blueprint { mut settings, mappings, .. } = older;
        settings.retain(|name, _| {
            let is_definition = name.starts_with("analysis.") || name.starts_with("similarity.");
            is_definition && !own.settings.keys().any(|known| group_of(known) == group_of(name))
        });
        own.settings.extend(settings);
        add_children("", &mut own.mappings, mappings, &mut self.differing);
    }
}

fn add_children(
    path: &str,
    newer: &mut Map<String, Value>,
    mut older: Map<String, Value>,
    differing: &mut Vec<String>,
) {
    for key in ["properties", "fields"] {
        let Some(Value::Object(children)) = older.remove(key) else { continue };
        let Value::Object(known) = newer.entry(key).or_insert(json!({})) else { continue };
        for (name, child) in children {
            match (known.get_mut(&name), child) {
                (Some(Value::Object(known)), Value::Object(child)) => {
                    add_field(&joined(path, &name), known, child, differing);
                }
                (_, child) => _ = known.insert(name, child),
            }
        }
    }
}

fn add_field(
    path: &str,
    newer: &mut Map<String, Value>,
    older: Map<String, Value>,
    differing: &mut Vec<String>,
) {
    let (new_type, old_type) = (type_of(newer), type_of(&older));
    if !new_type.split(" or ").any(|known| known == old_type) {
        // No engine has such a type, so the field is a gap unless the user maps it anew.
        *newer = Map::from_iter([("type".to_owned(), format!("{new_type} or {old_type}").into())]);
    } else if new_type == old_type {
        if options_of(newer) != options_of(&older) {
            differing.push(path.to_owned());
        }
        add_children(path, newer, older, differing);
    }
}

fn type_of(field: &Map<String, Value>) -> &str {
    field.get("type").and_then(Value::as_str).unwrap_or("object")
}

fn options_of(field: &Map<String, Value>) -> Map<String, Value> {
    let mut options = field.clone();
    options.retain(|key, _| !["type", "properties", "fields"].contains(&key.as_str()));
    options
}
