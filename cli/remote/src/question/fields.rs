//! The field that a person means by a name.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::{Value, json};

use crate::error::{Error, Result};

const TEXT_TYPES: [&str; 3] = ["text", "match_only_text", "search_as_you_type"];
const NUMBER_TYPES: [&str; 10] = [
    "byte",
    "short",
    "integer",
    "long",
    "unsigned_long",
    "half_float",
    "float",
    "double",
    "scaled_float",
    "token_count",
];
const SHOWN_FIELDS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Analysed, so its whole values are not known.
    Text,
    Number,
    Date,
    /// Keywords, and whatever else is compared whole.
    Other,
}

/// A field that has its values whole.
#[derive(Clone)]
pub(super) struct Exact {
    pub name: String,
    pub kind: Kind,
    /// A longer value is not in the field.
    pub longest: Option<u64>,
}

/// The fields of some indexes.
#[derive(Default)]
pub struct Fields {
    /// Each one's mapping in each index that has it.
    by_name: BTreeMap<String, Vec<Value>>,
    /// The paths of the nested objects.
    nested: Vec<String>,
}

fn kind_of(mapping: &Value) -> Kind {
    match mapping["type"].as_str().unwrap_or_default() {
        "date" | "date_nanos" => Kind::Date,
        name if TEXT_TYPES.contains(&name) => Kind::Text,
        name if NUMBER_TYPES.contains(&name) => Kind::Number,
        _ => Kind::Other,
    }
}

fn unusable(message: impl Display, hint: impl Display) -> Error {
    Error::argument(message).with_hint(hint)
}

impl Fields {
    /// From each index's mappings, in Elasticsearch's shape.
    pub fn of<'a>(mappings: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut fields = Self::default();
        mappings.into_iter().for_each(|mappings| fields.add("", mappings));
        fields
    }

    fn add(&mut self, prefix: &str, parent: &Value) {
        for (key, mapping) in
            ["properties", "fields"].iter().filter_map(|key| parent[key].as_object()).flatten()
        {
            let name = format!("{prefix}{key}");
            self.add(&format!("{name}."), mapping);
            match mapping["type"].as_str() {
                Some("nested") => self.nested.push(name),
                None | Some("object") => {}
                Some(_) => self.by_name.entry(name).or_default().push(mapping.clone()),
            }
        }
    }

    /// The dotted names of the fields and multi-fields.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// What to sort by for a field: its keyword, if it is text. Any other name stays, for the search to judge.
    pub fn sortable(&self, given: &str) -> String {
        let is_text = self
            .by_name
            .get(given)
            .is_some_and(|all| all.iter().all(|mapping| kind_of(mapping) == Kind::Text));
        is_text.then(|| self.keyword_of(given)).flatten().unwrap_or(given).to_owned()
    }

    /// One entry of a search's `sort`, by what is [`Self::sortable`] of a field. An order is `asc` or `desc`.
    pub fn sort_key(&self, given: &str, order: Option<&str>) -> Value {
        let field = self.sortable(given);
        order.map_or_else(|| json!(field), |order| json!({&field: order}))
    }

    /// The field of this name in any letter case, or for text, its keyword.
    pub(super) fn exact(&self, given: &str) -> Result<Exact> {
        let is_metadata = matches!(given, "_id" | "_routing" | "_index");
        if is_metadata || self.has_key(given) {
            return Ok(Exact { name: given.to_owned(), kind: Kind::Other, longest: None });
        }
        let (name, mappings) = self.find(given)?;
        if let Some(path) =
            self.nested.iter().find(|path| name.strip_prefix(*path).is_some_and(|rest| rest.starts_with('.')))
        {
            return Err(unusable(
                format!("{name:?} is in the nested objects of {path:?}"),
                "ask for it in a --body",
            ));
        }
        let kind = kind_of(&mappings[0]);
        if mappings.iter().any(|other| kind_of(other) != kind) {
            return Err(unusable(format!("the indexes differ in the type of {name:?}"), "name one index"));
        }
        if let Some(path) = mappings[0]["path"]
            .as_str()
            .filter(|path| self.by_name.get(*path).is_some_and(|to| to[0]["path"].is_null()))
        {
            return self.exact(path);
        }
        if kind != Kind::Text {
            let longest = mappings.iter().filter_map(|mapping| mapping["ignore_above"].as_u64()).min();
            return Ok(Exact { name: name.clone(), kind, longest });
        }
        let hint = format!(
            "search its words with a query; `shardwell reindex` with --type {name}=keyword keeps whole values"
        );
        let keyword = self
            .keyword_of(name)
            .ok_or_else(|| unusable(format!("{name:?} is text without a keyword field"), hint))?;
        self.exact(keyword)
    }

    /// `@timestamp`, or the only date.
    pub(super) fn time(&self) -> Result<Exact> {
        let dates: Vec<_> = self
            .by_name
            .iter()
            .filter(|(_, all)| kind_of(&all[0]) == Kind::Date)
            .map(|(name, _)| name.as_str())
            .collect();
        match dates.as_slice() {
            _ if dates.contains(&"@timestamp") => self.exact("@timestamp"),
            [only] => self.exact(only),
            [] => Err(unusable(
                "--since needs a date field, and there is none",
                "`shardwell mapping` shows the types",
            )),
            [first, ..] => Err(unusable(
                format!("--since could mean any of the dates {}", dates.join(", ")),
                format!("name one, as in --since {first}=1h"),
            )),
        }
    }

    fn find(&self, given: &str) -> Result<(&String, &[Value])> {
        let alike: Vec<_> =
            self.by_name.iter().filter(|(name, _)| name.to_lowercase() == given.to_lowercase()).collect();
        let found = self.by_name.get_key_value(given).or(alike.first().copied().filter(|_| alike.len() == 1));
        found.map(|(name, mappings)| (name, mappings.as_slice())).ok_or_else(|| {
            let shown: Vec<_> =
                self.names().filter(|name| !name.ends_with(".keyword")).take(SHOWN_FIELDS).collect();
            let hint = match shardwell::closest_name(given, self.names()) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => format!("its fields include: {}", shown.join(", ")),
            };
            unusable(format!("there is no field {given:?}"), hint)
        })
    }

    fn keyword_of(&self, text: &str) -> Option<&str> {
        let (prefix, indexes) = (format!("{text}."), self.by_name.get(text)?.len());
        let is_keyword =
            |all: &Vec<Value>| all.len() == indexes && all.iter().all(|mapping| mapping["type"] == "keyword");
        let keywords = self.by_name.iter().filter(|(name, all)| name.starts_with(&prefix) && is_keyword(all));
        // One with a normalizer is not exact.
        keywords.min_by_key(|(_, all)| all[0].get("normalizer").is_some()).map(|(name, _)| name.as_str())
    }

    /// Whether a name leads into a field whose values have keys of their own.
    fn has_key(&self, given: &str) -> bool {
        let is_flat = |all: &Vec<Value>| all[0]["type"] == "flattened" || all[0]["type"] == "flat_object";
        given.match_indices('.').any(|(dot, _)| self.by_name.get(&given[..dot]).is_some_and(is_flat))
    }
}
