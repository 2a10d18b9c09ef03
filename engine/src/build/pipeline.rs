//! Spreads documents over worker threads, within one memory budget for all shards.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use super::Destination;
use super::batch::Batch;
use super::builder::Builder;
use super::workers::{WorkerLimit, WorkerPermit};
use crate::error::{Error, Result};
use crate::machine::{Priority, cores};
use crate::mapping::{Definition, DocumentParser};
use crate::routing::ShardId;
use crate::segment::{SegmentView, StoredDocument};
use crate::storage::Dir;

/// Large enough that handing it over costs nothing, and small enough to stay in the cache.
const BATCH_BYTES: usize = 512 << 10;
/// About what a worker needs for each shard before it holds any document.
const SHARD_OVERHEAD: usize = 128 << 10;
/// Keeps a log's length within 32 bits, whatever the budget.
const MAX_HELD_BYTES: u64 = 8 << 30;

pub(crate) struct Pipeline {
    layout_dir: Dir,
    threads: usize,
    worker_limit: WorkerLimit,
    /// Whether the next workers to start leave a core to others.
    pub spares_a_core: bool,
    memory: usize,
    pub parser: DocumentParser,
    batch: Batch,
    /// Started by the first full batch, so that a small commit starts no thread.
    stage: Option<Stage>,
    shared: Arc<Shared>,
}

enum Stage {
    Inline(Box<Builder>),
    Threaded { batches: Sender<Batch>, workers: Vec<Worker>, _permit: WorkerPermit },
}

type Worker = JoinHandle<Result<Vec<SegmentView>>>;

/// The documents that a pipeline had taken, on their way into segments. The pipeline can take more meanwhile.
pub(crate) struct Flush {
    /// With the batch that it has not been handed yet. `None` if there are no documents.
    rest: Option<(Stage, Batch)>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    /// In queued batches and in builders.
    held_bytes: AtomicUsize,
    /// Set by a worker that failed, or by a drop: nothing more is to be written.
    is_abandoned: AtomicBool,
}

impl Pipeline {
    pub fn new(layout_dir: Dir, definition: Definition, threads: usize, memory: usize) -> Self {
        let memory = (memory as u64).min(MAX_HELD_BYTES) as usize;
        let affordable = memory / (SHARD_OVERHEAD * definition.router().shards() as usize);
        let (parser, batch, shared) = (DocumentParser::default(), Batch::new(definition), Arc::default());
        Self {
            layout_dir,
            threads: threads.min(affordable).max(1),
            worker_limit: WorkerLimit::new(default_workers(), Priority::Normal),
            spares_a_core: false,
            memory,
            parser,
            batch,
            stage: None,
            shared,
        }
    }

    /// Shares its workers' number with other pipelines.
    pub fn limit_workers(&mut self, limit: WorkerLimit) {
        self.worker_limit = limit;
    }

    /// What the documents since the last flush take.
    pub fn heap_bytes(&self) -> usize {
        self.shared.held_bytes.load(Relaxed) + self.batch.heap_bytes()
    }

    /// With the fields that dynamic mapping has added so far.
    pub fn definition(&self) -> &Definition {
        &self.batch.definition
    }

    /// Between flushes, `definition` may only add fields to the current one.
    pub fn set_definition(&mut self, definition: Definition) {
        self.batch.definition = definition;
    }

    /// Takes the next document in write order. An error rejects it and changes nothing.
    #[inline]
    pub fn push(&mut self, shard: ShardId, document: &StoredDocument) -> Result<()> {
        self.batch.push(&mut self.parser, shard, document)
    }

    /// Hands a full batch on, and says whether it is time to flush, given what else the caller holds.
    /// After an error, the documents since the last flush are lost.
    #[inline]
    pub fn advance(&mut self, other_bytes: usize) -> Result<bool> {
        if self.batch.heap_bytes() >= BATCH_BYTES.min(self.memory / 16) {
            self.hand_on()?;
        }
        // The rest of the budget is for what the queued batches will become, and for the allocator's slack.
        let is_full = self.shared.held_bytes.load(Relaxed) + other_bytes >= self.memory - self.memory / 7;
        Ok(is_full || self.shared.is_abandoned.load(Relaxed))
    }

    /// Writes every document so far into segments, whose directories are not yet synced.
    pub fn flush(&mut self) -> Result<Vec<SegmentView>> {
        self.detach().finish()
    }

