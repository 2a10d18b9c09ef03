//! Reads all of a segment and checks that its structures agree with each other.

use super::deletions::{Deletions, totals_of};
use super::id_table::key_hash;
use super::reader::Segment;
use super::writer::StoredDocument;
use crate::error::Result;
use crate::numbering::{DocId, DocRange};

impl Segment {
    /// `visit` sees every document, deleted or not.
    pub fn check(&self, visit: impl FnMut(DocId, &StoredDocument) -> Result<()>) -> Result<()> {
        self.file.whole()?;
        self.check_documents(visit)?;
        self.check_fields()
    }

    fn check_fields(&self) -> Result<()> {
        for below in &self.nested {
            below.links()?.check(&self.file)?;
            below.check_fields()?;
        }
        let fields = &self.fields;
        self.file.ensure(fields.is_sorted_by(|a, b| a.0 < b.0), "its fields are out of order")?;
        let counted = totals_of(self, &self.all().docs().collect::<Vec<_>>())?;
        self.file.ensure(
            fields.iter().map(|(_, field)| field.totals()).eq(counted),
            "a field's totals are wrong",
        )?;
        fields.iter().try_for_each(|(_, field)| field.check(self.input()))
    }

    fn check_documents(&self, mut visit: impl FnMut(DocId, &StoredDocument) -> Result<()>) -> Result<()> {
        let (mut documents, mut previous_seq) = (self.documents(), None);
        for doc in self.all().docs() {
            let document = documents.get(doc)?;
            self.file.ensure(previous_seq < Some(document.seq), "its documents are out of order")?;
            previous_seq = Some(document.seq);
            let hash = key_hash(document.id, document.routing);
            let candidates = self.documents.by_key.candidates(&self.file, hash)?;
            self.file.ensure(candidates.contains(&doc), "its id table misses a document")?;
            visit(doc, &document)?;
        }
        Ok(())
    }
}

impl Deletions {
    pub fn check(&self, segment: &Segment) -> Result<()> {
        self.file.whole()?;
        let bits = self.bits()?;
        let deleted: Vec<_> = segment.all().docs().filter(|&doc| bits.contains(doc)).collect();
        let agrees =
            deleted.len() == self.entry.docs as usize && totals_of(segment, &deleted)? == self.totals();
        self.file.ensure(agrees, "its totals disagree with its documents")?;
        self.nested.iter().zip(&segment.nested).try_for_each(|(deletions, below)| {
            let (links, gone) = (below.links()?, deletions.bits()?);
            let follows = below
                .all()
                .docs()
                .all(|object| gone.contains(object) == bits.contains(links.parent_of(object)));
            self.file.ensure(follows, "its nested objects disagree with their documents")?;
            deletions.check(below)
        })
    }
}
