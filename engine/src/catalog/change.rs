//! Making and removing indexes, and changing aliases.
//!
//! A change does all that can be refused before it writes anything: it locks the indexes that are to go, works
//! out the new aliases and checks them. Then it writes the aliases, and only then removes indexes, so an alias
//! that moves off an index is never without one. An alias that takes an index's name is hidden by that index
//! until the very rename that removes it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{AliasOptions, Aliases, Catalog, Leniency, check_new_name, name_matches};
use crate::error::{Error, ErrorKind, Result};
use crate::index::Index;
use crate::manifest::{Manifest, Removal};
use crate::mapping::Definition;
use crate::storage::Lock;

/// No index can have this name.
const LOCK_FILE: &str = "_catalog.lock";
/// A change holds the lock while it deletes an index's files, or waits for a new index's own lock.
const LOCK_WAIT: Duration = Duration::from_mins(1);

/// Changes to aliases and removals of indexes, which [`Catalog::apply`] makes together or not at all.
///
/// Its expressions are resolved against the catalog as it was before any of them, and must match an index.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CatalogChange {
    edits: Vec<AliasEdit>,
    removed_indexes: BTreeSet<String>,
}

#[derive(Clone, Debug)]
enum AliasEdit {
    Add { expression: String, alias: String, options: AliasOptions },
    Remove { expression: String, patterns: Vec<String>, must_exist: Option<bool> },
}

impl CatalogChange {
    /// Gives an alias to the indexes of an expression.
    pub fn add_alias(mut self, expression: &str, alias: &str, options: AliasOptions) -> Self {
        self.edits.push(AliasEdit::Add {
            expression: expression.to_owned(),
            alias: alias.to_owned(),
            options,
        });
        self
    }

    /// Takes the aliases that fit some names or patterns from the indexes of an expression.
    ///
    /// `must_exist` says whether finding none is an error, of kind [`ErrorKind::AliasNotFound`]. With `None` it
    /// is one only if the change does nothing else, as in Elasticsearch.
    pub fn remove_aliases(
        mut self,
        expression: &str,
        patterns: impl IntoIterator<Item = impl Into<String>>,
        must_exist: Option<bool>,
    ) -> Self {
        let patterns = patterns.into_iter().map(Into::into).collect();
        self.edits.push(AliasEdit::Remove { expression: expression.to_owned(), patterns, must_exist });
        self
    }

    /// Deletes the index of exactly this name, and takes it out of its aliases.
    pub fn remove_index(mut self, name: &str) -> Self {
        self.removed_indexes.insert(name.to_owned());
        self
    }

    /// The indexes that it deletes, in order of name. Their writers must be closed first.
    #[doc(hidden)]
    pub fn removed_indexes(&self) -> impl Iterator<Item = &str> {
        self.removed_indexes.iter().map(String::as_str)
    }
}

impl Catalog {
    /// Makes an empty index with exactly this definition. Its name must not be an alias's. For one that
    /// templates have a say in, see [`Self::create_from`].
    pub fn create(&self, name: &str, definition: &Definition) -> Result<Index> {
        self.create_with_aliases(name, definition, &BTreeMap::new())
    }

    /// [`Self::create`], with aliases for the new index.
    pub fn create_with_aliases(
        &self,
        name: &str,
        definition: &Definition,
        own_aliases: &BTreeMap<String, AliasOptions>,
    ) -> Result<Index> {
        // A name that can never do is refused before the lock makes the directory.
        check_new_name(name, &Aliases::default())?;
        let _lock = self.lock()?;
        let before = self.tidy_aliases()?;
        self.create_locked(name, definition, own_aliases, &before, before.clone())
    }

    /// Makes an index, and then changes the aliases from `before` to `after` with its own among them.
    pub(super) fn create_locked(
        &self,
        name: &str,
        definition: &Definition,
        own_aliases: &BTreeMap<String, AliasOptions>,
        before: &Aliases,
        mut after: Aliases,
    ) -> Result<Index> {
        check_new_name(name, before)?;
        for (alias, options) in own_aliases {
            options.check()?;
            after.add(alias, name, options.clone());
        }
        after.check(|alias| alias == name || self.contains(alias))?;

        let index = Index::create_in(self.dir.child(name), definition).map_err(|error| error.about(name))?;
        if after != *before {
            after.save(&self.dir)?;
        }
        Ok(index)
    }

