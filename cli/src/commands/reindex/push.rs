//! `shardwell reindex INDEX --to URL`.
//!
//! Until the move is verified, the target's `_meta` holds its checkpoint. That is how a later run knows the
//! index for its own, and where to go on.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shardwell::{Document, Index, Snapshot};

use super::plan::Plan;
use super::rejects::{Rejects, keep_or_stop};
use super::survey::{Digest, Survey};
use super::{Args, Moved, stop_on_interrupt};
use crate::commands::{Context, status};
use crate::input::Action;
use crate::output::{self, Unit, hinted, number, refuse_flags};
use crate::remote::{Batch, Blueprint, Guard, RemoteIndex, Search, Write};

const MARKER: &str = "shardwell_move";

/// How long an interrupted move keeps its view of the local index.
const KEEP_ALIVE: Duration = Duration::from_hours(24);

#[derive(Default, Deserialize, Serialize)]
struct Checkpoint {
    plan: String,
    point_in_time: Option<String>,
    /// The documents, in write order, that the cluster has or that were rejected.
    done: u64,
    rejected: u64,
    /// The digest's sum of those that the cluster has. A cluster would keep a number in 63 bits.
    sum: String,
}

impl Checkpoint {
    /// The unfinished move at `target`. Any other index there is an error.
    fn find(target: &RemoteIndex) -> Result<Option<Self>> {
        let members = target.members()?;
        if members.is_empty() {
            return Ok(None);
        }
        // An alias or a data stream has no member of its own name.
        let meta = members.get(target.name()).and_then(|existing| existing.mappings.get("_meta"));
        let marker = meta.and_then(|meta| Self::deserialize(&meta[MARKER]).ok());
        marker.map(Some).ok_or_else(|| {
            hinted(
                format!("{target} already exists, and is not an unfinished move"),
                "choose another name. To write into it, pipe `shardwell export` to `shardwell --url URL index`",
            )
        })
    }

    fn digest(&self) -> Digest {
        Digest { docs: self.done.saturating_sub(self.rejected), sum: self.sum.parse().unwrap_or_default() }
    }

    /// The index's own `_meta`, with this checkpoint in it.
    fn meta(&self, blueprint: &Blueprint) -> Value {
        let mut meta = own_meta(blueprint);
        meta[MARKER] = json!(self);
        meta
    }
}

fn own_meta(blueprint: &Blueprint) -> Value {
    blueprint.mappings.get("_meta").filter(|meta| meta.is_object()).cloned().unwrap_or_else(|| json!({}))
}

/// One commit of the local index, held so that a later run can read the same.
struct View<'a> {
    index: &'a Index,
    snapshot: Snapshot,
    point_in_time: Option<String>,
    is_needed_later: bool,
}

impl<'a> View<'a> {
    fn open(index: &'a Index, earlier: Option<&Checkpoint>) -> Result<Self> {
        let enter = |id: String| Some((index.point_in_time(&id, Some(KEEP_ALIVE)).ok()?, Some(id)));
        let resumed = earlier.and_then(|earlier| enter(earlier.point_in_time.clone()?));
        let is_needed_later = resumed.is_some();
        // A read-only index can have no point in time, and resumes as long as nobody changes it.
        let held = resumed.or_else(|| enter(index.open_point_in_time(KEEP_ALIVE).ok()?));
        let (snapshot, point_in_time) = held.map_or_else(|| index.snapshot().map(|now| (now, None)), Ok)?;
        Ok(Self { index, snapshot, point_in_time, is_needed_later })
    }

    fn is_outdated(&self, plan: &Plan) -> Result<bool> {
        let latest = self.index.snapshot()?;
        Ok(Survey::of(&latest, &plan.request, &plan.router)?.fingerprint != plan.survey.fingerprint)
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.point_in_time.as_ref().filter(|_| !self.is_needed_later) {
            // It expires by itself otherwise.
            let _ = self.index.close_point_in_time(id);
        }
    }
}

