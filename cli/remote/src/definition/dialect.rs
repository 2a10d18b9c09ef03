//! An index's definition in the terms of the server that is to take it.
//!
//! Translating changes the spelling and keeps the meaning. Leaving out loses something, so it returns a list.

use serde_json::Value;

use super::blueprint::{Blueprint, ROUTING_SHARDS, SHARDS};
use super::types;
use crate::error::{Error, ErrorKind, Result};
use crate::product::Product;

// In these lists a name also stands for everything under it.

const ONLY_OPENSEARCH: &[&str] = &[
    "auto_expand_search_replicas",
    "check_pending_flush",
    "force_memory_term_dictionary",
    "knn",
    "mapper.dynamic",
    "max_slices_per_pit",
    "merge.log_byte_size_policy",
    "merge_on_flush",
    "number_of_search_replicas",
    "optimize_doc_id_lookup",
    "periodic_flush_interval",
    "query.max_nested_depth",
    "remote_store",
    "replication",
    "segment_replication",
    "unreferenced_file_cleanup",
    "use_compound_file",
];

const ONLY_ELASTICSEARCH: &[&str] = &["routing.allocation.include._tier_preference"];

/// A serverless project refuses every other setting.
const SERVERLESS: &[&str] = &[
    "analysis",
    "blocks",
    "codec",
    "default_pipeline",
    "dense_vector",
    "final_pipeline",
    "hidden",
    "lifecycle.origination_date",
    "look_ahead_time",
    "look_back_time",
    "mapping.coerce",
    "mapping.exclude_source_vectors",
    "mapping.ignore_above",
    "mapping.ignore_malformed",
    "mapping.source.mode",
    "mapping.synthetic_source_keep",
    "mapping.total_fields",
    "mode",
    "query.default_field",
    "refresh_interval",
    "routing_path",
    "similarity",
    "sort",
    "time_series",
];

const SERVERLESS_SHORTEST_REFRESH: std::time::Duration = std::time::Duration::from_secs(5);

/// OpenSearch sets this bit in `version.created`, to keep its numbers apart from Elasticsearch's.
const OPENSEARCH_BIT: u64 = 0x0800_0000;

/// The `version.created` of an index that Elasticsearch 9.3 made is below this.
const CREATED_BY_9_4: u64 = 9_061_000;

impl Blueprint {
    /// Spells a definition of shardwell's as `target` does.
    pub fn translate_for(&mut self, target: Product) {
        self.for_each_mapping(&mut |_, field| types::translate(field, target));
        if target.has_legacy_scores() {
            self.rename_similarity("LegacyBM25", "BM25");
        }
        if target.is_elastic() {
            self.settings.retain(|name, value| !(name == "replication.type" && value == "DOCUMENT"));
            if let Some(codec) = self.settings.get_mut("codec") {
                match codec.as_str() {
                    Some("lz4") => *codec = "default".into(),
                    Some("zlib" | "zstd" | "zstd_no_dict") => *codec = "best_compression".into(),
                    _ => {}
                }
            }
        }
        if target.ignores_routing_shards() {
            self.settings.remove(ROUTING_SHARDS);
        }
        if !target.takes_shard_count() && self.shards() == 1 {
            self.settings.remove(SHARDS);
        }
    }

    /// Removes what `target` would refuse, and names it. An unknown one may be either of the two with shards.
    pub fn leave_out_for(&mut self, target: Product) -> Vec<String> {
        let mut left_out = Vec::new();
        if target == Product::Unknown
            && self.number(ROUTING_SHARDS).is_some_and(|slots| slots != self.shards())
        {
            // A slot for each shard is the one formula that all servers follow.
            self.settings.insert(ROUTING_SHARDS.to_owned(), self.shards().into());
            left_out.push(format!("the setting {ROUTING_SHARDS}"));
        }
        self.settings.retain(|name, value| {
            let is_taken = takes_setting(target, name, value);
            left_out.extend((!is_taken).then(|| format!("the setting {name}")));
            is_taken
        });
        self.for_each_mapping(&mut |path, field| {
            let kind = field.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
            field.retain(|option, _| {
                let is_taken = types::takes_option(target, &kind, option);
                left_out.extend((!is_taken).then(|| format!("the option {option:?} of the field {path:?}")));
                is_taken
            });
        });
        left_out
    }

    /// Refuses the fields that could not be translated.
    pub fn refuse_untranslated(&self) -> Result<()> {
        let mut problems = Vec::new();
        self.clone().for_each_mapping(&mut |path, field| {
            problems.extend(types::obstacle(field).map(|what| format!("the field {path:?} is {what}")));
        });
        if problems.is_empty() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Unsupported, problems.join("; ")).with_hint("--body FILE maps fields anew"))
    }

    /// Spells a definition of `source`'s as shardwell does, so that scores and shards stay as they are there.
    /// `routing_shards` is the number in the cluster's state, if that is known.
    pub fn translate_from(&mut self, source: Product, routing_shards: Option<u64>) {
        let created = self.number("version.created");
        let has_legacy_scores = match (source, created) {
            (Product::Unknown, Some(created)) => created < OPENSEARCH_BIT + 3_000_000,
            _ => source.has_legacy_scores(),
        };
        if has_legacy_scores {
            self.settings.entry("similarity.default.type").or_insert("BM25".into());
            self.rename_similarity("BM25", "LegacyBM25");
        }
        // An index keeps the formula that it was made with through an upgrade.
        if source.ignores_routing_shards() && created.is_none_or(|created| created >= CREATED_BY_9_4) {
            self.settings.remove(ROUTING_SHARDS);
        } else {
            self.set_routing_shards(routing_shards);
        }
    }

    fn rename_similarity(&mut self, old: &str, new: &str) {
        let rename = |value: &mut Value| {
            if value == old {
                *value = new.into();
            }
        };
        let types = self.settings.iter_mut().filter(|(name, _)| name.starts_with("similarity."));
        types.for_each(|(_, value)| rename(value));
        self.for_each_field(&mut |_, field| field.get_mut("similarity").into_iter().for_each(rename));
    }
}

fn takes_setting(target: Product, name: &str, value: &Value) -> bool {
    let is_in = |list: &[&str]| {
        let mut rests = list.iter().filter_map(|listed| name.strip_prefix(listed));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    match target {
        Product::Shardwell => true,
        Product::OpenSearch(_) => !is_in(ONLY_ELASTICSEARCH),
        Product::Elasticsearch(_) => !is_in(ONLY_OPENSEARCH),
        Product::Unknown => !is_in(ONLY_ELASTICSEARCH) && !is_in(ONLY_OPENSEARCH),
        Product::Serverless if name == "refresh_interval" => {
            let interval = value.as_str().and_then(|time| shardwell::parse_duration(time).ok());
            interval.is_none_or(|interval| interval >= SERVERLESS_SHORTEST_REFRESH)
        }
        Product::Serverless => is_in(SERVERLESS),
    }
}
