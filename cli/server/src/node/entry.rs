//! One index of the data directory, as the server holds it.
//!
//! The server wants every index's write lock, and may not get it: a command is writing, a file is damaged, the
//! disk is full. None of that is final, so an entry serves what it can and tries again at the next request.
//! Where acknowledged writes may be waiting in a log, it also tries by itself.

use std::path::PathBuf;

use parking_lot::{Mutex, MutexGuard, RwLock};
use prometheus::IntCounter;
use shardwell::{Backoff, Document, Health, Index, IndexState, LiveIndex, LivePool, Snapshot, WriterOptions};

use crate::error::{Error, Exception, Result};

/// What every index is written with.
#[derive(Clone)]
pub struct Writing {
    pub options: WriterOptions,
    pub pool: LivePool,
    /// Counts those that no request is told of.
    pub failures: IntCounter,
}

/// From the best health to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Colour {
    Green,
    Yellow,
    Red,
}

impl Colour {
    pub const ALL: [Self; 3] = [Self::Green, Self::Yellow, Self::Red];

    pub fn name(self) -> &'static str {
        ["green", "yellow", "red"][self as usize]
    }
}

pub struct Entry {
    pub name: String,
    path: PathBuf,
    writing: Writing,
    /// Why it could not be opened anew, with writes in its log, and when that is tried again.
    setback: Mutex<Option<(Error, Backoff)>>,
    /// Requests share it. It is taken whole only to change the kind of access.
    access: RwLock<Access>,
    /// Whoever has this may take the index's lock. It comes before `access`.
    opening: Mutex<()>,
}

enum Access {
    /// It could not be opened. Each request tries again, and so gets the reason.
    Closed,
    /// Another process is writing to it, or this one may not. Each write tries for the lock again.
    Reading(Index),
    Holding(LiveIndex),
    /// The server has let go of it, after a failed write or for a removal. Searches go on with its last commit.
    Released(Snapshot),
    Removed,
}

/// An entry that stays without its index's lock for as long as this lives.
pub struct Release<'a> {
    entry: &'a Entry,
    _opening: MutexGuard<'a, ()>,
}

impl Release<'_> {
    /// Tells the requests that still have the entry that its index is gone, once those using it have finished.
    pub fn mark_removed(self) {
        *self.entry.access.write() = Access::Removed;
    }
}

impl Entry {
    pub fn new(name: &str, path: PathBuf, mut writing: Writing) -> Self {
        let (index, failures) = (name.to_owned(), writing.failures.clone());
        writing.options = writing.options.on_failure(move |error| {
            failures.inc();
            tracing::error!(index, error = error.to_string(), "a failure in the background");
        });
        Self {
            name: name.to_owned(),
            path,
            writing,
            setback: Mutex::new(None),
            access: RwLock::new(Access::Closed),
            opening: Mutex::new(()),
        }
    }

