//! The indexes of the catalog, each with the one [`Entry`] that the server holds it by.
//!
//! Which indexes and aliases there are is asked of the catalog, so that the server sees what commands and other
//! programs do beside it. Only a request for exactly the name of an index that the server holds does without
//! the disk: nobody else can remove that one.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use serde_json::Value;
use shardwell::{
    AliasOptions, Catalog, CatalogChange, Definition, Leniency, LivePool, ResolvedIndex, Rollover,
    RolloverReport, Snapshot,
};

use super::entry::{Entry, Writing};
use crate::error::Result;
use crate::server_error::ServerError;

/// A second server on one directory would find every index held by the first.
const LOCK_FILE: &str = "_server.lock";

/// An index, and what the name in a request makes of it.
pub struct Addressed {
    pub entry: Arc<Entry>,
    pub resolved: ResolvedIndex,
}

impl Addressed {
    /// What searches by that name see.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Ok(self.resolved.narrow(self.entry.snapshot()?))
    }
}

pub struct Indexes {
    catalog: Catalog,
    writing: Writing,
    entries: RwLock<BTreeMap<String, Arc<Entry>>>,
    /// Held while indexes are made or deleted, so that a new index never gets the entry of one that is going.
    changing: Mutex<()>,
    _lock: File,
}

