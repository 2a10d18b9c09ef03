//! What the threads of a live index share: the writer, its log and the last commit.
//!
//! Locks are taken in this order: `merging`, `committing`, `state`, and then any other. Writes need only `state`,
//! which a refresh holds for a moment at its start and at its end.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard, RwLock};

use super::agenda::{Agenda, Chore, Seat};
use super::pace::Pace;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::Snapshot;
use crate::storage::Dir;
use crate::writer::log::{Log, Ticket};
use crate::writer::{Applied, Commit, Failures, Op, Writer, WriterOptions};

/// What the indexes of a pool have in common.
#[derive(Default)]
pub(super) struct Common {
    pub agenda: Agenda<Held>,
    /// The limit of `heap_bytes`.
    pub memory: usize,
    pub heap_bytes: AtomicUsize,
    pub refreshes: AtomicU64,
    pub merges: AtomicU64,
}

pub(super) struct Held {
    pub common: Arc<Common>,
    pub seat: Seat,
    pub dir: Dir,
    pub threads: usize,
    memory: usize,
    pub log: Log,
    pub state: Mutex<State>,
    /// Held from the start of a commit to its end.
    committing: Mutex<()>,
    /// Shared by the merges in the background. Whoever must have none running takes it whole.
    pub merging: RwLock<()>,
    committed: RwLock<Snapshot>,
    /// Whether `committed` has every write, so that gets need no lock on an index at rest.
    is_refreshed: AtomicBool,
    /// This index's part of the pool's.
    heap_bytes: AtomicUsize,
    pub failures: Failures,
    /// What ended writing.
    pub failure: OnceLock<Error>,
    pub merge_failure: Mutex<Option<Error>>,
}

pub(super) struct State {
    pub writer: Writer,
    /// When the oldest write was made that no commit has taken.
    pub unrefreshed_since: Option<Instant>,
    last_refresh_took: Duration,
    pub pace: Pace,
}

/// A commit that has begun, and the end of its writes in the log.
type Begun = (Commit, Ticket);

impl Held {
    /// Joins a pool, until it leaves the pool's agenda.
    pub fn join(common: &Arc<Common>, mut writer: Writer, options: &WriterOptions) -> Result<Arc<Self>> {
        let committed = writer.uncommitted()?;
        Ok(common.agenda.join(|seat| Self {
            common: common.clone(),
            seat,
            dir: committed.dir().clone(),
            threads: options.thread_count(),
            memory: options.memory,
            log: Log::new(committed.dir(), committed.uuid()),
            state: Mutex::new(State {
                writer,
                unrefreshed_since: None,
                last_refresh_took: Duration::ZERO,
                pace: Pace::default(),
            }),
            committing: Mutex::new(()),
            merging: RwLock::new(()),
            committed: RwLock::new(committed),
            is_refreshed: AtomicBool::new(true),
            heap_bytes: AtomicUsize::new(0),
            failures: options.failures.clone(),
            failure: OnceLock::new(),
            merge_failure: Mutex::new(None),
        }))
    }

    pub fn snapshot(&self) -> Snapshot {
        self.committed.read().clone()
    }

    pub fn is_refreshed(&self) -> bool {
        self.is_refreshed.load(Acquire)
    }

    pub fn schedule(&self, chore: Chore, time: Instant) {
        self.common.agenda.schedule(self.seat, chore, time);
    }

    /// Runs a step with the writer. One that may have stopped half-way ends all writing.
    pub fn with_state<T>(&self, step: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.with_locked(self.state.lock(), step)
    }

    fn with_locked<T>(
        &self,
        mut state: MutexGuard<State>,
        step: impl FnOnce(&mut State) -> Result<T>,
    ) -> Result<T> {
        self.check()?;
        let _on_panic = FailOnPanic(self);
        let outcome = step(&mut state);
        self.set_heap_bytes(state.writer.heap_bytes());
        outcome.inspect_err(|error| {
            if is_fatal(error) {
                self.fail(error);
            }
        })
    }

    /// [`Self::with_state`], for a step that would otherwise wait for a commit while it keeps writes out.
    pub fn between_commits<T>(&self, step: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let _committing = self.committing.lock();
        self.with_state(step)
    }

    /// For a change that the log has no record for. No write comes between it and its commit.
    pub fn then_commit<T>(&self, change: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.between_commits(|state| {
            let result = change(&mut state.writer)?;
            self.commit(state).map(|()| result)
        })
    }

