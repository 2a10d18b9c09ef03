//! What the threads of a live index share: the writer, its log and the last commit.
//!
//! Locks are taken in this order: `merging`, `state`, the log's own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, RwLock};

use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::Snapshot;
use crate::storage::Dir;
use crate::writer::log::Log;
use crate::writer::{Applied, Op, Writer};

pub(super) struct Held {
    pub dir: Dir,
    pub threads: usize,
    pub log: Log,
    pub state: Mutex<State>,
    /// Tells the background threads that `state` may have work for them.
    pub changed: Condvar,
    /// Held while merges run, which is without `state`.
    pub merging: Mutex<()>,
    committed: RwLock<Snapshot>,
    /// Mirrors `unrefreshed_since`, so that gets need no lock on an index at rest.
    is_refreshed: AtomicBool,
    failure: OnceLock<Error>,
}

pub(super) struct State {
    pub writer: Writer,
    /// When the oldest write that searches do not see was made.
    pub unrefreshed_since: Option<Instant>,
    pub last_refresh_took: Duration,
    pub may_need_merge: bool,
    pub is_closed: bool,
}

impl Held {
    pub fn new(mut writer: Writer, threads: usize) -> Result<Self> {
        let committed = writer.uncommitted()?;
        let (unrefreshed_since, last_refresh_took, may_need_merge, is_closed) = Default::default();
        Ok(Self {
            dir: committed.dir().clone(),
            threads,
            log: Log::new(committed.dir(), committed.uuid()),
            state: Mutex::new(State {
                writer,
                unrefreshed_since,
                last_refresh_took,
                may_need_merge,
                is_closed,
            }),
            changed: Condvar::new(),
            merging: Mutex::new(()),
            committed: RwLock::new(committed),
            is_refreshed: AtomicBool::new(true),
            failure: OnceLock::new(),
        })
    }

    pub fn snapshot(&self) -> Snapshot {
        self.committed.read().clone()
    }

    pub fn is_refreshed(&self) -> bool {
        self.is_refreshed.load(Ordering::Acquire)
    }

    /// Runs a step with the writer. One that may have stopped half-way ends all writing.
    pub fn with_state<T>(&self, step: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        self.check()?;
        let _on_panic = FailOnPanic(self);
        step(&mut state).inspect_err(|error| {
            if is_fatal(error) {
                self.fail(error);
            }
        })
    }

    /// For a change that the log has no record for. No write comes between it and its commit.
    pub fn then_commit<T>(&self, change: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.with_state(|state| {
            let result = change(&mut state.writer)?;
            self.commit(state).map(|()| result)
        })
    }

    /// Takes a write and adds it to the log, unsynced. The inner error rejects this write alone.
    pub fn apply(&self, state: &mut State, op: Op<'_>) -> Result<Result<Applied>> {
        let outcome = state.writer.apply_observed(op, |change| {
            self.log.add(change);
            if state.unrefreshed_since.is_none() {
                state.unrefreshed_since = Some(Instant::now());
                self.is_refreshed.store(false, Ordering::Release);
                self.changed.notify_all();
            }
        });
        match outcome {
            Err(error) if is_fatal(&error) => Err(error),
            outcome => Ok(outcome),
        }
    }

    pub fn commit(&self, state: &mut State) -> Result<()> {
        let started = Instant::now();
        if !state.writer.is_dirty() {
            return Ok(());
        }
        state.writer.commit_unmerged()?;
        let committed = state.writer.uncommitted()?;
        // The old one may be the last to map some files, which are let go outside the lock.
        let _old = std::mem::replace(&mut *self.committed.write(), committed);
        self.is_refreshed.store(true, Ordering::Release);
        if state.unrefreshed_since.take().is_some() {
            state.last_refresh_took = started.elapsed();
        }
        state.may_need_merge = true;
        self.changed.notify_all();
        self.log.clear()
    }

    pub fn check(&self) -> Result<()> {
        self.failure
            .get()
            .map_or(Ok(()), |error| Err(error.clone().within("an earlier failure ended writing")))
    }

    pub fn fail(&self, error: &Error) {
        self.failure.get_or_init(|| error.clone());
    }

    /// Tells the background threads to end.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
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
