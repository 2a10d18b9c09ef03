//! Which documents of a segment are deleted, and what they added to its statistics.
//!
//! The file's data is one bit per document in little-endian 64-bit words; 1 means gone. Its record has
//! the data's span and, for each field of the segment in order, the totals of the deleted documents.

use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::contents::DeletedDocs;
use super::format::{decode_deletions, encode_deletions};
use super::reader::Segment;
use crate::bm25::FieldTotals;
use crate::codec::doc_set::{DocSet, StoredDocSet};
use crate::error::Result;
use crate::numbering::DocId;
use crate::storage::{Buffering, CheckedFile, Dir, FileWriter, Written};
use crate::structures::{BLOCK, Dictionary, TermEntry};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DeletionsFile {
    #[serde(flatten)]
    pub file: Written,
    pub docs: u32,
}

pub(crate) struct Deletions {
    pub entry: DeletionsFile,
    pub file: CheckedFile,
    record: DeletedDocs,
    /// How many deleted documents each term of several blocks has, by where its postings start.
    doc_freqs: Mutex<HashMap<u64, u32>>,
}

impl Deletions {
    pub fn open(shard_dir: &Dir, entry: &DeletionsFile, segment: &Segment) -> Result<Self> {
        let file = CheckedFile::open(shard_dir, &entry.file)?;
        let record = decode_deletions(&file)?;
        if record.bits.len != u64::from(segment.docs().div_ceil(64)) * 8
            || record.totals.len() != segment.contents.fields.len()
            || entry.docs > segment.docs()
        {
            return Err(file.corrupt("it does not fit its segment"));
        }
        Ok(Self { entry: entry.clone(), file, record, doc_freqs: Mutex::default() })
    }

    /// Writes the deletions that follow `earlier` once the documents in `more` are gone too.
    pub fn write(shard_dir: &Dir, segment: &Segment, earlier: Option<&Self>, more: &DocSet) -> Result<Self> {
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

        let mut file = FileWriter::new(shard_dir.clone(), "del", Buffering::among(1));
        let bits = file.write(&all.words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
        let file = file.finish(encode_deletions(segment.docs(), &DeletedDocs { bits, totals }))?;
        Self::open(shard_dir, &DeletionsFile { file, docs: all.count() }, segment)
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
    segment.contents.fields.iter().map(|(_, field)| field.totals_of(segment.input(), docs)).collect()
}
