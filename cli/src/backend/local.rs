//! The commands in the data directory.

use std::cell::OnceCell;
use std::io::Write;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use shardwell::{ErrorKind, Op, SearchRequest, SearchResponse, Snapshot};
use shardwell_ingest::{Exported, FileHit, Load, Summary, holds_folders, with_lookups};
use shardwell_remote::reply::{DocumentReply, WriteReply};
use shardwell_remote::{Search, Update};

use super::{Backend, Directory, Export, Found, Resources, doubts, writer_options};
use crate::interrupt;
use crate::output::{self, IndexStats, findings, hinted};

pub struct Local {
    directory: Directory,
    /// INDEX, as it was given.
    expression: String,
    /// All that one command reads is of the same commits.
    snapshots: OnceCell<Vec<Snapshot>>,
}

impl Local {
    pub fn new(directory: Directory, expression: String) -> Self {
        Self { directory, expression, snapshots: OnceCell::new() }
    }

    /// With the values of its terms lookups, which may be in any index of the directory.
    fn request(&self, search: &Search) -> Result<SearchRequest> {
        with_lookups(search.to_request()?, |index| self.directory.snapshots(index))
    }

    fn snapshots(&self) -> Result<Vec<Snapshot>> {
        if let Some(snapshots) = self.snapshots.get() {
            return Ok(snapshots.clone());
        }
        let opened = self.directory.snapshots(&self.expression)?;
        Ok(self.snapshots.get_or_init(|| opened).clone())
    }

    fn snapshots_for(&self, request: &SearchRequest) -> Result<Vec<Snapshot>> {
        match request.point_in_time() {
            Some((id, keep_alive)) => self.directory.point_in_time(&self.expression, id, keep_alive),
            None => self.snapshots(),
        }
    }

    /// A load that asks for another shard count gets the command that changes it.
    fn run_load(&self, load: &Load, name: &str, resources: &Resources) -> Result<Summary> {
        let loaded =
            load.run_in(self.directory.catalog(), &self.expression, &resources.writer_options("index"));
        match (loaded, load.shards()) {
            (Err(error), Some(asked)) if error.kind() == shardwell_ingest::ErrorKind::ShardCount => {
                let reindex = self.directory.command("reindex", name);
                Err(hinted(error, format!("to move it to {asked}, run: {reindex} --shards {asked}")))
            }
            (loaded, _) => Ok(loaded?),
        }
    }

    fn warn_of_skew(&self, name: &str) -> Result<()> {
        if self.directory.snapshot(name)?.has_heavy_skew() {
            output::warn("heavy skew: the routing keys put far more documents on some shards than on others");
            let stats = self.directory.command("stats", name);
            output::hint(format_args!("to see the shards and the keys, run: {stats}"));
        }
        Ok(())
    }
}

impl Backend for Local {
    fn create(&self, body: &str, shards: Option<u32>) -> Result<u32> {
        let body = match body.trim() {
            "" => json!({}),
            _ => serde_json::from_str(body).context("the index definition is not valid JSON")?,
        };
        let (definition, aliases) =
            self.directory.catalog().templates()?.define(&self.expression, &body, shards)?;
        self.directory.catalog().create_with_aliases(&self.expression, &definition, &aliases)?;
        definition.warnings().iter().for_each(output::warn);
        Ok(definition.router().shards())
    }

    fn load(&self, load: &Load, resources: &Resources) -> Result<Option<Summary>> {
        let name = &self.directory.write_index(&self.expression)?;
        let if_stopped = if self.directory.catalog().contains(name) {
            "nothing was loaded, and the index is at its last commit"
        } else {
            "nothing was loaded, and the index was not created"
        };
        interrupt::ask_to_stop("the index is at its last commit")?;
        let Some(summary) = interrupt::unless_stopped(self.run_load(load, name, resources), if_stopped)?
        else {
            return Ok(None);
        };
        let reindex = self.directory.command("reindex", name);
        findings::tell(&summary.findings, &load.options().key_fields(), Some(&reindex));
        if summary.applied() > 0 {
            self.warn_of_skew(name)?;
        }
        Ok(Some(summary))
    }

    fn update(&self, update: Update<'_>) -> Result<Option<WriteReply>> {
        let index = self.directory.open_for_writing(&self.expression)?;
        let mut writer = index.writer_with(&writer_options("update"))?;
        writer.begin_load();
        let (target, mut update) = (self.directory.catalog().resolve_for_writing(&self.expression)?, update);
        update.routing = target.routing_key(update.routing)?;
        let applied = match writer.apply(update.to_op()) {
            Err(error) if error.kind() == ErrorKind::DocumentMissing => return Ok(None),
            applied => applied?,
        };
        writer.commit()?;
        Ok(Some(WriteReply::of(index.name(), applied)))
    }

