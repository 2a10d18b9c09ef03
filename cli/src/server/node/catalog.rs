//! The indexes of the data directory, by name, alias, list and pattern.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, bail};
use parking_lot::{Mutex, RwLock};
use shardwell::{Definition, Index, WriterOptions};

use super::aliases::{Alias, Aliases};
use super::entry::Entry;
use crate::output;
use crate::server::error::{Error, Result};
use crate::server::request::fits;

/// Two servers on one directory would overwrite each other's aliases.
const LOCK_FILE: &str = "_server.lock";

pub struct Catalog {
    data: PathBuf,
    options: WriterOptions,
    names: RwLock<Names>,
    /// Held through any change of names, which waits for the disk while lookups go on.
    changing: Mutex<()>,
    _lock: File,
}

/// Under one lock, so that a lookup sees all of a change or none.
struct Names {
    indexes: BTreeMap<String, Arc<Entry>>,
    aliases: Arc<Aliases>,
}

/// What a list of names may fail to find.
#[derive(Clone, Copy)]
pub struct Leniency {
    pub missing_names: bool,
    pub no_indexes: bool,
}

impl Default for Leniency {
    fn default() -> Self {
        Self { missing_names: false, no_indexes: true }
    }
}

impl Catalog {
    pub fn open(data: PathBuf, options: WriterOptions) -> anyhow::Result<Self> {
        let lock = fs::create_dir_all(&data).and_then(|()| File::create(data.join(LOCK_FILE)));
        let lock = lock.with_context(|| format!("cannot write to {}", data.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another server is running on {}", data.display()),
            locked => locked.with_context(|| format!("cannot lock {}", data.display()))?,
        }
        let mut aliases = Aliases::load(&data)?;
        // An index may have been dropped, or made under an alias's name, while no server ran.
        let exists = |name: &str| Index::exists(data.join(name));
        if aliases.remove(|alias, index| !exists(index) || exists(alias)) {
            aliases.save(&data)?;
        }
        let names = RwLock::new(Names { indexes: BTreeMap::new(), aliases: Arc::new(aliases) });
        let catalog = Self { data, options, names, changing: Mutex::new(()), _lock: lock };
        for entry in catalog.resolve("_all", Leniency::default())? {
            if let Err(error) = entry.hold() {
                output::warn(format_args!("index {:?} cannot be written to for now: {error}", entry.name));
            }
        }
        Ok(catalog)
    }

    pub fn aliases(&self) -> Arc<Aliases> {
        self.names.read().aliases.clone()
    }

    /// The indexes that a comma-separated list of names, aliases, patterns and `-exclusions` stands for.
    pub fn resolve(&self, list: &str, leniency: Leniency) -> Result<Vec<Arc<Entry>>> {
        if let Some(entry) = self.known(list) {
            return Ok(vec![entry]);
        }
        let items = || list.split(',').map(|item| if item == "_all" { "*" } else { item });
        if items().any(|item| item.contains('*')) {
            self.adopt_all()?;
        } else {
            items().for_each(|item| drop(self.find(item)));
        }
        let names = self.names.read();
        let mut chosen = BTreeSet::new();
        for (place, item) in items().enumerate() {
            if let Some(excluded) = item.strip_prefix('-').filter(|_| place > 0) {
                chosen = &chosen - &names.matching(excluded);
                continue;
            }
            let found = names.matching(item);
            let may_be_empty = if item.contains('*') { leniency.no_indexes } else { leniency.missing_names };
            if found.is_empty() && !may_be_empty {
                return Err(missing(item));
            }
            chosen.extend(found);
        }
        if chosen.is_empty() && !leniency.no_indexes {
            return Err(Error::no_index(list));
        }
        Ok(chosen.into_iter().filter_map(|name| names.indexes.get(name).cloned()).collect())
    }

    /// The index of this name, or the only one of this alias.
    pub fn one(&self, name: &str) -> Result<Arc<Entry>> {
        if name.contains([',', '*']) || name == "_all" {
            return Err(Error::argument(format_args!("this request takes one index, not [{name}]")));
        }
        match <[_; 1]>::try_from(self.resolve(name, Leniency::default())?) {
            Ok([entry]) => Ok(entry),
            Err(_) => Err(Error::argument(format_args!("alias [{name}] has more than one index"))),
        }
    }

    /// The index that takes the writes to this name or alias. A missing one is made if `definition` is given.
    pub fn for_writing(&self, name: &str, definition: Option<&dyn Fn() -> Definition>) -> Result<Arc<Entry>> {
        let aliases = self.aliases();
        let name = match aliases.write_index(name) {
            Some(index) => index,
            None if aliases.contains(name) => {
                return Err(Error::argument(format_args!("no write index is defined for alias [{name}]")));
            }
            None => name,
        };
        match (self.find(name), definition) {
            (Some(entry), _) => Ok(entry),
            (None, None) => Err(missing(name)),
            // Of several first writes at once, one makes the index and the others find it.
            (None, Some(definition)) => self
                .create(name, &definition(), &BTreeMap::new())
                .or_else(|error| self.find(name).ok_or(error)),
        }
    }

    pub fn create(
        &self,
        name: &str,
        definition: &Definition,
        own: &BTreeMap<String, Alias>,
    ) -> Result<Arc<Entry>> {
        check_name(name)?;
        let _changing = self.changing.lock();
        let mut aliases = Aliases::clone(&self.aliases());
        if aliases.contains(name) {
            return Err(invalid_name(name, "already exists as alias"));
        }
        own.iter().for_each(|(alias, options)| aliases.add(alias, name, *options));
        aliases.check(|alias| alias == name || self.is_on_disk(alias))?;
        Index::create(self.data.join(name), definition).map_err(|error| Error::from(error).of(name))?;
        let entry = self.entry(name);
        self.publish(aliases, |indexes| drop(indexes.insert(name.to_owned(), entry.clone())))?;
        Ok(entry)
    }

    /// Edits the aliases and deletes some indexes. Requests see both at once.
    pub fn change(&self, doomed: &[Arc<Entry>], edit: impl FnOnce(&mut Aliases) -> Result<()>) -> Result<()> {
        let _changing = self.changing.lock();
        let is_doomed = |name: &str| doomed.iter().any(|entry| entry.name == name);
        let before = self.aliases();
        let mut aliases = Aliases::clone(&before);
        edit(&mut aliases)?;
        aliases.remove(|_, index| is_doomed(index) || !self.is_on_disk(index));
        aliases.check(|alias| !is_doomed(alias) && self.is_on_disk(alias))?;
        doomed.iter().try_for_each(|entry| entry.check_removable())?;
        self.publish(aliases, |indexes| {
            indexes.retain(|_, entry| !doomed.iter().any(|it| Arc::ptr_eq(it, entry)))
        })?;
        doomed.iter().try_for_each(|entry| entry.remove())
    }

    /// Commits every index, and tells whether all of them could be.
    pub fn commit_all(&self) -> bool {
        let entries: Vec<_> = self.names.read().indexes.values().cloned().collect();
        let failures = entries.iter().filter_map(|entry| entry.refresh().err());
        failures.inspect(|error| output::report(&error.clone().into())).count() == 0
    }

    fn publish(&self, aliases: Aliases, edit: impl FnOnce(&mut BTreeMap<String, Arc<Entry>>)) -> Result<()> {
        if aliases != *self.aliases() {
            aliases.save(&self.data)?;
        }
        let mut names = self.names.write();
        names.aliases = Arc::new(aliases);
        edit(&mut names.indexes);
        Ok(())
    }

    fn known(&self, name: &str) -> Option<Arc<Entry>> {
        let entry = self.names.read().indexes.get(name).cloned();
        entry.filter(|entry| !entry.is_gone())
    }

    /// The index of exactly this name, which a command may have made or dropped beside the server.
    fn find(&self, name: &str) -> Option<Arc<Entry>> {
        if let Some(entry) = self.known(name) {
            return Some(entry);
        }
        let is_listed = {
            let names = self.names.read();
            if names.aliases.contains(name) {
                return None;
            }
            names.indexes.contains_key(name)
        };
        if !is_listed && !self.is_on_disk(name) {
            return None;
        }
        let _changing = self.changing.lock();
        let exists = self.is_on_disk(name);
        let indexes = &mut self.names.write().indexes;
        if !exists {
            indexes.remove(name);
            return None;
        }
        Some(indexes.entry(name.to_owned()).or_insert_with(|| self.entry(name)).clone())
    }

    fn adopt_all(&self) -> Result<()> {
        let unreadable = |cause| Error::io(format_args!("read {}", self.data.display()), cause);
        let mut names: BTreeSet<_> = self.names.read().indexes.keys().cloned().collect();
        for file in fs::read_dir(&self.data).map_err(unreadable)? {
            names.extend(file.map_err(unreadable)?.file_name().into_string());
        }
        names.iter().for_each(|name| drop(self.find(name)));
        Ok(())
    }

    fn entry(&self, name: &str) -> Arc<Entry> {
        Arc::new(Entry::new(name, self.data.join(name), self.options.clone()))
    }

    /// The name is checked first: it comes from a URL, and must not lead out of the directory.
    fn is_on_disk(&self, name: &str) -> bool {
        shardwell::check_index_name(name).is_ok() && Index::exists(self.data.join(name))
    }
}

impl Names {
    fn matching(&self, item: &str) -> BTreeSet<&str> {
        if !item.contains('*') {
            let own = self.indexes.get_key_value(item).map(|(name, _)| name.as_str());
            return own.into_iter().chain(self.aliases.indexes_of(item)).collect();
        }
        let aliased = self.aliases.iter().filter(|(alias, ..)| fits(item, alias)).map(|(_, index, _)| index);
        self.indexes.keys().map(String::as_str).filter(|name| fits(item, name)).chain(aliased).collect()
    }
}

/// `GET /_unknown` reads as an index's name, but is a route that does not exist.
fn missing(name: &str) -> Error {
    if name.starts_with('_') {
        invalid_name(name, "must not start with '_', and there is no such route")
    } else {
        Error::no_index(name)
    }
}

fn check_name(name: &str) -> Result<()> {
    shardwell::check_index_name(name).map_err(|error| invalid_name(name, Error::from(error)))
}

fn invalid_name(name: &str, why: impl std::fmt::Display) -> Error {
    Error::new(400, "invalid_index_name_exception", format_args!("Invalid index name [{name}], {why}"))
        .of(name)
}