    /// Takes writes and adds them to the log, unsynced. An error among the outcomes rejects that write alone.
    /// Returns the time before which their request should not end, if merges are behind.
    pub fn apply<'a>(
        &self,
        ops: impl Iterator<Item = Op<'a>>,
        is_load: bool,
        outcomes: &mut Vec<Result<Applied>>,
    ) -> Result<Option<Instant>> {
        let earliest_end = self.with_state(|state| {
            let (began, earlier) = (Instant::now(), outcomes.len());
            // Small requests come with searches, and each would wait for workers that compete with those.
            state.writer.spare_a_core(!is_load);
            for op in ops {
                let outcome = state.writer.apply_observed(op, |change| {
                    self.log.add(change);
                    state.unrefreshed_since.get_or_insert_with(Instant::now);
                    self.is_refreshed.store(false, Release);
                });
                match outcome {
                    Err(error) if is_fatal(&error) => return Err(error),
                    outcome => outcomes.push(outcome),
                }
            }
            self.schedule_refresh(state);
            Ok(state.pace.charge(outcomes.len() - earlier, began, began.elapsed()))
        })?;
        self.keep_within_budget().map(|()| earliest_end)
    }

    /// Commits, while writes go on.
    pub fn refresh_if(&self, is_wanted: impl FnOnce(&State) -> bool) -> Result<()> {
        let (_committing, started) = (self.committing.lock(), Instant::now());
        let begun =
            self.with_state(|state| if is_wanted(state) { self.begin_commit(state) } else { Ok(None) })?;
        let Some(begun) = begun else { return Ok(()) };
        let retired = self.run_commit(begun);
        self.with_state(|state| {
            state.last_refresh_took = started.elapsed();
            self.end_commit(state).and(retired)
        })
    }

    pub fn refresh_if_due(&self) -> Result<()> {
        self.refresh_if(|state| {
            let is_due = self.refresh_time(state).is_some_and(|time| time <= Instant::now());
            if !is_due {
                self.schedule_refresh(state);
            }
            is_due
        })
    }

    /// Commits, within a step [between commits](Self::between_commits).
    pub fn commit(&self, state: &mut State) -> Result<()> {
        let Some(begun) = self.begin_commit(state)? else { return Ok(()) };
        let retired = self.run_commit(begun);
        self.end_commit(state).and(retired)
    }

    fn begin_commit(&self, state: &mut State) -> Result<Option<Begun>> {
        state.unrefreshed_since = None;
        Ok(state.writer.begin_commit()?.map(|commit| (commit, self.log.turn())))
    }

    /// The error is the log's. That of the commit is the writer's to tell.
    fn run_commit(&self, (commit, end_in_log): Begun) -> Result<()> {
        let retired = commit.run(|snapshot| {
            // The old one may be the last to map some files, which are let go outside the lock.
            let _old = std::mem::replace(&mut *self.committed.write(), snapshot);
            self.log.retire(end_in_log)
        });
        retired.unwrap_or(Ok(()))
    }

    fn end_commit(&self, state: &mut State) -> Result<()> {
        state.writer.end_commit()?;
        state.pace.backlog = state.writer.merge_backlog();
        self.is_refreshed.store(state.unrefreshed_since.is_none(), Release);
        self.common.refreshes.fetch_add(1, Relaxed);
        self.schedule(Chore::Merge, Instant::now());
        Ok(())
    }

    fn schedule_refresh(&self, state: &State) {
        if let Some(time) = self.refresh_time(state) {
            self.schedule(Chore::Refresh, time);
        }
    }

    /// Early by about as long as a refresh takes, so that it is over within the interval. It is at once if later writes
    /// would otherwise find no memory while it runs.
    fn refresh_time(&self, state: &State) -> Option<Instant> {
        let (since, interval) =
            state.unrefreshed_since.zip(state.writer.definition().options().refresh_interval)?;
        if state.writer.heap_bytes() - state.writer.running_bytes() >= self.memory / 2 {
            return Some(since);
        }
        let head_start = (state.last_refresh_took + interval / 10).min(interval / 2);
        since.checked_add(interval - head_start)
    }

    pub fn set_heap_bytes(&self, bytes: usize) {
        let before = self.heap_bytes.swap(bytes, Relaxed);
        self.common.heap_bytes.fetch_add(bytes.wrapping_sub(before), Relaxed);
    }

    /// Frees the memory of the indexes that hold the most, or of this one if that index is busy.
    fn keep_within_budget(&self) -> Result<()> {
        const PATIENCE: Duration = Duration::from_millis(100);
        let free = |state: &mut State| state.writer.free_memory();
        while self.common.heap_bytes.load(Relaxed) > self.common.memory {
            let largest = self.common.agenda.greatest(|held| held.heap_bytes.load(Relaxed));
            // Its failure is reported to its own listener.
            let is_freed = largest.is_some_and(|visit| {
                let state = visit.index.state.try_lock_for(PATIENCE);
                state.is_some_and(|state| visit.index.with_locked(state, free).is_ok())
            });
            if !is_freed {
                return self.with_state(free);
            }
        }
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        self.failure
            .get()
            .map_or(Ok(()), |error| Err(error.clone().within("an earlier failure ended writing")))
    }

    pub fn fail(&self, error: &Error) {
        if self.failure.set(error.clone()).is_ok() {
            self.failures.report(&error.clone().within("writing has stopped"));
        }
    }
}

fn is_fatal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt)
}

/// The locks here are fair to waiting threads, which the standard ones are not, but a panic does not poison
/// them.
struct FailOnPanic<'a>(&'a Held);

impl Drop for FailOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.fail(&Error::new(ErrorKind::Io, "a thread panicked while it wrote"));
        }
    }
}
