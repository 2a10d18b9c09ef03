//! Sending a snapshot's documents to a cluster, and reading them back.
//!
//! The checkpoint is saved after each batch. A batch that a later run sends again changes nothing, since every
//! write carries its document's version.

use std::borrow::Cow;

use serde_json::json;
use shardwell::{
    AfterReject, BulkVerb, Copier, CopyAnswers, CopyCounts, CopySink, Document, Snapshot, VersionType,
    WriteCondition,
};
use shardwell_ingest::Stage;
use shardwell_ingest::wording::number;

use super::checkpoint::Checkpoint;
use super::digest::Digest;
use super::plan::Plan;
use super::rejects::Rejects;
use super::survey::documents;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{BulkWrite, RemoteIndex, batches};
use crate::search::Search;

/// About what an action line takes beside its id and its routing key.
const ACTION_BYTES: usize = 64;

pub struct Upload<'a> {
    pub target: &'a RemoteIndex,
    pub plan: &'a Plan,
    pub checkpoint: Checkpoint,
    pub rejects: Rejects<'a>,
}

impl Upload<'_> {
    /// Sends the documents that the checkpoint does not cover.
    pub fn send(&mut self, snapshots: &[Snapshot]) -> Result<()> {
        let resumed = self.checkpoint.done;
        let _copying =
            Stage::Copying { docs: self.plan.survey.docs(), resumed }.begin(self.target.observer());
        let rest = documents(snapshots, &self.plan.request)?.skip(resumed.try_into().unwrap_or(usize::MAX));
        Copier::new(self, batches()).copy(rest).map(drop)
    }

    /// Reads every shard back, and checks what it holds.
    pub fn verify(&self) -> Result<()> {
        let (target, expected) = (self.target, self.checkpoint.digest());
        let _verifying = Stage::Verifying { docs: expected.docs }.begin(target.observer());
        target.refresh()?;
        let mut found = Digest::default();
        for shard in 0..self.plan.router.shards() {
            found = target.until_whole(|| self.add_shard(shard, found))?;
        }
        if found == expected {
            return Ok(());
        }
        let (found, sent) = (number(found.docs), number(expected.docs));
        let message = format!("the {found} documents in {target} are not the {sent} that were sent");
        let hint = "another writer, an ingest pipeline or an index template may have changed them";
        Err(Error::new(ErrorKind::Mismatch, message).with_hint(hint))
    }

    fn add_shard(&self, shard: u32, mut digest: Digest) -> Result<Digest> {
        let preference = self.target.product()?.takes_shard_count().then(|| format!("_shards:{shard}"));
        for hit in self.target.scroll(&Search { preference, ..Search::default() })? {
            let hit = hit?;
            let meant = self.plan.router.shard(&hit.id, hit.routing.as_deref());
            if meant != shard {
                let message = format!(
                    "the cluster routes otherwise: document {:?} is on shard {shard}, not {meant}",
                    hit.id
                );
                return Err(Error::new(ErrorKind::Mismatch, message));
            }
            digest.add(&hit.id, hit.routing.as_deref(), hit.source());
            self.target.observer().progress(digest.docs);
        }
        Ok(digest)
    }

    /// The source to send, or why the document must not be sent.
    fn source_of<'d>(&self, document: &'d Document) -> Result<Cow<'d, str>, String> {
        if self.plan.survey.is_displaced(document, &self.plan.router) {
            return Err("an earlier document has its id on the same shard".to_owned());
        }
        self.plan.fields.apply(&document.source).map_err(|error| error.to_string())
    }
}

fn write_of(Document { id, routing, version, .. }: &Document, source: &str) -> Result<BulkWrite> {
    let mut condition = WriteCondition::default();
    condition.version = Some((*version, VersionType::ExternalGte));
    BulkWrite::new(BulkVerb::Index, id, routing.as_deref(), condition, source)
}

impl CopySink for Upload<'_> {
    type Item = Document;
    type Refusal = String;
    type Error = Error;

    fn bytes(document: &Document) -> usize {
        ACTION_BYTES
            + document.id.len()
            + document.routing.as_ref().map_or(0, String::len)
            + document.source.len()
    }

    fn write(&mut self, batch: &[Document]) -> Result<CopyAnswers<String>> {
        let sources: Vec<_> = batch.iter().map(|document| self.source_of(document)).collect();
        let sent = batch
            .iter()
            .zip(&sources)
            .filter_map(|(document, source)| Some(write_of(document, source.as_ref().ok()?)));
        let mut replies = self.target.bulk(sent.collect::<Result<Vec<_>>>()?.iter())?.into_iter();
        let mut digest = self.checkpoint.digest();
        let mut answer = |(document, source): (&Document, Result<Cow<str>, String>)| {
            let (source, reply) = (source?, replies.next().ok_or("the cluster did not answer for it")?);
            let reply = reply.map_err(|refusal| refusal.to_string())?;
            digest.add(&document.id, document.routing.as_deref(), &source);
            Ok(reply.result)
        };
        let answers = batch.iter().zip(sources).map(&mut answer).collect();
        self.checkpoint.done += batch.len() as u64;
        self.checkpoint.sum = digest.sum.to_string();
        Ok(answers)
    }

    fn reject(&mut self, document: Document, why: String) -> Result<AfterReject> {
        self.checkpoint.rejected += 1;
        self.rejects.keep_or_stop(&document.into(), why)
    }

    fn batch_done(&mut self, _counts: &CopyCounts) -> Result<()> {
        self.target.put_mapping(&json!({"_meta": self.checkpoint.meta(&self.plan.blueprint)}))?;
        self.target.observer().progress(self.checkpoint.done);
        Ok(())
    }
}
