//! Moves an index to a new layout while it is in use.
//!
//! The work is done as a reader: copy the latest commit, then the writes that came meanwhile, and carry
//! deletions over. The writer's lock is taken only for the last few writes and the switch, which is one
//! rename of the manifest.

mod combine;
mod copy;
mod options;
mod plan;
mod recipe;
mod undo;
mod union;
mod unit;
mod work;

use std::io;
use std::time::Duration;

use serde_json::Value;

pub(crate) use self::combine::combine;
use self::copy::{Copier, Step};
use self::options::Routing;
pub use self::options::{Progress, ReindexOptions, ReindexPlan, ReindexReport};
pub(crate) use self::plan::plan;
pub(crate) use self::undo::{abort, finalize, rollback, rollback_to};
use self::unit::{failed_verification, restricted};
use self::work::Work;
use crate::error::{Error, Result};
use crate::manifest::{Manifest, Previous, REINDEX_LOCK};
use crate::mapping::Definition;
use crate::merge::Selection;
use crate::snapshot::Snapshot;
use crate::storage::{Dir, Lock};
use crate::verify;
use crate::writer::Writer;

/// So few new writes are copied in a moment, so writers may as well wait for them.
const FEW_WRITES: u64 = 10_000;
/// Writers that outpace the copy are made to wait after this many rounds.
const MAX_ROUNDS: usize = 8;
const COLLISIONS_NAMED: usize = 10;

/// Calls its argument once, with the index's writer.
pub(crate) type Lender<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&mut Writer) -> Result<()>) -> Result<()>;

fn lock(dir: &Dir) -> Result<Lock> {
    Manifest::read_bytes(dir)?;
    Lock::take(dir, REINDEX_LOCK, "another reindex", Duration::ZERO)
}

pub(crate) fn reindex(
    dir: &Dir,
    options: &ReindexOptions,
    progress: &mut dyn FnMut(Progress),
    lend: Lender,
) -> Result<ReindexReport> {
    let _lock = lock(dir)?;
    let source = Snapshot::latest(dir, None)?;
    options.check_losses(&source)?;
    let work = Work::resume_or_start(&source, options)?;
    let (from_shards, resumed_docs) = (source.definition().router().shards(), work.docs());
    let mut job = Job { options, progress, source, work };

    job.copy_first_commit()?;
    job.catch_up()?;
    (job.progress)(Progress::Switching);
    let old_layout_bytes = if options.to.is_some() { job.publish_new_index()? } else { job.switch(lend)? };

    let (work, source_docs) = (job.work, job.source.docs());
    let report = ReindexReport {
        docs: work.docs(),
        rejected: work.rejected(),
        unmatched: source_docs.saturating_sub(work.docs() + work.rejected()),
        findings: work.findings.clone(),
        from_shards,
        to_shards: work.definition().router().shards(),
        from_source: work.is_from_source(),
        resumed_docs,
        old_layout_bytes,
        overtaken_by: Vec::new(),
    };
    work.finish();
    Ok(report)
}

struct Job<'a> {
    options: &'a ReindexOptions,
    progress: &'a mut dyn FnMut(Progress),
    source: Snapshot,
    work: Work,
}

