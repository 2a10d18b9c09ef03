//! A commit, which runs apart from its writer, so that writes need not wait for it.
//!
//! It takes the writes so far and a copy of the list of segments, and gives the list back when it ends. Meanwhile the
//! writer only reads its own list, and notes what later writes displace. Whatever would change the list waits for the
//! commit first.

use crossbeam_channel::{Receiver, Sender};

use super::Writer;
use super::options::Failures;
use super::pending::Flushed;
use super::shards::Shards;
use crate::build::Flush;
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::Manifest;
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// Run it, and then call [`Writer::end_commit`].
pub(crate) struct Commit {
    dir: Dir,
    flush: Flush,
    flushed: Flushed,
    shards: Shards,
    /// With the segments of the commit before.
    manifest: Manifest,
    failures: Failures,
    outcome: Sender<Outcome>,
}

/// What the writer keeps of a commit that has begun.
pub(super) struct Running {
    outcome: Receiver<Outcome>,
    heap_bytes: usize,
}

enum Outcome {
    Committed(Box<(Shards, Manifest)>),
    /// It is in doubt if the manifest may have been replaced all the same.
    Failed {
        error: Error,
        is_in_doubt: bool,
    },
}

impl Commit {
    /// `on_durable` gets the new commit, if there is one, before the writer can begin another.
    pub fn run<T>(self, on_durable: impl FnOnce(Snapshot) -> T) -> Option<T> {
        let Self { dir, flush, flushed, mut shards, mut manifest, failures, outcome: sender } = self;
        let mut is_in_doubt = false;
        let published = write_files(flush, flushed, &mut shards).and_then(|()| {
            manifest.layout.set_segments(shards.views());
            manifest.publish(&dir).inspect_err(|_| is_in_doubt = manifest.may_be_published(&dir))
        });
        let (outcome, result) = match published {
            Err(error) => (Outcome::Failed { error, is_in_doubt }, None),
            Ok(()) => {
                let segments = shards.views().cloned().collect();
                let result = on_durable(Snapshot::assemble(&dir, manifest.clone(), segments, None));
                sweep(&mut shards, &manifest, &failures);
                (Outcome::Committed(Box::new((shards, manifest))), Some(result))
            }
        };
        // The writer waits for this even when it is dropped.
        let _ = sender.send(outcome);
        result
    }
}

fn write_files(flush: Flush, flushed: Flushed, shards: &mut Shards) -> Result<()> {
    shards.add_flushed(flush.finish()?, flushed)?;
    shards.write_deletions()?;
    shards.sync_dirs()
}

/// Removes unused files, if it can. What stays is tried again after the next commit.
pub(super) fn sweep(shards: &mut Shards, committed: &Manifest, failures: &Failures) {
    if let Err(error) = shards.sweeper.sweep(committed) {
        failures.report(&error.within("an unused file stays"));
    }
}

impl Writer {
    /// The quick first part of a commit of every write so far. `None` if there is nothing to commit. A load's stale
    /// segments must have been rebuilt.
    pub(crate) fn begin_commit(&mut self) -> Result<Option<Commit>> {
        self.end_commit()?;
        if !std::mem::take(&mut self.is_dirty) {
            return Ok(None);
        }
        let (sender, outcome) = crossbeam_channel::bounded(1);
        let (before, manifest) = (self.heap_bytes(), self.manifest());
        let (flush, flushed) = (self.pipeline.detach(), self.pending.freeze());
        self.running = Some(Running { outcome, heap_bytes: before.saturating_sub(self.heap_bytes()) });
        Ok(Some(Commit {
            dir: self.dir.clone(),
            flush,
            flushed,
            shards: self.shards.clone(),
            manifest,
            failures: self.options.failures.clone(),
            outcome: sender,
        }))
    }

    /// Waits for the commit that has begun, if any, and takes over its segments.
    pub(crate) fn end_commit(&mut self) -> Result<()> {
        let Some(running) = self.running.take() else { return self.guarded(|_| Ok(())) };
        let outcome = running.outcome.recv().unwrap_or_else(|_| Outcome::Failed {
            error: Error::new(ErrorKind::Io, "a thread panicked while it committed"),
            is_in_doubt: true,
        });
        match outcome {
            Outcome::Committed(committed) => {
                let manifest;
                (self.shards, manifest) = *committed;
                self.note_committed(manifest);
                let mut displaced = self.pending.thaw().into_iter();
                self.guarded(|this| {
                    displaced.try_for_each(|(seq, shard)| this.shards.delete_write(shard, seq))
                })
            }
            Outcome::Failed { error, is_in_doubt } => {
                (self.is_dirty, self.is_commit_in_doubt) = (true, is_in_doubt);
                self.guarded(|_| Err(error))
            }
        }
    }

    /// The memory of the commit that has begun.
    #[inline]
    pub(crate) fn running_bytes(&self) -> usize {
        self.running.as_ref().map_or(0, |running| running.heap_bytes)
    }
}
