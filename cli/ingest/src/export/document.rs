//! What an export keeps of a document.

use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use shardwell::Document;

/// A document without its version. It serializes as a line of [`ExportFormat::Hits`](crate::ExportFormat).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// The name of its index, in an export of several.
    pub index: Option<String>,
    /// Its `_id`.
    pub id: String,
    /// Its routing key.
    pub routing: Option<String>,
    /// Its JSON, as it was given.
    pub source: String,
}

impl Exported {
    /// A document of the only index of an export.
    pub fn new(id: String, routing: Option<String>, source: String) -> Self {
        Self { index: None, id, routing, source }
    }
}

impl From<Document> for Exported {
    fn from(Document { id, routing, source, .. }: Document) -> Self {
        Self::new(id, routing, source)
    }
}

impl Serialize for Exported {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let source =
            RawValue::from_string(self.source.replace(['\n', '\r'], "")).map_err(S::Error::custom)?;
        let mut hit = serializer.serialize_map(None)?;
        if let Some(index) = &self.index {
            hit.serialize_entry("_index", index)?;
        }
        hit.serialize_entry("_id", &self.id)?;
        if let Some(routing) = &self.routing {
            hit.serialize_entry("_routing", routing)?;
        }
        hit.serialize_entry("_source", &source)?;
        hit.end()
    }
}