    fn delete(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<WriteReply>> {
        let index = self.directory.open_for_writing(&self.expression)?;
        let mut writer = index.writer_with(&writer_options("delete"))?;
        let target = self.directory.catalog().resolve_for_writing(&self.expression)?;
        let (routing, mut replies) = (target.routing_key(routing)?, Vec::new());
        for id in ids {
            let op = routing.map_or(Op::delete(id), |key| Op::delete(id).routing(key));
            replies.push(WriteReply::of(index.name(), writer.apply(op)?));
        }
        writer.commit()?;
        Ok(replies)
    }

    fn delete_matches(&self, search: &Search, is_loose: bool) -> Result<u64> {
        let target = self.directory.resolve_exactly(&self.expression)?;
        let request = target.restrict(search.to_request()?.loose(is_loose))?;
        let index = self.directory.open_one(&target.name)?;
        let mut writer = index.writer_with(&writer_options("delete"))?;
        let before = index.snapshot()?;
        let deleted = writer.delete_by_query(&request)?;
        explain_delete(&before, &request, deleted)?;
        writer.commit()?;
        Ok(deleted)
    }

    fn preview_delete(&self, search: &Search, is_loose: bool, sample: usize) -> Result<(u64, Vec<Exported>)> {
        let request = search.to_request()?.loose(is_loose);
        self.directory.resolve_exactly(&self.expression)?;
        let snapshot = self.directory.snapshot(&self.expression)?;
        snapshot.check_delete(&request)?;
        let matches = snapshot.count(&request)?;
        explain_delete(&snapshot, &request, matches)?;
        let documents = snapshot.export(&request)?.take(sample).map(|document| Ok(document?.into()));
        Ok((matches, documents.collect::<Result<_>>()?))
    }

    fn get(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<DocumentReply>> {
        let mut replies = Vec::new();
        for index in self.directory.searched(&self.expression)? {
            let (snapshot, routing) = (self.directory.snapshot(&index.name)?, index.routing_key(routing)?);
            let keys: Vec<_> = ids.iter().map(|id| (id.as_str(), routing)).collect();
            for (id, document) in ids.iter().zip(snapshot.get_many(&keys)?) {
                replies.push(match document {
                    Some(document) => DocumentReply::of(snapshot.name(), document)?,
                    None => DocumentReply::missing(snapshot.name(), id),
                });
            }
        }
        Ok(replies)
    }

    fn has_routed_documents(&self) -> Result<bool> {
        let snapshots = self.directory.catalog().snapshots(&self.expression)?;
        Ok(snapshots.iter().any(Snapshot::has_routed_documents))
    }

    fn search(&self, search: &Search, fields: &[String]) -> Result<Found> {
        let request = self.request(search)?;
        let response = search_snapshots(&self.snapshots_for(&request)?, search, &request, fields)?;
        Ok(Found::Local(Box::new(response)))
    }

    fn search_files(&self, search: &Search, most_lines: usize) -> Result<Option<(Found, Vec<FileHit>)>> {
        let request = self.request(search)?;
        let snapshots = self.snapshots_for(&request)?;
        if !snapshots.iter().all(|snapshot| holds_folders(snapshot.definition())) {
            return Ok(None);
        }
        let mut response = search_snapshots(&snapshots, search, &request, &[])?;
        let files = FileHit::of(&response.hits, &snapshots, &request, most_lines)?;
        response.hits.iter_mut().for_each(|hit| hit.source = None);
        Ok(Some((Found::Local(Box::new(response)), files)))
    }

    fn count(&self, search: &Search) -> Result<u64> {
        let (request, snapshots) = (self.request(search)?, self.snapshots()?);
        let has_warned = doubts::review(&request, &snapshots)?;
        let count = Snapshot::count_all(&snapshots, &request)?;
        if count == 0 && !has_warned {
            doubts::hint_at_near_words(&request, &snapshots)?;
        }
        Ok(count)
    }

    fn export(&self, export: &Export<'_>, mut out: &mut dyn Write) -> Result<()> {
        let request = self.request(export.search)?;
        let snapshots = match export.point_in_time {
            Some(id) => self.directory.point_in_time(&self.expression, id, None)?,
            None => self.snapshots()?,
        };
        review(&snapshots, &request, export.fields)?;
        if export.search.body.contains_key("sort") {
            return Ok(export.format.write_sorted(&mut out, &snapshots, &request)?);
        }
        Ok(export.format.write_matches(&mut out, &snapshots, &request)?)
    }

    fn mappings(&self) -> Result<Vec<(String, Value)>> {
        let named = |snapshot: &Snapshot| (snapshot.name().to_owned(), snapshot.definition().mappings());
        Ok(self.snapshots()?.iter().map(named).collect())
    }

    fn stats(&self) -> Result<Vec<(String, IndexStats)>> {
        let named =
            |snapshot: &Snapshot| Ok((snapshot.name().to_owned(), IndexStats::Local(snapshot.stats()?)));
        self.snapshots()?.iter().map(named).collect()
    }
}

/// Searches some commits as one, and says what may mislead in the result.
fn search_snapshots(
    snapshots: &[Snapshot],
    search: &Search,
    request: &SearchRequest,
    fields: &[String],
) -> Result<SearchResponse> {
    let has_warned = review(snapshots, request, fields)?;
    let response = Snapshot::search_all(snapshots, request)?;
    if response.total.is_some_and(|total| total.value == 0 && total.is_exact) && !has_warned {
        doubts::hint_at_near_words(request, snapshots)?;
    } else if !has_warned {
        doubts::hint_at_all_words(search, &response, snapshots)?;
    }
    Ok(response)
}

/// Returns whether it warned of the query.
fn review(snapshots: &[Snapshot], request: &SearchRequest, fields: &[String]) -> Result<bool> {
    let has_warned = doubts::review(request, snapshots)?;
    for snapshot in snapshots {
        doubts::warn_of_misspelt(fields, snapshot.definition());
    }
    Ok(has_warned)
}

/// Shows the doubts that did not refuse a delete, or else why nothing may have matched.
fn explain_delete(snapshot: &Snapshot, request: &SearchRequest, matches: u64) -> Result<()> {
    if !doubts::warn(&snapshot.diagnose(request)?.into()) && matches == 0 {
        doubts::hint_at_near_words(request, std::slice::from_ref(snapshot))?;
    }
    Ok(())
}
