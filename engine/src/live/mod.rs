//! An index that a long-lived process holds: many threads write, and each write is durable when it returns.
//!
//! A commit for each write would cost several syncs. A write goes to a log instead, whose syncs the waiting threads
//! share, and the threads of a pool commit and merge. Searches see the last commit; `get` sees every write.

mod agenda;
mod health;
mod held;
mod merges;
mod pace;
mod pool;

use std::fmt;
use std::sync::Arc;

pub use self::health::Health;
use self::held::Held;
use self::pace::wait_until;
pub use self::pool::{LivePool, PoolStats};
use crate::error::Result;
use crate::mapping::Definition;
use crate::merge::policy::Occasion;
use crate::query::SearchRequest;
use crate::reindex::{self, Progress, ReindexOptions, ReindexReport};
use crate::snapshot::{Document, Snapshot};
use crate::writer::{Applied, Goal, Op, Writer, WriterOptions};

/// Between runs of this many writes, a large batch lets gets, refreshes and other batches in.
const WRITES_PER_TURN: usize = 1024;

/// Bounds the time and the memory that a replay takes, when refreshes are rare or off.
const MAX_LOG_BYTES: u64 = 256 << 20;

/// The writer of an index, for threads to share, from [`Index::live`](crate::Index::live).
///
/// A write is synced to a log before it returns, and writes that come together share one sync. Searches see
/// it after the next refresh, which is a commit. That comes in the background, within the index's
/// `refresh_interval`, and stops no write. So do merges, though writes take up to four times as long while those are far
/// behind. Dropping this waits for those that are running, and commits.
///
/// After an error of kind `Io` or `Corrupt`, writes are refused and snapshots go on working. Drop it and
/// open the index again, which brings back every write that was acknowledged. [`Self::health`] and
/// [`WriterOptions::on_failure`] tell of failures in the background.
///
/// ```
/// # use shardwell::*;
/// # let dir = tempfile::tempdir().unwrap();
/// # let index = Index::create(dir.path().join("books"), &Definition::default())?;
/// let live = index.live(&WriterOptions::default())?;
/// live.apply(Op::index(r#"{"title": "Emma"}"#).id("1"))?;
/// assert!(live.get("1", None)?.is_some());
/// live.refresh()?;
/// assert_eq!(live.snapshot().docs(), 1);
/// # Ok::<(), shardwell::Error>(())
/// ```
pub struct LiveIndex {
    held: Arc<Held>,
    _pool: LivePool,
}

impl fmt::Debug for LiveIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LiveIndex").field(&self.held.dir.path()).finish()
    }
}

impl LiveIndex {
    pub(crate) fn new(writer: Writer, pool: LivePool, options: &WriterOptions) -> Result<Self> {
        Ok(Self { held: Held::join(&pool.common, writer, options)?, _pool: pool })
    }

    /// The index as of the last refresh. It never waits for a write.
    pub fn snapshot(&self) -> Snapshot {
        self.held.snapshot()
    }

    /// The settings and mappings, with the fields that writes since the last refresh have added.
    pub fn definition(&self) -> Definition {
        self.held.state.lock().writer.definition().clone()
    }

    /// A document as of the last write, refreshed or not.
    pub fn get(&self, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        if self.held.is_refreshed() {
            return self.snapshot().get(id, routing);
        }
        self.held.with_state(|state| state.writer.get(id, routing))
    }

    /// Makes one write, durably.
    pub fn apply(&self, op: Op<'_>) -> Result<Applied> {
        self.apply_all([op])?.remove(0)
    }

