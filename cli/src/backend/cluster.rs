//! The commands on a cluster.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;
use shardwell_ingest::{Exported, Load, Summary};
use shardwell_remote::reply::{DocumentReply, WriteReply};
use shardwell_remote::{Deletion, RemoteIndex, Search, Update};

use super::{Backend, Export, Found, Resources, doubts};
use crate::interrupt;
use crate::output::{self, IndexStats};

pub struct OnCluster(pub RemoteIndex);

impl OnCluster {
    fn plan_delete(&self, search: &Search, is_loose: bool) -> Result<Deletion<'_>> {
        let deletion = self.0.plan_delete(search, is_loose)?;
        if let Some(diagnosis) = deletion.diagnosis() {
            doubts::warn(&diagnosis.clone().into());
        }
        Ok(deletion)
    }
}

impl Backend for OnCluster {
    fn create(&self, body: &str, shards: Option<u32>) -> Result<u32> {
        Ok(self.0.create(body, shards)?)
    }

    fn load(&self, load: &Load, resources: &Resources) -> Result<Option<Summary>> {
        const IF_STOPPED: &str = "the documents that were sent stay on the cluster";
        resources.refuse_on_cluster()?;
        interrupt::ask_to_stop(IF_STOPPED)?;
        interrupt::unless_stopped(self.0.load(load).map_err(Into::into), IF_STOPPED)
    }

    fn update(&self, update: Update<'_>) -> Result<Option<WriteReply>> {
        Ok(self.0.update(update)?)
    }

    fn delete(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<WriteReply>> {
        Ok(self.0.delete(ids, routing)?)
    }

    fn delete_matches(&self, search: &Search, is_loose: bool) -> Result<u64> {
        Ok(self.plan_delete(search, is_loose)?.run()?)
    }

    fn preview_delete(&self, search: &Search, is_loose: bool, sample: usize) -> Result<(u64, Vec<Exported>)> {
        Ok(self.plan_delete(search, is_loose)?.preview(sample)?)
    }

    fn get(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<DocumentReply>> {
        Ok(self.0.get(ids, routing)?)
    }

    fn has_routed_documents(&self) -> Result<bool> {
        Ok(self.0.count(&Search::matching("_exists_:_routing"))? > 0)
    }

    fn search(&self, search: &Search, _fields: &[String]) -> Result<Found> {
        doubts::review_on(&self.0, search)?;
        Ok(Found::Cluster(self.0.search(search)?))
    }

    fn count(&self, search: &Search) -> Result<u64> {
        doubts::review_on(&self.0, search)?;
        Ok(self.0.count(search)?)
    }

    fn export(&self, export: &Export<'_>, mut out: &mut dyn Write) -> Result<()> {
        output::refuse_flags("on a cluster", &[("--pit", export.point_in_time.is_some())])?;
        doubts::review_on(&self.0, export.search)?;
        Ok(self.0.export(export.search, export.format, &mut out)?)
    }

    fn mappings(&self) -> Result<Vec<(String, Value)>> {
        Ok(self.0.mappings()?)
    }

    fn stats(&self) -> Result<Vec<(String, IndexStats)>> {
        Ok(self.0.stats()?.into_iter().map(|(name, stats)| (name, IndexStats::Cluster(stats))).collect())
    }
}
