//! The merges of a live index, which run while writes and refreshes go on.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::agenda::Chore;
use super::held::{Held, State};
use crate::error::Result;
use crate::segment::SegmentView;
use crate::writer::{Goal, MergeJob, run_all};

/// How soon the background looks again, while a forced merge or a reindex has the segments.
const PAUSE: Duration = Duration::from_secs(1);

/// One merge for the background. Its own failure is reported, and tried again later. An error ends writing.
pub(super) fn merge_once(held: &Held) -> Result<()> {
    let Some(_merging) = held.merging.try_read() else {
        held.schedule(Chore::Merge, Instant::now() + PAUSE);
        return Ok(());
    };
    let Some(job) = with_segments(held, |state| Ok(state.writer.plan_background_merge()))? else {
        return Ok(());
    };
    // Another thread may find a second merge.
    held.schedule(Chore::Merge, Instant::now());
    let outputs = job.check_room().and_then(|()| job.run());
    if let Err(error) = finish(held, &job, outputs)? {
        held.failures.report(&error.within("a merge failed"));
    }
    held.schedule(Chore::Merge, Instant::now());
    publish(held)
}

/// Merges in rounds until the goal is met, or until a round ends with newer writes committed: under steady
/// writing there would be no last round.
pub(super) fn merge_towards(held: &Held, goal: Goal) -> Result<()> {
    let _merging = held.merging.write();
    let writes = || held.snapshot().manifest().next_seq;
    let first = writes();
    loop {
        let jobs = with_segments(held, |state| Ok(state.writer.plan_merges(goal)))?;
        if jobs.is_empty() {
            return Ok(());
        }
        let mut failure = Ok(());
        for (job, outputs) in run_all(jobs, held.threads) {
            failure = finish(held, &job, outputs)?.and(failure);
        }
        publish(held).and(failure)?;
        if writes() != first {
            return Ok(());
        }
    }
}

/// The inner error is the merge's own.
fn finish(held: &Held, job: &MergeJob, outputs: Result<Vec<SegmentView>>) -> Result<Result<()>> {
    held.common.merges.fetch_add(outputs.is_ok().into(), Relaxed);
    with_segments(held, |state| state.writer.finish_merge(job, outputs))
}

/// With writes waiting, their refresh publishes the merges too.
fn publish(held: &Held) -> Result<()> {
    held.refresh_if(|state| state.unrefreshed_since.is_none())
}

/// Runs a step that plans or ends merges, and notes what that leaves to be tried again.
fn with_segments<T>(held: &Held, step: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    held.between_commits(|state| {
        let outcome = step(state)?;
        let (failure, retry) = state.writer.merge_setback().unzip();
        *held.merge_failure.lock() = failure;
        state.pace.backlog = state.writer.merge_backlog();
        retry.flatten().into_iter().for_each(|time| held.schedule(Chore::Merge, time));
        Ok(outcome)
    })
}
