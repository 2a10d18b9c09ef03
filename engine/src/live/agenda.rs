//! Which index is due for which chore, for the threads that several indexes share.
//!
//! A thread has an index only during a visit, and an index that leaves waits for its visitors. So once it has left,
//! nobody else keeps its files or its lock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

#[derive(Clone, Copy)]
pub(super) enum Chore {
    Refresh,
    Merge,
}

/// An index's place on the agenda.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seat(u64);

pub(super) struct Agenda<T> {
    state: Mutex<State<T>>,
    /// By chore.
    scheduled: [Condvar; 2],
    visit_ended: Condvar,
}

struct State<T> {
    members: BTreeMap<Seat, Member<T>>,
    seats_given: u64,
    is_stopped: bool,
}

struct Member<T> {
    /// `None` once it is leaving.
    index: Option<Arc<T>>,
    /// By chore.
    due: [Option<Instant>; 2],
    visitors: usize,
}

/// Counts as a visitor until it is dropped, also by a panic.
struct Visitor<'a, T>(&'a Agenda<T>, Seat);

impl<T> Drop for Visitor<'_, T> {
    fn drop(&mut self) {
        self.0.state.lock().members.entry(self.1).and_modify(|member| member.visitors -= 1);
        self.0.visit_ended.notify_all();
    }
}

pub(super) struct Visit<'a, T> {
    /// Dropped before the visit ends.
    pub index: Arc<T>,
    _visitor: Visitor<'a, T>,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        let state = Mutex::new(State { members: BTreeMap::new(), seats_given: 0, is_stopped: false });
        Self { state, scheduled: Default::default(), visit_ended: Condvar::new() }
    }
}

impl<T> Agenda<T> {
    pub fn join(&self, index_at: impl FnOnce(Seat) -> T) -> Arc<T> {
        let mut state = self.state.lock();
        state.seats_given += 1;
        let seat = Seat(state.seats_given);
        let index = Arc::new(index_at(seat));
        state.members.insert(seat, Member { index: Some(index.clone()), due: [None; 2], visitors: 0 });
        index
    }

    pub fn leave(&self, seat: Seat) {
        let mut state = self.state.lock();
        state.members.entry(seat).and_modify(|member| (member.index, member.due) = (None, [None; 2]));
        let is_visited =
            |state: &mut State<T>| state.members.get(&seat).is_some_and(|member| member.visitors > 0);
        self.visit_ended.wait_while(&mut state, is_visited);
        state.members.remove(&seat);
    }

    /// Of two times for one chore, the earlier holds.
    pub fn schedule(&self, seat: Seat, chore: Chore, time: Instant) {
        let mut state = self.state.lock();
        let Some(member) = state.members.get_mut(&seat).filter(|member| member.index.is_some()) else {
            return;
        };
        let due = &mut member.due[chore as usize];
        if due.is_none_or(|due| time < due) {
            *due = Some(time);
            self.scheduled[chore as usize].notify_all();
        }
    }

    /// Waits for the next index that is due. `None` once the agenda is stopped.
    pub fn next(&self, chore: Chore) -> Option<Visit<'_, T>> {
        let (mut state, scheduled) = (self.state.lock(), &self.scheduled[chore as usize]);
        while !state.is_stopped {
            let due = state
                .members
                .iter_mut()
                .filter_map(|(seat, member)| Some((member.due[chore as usize]?, seat, member)));
            match due.min_by_key(|(time, ..)| *time) {
                Some((time, seat, member)) if time <= Instant::now() => {
                    member.due[chore as usize] = None;
                    return self.visit(*seat, member);
                }
                Some((time, ..)) => _ = scheduled.wait_until(&mut state, time),
                None => scheduled.wait(&mut state),
            }
        }
        None
    }

    /// The index that is the greatest by some measure.
    pub fn greatest(&self, measure: impl Fn(&T) -> usize) -> Option<Visit<'_, T>> {
        let mut state = self.state.lock();
        let (seat, member) =
            state.members.iter_mut().max_by_key(|(_, member)| member.index.as_deref().map(&measure))?;
        self.visit(*seat, member)
    }

    pub fn stop(&self) {
        self.state.lock().is_stopped = true;
        self.scheduled.iter().for_each(|scheduled| _ = scheduled.notify_all());
    }

    fn visit(&self, seat: Seat, member: &mut Member<T>) -> Option<Visit<'_, T>> {
        let index = member.index.clone()?;
        member.visitors += 1;
        Some(Visit { index, _visitor: Visitor(self, seat) })
    }
}
