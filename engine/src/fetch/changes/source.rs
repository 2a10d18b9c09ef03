//! The changes in a document's text.
//!
//! A member that stays in its object keeps its place. One that moves to another is lifted out, and put at the end
//! of the first object on the way up that its new name leads through.

use std::borrow::Cow;

use serde_json::Value;

use super::FieldChanges;
use crate::error::{Error, Result};
use crate::fetch::raw::{self, Member};
use crate::json::brief;
use crate::mapping::within;

const INTEGER_TYPES: [&str; 5] = ["byte", "short", "integer", "long", "unsigned_long"];
const DECIMAL_TYPES: [&str; 4] = ["half_float", "float", "double", "scaled_float"];
const STRING_TYPES: [&str; 4] = ["keyword", "text", "wildcard", "match_only_text"];

/// A value on its way to its new name.
struct Lifted {
    name: String,
    value: String,
}

/// The old and the new name of a value.
#[derive(Clone, Copy)]
struct Names<'a> {
    old: &'a str,
    /// `None` for a value that is dropped, but for what is lifted out of it.
    new: Option<&'a str>,
}

pub(super) fn changed(changes: &FieldChanges, source: &str) -> Result<String> {
    object(changes, source, Names { old: "", new: Some("") }, &mut Vec::new())
}

fn joined(object: &str, key: &str) -> String {
    if object.is_empty() { key.to_owned() } else { format!("{object}.{key}") }
}

/// The part of a name that lies inside an object.
fn inside<'a>(name: &'a str, object: &str) -> Option<&'a str> {
    if object.is_empty() { Some(name) } else { within(name, object)?.strip_prefix('.') }
}

fn object(changes: &FieldChanges, text: &str, names: Names, lifted: &mut Vec<Lifted>) -> Result<String> {
    let members = raw::members(text)?;
    let start_of = |member: &Member| member.quoted_key.as_ptr().addr() - text.as_ptr().addr();
    let end_of = |member: &Member| member.value_at + member.value.len();
    let (Some(first), Some(last)) = (members.first(), members.last()) else { return Ok(text.to_owned()) };
    let (mut out, mut keys, mut moving) = (text[..start_of(first)].to_owned(), Vec::new(), Vec::new());
    for (at, member) in members.iter().enumerate() {
        let old = joined(names.old, &member.key);
        let new = changes.new_name(&old);
        let value = value(changes, member.value, Names { old: &old, new: new.as_deref() }, &mut moving)?;
        let Some(new) = new else { continue };
        let depth = |key: &str| key.matches('.').count();
        let key =
            names.new.and_then(|object| inside(&new, object)).filter(|key| depth(key) == depth(&member.key));
        let Some(key) = key else {
            moving.push(Lifted { name: new.into_owned(), value: value.into_owned() });
            continue;
        };
        if !keys.is_empty() {
            out += &text[end_of(&members[at - 1])..start_of(member)];
        }
        out += &if key == member.key { Cow::Borrowed(member.quoted_key) } else { quoted(key).into() };
        out += &text[start_of(member) + member.quoted_key.len()..member.value_at];
        out += &value;
        keys.push((key.to_owned(), key != member.key));
    }
    out += &text[end_of(last)..];
    let is_repeated = |key: &String| keys.iter().filter(|(other, _)| other == key).count() > 1;
    if let Some((key, _)) = keys.iter().find(|(key, is_new)| *is_new && is_repeated(key)) {
        return Err(taken(&joined(names.new.unwrap_or_default(), key)));
    }
    for moved in moving {
        match names.new.and_then(|object| inside(&moved.name, object)) {
            Some(path) => out = inserted(&out, path, &moved)?,
            None => lifted.push(moved),
        }
    }
    Ok(out)
}

