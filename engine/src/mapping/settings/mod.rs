//! Index settings, in any of the spellings that Elasticsearch takes or gives.
//!
//! Nested or dotted, with `index.` in front or without, they are flattened to one form first. That form is what the
//! manifest stores, and what typed options are read from.

mod blocks;
mod flat;
mod limits;
mod options;
mod similarity;
mod sorting;

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use self::flat::{Flat, definition_of, insert_nested, is_in};
pub(crate) use self::flat::{flatten, nest};
use self::limits::Limits;
pub(crate) use self::options::Options;
pub(crate) use self::similarity::Similarity;
use crate::analysis::Analyzers;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::routing::Router;

// In these lists a name also stands for everything under it.

/// Settings that only a cluster acts on. They are kept, for the day the index moves to one.
const CLUSTER_ONLY: &[&str] = &[
    "allocation",
    "auto_expand_replicas",
    "auto_expand_search_replicas",
    "check_pending_flush",
    "codec.compression_level",
    "compound_format",
    "fielddata.cache",
    "flush_after_merge",
    "force_memory_term_dictionary",
    "indexing.slowlog",
    "knn",
    "lifecycle",
    "load_fixed_bitset_filters_eagerly",
    "mapper.dynamic",
    "merge",
    "merge_on_flush",
    "number_of_replicas",
    "number_of_search_replicas",
    "opendistro",
    "optimize_auto_generated_id",
    "optimize_doc_id_lookup",
    "percolator.map_unmapped_fields_as_text",
    "periodic_flush_interval",
    "plugins",
    "priority",
    "queries.cache",
    "remote_store",
    "replication",
    "requests.cache",
    "routing.allocation",
    "routing.rebalance",
    "search.concurrent",
    "search.concurrent_segment_search",
    "search.idle",
    "search.slowlog",
    "segment_replication",
    "shard.check_on_startup",
    "soft_deletes",
    "store",
    "translog",
    "unassigned",
    "unreferenced_file_cleanup",
    "use_compound_file",
    "warmer",
    "write.wait_for_active_shards",
];

/// Settings that an existing index may change.
const DYNAMIC: &[&str] = &[
    "blocks",
    "hidden",
    "mapping.total_fields.limit",
    "max_ngram_diff",
    "max_shingle_diff",
    "max_result_window",
    "query.default_field",
    "query_string.lenient",
    "refresh_interval",
];

/// Settings that hold named definitions.
const GROUPS: &[&str] = &["analysis", "similarity"];

const UNSUPPORTED: &[&str] = &[
    "append_only",
    "blocks.search_only",
    "default_pipeline",
    "derived_source",
    "final_pipeline",
    "gc_deletes",
    "knn.space_type",
    "mapping.source",
    "mapping.total_fields.ignore_dynamic_beyond_limit",
    "mode",
    "query.parse.allow_unmapped_fields",
    "search.default_pipeline",
];

/// Elasticsearch's default for `mapping.total_fields.limit`.
const DEFAULT_MAX_FIELDS: usize = 1000;

/// Each new field copies the mapping, so a higher setting counts as this.
pub(super) const HIGHEST_MAX_FIELDS: usize = 10_000;

