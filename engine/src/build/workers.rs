//! A limit on the indexing threads of several writers together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::machine::Priority;

/// How many more may start. Its clones share the count.
#[derive(Clone, Debug)]
pub(crate) struct WorkerLimit {
    free: Arc<AtomicUsize>,
    pub(super) priority: Priority,
}

/// Leave to run some threads, which goes back when this is dropped.
pub(super) struct WorkerPermit {
    limit: WorkerLimit,
    pub threads: usize,
}

impl WorkerLimit {
    pub fn new(threads: usize, priority: Priority) -> Self {
        Self { free: Arc::new(AtomicUsize::new(threads)), priority }
    }

    /// As many of `wanted` as are free. It never waits, since a writer can index on its caller's thread.
    pub(super) fn take(&self, wanted: usize) -> WorkerPermit {
        let free = self.free.update(Relaxed, Relaxed, |free| free.saturating_sub(wanted));
        WorkerPermit { limit: self.clone(), threads: free.min(wanted) }
    }
}

impl Drop for WorkerPermit {
    fn drop(&mut self) {
        self.limit.free.fetch_add(self.threads, Relaxed);
    }
}
