//! Merges within a writer: planned and finished under its control, and run without it.

use std::cmp::Reverse;
use std::io;
use std::sync::Mutex;
use std::time::Instant;

use super::Writer;
use super::shards::Held;
use crate::backoff::Backoff;
use crate::build::Destination;
use crate::error::{Error, Result};
use crate::mapping::Definition;
use crate::merge::policy::{self, Occasion};
use crate::merge::{self, Packing, Route, Selection};
use crate::routing::ShardId;
use crate::segment::SegmentView;

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// Few segments and little deleted space, for little work.
    Routine(Occasion),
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

    /// Refuses a merge that would fill the disk, and so make the writes beside it fail.
    pub fn check_room(&self) -> Result<()> {
        let live_bytes: u64 = self.inputs.iter().map(|input| policy::live_bytes(&input.view)).sum();
        let (needed, free) = (live_bytes + live_bytes / 4, self.destination.free_bytes()?);
        let Some(largest) = self.inputs.last().filter(|_| needed > free) else { return Ok(()) };
        let problem = format!("it needs about {needed} bytes, and the disk has {free} free");
        let action = format!("merge {} segments, the largest being", self.inputs.len());
        Err(Error::io(&action, largest.view.file.path(), io::Error::new(io::ErrorKind::StorageFull, problem)))
    }

    fn has_known_damage(&self) -> bool {
        self.inputs.iter().any(|input| input.view.known_damage().is_some())
    }
}

impl Writer {
    /// The next merge of each shard that needs one.
    pub(crate) fn plan_merges(&mut self, goal: Goal) -> Vec<MergeJob> {
        let shards = self.shards.lists().len() as ShardId;
        (0..shards).filter_map(|shard| self.plan_merge(shard, goal, |_| true)).collect()
    }

    /// The most pressing routine merge, of segments that are not resting after one that failed.
    pub(crate) fn plan_background_merge(&mut self) -> Option<MergeJob> {
        let is_rested = |held: &Held| held.setback.as_ref().is_none_or(|(_, backoff)| backoff.is_over());
        let mut shards: Vec<ShardId> = (0..self.shards.lists().len() as ShardId).collect();
        shards.sort_by_cached_key(|&shard| Reverse(self.shards.list(shard).len()));
        let goal = Goal::Routine(Occasion::Background);
        let job = shards.into_iter().find_map(|shard| self.plan_merge(shard, goal, is_rested));
        if job.is_none() {
            // The merges that failed are no longer wanted.
            let all = self.shards.lists().iter_mut().flatten();
            all.filter(|held| !held.is_merging && is_rested(held)).for_each(|held| held.setback = None);
        }
        job
    }

    /// Why a merge that is still wanted has failed, and when the next such can be tried again.
    pub(crate) fn merge_setback(&mut self) -> Option<(Error, Option<Instant>)> {
        let all = self.shards.lists().iter().flatten();
        let setbacks = all.filter_map(|held| Some((held.is_merging, held.setback.as_ref()?)));
        let (is_merging, (error, backoff)) =
            setbacks.min_by_key(|(is_merging, setback)| (*is_merging, setback.1.end()))?;
        Some((error.clone(), (!is_merging).then(|| backoff.end())))
    }

    fn plan_merge(
        &mut self,
        shard: ShardId,
        goal: Goal,
        may_join: impl Fn(&Held) -> bool,
    ) -> Option<MergeJob> {
        let list = self.shards.list(shard);
        let free = list.iter().filter(|held| !held.is_merging && may_join(held)).map(|held| &held.view);
        let (packing, chosen) = match goal {
            Goal::Routine(occasion) => {
                // A damaged segment stays as it is, and does not keep the others from merging.
                let chosen =
                    policy::routine(free.filter(|view| view.known_damage().is_none()).collect(), occasion)?;
                (policy::routine_packing(&chosen), chosen)
            }
            Goal::Segments(most) => (Packing::Tight, policy::forced(free.collect(), most)?),
        };
        let inputs = chosen.into_iter().map(Selection::all).collect();
        Some(self.job(shard, inputs, packing))
    }

    /// The merges that gather the segments since the last commit.
    fn plan_gathering(&mut self) -> Vec<MergeJob> {
        let shards = self.shards.lists().len();
        let (threads, mut jobs) = (self.options.thread_count().div_ceil(shards), Vec::new());
        for shard in 0..shards as ShardId {
            let committed = &self.committed.layout.shards[shard as usize];
            let is_added =
                |view: &&SegmentView| committed.iter().all(|entry| entry.segment.file.name != view.name());
            let free = self.shards.list(shard).iter().filter(|held| !held.is_merging).map(|held| &held.view);
            let chosen = policy::gathering(&free.filter(is_added).collect::<Vec<_>>(), threads);
            let inputs: Vec<Vec<_>> =
                chosen.into_iter().map(|views| views.into_iter().map(Selection::all).collect()).collect();
            jobs.extend(inputs.into_iter().map(|inputs| self.job(shard, inputs, Packing::Quick)));
        }
        jobs
    }

    /// Keeps its inputs out of other merges.
    fn job(&mut self, shard: ShardId, inputs: Vec<Selection>, packing: Packing) -> MergeJob {
        for held in self.shards.list(shard) {
            held.is_merging |= inputs.iter().any(|input| input.view.name() == held.view.name());
        }
        let (layout, definition) = (self.committed.layout.number, self.definition().clone());
        MergeJob { layout, shard, destination: self.destination_of(&inputs), inputs, packing, definition }
    }