impl Job<'_> {
    fn copy_first_commit(&mut self) -> Result<()> {
        let (selections, resumed) = (self.lacking()?, self.work.docs());
        self.check_space(&selections)?;
        let total = resumed + recipe::selected_docs(&selections)?;
        (self.progress)(Progress::Copying { done: resumed, total });
        self.copy(&selections, |done| Some(Progress::Copying { done: resumed + done, total }))
    }

    fn catch_up(&mut self) -> Result<()> {
        (self.progress)(Progress::CatchingUp);
        for _ in 0..MAX_ROUNDS {
            let copied = self.source.manifest().next_seq;
            self.source = Snapshot::latest(self.source.dir(), Some(&self.source))?;
            let is_close = self.source.manifest().next_seq.since(copied) <= FEW_WRITES;
            self.copy(&self.lacking()?, |_| None)?;
            if is_close {
                break;
            }
        }
        self.verify()
    }

    /// Returns the size of the old layout.
    fn switch(&mut self, lend: Lender) -> Result<u64> {
        lend(&mut |writer| {
            writer.commit_unmerged()?;
            let verified = self.source.manifest().next_seq;
            self.source = writer.uncommitted()?;
            if self.source.manifest().next_seq != verified {
                self.copy(&self.lacking()?, |_| None)?;
                self.verify()?;
            }
            let (old, layout) = (self.source.manifest().clone(), self.work.layout()?);
            let left_out = self.source.docs().saturating_sub(self.work.docs());
            let previous = Some(Previous { next_seq: old.next_seq, left_out, layout: old.layout.clone() });
            let views: Vec<_> = self.work.views().cloned().collect();
            writer.adopt(Manifest { next_layout: layout.number + 1, layout, previous, ..old }, &views)
        })?;
        Ok(self.source.manifest().layout.bytes())
    }

    fn publish_new_index(&mut self) -> Result<u64> {
        let Manifest { next_seq, bookmarks, .. } = self.source.manifest().clone();
        Manifest { bookmarks, ..Manifest::new(self.work.layout()?, next_seq) }
            .publish(&self.work.home)
            .map(|()| 0)
    }

    /// The selected documents that the new layout does not have yet.
    fn lacking(&self) -> Result<Vec<Selection>> {
        restricted(
            &self.options.select(&self.source)?,
            &(self.work.next_seq()..self.source.manifest().next_seq),
        )
    }

    /// Brings the new layout level with the source.
    fn copy(&mut self, selections: &[Selection], describe: impl Fn(u64) -> Option<Progress>) -> Result<()> {
        self.follow_definition()?;
        let (copier, dir) =
            (Copier { source: &self.source, options: self.options, selections }, self.work.layout_dir());
        copier.run(&mut self.work, &mut |step| match step {
            Step::Read(done) => describe(done).into_iter().for_each(&mut *self.progress),
            Step::Rejected(rejection) => (self.progress)(rejection),
        })?;
        self.work.units.iter_mut().try_for_each(|unit| unit.carry_deletions(&self.source, &dir))
    }

    /// Takes on what has changed in the source's mapping and settings.
    fn follow_definition(&mut self) -> Result<()> {
        let (derived, own) = (self.options.definition(self.source.definition())?, self.work.definition());
        let definition = match self.work.is_from_source() {
            false => derived,
            true if covers(&own.mappings(), &derived.mappings()) && derived.settings() == own.settings() => {
                return Ok(());
            }
            true => with_own_fields(derived, own)?,
        };
        self.work.set_definition(definition);
        if self.source.manifest().layout.has_late_fields {
            self.work.note_late_fields();
        }
        Ok(())
    }

    fn check_space(&self, selections: &[Selection]) -> Result<()> {
        let selected = recipe::selected_bytes(selections)?;
        let (needed, free) =
            (recipe::bytes_needed(selected, self.work.definition()), self.work.home.free_bytes()?);
        if needed <= free {
            return Ok(());
        }
        let megabytes = |bytes: u64| bytes as f64 / 1e6;
        let problem = format!(
            "it needs about {:.1} MB of space, and {:.1} MB is free",
            megabytes(needed),
            megabytes(free)
        );
        Err(Error::io(
            "reindex into",
            self.work.home.path(),
            io::Error::new(io::ErrorKind::StorageFull, problem),
        ))
    }

    /// Each unit was verified as it was written. This checks the whole.
    fn verify(&self) -> Result<()> {
        let (all, copied) = (self.source.docs(), self.work.docs());
        // A rejected document may have been deleted since, and what a query's `now` selects moves on.
        let least = if self.options.query.is_some() { 0 } else { all.saturating_sub(self.work.rejected()) };
        if !(least..=all).contains(&copied) {
            return Err(failed_verification(&format!("it has {copied} documents, not {all}")));
        }
        if self.options.routing == Routing::Kept { Ok(()) } else { self.check_collisions() }
    }

    fn check_collisions(&self) -> Result<()> {
        let (mut views, mut names) = (self.work.views().cloned().collect::<Vec<_>>(), Vec::new());
        views.sort_by_key(|view| view.shard);
        for shard in views.chunk_by(|a, b| a.shard == b.shard) {
            names.extend(verify::duplicates(shard, COLLISIONS_NAMED - names.len())?.iter().map(|twice| {
                match &twice.routing {
                    Some(key) => format!("{:?} under {key:?}", twice.id),
                    None => format!("{:?}", twice.id),
                }
            }));
        }
        if names.is_empty() {
            return Ok(());
        }
        let more = if names.len() == COLLISIONS_NAMED { ", and maybe more" } else { "" };
        Err(Error::argument(format!(
            "the new routing would make one document of several with the same id: {}{more}",
            names.join(", ")
        ))
        .with_hint("nothing was switched; delete or rename those documents and run it again, or abort it"))
    }
}

/// Whether a part of the new layout's mapping has all that `derived` says. Its documents may have added to it, and
/// may widen a type sooner or later than the source's do.
fn covers(own: &Value, derived: &Value) -> bool {
    let Value::Object(entries) = derived else { return own == derived };
    entries.iter().all(|(key, wanted)| {
        own.get(key).is_some_and(|own| (key == "type" && wanted.is_string()) || covers(own, wanted))
    })
}

/// `derived`, with the fields that documents have added to `own`, widened or given a vector's length.
fn with_own_fields(derived: Definition, own: &Definition) -> Result<Definition> {
    let shape = |of: &Definition, name: &str| {
        of.field(name).map(|field| (field.type_name(), field.vectors().and_then(|vectors| vectors.length)))
    };
    if own.field_names().all(|name| shape(&derived, name) == shape(own, name)) {
        return Ok(derived);
    }
    derived.with_fields_of(own)
}
