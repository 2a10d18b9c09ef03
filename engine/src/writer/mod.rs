//! Changing an index: sequence numbers, upserts, merges and commits.
//!
//! A commit syncs the new files, then their directories, and then publishes the manifest.

mod commit;
mod documents;
mod load;
pub(crate) mod log;
mod merging;
mod new_ids;
mod op;
mod options;
mod pending;
mod shards;
mod state;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde_json::Value;

pub(crate) use self::commit::Commit;
use self::commit::Running;
pub(crate) use self::documents::Change;
pub(crate) use self::merging::{Goal, MergeJob, run_all};
use self::new_ids::NewIds;
pub use self::op::{Applied, Op, Outcome, VersionType};
pub(crate) use self::options::Failures;
pub use self::options::WriterOptions;
use self::pending::Pending;
use self::shards::Shards;
use crate::build::Pipeline;
use crate::error::{Error, Result};
use crate::json;
use crate::manifest::{self, MANIFEST, Manifest, Previous, Sweeper, WRITE_LOCK};
use crate::mapping::{Definition, Survey};
use crate::merge::policy::Occasion;
use crate::numbering::SeqNo;
use crate::query::SearchRequest;
use crate::search;
use crate::segment::SegmentView;
use crate::snapshot::{Snapshot, name_of};
use crate::storage::{Dir, Lock};

const DEFAULT_LOCK_WAIT: Duration = Duration::from_secs(5);
/// A load merges before its commit only past this many segments: a process gets about 65,500 maps.
const MAX_UNMERGED_SEGMENTS: usize = 8192;

/// The one writer of an index, in any process, until it is dropped.
///
/// Writes become durable and visible together, on all shards, at [`Self::commit`]. Dropping the writer
/// discards those since the last commit.
pub struct Writer {
    dir: Dir,
    committed: Manifest,
    next_seq: SeqNo,
    has_late_fields: bool,
    keeps_previous: bool,
    is_dirty: bool,
    bookmarks: BTreeMap<String, String>,
    options: WriterOptions,
    pipeline: Pipeline,
    pending: Pending,
    shards: Shards,
    new_ids: NewIds,
    running: Option<Running>,
    /// Once a write or a sync has failed, what reached the disk is unknown, and trying again proves nothing.
    failure: Option<Error>,
    /// Set if a manifest that failed may have replaced `committed` all the same.
    is_commit_in_doubt: bool,
    _lock: Lock,
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("path", &self.dir.path()).finish_non_exhaustive()
    }
}

impl Writer {
    /// Takes the lock, removes what a crash left and replays its log. Segments among `known` are not mapped again.
    pub(crate) fn open(dir: &Dir, options: &WriterOptions, known: &[SegmentView]) -> Result<Self> {
        if !dir.has(MANIFEST) {
            return Err(manifest::not_found(dir));
        }
        let lock =
            Lock::take(dir, WRITE_LOCK, &options.holder, options.lock_wait.unwrap_or(DEFAULT_LOCK_WAIT))?;
        // A writer that was killed may have renamed its manifest and not synced. What this one acknowledges
        // rests on that commit, even if it is only "not found" or "no change".
        dir.sync()?;
        let committed = Manifest::read(dir)?;
        let (pipeline, mut shards) = open_layout(dir, &committed, known, options)?;
        shards.sweeper.sweep(&committed)?;
        let mut writer = Self {
            dir: dir.clone(),
            next_seq: committed.next_seq,
            has_late_fields: committed.layout.has_late_fields,
            bookmarks: committed.bookmarks.clone(),
            committed,
            keeps_previous: true,
            is_dirty: false,
            options: options.clone(),
            pipeline,
            pending: Pending::new(options.memory),
            shards,
            new_ids: NewIds::default(),
            running: None,
            failure: None,
            is_commit_in_doubt: false,
            _lock: lock,
        };
        writer.replay_log().map(|()| writer)
    }

    pub(crate) fn check_analyzers(&self) -> Result<()> {
        self.committed.layout.check_analyzers(&name_of(&self.dir))
    }

    /// The settings and mappings, with the fields that the writes so far have added.
    pub fn definition(&self) -> &Definition {
        self.pipeline.definition()
    }

    /// Adds fields from the body of Elasticsearch's `PUT _mapping`, and returns their names. Documents from
    /// before have them only after a reindex.
    pub fn put_mapping(&mut self, body: &str) -> Result<Vec<String>> {
        self.put_mapping_value(&json::parse(body, "the mapping")?)
    }

