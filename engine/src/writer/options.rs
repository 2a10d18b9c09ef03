//! The resources that a writer may use.

use std::time::Duration;

/// How [`Index::writer_with`](crate::Index::writer_with) sets up a writer.
#[derive(Clone, Debug)]
#[must_use]
pub struct WriterOptions {
    threads: usize,
    pub(crate) memory: usize,
    pub(crate) holder: String,
    pub(crate) lock_wait: Option<Duration>,
}

/// Parsing on the caller's thread feeds about this many workers.
const MAX_DEFAULT_THREADS: usize = 8;

impl Default for WriterOptions {
    fn default() -> Self {
        Self { threads: 0, memory: 256 << 20, holder: "another writer".into(), lock_wait: None }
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

    pub(crate) fn thread_count(&self) -> usize {
        /// More would only fail to start.
        const MAX_THREADS: usize = 256;
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_THREADS),
            threads => threads.min(MAX_THREADS),
        }
    }
}
