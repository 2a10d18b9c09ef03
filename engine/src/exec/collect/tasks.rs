//! Shares a search's documents among threads, once the search has shown itself to be large.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::scorer::{Scorer, WINDOW};
use crate::exec::threads::{cores, result_of};
use crate::numbering::{DocId, MAX_DOCS};

/// Small enough to keep two threads level, and large enough that taking one costs nothing.
const TASK_DOCS: u32 = 2 * WINDOW as u32;
/// Threads are started once the rest of the search looks like taking this long: several times their cost.
const WORTH_SHARING: Duration = Duration::from_micros(400);
/// The first windows are the slowest, since nothing is pruned yet, and so are no guide.
const FIRST_LOOK: Duration = Duration::from_micros(100);

/// Calls `run` with each target's place, its scorer, a range of its documents and a state of the thread's
/// own, until all are done or it returns false. `threads` of `None` lets the search's pace decide.
pub(super) fn run<S: Default>(
    targets: &[SegmentSearch],
    scores: bool,
    threads: Option<usize>,
    run: impl Fn(usize, &mut dyn Scorer, Range<DocId>, &mut S) -> Result<bool> + Sync,
) -> Result<()> {
    let task_docs = if threads == Some(1) { MAX_DOCS } else { TASK_DOCS };
    let mut ends = SmallVec::with_capacity(targets.len());
    for target in targets {
        ends.push(ends.last().unwrap_or(&0) + target.view.docs().div_ceil(task_docs) as usize);
    }
    let tasks = Tasks { targets, scores, task_docs, ends, next: AtomicUsize::new(0), run };
    if tasks.len() <= 1 || threads == Some(1) {
        return tasks.work(|_| {});
    }
    std::thread::scope(|scope| {
        let (started, mut helpers) = (Instant::now(), None);
        let own = tasks.work(|done| {
            if helpers.is_none()
                && (threads.is_some() || is_worth_sharing(started.elapsed(), done, tasks.len()))
            {
                let wanted = threads.unwrap_or(usize::MAX).min(cores().max(2)).min(tasks.len() - done);
                let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || tasks.work(|_| {})).ok();
                helpers = Some((1..wanted).filter_map(spawn).collect::<Vec<_>>());
            }
        });
        helpers.into_iter().flatten().map(result_of).fold(own, Result::and)
    })
}

fn is_worth_sharing(elapsed: Duration, done: usize, all: usize) -> bool {
    elapsed >= FIRST_LOOK
        && elapsed.as_nanos() * (all - done) as u128 >= WORTH_SHARING.as_nanos() * done as u128
        && cores() > 1
}

struct Tasks<'a, F> {
    targets: &'a [SegmentSearch<'a>],
    scores: bool,
    task_docs: u32,
    /// For each target, how many tasks it and those before it have.
    ends: SmallVec<[usize; 8]>,
    next: AtomicUsize,
    run: F,
}

impl<F> Tasks<'_, F> {
    fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The documents of the task that is this many from the end of a target's.
    fn docs_of(&self, target: &SegmentSearch, from_end: usize) -> Range<DocId> {
        let own_tasks = target.view.docs().div_ceil(self.task_docs);
        let start = DocId((own_tasks - from_end as u32) * self.task_docs);
        start..target.view.all().end.min(start + self.task_docs)
    }

    /// `before_task` learns how many tasks were taken before this one.
    fn work<S: Default>(&self, mut before_task: impl FnMut(usize)) -> Result<()>
    where
        F: Fn(usize, &mut dyn Scorer, Range<DocId>, &mut S) -> Result<bool>,
    {
        let (mut task, mut state) = (self.next.fetch_add(1, Relaxed), S::default());
        while task < self.len() {
            let index = self.ends.partition_point(|&end| end <= task);
            let (target, end) = (&self.targets[index], self.ends[index]);
            let goes_on = target.timed(|| {
                let mut scorer = target.scorer(self.scores)?;
                while task < end {
                    if let Some(scorer) = &mut scorer {
                        before_task(task);
                        let docs = self.docs_of(target, end - task);
                        if !(self.run)(index, &mut **scorer, docs, &mut state)? {
                            return Ok(false);
                        }
                    }
                    task = self.next.fetch_add(1, Relaxed);
                }
                scorer.iter().filter(|_| self.scores).for_each(|scorer| target.note_work(&**scorer));
                Ok(true)
            });
            if !matches!(goes_on, Ok(true)) {
                self.next.fetch_max(self.len(), Relaxed);
                return goes_on.map(drop);
            }
        }
        Ok(())
    }
}
