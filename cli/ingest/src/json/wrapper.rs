//! Noticing a file whose records are wrapped in one object, as the replies of web services are.

use serde_json::Value;
use serde_json::value::RawValue;

use super::members;
use crate::observer::Notice;
use crate::record::quoted;
use crate::wording::{count, shell_word};

/// Each level reads its part of the document again.
const MAX_DEPTH: usize = 8;

/// What services call the records of a page. Ordinary documents have large lists too, under other names.
const PAGE_KEYS: [&str; 8] = ["data", "results", "records", "hits", "docs", "rows", "value", "features"];

/// The records inside a document, and the keys that lead to them.
pub struct Wrapper {
    path: Vec<String>,
}

impl Wrapper {
    pub fn find(document: &str) -> Option<Self> {
        let mut path = Vec::new();
        descend(document, document.len(), &mut path).then_some(Self { path })
    }

    /// The warning for a file of so many documents, of which this is the first.
    pub fn warning(&self, file: &str, documents: u64) -> Option<Notice> {
        let is_page = self.path.last().is_some_and(|key| PAGE_KEYS.contains(&key.as_str()));
        let loaded = match documents {
            1 => "one document".to_owned(),
            _ if is_page => count(documents, "document"),
            _ => return None,
        };
        let records = match &self.path[..] {
            [] => "a record under each key".to_owned(),
            path => format!("the list {}", quoted(&path.join("."))),
        };
        let steps: String = self.path.iter().map(|key| format!("[{}]", Value::from(key.as_str()))).collect();
        let filter = format!(".{steps}[]");
        let hint = format!("to load each item as a document, pipe in: jq -c {} FILE", shell_word(&filter));
        Some(Notice::warning(format_args!("{file} is {loaded}, much of which is {records}")).hinted(hint))
    }
}

/// Whether the value is, or holds, records that make up much of the `whole` document.
fn descend(value: &str, whole: usize, path: &mut Vec<String>) -> bool {
    if value.len() <= whole / 4 || path.len() > MAX_DEPTH {
        return false;
    }
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value) {
        let is_much = items.len() > 1 || value.len() > whole / 2;
        return is_much && items.first().is_some_and(|item| item.get().starts_with('{'));
    }
    let Some(object) = members(value) else { return false };
    let least_key = |value: &RawValue| members(value.get())?.into_keys().next();
    let first = object.values().next().and_then(|value| least_key(value));
    if object.len() > 2 && first.is_some() && object.values().all(|value| least_key(value) == first) {
        return true;
    }
    for (key, value) in object {
        path.push(key);
        if descend(value.get(), whole, path) {
            return true;
        }
        path.pop();
    }
    false
}
