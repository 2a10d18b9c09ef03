//! The threads and the memory that the live indexes of a process share.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;

use super::agenda::Chore;
use super::held::{Common, Held};
use super::merges;
use crate::build::WorkerLimit;
use crate::error::{Error, ErrorKind, Result};
use crate::machine::{Priority, cores};

/// However few the cores: each tier's merges take eight times as long as those of the one below, whose segments must not
/// pile up behind them.
const MERGING_THREADS: usize = 4;

/// Threads for refreshes, merges and indexing, and one memory budget, for any number of
/// [live indexes](crate::Index::live_in). It has at most 28 threads. On Linux, those that index and
/// merge give way to the others, such as those that search. Its clones are the same pool.
///
/// ```
/// # use shardwell::*;
/// # let dir = tempfile::tempdir().unwrap();
/// let pool = LivePool::new(256 << 20)?;
/// let options = WriterOptions::default().on_failure(|error| eprintln!("{error}"));
/// let index = Index::create(dir.path().join("books"), &Definition::default())?;
/// let live = index.live_in(&pool, &options)?;
/// live.apply(Op::index(r#"{"title": "Emma"}"#))?;
/// assert!(matches!(live.health(), Health::Green));
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone)]
pub struct LivePool {
    pub(super) common: Arc<Common>,
    /// `None` leaves each writer its own.
    pub(crate) worker_limit: Option<WorkerLimit>,
    _threads: Arc<Threads>,
}

/// What the indexes of a [`LivePool`] hold, and have done since it was made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PoolStats {
    /// The heap of the writes that no segment holds yet.
    pub heap_bytes: usize,
    /// The commits.
    pub refreshes: u64,
    /// The merges that succeeded.
    pub merges: u64,
}

impl fmt::Debug for LivePool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LivePool").field(&self.stats()).finish()
    }
}

impl LivePool {
    /// Once the writes that its indexes hold pass `memory` bytes in all, the index with the most puts its own into
    /// segments. Each also keeps within the [memory of its writer](crate::WriterOptions::memory).
    pub fn new(memory: usize) -> Result<Self> {
        // Two at least, so that a slow refresh does not hold up all others.
        let refreshing = cores().clamp(2, 8);
        let worker_limit = Some(WorkerLimit::new((2 * cores()).clamp(4, 16), Priority::Background));
        Ok(Self { worker_limit, ..Self::start(memory, refreshing, MERGING_THREADS)? })
    }

    /// For an index that shares nothing.
    pub(crate) fn for_one() -> Result<Self> {
        Self::start(usize::MAX, 1, MERGING_THREADS / 2)
    }

    /// Its figures now.
    pub fn stats(&self) -> PoolStats {
        let Common { heap_bytes, refreshes, merges, .. } = &*self.common;
        PoolStats {
            heap_bytes: heap_bytes.load(Relaxed),
            refreshes: refreshes.load(Relaxed),
            merges: merges.load(Relaxed),
        }
    }

    fn start(memory: usize, refreshing: usize, merging: usize) -> Result<Self> {
        let common = Arc::new(Common { memory, ..Common::default() });
        let mut threads = Threads { common: common.clone(), handles: Vec::new() };
        for (chore, name, count) in
            [(Chore::Refresh, "refresh", refreshing), (Chore::Merge, "merge", merging)]
        {
            for _ in 0..count {
                let (common, builder) = (common.clone(), std::thread::Builder::new());
                let handle = builder.name(format!("shardwell-{name}")).spawn(move || work(&common, chore));
                threads
                    .handles
                    .push(handle.map_err(|cause| Error::io("start a thread to", Path::new(name), cause))?);
            }
        }
        Ok(Self { common, worker_limit: None, _threads: Arc::new(threads) })
    }
}

fn work(common: &Common, chore: Chore) {
    let (run, priority): (fn(&Held) -> Result<()>, _) = match chore {
        Chore::Refresh => (Held::refresh_if_due, Priority::Normal),
        Chore::Merge => (merges::merge_once, Priority::Background),
    };
    priority.assume();
    while let Some(visit) = common.agenda.next(chore) {
        // The thread serves other indexes too.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&visit.index)))
            .unwrap_or_else(|_| Err(Error::new(ErrorKind::Io, "a thread panicked in the background")));
        if let Err(error) = outcome {
            visit.index.fail(&error);
        }
    }
}

/// They end with the last clone of the pool, and each index has one.
struct Threads {
    common: Arc<Common>,
    handles: Vec<JoinHandle<()>>,
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.common.agenda.stop();
        // One can only have panicked in the caller's own listener.
        self.handles.drain(..).for_each(|handle| drop(handle.join()));
    }
}
