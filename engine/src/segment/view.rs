//! A segment as one commit sees it: with that commit's deletions.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::deletions::Deletions;
use super::reader::Segment;
use crate::bm25::FieldTotals;
use crate::codec::doc_set::{DocSet, StoredDocSet};
use crate::error::{Error, Result};
use crate::mapping::is_inside;
use crate::numbering::{DocId, DocRange};
use crate::routing::ShardId;
use crate::storage::Dir;
use crate::structures::{Dictionary, TermEntry};

#[derive(Clone)]
pub(crate) struct SegmentView {
    pub segment: Arc<Segment>,
    pub deletions: Option<Arc<Deletions>>,
    pub shard: ShardId,
    /// The levels just below.
    levels: Vec<Self>,
}

impl Deref for SegmentView {
    type Target = Segment;

    fn deref(&self) -> &Segment {
        &self.segment
    }
}

impl SegmentView {
    pub fn new(segment: Arc<Segment>, deletions: Option<Arc<Deletions>>, shard: ShardId) -> Self {
        let levels = segment.nested.iter().enumerate().map(|(place, below)| {
            Self::new(
                below.clone(),
                deletions.as_ref().map(|deletions| deletions.nested[place].clone()),
                shard,
            )
        });
        Self { levels: levels.collect(), segment, deletions, shard }
    }

    /// The level just below this one that is at `path`, or that has it inside.
    pub fn toward(&self, path: &str) -> Option<&Self> {
        let mut below = self.levels.iter().filter(|level| is_inside(&level.path, &self.path));
        below.find(|level| level.path == path || is_inside(path, &level.path))
    }

    /// This level or one below it. `None` if the segment has no objects there.
    pub fn level(&self, path: &str) -> Option<&Self> {
        std::iter::successors(Some(self), |level| level.toward(path)).find(|level| level.path == path)
    }

    /// This segment once the documents in `more` are gone too. It writes the file that says so.
    pub fn without(&self, more: &DocSet, shard_dir: &Dir) -> Result<Self> {
        let deletions = Deletions::write(shard_dir, &self.segment, self.deletions.as_deref(), more)?;
        Ok(Self::new(self.segment.clone(), Some(Arc::new(deletions)), self.shard))
    }

    /// Empty if no document is deleted.
    pub fn deleted(&self) -> Result<StoredDocSet<'_>> {
        self.deletions.as_ref().map_or(Ok(StoredDocSet::default()), |deletions| deletions.bits())
    }

    /// What a read of its files has met so far, in this process.
    pub fn known_damage(&self) -> Option<&Error> {
        self.file.known_damage().or_else(|| self.deletions.as_ref()?.file.known_damage())
    }

    pub fn deleted_docs(&self) -> u32 {
        self.deletions.as_ref().map_or(0, |deletions| deletions.entry.docs)
    }

    pub fn live_docs(&self) -> u32 {
        self.docs() - self.deleted_docs()
    }

    pub fn live_in(&self, docs: Range<DocId>) -> Result<impl Iterator<Item = DocId>> {
        let deleted = self.deleted()?;
        Ok(docs.docs().filter(move |&doc| !deleted.contains(doc)))
    }

    pub fn bytes(&self) -> u64 {
        self.entry.file.bytes + self.deletions.as_ref().map_or(0, |deletions| deletions.entry.file.bytes)
    }

    /// About what it takes once it is written as a load would write it.
    pub fn loose_bytes(&self) -> u64 {
        /// What a dictionary saves of prose, beside LZ4.
        const SAVED_FRACTION: u64 = 4;
        self.bytes().saturating_add(if self.is_packed_tightly() {
            self.text_bytes() / SAVED_FRACTION
        } else {
            0
        })
    }

    pub fn live_totals(&self, field: &str) -> FieldTotals {
        let Some(at) = self.place_of(field) else { return FieldTotals::default() };
        let deleted = self.deletions.as_ref().and_then(|deletions| deletions.totals().get(at).copied());
        self.fields[at].1.totals().minus(deleted.unwrap_or_default())
    }

    /// How many live documents have a term in a field.
    pub fn live_docs_with(&self, field: &str, term: &str) -> Result<u32> {
        let Some(dictionary) = self.dictionary(field) else { return Ok(0) };
        dictionary.get(term.as_bytes())?.map_or(Ok(0), |entry| self.live_doc_freq(&dictionary, &entry))
    }

    pub fn live_doc_freq(&self, dictionary: &Dictionary, term: &TermEntry) -> Result<u32> {
        let Some(deletions) = &self.deletions else { return Ok(term.doc_freq) };
        Ok(term.doc_freq.saturating_sub(deletions.doc_freq(dictionary, term)?))
    }
}
