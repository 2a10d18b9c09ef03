//! The indexes of a data directory, and the other names that they go by.
//!
//! A catalog remembers nothing: every call reads the directory, so all processes agree without telling each
//! other. An index is a subdirectory with a manifest, and the aliases, the templates and the settings are a file each.
//! Readers take no lock. Changes take `_catalog.lock`, and each becomes visible by one rename.
//!
//! An index can also be made or removed by its path, behind the catalog's back. So the indexes are the truth:
//! an alias of an index that is gone, or with the name of one that exists, is not seen, and the next change
//! drops it.

mod aliases;
mod change;
mod compose;
mod expression;
mod file;
mod migrate;
mod point_in_time;
mod resize;
mod resolved;
mod rollover;
mod settings;
mod template;
mod templates;

use std::fmt;
use std::path::{Path, PathBuf};

pub use self::aliases::{AliasOptions, Aliases};
pub use self::change::CatalogChange;
pub use self::expression::{IndexState, Leniency, name_matches};
pub use self::point_in_time::PointInTime;
pub use self::resolved::ResolvedIndex;
pub use self::rollover::{Rollover, RolloverReport};
pub use self::settings::ClusterSettings;
pub use self::template::{Template, TemplateKind};
pub use self::templates::{Simulation, Templates};
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Index, check_index_name};
use crate::manifest::MANIFEST;
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// A data directory: its indexes and their aliases. It holds no lock, and is cheap to clone and to share
/// between threads.
///
/// Reads take an *expression*: a comma-separated list of indexes, aliases, patterns such as `logs-*`, `_all`,
/// and after the first item exclusions such as `-logs-1`. Writes take one index or alias.
///
/// ```
/// use shardwell::{AliasOptions, Catalog, CatalogChange, Definition};
///
/// # let dir = tempfile::tempdir().unwrap();
/// let catalog = Catalog::new(dir.path());
/// catalog.create("logs-1", &Definition::default())?;
/// catalog.create("logs-2", &Definition::default())?;
/// catalog.apply(&CatalogChange::default().add_alias("logs-2", "today", AliasOptions::default()))?;
///
/// assert_eq!(catalog.resolve("logs-*")?, ["logs-1", "logs-2"]);
/// assert_eq!(catalog.resolve("logs-*,-today")?, ["logs-1"]);
/// assert_eq!(catalog.write_index("today")?, "logs-2");
/// assert_eq!(catalog.open("log-1").unwrap_err().hint(), Some(r#"did you mean "logs-1"?"#));
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone)]
pub struct Catalog {
    dir: Dir,
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Catalog").field(&self.path()).finish()
    }
}

impl Catalog {
    /// The catalog of a directory. One that does not exist is empty, and the first index makes it.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { dir: Dir::local(path.as_ref()) }
    }

    /// Its directory.
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// The names of its indexes, in order. Damaged ones are among them.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = self.dir.list()?;
        names.retain(|name| self.contains(name));
        names.sort();
        Ok(names)
    }

    /// Whether an index has exactly this name.
    pub fn contains(&self, name: &str) -> bool {
        // The name is checked first, so that it cannot lead out of the directory.
        check_index_name(name).is_ok() && self.dir.child(name).has(MANIFEST)
    }

    /// The directory of the index with exactly this name, which may be too damaged to open.
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        self.existing(name).map(|dir| dir.path().to_owned())
    }

    /// The directory for a new index that is made by its path, as a restore or a reindex does. It refuses a
    /// name that no index may have, or that an alias has, with [`ErrorKind::InvalidIndexName`].
    pub fn path_for_new(&self, name: &str) -> Result<PathBuf> {
        check_new_name(name, &self.aliases()?)?;
        Ok(self.dir.file(name))
    }

    /// Opens the index of this name, or the only one of this alias. Lists and patterns are refused.
    pub fn open(&self, name: &str) -> Result<Index> {
        Index::open_in(self.dir.child(self.resolve_for_reading(name)?.name))
    }

    /// The latest commit of each index that an expression stands for [in a search](Leniency::for_search), as
    /// its aliases show it, for [`Snapshot::search_all`].
    pub fn snapshots(&self, expression: &str) -> Result<Vec<Snapshot>> {
        let indexes = self.resolve_indexes(expression, Leniency::for_search())?;
        indexes
            .iter()
            .map(|index| Ok(index.narrow(Index::open_in(self.dir.child(&index.name))?.snapshot()?)))
            .collect()
    }

    /// The aliases as they are now.
    pub fn aliases(&self) -> Result<Aliases> {
        self.with_stored_aliases(|stored| Ok(self.visible(stored, |_| true)))
    }

    /// The aliases that `is_wanted` picks, less what the indexes contradict.
    fn visible(&self, stored: &Aliases, is_wanted: impl Fn(&str) -> bool) -> Aliases {
        stored.filtered(|alias, index| is_wanted(alias) && self.contains(index) && !self.contains(alias))
    }

    /// Answers from the aliases and the indexes as they were at one moment. A change writes the aliases before
    /// it removes indexes, so an answer stands if the aliases are the same after it.
    fn with_stored_aliases<T>(&self, answer: impl Fn(&Aliases) -> Result<T>) -> Result<T> {
        let mut stored = Aliases::load(&self.dir)?;
        loop {
            let answered = answer(&stored);
            let stored_now = Aliases::load(&self.dir)?;
            if stored_now == stored {
                return answered;
            }
            stored = stored_now;
        }
    }

    fn existing(&self, name: &str) -> Result<Dir> {
        if self.contains(name) { Ok(self.dir.child(name)) } else { Err(self.not_found(name)) }
    }

    fn not_found(&self, name: &str) -> Error {
        let message = format!("there is no index {name:?} in {}", self.path().display());
        let error = Error::new(ErrorKind::IndexNotFound, message).about(name);
        // What cannot be read only costs the hint.
        let (indexes, aliases) = (self.names().unwrap_or_default(), self.aliases().unwrap_or_default());
        if aliases.contains(name) {
            let members: Vec<_> = aliases.indexes_of(name).collect();
            return error.with_hint(format!("that is an alias of {}", members.join(", ")));
        }
        let known = indexes.iter().map(String::as_str).chain(aliases.iter().map(|(alias, ..)| alias));
        error.suggesting(name, known)
    }
}

fn check_new_name(name: &str, aliases: &Aliases) -> Result<()> {
    let invalid = |error: Error| error.with_kind(ErrorKind::InvalidIndexName).about(name);
    check_index_name(name).map_err(invalid)?;
    if aliases.contains(name) {
        return Err(invalid(Error::argument(format!("{name:?} already exists as alias"))));
    }
    Ok(())
}
