//! Reads documents by their ids.

use std::borrow::Cow;

use serde_json::Value;

use crate::error::Result;
use crate::fetch::{FieldReader, shown_source};
use crate::mapping::Definition;
use crate::query::{ValueOrigin, WantedField};
use crate::snapshot::{Document, Found, Snapshot};

impl Snapshot {
    /// The document with this id and routing key. It reads one shard. What the mapping hides of `_source`
    /// is left out; [`Self::export`] has it.
    pub fn get(&self, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        self.check_readable()?;
        let Some(mut found) = self.find(id, routing)? else { return Ok(None) };
        Document::new(&found.reader.get(found.doc)?).shown(self.definition()).map(Some)
    }

    /// A document's values in those of these fields or patterns that are mapped with `"store": true`.
    pub fn stored_fields(
        &self,
        id: &str,
        routing: Option<&str>,
        names: &[&str],
    ) -> Result<Vec<(String, Vec<Value>)>> {
        self.check_readable()?;
        let Some(Found { segment, doc, mut reader }) = self.find(id, routing)? else { return Ok(Vec::new()) };
        let wanted: Vec<_> =
            names.iter().map(|&name| WantedField::new(name, None, ValueOrigin::Stored)).collect();
        let view = &self.segments()[segment];
        FieldReader::new(&wanted, self.definition())?.read(view, doc, reader.get(doc)?.source, "{}")
    }

    /// [`Self::get`] for each id and routing key, in their order. Each stored block is read once.
    pub fn get_many(&self, keys: &[(&str, Option<&str>)]) -> Result<Vec<Option<Document>>> {
        self.check_readable()?;
        let mut found = Vec::new();
        for (slot, &(id, routing)) in keys.iter().enumerate() {
            found.extend(self.locate(id, routing)?.map(|(segment, doc)| (segment, doc, slot)));
        }
        found.sort_unstable();
        let mut documents = vec![None; keys.len()];
        for group in found.chunk_by(|a, b| a.0 == b.0) {
            let mut reader = self.segments()[group[0].0].documents();
            for &(_, doc, slot) in group {
                documents[slot] = Some(Document::new(&reader.get(doc)?).shown(self.definition())?);
            }
        }
        Ok(documents)
    }
}

impl Document {
    /// Without the part of `_source` that the mapping hides.
    pub(crate) fn shown(mut self, definition: &Definition) -> Result<Self> {
        match shown_source(&self.source, definition)? {
            Some(Cow::Borrowed(_)) => {}
            Some(Cow::Owned(part)) => self.source = part,
            None => self.source = "{}".to_owned(),
        }
        Ok(self)
    }
}
