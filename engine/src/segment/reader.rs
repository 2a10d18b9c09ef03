//! An open segment file. It knows nothing of deletions.

use std::ops::Range;

use super::contents::{Contents, ROUTING_FIELD};
use super::format::decode_segment;
use super::id_table::key_hash;
use super::ids::IdsReader;
use super::stored::StoredReader;
use super::writer::{SegmentFile, StoredDocument};
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::fields::text::TextData;
use crate::fields::{FieldData, Input};
use crate::numbering::{DocId, MAX_DOCS, SeqNo};
use crate::storage::{CheckedFile, Dir};
use crate::structures::{Column, Dictionary, TermCursor};

pub(crate) struct Segment {
    pub entry: SegmentFile,
    pub file: CheckedFile,
    pub(super) contents: Contents,
}

impl Segment {
    /// Maps the file. The work does not grow with its size.
    pub fn open(shard_dir: &Dir, entry: &SegmentFile) -> Result<Self> {
        let file = CheckedFile::open(shard_dir, &entry.file)?;
        let contents = decode_segment(&file)?;
        let input = Input { file: &file, docs: contents.docs };
        let is_whole = input.docs == entry.docs
            && (1..=MAX_DOCS).contains(&input.docs)
            && contents.documents.seqs.holds(input.docs.into(), &file)
            && contents.fields.iter().all(|(_, field)| field.fits(input));
        file.ensure(is_whole, "its parts disagree on the number of documents")?;
        Ok(Self { entry: entry.clone(), file, contents })
    }

    pub fn name(&self) -> &str {
        &self.entry.file.name
    }

    /// Deleted documents count.
    pub fn docs(&self) -> u32 {
        self.contents.docs
    }

    pub fn all(&self) -> Range<DocId> {
        DocId::all(self.docs())
    }

    /// What its fields are read from.
    #[inline]
    pub fn input(&self) -> Input<'_> {
        Input { file: &self.file, docs: self.docs() }
    }

    #[inline]
    pub fn seq(&self, doc: DocId) -> Result<SeqNo> {
        let index = doc.0.into();
        Ok(SeqNo(self.contents.documents.seqs.get(&self.file, index)?.wrapping_add(index)))
    }

    pub fn version(&self, doc: DocId) -> Result<u64> {
        self.contents.documents.versions.get(&self.file, doc.0.into())
    }

    /// The first document that was not written before `seq`.
    pub fn first_from(&self, seq: SeqNo) -> Result<DocId> {
        let seqs = &self.contents.documents.seqs;
        Ok(DocId(
            seqs.partition_point(&self.file, |index, rest| SeqNo(rest.wrapping_add(index)) < seq)? as u32
        ))
    }

    pub fn docs_in(&self, seqs: &Range<SeqNo>) -> Result<Range<DocId>> {
        Ok(self.first_from(seqs.start)?..self.first_from(seqs.end)?)
    }

    pub fn field(&self, name: &str) -> Option<&FieldData> {
        let fields = &self.contents.fields;
        fields.binary_search_by(|field| field.0.as_str().cmp(name)).ok().map(|at| &fields[at].1)
    }

    pub fn text(&self, name: &str) -> Option<&TextData> {
        self.field(name)?.as_text()
    }

    /// The terms of a field that has any.
    pub fn dictionary(&self, name: &str) -> Option<Dictionary<'_>> {
        self.field(name)?.dictionary(self.input())
    }

    /// The ordinals of a field of whole terms, in its [`Self::dictionary`].
    pub fn ordinals(&self, name: &str) -> Result<Option<Column<'_>>> {
        self.field(name).and_then(FieldData::as_terms).map(|terms| terms.ordinals(self.input())).transpose()
    }

    /// The keys of a field of numbers, as the `wanted` kind that its mapping now has.
    pub fn numbers(&self, name: &str, wanted: NumberKind) -> Result<Option<Column<'_>>> {
        let numbers = self.field(name).and_then(FieldData::as_numbers);
        numbers.map(|numbers| numbers.keys(self.input(), wanted)).transpose()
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
    let Some(field) = segment.field(ROUTING_FIELD).and_then(FieldData::as_terms) else { return Ok(None) };
    field.first_ordinal(segment.input(), doc)?.map(|ordinal| keys.term_at(ordinal)).transpose()
}
