//! An open segment file. It knows nothing of deletions.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::contents::{Contents, DocumentsData, ROUTING_FIELD};
use super::format::decode_segment;
use super::id_table::key_hash;
use super::ids::IdsReader;
use super::joined::JoinedCache;
use super::rebuild::Rebuilder;
use super::skeleton::Slot;
use super::stored::StoredReader;
use super::writer::{SegmentFile, StoredDocument};
use crate::codec::compress::Primer;
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::fields::text::TextData;
use crate::fields::vectors::Vectors;
use crate::fields::{FieldData, Input, LevelData, NestedData};
use crate::numbering::{DocId, MAX_DOCS, SeqNo};
use crate::storage::{CheckedFile, Dir};
use crate::structures::links::LinksData;
use crate::structures::{Column, Dictionary, Links, TermCursor};

/// A segment, or one level of the objects that are nested in its documents. Those are read as documents are, by
/// their fields, but have no ids, sequence numbers or sources.
pub(crate) struct Segment {
    pub entry: SegmentFile,
    pub file: Arc<CheckedFile>,
    /// Of the nested objects. Empty for the documents.
    pub path: String,
    docs: u32,
    /// To the level above.
    links: LinksData,
    pub(super) documents: DocumentsData,
    /// Sorted by name.
    pub(super) fields: Vec<(String, FieldData)>,
    /// The levels just below.
    pub(super) nested: Vec<Arc<Self>>,
    pub(super) joined: JoinedCache,
    primer: OnceLock<Option<Primer>>,
}

impl Segment {
    /// Maps the file. The work does not grow with its size.
    pub fn open(shard_dir: &Dir, entry: &SegmentFile) -> Result<Self> {
        let file = Arc::new(CheckedFile::open(shard_dir, &entry.file)?);
        let Contents { documents, top } = decode_segment(&file)?;
        let top = NestedData { path: String::new(), links: LinksData::default(), level: top };
        let segment = Self { documents, ..Self::of_level(entry, &file, top) };
        let is_whole = segment.docs == entry.docs
            && segment.documents.seqs.holds(entry.docs.into(), &file)
            && segment.fits();
        file.ensure(is_whole, "its parts disagree on the number of documents")?;
        Ok(segment)
    }

    fn of_level(entry: &SegmentFile, file: &Arc<CheckedFile>, data: NestedData) -> Self {
        let NestedData { path, links, level: LevelData { docs, fields, nested } } = data;
        let nested = nested.into_iter().map(|below| Arc::new(Self::of_level(entry, file, below))).collect();
        let (entry, file, documents) = (entry.clone(), file.clone(), DocumentsData::default());
        Self {
            entry,
            file,
            path,
            docs,
            links,
            documents,
            fields,
            nested,
            joined: JoinedCache::default(),
            primer: OnceLock::new(),
        }
    }

    fn fits(&self) -> bool {
        let fits_below =
            |below: &Arc<Self>| below.links.fits(self.docs, below.docs, &self.file) && below.fits();
        (1..=MAX_DOCS).contains(&self.docs)
            && self.fields.iter().all(|(_, field)| field.fits(self.input()))
            && self.nested.iter().all(fits_below)
    }

