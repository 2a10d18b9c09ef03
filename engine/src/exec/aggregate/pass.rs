//! One reading of an aggregation's members, shared among threads.
//!
//! Each thread has a state of its own, and takes the next run of a segment's documents whenever it is free. Which
//! thread gets which run is chance, so the states must add up to the same whatever their order.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::members::Members;
use crate::error::Result;
use crate::exec::threads::{cores, on_each};
use crate::numbering::{DocId, MAX_DOCS};

/// Small enough to keep the threads level, and large enough that taking one costs nothing.
const RUN_DOCS: u32 = 16_384;
/// Reading this many members takes a few times as long as starting a thread.
const MEMBERS_PER_THREAD: u64 = 65_536;
/// Each may hold a table of all the buckets.
const MAX_THREADS: usize = 8;

/// One thread's part in reading a segment.
#[derive(Clone, Copy)]
pub(super) struct Share<'a> {
    pub segment: usize,
    /// The first document that no thread has taken.
    next: &'a AtomicU32,
}

impl Share<'_> {
    /// The same share, for a level at which the segment has another place.
    pub fn at(self, segment: usize) -> Self {
        Self { segment, ..self }
    }

    /// Takes the whole segment, unless another thread has.
    pub fn take_all(self) -> bool {
        self.next.swap(MAX_DOCS, Relaxed) == 0
    }

    /// The next run among a segment's documents.
    pub fn take(self, end: DocId) -> Option<Range<DocId>> {
        let start = DocId(self.next.fetch_add(RUN_DOCS, Relaxed));
        if start + RUN_DOCS >= end {
            self.next.fetch_max(MAX_DOCS, Relaxed);
        }
        (start < end).then(|| start..end.min(start + RUN_DOCS))
    }
}

/// Has each thread `read` its shares into a state of its own, and `join`s those.
pub(super) fn pass<State: Send>(
    members: &dyn Members,
    start: impl Fn() -> State + Sync,
    read: impl Fn(&mut State, Share) -> Result<()> + Sync,
    join: impl Fn(&mut State, State),
) -> Result<State> {
    let root = members.root();
    let queues: Vec<_> = root.segments().map(|segment| (segment, AtomicU32::new(0))).collect();
    let threads = match root.searched.threads {
        Some(asked) => asked.min(cores().max(2)),
        None => cores().min((root.docs() / MEMBERS_PER_THREAD) as usize),
    };
    let threads = threads.clamp(1, MAX_THREADS);
    let states = on_each(threads, |thread| {
        // Threads start apart, since each that enters a segment has to open its columns.
        let (earlier, later) = queues.split_at(queues.len() * thread / threads);
        let mut state = start();
        for (segment, next) in later.iter().chain(earlier).filter(|(_, next)| next.load(Relaxed) < MAX_DOCS) {
            read(&mut state, Share { segment: *segment, next })?;
        }
        Ok(state)
    });
    let mut states = states.into_iter();
    let mut all = states.next().unwrap_or_else(|| Ok(start()))?;
    states.try_for_each(|state| state.map(|state| join(&mut all, state)))?;
    Ok(all)
}

/// A [`pass`] whose state has a part for each bucket.
pub(super) fn pass_by_bucket<Part: Clone + Default + Send>(
    members: &dyn Members,
    read: impl Fn(&mut Vec<Part>, Share) -> Result<()> + Sync,
    join: fn(&mut Part, Part),
) -> Result<Vec<Part>> {
    let join_each = |all: &mut Vec<Part>, more: Vec<Part>| {
        all.iter_mut().zip(more).for_each(|(all, more)| join(all, more))
    };
    pass(members, || vec![Part::default(); members.buckets()], read, join_each)
}
