//! An open segment file. It knows nothing of deletions.

use std::ops::Range;

use super::column::Column;
use super::contents::{Contents, FieldData, ROUTING_FIELD, TextData};
use super::dictionary::{Dictionary, TermCursor};
use super::id_table::key_hash;
use super::ids::IdsReader;
use super::lengths::{Length, Norms};
use super::postings::{BLOCK, Postings, Shape};
use super::stored::StoredReader;
use super::writer::{SegmentFile, StoredDocument};
use super::{DocId, MAX_DOCS, SeqNo};
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::storage::{CheckedFile, Dir};

pub(crate) struct Segment {
    pub entry: SegmentFile,
    pub file: CheckedFile,
    pub(super) contents: Contents,
}

impl Segment {
    /// Maps the file. The work does not grow with its size.
    pub fn open(shard_dir: &Dir, entry: &SegmentFile) -> Result<Self> {
        let (file, contents): (_, Contents) = CheckedFile::open(shard_dir, &entry.file)?;
        let docs = contents.docs;
        let fits = |(_, field): &(String, FieldData)| match field {
            FieldData::Text(text) => text.terms.fits(&file) && text.lengths.fits(docs, &file),
            FieldData::Keyword { terms, column, .. } => terms.fits(&file) && column.fits(docs, &file),
            FieldData::Numbers { column, .. } => column.fits(docs, &file),
        };
        let is_whole = contents.documents.seqs.holds(docs.into(), &file) && contents.fields.iter().all(fits);
        if docs != entry.docs || !(1..=MAX_DOCS).contains(&docs) || !is_whole {
            return Err(file.corrupt("its parts disagree on the number of documents"));
        }
        Ok(Self { entry: entry.clone(), file, contents })
    }

    pub fn name(&self) -> &str {
        &self.entry.file.name
    }

    /// Deleted documents count.
    pub fn docs(&self) -> u32 {
        self.contents.docs
    }

    #[inline]
    pub fn seq(&self, doc: DocId) -> Result<SeqNo> {
        Ok(self.contents.documents.seqs.get(&self.file, doc.into())?.wrapping_add(doc.into()))
    }

    pub fn version(&self, doc: DocId) -> Result<u64> {
        self.contents.documents.versions.get(&self.file, doc.into())
    }

    /// How many documents were written before `seq`.
    pub fn docs_before(&self, seq: SeqNo) -> Result<DocId> {
        let seqs = &self.contents.documents.seqs;
        Ok(seqs.partition_point(&self.file, |doc, rest| rest.wrapping_add(doc) < seq)? as DocId)
    }

    pub fn docs_in(&self, seqs: &Range<SeqNo>) -> Result<Range<DocId>> {
        Ok(self.docs_before(seqs.start)?..self.docs_before(seqs.end)?)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &FieldData)> {
        self.contents.fields.iter().map(|(name, data)| (name.as_str(), data))
    }

    pub fn field(&self, name: &str) -> Option<&FieldData> {
        let fields = &self.contents.fields;
        fields.binary_search_by(|field| field.0.as_str().cmp(name)).ok().map(|at| &fields[at].1)
    }

    pub fn text(&self, name: &str) -> Option<&TextData> {
        match self.field(name)? {
            FieldData::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The terms of a text or keyword field.
    pub fn dictionary(&self, name: &str) -> Option<Dictionary<'_>> {
        let (data, is_text) = match self.field(name)? {
            FieldData::Text(text) => (&text.terms, true),
            FieldData::Keyword { terms, .. } => (terms, false),
            FieldData::Numbers { .. } => return None,
        };
        Some(Dictionary { file: &self.file, data, shape: Shape { docs: self.docs(), is_text } })
    }

    /// The ordinals of a keyword field, in its [`Self::dictionary`].
    pub fn ordinals(&self, name: &str) -> Result<Option<Column<'_>>> {
        let Some(FieldData::Keyword { column, .. }) = self.field(name) else { return Ok(None) };
        column.load(&self.file, false).map(Some)
    }