fn value<'a>(
    changes: &FieldChanges,
    text: &'a str,
    names: Names,
    lifted: &mut Vec<Lifted>,
) -> Result<Cow<'a, str>> {
    let new_type = names.new.and_then(|new| changes.new_mapping(names.old, new)?["type"].as_str());
    let reaches_in = changes.reaches_into(names.old, names.new.unwrap_or(names.old));
    Ok(match new_type {
        _ if raw::is_array(text) && (reaches_in || new_type.is_some()) => {
            array(changes, text, names, lifted)?.into()
        }
        _ if raw::is_object(text) && reaches_in => object(changes, text, names, lifted)?.into(),
        Some(new_type) => converted(text, new_type, names.new.unwrap_or_default())?,
        None => text.into(),
    })
}

/// What is lifted out of an array's objects becomes an array too.
fn array(changes: &FieldChanges, text: &str, names: Names, lifted: &mut Vec<Lifted>) -> Result<String> {
    let (mut out, mut copied, mut moving) = (String::new(), 0, Vec::new());
    for element in raw::elements(text)? {
        let start = element.as_ptr().addr() - text.as_ptr().addr();
        out += &text[copied..start];
        out += &value(changes, element, names, &mut moving)?;
        copied = start + element.len();
    }
    moving.sort_by(|a, b| a.name.cmp(&b.name));
    for alike in moving.chunk_by(|a, b| a.name == b.name) {
        let values: Vec<_> = alike.iter().map(|moved| moved.value.as_str()).collect();
        lifted.push(Lifted { name: alike[0].name.clone(), value: format!("[{}]", values.join(",")) });
    }
    Ok(out + &text[copied..])
}

/// An object with one more value, at a dotted path.
fn inserted(object: &str, path: &str, moved: &Lifted) -> Result<String> {
    let members = raw::members(object)?;
    if let Some((member, rest)) = members.iter().find_map(|member| Some((member, within(path, &member.key)?)))
    {
        let Some(rest) = rest.strip_prefix('.').filter(|_| raw::is_object(member.value)) else {
            return Err(taken(&moved.name));
        };
        let (before, after) = (&object[..member.value_at], &object[member.value_at + member.value.len()..]);
        return Ok([before, &inserted(member.value, rest, moved)?, after].concat());
    }
    let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
    let value = rest.map_or_else(|| Ok(moved.value.clone()), |rest| inserted("{}", rest, moved))?;
    let (end, comma) = match members.last() {
        Some(last) => (last.value_at + last.value.len(), ","),
        None => (object.find('{').map_or(0, |open| open + 1), ""),
    };
    Ok(format!("{}{comma}{}:{value}{}", &object[..end], quoted(key), &object[end..]))
}

fn taken(name: &str) -> Error {
    Error::document(format!("a rename would give it the field {name:?} twice"))
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A value as its new type spells it. One such as `"007"`, which a field of numbers reads but JSON cannot spell as a
/// number, keeps its quotes.
fn converted<'a>(value: &'a str, new_type: &str, field: &str) -> Result<Cow<'a, str>> {
    if value == "null" || raw::is_object(value) {
        return Ok(value.into());
    }
    let (text, is_string) = (raw::text(value)?, value.starts_with('"'));
    if STRING_TYPES.contains(&new_type) {
        return Ok(if is_string { value.into() } else { quoted(value).into() });
    }
    let is_integer_type = INTEGER_TYPES.contains(&new_type);
    let is_plain = match new_type {
        "boolean" => text == "true" || text == "false",
        _ if is_integer_type || DECIMAL_TYPES.contains(&new_type) => {
            text.parse::<serde_json::Number>().is_ok()
        }
        _ => return Ok(value.into()),
    };
    if is_integer_type
        && text.trim().parse::<f64>().is_ok_and(|number| number.is_finite() && number.fract() != 0.0)
    {
        return Err(Error::document(format!(
            "the {new_type} field {field:?} would lose the fraction of {}",
            brief(&text)
        )));
    }
    Ok(if is_plain { text } else { value.into() })
}
