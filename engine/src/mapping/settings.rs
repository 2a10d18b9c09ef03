//! Index settings, in any of the spellings that Elasticsearch takes or gives.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::analysis::Analyzers;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};
use crate::routing::Router;

// In these lists a name also stands for everything under it.

/// Settings that only a cluster acts on. They are kept, for the day the index moves to one.
const CLUSTER_ONLY: &[&str] = &[
    "allocation",
    "auto_expand_replicas",
    "auto_expand_search_replicas",
    "indexing.slowlog",
    "knn",
    "merge",
    "number_of_replicas",
    "number_of_search_replicas",
    "priority",
    "queries.cache",
    "replication",
    "requests.cache",
    "routing.allocation",
    "routing.rebalance",
    "search.idle",
    "search.slowlog",
    "soft_deletes",
    "store",
    "translog",
    "unassigned",
    "write.wait_for_active_shards",
];

/// What a cluster notes about its own copy of an index. A saved reply has these; they are dropped.
const BOOKKEEPING: &[&str] = &[
    "creation_date",
    "creation_date_string",
    "history.uuid",
    "provided_name",
    "resize",
    "routing.allocation.initial_recovery",
    "uuid",
    "verified_before_close",
    "version",
];

/// Settings that an existing index may change.
const DYNAMIC: &[&str] = &[
    "mapping.total_fields.limit",
    "max_ngram_diff",
    "max_result_window",
    "query.default_field",
    "refresh_interval",
];

/// Settings that hold named definitions.
const GROUPS: &[&str] = &["analysis", "similarity"];

const UNSUPPORTED: &[&str] = &[
    "blocks",
    "codec.compression_level",
    "default_pipeline",
    "final_pipeline",
    "gc_deletes",
    "hidden",
    "highlight",
    "lifecycle",
    "mapping",
    "max_docvalue_fields_search",
    "max_inner_result_window",
    "max_regex_length",
    "max_rescore_window",
    "max_script_fields",
    "max_shingle_diff",
    "max_terms_count",
    "mode",
    "plugins",
    "sort",
];

/// Elasticsearch's default for `mapping.total_fields.limit`.
const DEFAULT_MAX_FIELDS: usize = 1000;

/// Each new field copies the mapping, so the limit cannot be raised without end.
const HIGHEST_MAX_FIELDS: usize = 10_000;

/// No setting has a name of more parts, and each part is a level of recursion.
const MAX_NAME_PARTS: usize = 16;

/// The settings that searches and writers read.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub best_compression: bool,
    pub max_result_window: usize,
    pub max_ngram_diff: usize,
    /// `None` turns timed refreshes off.
    pub refresh_interval: Option<Duration>,
    pub default_fields: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            best_compression: false,
            max_result_window: 10_000,
            max_ngram_diff: 1,
            refresh_interval: Some(Duration::from_secs(1)),
            default_fields: vec!["*".to_owned()],
        }
    }
}

/// The parameters of BM25.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Similarity {
    pub k1: f32,
    pub b: f32,
    /// Multiplies scores by `k1 + 1`, as Elasticsearch does.
    pub legacy: bool,
}

impl Default for Similarity {
    fn default() -> Self {
        Self { k1: 1.2, b: 0.75, legacy: false }
    }
}

impl Similarity {
    fn built_in(name: &str) -> Result<Self> {
        const TYPES: &[&str] = &["BM25", "LegacyBM25"];
        const UNSUPPORTED: &[&str] =
            &["boolean", "classic", "DFI", "DFR", "IB", "LMDirichlet", "LMJelinekMercer", "scripted"];
        if !TYPES.contains(&name) {
            return Err(json::unknown("similarity", name, TYPES, UNSUPPORTED));
        }
        Ok(Self { legacy: name == "LegacyBM25", ..Self::default() })
    }

    fn read(name: &str, value: &Value) -> Result<Self> {
        let name = format!("similarity.{name}");
        let mut object = Object::new(&name, value)?;
        let base = Self::built_in(object.required("type")?.as_str().unwrap_or_default())?;
        let k1 = object.number("k1")?.map_or(base.k1, |k1| k1 as f32);
        let b = object.number("b")?.map_or(base.b, |b| b as f32);
        if !(0.0..=f32::MAX).contains(&k1) || !(0.0..=1.0).contains(&b) {
            return Err(Error::mapping(format!("[{name}] needs a k1 of 0 or more and a b from 0 to 1")));
        }
        if object.boolean("discount_overlaps")? == Some(false) {
            return Err(Error::unsupported(format!(
                "[{name}] \"discount_overlaps\": false is not supported"
            )));
        }
        object.finish(&[])?;
        Ok(Self { k1, b, ..base })
    }
}

/// Settings by dotted name, without `index.`; a value is a string or a list of them.
type Flat = Map<String, Value>;