    /// Between a level of nested objects and the one above it.
    pub fn links(&self) -> Result<Links<'_>> {
        self.links.load(&self.file)
    }

    pub fn name(&self) -> &str {
        &self.entry.file.name
    }

    /// Deleted documents count.
    pub fn docs(&self) -> u32 {
        self.docs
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
        Ok(SeqNo(self.documents.seqs.get(&self.file, index)?.wrapping_add(index)))
    }

    pub fn version(&self, doc: DocId) -> Result<u64> {
        self.documents.versions.get(&self.file, doc.0.into())
    }

    /// The first document that was not written before `seq`.
    pub fn first_from(&self, seq: SeqNo) -> Result<DocId> {
        let seqs = &self.documents.seqs;
        Ok(DocId(
            seqs.partition_point(&self.file, |index, rest| SeqNo(rest.wrapping_add(index)) < seq)? as u32
        ))
    }

    pub fn docs_in(&self, seqs: &Range<SeqNo>) -> Result<Range<DocId>> {
        Ok(self.first_from(seqs.start)?..self.first_from(seqs.end)?)
    }

    pub fn field(&self, name: &str) -> Option<&FieldData> {
        self.place_of(name).map(|place| &self.fields[place].1)
    }

    /// A field's place among [`Self::fields`].
    #[inline]
    pub(super) fn place_of(&self, name: &str) -> Option<usize> {
        // Names are short and differ early, so a call of `memcmp` would cost more than the comparison.
        self.fields.binary_search_by(|field| field.0.bytes().cmp(name.bytes())).ok()
    }

    pub fn text(&self, name: &str) -> Option<&TextData> {
        self.field(name)?.as_text()
    }

    pub fn vectors(&self, name: &str) -> Result<Option<Vectors<'_>>> {
        self.field(name).and_then(FieldData::as_vectors).map(|vectors| vectors.open(self.input())).transpose()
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

    /// What its skeletons' slots stand for, by number.
    pub fn slots(&self) -> &[Slot] {
        &self.documents.stored.slots
    }

    /// About how large its skeletons are before compression.
    pub fn text_bytes(&self) -> u64 {
        self.documents.stored.text_bytes.unwrap_or(self.entry.file.bytes)
    }

    /// Whether they were compressed with a dictionary.
    pub fn is_packed_tightly(&self) -> bool {
        self.documents.stored.dictionary.is_some()
    }

    pub fn documents(&self) -> DocumentReader<'_> {
        let (file, data) = (&self.file, &self.documents);
        let keys = self.dictionary(ROUTING_FIELD).map(|keys| keys.cursor());
        DocumentReader {
            segment: self,
            ids: IdsReader::new(file, &data.ids),
            keys,
            stored: StoredReader::new(file, &data.stored, &self.primer),
            rebuilder: Rebuilder::new(self),
        }
    }

    /// The first document with this id and routing key that `accept` takes, with the reader that has found it. `hash` is
    /// their [`key_hash`].
    #[inline]
    pub fn find(
        &self,
        id: &str,
        routing: Option<&str>,
        hash: u32,
        accept: impl Fn(&mut DocumentReader, DocId) -> Result<bool>,
    ) -> Result<Option<(DocId, DocumentReader<'_>)>> {
        for doc in self.documents.by_key.candidates(&self.file, hash)? {
            let mut reader = self.documents();
            if accept(&mut reader, doc)? {
                let (found_id, found_routing) = reader.key(doc)?;
                if found_id == id && found_routing.unwrap_or(id) == routing.unwrap_or(id) {
                    return Ok(Some((doc, reader)));
                }
            }
        }
        Ok(None)
    }

    /// Visits the documents with this id, under any routing key, deleted or not.
    pub fn for_each_with_id(&self, id: &str, mut visit: impl FnMut(DocId)) -> Result<()> {
        let data = &self.documents;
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
    rebuilder: Rebuilder<'a>,
}

impl<'a> DocumentReader<'a> {
    /// Goes for all the parts of a document at once. They are far apart, and reading it would wait for each in turn.
    pub fn approach(&mut self, doc: DocId) -> Result<()> {
        let (file, data) = (&*self.segment.file, &self.segment.documents);
        data.ids.anticipate(file, doc);
        data.seqs.anticipate(file, doc.0.into());
        data.versions.anticipate(file, doc.0.into());
        self.stored.seek(doc)
    }

    pub fn id(&mut self, doc: DocId) -> Result<&str> {
        self.ids.get(doc)
    }

    /// The id and the routing key.
    pub fn key(&mut self, doc: DocId) -> Result<(&str, Option<&str>)> {
        Ok((self.ids.get(doc)?, routing(self.segment, &mut self.keys, doc)?))
    }

    pub fn source(&mut self, doc: DocId) -> Result<&str> {
        self.rebuilder.source(doc, self.stored.get(doc)?)
    }

    pub fn skeleton(&mut self, doc: DocId) -> Result<&[u8]> {
        self.stored.get(doc)
    }

    pub fn get(&mut self, doc: DocId) -> Result<StoredDocument<'_>> {
        let (document, rebuilder) = self.parts(doc)?;
        Ok(document.with_source(rebuilder.source(doc, document.source)?))
    }

    /// With the skeleton in place of the source.
    pub fn get_as_stored(&mut self, doc: DocId) -> Result<StoredDocument<'_, &[u8]>> {
        self.parts(doc).map(|(document, _)| document)
    }

    #[inline]
    fn parts(&mut self, doc: DocId) -> Result<(StoredDocument<'_, &[u8]>, &mut Rebuilder<'a>)> {
        let document = StoredDocument {
            id: self.ids.get(doc)?,
            routing: routing(self.segment, &mut self.keys, doc)?,
            seq: self.segment.seq(doc)?,
            version: self.segment.version(doc)?,
            source: self.stored.get(doc)?,
        };
        Ok((document, &mut self.rebuilder))
    }
}

fn routing<'a>(segment: &Segment, keys: &'a mut Option<TermCursor>, doc: DocId) -> Result<Option<&'a str>> {
    let Some(keys) = keys else { return Ok(None) };
    let Some(field) = segment.field(ROUTING_FIELD).and_then(FieldData::as_terms) else { return Ok(None) };
    field.first_ordinal(segment.input(), doc)?.map(|ordinal| keys.term_at(ordinal)).transpose()
}
