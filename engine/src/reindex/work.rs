//! The layout that a reindex is building, and the checkpoint from which another run can go on with it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::options::ReindexOptions;
use super::unit::{SavedUnit, Unit};
use crate::error::{ErrorKind, Result};
use crate::manifest::{
    self, Layout, MANIFEST, Manifest, WRITE_LOCK, layout_dir, remove_layout, sealed, shard_dir,
};
use crate::mapping::{Definition, Finding};
use crate::numbering::SeqNo;
use crate::segment::SegmentView;
use crate::snapshot::Snapshot;
use crate::storage::{Dir, Lock};

/// In the source's directory, also if the result goes elsewhere.
const CHECKPOINT: &str = "reindex.json";

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    fingerprint: u64,
    /// The absolute path of a new index, with U+FFFD for what is not UTF-8.
    to: Option<PathBuf>,
    from_source: bool,
    /// Without segments: the units have them.
    layout: Layout,
    rejected: u64,
    units: Vec<SavedUnit>,
}

pub(super) struct Work {
    source_dir: Dir,
    /// The directory of the index that gets the layout.
    pub home: Dir,
    checkpoint: Checkpoint,
    pub units: Vec<Unit>,
    /// Those of this run.
    pub findings: Vec<Finding>,
    /// Keeps a new index's directory for this reindex.
    _claim: Option<Lock>,
}

impl Work {
    /// Goes on from a checkpoint of the same reindex, or else discards any that there is.
    pub fn resume_or_start(source: &Snapshot, options: &ReindexOptions) -> Result<Self> {
        let (source_dir, home) = (source.dir().clone(), options.home(source.dir()));
        let (fingerprint, from_source) = (options.fingerprint(source), options.needs_source(source)?);
        let number = if options.to.is_some() { 1 } else { source.manifest().next_layout };
        let layout = Layout::empty(number, options.definition(source.definition())?);
        options.to.iter().try_for_each(|_| manifest::check_vacant(&home))?;
        let to = options.absolute_target().map(|to| PathBuf::from(to.to_string_lossy().into_owned()));
        let is_same = |saved: &Checkpoint| {
            (saved.fingerprint, saved.from_source, saved.layout.number) == (fingerprint, from_source, number)
        };
        let saved = read(&source_dir)?.filter(is_same);
        if saved.is_none() {
            discard(&source_dir)?;
        }
        let claim =
            options.to.as_ref().map(|_| manifest::claim(&home, "a reindex", saved.is_some())).transpose()?;
        let checkpoint = saved.unwrap_or(Checkpoint {
            fingerprint,
            to,
            from_source,
            layout,
            rejected: 0,
            units: Vec::new(),
        });
        let mut work =
            Self { source_dir, home, checkpoint, units: Vec::new(), findings: Vec::new(), _claim: claim };
        work.source_dir.remove_drafts(CHECKPOINT)?;
        work.reopen_units()?;
        work.save()?;
        work.remove_strays()?;
        work.checkpoint.layout.ensure_dirs(&work.home)?;
        work.checkpoint.layout.sync_dirs(&work.home)?;
        Ok(work)
    }

