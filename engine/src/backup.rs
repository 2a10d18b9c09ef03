//! Copies of one commit: backups, restores, and the sound part of a damaged index.
//!
//! A backup is an index directory with one more file, `backup`, that names the index it belongs to. Files
//! are copied from their maps, so writers may go on and remove them meanwhile.

use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{self, Manifest, Sweeper, WRITE_LOCK, shard_dir};
use crate::segment::SegmentView;
use crate::snapshot::Snapshot;
use crate::storage::{Dir, Lock, is_draft_of};
use crate::verify::{self, Damage, Inspection};

const MARKER: &str = "backup";

/// What [`Index::backup`](crate::Index::backup) did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BackupReport {
    /// The documents in the backup.
    pub docs: u64,
    /// The files that were copied.
    pub files_copied: u64,
    /// The files that an earlier backup had left there, intact.
    pub files_kept: u64,
    /// The size of the copied files.
    pub bytes_copied: u64,
}

/// What [`Index::salvage`](crate::Index::salvage) saved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Salvage {
    /// The documents in the new index.
    pub saved: u64,
    /// The documents of the damaged segments.
    pub lost: u64,
}

pub(crate) fn backup(snapshot: &Snapshot, target: &Dir) -> Result<BackupReport> {
    let refusal = |what| {
        Error::argument(format!("{} {what}", target.path().display()))
            .with_hint("back up into a new or empty directory")
    };
    target.ensure()?;
    match target.read(MARKER)? {
        Some(uuid) if uuid == snapshot.uuid().as_bytes() => {}
        Some(_) => return Err(refusal("holds the backup of another index")),
        None if target.list()?.iter().all(|name| is_draft_of(name, MARKER)) => {
            target.publish(MARKER, snapshot.uuid().as_bytes())?;
        }
        None => return Err(refusal("is not empty, and not a backup")),
    }
    let _lock = Lock::take(target, WRITE_LOCK, "a backup", Duration::ZERO)?;
    copy(snapshot.manifest().clone(), snapshot.segments(), target)
}

pub(crate) fn restore(backup: &Dir, target: &Dir) -> Result<()> {
    manifest::check_vacant(target)?;
    let Inspection { found, sound } = verify::inspect(backup)?;
    let Some((manifest, views)) = sound.filter(|_| found.damage.is_empty()) else {
        return Err(
            damaged(&found.damage).with_hint("nothing was restored; use another backup, or salvage this one")
        );
    };
    copy_to_new_index(manifest, &views, target, "a restore").map(drop)
}

pub(crate) fn salvage(source: &Dir, target: &Dir) -> Result<Salvage> {
    manifest::check_vacant(target)?;
    let Inspection { found, sound } = verify::inspect(source)?;
    let Some((manifest, views)) = sound else {
        return Err(damaged(&found.damage)
            .with_hint("without it, which documents are live is unknown; restore a backup"));
    };
    let all = manifest.layout.live_docs();
    let saved =
        copy_to_new_index(Manifest::new(manifest.layout, manifest.next_seq), &views, target, "a salvage")?;
    Ok(Salvage { saved, lost: all - saved })
}

/// Makes a new index of a commit's segments, and returns the number of documents.
pub(crate) fn copy_as_new(snapshot: &Snapshot, target: &Dir) -> Result<u64> {
    manifest::check_vacant(target)?;
    let Manifest { layout, next_seq, .. } = snapshot.manifest().clone();
    copy_to_new_index(Manifest::new(layout, next_seq), snapshot.segments(), target, "a rollback")
}

fn damaged(damage: &[Damage]) -> Error {
    let each: Vec<_> = damage
        .iter()
        .map(|damage| format!("{} is damaged: {}", damage.file.display(), damage.problem))
        .collect();
    Error::new(ErrorKind::Corrupt, each.join("; "))
}

/// Returns the number of documents.
fn copy_to_new_index(manifest: Manifest, views: &[SegmentView], target: &Dir, holder: &str) -> Result<u64> {
    let _lock = manifest::claim(target, holder, target.has(MARKER))?;
    // Until the manifest is there, this says that the segments are copies, which the next try may replace.
    target.publish(MARKER, b"")?;
    let docs = copy(manifest, views, target)?.docs;
    target.remove(MARKER).map(|_| docs)
}

/// Makes `target` an index of these segments, and removes whatever else an earlier copy left.
fn copy(mut manifest: Manifest, views: &[SegmentView], target: &Dir) -> Result<BackupReport> {
    target.remove_drafts(MARKER)?;
    manifest.previous = None;
    manifest.layout.set_segments(views);
    manifest.layout.ensure_dirs(target)?;
    manifest.layout.sync_dirs(target)?;
    let mut report = BackupReport::default();
    for shard in views.chunk_by(|a, b| a.shard == b.shard) {
        let dir = shard_dir(&manifest.layout.dir(target), shard[0].shard);
        for view in shard {
            let deletions = view.deletions.as_ref().map(|deletions| (&deletions.entry.file, &deletions.file));
            for (entry, file) in [(&view.entry.file, &view.file)].into_iter().chain(deletions) {
                let bytes = file.whole()?;
                if dir.map(&entry.name)?.is_some_and(|there| *there == *bytes) {
                    report.files_kept += 1;
                } else {
                    dir.publish(&entry.name, bytes)?;
                    (report.files_copied, report.bytes_copied) =
                        (report.files_copied + 1, report.bytes_copied + entry.bytes);
                }
            }
            report.docs += u64::from(view.live_docs());
        }
        dir.sync()?;
    }
    manifest.publish(target)?;
    Sweeper::scan(target, &manifest)?.sweep(&manifest)?;
    Ok(report)
}