pub fn run(context: &Context, args: &Args, url: &str) -> Result<ExitCode> {
    let (started, index, target) = (Instant::now(), context.open(&args.index)?, context.connect(url)?);
    let earlier = Checkpoint::find(&target)?;
    if args.ending.abort {
        return abort(context, &index, &target, earlier);
    }
    let abort =
        format!("{} --to {} --abort", context.command("reindex", &args.index), output::shell_word(url));
    let mut view = View::open(&index, earlier.as_ref())?;
    let plan = plan_for(&target, args, &view.snapshot)?;
    if args.dry_run {
        plan.preview(context, &target)?;
    }
    let obstacles = plan.obstacles(args.rejects.is_some());
    obstacles.iter().for_each(output::report);
    if args.dry_run || !obstacles.is_empty() {
        return Ok(status(obstacles.is_empty()));
    }
    if earlier.as_ref().is_some_and(|earlier| earlier.plan != plan.fingerprint()) {
        return Err(hinted(
            format!("{target} is an unfinished move of other documents, or with other options"),
            format!("repeat the first command; or delete the unfinished index, and start again: {abort}"),
        ));
    }

    let rejects = args.rejects.as_deref().map(Rejects::open).transpose()?;
    let checkpoint = begin(&target, &plan, &view, earlier)?;
    view.is_needed_later = true;
    stop_on_interrupt(format!("The same command resumes; to give up, run: {abort}"))?;
    let resumed_docs = checkpoint.digest().docs;
    let mut copier = Copier { target: &target, plan: &plan, checkpoint, rejects };
    copier
        .copy(&view.snapshot)
        .and_then(|()| verify(&target, &plan, copier.checkpoint.digest()))
        .inspect_err(|_| {
            output::note(format_args!(
                "{target} is unfinished. The same command resumes; to delete it, run: {abort}"
            ));
        })?;
    target.put_mapping(&json!({"_meta": own_meta(&plan.blueprint)}).to_string())?;
    view.is_needed_later = false;

    if view.is_outdated(&plan)? {
        output::warn(format_args!(
            "{} was written to after the move began; those writes did not move",
            args.index
        ));
    }
    let to_shards = match target.product()?.takes_shard_count() {
        true => plan.router.shards(),
        false => target.searched_shards()?.try_into()?,
    };
    let moved = Moved {
        index: target.to_string(),
        docs: copier.checkpoint.digest().docs,
        rejected: copier.checkpoint.rejected,
        from_shards: view.snapshot.definition().router().shards(),
        to_shards,
        resumed_docs,
        took: started.elapsed(),
    };
    moved.show(context, args, &args.index)
}

/// The plan, with only what the target's server takes, and with the routing formula that it will use.
fn plan_for(target: &RemoteIndex, args: &Args, snapshot: &Snapshot) -> Result<Plan> {
    let product = target.product()?;
    if !product.takes_shard_count() {
        let flags = [("--shards", args.shards.is_some()), ("--replicas", args.replicas.is_some())];
        refuse_flags("for a serverless project", &flags)?;
    }
    let mut plan = Plan::new(args, snapshot, target)?;
    if product.has_legacy_scores() && !target.is_elasticsearch() {
        output::note(
            "before OpenSearch 3, BM25 scores are 2.2 times shardwell's default ones, in the same order",
        );
    }
    plan.blueprint.translate_for(product);
    let left_out = plan.blueprint.leave_out_for(product);
    if !left_out.is_empty() {
        output::warn(format_args!(
            "left out, since {target} may not take them:\n  {}",
            left_out.join("\n  ")
        ));
    }
    // Where the shard count is the server's, this has one shard: any two documents may share one.
    let router = plan.blueprint.router()?;
    if router != plan.router {
        (plan.survey, plan.router) = (Survey::of(snapshot, &plan.request, &router)?, router);
    }
    Ok(plan)
}

fn begin(
    target: &RemoteIndex,
    plan: &Plan,
    view: &View<'_>,
    earlier: Option<Checkpoint>,
) -> Result<Checkpoint> {
    let point_in_time = view.point_in_time.clone();
    if let Some(earlier) = earlier {
        return Ok(Checkpoint { point_in_time, ..earlier });
    }
    let checkpoint = Checkpoint { plan: plan.fingerprint(), point_in_time, ..Checkpoint::default() };
    let mut blueprint = plan.blueprint.clone();
    blueprint.mappings.insert("_meta".to_owned(), checkpoint.meta(&plan.blueprint));
    target.create(&blueprint)?;
    Ok(checkpoint)
}

