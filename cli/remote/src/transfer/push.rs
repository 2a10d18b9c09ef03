//! Moving local indexes to a cluster, in three steps: plan, start, finish.
//!
//! The steps are apart because the caller has something to do between them: show the plan, and from the start on
//! tell its user that an unfinished index is on the cluster.

use std::time::Instant;

use serde_json::json;
use shardwell::{Index, Snapshot};
use shardwell_ingest::Notice;

use super::checkpoint::{Checkpoint, own_meta};
use super::options::{MoveOptions, Moved};
use super::plan::{Plan, PushPreview};
use super::rejects::Rejects;
use super::survey::Survey;
use super::upload::Upload;
use super::view::View;
use crate::error::{Error, ErrorKind, Result};
use crate::index::RemoteIndex;

/// A move to a cluster that is planned, and has changed nothing there.
///
/// After an error or a crash, the same plan resumes the move; [`Push::abort`] gives it up.
pub struct Push<'a> {
    target: &'a RemoteIndex,
    options: &'a MoveOptions,
    views: Vec<View<'a>>,
    plan: Plan,
    earlier: Option<Checkpoint>,
    started: Instant,
}

/// A move whose target exists, and is marked as unfinished.
#[must_use]
pub struct StartedPush<'a> {
    push: Push<'a>,
    checkpoint: Checkpoint,
    rejects: Rejects<'a>,
}

impl<'a> Push<'a> {
    /// Works out the target's definition and each document's shard. A target that exists is refused, unless it
    /// is an unfinished move. Several sources become one index.
    pub fn plan(sources: &'a [Index], target: &'a RemoteIndex, options: &'a MoveOptions) -> Result<Self> {
        let started = Instant::now();
        if options.keep_unindexed {
            return Err(Error::usage(
                "--keep-unindexed does not work for a move to a cluster",
                "leave it out",
            ));
        }
        target.check_writable()?;
        let earlier = Checkpoint::find(target)?;
        let views =
            sources.iter().map(|source| View::open(source, earlier.as_ref())).collect::<Result<Vec<_>>>()?;
        let plan = Plan::new(options, &snapshots(&views), target)?;
        Ok(Self { target, options, views, plan, earlier, started })
    }

    /// Deletes the target if it is an unfinished move, and returns whether it was.
    pub fn abort(sources: &[Index], target: &RemoteIndex) -> Result<bool> {
        target.check_writable()?;
        let Some(checkpoint) = Checkpoint::find(target)? else { return Ok(false) };
        target.remove()?;
        for id in checkpoint.point_in_time.iter().flat_map(|ids| ids.split(',')) {
            // It may have expired, or be another index's.
            sources.iter().for_each(|source| _ = source.close_point_in_time(id));
        }
        Ok(true)
    }

    /// What the move would make.
    pub fn preview(&self) -> Result<PushPreview> {
        self.plan.preview(&snapshots(&self.views), self.options)
    }

    /// All that cannot carry over. [`Self::start`] fails with the first.
    pub fn obstacles(&self) -> Vec<Error> {
        self.plan.obstacles(self.options.rejects.is_some())
    }

    /// Creates the target, or takes up the checkpoint of an earlier run with the same plan.
    pub fn start(mut self) -> Result<StartedPush<'a>> {
        if let Some(obstacle) = self.obstacles().into_iter().next() {
            return Err(obstacle);
        }
        let (target, fingerprint) = (self.target, self.plan.fingerprint());
        if self.earlier.as_ref().is_some_and(|earlier| earlier.plan != fingerprint) {
            let message = format!("{target} is an unfinished move of other documents, or with other options");
            return Err(
                Error::new(ErrorKind::OtherMove, message).with_hint("repeat the first move, or abort it")
            );
        }
        let rejects = Rejects::open(self.options, target.observer())?;
        let ids: Vec<_> = self.views.iter().filter_map(|view| view.point_in_time.as_deref()).collect();
        let point_in_time = (!ids.is_empty()).then(|| ids.join(","));
        let checkpoint = match self.earlier.take() {
            Some(earlier) => Checkpoint { point_in_time, ..earlier },
            None => {
                let checkpoint = Checkpoint { plan: fingerprint, point_in_time, ..Checkpoint::default() };
                let mut blueprint = self.plan.blueprint.clone();
                blueprint.mappings.insert("_meta".to_owned(), checkpoint.meta(&self.plan.blueprint));
                target.create_from(&blueprint)?;
                checkpoint
            }
        };
        self.views.iter_mut().for_each(|view| view.is_needed_later = true);
        Ok(StartedPush { push: self, checkpoint, rejects })
    }

    fn warn_of_later_writes(&self) -> Result<()> {
        let (sources, plan) = (self.views.iter().map(|view| view.index), &self.plan);
        let latest = sources.clone().map(Index::snapshot).collect::<shardwell::Result<Vec<_>>>()?;
        if Survey::of(&latest, &plan.request, &plan.router)?.fingerprint != plan.survey.fingerprint {
            let names = sources.map(Index::name).collect::<Vec<_>>().join(" or ");
            let message = format!("{names} was written to after the move began; those writes did not move");
            self.target.observer().notice(Notice::warning(message));
        }
        Ok(())
    }
}

impl StartedPush<'_> {
    /// Sends the documents, verifies them, and takes the mark off the target. If it fails before that, it calls
    /// `on_unfinished`: the target then stays for another run.
    pub fn finish(self, on_unfinished: impl FnOnce()) -> Result<Moved> {
        let Self { mut push, checkpoint, rejects } = self;
        let (target, resumed_docs) = (push.target, checkpoint.digest().docs);
        let mut upload = Upload { target, plan: &push.plan, checkpoint, rejects };
        let mut complete = || {
            upload.send(&snapshots(&push.views))?;
            upload.verify()?;
            target.put_mapping(&json!({"_meta": own_meta(&push.plan.blueprint)}))
        };
        complete().inspect_err(|_| on_unfinished())?;
        push.views.iter_mut().for_each(|view| view.is_needed_later = false);

        push.warn_of_later_writes()?;
        let to_shards = if target.product()?.takes_shard_count() {
            push.plan.router.shards()
        } else {
            target.searched_shards()?
        };
        Ok(Moved {
            docs: upload.checkpoint.digest().docs,
            rejected: upload.checkpoint.rejected,
            resumed_docs,
            from_shards: push.views.iter().map(|view| view.snapshot.definition().router().shards()).sum(),
            to_shards,
            took: push.started.elapsed(),
        })
    }
}

fn snapshots(views: &[View<'_>]) -> Vec<Snapshot> {
    views.iter().map(|view| view.snapshot.clone()).collect()
}