    /// How far the merges of the worst shard have fallen behind. Segments that cannot be merged do not count.
    pub(crate) fn merge_backlog(&mut self) -> usize {
        let can_merge = |held: &&Held| held.setback.is_none() && held.view.known_damage().is_none();
        let of_shard = |list: &Vec<Held>| {
            policy::backlog(list.iter().filter(can_merge).map(|held| &held.view).collect())
        };
        self.shards.lists().iter().map(of_shard).max().unwrap_or(0)
    }

    /// Each of the merges that may run at once has its share of the memory.
    fn destination_of(&self, inputs: &[Selection]) -> Destination {
        let threads = self.options.thread_count();
        let destination = Destination::new(self.shards.layout_dir().clone(), self.definition(), threads);
        let docs: usize = inputs.iter().map(|input| input.view.docs() as usize).sum();
        let memory = self.options.memory / threads;
        if docs > memory / merge::BYTES_PER_DOC { destination.spilling(memory) } else { destination }
    }

    /// Lets the inputs of a merge that failed join another.
    fn release_inputs(&mut self, job: &MergeJob, failure: &Error) {
        if job.layout != self.committed.layout.number {
            return;
        }
        // Damage is the fault of one input, which no routine merge takes again.
        let failure = Some(failure).filter(|_| !job.has_known_damage());
        let is_input =
            |held: &&mut Held| job.inputs.iter().any(|input| input.view.name() == held.view.name());
        let mut inputs: Vec<_> = self.shards.list(job.shard).iter_mut().filter(is_input).collect();
        let earlier =
            inputs.iter().filter_map(|held| Some(held.setback.as_ref()?.1)).max_by_key(Backoff::end);
        let backoff = Backoff::after(earlier);
        for held in &mut inputs {
            (held.is_merging, held.setback) = (false, failure.map(|error| (error.clone(), backoff)));
        }
    }

    /// Puts a merge's output in place of its inputs, with the deletions that came while it ran. The next commit
    /// publishes it. The inner error is the merge's own, which has changed nothing.
    pub(crate) fn finish_merge(
        &mut self,
        job: &MergeJob,
        outputs: Result<Vec<SegmentView>>,
    ) -> Result<Result<()>> {
        self.end_commit()?;
        match outputs {
            Ok(outputs) => self.replace_inputs(job, outputs).map(Ok),
            Err(error) => {
                self.release_inputs(job, &error);
                Ok(Err(error))
            }
        }
    }

    fn replace_inputs(&mut self, job: &MergeJob, outputs: Vec<SegmentView>) -> Result<()> {
        if job.layout != self.committed.layout.number {
            outputs.iter().for_each(|view| self.shards.sweeper.add(view.file.path().to_owned()));
            return Ok(());
        }
        let input_of = |view: &SegmentView| job.inputs.iter().find(|input| input.view.name() == view.name());
        let list = self.shards.list(job.shard);
        let merged: Vec<_> = list.extract_if(.., |held| input_of(&held.view).is_some()).collect();
        self.guarded(|this| {
            this.is_dirty = true;
            outputs
                .into_iter()
                .for_each(|view| this.shards.add(view, merged.iter().all(|held| held.is_filtered)));
            let with_inputs = merged.iter().filter_map(|held| Some((held, input_of(&held.view)?)));
            for (held, input) in with_inputs.filter(|(held, input)| held.has_deletions_since(&input.view)) {
                let is_deleted = held.deleted()?;
                for doc in input.iter()?.filter(|&doc| is_deleted(doc)) {
                    this.shards.delete_write(job.shard, held.view.seq(doc)?)?;
                }
            }
            Ok(())
        })
    }

    /// A merge that finds no room, or damage, must not hold back writes that are fine, so its failure is only reported.
    pub(super) fn merge_routinely(&mut self) -> Result<()> {
        let damaged = |this: &Self| this.shards.views().filter_map(SegmentView::known_damage).count();
        let report =
            |this: &Self, error: Error| this.options.failures.report(&error.within("a merge failed"));
        let gathering = self.plan_gathering();
        if let Err(error) = self.run_merges(gathering)? {
            report(self, error);
        }
        loop {
            let known = damaged(self);
            let Err(error) = self.merge_now(Goal::Routine(Occasion::Commit))? else { return Ok(()) };
            report(self, error);
            if damaged(self) == known {
                return Ok(());
            }
        }
    }

    /// Merges until the goal is met. The inner error is that of a merge that failed and changed nothing.
    pub(super) fn merge_now(&mut self, goal: Goal) -> Result<Result<()>> {
        loop {
            let jobs = self.plan_merges(goal);
            if jobs.is_empty() {
                return Ok(Ok(()));
            }
            if let Err(error) = self.run_merges(jobs)? {
                return Ok(Err(error));
            }
        }
    }

    fn run_merges(&mut self, jobs: Vec<MergeJob>) -> Result<Result<()>> {
        let mut failure = Ok(());
        for (job, result) in run_all(jobs, self.options.thread_count()) {
            failure = self.finish_merge(&job, result)?.and(failure);
        }
        Ok(failure)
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
