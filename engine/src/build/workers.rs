//! A limit on the indexing threads of several writers together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many more may start. Its clones share the count.
#[derive(Clone, Debug)]
pub(crate) struct WorkerLimit(Arc<AtomicUsize>);

/// Leave to run some threads, which goes back when this is dropped.
pub(super) struct WorkerPermit {
    limit: WorkerLimit,
    pub threads: usize,
}

impl WorkerLimit {
    pub fn new(threads: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(threads)))
    }

    /// As many of `wanted` as are free. It never waits, since a writer can index on its caller's thread.
    pub(super) fn take(&self, wanted: usize) -> WorkerPermit {
        let free = self.0.update(Relaxed, Relaxed, |free| free.saturating_sub(wanted));
        WorkerPermit { limit: self.clone(), threads: free.min(wanted) }
    }
}

impl Drop for WorkerPermit {
    fn drop(&mut self) {
        self.limit.0.fetch_add(self.threads, Relaxed);
    }
}
