//! The resources that a writer may use.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use crate::build::WorkerLimit;
use crate::error::Error;
use crate::machine::cores;

/// How [`Index::writer_with`](crate::Index::writer_with) sets up a writer.
#[derive(Clone, Debug)]
#[must_use]
pub struct WriterOptions {
    threads: usize,
    pub(crate) memory: usize,
    pub(crate) holder: String,
    pub(crate) lock_wait: Option<Duration>,
    pub(crate) failures: Failures,
    /// Set if other writers' workers count too.
    pub(crate) worker_limit: Option<WorkerLimit>,
}

type Listener = dyn Fn(&Error) + Send + Sync;

/// Where the failures go that no call returns.
#[derive(Clone, Default)]
pub(crate) struct Failures(Option<Arc<AssertUnwindSafe<Box<Listener>>>>);

impl Failures {
    pub fn report(&self, error: &Error) {
        if let Some(listener) = &self.0 {
            (listener.0)(error);
        }
    }
}

impl fmt::Debug for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failures").finish_non_exhaustive()
    }
}

/// Parsing on the caller's thread feeds about this many workers.
const MAX_DEFAULT_THREADS: usize = 8;

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            threads: 0,
            memory: 256 << 20,
            holder: "another writer".into(),
            lock_wait: None,
            failures: Failures::default(),
            worker_limit: None,
        }
    }
}

impl WriterOptions {
    /// Indexes and merges on this many threads. With 0, the default, there is one for each core, up to 8.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Keeps the heap within about this many bytes, for all threads and shards together. The default is
    /// 256 MiB. One document is always held whole.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes, ..self }
    }

    /// What other writers are told holds the index.
    pub fn holder(self, holder: impl Into<String>) -> Self {
        Self { holder: holder.into(), ..self }
    }

    /// How long to wait for another writer to finish. The default is 5 seconds, and 10 minutes for the
    /// switch of a reindex.
    pub fn lock_wait(self, wait: Duration) -> Self {
        Self { lock_wait: Some(wait), ..self }
    }

    /// Calls `listener` with each failure that no call returns, since no write was lost by it: a merge that finds
    /// no room or damage, a file that cannot be removed, a refresh in the background. It may run on any thread, and
    /// must not use the writer.
    pub fn on_failure(self, listener: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { failures: Failures(Some(Arc::new(AssertUnwindSafe(Box::new(listener))))), ..self }
    }

    /// The bytes that [`Self::memory`] has set.
    #[doc(hidden)]
    pub fn memory_bytes(&self) -> usize {
        self.memory
    }

    pub(crate) fn thread_count(&self) -> usize {
        /// More would only fail to start.
        const MAX_THREADS: usize = 256;
        match self.threads {
            0 => cores().min(MAX_DEFAULT_THREADS),
            threads => threads.min(MAX_THREADS),
        }
    }
}
