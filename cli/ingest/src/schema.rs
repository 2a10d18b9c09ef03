//! What a table needs to know of the mapping that it is loaded into.

use std::collections::BTreeMap;

use serde_json::Value;

/// How a mapped field wants its cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mapped {
    Integer,
    Decimal,
    Boolean,
    /// A date in the default format.
    Date,
    /// Text or a keyword.
    String,
    Vector,
    /// Whatever else the mapping reads by its own rules, such as a date with a `format`.
    Verbatim,
}

pub struct Schema {
    fields: BTreeMap<String, Mapped>,
    /// The objects that have their own rule for new fields, each with a final dot; the root is "".
    ruled: Vec<String>,
}

impl Schema {
    /// From a mapping in Elasticsearch's shape: `{"properties": …}`.
    pub fn new(mappings: &Value) -> Self {
        let mut schema = Self { fields: BTreeMap::new(), ruled: Vec::new() };
        schema.add_object("", mappings);
        schema
    }

    fn add_object(&mut self, prefix: &str, object: &Value) {
        let dynamic = &object["dynamic"];
        let is_open = dynamic.is_null() || *dynamic == true || *dynamic == "true";
        if !is_open || object["enabled"] == false || object["dynamic_templates"].get(0).is_some() {
            self.ruled.push(prefix.to_owned());
        }
        for (name, field) in object["properties"].as_object().into_iter().flatten() {
            let mapped = match field["type"].as_str() {
                None | Some("object") => {
                    self.add_object(&format!("{prefix}{name}."), field);
                    Mapped::Verbatim
                }
                Some("byte" | "short" | "integer" | "long" | "unsigned_long") => Mapped::Integer,
                Some("half_float" | "float" | "double" | "scaled_float") => Mapped::Decimal,
                Some("boolean") => Mapped::Boolean,
                Some("date") if field["format"].is_null() => Mapped::Date,
                Some("text" | "keyword") => Mapped::String,
                Some("dense_vector" | "knn_vector") => Mapped::Vector,
                Some(_) => Mapped::Verbatim,
            };
            self.fields.insert(format!("{prefix}{name}"), mapped);
        }
    }

    pub fn field(&self, name: &str) -> Option<Mapped> {
        self.fields.get(name).copied()
    }

    pub fn is_string(&self, name: &str) -> bool {
        self.field(name) == Some(Mapped::String)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    /// Whether a load may choose this field's type: not where the mapping says what becomes of new fields.
    pub fn leaves_open(&self, name: &str) -> bool {
        self.field(name).is_none() && !self.ruled.iter().any(|prefix| name.starts_with(prefix))
    }
}
