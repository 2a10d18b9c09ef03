//! From what a user writes, such as `logs-*,-logs-1`, to the names of indexes.
//!
//! The items of an expression are taken from left to right, as in Elasticsearch: each adds indexes, or takes
//! away some that came before it. The result is sorted and has no index twice, so that two expressions for the
//! same indexes break ties between hits alike. Only a pattern costs a listing of the directory.

use std::collections::BTreeMap;

use super::{AliasOptions, Aliases, Catalog, ResolvedIndex};
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::mapping::Wildcard;
use crate::snapshot::Snapshot;

/// What an expression may fail to find, and what its patterns pass over. By default a pattern may match nothing
/// and a name may not, and patterns match every index.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Leniency {
    ignore_unavailable: bool,
    allow_no_indices: bool,
    matches_open: bool,
    matches_closed: bool,
    matches_hidden: bool,
    is_for_search: bool,
}

impl Default for Leniency {
    fn default() -> Self {
        Self {
            ignore_unavailable: false,
            allow_no_indices: true,
            matches_open: true,
            matches_closed: true,
            matches_hidden: true,
            is_for_search: false,
        }
    }
}

/// What decides whether a pattern matches an index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexState {
    /// See [`Writer::set_closed`](crate::Writer::set_closed).
    pub is_closed: bool,
    /// The setting `index.hidden`.
    pub is_hidden: bool,
}

impl IndexState {
    /// The state at a commit.
    pub fn of(snapshot: &Snapshot) -> Self {
        Self::in_manifest(snapshot.manifest())
    }

    fn in_manifest(manifest: &Manifest) -> Self {
        Self { is_closed: manifest.is_closed, is_hidden: manifest.definition().options().is_hidden }
    }
}

impl Leniency {
    /// The rules of a search: patterns pass over closed and hidden indexes, and a closed one is unavailable.
    pub fn for_search() -> Self {
        Self { is_for_search: true, ..Self::default().patterns_match(true, false, false) }
    }

    /// Whether patterns match open indexes, closed ones, and those of either kind that are hidden.
    pub fn patterns_match(self, open: bool, closed: bool, hidden: bool) -> Self {
        Self { matches_open: open, matches_closed: closed, matches_hidden: hidden, ..self }
    }

    /// Whether patterns match hidden indexes and aliases.
    pub fn matches_hidden(self) -> bool {
        self.matches_hidden
    }

    fn admits(self, state: impl FnOnce() -> IndexState) -> bool {
        if self.matches_open && self.matches_closed && self.matches_hidden {
            return true;
        }
        let IndexState { is_closed, is_hidden } = state();
        (if is_closed { self.matches_closed } else { self.matches_open })
            && (self.matches_hidden || !is_hidden)
    }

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
    pattern == "_all" || Wildcard::new(pattern).matches(name)
}

pub(super) fn is_pattern(item: &str) -> bool {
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
        Ok(self.resolve_indexes(expression, leniency)?.into_iter().map(|index| index.name).collect())
    }

    /// [`Self::resolve_with`], with the filters and routing keys of the aliases that lead to each index.
    pub fn resolve_indexes(&self, expression: &str, leniency: Leniency) -> Result<Vec<ResolvedIndex>> {
        self.resolve_indexes_given(expression, leniency, &|name| self.state_of(name))
    }

    /// [`Self::resolve_indexes`] for a process that has the indexes open, and need not read their states.
    #[doc(hidden)]
    pub fn resolve_indexes_given(
        &self,
        expression: &str,
        leniency: Leniency,
        state_of: &dyn Fn(&str) -> IndexState,
    ) -> Result<Vec<ResolvedIndex>> {
        if self.contains(expression) && !leniency.ignore_unavailable {
            return Ok(vec![ResolvedIndex::whole(expression)]);
        }
        self.with_stored_aliases(|stored| {
            Evaluation { catalog: self, stored, leniency, state_of }.run(expression)
        })
    }

    /// An index that cannot be read counts as open, so that whatever reads it next tells why.
    #[doc(hidden)]
    pub fn state_of(&self, name: &str) -> IndexState {
        let manifest = self.existing(name).and_then(|dir| Manifest::read(&dir));
        manifest.map(|manifest| IndexState::in_manifest(&manifest)).unwrap_or_default()
    }

    /// The index that [`Self::open`] opens, with the alias's filter and routing keys.
    pub fn resolve_for_reading(&self, name: &str) -> Result<ResolvedIndex> {
        if name.contains(',') || is_pattern(name) {
            return Err(Error::argument(format!("this request takes one index, not [{name}]")));
        }
        match <[ResolvedIndex; 1]>::try_from(self.resolve_indexes(name, Leniency::default())?) {
            Ok([index]) => Ok(index),
            Err(_) => Err(Error::argument(format!("alias [{name}] has more than one index"))),
        }
    }

    /// The index that takes the writes to a name: an alias's write index, or else the name itself, whether or
    /// not there is such an index yet.
    pub fn write_index(&self, name: &str) -> Result<String> {
        Ok(self.resolve_for_writing(name)?.name)
    }

    /// [`Self::write_index`], with the alias's routing key.
    pub fn resolve_for_writing(&self, name: &str) -> Result<ResolvedIndex> {
        if self.contains(name) {
            return Ok(ResolvedIndex::whole(name));
        }
        let aliases = self.with_stored_aliases(|stored| Ok(self.visible(stored, |alias| alias == name)))?;
        match aliases.write_index(name) {
            Some(index) => {
                Ok(ResolvedIndex::by(index, &[aliases.options(name, index).map(|own| (name, own))]))
            }
            None if aliases.contains(name) => {
                Err(Error::argument(format!("no write index is defined for alias [{name}]")))
            }
            None => Ok(ResolvedIndex::whole(name)),
        }
    }

    /// The indexes that an expression names for removal. None is removed by way of an alias: naming one is an
    /// error unless what is unavailable is passed over, and patterns match only the indexes' own names.
    #[doc(hidden)]
    pub fn resolve_for_removal(&self, expression: &str, leniency: Leniency) -> Result<Vec<String>> {
        let aliases = self.aliases()?;
        match expression.split(',').find(|item| aliases.contains(item)) {
            Some(alias) if !leniency.ignore_unavailable => {
                Err(Error::argument(format!("[{alias}] is an alias; name the indexes to delete")))
            }
            _ => self.names_in(expression, leniency, &Aliases::default()),
        }
    }

    pub(super) fn names_in(
        &self,
        expression: &str,
        leniency: Leniency,
        stored: &Aliases,
    ) -> Result<Vec<String>> {
        let evaluation =
            Evaluation { catalog: self, stored, leniency, state_of: &|name| self.state_of(name) };
        Ok(evaluation.run(expression)?.into_iter().map(|index| index.name).collect())
    }
}