    /// Damaged work is simply done again.
    fn reopen_units(&mut self) -> Result<()> {
        let dir = self.layout_dir();
        match self.checkpoint.units.iter().map(|saved| Unit::reopen(saved.clone(), &dir)).collect() {
            Ok(units) => self.units = units,
            Err(error) if error.kind() == ErrorKind::Corrupt => {
                (self.checkpoint.units, self.checkpoint.rejected) = (Vec::new(), 0)
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Removes the files of units that were never finished, and deletions that later ones replaced.
    fn remove_strays(&self) -> Result<()> {
        let deletions =
            self.views().filter_map(|view| view.deletions.as_ref()).map(|deletions| deletions.file.path());
        let kept = self.views().map(|view| view.file.path()).chain(deletions).map(PathBuf::from).collect();
        manifest::remove_files(&self.layout_dir(), &kept)
    }

    pub fn layout_dir(&self) -> Dir {
        self.checkpoint.layout.dir(&self.home)
    }

    pub fn definition(&self) -> &Definition {
        &self.checkpoint.layout.definition
    }

    pub fn set_definition(&mut self, definition: Definition) {
        self.checkpoint.layout.definition = definition;
    }

    /// The documents copied so far were indexed without some field.
    pub fn note_late_fields(&mut self) {
        self.checkpoint.layout.has_late_fields = true;
    }

    /// Each round of catching up may find the same again.
    pub fn note_findings(&mut self, mut findings: Vec<Finding>) {
        findings
            .retain(|new| !self.findings.iter().any(|old| (old.kind, &old.field) == (new.kind, &new.field)));
        self.findings.append(&mut findings);
    }

    pub fn is_from_source(&self) -> bool {
        self.checkpoint.from_source
    }

    pub fn rejected(&self) -> u64 {
        self.checkpoint.rejected
    }

    /// Every write before this has been copied.
    pub fn next_seq(&self) -> SeqNo {
        self.units.last().map_or(SeqNo::FIRST, |unit| unit.saved.seqs.end)
    }

    pub fn views(&self) -> impl Iterator<Item = &SegmentView> {
        self.units.iter().flat_map(|unit| &unit.views)
    }

    pub fn docs(&self) -> u64 {
        self.views().map(|view| u64::from(view.live_docs())).sum()
    }

    /// Takes the next units, durably.
    pub fn add(&mut self, units: Vec<Unit>, rejected: u64) -> Result<()> {
        self.sync_dirs(units.iter().flat_map(|unit| &unit.views))?;
        self.checkpoint.units.extend(units.iter().map(|unit| unit.saved.clone()));
        self.checkpoint.rejected += rejected;
        self.units.extend(units);
        self.save()
    }

    /// The layout, with all its files durable.
    pub fn layout(&self) -> Result<Layout> {
        self.remove_strays()?;
        self.sync_dirs(self.views().filter(|view| view.deletions.is_some()))?;
        let mut layout = self.checkpoint.layout.clone();
        layout.set_segments(self.views().filter(|view| view.live_docs() > 0));
        Ok(layout)
    }

    /// The switch is done. A checkpoint that stays matches no later reindex, which then removes it.
    pub fn finish(self) {
        let _ = self.source_dir.remove(CHECKPOINT);
    }

    fn sync_dirs<'a>(&self, views: impl Iterator<Item = &'a SegmentView>) -> Result<()> {
        let shards: std::collections::BTreeSet<_> = views.map(|view| view.shard).collect();
        shards.into_iter().try_for_each(|shard| shard_dir(&self.layout_dir(), shard).sync())
    }

    fn save(&self) -> Result<()> {
        self.source_dir.publish(CHECKPOINT, &sealed::encode(&self.checkpoint))
    }
}

/// The path of a new index, from its spelling in a checkpoint. What is not UTF-8 is restored if it is in directories
/// that the source is in too.
fn meant(spelling: &Path, source: &Dir) -> PathBuf {
    let source = std::path::absolute(source.path()).unwrap_or_default();
    let mut not_utf8 = source.ancestors().filter(|ancestor| ancestor.to_str().is_none());
    not_utf8
        .find_map(|shared| Some(shared.join(spelling.strip_prefix(&*shared.to_string_lossy()).ok()?)))
        .unwrap_or_else(|| spelling.to_owned())
}

/// A damaged checkpoint is as good as none.
fn read(dir: &Dir) -> Result<Option<Checkpoint>> {
    let is_sound = |saved: &Checkpoint| {
        let shards = saved.layout.definition.router().shards();
        saved.layout.shards.len() == shards as usize
            && saved.units.iter().flat_map(|unit| &unit.segments).all(|entry| entry.0 < shards)
    };
    Ok(dir
        .read(CHECKPOINT)?
        .and_then(|bytes| sealed::decode(&dir.file(CHECKPOINT), &bytes).ok())
        .filter(is_sound))
}

/// Removes all that an unfinished reindex has left, and returns whether there was one.
pub(super) fn discard(dir: &Dir) -> Result<bool> {
    let next_layout = Manifest::read(dir)?.next_layout;
    remove_layout(&layout_dir(dir, next_layout))?;
    let mut was_unfinished = false;
    let saved = read(dir)?.map(|saved| (saved.to.map(|to| meant(&to, dir)), saved.layout));
    match saved {
        Some((Some(to), layout)) if !dir.at(&to).has(MANIFEST) => {
            let home = dir.at(&to);
            // Somebody else may be making an index there by now.
            let _claim = home.exists().then(|| manifest::claim(&home, "a reindex", true)).transpose()?;
            remove_layout(&layout.dir(&home))?;
            home.remove(WRITE_LOCK)?;
            home.remove_if_empty();
            was_unfinished = true;
        }
        Some((None, layout)) => was_unfinished = layout.number == next_layout,
        _ => {}
    }
    dir.remove_drafts(CHECKPOINT)?;
    dir.remove(CHECKPOINT)?;
    Ok(was_unfinished)
}