    /// Makes writes in order, durably, with one sync. Each is taken or rejected by itself, and other
    /// threads' writes may fall between them. After the outer error, any of them may or may not have happened.
    pub fn apply_all<'a>(&self, ops: impl IntoIterator<Item = Op<'a>>) -> Result<Vec<Result<Applied>>> {
        let (held, mut ops) = (&*self.held, ops.into_iter().peekable());
        let (mut outcomes, mut earliest_end) = (Vec::with_capacity(ops.size_hint().0), None);
        while ops.peek().is_some() {
            // A large batch waits as it goes, or the requests beside it would wait for all of it.
            wait_until(earliest_end);
            let is_load = outcomes.len().saturating_add(ops.size_hint().0) > WRITES_PER_TURN;
            earliest_end = held.apply(ops.by_ref().take(WRITES_PER_TURN), is_load, &mut outcomes)?;
            if held.log.bytes() >= MAX_LOG_BYTES {
                held.refresh_if(|_| held.log.bytes() >= MAX_LOG_BYTES)?;
            }
        }
        // Also when nothing was written: a conflict or a no-op may rest on another thread's unsynced write.
        held.log.sync(held.log.end()).inspect_err(|error| held.fail(error))?;
        wait_until(earliest_end);
        Ok(outcomes)
    }

    /// Commits, so that searches in any process see every write so far.
    pub fn refresh(&self) -> Result<()> {
        self.held.refresh_if(|_| true)
    }

    /// [`Writer::delete_by_query`], and a refresh.
    pub fn delete_by_query(&self, request: &SearchRequest) -> Result<u64> {
        self.held.then_commit(|writer| writer.delete_by_query(request))
    }

    /// [`Writer::put_mapping`], and a refresh.
    pub fn put_mapping(&self, body: &str) -> Result<Vec<String>> {
        self.held.then_commit(|writer| writer.put_mapping(body))
    }

    /// [`Writer::put_settings`], and a refresh.
    pub fn put_settings(&self, body: &str) -> Result<()> {
        // A closed index's writer starts anew from its commit, which no merge may outlast.
        let _no_merge = self.snapshot().is_closed().then(|| self.held.merging.write());
        self.held.then_commit(|writer| writer.put_settings(body))
    }

    /// [`Writer::set_closed`], once a merge that is running has ended.
    pub fn set_closed(&self, is_closed: bool) -> Result<()> {
        let _no_merge = self.held.merging.write();
        self.held.between_commits(|state| {
            self.held.commit(state)?;
            state.writer.set_closed(is_closed)?;
            self.held.commit(state)
        })
    }

    /// Refreshes, and merges each shard into at most `max_segments`, or with `None` as far as the background
    /// would. Writes go on meanwhile, and their segments are not counted.
    pub fn merge(&self, max_segments: Option<usize>) -> Result<()> {
        let goal = max_segments.map_or(Ok(Goal::Routine(Occasion::Background)), Goal::segments)?;
        self.refresh()?;
        merges::merge_towards(&self.held, goal)?;
        self.refresh()
    }

    /// [`Index::reindex`](crate::Index::reindex), while writes go on. They wait only for the switch. The old
    /// layout is deleted then, since the next write would rule out a rollback.
    pub fn reindex(
        &self,
        options: &ReindexOptions,
        mut progress: impl FnMut(Progress),
    ) -> Result<ReindexReport> {
        let held = &*self.held;
        self.refresh()?;
        let report = reindex::reindex(&held.dir, options, &mut progress, &mut |switch| {
            let _no_merge = held.merging.write();
            held.between_commits(|state| {
                held.commit(state)?;
                switch(&mut state.writer)?;
                // This leaves the writer with something to commit, which also shows searches the new layout.
                state.writer.forget_previous_layout();
                held.commit(state)
            })
        })?;
        Ok(ReindexReport { old_layout_bytes: 0, ..report })
    }

    /// Removes the files that only points in time held which have since ended. Each commit does that too.
    #[doc(hidden)]
    pub fn remove_unused_files(&self) {
        self.held.state.lock().writer.sweep();
    }

    /// Whether an error, also one in the background, has ended writing.
    pub fn has_failed(&self) -> bool {
        self.held.check().is_err()
    }

    /// What is known to be wrong. It never waits for a write.
    pub fn health(&self) -> Health {
        if let Some(failure) = self.held.failure.get() {
            return Health::Red(failure.clone());
        }
        match self.snapshot().health() {
            Health::Green => {
                let merge_failure = self.held.merge_failure.lock().clone();
                health::check_room(&self.held.dir)
                    .err()
                    .or(merge_failure)
                    .map_or(Health::Green, Health::Yellow)
            }
            worse => worse,
        }
    }
}

impl Drop for LiveIndex {
    fn drop(&mut self) {
        self.held.common.agenda.leave(self.held.seat);
        // A failure is reported, and the log still has every acknowledged write.
        let _ = self.refresh();
        self.held.set_heap_bytes(0);
    }
}