impl Indexes {
    /// Takes the directory, and the write lock of every index that it can.
    pub fn open(catalog: Catalog, writing: Writing) -> Result<Self, ServerError> {
        let lock = lock_directory(catalog.path())?;
        // An empty change drops the aliases of indexes that are gone, and finds out now if they cannot be read.
        catalog.apply(&CatalogChange::default())?;
        let names = catalog.names()?;
        let (entries, changing) = Default::default();
        let indexes = Self { catalog, writing, entries, changing, _lock: lock };
        for name in names {
            indexes.entry(&name).hold_or_warn();
        }
        Ok(indexes)
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn pool(&self) -> &LivePool {
        &self.writing.pool
    }

    /// The indexes that an expression stands for.
    pub fn resolve(&self, expression: &str, leniency: Leniency) -> Result<Vec<Addressed>> {
        if let Some(index) = self.by_own_name(expression).filter(|index| !index.entry.state().is_closed) {
            return Ok(vec![index]);
        }
        let state_of =
            |name: &str| self.known(name).map_or_else(|| self.catalog.state_of(name), |entry| entry.state());
        let indexes = self.catalog.resolve_indexes_given(expression, leniency, &state_of)?;
        Ok(indexes.into_iter().map(|resolved| self.addressed(resolved)).collect())
    }

    /// The index of this name, or the only one of this alias.
    pub fn one(&self, name: &str) -> Result<Addressed> {
        match self.by_own_name(name) {
            Some(index) => Ok(index),
            None => Ok(self.addressed(self.catalog.resolve_for_reading(name)?)),
        }
    }

    /// The existing index that takes the writes to this name or alias.
    pub fn write_index(&self, name: &str) -> Result<Option<Addressed>> {
        if let Some(index) = self.by_own_name(name) {
            return Ok(Some(index));
        }
        let resolved = self.catalog.resolve_for_writing(name)?;
        Ok(self.catalog.contains(&resolved.name).then(|| self.addressed(resolved)))
    }

    /// [`Self::write_index`], which makes a missing one as the templates say. If none has a say, it gets `fallback`.
    pub fn write_index_or_new(&self, name: &str, fallback: impl FnOnce() -> Definition) -> Result<Addressed> {
        if let Some(index) = self.write_index(name)? {
            return Ok(index);
        }
        let templates = self.catalog.templates()?;
        let (definition, aliases) = match templates.apply_to(name) {
            true => templates.define(name, &serde_json::json!({}), None)?,
            false => (fallback(), BTreeMap::new()),
        };
        self.create_or_find(name, &definition, &aliases)
    }

    pub(super) fn create_or_find(
        &self,
        name: &str,
        definition: &Definition,
        aliases: &BTreeMap<String, AliasOptions>,
    ) -> Result<Addressed> {
        match self.create(name, definition, aliases) {
            Ok(entry) => Ok(Addressed { entry, resolved: ResolvedIndex::whole(name) }),
            // Of several first writes at once, one makes the index and the others find it.
            Err(refusal) => self.write_index(name)?.ok_or(refusal),
        }
    }

    fn by_own_name(&self, name: &str) -> Option<Addressed> {
        self.known(name).map(|entry| Addressed { entry, resolved: ResolvedIndex::whole(name) })
    }

    fn addressed(&self, resolved: ResolvedIndex) -> Addressed {
        Addressed { entry: self.entry(&resolved.name), resolved }
    }

    /// [`Catalog::rollover`], by every write that has been acknowledged.
    pub fn rollover(&self, alias: &str, rollover: &Rollover) -> Result<RolloverReport> {
        if let Some(current) = self.write_index(alias)? {
            current.entry.refresh()?;
        }
        let _changing = self.changing.lock();
        Ok(self.catalog.rollover(alias, rollover)?)
    }

    /// [`Catalog::resize`], with every write that has been acknowledged.
    pub fn resize(&self, source: &str, target: &str, body: &Value, shards: Option<u32>) -> Result<()> {
        self.one(source)?.entry.refresh()?;
        self.catalog.resize(source, target, body, shards, &self.writing.options)?;
        self.one(target)?.entry.hold()
    }

    pub fn create(
        &self,
        name: &str,
        definition: &Definition,
        aliases: &BTreeMap<String, AliasOptions>,
    ) -> Result<Arc<Entry>> {
        let _changing = self.changing.lock();
        self.catalog.create_with_aliases(name, definition, aliases)?;
        Ok(self.entry(name))
    }

    /// [`Catalog::apply`], which needs the locks of the indexes that it deletes. Searches of those go on
    /// meanwhile, and writes wait for the outcome.
    pub fn change(&self, change: &CatalogChange) -> Result<()> {
        let _changing = self.changing.lock();
        let doomed: Vec<_> = change.removed_indexes().map(|name| self.entry(name)).collect();
        for entry in &doomed {
            entry.check_removable()?;
        }
        let released: Vec<_> = doomed.iter().map(|entry| entry.release()).collect();
        let outcome = self.catalog.apply(change);
        for (entry, released) in doomed.iter().zip(released) {
            if self.catalog.contains(&entry.name) {
                drop(released);
                entry.hold_or_warn();
            } else {
                self.entries.write().remove(&entry.name);
                released.mark_removed();
            }
        }
        Ok(outcome?)
    }

    /// Lets go of the files of indexes that another process has dropped.
    pub fn forget_dropped(&self) {
        // A change under way has indexes that are gone and that it has yet to mark.
        let Some(_changing) = self.changing.try_lock() else { return };
        for entry in self.all() {
            entry.close_if_dropped();
        }
    }

    pub fn commit_all(&self) -> Result<(), ServerError> {
        let failures = self.all().into_iter().filter_map(|entry| entry.refresh().err());
        let reasons: Vec<_> = failures.map(|error| error.to_string()).collect();
        if reasons.is_empty() { Ok(()) } else { Err(ServerError::Uncommitted(reasons)) }
    }

    /// The entry of exactly this name, if the server has one and its index is still there.
    pub(super) fn known(&self, name: &str) -> Option<Arc<Entry>> {
        let entry = self.entries.read().get(name).cloned();
        entry.filter(|entry| !entry.is_gone())
    }

    /// The entry for a name that the catalog has given.
    fn entry(&self, name: &str) -> Arc<Entry> {
        if let Some(entry) = self.entries.read().get(name) {
            return entry.clone();
        }
        let new_entry = || Arc::new(Entry::new(name, self.catalog.path().join(name), self.writing.clone()));
        self.entries.write().entry(name.to_owned()).or_insert_with(new_entry).clone()
    }

    /// Those that the server has met.
    pub fn all(&self) -> Vec<Arc<Entry>> {
        self.entries.read().values().cloned().collect()
    }
}

fn lock_directory(data: &Path) -> Result<File, ServerError> {
    let lock = fs::create_dir_all(data)
        .and_then(|()| File::create(data.join(LOCK_FILE)))
        .map_err(ServerError::io(format!("write to {}", data.display())))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err(ServerError::AlreadyRunning(data.to_owned())),
        Err(TryLockError::Error(cause)) => Err(ServerError::io(format!("lock {}", data.display()))(cause)),
    }
}
