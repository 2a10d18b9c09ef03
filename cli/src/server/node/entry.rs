//! One index of the data directory, as the server holds it.

use std::path::PathBuf;

use parking_lot::RwLock;
use shardwell::{Document, Index, LiveIndex, Snapshot, WriterOptions};

use crate::server::error::{Error, Result};

pub struct Entry {
    pub name: String,
    path: PathBuf,
    options: WriterOptions,
    /// Requests share it. It is taken whole only to change the kind of access.
    access: RwLock<Access>,
}

enum Access {
    /// It could not be opened. Each request tries again, and so gets the reason.
    Closed,
    /// Another process is writing to it, or this one may not. Each write tries for the lock again.
    Reading(Index),
    Holding(LiveIndex),
    /// A write failed, and opening it anew has failed too. Searches go on with its last commit.
    Failed(Snapshot),
    Removed,
}

impl Entry {
    pub fn new(name: &str, path: PathBuf, options: WriterOptions) -> Self {
        Self { name: name.to_owned(), path, options, access: RwLock::new(Access::Closed) }
    }

    /// What searches see.
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.read(|live| Ok(live.snapshot()), Ok)
    }

    /// The document as last written, whether or not searches see it yet.
    pub fn get(&self, id: &str, routing: Option<&str>) -> Result<Option<Document>> {
        // After a failure or a crash, acknowledged writes may be in the log alone.
        let needs_log = self.access.read_recursive().has_failed() || self.snapshot()?.has_unreplayed_log();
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
        if !matches!(*self.access.read_recursive(), Access::Holding(_) | Access::Failed(_)) {
            return Ok(());
        }
        self.write(LiveIndex::refresh)
    }

    pub fn write<T>(&self, work: impl FnOnce(&LiveIndex) -> shardwell::Result<T>) -> Result<T> {
        if !self.access.read_recursive().can_write() {
            self.hold()?;
        }
        match &*self.access.read_recursive() {
            Access::Holding(live) => work(live).map_err(|error| self.error(error)),
            _ => Err(Error::no_index(&self.name)),
        }
    }

    /// Takes the index's lock. After a failed write this opens it anew, from what is on the disk.
    pub fn hold(&self) -> Result<()> {
        let mut access = self.access.write();
        if access.can_write() || matches!(*access, Access::Removed) {
            return Ok(());
        }
        if let Access::Holding(live) = &*access {
            *access = Access::Failed(live.snapshot());
        }
        let index = Index::open(&self.path).map_err(|error| self.error(error))?;
        if !access.has_failed() {
            *access = Access::Reading(index.clone());
        }
        *access = Access::Holding(index.live(&self.options).map_err(|error| self.error(error))?);
        Ok(())
    }

    /// Refuses while another process is writing to the index. One that is damaged can be deleted.
    pub fn check_removable(&self) -> Result<()> {
        if self.access.read_recursive().can_write() {
            return Ok(());
        }
        self.hold().or_else(|error| if error.status == 503 { Err(error) } else { Ok(()) })
    }

    /// Deletes the index, once the requests that are using it have finished.
    pub fn remove(&self) -> Result<()> {
        let mut access = self.access.write();
        if matches!(*access, Access::Removed) {
            return Err(Error::no_index(&self.name));
        }
        *access = Access::Closed;
        Index::remove(&self.path).map_err(|error| self.error(error))?;
        *access = Access::Removed;
        Ok(())
    }

    /// Whether the index is no longer there: a command can drop one that the server does not hold.
    pub fn is_gone(&self) -> bool {
        match *self.access.read_recursive() {
            Access::Holding(_) => false,
            Access::Removed => true,
            Access::Closed | Access::Reading(_) | Access::Failed(_) => !Index::exists(&self.path),
        }
    }

    fn read<T>(
        &self,
        held: impl FnOnce(&LiveIndex) -> shardwell::Result<T>,
        unheld: impl FnOnce(Snapshot) -> shardwell::Result<T>,
    ) -> Result<T> {
        // Readers do not queue behind a waiting `hold` or `remove`, which may be waiting for a reshard.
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
            Access::Failed(commit) => Ok(unheld(commit.clone())?),
            Access::Closed | Access::Removed => Err(refusal.unwrap_or_else(|| Error::no_index(&self.name))),
        }
    }

    fn error(&self, error: shardwell::Error) -> Error {
        Error::from(error).of(&self.name)
    }
}

impl Access {
    fn has_failed(&self) -> bool {
        matches!(self, Self::Holding(_) | Self::Failed(_)) && !self.can_write()
    }

    fn can_write(&self) -> bool {
        matches!(self, Self::Holding(live) if !live.has_failed())
    }
}