#[derive(Clone)]
pub(super) struct Settings {
    given: Flat,
    pub shards: u32,
    routing_shards: Option<u32>,
    partition_size: u32,
    pub max_fields: usize,
    pub options: Options,
    pub analyzers: Analyzers,
    similarities: BTreeMap<String, Similarity>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            given: Flat::new(),
            shards: 1,
            routing_shards: None,
            partition_size: 1,
            max_fields: DEFAULT_MAX_FIELDS,
            options: Options::default(),
            analyzers: Analyzers::default(),
            similarities: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// These settings with `changes` on top. `null` resets one; an analyzer or similarity is replaced whole.
    pub fn overlaid(&self, changes: &Value) -> Result<Self> {
        let mut changes = flatten(changes)?;
        if let Some(shards) = Object::new("settings", &changes.clone().into())?.count("number_of_shards")?
            && self.routing_shards.is_some_and(|slots| !slots.is_multiple_of(shards))
        {
            let slots = default_routing_shards(shards).to_string();
            changes.entry("number_of_routing_shards").or_insert(slots.into());
        }
        let replaced: hashbrown::HashSet<&str> = changes.keys().map(|name| definition_of(name)).collect();
        let mut given = self.given.clone();
        given.retain(|name, _| !replaced.contains(definition_of(name)));
        given.extend(changes.clone().into_iter().filter(|(_, value)| !value.is_null()));
        given.sort_keys();
        Self::read(given)
    }

    /// As [`Self::overlaid`], for an index that exists: a setting that shaped its files cannot change.
    pub fn updated(&self, changes: &Value) -> Result<Self> {
        let updated = self.overlaid(changes)?;
        let (before, after) = (self.flat(), updated.flat());
        let is_fixed = |name: &str| !is_in(DYNAMIC, name) && !is_in(CLUSTER_ONLY, name);
        let mut names = before.keys().chain(after.keys());
        match names.find(|&name| is_fixed(name) && before.get(name) != after.get(name)) {
            Some(name) => Err(Error::argument(format!("the setting index.{name} cannot change in place"))
                .with_hint("`shardwell reindex` takes new settings with --shards or --body")),
            None => Ok(updated),
        }
    }

    fn read(given: Flat) -> Result<Self> {
        let mut own = given.clone();
        own.retain(|name, _| !is_in(CLUSTER_ONLY, name) && !is_in(GROUPS, name));
        if let Some(name) = own.keys().find(|name| is_in(UNSUPPORTED, name) && !is_in(DYNAMIC, name)) {
            return Err(Error::unsupported(format!("the setting index.{name} is not supported")));
        }
        let own = Value::Object(own);
        let mut object = Object::new("settings", &own)?;
        let mut settings = Self {
            shards: object.count("number_of_shards")?.unwrap_or(1),
            routing_shards: object.count("number_of_routing_shards")?,
            partition_size: object.count("routing_partition_size")?.unwrap_or(1),
            max_fields: object.count("mapping.total_fields.limit")?.unwrap_or(DEFAULT_MAX_FIELDS),
            options: read_options(&mut object)?,
            given,
            ..Self::default()
        };
        object.finish(&[])?;
        if settings.max_fields > HIGHEST_MAX_FIELDS {
            return Err(Error::limit(format!("mapping.total_fields.limit is at most {HIGHEST_MAX_FIELDS}")));
        }
        let nested = settings.nested();
        if let Some(analysis) = nested.get("analysis") {
            settings.analyzers = Analyzers::from_settings(analysis)?;
            settings.analyzers.check_ngram_diff(settings.options.max_ngram_diff)?;
        }
        if let Some(similarities) = nested.get("similarity") {
            for (name, value) in json::entries("similarity", similarities)? {
                settings.similarities.insert(name.clone(), Similarity::read(name, value)?);
            }
        }
        Ok(settings)
    }

    pub fn router(&self, required: bool) -> Result<Router> {
        Router::new(self.shards, self.routing_shards, self.partition_size, required)
    }

    /// The similarity that a field names, or else the index's default.
    pub fn similarity(&self, name: Option<&str>) -> Result<Similarity> {
        match self.similarities.get(name.unwrap_or("default")) {
            Some(similarity) => Ok(*similarity),
            None => Similarity::built_in(name.unwrap_or("BM25")),
        }
    }

    pub fn analyzes_like(&self, other: &Self) -> bool {
        self.nested().get("analysis") == other.nested().get("analysis")
    }

    pub fn flat(&self) -> Flat {
        let mut flat = self.given.clone();
        flat.insert("number_of_shards".to_owned(), self.shards.to_string().into());
        flat
    }

    pub fn nested(&self) -> Map<String, Value> {
        let mut nested = Map::new();
        self.flat().into_iter().for_each(|(name, value)| insert_nested(&mut nested, &name, value));
        nested
    }
}

