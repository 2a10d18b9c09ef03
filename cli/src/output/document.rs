//! One document for people. Values are shown as they are spelt in `_source`, in its order.

use std::fmt;

use console::style;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use shardwell::Outcome;
use shardwell_remote::reply::{DocumentReply, WriteReply};

use super::text::{safe, safe_lines};

/// Each level reads its part of the document again, so deeper objects are left as JSON.
const DEEPEST_PATH: usize = 4;

/// A line about the document, and then its JSON with a key on each line.
pub fn document(reply: &DocumentReply, with_index: bool) -> String {
    let facts = [
        with_index.then(|| format!("index {}", reply.index)),
        Some(format!("id {}", reply.id)),
        reply.routing.as_ref().map(|key| format!("routing {key}")),
        reply.version.map(|version| format!("version {version}")),
        reply.seq_no.map(|seq_no| format!("seq_no {seq_no}")),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let source = reply.source.as_deref().map(indented).unwrap_or_default();
    format!("{}\n{source}", style(safe(&facts.join(" · "))).dim())
}

fn indented(source: &RawValue) -> String {
    let shown = |json: &RawValue| safe_lines(&json.get().replace('\r', "")).into_owned();
    let Some(entries) = entries(source) else { return shown(source) };
    let lines: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| {
            format!("  {}: {}", style(safe(&Value::from(key).to_string())).cyan(), shown(value))
        })
        .collect();
    format!("{{\n{}\n}}", lines.join(",\n"))
}

/// What a write did.
pub fn written(reply: &WriteReply) -> String {
    let what = match reply.result {
        Outcome::Created => "Created",
        Outcome::Noop => "Nothing to change in",
        _ => "Updated",
    };
    format!("{what} document {}: version {}, seq_no {}.", safe(&reply.id), reply.version, reply.seq_no)
}

/// Each field's dotted path and its value as plain text, which is not yet safe to show.
pub(super) fn fields(source: &RawValue) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    flatten(&mut Vec::new(), source, &mut fields);
    fields
}

fn flatten(path: &mut Vec<String>, value: &RawValue, fields: &mut Vec<(String, String)>) {
    match entries(value).filter(|_| path.len() < DEEPEST_PATH) {
        Some(entries) => {
            for (key, value) in entries {
                path.push(key);
                flatten(path, value, fields);
                path.pop();
            }
        }
        None if path.is_empty() && value.get() == "{}" => {}
        None if value.get() == "null" => {}
        None => fields.push((path.join("."), plain(value))),
    }
}

fn plain(value: &RawValue) -> String {
    let scalar = |value: &RawValue| {
        serde_json::from_str(&shardwell::mend_surrogates(value.get()))
            .unwrap_or_else(|_| value.get().to_owned())
    };
    match serde_json::from_str::<Vec<&RawValue>>(value.get()) {
        Ok(items) if !items.is_empty() => items.into_iter().map(scalar).collect::<Vec<_>>().join(", "),
        _ => scalar(value),
    }
}

/// The entries of an object that has some.
fn entries(value: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    let Entries(entries) = serde_json::from_str(value.get()).ok()?;
    (!entries.is_empty()).then_some(entries)
}

struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