/// The way to an index: an alias, or `None` for its own name.
pub(super) type Way<'a> = Option<(&'a str, &'a AliasOptions)>;

struct Evaluation<'a> {
    catalog: &'a Catalog,
    stored: &'a Aliases,
    leniency: Leniency,
    state_of: &'a dyn Fn(&str) -> IndexState,
}

impl<'a> Evaluation<'a> {
    fn run(&self, expression: &str) -> Result<Vec<ResolvedIndex>> {
        let Self { catalog, leniency, .. } = *self;
        let mut chosen = BTreeMap::<String, Vec<Way>>::new();
        for (position, item) in expression.split(',').enumerate() {
            if position > 0
                && let Some(excluded) = item.strip_prefix('-')
            {
                for (index, _) in self.matching(excluded)? {
                    chosen.remove(&index);
                }
                continue;
            }
            let mut found = self.matching(item)?;
            found.retain(|(index, way)| self.admits(item, index, *way));
            let may_be_missing =
                if is_pattern(item) { leniency.allow_no_indices } else { leniency.ignore_unavailable };
            if found.is_empty() && !may_be_missing {
                return Err(catalog.not_found(if item == "_all" { "*" } else { item }));
            }
            for (index, way) in found {
                let ways = chosen.entry(index).or_default();
                if !ways.contains(&way) {
                    ways.push(way);
                }
            }
        }
        if chosen.is_empty() && !leniency.allow_no_indices {
            return Err(catalog.not_found(expression));
        }
        Ok(chosen.iter().map(|(index, ways)| ResolvedIndex::by(index, ways)).collect())
    }

    /// The indexes that one item matches, by their own names or by their aliases.
    fn matching(&self, item: &str) -> Result<Vec<(String, Way<'a>)>> {
        let (catalog, mut found) = (self.catalog, Vec::new());
        if is_pattern(item) {
            let names = catalog.names()?.into_iter().filter(|name| name_matches(item, name));
            found.extend(names.map(|name| (name, None)));
        } else if catalog.contains(item) {
            return Ok(vec![(item.to_owned(), None)]);
        }
        for (alias, index, options) in self.stored.iter() {
            let is_meant = if is_pattern(item) { name_matches(item, alias) } else { alias == item };
            if is_meant && catalog.contains(index) && !catalog.contains(alias) {
                found.push((index.to_owned(), Some((alias, options))));
            }
        }
        Ok(found)
    }

    fn admits(&self, item: &str, index: &str, way: Way) -> bool {
        let Self { leniency, state_of, .. } = *self;
        if !is_pattern(item) {
            return !(leniency.is_for_search && leniency.ignore_unavailable && state_of(index).is_closed);
        }
        leniency.admits(|| match way {
            // As in Elasticsearch, a pattern that begins with a dot is after hidden names too.
            _ if item.starts_with('.') => IndexState { is_hidden: false, ..state_of(index) },
            // An alias shows a hidden index, except to a pattern that is after everything.
            Some((_, options)) if !matches!(item, "*" | "_all") => {
                IndexState { is_hidden: options.is_hidden == Some(true), ..state_of(index) }
            }
            _ => state_of(index),
        })
    }
}