fn read_options(object: &mut Object<'_>) -> Result<Options> {
    let defaults = Options::default();
    let codec =
        object.read("codec", "default, lz4, best_compression or zstd", |codec| match codec.as_str()? {
            "default" | "lz4" => Some(false),
            "best_compression" | "zstd" | "zstd_no_dict" | "zlib" => Some(true),
            _ => None,
        })?;
    let window = object.read("max_result_window", "a number from 1 to 2147483647", |window| {
        usize::try_from(window.as_str()?.parse::<i32>().ok()?).ok().filter(|&window| window > 0)
    })?;
    let interval =
        object.read("refresh_interval", "a time such as \"30s\", or -1", |interval| {
            match interval.as_str()? {
                "-1" | "0" => Some(None),
                time => duration(time).map(|time| Some(time).filter(|time| !time.is_zero())),
            }
        })?;
    let fields = object.strings("query.default_field")?;
    Ok(Options {
        best_compression: codec.unwrap_or(defaults.best_compression),
        max_result_window: window.unwrap_or(defaults.max_result_window),
        max_ngram_diff: object.count("max_ngram_diff")?.unwrap_or(defaults.max_ngram_diff),
        refresh_interval: interval.unwrap_or(defaults.refresh_interval),
        default_fields: fields
            .map_or(defaults.default_fields, |fields| fields.into_iter().map(str::to_owned).collect()),
    })
}

/// A time in Elasticsearch's units, such as `30s`.
fn duration(text: &str) -> Option<Duration> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let unit = match unit {
        "nanos" => Duration::from_nanos(1),
        "micros" => Duration::from_micros(1),
        "ms" => Duration::from_millis(1),
        "s" => Duration::from_secs(1),
        "m" => Duration::from_mins(1),
        "h" => Duration::from_hours(1),
        "d" => Duration::from_hours(24),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

/// The `number_of_routing_shards` that OpenSearch gives an index of this many shards.
fn default_routing_shards(shards: u32) -> u32 {
    let shards = shards.clamp(1, crate::routing::MAX_SHARDS);
    shards << (10 - shards.next_power_of_two().ilog2()).max(1)
}

fn is_in(groups: &[&str], name: &str) -> bool {
    groups
        .iter()
        .filter_map(|group| name.strip_prefix(group))
        .any(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The analyzer, filter or similarity that a setting is a part of; any other setting is its own.
fn definition_of(name: &str) -> &str {
    let parts = match name.split_once('.') {
        Some(("analysis", _)) => 3,
        Some(("similarity", _)) => 2,
        _ => return name,
    };
    name.match_indices('.').nth(parts - 1).map_or(name, |(end, _)| &name[..end])
}

fn flatten(settings: &Value) -> Result<Flat> {
    let mut flat = Flat::new();
    for (name, value) in json::entries("settings", settings)? {
        flatten_into(&mut flat, name, value)?;
    }
    Ok(flat)
}

fn flatten_into(flat: &mut Flat, path: &str, value: &Value) -> Result<()> {
    /// Every setting under a name repeats it, so a long one multiplies the size of a request.
    const MAX_NAME_BYTES: usize = 512;
    let name = path.strip_prefix("index.").unwrap_or(path);
    if name.len() > MAX_NAME_BYTES || name.split('.').count() > MAX_NAME_PARTS {
        return Err(Error::limit(format!("the name of the setting {} is too long", brief(&name))));
    }
    let text = |value: &Value| match value {
        Value::String(_) => Ok(value.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string().into()),
        _ => Err(Error::mapping(format!("the setting index.{name} cannot hold {}", brief(value)))),
    };
    let value = match value {
        Value::Object(entries) => {
            return entries
                .iter()
                .try_for_each(|(key, value)| flatten_into(flat, &format!("{path}.{key}"), value));
        }
        Value::Array(items) => items.iter().map(text).collect::<Result<_>>()?,
        Value::Null => Value::Null,
        _ => text(value)?,
    };
    let is_off = value == "false" && is_in(&["blocks", "hidden"], name);
    if is_off || is_in(BOOKKEEPING, name) {
        return Ok(());
    }
    match flat.insert(name.to_owned(), value.clone()) {
        Some(earlier) if earlier != value => {
            Err(Error::mapping(format!("the setting index.{name} is given twice")))
        }
        _ => Ok(()),
    }
}

/// Where a setting has both a value and settings under it, those keep their dots, as in Elasticsearch.
fn insert_nested(nested: &mut Map<String, Value>, name: &str, value: Value) {
    if let Some((first, rest)) = name.split_once('.')
        && let Value::Object(inner) = nested.entry(first).or_insert_with(|| Map::new().into())
    {
        insert_nested(inner, rest, value);
    } else {
        nested.insert(name.to_owned(), value);
    }
}
