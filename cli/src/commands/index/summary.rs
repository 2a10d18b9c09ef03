//! What a load did, for people and as JSON.

use std::collections::HashSet;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};
use shardwell::{Definition, Finding};

use crate::output::{count, duration, number, safe};

/// About three lines of them. `mapping` shows the rest.
const SHOWN_FIELDS: usize = 24;

#[derive(Default, Serialize)]
pub struct Summary {
    pub index: String,
    #[serde(serialize_with = "crate::output::millis")]
    pub took: Duration,
    pub created: u64,
    pub updated: u64,
    pub deleted: u64,
    pub unchanged: u64,
    pub not_found: u64,
    pub rejected: u64,
    /// The documents that came without an id.
    #[serde(skip)]
    pub generated_ids: u64,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// Each name with its type.
    pub new_fields: Map<String, Value>,
    /// The first rejections.
    pub errors: Vec<Rejection>,
    /// The files that hold the rejected documents.
    pub rejects: Vec<String>,
}

#[derive(Serialize)]
pub struct Rejection {
    pub file: String,
    pub line: u64,
    pub reason: String,
}

impl Summary {
    pub fn applied(&self) -> u64 {
        self.created + self.updated + self.deleted + self.unchanged + self.not_found
    }

    /// Whether a new index should outlive this load: not if every document was rejected.
    pub fn is_worth_keeping(&self) -> bool {
        self.applied() > 0 || self.rejected == 0
    }

    /// Lists the fields that are not among the `known`. A multi-field goes with its parent.
    pub fn add_new_fields(&mut self, definition: &Definition, known: &HashSet<String>) {
        let is_multi_field = |name: &str| {
            name.rsplit_once('.').is_some_and(|(parent, _)| definition.field_type(parent).is_some())
        };
        let new = definition.field_names().filter(|name| !known.contains(*name) && !is_multi_field(name));
        self.new_fields = new.map(|name| (name.to_owned(), definition.field_type(name).into())).collect();
    }

    pub fn text(&self) -> String {
        let rare = [(self.deleted, "deleted"), (self.unchanged, "unchanged"), (self.not_found, "not found")];
        let counts = [(self.created, "created"), (self.updated, "updated")]
            .into_iter()
            .chain(rare.into_iter().filter(|&(documents, _)| documents > 0))
            .chain([(self.rejected, "rejected")]);
        let counts: Vec<_> =
            counts.map(|(documents, what)| format!("{} {what}", number(documents))).collect();
        let mut text = format!("{}: {} in {}.", safe(&self.index), counts.join(", "), duration(self.took));
        if !self.new_fields.is_empty() {
            text += &format!("\nNew fields: {}.", safe(&self.fields()));
        }
        if self.generated_ids > 0 {
            text += "\nIds were generated, so loading the same again adds copies; --id-field takes them from a field.";
        }
        if !self.rejects.is_empty() {
            text += &format!("\nThe rejected documents are in {}.", safe(&self.rejects.join(", ")));
        }
        text
    }

    fn fields(&self) -> String {
        let field =
            |(name, kind): (&String, &Value)| format!("{name} ({})", kind.as_str().unwrap_or_default());
        let mut shown: Vec<_> = self.new_fields.iter().take(SHOWN_FIELDS).map(field).collect();
        if self.new_fields.len() > SHOWN_FIELDS {
            shown.push(format!("and {}", count((self.new_fields.len() - SHOWN_FIELDS) as u64, "other")));
        }
        shown.join(", ")
    }
}
