//! Merges within a writer: planned and finished under its control, and run without it.

use std::sync::Mutex;

use super::Writer;
use crate::build::Destination;
use crate::error::{Error, Result};
use crate::mapping::Definition;
use crate::merge::{self, Packing, Route, Selection, policy};
use crate::routing::ShardId;
use crate::segment::SegmentView;

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// Few segments and little deleted space, for little work.
    Routine,
    /// At most this many segments in each shard, and no deleted documents.
    Segments(usize),
}

impl Goal {
    pub fn segments(most: usize) -> Result<Self> {
        match most {
            0 => Err(Error::argument("a shard cannot be merged into fewer than 1 segment")),
            _ => Ok(Self::Segments(most)),
        }
    }
}

/// Give each to [`Writer::finish_merge`], whatever came of it: until then its inputs join no other merge.
pub(crate) struct MergeJob {
    layout: u32,
    shard: ShardId,
    inputs: Vec<Selection>,
    definition: Definition,
    destination: Destination,
    packing: Packing,
}

impl MergeJob {
    pub fn run(&self) -> Result<Vec<SegmentView>> {
        merge::merge(&self.inputs, &self.definition, &self.destination, self.packing, Route::To(self.shard))
    }
}

impl Writer {
    /// The next merge of each shard that needs one.
    pub(crate) fn plan_merges(&mut self, goal: Goal) -> Vec<MergeJob> {
        let (definition, layout) = (self.pipeline.definition(), self.committed.layout.number);
        let destination = Destination::new(self.shards.layout_dir().clone(), definition, self.threads);
        let max_docs = self.memory / self.threads / merge::BYTES_PER_DOC;
        let plan = |(shard, list): (ShardId, &mut Vec<super::shards::Held>)| {
            let free = list.iter().filter(|held| !held.is_merging).map(|held| &held.view).collect();
            let (packing, chosen) = match goal {
                Goal::Routine => policy::routine(free, max_docs)
                    .map(|chosen| (policy::routine_packing(&chosen), chosen))?,
                Goal::Segments(most) => (Packing::Tight, policy::forced(free, most)?),
            };
            let inputs: Vec<_> = chosen.into_iter().map(Selection::all).collect();
            for held in list {
                held.is_merging |= inputs.iter().any(|input| input.view.name() == held.view.name());
            }
            Some(MergeJob {
                layout,
                shard,
                inputs,
                packing,
                definition: definition.clone(),
                destination: destination.clone(),
            })
        };
        (0..).zip(self.shards.lists()).filter_map(plan).collect()
    }

    /// Puts a merge's output, if it has not failed, in place of its inputs, with the deletions that came
    /// while it ran. The next commit publishes it.
    pub(crate) fn finish_merge(&mut self, job: MergeJob, outputs: Option<Vec<SegmentView>>) -> Result<()> {
        if job.layout != self.committed.layout.number {
            outputs.iter().flatten().for_each(|view| self.shards.sweeper.add(view.file.path().to_owned()));
            return Ok(());
        }
        let input_of = |view: &SegmentView| job.inputs.iter().find(|input| input.view.name() == view.name());
        let list = self.shards.list(job.shard);
        let Some(outputs) = outputs else {
            list.iter_mut()
                .filter(|held| input_of(&held.view).is_some())
                .for_each(|held| held.is_merging = false);
            return Ok(());
        };
        let merged: Vec<_> = list.extract_if(.., |held| input_of(&held.view).is_some()).collect();
        self.guarded(|this| {
            this.is_dirty = true;
            outputs
                .into_iter()
                .for_each(|view| this.shards.add(view, merged.iter().all(|held| held.is_filtered)));
            for (held, input) in merged.iter().filter_map(|held| Some((held, input_of(&held.view)?))) {
                let is_deleted = held.deleted()?;
                for doc in input.iter()?.filter(|&doc| is_deleted(doc)) {
                    this.shards.delete_write(job.shard, held.view.seq(doc)?)?;
                }
            }
            Ok(())
        })
    }

    /// Merges until the goal is met. The inner error is that of a merge that failed and changed nothing.
    pub(super) fn merge_now(&mut self, goal: Goal) -> Result<Result<()>> {
        loop {
            let (jobs, mut failure) = (self.plan_merges(goal), Ok(()));
            if jobs.is_empty() {
                return Ok(Ok(()));
            }
            for (job, result) in run_all(jobs, self.threads) {
                self.finish_merge(job, result.map_err(|error| failure = Err(error)).ok())?;
            }
            if failure.is_err() {
                return Ok(failure);
            }
        }
    }
}

pub(crate) fn run_all(jobs: Vec<MergeJob>, threads: usize) -> Vec<(MergeJob, Result<Vec<SegmentView>>)> {
    // The caller's thread sits out: allocators keep memory by thread, and new ones inherit what indexing freed.
    let helpers = match threads.min(jobs.len()) {
        ..=1 => 0,
        several => several,
    };
    let (queue, (sender, results)) = (Mutex::new(jobs), std::sync::mpsc::channel());
    let work = || {
        while let Some(job) = queue.lock().ok().and_then(|mut queue| queue.pop()) {
            let result = job.run();
            let _ = sender.send((job, result));
        }
    };
    std::thread::scope(|scope| {
        (0..helpers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
    });
    // What is left if there were no helpers, or none started.
    work();
    results.try_iter().collect()
}
