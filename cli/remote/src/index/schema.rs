//! The index as a whole: whether it exists, its settings and mappings, and its size.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use shardwell::{Definition, ShardId, ShardStats};
use shardwell_ingest::Notice;
use ureq::http::Method;

use super::RemoteIndex;
use crate::definition::Blueprint;
use crate::error::{Error, ErrorKind, Result};
use crate::http::parse;
use crate::refusal::Refusal;
use crate::reply::StatsReply;
use crate::search::Search;

impl RemoteIndex {
    /// Creates the index from Elasticsearch's create-index body, which may be empty, and returns its number of
    /// shards. `shards` overrules the body. It routes as a local index would.
    pub fn create(&self, body: &str, shards: Option<u32>) -> Result<u32> {
        self.check_writable()?;
        let mut blueprint = match Definition::from_json(body) {
            Ok(definition) => {
                definition
                    .warnings()
                    .iter()
                    .for_each(|warning| self.observer().notice(Notice::warning(warning)));
                Blueprint::from(&definition)
            }
            // A cluster has types and analyzers that shardwell lacks, so it judges the body itself.
            Err(error) => {
                Blueprint::from_value(&Value::Object(serde_json::from_str(body).map_err(|_| error)?))?
            }
        };
        if let Some(shards) = shards {
            blueprint.set_shards(shards);
        }
        blueprint.own_analyzers_in_use().into_iter().next().map_or(Ok(()), Err)?;
        let router = blueprint.pin_routing()?;
        self.create_from(&blueprint)?;
        Ok(router.shards())
    }

    /// The name and the mappings of each index that this stands for.
    pub fn mappings(&self) -> Result<Vec<(String, Value)>> {
        let members = self.named_members()?.into_iter();
        Ok(members.map(|(name, blueprint)| (name, blueprint.mappings.into())).collect())
    }

    /// The name and the primary shards of each index that this stands for.
    pub fn stats(&self) -> Result<Vec<(String, StatsReply)>> {
        let mut all = Vec::new();
        for (name, blueprint) in self.named_members()? {
            let path = self.sibling(&name).path("/_stats/docs,store,segments?level=shards");
            let shards = self.client.call(Method::GET, &path, &[], |reply| {
                let reply: Value = parse(&reply)?;
                let index = reply["indices"].as_object().and_then(|indexes| indexes.values().next());
                let numbers = 0..blueprint.given_shards().unwrap_or(1);
                numbers.map(|shard| primary_stats(index.unwrap_or(&Value::Null), shard)).collect()
            })?;
            all.push((name, StatsReply::of(shards)));
        }
        Ok(all)
    }

    /// The indexes that the name stands for: none if it is missing, and several for some aliases and data streams.
    pub(crate) fn members(&self) -> Result<BTreeMap<String, Blueprint>> {
        let reply: Map<String, Value> = match self.client.json(Method::GET, &self.path(""), "") {
            Err(error) if error.is("index_not_found_exception") => Map::new(),
            reply => reply?,
        };
        reply.into_iter().map(|(name, body)| Ok((name, Blueprint::from_value(&body)?))).collect()
    }

    /// At least one member. The only index of an alias goes by the alias, which is what was asked for.
    pub(super) fn named_members(&self) -> Result<Vec<(String, Blueprint)>> {
        let mut members = Vec::from_iter(self.members()?);
        match members.as_mut_slice() {
            [] => return Err(self.not_found()),
            [(name, _)] if self.is_one_name() => name.clone_from(&self.name),
            _ => {}
        }
        Ok(members)
    }

    /// The settings and mappings, if the index exists.
    pub(super) fn blueprint(&self) -> Result<Option<Blueprint>> {
        let members = self.members()?;
        if members.len() > 1 {
            let names: Vec<_> = members.into_keys().collect();
            let hint = format!("run the command on one of them: {}", names.join(", "));
            return Err(Error::new(ErrorKind::SeveralIndexes, format!("{self} stands for several indexes"))
                .with_hint(hint));
        }
        Ok(members.into_values().next())
    }

    /// As [`Self::blueprint`], for an index that must exist. A write would create a missing one.
    pub(super) fn existing(&self) -> Result<Blueprint> {
        self.blueprint()?.ok_or_else(|| self.not_found())
    }

    pub(crate) fn not_found(&self) -> Error {
        Error::new(ErrorKind::IndexNotFound, format!("there is no index {self}"))
    }

    /// The number in the cluster's routing formula. Unless it was chosen, only the cluster's state has it,
    /// which not every user may read.
    pub(crate) fn routing_shards(&self) -> Option<u64> {
        let path = format!("/_cluster/state/metadata{}", self.path("?filter_path=**.routing_num_shards"));
        let state: Value = self.client.json(Method::GET, &path, "").ok()?;
        let index = state["metadata"]["indices"].as_object()?.values().next()?;
        index["routing_num_shards"].as_u64()
    }

    /// The server itself refuses what it lacks, by name.
    pub(crate) fn create_from(&self, blueprint: &Blueprint) -> Result<()> {
        let mut blueprint = blueprint.clone();
        blueprint.translate_for(self.product()?);
        let doubts_before = self.client.doubts();
        let body = blueprint.to_value().to_string();
        let Err(error) = self.client.json::<IgnoredAny>(Method::PUT, &self.path(""), &body) else {
            return Ok(());
        };
        if !error.is("resource_already_exists_exception") {
            return Err(error.within(format_args!("cannot create {self}")));
        }
        // An attempt whose reply was lost may have made it; one with documents is somebody else's.
        if self.client.doubts() > doubts_before {
            self.refresh()?;
            if self.count(&Search::default())? == 0 {
                return Ok(());
            }
        }
        Err(Error::new(ErrorKind::IndexExists, format!("{self} already exists")))
    }

    pub(crate) fn remove(&self) -> Result<()> {
        match self.client.json::<IgnoredAny>(Method::DELETE, &self.path(""), "") {
            Err(error) if !error.is("index_not_found_exception") => Err(error),
            _ => Ok(()),
        }
    }

    pub(crate) fn put_mapping(&self, body: &Value) -> Result<()> {
        self.client.json::<IgnoredAny>(Method::PUT, &self.path("/_mapping"), &body.to_string()).map(drop)
    }

    /// The name of every field and object.
    pub(super) fn field_names(&self) -> Result<Vec<String>> {
        let reply: Value = self.client.json(Method::GET, &self.path("/_field_caps?fields=*"), "")?;
        Ok(reply["fields"].as_object().into_iter().flat_map(Map::keys).cloned().collect())
    }
}

fn primary_stats(index: &Value, shard: ShardId) -> Result<ShardStats> {
    let mut copies = index["shards"][shard.to_string()].as_array().into_iter().flatten();
    let primary = copies.find(|copy| copy["routing"]["primary"] == true && copy["docs"].is_object());
    let primary = primary.ok_or_else(|| Refusal::new(503, format_args!("shard {shard} is not available")))?;
    let figure = |group: &str, name: &str| primary[group][name].as_u64().unwrap_or_default();
    let mut stats = ShardStats::default();
    stats.shard = shard;
    stats.docs = figure("docs", "count");
    stats.deleted = figure("docs", "deleted");
    stats.segments = figure("segments", "count");
    stats.bytes = figure("store", "size_in_bytes");
    Ok(stats)
}
