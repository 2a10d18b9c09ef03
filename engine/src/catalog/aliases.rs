//! Other names for indexes.
//!
//! They are kept in one file of the data directory, and not in each index's manifest, so that moving an alias
//! from one index to another is one rename:
//!
//! ```json
//! {"books": {"books-1": {}, "books-2": {"is_write_index": true}}}
//! ```

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file::CatalogFile;
use crate::error::{Error, ErrorKind, Result};
use crate::index::check_index_name;
use crate::json::{self, Object};
use crate::query::Query;
use crate::storage::Dir;

const FILE: CatalogFile = CatalogFile { name: "_aliases.json", content: "aliases" };
/// Leaves room for the levels of the file around it, within what can be read back.
const MAX_FILTER_DEPTH: usize = 120;

/// How an alias stands to one of its indexes. Its serde form is Elasticsearch's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "Value")]
#[non_exhaustive]
pub struct AliasOptions {
    /// A query, in JSON. Searches by way of the alias find only what it matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<Value>,
    /// The routing key of writes and gets by way of the alias.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index_routing: Option<String>,
    /// The routing keys, parted by commas, whose shards searches by way of the alias read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search_routing: Option<String>,
    /// Whether writes to the alias go to this index. If it is not said, they do when there is no other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_write_index: Option<bool>,
    /// Whether patterns pass over the alias unless they ask for hidden names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_hidden: Option<bool>,
}

impl TryFrom<Value> for AliasOptions {
    type Error = Error;

    fn try_from(options: Value) -> Result<Self> {
        let mut object = Object::new("alias", &options)?;
        let mut key = |name| {
            object.read(name, "a string", |key| match key {
                Value::Number(number) => Some(number.to_string()),
                other => other.as_str().map(str::to_owned),
            })
        };
        let (both, index_routing, search_routing) =
            (key("routing")?, key("index_routing")?, key("search_routing")?);
        let options = Self {
            filter: object.get("filter").filter(|filter| **filter != json!({})).cloned(),
            index_routing: index_routing.or(both.clone()).filter(|key| !key.is_empty()),
            search_routing: search_routing.or(both).filter(|keys| !keys.is_empty()),
            is_write_index: object.boolean("is_write_index")?,
            is_hidden: object.boolean("is_hidden")?,
        };
        object.finish(&[]).map(|()| options)
    }
}

impl AliasOptions {
    /// Sets [`Self::is_write_index`].
    #[must_use]
    pub fn write_index(self, is_write_index: impl Into<Option<bool>>) -> Self {
        Self { is_write_index: is_write_index.into(), ..self }
    }

    /// Sets [`Self::filter`].
    #[must_use]
    pub fn filter(self, query: Value) -> Self {
        Self { filter: Some(query), ..self }
    }

    /// Sets the routing key of writes and of searches.
    #[must_use]
    pub fn routing(self, key: &str) -> Self {
        Self { index_routing: Some(key.to_owned()), search_routing: Some(key.to_owned()), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.index_routing.as_ref().is_some_and(|key| key.contains(',')) {
            return Err(Error::argument("an alias has at most one routing key for writes"));
        }
        if self.filter.as_ref().is_some_and(|filter| json::depth(filter) > MAX_FILTER_DEPTH) {
            return Err(Error::limit(format!(
                "[filter] is nested past the limit of {MAX_FILTER_DEPTH} levels"
            )));
        }
        let invalid = |error: Error| error.within("[filter]").with_kind(ErrorKind::InvalidArgument);
        let filter = self.filter.as_ref().map(Query::from_value).transpose().map_err(invalid)?;
        if filter.is_some_and(|filter| filter.rankings() > 0) {
            return Err(Error::unsupported("[filter] a \"knn\" is not supported in an alias")
                .with_hint("search the alias with it: its filter then chooses the documents to look among"));
        }
        Ok(())
    }

    /// Takes `aliases` out of a create-index body, which leaves a [`Definition`](crate::Definition)'s JSON.
    pub(crate) fn take_from(body: &mut Value) -> Result<BTreeMap<String, Self>> {
        let aliases = body.as_object_mut().and_then(|body| body.shift_remove("aliases")).unwrap_or_default();
        let aliases: Option<_> =
            serde_json::from_value(aliases).map_err(|cause| Error::argument(format!("[aliases] {cause}")))?;
        Ok(aliases.unwrap_or_default())
    }
}

/// The aliases of a [`Catalog`](crate::Catalog) at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aliases {
    /// By alias, then by index. No alias is without an index.
    members: BTreeMap<String, BTreeMap<String, AliasOptions>>,
}

impl Aliases {
    /// Whether there is an alias of this name.
    pub fn contains(&self, alias: &str) -> bool {
        self.members.contains_key(alias)
    }

    /// Each alias with each of its indexes, in order of both.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &AliasOptions)> {
        self.members.iter().flat_map(|(alias, indexes)| {
            indexes.iter().map(move |(index, options)| (alias.as_str(), index.as_str(), options))
        })
    }

    /// The indexes of an alias, in order.
    pub fn indexes_of(&self, alias: &str) -> impl Iterator<Item = &str> {
        self.members.get(alias).into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// The aliases of an index.
    pub fn of_index(&self, index: &str) -> BTreeMap<&str, &AliasOptions> {
        let own = self.iter().filter(|&(_, member, _)| member == index);
        own.map(|(alias, _, options)| (alias, options)).collect()
    }

    pub(super) fn options(&self, alias: &str, index: &str) -> Option<&AliasOptions> {
        self.members.get(alias)?.get(index)
    }

    /// The index that takes an alias's writes: the one marked so, or its only one.
    pub(super) fn write_index(&self, alias: &str) -> Option<&str> {
        let indexes = self.members.get(alias)?;
        let takes_writes = |options: &AliasOptions| options.is_write_index.unwrap_or(indexes.len() == 1);
        let (index, _) = indexes.iter().find(|(_, options)| takes_writes(options))?;
        Some(index)
    }

    pub(super) fn load(dir: &Dir) -> Result<Self> {
        FILE.read(dir).map(|members| Self { members })
    }

    pub(super) fn save(&self, dir: &Dir) -> Result<()> {
        FILE.write(dir, &self.members)
    }

    pub(super) fn add(&mut self, alias: &str, index: &str, options: AliasOptions) {
        self.members.entry(alias.to_owned()).or_default().insert(index.to_owned(), options);
    }

    /// A copy with only the (alias, index) pairs that `stays` picks.
    pub(super) fn filtered(&self, stays: impl Fn(&str, &str) -> bool) -> Self {
        let mut kept = Self::default();
        for (alias, index, options) in self.iter() {
            if stays(alias, index) {
                kept.add(alias, index, options.clone());
            }
        }
        kept
    }

    /// Refuses an alias whose name an index has or could not have, or which has two write indexes.
    pub(super) fn check(&self, is_index: impl Fn(&str) -> bool) -> Result<()> {
        for (alias, indexes) in &self.members {
            let invalid = |error: Error| {
                let error = error.within(format_args!("Invalid alias name [{alias}]"));
                error.with_kind(ErrorKind::InvalidAliasName)
            };
            // Unlike an index's name, an alias may have capitals.
            check_index_name(&alias.to_lowercase()).map_err(invalid)?;
            if is_index(alias) {
                return Err(invalid(Error::argument("an index exists with the same name")));
            }
            let write_indexes = indexes.values().filter(|options| options.is_write_index == Some(true));
            if write_indexes.count() > 1 {
                return Err(Error::argument(format!("alias [{alias}] has more than one write index")));
            }
        }
        Ok(())
    }
}
