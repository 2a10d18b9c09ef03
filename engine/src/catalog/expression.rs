//! From what a user writes, such as `logs-*,-logs-1`, to the names of indexes.
//!
//! The items of an expression are taken from left to right, as in Elasticsearch: each adds indexes, or takes
//! away some that came before it. The result is sorted and has no index twice, so that two expressions for the
//! same indexes break ties between hits alike. Only a pattern costs a listing of the directory.

use std::collections::BTreeSet;

use wildmatch::WildMatchPattern;

use super::{Aliases, Catalog};
use crate::error::{Error, Result};

/// What an expression may fail to find. By default a pattern may, and a name may not.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Leniency {
    ignore_unavailable: bool,
    allow_no_indices: bool,
}

impl Default for Leniency {
    fn default() -> Self {
        Self { ignore_unavailable: false, allow_no_indices: true }
    }
}

impl Leniency {
    /// Whether a name that is neither an index's nor an alias is passed over.
    pub fn ignore_unavailable(self, ignore_unavailable: bool) -> Self {
        Self { ignore_unavailable, ..self }
    }

    /// Whether a pattern, and the expression as a whole, may stand for no index.
    pub fn allow_no_indices(self, allow_no_indices: bool) -> Self {
        Self { allow_no_indices, ..self }
    }
}

/// Whether a name fits a pattern in which `*` stands for anything. `_all` is another way to write `*`.
pub fn name_matches(pattern: &str, name: &str) -> bool {
    // NUL takes the place of the one-character wildcard, which Elasticsearch does not have.
    pattern == "_all" || WildMatchPattern::<'*', '\0'>::new(pattern).matches(name)
}

fn is_pattern(item: &str) -> bool {
    item == "_all" || item.contains('*')
}

impl Catalog {
    /// The indexes that an expression stands for, in order of name. A name that is missing is an error of kind
    /// [`IndexNotFound`](crate::ErrorKind::IndexNotFound); a pattern may match nothing.
    pub fn resolve(&self, expression: &str) -> Result<Vec<String>> {
        self.resolve_with(expression, Leniency::default())
    }

    /// [`Self::resolve`] with other rules for what is missing.
    pub fn resolve_with(&self, expression: &str, leniency: Leniency) -> Result<Vec<String>> {
        if self.contains(expression) {
            return Ok(vec![expression.to_owned()]);
        }
        self.with_stored_aliases(|stored| self.evaluate(expression, leniency, stored))
    }

    /// The index of this name, or the only one of this alias. Lists and patterns are refused.
    pub fn resolve_one(&self, name: &str) -> Result<String> {
        if name.contains(',') || is_pattern(name) {
            return Err(Error::argument(format!("this request takes one index, not [{name}]")));
        }
        match <[String; 1]>::try_from(self.resolve(name)?) {
            Ok([index]) => Ok(index),
            Err(_) => Err(Error::argument(format!("alias [{name}] has more than one index"))),
        }
    }

    /// The index that takes the writes to a name: an alias's write index, or else the name itself, whether or
    /// not there is such an index yet.
    pub fn write_index(&self, name: &str) -> Result<String> {
        if self.contains(name) {
            return Ok(name.to_owned());
        }
        let aliases = self.with_stored_aliases(|stored| Ok(self.visible(stored, |alias| alias == name)))?;
        match aliases.write_index(name) {
            Some(index) => Ok(index.to_owned()),
            None if aliases.contains(name) => {
                Err(Error::argument(format!("no write index is defined for alias [{name}]")))
            }
            None => Ok(name.to_owned()),
        }
    }

    /// The indexes that an expression names for removal. None is removed by way of an alias: naming one is an
    /// error, and patterns match only the indexes' own names.
    pub fn resolve_for_removal(&self, expression: &str, leniency: Leniency) -> Result<Vec<String>> {
        let mut names = self.resolve_with(expression, leniency)?;
        let aliases = self.aliases()?;
        let items = || expression.split(',');
        if let Some(alias) = items().find(|item| aliases.contains(item)) {
            return Err(Error::argument(format!("[{alias}] is an alias; name the indexes to delete")));
        }
        names.retain(|name| items().any(|item| name_matches(item, name)));
        Ok(names)
    }

    pub(super) fn evaluate(
        &self,
        expression: &str,
        leniency: Leniency,
        stored: &Aliases,
    ) -> Result<Vec<String>> {
        let mut chosen = BTreeSet::new();
        for (position, item) in expression.split(',').enumerate() {
            if position > 0
                && let Some(excluded) = item.strip_prefix('-')
            {
                chosen = &chosen - &self.matching(excluded, stored)?;
                continue;
            }
            let found = self.matching(item, stored)?;
            let may_be_missing =
                if is_pattern(item) { leniency.allow_no_indices } else { leniency.ignore_unavailable };
            if found.is_empty() && !may_be_missing {
                return Err(self.not_found(if item == "_all" { "*" } else { item }));
            }
            chosen.extend(found);
        }
        if chosen.is_empty() && !leniency.allow_no_indices {
            return Err(self.not_found(expression));
        }
        Ok(chosen.into_iter().collect())
    }

    /// The indexes that one item matches, by their own names or by their aliases.
    fn matching(&self, item: &str, stored: &Aliases) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        if is_pattern(item) {
            found.extend(self.names()?.into_iter().filter(|name| name_matches(item, name)));
        } else if self.contains(item) {
            return Ok([item.to_owned()].into());
        }
        let is_meant = |alias: &str| if is_pattern(item) { name_matches(item, alias) } else { alias == item };
        let aliases = self.visible(stored, is_meant);
        found.extend(aliases.iter().map(|(_, index, _)| index.to_owned()));
        Ok(found)
    }
}
