//! The two threads of a live index: one refreshes on time, and one merges after commits.

use std::time::Instant;

use super::held::{Held, State};
use crate::error::Result;
use crate::writer::{Goal, MergeJob, run_all};

/// Ends at the first failure, which the next write reports.
pub(super) fn refresh(held: &Held) {
    while wait(held, refresh_time) && held.then_commit(|_| Ok(())).is_ok() {}
}

/// Early by about as long as a refresh takes, so that it is over within the interval.
fn refresh_time(state: &mut State) -> Option<Instant> {
    let interval = state.writer.definition().options().refresh_interval?;
    let head_start = (state.last_refresh_took + interval / 10).min(interval / 2);
    state.unrefreshed_since?.checked_add(interval - head_start)
}

/// Merges on one thread, and so leaves the other cores to requests.
pub(super) fn merge(held: &Held) {
    let due = Instant::now();
    while wait(held, |state| std::mem::take(&mut state.may_need_merge).then_some(due)) {
        // A merge that finds no room, or damage, changes nothing, and is tried again after the next commit.
        let _unmerged = merge_towards(held, Goal::Routine, 1);
    }
}

/// Waits for the time that `due` gives, if any. False once the index is closed.
fn wait(held: &Held, due: impl Fn(&mut State) -> Option<Instant>) -> bool {
    let mut state = held.state.lock();
    while !state.is_closed {
        match due(&mut state) {
            Some(time) if time <= Instant::now() => return true,
            Some(time) => _ = held.changed.wait_until(&mut state, time),
            None => held.changed.wait(&mut state),
        }
    }
    false
}

/// Merges in rounds until the goal is met, or until a round ends with newer writes committed: under steady
/// writing there would be no last round.
pub(super) fn merge_towards(held: &Held, goal: Goal, threads: usize) -> Result<()> {
    let _merging = held.merging.lock();
    let writes = || held.snapshot().manifest().next_seq;
    let first = writes();
    loop {
        let jobs = held.with_state(|state| Ok(state.writer.plan_merges(goal)))?;
        if jobs.is_empty() || !run_round(held, jobs, threads)? || writes() != first {
            return Ok(());
        }
    }
}

/// Returns whether the index is still open.
fn run_round(held: &Held, mut jobs: Vec<MergeJob>, threads: usize) -> Result<bool> {
    let (mut failure, mut is_open) = (Ok(()), true);
    while is_open && !jobs.is_empty() {
        let results = run_all(jobs.split_off(jobs.len().saturating_sub(threads)), threads);
        is_open = held.with_state(|state| {
            for (job, result) in results {
                state.writer.finish_merge(job, result.map_err(|error| failure = Err(error)).ok())?;
            }
            Ok(!state.is_closed)
        })?;
    }
    held.with_state(|state| {
        jobs.into_iter().try_for_each(|job| state.writer.finish_merge(job, None))?;
        // With writes waiting, their refresh publishes the merges too.
        if state.unrefreshed_since.is_none() { held.commit(state) } else { Ok(()) }
    })?;
    failure.map(|()| is_open)
}
