//! Group commit: whoever needs the log synced writes out what all threads have added, with one sync.

use std::mem;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::frame::{self, HEADER_BYTES, Salt};
use super::{LOG_FILES, record};
use crate::error::{Error, Result};
use crate::storage::{Dir, DiskFile};
use crate::writer::Change;

/// A place in the log: the number of records ever added before it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Ticket(u64);

/// The writing end of an index's log. Its owner holds the write lock, and has replayed any earlier log.
pub(crate) struct Log {
    dir: Dir,
    salt: Salt,
    state: Mutex<State>,
    synced: Condvar,
}

#[derive(Default)]
struct State {
    /// The next frame, with room for its header. Empty if it has no records.
    frame: Vec<u8>,
    added: Ticket,
    durable: Ticket,
    /// Which of the two names the file has.
    turn: usize,
    /// The file from before the commit under way began, if there was one.
    older: Option<&'static str>,
    /// The file is made by the first sync after a commit. While a sync runs, its thread has it.
    file: Option<Box<dyn DiskFile>>,
    is_syncing: bool,
    /// Of the file, once the sync that runs has finished.
    length: u64,
    /// A sync that failed may succeed when tried again, and yet have lost the data.
    failure: Option<Error>,
}

impl Log {
    pub fn new(dir: &Dir, uuid: &str) -> Self {
        Self { dir: dir.clone(), salt: Salt::new(uuid), state: Mutex::default(), synced: Condvar::new() }
    }

    /// Records must be added in sequence order.
    pub fn add(&self, change: &Change) {
        let mut state = self.state.lock();
        if state.frame.is_empty() {
            state.frame.resize(HEADER_BYTES, 0);
        }
        record::write(change, &mut state.frame);
        state.added.0 += 1;
    }

    /// The place after the last record.
    pub fn end(&self) -> Ticket {
        self.state.lock().added
    }

    /// What a replay would read now.
    pub fn bytes(&self) -> u64 {
        let state = self.state.lock();
        state.length + state.frame.len() as u64
    }

    /// Returns once the records before `ticket` are durable, in the log or in a commit.
    pub fn sync(&self, ticket: Ticket) -> Result<()> {
        let mut state = self.state.lock();
        while state.durable < ticket {
            if let Some(failure) = &state.failure {
                return Err(failure.clone());
            }
            if state.is_syncing {
                self.synced.wait(&mut state);
            } else {
                self.lead(&mut state);
            }
        }
        Ok(())
    }

    /// Sends what is synced from now on to the other file, as a commit begins. Returns the end of what that commit has.
    pub fn turn(&self) -> Ticket {
        let mut state = self.state.lock();
        self.synced.wait_while(&mut state, |state| state.is_syncing);
        if state.length > 0 {
            state.older = Some(LOG_FILES[state.turn]);
            (state.turn, state.file, state.length) = (1 - state.turn, None, 0);
        }
        state.added
    }

    /// Deletes the files that have nothing after `committed`, once the commit that began there is durable.
    pub fn retire(&self, committed: Ticket) -> Result<()> {
        // A removal needs no sync: a file that comes back has nothing newer than the commit.
        let remove = |name: Option<&str>| name.map_or(Ok(()), |name| self.dir.remove(name).map(drop));
        let older = self.state.lock().older.take();
        remove(older)?;
        let mut state = self.state.lock();
        self.synced.wait_while(&mut state, |state| state.is_syncing && state.added == committed);
        if state.added != committed {
            return Ok(());
        }
        let newer = (state.length > 0).then_some(LOG_FILES[state.turn]);
        *state = State { added: committed, durable: committed, ..State::default() };
        remove(newer)
    }

    fn lead(&self, state: &mut MutexGuard<State>) {
        let (mut frame, file) = (mem::take(&mut state.frame), state.file.take());
        let (name, offset, covered) = (LOG_FILES[state.turn], state.length, state.added);
        state.length += frame.len() as u64;
        state.is_syncing = true;
        let written = MutexGuard::unlocked(state, || {
            frame::seal(&mut frame, offset, self.salt);
            self.write(name, file, &frame)
        });
        match written {
            Ok(file) => (state.file, state.durable) = (Some(file), covered),
            Err(error) => state.failure = Some(error),
        }
        state.is_syncing = false;
        self.synced.notify_all();
    }

    fn write(&self, name: &str, file: Option<Box<dyn DiskFile>>, frame: &[u8]) -> Result<Box<dyn DiskFile>> {
        let is_new = file.is_none();
        let mut file = file.map_or_else(|| self.dir.create(name), Ok)?;
        let failed = |action| move |cause| Error::io(action, &self.dir.file(name), cause);
        file.write_all(frame).map_err(failed("write"))?;
        file.sync().map_err(failed("sync"))?;
        if is_new {
            self.dir.sync()?;
        }
        Ok(file)
    }
}
