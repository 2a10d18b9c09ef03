//! Which documents of a segment are deleted, and what they added to its statistics.
//!
//! The file's data is one bit per document in little-endian 64-bit words; 1 means gone. Its record has
//! the data's span and, for each field of the segment in order, the totals of the deleted documents. Each level of
//! nested objects has the same, so that its statistics too count only what is live.

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::contents::{DeletedDocs, DeletedLevel};
use super::format::{decode_deletions, encode_deletions};
use super::reader::Segment;
use crate::bm25::FieldTotals;
use crate::codec::doc_set::{DocSet, StoredDocSet};
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::storage::{Buffering, CheckedFile, Dir, FileWriter, Written};
use crate::structures::{BLOCK, Dictionary, TermEntry};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DeletionsFile {
    #[serde(flatten)]
    pub file: Written,
    pub docs: u32,
}

/// Of a segment's documents, or of one level of the objects nested in them.
pub(crate) struct Deletions {
    /// With the count of this level.
    pub entry: DeletionsFile,
    pub file: Arc<CheckedFile>,
    record: DeletedDocs,
    /// For each level just below, in the segment's order.
    pub(super) nested: Vec<Arc<Self>>,
    /// How many deleted documents each term of several blocks has, by where its postings start.
    doc_freqs: Mutex<HashMap<u64, u32>>,
}

impl Deletions {
    pub fn open(shard_dir: &Dir, entry: &DeletionsFile, segment: &Segment) -> Result<Self> {
        let file = Arc::new(CheckedFile::open(shard_dir, &entry.file)?);
        Self::of_level(entry.clone(), &file, decode_deletions(&file)?, segment)
    }

    fn of_level(
        entry: DeletionsFile,
        file: &Arc<CheckedFile>,
        level: DeletedLevel,
        segment: &Segment,
    ) -> Result<Self> {
        let DeletedLevel { own: record, nested } = level;
        let fits = record.bits.len == u64::from(segment.docs().div_ceil(64)) * 8
            && record.totals.len() == segment.fields.len()
            && entry.docs <= segment.docs()
            && nested.len() == segment.nested.len();
        file.ensure(fits, "it does not fit its segment")?;
        let nested = nested.into_iter().zip(&segment.nested).map(|((docs, level), below)| {
            Self::of_level(DeletionsFile { docs, ..entry.clone() }, file, level, below).map(Arc::new)
        });
        let nested = nested.collect::<Result<_>>()?;
        Ok(Self { entry, file: file.clone(), record, nested, doc_freqs: Mutex::default() })
    }

    /// Writes the deletions that follow `earlier` once the documents in `more` are gone too.
    pub fn write(shard_dir: &Dir, segment: &Segment, earlier: Option<&Self>, more: &DocSet) -> Result<Self> {
        let mut file = FileWriter::new(shard_dir.clone(), "del", Buffering::among(1));
        let (docs, level) = Self::write_level(&mut file, segment, earlier, more)?;
        let file = file.finish(encode_deletions(segment.docs(), &level))?;
        Self::open(shard_dir, &DeletionsFile { file, docs }, segment)
    }

    /// Returns how many are gone at this level, and its record.
    fn write_level(
        file: &mut FileWriter,
        segment: &Segment,
        earlier: Option<&Self>,
        more: &DocSet,
    ) -> Result<(u32, DeletedLevel)> {
        let before = earlier.map(Self::bits).transpose()?.unwrap_or_default();
        let newly_deleted: Vec<_> = more.iter().filter(|&doc| !before.contains(doc)).collect();
        let mut totals = totals_of(segment, &newly_deleted)?;
        for (totals, earlier) in totals.iter_mut().zip(earlier.iter().flat_map(|earlier| earlier.totals())) {
            *totals = totals.plus(*earlier);
        }
        let mut all = DocSet::new(segment.docs());
        for (index, word) in all.words_mut().iter_mut().enumerate() {
            *word = before.word(index) | more.words().get(index).unwrap_or(&0);
        }
        let bits = file.write(&all.words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;

        let mut nested = Vec::new();
        for (place, below) in segment.nested.iter().enumerate() {
            let (links, mut objects) = (below.links()?, DocSet::new(below.docs()));
            for doc in &newly_deleted {
                links.objects_of(doc.alone()).docs().for_each(|object| objects.insert(object));
            }
            nested.push(Self::write_level(
                file,
                below,
                earlier.map(|earlier| &*earlier.nested[place]),
                &objects,
            )?);
        }
        Ok((all.count(), DeletedLevel { own: DeletedDocs { bits, totals }, nested }))
    }

    pub fn bits(&self) -> Result<StoredDocSet<'_>> {
        self.file.read(self.record.bits).map(StoredDocSet::new)
    }

    /// For each field of the segment, in order.
    pub(super) fn totals(&self) -> &[FieldTotals] {
        &self.record.totals
    }

    /// How many deleted documents have a term.
    pub(super) fn doc_freq(&self, dictionary: &Dictionary, term: &TermEntry) -> Result<u32> {
        let count = || Ok(dictionary.postings(term)?.count_in(self.bits()?));
        if term.doc_freq as usize <= BLOCK {
            return count();
        }
        let known = || self.doc_freqs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&count) = known().get(&term.postings.start) {
            return Ok(count);
        }
        let count = count()?;
        known().insert(term.postings.start, count);
        Ok(count)
    }
}

/// What these documents add to each field's statistics.
pub(super) fn totals_of(segment: &Segment, docs: &[DocId]) -> Result<Vec<FieldTotals>> {
    segment.fields.iter().map(|(_, field)| field.totals_of(segment.input(), docs)).collect()
}
