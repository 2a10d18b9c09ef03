//! The changes in a mapping, as JSON, so that a cluster's types can be moved too.
//!
//! The tree is taken apart into its fields, each under its dotted name, and built again from their new names.

use serde_json::{Map, Value, json};

use super::FieldChanges;
use crate::error::{Error, Result};
use crate::mapping::{describes_object, keyword_multi_field, within};

/// The settings that name fields.
const NAMING_SETTINGS: [&str; 2] = ["sort.field", "query.default_field"];

/// A field with its multi-fields, or an object without its fields.
struct Taken {
    name: String,
    mapping: Value,
}

pub(super) fn change(
    changes: &FieldChanges,
    settings: &mut Map<String, Value>,
    mappings: &mut Value,
) -> Result<()> {
    let mut fields = Vec::new();
    take_fields(mappings, "", &mut fields);
    // Those that stay go back first, so that a field which is renamed to one of them finds it there.
    fields.sort_by_key(|field| changes.new_name(&field.name).is_none_or(|new| new != field.name));
    for Taken { name, mut mapping } in fields {
        let Some(new_name) = changes.new_name(&name) else { continue };
        if let Some(retyped) = changes.new_mapping(&name, &new_name) {
            mapping = with_type(mapping, retyped);
        }
        change_multi_fields(changes, &name, &new_name, &mut mapping)?;
        for key in ["copy_to", "path"] {
            follow_names(changes, mapping.get_mut(key));
        }
        put_field(mappings, &new_name, mapping)?;
    }
    for key in ["includes", "excludes"] {
        follow_names(changes, mappings.get_mut("_source").and_then(|source| source.get_mut(key)));
    }
    NAMING_SETTINGS.into_iter().for_each(|name| follow_names(changes, settings.get_mut(name)));
    add_unmapped(changes, mappings)
}

/// A field that the mapping leaves unindexed gets its first type.
fn add_unmapped(changes: &FieldChanges, mappings: &mut Value) -> Result<()> {
    for (field, mapping) in &changes.retyped {
        let is_new_name = changes.renamed.iter().any(|(_, new)| new == field);
        let name = if is_new_name { Some(field.into()) } else { changes.new_name(field) };
        if let Some(name) = name.filter(|name| !names_in(mappings).iter().any(|known| known == name)) {
            put_field(mappings, &name, mapping.clone())?;
        }
    }
    Ok(())
}

/// Objects come before their fields.
fn take_fields(object: &mut Value, prefix: &str, fields: &mut Vec<Taken>) {
    let properties =
        object.as_object_mut().and_then(|object| object.get_mut("properties")).and_then(Value::as_object_mut);
    for (key, mut mapping) in properties.map(std::mem::take).unwrap_or_default() {
        let (name, mut inner) = (format!("{prefix}{key}"), Vec::new());
        take_fields(&mut mapping, &format!("{name}."), &mut inner);
        fields.push(Taken { name, mapping });
        fields.append(&mut inner);
    }
}

/// The mapping that is there already stays.
fn put_field(mappings: &mut Value, name: &str, mapping: Value) -> Result<()> {
    let (mut object, mut parts) = (mappings, name.split('.').peekable());
    while let Some(part) = parts.next() {
        // Indexing any other kind of value would panic.
        let takes_keys = |value: &Value| value.is_object() || value.is_null();
        if !describes_object(object) || !takes_keys(object) || !takes_keys(&object["properties"]) {
            return Err(Error::mapping(format!("{name:?} would be inside a field that is not an object")));
        }
        object = &mut object["properties"][part];
        if parts.peek().is_none() && object.is_null() {
            *object = mapping;
            break;
        }
    }
    Ok(())
}

/// Of the old options, only what says where the values go applies to any type. Text keeps its `keyword`.
fn with_type(old: Value, new: &Value) -> Value {
    let mut mapping = new.clone();
    let is_same = old["type"] == new["type"];
    for key in ["copy_to", "meta"].into_iter().chain(is_same.then_some("fields")) {
        if let Some(option) = old.get(key) {
            mapping[key] = option.clone();
        }
    }
    if new["type"] == "text" && !is_same {
        mapping["fields"] = json!({"keyword": keyword_multi_field()});
    }
    mapping
}

fn change_multi_fields(changes: &FieldChanges, old: &str, new: &str, mapping: &mut Value) -> Result<()> {
    let Some(Value::Object(fields)) = mapping.get_mut("fields") else { return Ok(()) };
    for (key, mut field) in std::mem::take(fields) {
        let name = format!("{old}.{key}");
        let Some(new_name) = changes.new_name(&name) else { continue };
        let Some(new_key) = within(&new_name, new).and_then(|rest| rest.strip_prefix('.')) else {
            return Err(Error::mapping(format!("{name:?} is a multi-field, and cannot leave {new:?}")));
        };
        if let Some(retyped) = changes.new_mapping(&name, &new_name) {
            field = retyped.clone();
        }
        fields.insert(new_key.to_owned(), field);
    }
    Ok(())
}

/// Respells a name or a list of names, each of which may have a boost. A dropped one stays, and then names nothing.
fn follow_names(changes: &FieldChanges, names: Option<&mut Value>) {
    match names {
        Some(Value::Array(names)) => names.iter_mut().for_each(|name| follow_names(changes, Some(name))),
        Some(Value::String(text)) => {
            let (name, boost) = text.split_at(text.find('^').unwrap_or(text.len()));
            if let Some(new) = changes.new_name(name) {
                *text = format!("{new}{boost}");
            }
        }
        _ => {}
    }
}

/// Of every object, field and multi-field.
fn names_in(mapping: &Value) -> Vec<String> {
    let children = ["properties", "fields"].into_iter().filter_map(|key| mapping[key].as_object()).flatten();
    let with_inner = |(key, child): (&String, &Value)| {
        let inner = names_in(child).into_iter().map(|name| format!("{key}.{name}"));
        std::iter::once(key.clone()).chain(inner).collect::<Vec<_>>()
    };
    children.flat_map(with_inner).collect()
}

/// Whether documents may hold a field that the mapping does not list.
fn admits_unlisted(mapping: &Value, path: &str) -> bool {
    let is_off = |key: &str| mapping[key] == false || mapping[key] == "false";
    let has_own_keys = mapping["type"] == "flattened" || mapping["type"] == "flat_object";
    let inner = path.split_once('.').and_then(|(key, rest)| Some((mapping["properties"].get(key)?, rest)));
    is_off("dynamic")
        || is_off("enabled")
        || has_own_keys
        || inner.is_some_and(|(inner, rest)| admits_unlisted(inner, rest))
}

pub(super) fn check_known(field: &str, mappings: &[Value]) -> Result<()> {
    let names: Vec<_> = mappings.iter().flat_map(names_in).collect();
    if names.iter().any(|name| name == field)
        || mappings.iter().any(|mapping| admits_unlisted(mapping, field))
    {
        return Ok(());
    }
    Err(Error::argument(format!("there is no field {field:?} to change"))
        .suggesting(field, names.iter().map(String::as_str)))
}
