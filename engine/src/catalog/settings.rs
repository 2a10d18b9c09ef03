//! The settings of a data directory as a whole, which Elasticsearch calls cluster settings.
//!
//! They are one file of dotted names and their values, which is replaced whole under the catalog's lock. A catalog
//! only keeps them. Whoever takes requests for it asks them what to allow.

use std::collections::BTreeMap;

use serde_json::Value;

use super::expression::is_pattern;
use super::file::CatalogFile;
use super::{Catalog, name_matches};
use crate::error::{Error, ErrorKind, Result};
use crate::json::{self, brief};
use crate::query::SearchRequest;
use crate::query::aggregation::MAX_BUCKETS;

const FILE: CatalogFile = CatalogFile { name: "_settings.json", content: "cluster settings" };
/// The file is read and written whole.
const MOST_SETTINGS: usize = 1000;
/// A reply nests a level for each part of a name, and every setting under a name repeats it.
const LONGEST_NAME: usize = 128;

const AUTO_CREATE: &str = "action.auto_create_index";
const REQUIRES_NAME: &str = "action.destructive_requires_name";
const BUCKETS: &str = "search.max_buckets";

/// Settings for parts of a cluster that one process lacks. They are kept, and have no effect.
const IDLE: [&str; 7] = [
    "cluster.info.*",
    "cluster.metadata.*",
    "cluster.routing.*",
    "indices.recovery.*",
    "logger.*",
    "script.max_compilations_rate",
    "search.concurrent_segment_search.*",
];

/// Settings that hold for all indexes of a [`Catalog`]. The default has none.
///
/// ```
/// use shardwell::ClusterSettings;
///
/// let settings = ClusterSettings::default().changed(&serde_json::json!({"action.auto_create_index": "logs-*"}))?;
/// assert!(settings.check_auto_create("logs-1").is_ok() && settings.check_auto_create("lgos-1").is_err());
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClusterSettings(BTreeMap<String, String>);

impl ClusterSettings {
    /// The values that hold where none is given.
    pub fn defaults() -> Self {
        let defaults = [
            (AUTO_CREATE, "true".into()),
            (REQUIRES_NAME, "false".into()),
            (BUCKETS, MAX_BUCKETS.to_string()),
        ];
        Self(defaults.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// Each dotted name with its value, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// These with some changes, nested or dotted. `null` resets the settings that its name or pattern fits.
    pub fn changed(&self, changes: &Value) -> Result<Self> {
        let (mut flat, mut changed) = (Vec::new(), self.0.clone());
        json::entries("settings", changes)?
            .iter()
            .try_for_each(|(name, value)| flatten(name.clone(), value, &mut flat))?;
        for (pattern, _) in flat.iter().filter(|(_, value)| value.is_null()) {
            changed.retain(|name, _| !name_matches(pattern, name));
        }
        for (name, value) in flat.into_iter().filter(|(_, value)| !value.is_null()) {
            let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let value = json::one_or_many(value).iter().map(text).collect::<Vec<_>>().join(",");
            check(&name, &value)?;
            changed.insert(name, value);
        }
        if changed.len() > MOST_SETTINGS { Err(too_many()) } else { Ok(Self(changed)) }
    }

    /// These, with those of `above` in the place of any of the same name.
    #[must_use]
    #[doc(hidden)]
    pub fn under(&self, above: &Self) -> Self {
        Self(self.0.iter().chain(&above.0).map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// Whether a write may make this index. The first pattern of `action.auto_create_index` that fits decides. The
    /// refusal is of kind [`ErrorKind::IndexNotFound`].
    pub fn check_auto_create(&self, index: &str) -> Result<()> {
        let fits = |rule: &&str| name_matches(rule.trim_start_matches(['+', '-']), index);
        let why = match self.0.get(AUTO_CREATE).map(String::as_str) {
            None | Some("true") => return Ok(()),
            Some("false") => "is [false]".to_owned(),
            Some(rules) => match rules.split(',').map(str::trim).find(fits) {
                Some(rule) if rule.starts_with('-') => format!("contains [{rule}]"),
                Some(_) => return Ok(()),
                None => format!("([{}]) doesn't match", brief(&rules)),
            },
        };
        Err(Error::new(
            ErrorKind::IndexNotFound,
            format!("no such index [{index}] and [{AUTO_CREATE}] {why}"),
        )
        .with_hint("create the index first"))
    }

    /// Whether the indexes of an expression may be deleted, closed, opened or blocked.
    pub fn check_destructive(&self, expression: &str) -> Result<()> {
        let has_pattern = expression.split(',').any(is_pattern);
        if has_pattern && self.0.get(REQUIRES_NAME).is_some_and(|is_on| is_on == "true") {
            return Err(Error::argument(format!("[{REQUIRES_NAME}] allows no pattern here"))
                .with_hint("name each index"));
        }
        Ok(())
    }

    /// A search within `search.max_buckets`.
    #[doc(hidden)]
    pub fn bound(&self, search: SearchRequest) -> SearchRequest {
        search.max_buckets(self.0.get(BUCKETS).and_then(|most| most.parse().ok()).unwrap_or(MAX_BUCKETS))
    }
}

fn too_many() -> Error {
    Error::limit("there are more settings than the limit of 1,000")
}

fn unsupported(name: &str) -> Error {
    Error::unsupported(format!("the cluster setting [{}] is not supported", brief(&name)))
        .suggesting(name, [AUTO_CREATE, REQUIRES_NAME, BUCKETS])
}

fn flatten<'a>(name: String, value: &'a Value, flat: &mut Vec<(String, &'a Value)>) -> Result<()> {
    match value {
        _ if name.len() > LONGEST_NAME => Err(unsupported(&name)),
        Value::Object(entries) => {
            entries.iter().try_for_each(|(key, inner)| flatten(format!("{name}.{key}"), inner, flat))
        }
        _ if flat.len() == MOST_SETTINGS => Err(too_many()),
        _ => {
            flat.push((name, value));
            Ok(())
        }
    }
}

fn check(name: &str, value: &str) -> Result<()> {
    let (fits, expected) = match name {
        AUTO_CREATE => (
            value.split(',').all(|rule| !rule.trim().trim_start_matches(['+', '-']).is_empty()),
            "true, false or a list of patterns",
        ),
        REQUIRES_NAME => (value.parse::<bool>().is_ok(), "true or false"),
        BUCKETS => (value.parse::<usize>().is_ok_and(|most| most <= MAX_BUCKETS), "a number up to 65,535"),
        _ if IDLE.iter().any(|pattern| name_matches(pattern, name)) => return Ok(()),
        _ => return Err(unsupported(name)),
    };
    if fits {
        Ok(())
    } else {
        Err(Error::argument(format!("[{name}] must be {expected}, not [{}]", brief(&value))))
    }
}

impl Catalog {
    /// The settings that are stored now.
    pub fn settings(&self) -> Result<ClusterSettings> {
        let stored = Value::Object(FILE.read(&self.dir)?);
        ClusterSettings::default().changed(&stored).map_err(|cause| FILE.damaged(&self.dir, cause))
    }

    /// Stores [changes](ClusterSettings::changed) to the settings, and returns them all.
    pub fn change_settings(&self, changes: &Value) -> Result<ClusterSettings> {
        let _lock = self.lock()?;
        let before = self.settings()?;
        let after = before.changed(changes)?;
        if after != before {
            FILE.write(&self.dir, &after.0)?;
        }
        Ok(after)
    }
}
