//! Other names for indexes, kept in one file of the data directory so that a swap is one rename.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context as _;
use serde::{Deserialize, Serialize};

use crate::server::error::{Error, Result};

/// No index can have these names.
const FILE: &str = "_aliases.json";
const NEXT_FILE: &str = "_aliases.json.new";

/// How an alias stands to one of its indexes.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_write_index: Option<bool>,
}

/// By alias, then by index. No alias is without an index.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Aliases(BTreeMap<String, BTreeMap<String, Alias>>);

impl Aliases {
    pub fn load(data: &Path) -> anyhow::Result<Self> {
        let path = data.join(FILE);
        match fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            read => read
                .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
                .with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn save(&self, data: &Path) -> Result<()> {
        let (path, next) = (data.join(FILE), data.join(NEXT_FILE));
        let publish = || {
            let mut file = File::create(&next)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.sync_all()?;
            fs::rename(&next, &path)?;
            if cfg!(unix) { File::open(data)?.sync_all() } else { Ok(()) }
        };
        publish().map_err(|cause| Error::io(format_args!("write {}", path.display()), cause))
    }

    pub fn contains(&self, alias: &str) -> bool {
        self.0.contains_key(alias)
    }

    /// Every (alias, index) pair.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, Alias)> {
        self.0.iter().flat_map(|(alias, indexes)| {
            indexes.iter().map(move |(index, options)| (alias.as_str(), index.as_str(), *options))
        })
    }

    pub fn indexes_of(&self, alias: &str) -> impl Iterator<Item = &str> {
        self.0.get(alias).into_iter().flat_map(|indexes| indexes.keys().map(String::as_str))
    }

    pub fn of_index(&self, index: &str) -> BTreeMap<&str, Alias> {
        self.0.iter().filter_map(|(alias, indexes)| Some((alias.as_str(), *indexes.get(index)?))).collect()
    }

    /// The index that takes an alias's writes: the one marked so, or its only one.
    pub fn write_index(&self, alias: &str) -> Option<&str> {
        let indexes = self.0.get(alias)?;
        let takes_writes = |options: &Alias| options.is_write_index.unwrap_or(indexes.len() == 1);
        indexes.iter().find(|(_, options)| takes_writes(options)).map(|(index, _)| index.as_str())
    }

    pub fn add(&mut self, alias: &str, index: &str, options: Alias) {
        self.0.entry(alias.to_owned()).or_default().insert(index.to_owned(), options);
    }

    /// Removes the (alias, index) pairs that `is_meant` picks, and tells whether there were any.
    pub fn remove(&mut self, is_meant: impl Fn(&str, &str) -> bool) -> bool {
        let before = self.iter().count();
        self.0.retain(|alias, indexes| {
            indexes.retain(|index, _| !is_meant(alias, index));
            !indexes.is_empty()
        });
        self.iter().count() < before
    }

    /// Refuses an alias whose name an index has or could not have, or which has two write indexes.
    pub fn check(&self, is_index: impl Fn(&str) -> bool) -> Result<()> {
        for (alias, indexes) in &self.0 {
            let invalid = |why: &dyn std::fmt::Display| {
                Error::new(
                    400,
                    "invalid_alias_name_exception",
                    format_args!("Invalid alias name [{alias}]: {why}"),
                )
            };
            // Unlike an index's name, an alias may have capitals.
            shardwell::check_index_name(&alias.to_lowercase()).map_err(|error| invalid(&error))?;
            if is_index(alias) {
                return Err(invalid(&"an index exists with the same name"));
            }
            if indexes.values().filter(|options| options.is_write_index == Some(true)).count() > 1 {
                return Err(Error::argument(format_args!("alias [{alias}] has more than one write index")));
            }
        }
        Ok(())
    }
}
