//! Watching, slowing and stopping a rewrite from another thread.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::copy::CopyCounts;
use crate::error::{ErrorKind, Result};
use crate::writer::Outcome;

/// A very low rate asks for a wait that no clock can hold, so a wait is taken in parts.
const LONGEST_SLEEP: Duration = Duration::from_hours(1);

/// What one [`Rewrite`](crate::Rewrite) shares with the threads that watch it. The default is full speed.
#[derive(Debug, Default)]
pub struct Pace {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    status: RewriteStatus,
    /// Empty unless there are several.
    slices: Vec<RewriteStatus>,
    /// When the last batch began, and its number of documents.
    last_batch: Option<(Instant, usize)>,
    /// Set once a batch was left out for a cancellation. Its documents are not counted.
    has_stopped: bool,
}

/// How far a rewrite has come.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RewriteStatus {
    /// The documents that it set out to write.
    pub total: u64,
    /// What became of those so far.
    pub counts: CopyCounts,
    /// Those that had changed, or that the target had in a newer version.
    pub conflicts: u64,
    /// How long it has waited to keep to its rate.
    pub throttled: Duration,
    /// The most documents a second.
    pub rate: Option<f64>,
    /// Whether it was told to stop.
    pub is_cancelled: bool,
}

impl Pace {
    /// Its progress now.
    pub fn status(&self) -> RewriteStatus {
        self.state.lock().status
    }

    /// The progress of each of its [slices](crate::Rewrite::slices), if it has several. They wait together, and
    /// a slice's `total` is what it has come to so far.
    pub fn slices(&self) -> Vec<RewriteStatus> {
        let state = self.state.lock();
        let own = |slice: &RewriteStatus| RewriteStatus {
            total: slice.counts.total,
            counts: slice.counts,
            conflicts: slice.conflicts,
            ..state.status
        };
        state.slices.iter().map(own).collect()
    }

    /// Keeps to this many documents a second from now on, by waiting between batches. `None` is full speed.
    pub fn set_rate(&self, rate: Option<f64>) {
        self.state.lock().status.rate = rate.filter(|rate| *rate > 0.0);
        self.changed.notify_all();
    }

    /// Stops it before its next batch. What is written stays.
    pub fn cancel(&self) {
        self.state.lock().status.is_cancelled = true;
        self.changed.notify_all();
    }

    /// Counts documents that were deleted in one step, without a rewrite.
    #[doc(hidden)]
    pub fn count_deleted(&self, deleted: u64) {
        let status = &mut self.state.lock().status;
        status.total += deleted;
        status.counts.total += deleted;
        status.counts.deleted += deleted;
        status.counts.batches += u64::from(deleted > 0);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.status().is_cancelled
    }

    pub(super) fn expect(&self, total: u64, slices: u32) {
        let mut state = self.state.lock();
        state.status.total = total;
        state.slices = vec![RewriteStatus::default(); if slices > 1 { slices as usize } else { 0 }];
    }

    /// Takes the answers to one batch, each with its document's slice.
    pub(super) fn record_by_slice<'a>(&self, answers: impl Iterator<Item = (u32, &'a Result<Outcome>)>) {
        let mut state = self.state.lock();
        let mut in_batch = vec![false; state.slices.len()];
        for (slice, answer) in answers {
            let Some(RewriteStatus { counts, conflicts, .. }) = state.slices.get_mut(slice as usize) else {
                continue;
            };
            counts.total += 1;
            counts.batches += u64::from(!std::mem::replace(&mut in_batch[slice as usize], true));
            match answer {
                Ok(outcome) => *counts.counter_of(*outcome) += 1,
                Err(cause) => {
                    counts.rejected += 1;
                    *conflicts += u64::from(cause.kind() == ErrorKind::VersionConflict);
                }
            }
        }
    }

    pub(super) fn count_conflict(&self) {
        self.state.lock().status.conflicts += 1;
    }

    pub(super) fn record(&self, counts: &CopyCounts) {
        let mut state = self.state.lock();
        if !state.has_stopped {
            state.status.counts = *counts;
        }
    }

    /// Waits until the last batch has had its share of time. False if the next one is not to be written.
    pub(super) fn wait_for_turn(&self, docs: usize) -> bool {
        let mut state = self.state.lock();
        while let (Some((began, last_docs)), Some(rate)) = (state.last_batch, state.status.rate) {
            let share = Duration::try_from_secs_f64(last_docs as f64 / rate).unwrap_or(Duration::MAX);
            let left = share.saturating_sub(began.elapsed());
            if left.is_zero() || state.status.is_cancelled {
                break;
            }
            let asleep = Instant::now();
            self.changed.wait_for(&mut state, left.min(LONGEST_SLEEP));
            state.status.throttled += asleep.elapsed();
        }
        state.last_batch = Some((Instant::now(), docs));
        state.has_stopped = state.status.is_cancelled;
        !state.has_stopped
    }
}