    /// The keys of a number, date or boolean field, as the `wanted` kind that its mapping now has.
    pub fn numbers(&self, name: &str, wanted: NumberKind) -> Result<Option<Column<'_>>> {
        let Some(FieldData::Numbers { kind, column }) = self.field(name) else { return Ok(None) };
        column.load(&self.file, (*kind, wanted) == (NumberKind::Signed, NumberKind::Float)).map(Some)
    }

    /// The norms of the documents in `postings`.
    pub fn norms<'a>(&'a self, text: &'a TextData, postings: &Postings) -> Result<Norms<'a>> {
        if postings.len() > BLOCK {
            return text.lengths.norms(&self.file);
        }
        text.lengths.norms_of(&self.file, || {
            let mut docs = Vec::new();
            postings.for_each(|doc| docs.push(doc));
            docs
        })
    }

    pub fn all_norms<'a>(&'a self, text: &'a TextData) -> Result<Norms<'a>> {
        text.lengths.norms(&self.file)
    }

    /// Gives each document's length in a text field, or `None` if it lacks the field.
    pub fn lengths<'a>(&'a self, text: &'a TextData) -> Result<impl Fn(DocId) -> Option<Length> + 'a> {
        text.lengths.load(&self.file)
    }

    pub fn documents(&self) -> DocumentReader<'_> {
        let (file, data) = (&self.file, &self.contents.documents);
        let keys = self.dictionary(ROUTING_FIELD).map(|keys| keys.cursor());
        DocumentReader {
            segment: self,
            ids: IdsReader::new(file, &data.ids),
            keys,
            stored: StoredReader::new(file, &data.stored),
        }
    }

    /// The first document with this id and routing key that `accept` takes. `hash` is their [`key_hash`].
    pub fn find(
        &self,
        id: &str,
        routing: Option<&str>,
        hash: u32,
        accept: impl Fn(DocId) -> bool,
    ) -> Result<Option<DocId>> {
        for doc in self.contents.documents.by_key.candidates(&self.file, hash)? {
            if accept(doc) {
                let mut documents = self.documents();
                let (found_id, found_routing) = documents.key(doc)?;
                if found_id == id && found_routing.unwrap_or(id) == routing.unwrap_or(id) {
                    return Ok(Some(doc));
                }
            }
        }
        Ok(None)
    }

    /// Visits the documents with this id, under any routing key, deleted or not.
    pub fn for_each_with_id(&self, id: &str, mut visit: impl FnMut(DocId)) -> Result<()> {
        let data = &self.contents.documents;
        let mut ids = IdsReader::new(&self.file, &data.ids);
        for doc in data.by_id.as_ref().unwrap_or(&data.by_key).candidates(&self.file, key_hash(id, None))? {
            if ids.get(doc)? == id {
                visit(doc);
            }
        }
        Ok(())
    }
}

/// Reads documents, most quickly in ascending order.
pub(crate) struct DocumentReader<'a> {
    segment: &'a Segment,
    ids: IdsReader<'a>,
    keys: Option<TermCursor<'a>>,
    stored: StoredReader<'a>,
}

impl DocumentReader<'_> {
    pub fn id(&mut self, doc: DocId) -> Result<&str> {
        self.ids.get(doc)
    }

    /// The id and the routing key.
    pub fn key(&mut self, doc: DocId) -> Result<(&str, Option<&str>)> {
        Ok((self.ids.get(doc)?, routing(self.segment, &mut self.keys, doc)?))
    }

    pub fn source(&mut self, doc: DocId) -> Result<&str> {
        self.stored.get(doc)
    }

    pub fn get(&mut self, doc: DocId) -> Result<StoredDocument<'_>> {
        Ok(StoredDocument {
            id: self.ids.get(doc)?,
            routing: routing(self.segment, &mut self.keys, doc)?,
            seq: self.segment.seq(doc)?,
            version: self.segment.version(doc)?,
            source: self.stored.get(doc)?,
        })
    }
}

fn routing<'a>(segment: &Segment, keys: &'a mut Option<TermCursor>, doc: DocId) -> Result<Option<&'a str>> {
    let Some(keys) = keys else { return Ok(None) };
    let Some(FieldData::Keyword { column, .. }) = segment.field(ROUTING_FIELD) else { return Ok(None) };
    column.first(&segment.file, doc)?.map(|ord| keys.term_at(ord as u32)).transpose()
}