    /// [`Self::put_mapping`], for a body that is parsed already.
    pub fn put_mapping_value(&mut self, body: &Value) -> Result<Vec<String>> {
        self.add_fields(body, false)
    }

    fn add_fields(&mut self, body: &Value, are_guesses: bool) -> Result<Vec<String>> {
        let (old, new) = (self.definition().clone(), self.definition().with_mapping_value(body)?);
        if let Some(survey) = &mut self.pipeline.parser.survey {
            // Earlier documents may not fit the new fields, so they cannot be built again after this.
            survey.close();
            survey.extend(&new, are_guesses);
        }
        self.has_late_fields |= self.next_seq > SeqNo::FIRST && !new.indexes_like(&old);
        let added = new.field_names().filter(|name| old.field(name).is_none()).map(str::to_owned).collect();
        self.redefine(new).map(|()| added)
    }

    /// Changes settings from the body of Elasticsearch's `PUT _settings`. Those that shaped the index's
    /// files, such as its shard count, change only by a reindex.
    pub fn put_settings(&mut self, body: &str) -> Result<()> {
        if self.is_closed() {
            return self.replace_definition(self.definition().with_settings_while_closed(body)?);
        }
        self.redefine(self.definition().with_settings(body)?)
    }

    /// [`Self::put_settings`], for a body that is parsed already.
    pub fn put_settings_value(&mut self, body: &Value) -> Result<()> {
        self.put_settings(&body.to_string())
    }

    fn redefine(&mut self, definition: Definition) -> Result<()> {
        self.flush()?;
        self.rebuild_stale()?;
        if definition.to_stored() != self.definition().to_stored() {
            self.pipeline.set_definition(definition);
            // It counts as a write, so that a rollback cannot undo it unnoticed.
            (self.next_seq, self.is_dirty) = (self.next_seq.next(), true);
        }
        Ok(())
    }

    /// Deletes every document that the request's query matches, committed or not, and returns how many.
    ///
    /// A query that raises [a doubt](Snapshot::diagnose) is refused, unless the request is
    /// [loose](SearchRequest::loose).
    pub fn delete_by_query(&mut self, request: &SearchRequest) -> Result<u64> {
        self.check_writable()?;
        let (current, mut deleted) = (self.uncommitted()?, 0);
        current.check_delete(request)?;
        for selection in search::select(&current, request)? {
            let docs = selection.iter()?;
            let mut list = self.shards.list(selection.view.shard).iter_mut();
            if let Some(held) = list.find(|held| held.view.name() == selection.view.name()) {
                deleted += docs.map(|doc| held.delete(doc)).count() as u64;
            }
        }
        if deleted > 0 {
            (self.next_seq, self.is_dirty) = (self.next_seq.next(), true);
        }
        Ok(deleted)
    }

    /// Makes every write so far durable and visible. Small segments are merged on the way.
    pub fn commit(&mut self) -> Result<()> {
        self.settle()?;
        if self.is_dirty {
            self.merge_routinely()?;
        }
        self.commit_unmerged()
    }

    /// Commits, with each shard merged into at most `max_segments` segments that hold no deleted documents.
    /// No search result changes.
    pub fn merge(&mut self, max_segments: usize) -> Result<()> {
        let goal = Goal::segments(max_segments)?;
        self.settle()?;
        let merged = self.merge_now(goal)?;
        self.commit_unmerged().and(merged)
    }

