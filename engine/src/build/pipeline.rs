//! Spreads documents over worker threads, within one memory budget for all shards.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use super::Destination;
use super::batch::Batch;
use super::builder::Builder;
use crate::error::{Error, Result};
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
    memory: usize,
    pub parser: DocumentParser,
    batch: Batch,
    /// Started by the first full batch, so that a small commit starts no thread.
    stage: Option<Stage>,
    shared: Arc<Shared>,
}

enum Stage {
    Inline(Box<Builder>),
    Threaded { batches: Sender<Batch>, workers: Vec<JoinHandle<Result<Vec<SegmentView>>>> },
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
            memory,
            parser,
            batch,
            stage: None,
            shared,
        }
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
            self.hand_on(self.threads)?;
        }
        // The rest of the budget is for what the queued batches will become, and for the allocator's slack.
        let is_full = self.shared.held_bytes.load(Relaxed) + other_bytes >= self.memory - self.memory / 7;
        Ok(is_full || self.shared.is_abandoned.load(Relaxed))
    }

    /// Writes every document so far into segments, whose directories are not yet synced.
    pub fn flush(&mut self) -> Result<Vec<SegmentView>> {
        self.hand_on(1)?;
        let segments = match self.stage.take() {
            None => Ok(Vec::new()),
            Some(Stage::Inline(builder)) => builder.finish(),
            Some(Stage::Threaded { batches, workers }) => {
                drop(batches);
                let joined: Vec<_> = workers.into_iter().map(JoinHandle::join).collect();
                let results = joined
                    .into_iter()
                    .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                results.collect::<Result<Vec<_>>>().map(|segments| segments.concat())
            }
        };
        self.shared.held_bytes.store(0, Relaxed);
        segments
    }

    /// Stops the workers, which remove their unfinished files.
    pub fn abandon(&mut self) {
        self.shared.is_abandoned.store(true, Relaxed);
        if let Some(Stage::Threaded { batches, workers }) = self.stage.take() {
            drop(batches);
            workers.into_iter().for_each(|worker| drop(worker.join()));
        }
    }

    fn hand_on(&mut self, threads: usize) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let next = self.batch.successor(BATCH_BYTES);
        let batch = std::mem::replace(&mut self.batch, next);
        let stage = match self.stage.take() {
            Some(stage) => stage,
            None => self.start(threads)?,
        };
        self.shared.held_bytes.fetch_add(batch.heap_bytes(), Relaxed);
        match self.stage.insert(stage) {
            Stage::Inline(builder) => self.shared.add(builder, &batch),
            Stage::Threaded { batches, .. } => {
                // Sending fails only once every worker has, and the flush that follows reports why.
                let _ = batches.send(batch);
                Ok(())
            }
        }
    }

    fn start(&self, threads: usize) -> Result<Stage> {
        let definition = self.definition();
        let writers = threads * definition.router().shards() as usize;
        let builder = || {
            Builder::new(Destination::new(self.layout_dir.clone(), definition, writers), definition.clone())
        };
        if threads == 1 {
            return Ok(Stage::Inline(Box::new(builder())));
        }
        let (batches, queue) = crossbeam_channel::bounded(2 * threads);
        let spawn = |_| {
            let (builder, queue, shared) = (builder(), queue.clone(), self.shared.clone());
            let worker = std::thread::Builder::new()
                .name("shardwell-index".into())
                .spawn(move || shared.work(builder, queue));
            worker.map_err(|cause| Error::io("start a thread for", self.layout_dir.path(), cause))
        };
        Ok(Stage::Threaded { workers: (0..threads).map(spawn).collect::<Result<_>>()?, batches })
    }
}

impl Shared {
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