#[derive(Clone)]
pub(super) struct Settings {
    given: Flat,
    pub shards: u32,
    routing_shards: Option<u32>,
    partition_size: u32,
    pub max_fields: usize,
    /// The defaults of the field options with these names.
    pub coerce: bool,
    pub ignore_malformed: bool,
    pub sorted_by: Vec<String>,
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
            coerce: true,
            ignore_malformed: false,
            sorted_by: Vec::new(),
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
        Self::check_resets(&changes)?;
        Self::read(given)
    }

    /// Refuses `null` for a setting that does not exist, where it would reset nothing.
    fn check_resets(changes: &Flat) -> Result<()> {
        let mut resets = changes.clone();
        resets.retain(|name, value| value.is_null() && !is_in(UNSUPPORTED, name) && !is_in(GROUPS, name));
        Self::read(resets).map(drop)
    }

    /// As [`Self::overlaid`], for an index that exists: a setting that shaped its files cannot change. Those of
    /// a closed one's analyzers and similarities can.
    pub fn updated(&self, changes: &Value, is_closed: bool) -> Result<Self> {
        let updated = self.overlaid(changes)?;
        let (before, after) = (self.flat(), updated.flat());
        let is_fixed =
            |name: &str| !is_in(DYNAMIC, name) && !is_in(CLUSTER_ONLY, name) && !Limits::has_setting(name);
        let names = before.keys().chain(after.keys());
        let changed: Vec<_> = names.filter(|&name| before.get(name) != after.get(name)).collect();
        if changed.iter().any(|name| !is_in(&["blocks"], name)) {
            self.options.blocks.check_change().or_else(|_| updated.options.blocks.check_change())?;
        }
        match changed.into_iter().find(|name| is_fixed(name) && !(is_closed && is_in(GROUPS, name))) {
            Some(name) => Err(Error::argument(format!("the setting index.{name} cannot change in place"))
                .with_hint("`shardwell reindex` takes new settings with --shards or --body")),
            None => Ok(updated),
        }
    }

    fn read(given: Flat) -> Result<Self> {
        let mut own = given.clone();
        own.retain(|name, _| is_in(UNSUPPORTED, name) || !(is_in(CLUSTER_ONLY, name) || is_in(GROUPS, name)));
        if let Some(name) = own.keys().find(|name| is_in(UNSUPPORTED, name)) {
            return Err(Error::unsupported(format!("the setting index.{name} is not supported")));
        }
        let own = Value::Object(own);
        let mut object = Object::new("settings", &own)?;
        let mut settings = Self {
            shards: object.count("number_of_shards")?.unwrap_or(1),
            routing_shards: object.count("number_of_routing_shards")?,
            partition_size: object.count("routing_partition_size")?.unwrap_or(1),
            max_fields: object
                .count("mapping.total_fields.limit")?
                .unwrap_or(DEFAULT_MAX_FIELDS)
                .min(HIGHEST_MAX_FIELDS),
            coerce: object.boolean("mapping.coerce")?.unwrap_or(true),
            ignore_malformed: object.boolean("mapping.ignore_malformed")?.unwrap_or(false),
            sorted_by: sorting::read(&mut object)?,
            options: Options::read(&mut object)?,
            given,
            ..Self::default()
        };
        object.finish(&[])?;
        let nested = settings.nested();
        if let Some(analysis) = nested.get("analysis") {
            settings.analyzers = Analyzers::from_settings(analysis)?;
            settings.analyzers.check_ngram_diff(settings.options.max_ngram_diff)?;
            settings.analyzers.check_shingle_diff(settings.options.max_shingle_diff)?;
        }
        if let Some(similarities) = nested.get("similarity") {
            for (name, value) in json::entries("similarity", similarities)? {
                settings.similarities.insert(name.clone(), Similarity::read(name, value)?);
            }
        }
        Ok(settings)
    }

    pub fn without_blocks(&self) -> Self {
        let mut settings = self.clone();
        settings.given.retain(|name, _| !is_in(&["blocks"], name));
        settings.options.blocks = blocks::Blocks::default();
        settings
    }

    pub fn router(&self, required: bool) -> Result<Router> {
        Router::new(self.shards, self.routing_shards, self.partition_size, required)
    }

    /// The similarity that a field names, or else the index's default.
    pub fn similarity(&self, name: Option<&str>) -> Result<Similarity> {
        match self.similarities.get(name.unwrap_or("default")) {
            Some(similarity) => Ok(similarity.clone()),
            None => Similarity::built_in(name.unwrap_or("BM25")),
        }
    }

    pub fn analyzes_like(&self, other: &Self) -> bool {
        self.nested().get("analysis") == other.nested().get("analysis")
            && (self.coerce, self.ignore_malformed) == (other.coerce, other.ignore_malformed)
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

/// The `number_of_routing_shards` that OpenSearch gives an index of this many shards.
fn default_routing_shards(shards: u32) -> u32 {
    let shards = shards.clamp(1, crate::routing::MAX_SHARDS);
    shards << (10 - shards.next_power_of_two().ilog2()).max(1)
}