    /// Deletes the index of exactly this name and takes it out of its aliases, unless a writer or a reindex
    /// holds it. Open snapshots go on working.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.apply(&CatalogChange::default().remove_index(name))
    }

    /// Removes an index that was made for a write which came to nothing, since it would fix the shard count for the
    /// next try. It stays if it has documents or another writer by now, or cannot be removed. Returns whether it went.
    #[doc(hidden)]
    pub fn remove_if_empty(&self, name: &str) -> bool {
        let is_empty = self.open(name).and_then(|index| index.snapshot()).is_ok_and(|now| now.docs() == 0);
        is_empty && self.remove(name).is_ok()
    }

    /// Makes a change. If any part of it is refused, nothing has changed.
    pub fn apply(&self, change: &CatalogChange) -> Result<()> {
        // These come first, so that the wait for a writer does not hold up other changes.
        let mut removals = Vec::new();
        for name in change.removed_indexes() {
            // One that is too damaged to tell can be removed.
            if let Ok(manifest) = Manifest::read(&self.existing(name)?) {
                manifest.definition().options().blocks.check_removal().map_err(|error| error.about(name))?;
            }
            removals.push(Removal::prepare(&self.existing(name)?).map_err(|error| error.about(name))?);
        }
        let _lock = self.lock()?;
        let before = self.tidy_aliases()?;
        let is_removed = |name: &str| change.removed_indexes.contains(name);
        let after = self.edited(&before, change)?.filtered(|_, index| !is_removed(index));
        after.check(|alias| self.contains(alias) && !is_removed(alias))?;

        if after != before {
            after.save(&self.dir)?;
        }
        removals.into_iter().try_for_each(Removal::finish)
    }

    fn edited(&self, before: &Aliases, change: &CatalogChange) -> Result<Aliases> {
        let resolve =
            |expression| self.names_in(expression, Leniency::default().allow_no_indices(false), before);
        let mut aliases = before.clone();
        let mut has_effect = !change.removed_indexes.is_empty();
        let mut unmatched = None;
        for edit in &change.edits {
            match edit {
                AliasEdit::Add { expression, alias, options } => {
                    options.check()?;
                    for index in resolve(expression)? {
                        aliases.add(alias, &index, options.clone());
                    }
                    has_effect = true;
                }
                AliasEdit::Remove { expression, patterns, must_exist } => {
                    let indexes = resolve(expression)?;
                    let is_meant = |alias: &str, index: &str| {
                        indexes.iter().any(|name| name == index)
                            && patterns.iter().any(|pattern| name_matches(pattern, alias))
                    };
                    let rest = aliases.filtered(|alias, index| !is_meant(alias, index));
                    let found_any = rest != aliases;
                    aliases = rest;
                    match (found_any, must_exist) {
                        (true, _) | (false, Some(false)) => has_effect = true,
                        (false, Some(true)) => return Err(no_alias(patterns, before)),
                        (false, None) => unmatched = Some(patterns),
                    }
                }
            }
        }
        match unmatched {
            Some(patterns) if !has_effect => Err(no_alias(patterns, before)),
            _ => Ok(aliases),
        }
    }

    /// Drops the stored aliases that are not seen, lest a new index bring one back, and returns the rest.
    pub(super) fn tidy_aliases(&self) -> Result<Aliases> {
        let stored = Aliases::load(&self.dir)?;
        let visible = self.visible(&stored, |_| true);
        if visible != stored {
            visible.save(&self.dir)?;
        }
        Ok(visible)
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        self.dir.ensure()?;
        Lock::take(&self.dir, LOCK_FILE, "a change of indexes or aliases", LOCK_WAIT)
    }
}

fn no_alias(patterns: &[String], known: &Aliases) -> Error {
    let given = patterns.join(",");
    let others = known.iter().map(|(alias, ..)| alias).filter(|alias| *alias != given);
    Error::new(ErrorKind::AliasNotFound, format!("aliases [{given}] missing")).suggesting(&given, others)
}