struct Copier<'a> {
    target: &'a RemoteIndex,
    plan: &'a Plan,
    checkpoint: Checkpoint,
    rejects: Option<Rejects<'a>>,
}

impl Copier<'_> {
    fn copy(&mut self, snapshot: &Snapshot) -> Result<()> {
        let Plan { request, survey, router, .. } = self.plan;
        let bar = output::progress_bar("Copying", Unit::Documents, Some(survey.docs()));
        bar.set_position(self.checkpoint.done);
        bar.reset_eta();
        let (mut batch, mut sent) = (Batch::default(), Vec::new());
        for document in snapshot.export(request)?.skip(self.checkpoint.done.try_into()?) {
            let document = document?;
            if survey.is_displaced(&document, router) {
                self.reject(document, "an earlier document has its id on the same shard")?;
                continue;
            }
            // The version carries over, and a write that is repeated changes nothing.
            let guard = Some(Guard::VersionAtMost(document.version));
            let (id, routing, source) = (&document.id, document.routing.as_deref(), &document.source);
            batch.push(Write { action: Action::Index, id, routing, guard, source })?;
            sent.push(document);
            if batch.is_full() {
                self.send(&mut batch, std::mem::take(&mut sent))?;
                bar.set_position(self.checkpoint.done);
            }
        }
        self.send(&mut batch, sent)
    }

    fn send(&mut self, batch: &mut Batch, sent: Vec<Document>) -> Result<()> {
        let mut digest = self.checkpoint.digest();
        for (document, answer) in sent.into_iter().zip(self.target.bulk(batch)?) {
            match answer {
                Ok(_) => {
                    digest.add(&document.id, document.routing.as_deref(), &document.source);
                    self.checkpoint.done += 1;
                }
                Err(refusal) => self.reject(document, refusal)?,
            }
        }
        self.checkpoint.sum = digest.sum.to_string();
        self.target.put_mapping(&json!({"_meta": self.checkpoint.meta(&self.plan.blueprint)}).to_string())
    }

    fn reject(&mut self, document: Document, why: impl std::fmt::Display) -> Result<()> {
        self.checkpoint.done += 1;
        self.checkpoint.rejected += 1;
        keep_or_stop(&mut self.rejects, &document.into(), why)
    }
}

/// Reads every shard back, and checks what it holds.
fn verify(target: &RemoteIndex, plan: &Plan, expected: Digest) -> Result<()> {
    let bar = output::progress_bar("Verifying", Unit::Documents, Some(expected.docs));
    let mut found = Digest::default();
    target.refresh()?;
    for shard in 0..plan.router.shards() {
        let preference = target.product()?.takes_shard_count().then(|| format!("_shards:{shard}"));
        let search = Search { preference, ..Search::default() };
        found = target.until_whole(|| {
            let mut digest = found;
            for hit in target.scroll(&search)? {
                let hit = hit?;
                let meant = plan.router.shard(&hit.id, hit.routing.as_deref());
                if meant != shard {
                    bail!(
                        "the cluster routes otherwise: document {:?} is on shard {shard}, not {meant}",
                        hit.id
                    );
                }
                digest.add(&hit.id, hit.routing.as_deref(), hit.source());
                bar.set_position(digest.docs);
            }
            Ok(digest)
        })?;
    }
    if found != expected {
        let (found, sent) = (number(found.docs), number(expected.docs));
        return Err(hinted(
            format!("the {found} documents in {target} are not the {sent} that were sent"),
            "another writer, an ingest pipeline or an index template may have changed them",
        ));
    }
    Ok(())
}

fn abort(
    context: &Context,
    index: &Index,
    target: &RemoteIndex,
    unfinished: Option<Checkpoint>,
) -> Result<ExitCode> {
    if let Some(checkpoint) = &unfinished {
        target.remove()?;
        // It may have expired, or be another index's.
        let _ = checkpoint.point_in_time.as_ref().map(|id| index.close_point_in_time(id));
    }
    let text =
        if unfinished.is_some() { "Deleted the unfinished index." } else { "There is no unfinished move." };
    context.print(&json!({"aborted": unfinished.is_some()}), || text.to_owned())?;
    Ok(ExitCode::SUCCESS)
}