    /// What searches see.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.read(|live| Ok(live.snapshot()), Ok)
    }

    /// One that cannot be read counts as open, so that whatever reads it next tells why.
    pub fn state(&self) -> IndexState {
        self.snapshot().map(|snapshot| IndexState::of(&snapshot)).unwrap_or_default()
    }

    /// The document as last written, whether or not searches see it yet.
    pub fn get(&self, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        // After a failure or a crash, acknowledged writes may be in the log alone.
        let needs_log =
            self.access.read_recursive().needs_reopening() || self.snapshot()?.has_unreplayed_log();
        if needs_log {
            self.hold()?;
        }
        self.read(|live| live.get(id, routing), |commit| commit.get(id, routing))
    }

    /// The settings and mappings, with fields that no search sees yet.
    pub fn definition(&self) -> Result<shardwell::Definition> {
        self.read(|live| Ok(live.definition()), |commit| Ok(commit.definition().clone()))
    }

    /// Makes every write so far searchable.
    pub fn refresh(&self) -> Result<()> {
        if !matches!(*self.access.read_recursive(), Access::Holding(_) | Access::Released(_)) {
            return Ok(());
        }
        self.write(LiveIndex::refresh)
    }

    pub fn write<T>(&self, work: impl FnOnce(&LiveIndex) -> shardwell::Result<T>) -> Result<T> {
        loop {
            match &*self.access.read_recursive() {
                Access::Holding(live) if !live.has_failed() => {
                    return work(live).map_err(|error| self.error(error));
                }
                Access::Removed => return Err(Error::no_index(&self.name)),
                _ => {}
            }
            self.hold()?;
        }
    }

    /// Frees the files of points in time that have ended. Without the lock, that is another writer's job.
    pub fn remove_unused_files(&self) {
        if let Access::Holding(live) = &*self.access.read_recursive() {
            live.remove_unused_files();
        }
    }

    pub fn colour(&self) -> Colour {
        self.problem().map_or(Colour::Green, |(colour, _)| colour)
    }

    /// What keeps it from being green.
    pub fn problem(&self) -> Option<(Colour, Error)> {
        if let Some((error, _)) = &*self.setback.lock() {
            return Some((Colour::Red, error.clone()));
        }
        match self.read(|live| Ok(live.health()), |commit| Ok(commit.health())) {
            Ok(Health::Green) => None,
            Ok(Health::Yellow(error)) => Some((Colour::Yellow, error.into())),
            Ok(Health::Red(error)) => Some((Colour::Red, error.into())),
            Err(error) => Some((Colour::Red, error)),
        }
    }

    /// Takes the index's lock. After a failed write this opens it anew, from what is on the disk. Searches go on
    /// meanwhile.
    pub fn hold(&self) -> Result<()> {
        self.hold_with(&self.opening.lock())
    }

    pub fn hold_or_warn(&self) {
        if let Err(error) = self.hold() {
            tracing::warn!(
                index = self.name,
                error = error.to_string(),
                "the index cannot be written to for now"
            );
        }
    }

    /// Opens it anew if its writing has stopped, and the pause after the last attempt is over. It waits for no request.
    pub fn recover(&self) {
        let has_failed = || self.access.try_read_recursive().is_some_and(|access| access.failure().is_some());
        let backoff = self.setback.lock().as_ref().map(|(_, backoff)| *backoff);
        if !backoff.map_or_else(has_failed, |backoff| backoff.is_over()) {
            return;
        }
        let is_idle = |_: &MutexGuard<()>| self.access.try_write().is_some();
        if let Some(opening) = self.opening.try_lock().filter(is_idle)
            && let Err(error) = self.hold_with(&opening)
        {
            self.writing.failures.inc();
            tracing::error!(index = self.name, error = error.to_string(), "the index cannot be opened anew");
        }
    }

    fn hold_with(&self, _opening: &MutexGuard<()>) -> Result<()> {
        let failure = match &*self.access.read_recursive() {
            Access::Removed => return Ok(()),
            access if access.can_write() => return Ok(()),
            access => access.failure(),
        };
        if let Some(failure) = failure {
            *self.setback.lock() = Some((self.error(failure), Backoff::after(None)));
            self.let_go();
        }
        let opened = self.open();
        let has_waiting_writes = || match &*self.access.read_recursive() {
            Access::Reading(index) => index.snapshot().is_ok_and(|commit| commit.has_unreplayed_log()),
            _ => false,
        };
        let earlier = self.setback.lock().as_ref().map(|(_, backoff)| *backoff);
        // An index that is gone, or that another process is writing to, is no longer this server's to mend.
        let is_ours =
            |error: &&Error| !matches!(error.exception, Exception::IndexNotFound | Exception::Locked);
        let error =
            opened.as_ref().err().filter(is_ours).filter(|_| earlier.is_some() || has_waiting_writes());
        *self.setback.lock() = error.map(|error| (error.clone(), Backoff::after(earlier)));
        if opened.is_ok() && earlier.is_some() {
            tracing::info!(index = self.name, "the index takes writes again");
        }
        opened
    }

    fn open(&self) -> Result<()> {
        let index = Index::open(&self.path).map_err(|error| self.error(error))?;
        if !self.access.read_recursive().needs_reopening() {
            *self.access.write() = Access::Reading(index.clone());
        }
        let live =
            index.live_in(&self.writing.pool, &self.writing.options).map_err(|error| self.error(error))?;
        *self.access.write() = Access::Holding(live);
        Ok(())
    }

    fn let_go(&self) {
        let mut access = self.access.write();
        if let Access::Holding(live) = &*access {
            let last_commit = Access::Released(live.snapshot());
            let holding = std::mem::replace(&mut *access, last_commit);
            // Closing the writer waits for a merge, which searches need not do.
            drop(access);
            drop(holding);
        }
    }

    /// Refuses while another process is writing to the index. One that is damaged can be deleted.
    pub fn check_removable(&self) -> Result<()> {
        if self.access.read_recursive().can_write() {
            return Ok(());
        }
        match self.hold() {
            Err(error) if error.exception == Exception::Locked => Err(error),
            _ => Ok(()),
        }
    }

    /// Gives up the index's lock, once the requests that are using it have finished.
    pub fn release(&self) -> Release<'_> {
        let opening = self.opening.lock();
        self.let_go();
        Release { entry: self, _opening: opening }
    }

    /// Unmaps the files of an index that another process has dropped. It never waits for a request.
    pub fn close_if_dropped(&self) {
        let is_dropped = |access: &Access| {
            matches!(access, Access::Reading(_) | Access::Released(_)) && !Index::exists(&self.path)
        };
        if self.access.try_read_recursive().is_some_and(|access| is_dropped(&access))
            && let Some(mut access) = self.access.try_write().filter(|access| is_dropped(access))
        {
            *access = Access::Closed;
        }
    }

    /// Whether the index is no longer there: a command can drop one that the server does not hold.
    pub fn is_gone(&self) -> bool {
        match *self.access.read_recursive() {
            Access::Holding(_) => false,
            Access::Removed => true,
            Access::Closed | Access::Reading(_) | Access::Released(_) => !Index::exists(&self.path),
        }
    }

    fn read<T>(
        &self,
        held: impl FnOnce(&LiveIndex) -> shardwell::Result<T>,
        unheld: impl FnOnce(Snapshot) -> shardwell::Result<T>,
    ) -> Result<T> {
        // Readers do not queue behind a waiting `hold` or `release`, which may be waiting for a reshard.
        let mut access = self.access.read_recursive();
        let mut refusal = None;
        if matches!(*access, Access::Closed) {
            drop(access);
            refusal = self.hold().err();
            access = self.access.read_recursive();
        }
        match &*access {
            Access::Holding(live) => held(live).map_err(|error| self.error(error)),
            Access::Reading(index) => index.snapshot().and_then(unheld).map_err(|error| self.error(error)),
            Access::Released(commit) => Ok(unheld(commit.clone())?),
            Access::Closed | Access::Removed => Err(refusal.unwrap_or_else(|| Error::no_index(&self.name))),
        }
    }

    fn error(&self, error: shardwell::Error) -> Error {
        Error::from(error).of(&self.name)
    }
}

impl Access {
    /// Whether it was held, and takes no writes until it is opened anew.
    fn needs_reopening(&self) -> bool {
        matches!(self, Self::Holding(_) | Self::Released(_)) && !self.can_write()
    }

    /// What has ended its writing.
    fn failure(&self) -> Option<shardwell::Error> {
        let Self::Holding(live) = self else { return None };
        match live.has_failed().then(|| live.health()) {
            Some(Health::Red(failure)) => Some(failure),
            _ => None,
        }
    }

    fn can_write(&self) -> bool {
        matches!(self, Self::Holding(live) if !live.has_failed())
    }
}