    /// The quick part of a flush.
    pub fn detach(&mut self) -> Flush {
        let next = Batch::new(self.definition().clone());
        let batch = std::mem::replace(&mut self.batch, next);
        let stage = self.stage.take().or_else(|| (!batch.is_empty()).then(|| self.inline()));
        Flush { rest: stage.map(|stage| (stage, batch)), shared: std::mem::take(&mut self.shared) }
    }

    /// Stops the workers, which remove their unfinished files.
    pub fn abandon(&mut self) {
        self.shared.abandon(self.stage.take());
    }

    fn hand_on(&mut self) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let next = self.batch.successor(BATCH_BYTES);
        let batch = std::mem::replace(&mut self.batch, next);
        let stage = self.stage.take().map_or_else(|| self.start(), Ok)?;
        self.stage.insert(stage).add(batch, &self.shared)
    }

    /// One of this many.
    fn builder(&self, builders: usize) -> Builder {
        let definition = self.definition();
        let writers = builders * definition.router().shards() as usize;
        Builder::new(Destination::new(self.layout_dir.clone(), definition, writers), definition.clone())
    }

    fn inline(&self) -> Stage {
        Stage::Inline(Box::new(self.builder(1)))
    }

    fn start(&self) -> Result<Stage> {
        let most = if self.spares_a_core { cores() - 1 } else { usize::MAX };
        let permit = self.worker_limit.take(self.threads.min(most));
        let (threads, priority) = (permit.threads, self.worker_limit.priority);
        if threads <= 1 {
            return Ok(self.inline());
        }
        let (batches, queue) = crossbeam_channel::bounded(2 * threads);
        let spawn = |_| {
            let (builder, queue, shared) = (self.builder(threads), queue.clone(), self.shared.clone());
            let worker = std::thread::Builder::new().name("shardwell-index".into()).spawn(move || {
                priority.assume();
                shared.work(builder, queue)
            });
            worker.map_err(|cause| Error::io("start a thread for", self.layout_dir.path(), cause))
        };
        let workers = (0..threads).map(spawn).collect::<Result<_>>()?;
        Ok(Stage::Threaded { workers, batches, _permit: permit })
    }
}

/// Each worker makes segments of its own, so far more of them than cores would only make those small.
fn default_workers() -> usize {
    4 * cores().max(2)
}

impl Stage {
    fn add(&mut self, batch: Batch, shared: &Shared) -> Result<()> {
        shared.held_bytes.fetch_add(batch.heap_bytes(), Relaxed);
        match self {
            Self::Inline(builder) => shared.add(builder, &batch),
            Self::Threaded { batches, .. } => {
                // Sending fails only once every worker has, and the flush that follows reports why.
                let _ = batches.send(batch);
                Ok(())
            }
        }
    }
}

impl Flush {
    /// Returns the segments, whose directories are not yet synced.
    pub fn finish(mut self) -> Result<Vec<SegmentView>> {
        let Some((mut stage, batch)) = self.rest.take() else { return Ok(Vec::new()) };
        if !batch.is_empty() {
            stage.add(batch, &self.shared)?;
        }
        match stage {
            Stage::Inline(builder) => builder.finish(),
            Stage::Threaded { batches, workers, _permit } => {
                drop(batches);
                let joined: Vec<_> = workers.into_iter().map(JoinHandle::join).collect();
                let results = joined
                    .into_iter()
                    .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                results.collect::<Result<Vec<_>>>().map(|segments| segments.concat())
            }
        }
    }
}

impl Drop for Flush {
    fn drop(&mut self) {
        self.shared.abandon(self.rest.take().map(|(stage, _)| stage));
    }
}

impl Shared {
    fn abandon(&self, stage: Option<Stage>) {
        self.is_abandoned.store(true, Relaxed);
        if let Some(Stage::Threaded { batches, workers, _permit }) = stage {
            drop(batches);
            workers.into_iter().for_each(|worker| drop(worker.join()));
        }
    }

    fn add(&self, builder: &mut Builder, batch: &Batch) -> Result<()> {
        let before = builder.heap_bytes() + batch.heap_bytes();
        builder.add(batch)?;
        self.held_bytes.fetch_add(builder.heap_bytes().wrapping_sub(before), Relaxed);
        Ok(())
    }

    fn work(&self, mut builder: Builder, queue: Receiver<Batch>) -> Result<Vec<SegmentView>> {
        let added = queue.into_iter().try_for_each(|batch| self.add(&mut builder, &batch));
        added.inspect_err(|_| self.is_abandoned.store(true, Relaxed))?;
        if self.is_abandoned.load(Relaxed) { Ok(Vec::new()) } else { builder.finish() }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.abandon();
    }
}
