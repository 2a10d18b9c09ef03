//! Writes a segment front to back: all documents, and then one field at a time.

use serde::{Deserialize, Serialize};

use super::contents::{Contents, DocumentsData};
use super::format::encode_segment;
use super::id_table::{IdTable, key_hash};
use super::ids::IdsWriter;
use super::skeleton::Slot;
use super::stored::StoredWriter;
use crate::codec::compress::Compressor;
use crate::error::{Error, Result};
use crate::fields::{LevelData, Output};
use crate::numbering::{DocId, MAX_DOCS, SeqNo};
use crate::storage::{Buffering, Dir, FileWriter, Scratch, Written};
use crate::structures::packed::PackedWriter;

/// What a segment keeps of a document besides its fields.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredDocument<'a, Source = &'a str> {
    pub id: &'a str,
    pub routing: Option<&'a str>,
    pub seq: SeqNo,
    pub version: u64,
    pub source: Source,
}

impl<'a, Source> StoredDocument<'a, Source> {
    #[inline]
    pub fn with_source<Other>(&self, source: Other) -> StoredDocument<'a, Other> {
        StoredDocument { id: self.id, routing: self.routing, seq: self.seq, version: self.version, source }
    }
}

/// A finished segment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SegmentFile {
    #[serde(flatten)]
    pub file: Written,
    pub docs: u32,
}

pub(crate) struct SegmentWriter {
    file: FileWriter,
    stored: StoredWriter,
    ids: IdsWriter,
    key_hashes: Scratch<u32>,
    /// Once a document has had a routing key.
    id_hashes: Option<Scratch<u32>>,
    seqs: PackedWriter,
    versions: PackedWriter,
}

impl SegmentWriter {
    pub fn new(shard_dir: Dir, compressor: Compressor, buffering: Buffering) -> Self {
        let file = FileWriter::new(shard_dir, "seg", buffering);
        let spill = file.spill();
        Self {
            stored: StoredWriter::new(compressor, &file),
            file,
            ids: IdsWriter::new(&spill),
            key_hashes: Scratch::new(&spill),
            id_hashes: None,
            seqs: PackedWriter::new(&spill),
            versions: PackedWriter::new(&spill),
        }
    }

    pub fn heap_bytes(&self) -> usize {
        let hashes = self.key_hashes.heap_bytes() + self.id_hashes.as_ref().map_or(0, Scratch::heap_bytes);
        let arrays = self.ids.heap_bytes() + self.seqs.heap_bytes() + self.versions.heap_bytes();
        self.file.heap_bytes() + self.stored.heap_bytes() + hashes + arrays
    }

    /// Adds a document that was written after the last, with its skeleton. Its routing key must also go into the routing field.
    pub fn push(&mut self, document: &StoredDocument<&[u8]>) -> Result<DocId> {
        let doc = DocId(self.key_hashes.len() as u32);
        if doc.0 == MAX_DOCS {
            return Err(Error::limit(format!("a segment holds at most {MAX_DOCS} documents")));
        }
        if document.routing.is_some() && self.id_hashes.is_none() {
            let id_hashes = self.id_hashes.insert(self.key_hashes.sibling());
            self.key_hashes.items()?.iter().for_each(|&hash| id_hashes.push(hash));
        }
        if let Some(id_hashes) = &mut self.id_hashes {
            id_hashes.push(key_hash(document.id, None));
        }
        self.key_hashes.push(key_hash(document.id, document.routing));
        self.ids.push(doc, document.id);
        self.seqs.push(document.seq.0.wrapping_sub(doc.0.into()));
        self.versions.push(document.version);
        self.stored.push(document.source, &mut self.file)?;
        Ok(doc)
    }

    pub fn end_documents(mut self, slots: Vec<Slot>) -> Result<FieldsWriter> {
        let mut file = self.file;
        let documents = DocumentsData {
            stored: self.stored.finish(slots, &mut file)?,
            ids: self.ids.finish(&mut file)?,
            by_key: IdTable::write(self.key_hashes.items()?, &mut file)?,
            by_id: self.id_hashes.map(|mut hashes| IdTable::write(hashes.items()?, &mut file)).transpose()?,
            seqs: self.seqs.finish(&mut file)?,
            versions: self.versions.finish(&mut file)?,
        };
        Ok(FieldsWriter { file, docs: self.key_hashes.len() as u32, documents })
    }
}

pub(crate) struct FieldsWriter {
    file: FileWriter,
    docs: u32,
    documents: DocumentsData,
}

impl FieldsWriter {
    /// Where a field's structures go.
    pub fn output(&mut self) -> Output<'_> {
        Output { file: &mut self.file, docs: self.docs }
    }

    pub fn finish(self, top: LevelData) -> Result<SegmentFile> {
        let record = encode_segment(&Contents { documents: self.documents, top });
        Ok(SegmentFile { file: self.file.finish(record)?, docs: self.docs })
    }
}
