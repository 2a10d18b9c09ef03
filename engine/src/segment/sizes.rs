//! What takes the space in a segment's file.

use super::id_table::IdTable;
use super::reader::Segment;
use crate::error::Result;

impl Segment {
    /// Visits each field of every level, and `_source` and `_id`, with some of its bytes.
    pub fn for_each_size(&self, visit: &mut impl FnMut(&str, u64)) -> Result<()> {
        for (name, field) in &self.fields {
            visit(name, field.bytes(self.input())?);
        }
        self.nested.iter().try_for_each(|below| below.for_each_size(visit))?;
        let (stored, ids) = (&self.documents.stored, &self.documents.ids);
        visit("_source", stored.offsets.bytes_with_targets(&self.file)?);
        visit("_source", stored.first_docs.bytes());
        visit("_source", stored.dictionary.map_or(0, |dictionary| dictionary.len));
        visit("_id", ids.bytes.len);
        visit("_id", ids.offsets.bytes());
        for IdTable { starts, entries } in self.documents.by_id.iter().chain([&self.documents.by_key]) {
            visit("_id", starts.bytes());
            visit("_id", entries.bytes());
        }
        Ok(())
    }
}
