//! A writer's segments, with the deletions that it has not yet written.

use std::collections::BTreeSet;

use super::pending::Flushed;
use crate::backoff::Backoff;
use crate::codec::doc_set::DocSet;
use crate::error::{Error, Result};
use crate::manifest::{Sweeper, shard_dir};
use crate::numbering::{DocId, SeqNo};
use crate::routing::ShardId;
use crate::segment::{SegmentView, key_hash};
use crate::storage::Dir;

#[derive(Clone)]
pub(super) struct Held {
    pub view: SegmentView,
    newly_deleted: Option<DocSet>,
    /// Whether the writer's key filter has all its keys.
    pub is_filtered: bool,
    pub is_merging: bool,
    /// Why its last merge failed, and when it may join another in the background.
    pub setback: Option<(Error, Backoff)>,
    /// Whether it may have a field under a type that the field no longer has.
    is_stale: bool,
}

impl Held {
    fn new(view: SegmentView, is_filtered: bool) -> Self {
        Self { view, newly_deleted: None, is_filtered, is_merging: false, setback: None, is_stale: false }
    }

    /// Whether any document is deleted that is live in an earlier view.
    pub fn has_deletions_since(&self, earlier: &SegmentView) -> bool {
        self.newly_deleted.is_some() || self.view.deleted_docs() != earlier.deleted_docs()
    }

    pub fn delete(&mut self, doc: DocId) {
        self.newly_deleted.get_or_insert_with(|| DocSet::new(self.view.docs())).insert(doc);
    }

    /// Tests whether a document is deleted, as of now.
    pub fn deleted(&self) -> Result<impl Fn(DocId) -> bool> {
        let written = self.view.deleted()?;
        Ok(move |doc| {
            written.contains(doc) || self.newly_deleted.as_ref().is_some_and(|new| new.contains(doc))
        })
    }
}

#[derive(Clone)]
pub(super) struct Shards {
    layout_dir: Dir,
    lists: Vec<Vec<Held>>,
    /// The shards with files whose names are not yet durable.
    unsynced: BTreeSet<ShardId>,
    pub sweeper: Sweeper,
}

impl Shards {
    pub fn new(layout_dir: Dir, shards: u32, views: Vec<SegmentView>, sweeper: Sweeper) -> Self {
        let mut lists: Vec<_> = (0..shards).map(|_| Vec::new()).collect();
        for view in views {
            lists[view.shard as usize].push(Held::new(view, false));
        }
        Self { layout_dir, lists, unsynced: BTreeSet::new(), sweeper }
    }

    pub fn layout_dir(&self) -> &Dir {
        &self.layout_dir
    }

    pub fn lists(&mut self) -> &mut [Vec<Held>] {
        &mut self.lists
    }

    pub fn list(&mut self, shard: ShardId) -> &mut Vec<Held> {
        &mut self.lists[shard as usize]
    }

    /// By shard.
    pub fn views(&self) -> impl Iterator<Item = &SegmentView> {
        self.lists.iter().flatten().map(|held| &held.view)
    }

    /// Takes a new segment.
    pub fn add(&mut self, view: SegmentView, is_filtered: bool) {
        self.sweeper.add(view.file.path().to_owned());
        self.unsynced.insert(view.shard);
        self.list(view.shard).push(Held::new(view, is_filtered));
    }

    /// Takes the segments of a flush.
    pub fn add_flushed(&mut self, segments: Vec<SegmentView>, flushed: Flushed) -> Result<()> {
        segments.into_iter().for_each(|view| self.add(view, flushed.is_filtered));
        flushed.superseded.into_iter().try_for_each(|(shard, seq)| self.delete_write(shard, seq))
    }

    /// A live document's place in its shard's list, and in its segment.
    #[inline]
    pub fn find(
        &self,
        shard: ShardId,
        id: &str,
        routing: Option<&str>,
        may_be_flushed: bool,
    ) -> Result<Option<(usize, DocId)>> {
        let (list, mut hash) = (&self.lists[shard as usize], None);
        for (index, held) in
            list.iter().enumerate().rev().filter(|(_, held)| may_be_flushed || !held.is_filtered)
        {
            let (hash, is_deleted) = (*hash.get_or_insert_with(|| key_hash(id, routing)), held.deleted()?);
            if let Some((doc, _)) = held.view.find(id, routing, hash, |_, doc| Ok(!is_deleted(doc)))? {
                return Ok(Some((index, doc)));
            }
        }
        Ok(None)
    }

    /// Deletes the document of one write. The newest segments are searched first.
    pub fn delete_write(&mut self, shard: ShardId, seq: SeqNo) -> Result<()> {
        for held in self.list(shard).iter_mut().rev() {
            let doc = held.view.first_from(seq)?;
            if held.view.all().contains(&doc) && held.view.seq(doc)? == seq {
                held.delete(doc);
                break;
            }
        }
        Ok(())
    }

    /// Brings every view up to date, and drops the segments that have no document left.
    pub fn write_deletions(&mut self) -> Result<()> {
        for (shard, list) in (0..).zip(&mut self.lists) {
            for held in list.iter_mut() {
                let Some(more) = held.newly_deleted.take() else { continue };
                held.view = held.view.without(&more, &shard_dir(&self.layout_dir, shard))?;
                held.view
                    .deletions
                    .iter()
                    .for_each(|deletions| self.sweeper.add(deletions.file.path().to_owned()));
                self.unsynced.insert(shard);
            }
            list.retain(|held| held.is_merging || held.view.live_docs() > 0);
        }
        Ok(())
    }

    /// Marks the segments that hold a write from `first_seq` on.
    pub fn mark_stale(&mut self, first_seq: SeqNo) -> Result<()> {
        for held in self.lists.iter_mut().flatten() {
            held.is_stale |= held.view.first_from(first_seq)? < held.view.all().end;
        }
        Ok(())
    }

    /// Removes the stale segments, and returns them with all their deletions.
    pub fn take_stale(&mut self) -> Result<Vec<SegmentView>> {
        if self.lists.iter().flatten().any(|held| held.is_stale) {
            self.write_deletions()?;
        }
        let stale = self.lists.iter_mut().flat_map(|list| list.extract_if(.., |held| held.is_stale));
        Ok(stale.map(|held| held.view).collect())
    }

    pub fn sync_dirs(&mut self) -> Result<()> {
        std::mem::take(&mut self.unsynced)
            .into_iter()
            .try_for_each(|shard| shard_dir(&self.layout_dir, shard).sync())
    }
}