    /// What the writes take that no segment holds yet.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.pipeline.heap_bytes() + self.pending.heap_bytes() + self.running_bytes()
    }

    /// Frees all of that, without a commit.
    pub(crate) fn free_memory(&mut self) -> Result<()> {
        self.flush()?;
        self.pending = Pending::new(self.options.memory);
        self.shards.lists().iter_mut().flatten().for_each(|held| held.is_filtered = false);
        Ok(())
    }

    /// Whether the workers that start from now on leave a core to other threads.
    pub(crate) fn spare_a_core(&mut self, spares: bool) {
        self.pipeline.spares_a_core = spares;
    }

    pub(crate) fn commit_unmerged(&mut self) -> Result<()> {
        self.settle()?;
        if let Some(commit) = self.begin_commit()? {
            commit.run(drop);
        }
        self.end_commit()
    }

    /// Removes unused files, unless a commit is still to come, which does.
    pub(crate) fn sweep(&mut self) {
        if !self.is_dirty && self.running.is_none() && self.failure.is_none() {
            commit::sweep(&mut self.shards, &self.committed, &self.options.failures);
        }
    }

    /// Commits a manifest with other layouts. There are no uncommitted writes.
    pub(crate) fn adopt(&mut self, manifest: Manifest, known: &[SegmentView]) -> Result<()> {
        (self.pipeline, self.shards) = open_layout(&self.dir, &manifest, known, &self.options)?;
        (self.has_late_fields, self.keeps_previous) = (manifest.layout.has_late_fields, true);
        self.publish(manifest)?;
        self.sweep();
        Ok(())
    }

    /// The next commit lets go of the layout from before the last reindex.
    pub(crate) fn forget_previous_layout(&mut self) -> Option<Previous> {
        self.keeps_previous = false;
        self.committed.previous.clone().inspect(|_| self.is_dirty = true)
    }

    /// The index with every write so far.
    pub(crate) fn uncommitted(&mut self) -> Result<Snapshot> {
        self.settle()?;
        Ok(Snapshot::assemble(&self.dir, self.manifest(), self.shards.views().cloned().collect(), None))
    }

    fn manifest(&self) -> Manifest {
        let mut manifest =
            Manifest { next_seq: self.next_seq, bookmarks: self.bookmarks.clone(), ..self.committed.clone() };
        (manifest.layout.definition, manifest.layout.has_late_fields) =
            (self.definition().clone(), self.has_late_fields);
        manifest.layout.set_segments(self.shards.views());
        manifest.previous.take_if(|_| !self.keeps_previous);
        manifest
    }

    fn publish(&mut self, manifest: Manifest) -> Result<()> {
        self.guarded(|this| {
            manifest
                .publish(&this.dir)
                .inspect_err(|_| this.is_commit_in_doubt = manifest.may_be_published(&this.dir))
        })?;
        self.is_dirty = false;
        self.note_committed(manifest);
        Ok(())
    }

    fn note_committed(&mut self, manifest: Manifest) {
        self.committed = manifest;
        self.pipeline.parser.survey.iter_mut().for_each(Survey::close);
    }

    /// Puts every write so far into files.
    fn settle(&mut self) -> Result<()> {
        self.flush()?;
        self.rebuild_stale()?;
        self.guarded(|this| this.shards.write_deletions())
    }

    fn flush(&mut self) -> Result<()> {
        self.end_commit()?;
        self.guarded(|this| this.shards.add_flushed(this.pipeline.flush()?, this.pending.flushed()))
    }

    fn limit_segments(&mut self) -> Result<()> {
        if self.shards.views().count() > MAX_UNMERGED_SEGMENTS {
            self.rebuild_stale()?;
            let merged = self.merge_now(Goal::Routine(Occasion::Commit))?;
            self.guarded(|_| merged)?;
        }
        Ok(())
    }

    /// Runs a step whose failure ends the writer.
    #[inline]
    fn guarded<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone().within("an earlier failure ended this writer"));
        }
        step(self).inspect_err(|error| self.failure = Some(error.clone()))
    }
}

fn open_layout(
    dir: &Dir,
    manifest: &Manifest,
    known: &[SegmentView],
    options: &WriterOptions,
) -> Result<(Pipeline, Shards)> {
    let (layout, sweeper) = (&manifest.layout, Sweeper::scan(dir, manifest)?);
    layout.ensure_dirs(dir)?;
    let mut pipeline =
        Pipeline::new(layout.dir(dir), layout.definition.clone(), options.thread_count(), options.memory);
    if let Some(limit) = &options.worker_limit {
        pipeline.limit_workers(limit.clone());
    }
    Ok((
        pipeline,
        Shards::new(layout.dir(dir), layout.shards.len() as u32, layout.open(dir, known)?, sweeper),
    ))
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.pipeline.abandon();
        // Only to learn which commit is the last. Whoever began it has its error.
        let _ = self.end_commit();
        if self.is_dirty && !self.is_commit_in_doubt {
            // On a full disk the space matters now. What this misses, the next writer removes.
            let _ = Sweeper::scan(&self.dir, &self.committed)
                .and_then(|mut sweeper| sweeper.sweep(&self.committed));
        }
    }
}
