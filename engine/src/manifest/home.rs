//! An index's directory as a whole: taking one for a new index, moving one and removing one.

use std::time::Duration;

use super::layout::layout_number;
use super::lease::LEASES;
use super::sweep::{files_of, remove_layout};
use super::{Layout, MANIFEST, Manifest, REINDEX_LOCK, WRITE_LOCK, not_found};
use crate::error::{Error, ErrorKind, Result};
use crate::mapping::Definition;
use crate::numbering::SeqNo;
use crate::storage::{Dir, Lock, is_draft_of};

/// The manifest's name while its index is being removed.
const DROPPED: &str = "dropped";
/// With their drafts, an index's own files. Whatever else is in its directory is somebody's.
const OWN_FILES: &[&str] = &[MANIFEST, REINDEX_LOCK, "reindex.json", "backup", "log", "log.2"];
const LOCK_WAIT: Duration = Duration::from_secs(5);

fn layout_dirs(dir: &Dir) -> Result<Vec<Dir>> {
    Ok(dir.list()?.iter().filter(|name| layout_number(name).is_some()).map(|name| dir.child(name)).collect())
}

pub(crate) fn check_vacant(dir: &Dir) -> Result<()> {
    match dir.has(MANIFEST) {
        true => Err(Error::new(
            ErrorKind::IndexExists,
            format!("there already is an index at {}", dir.path().display()),
        )),
        false => Ok(()),
    }
}

/// Makes and locks the directory of a new index. Segments without a manifest may be all that is left of
/// somebody's data, so they are refused, unless the caller `resumes` a copy that made them.
pub(crate) fn claim(dir: &Dir, holder: &str, resumes: bool) -> Result<Lock> {
    check_vacant(dir)?;
    dir.ensure()?;
    let lock = Lock::take(dir, WRITE_LOCK, holder, LOCK_WAIT)?;
    check_vacant(dir)?;
    if dir.has(DROPPED) {
        remove_content(dir)?;
    }
    for layout in layout_dirs(dir)?.iter().filter(|_| !resumes) {
        if !files_of(layout)?.is_empty() {
            let problem = format!("{} holds segments but no manifest", dir.path().display());
            return Err(Error::new(ErrorKind::IndexExists, problem)
                .with_hint("finish the reindex or restore that was making it, or move the directory away"));
        }
    }
    Ok(lock)
}

pub(crate) fn create_index(dir: &Dir, definition: &Definition) -> Result<()> {
    let (_lock, layout) = (claim(dir, "a new index", false)?, Layout::empty(1, definition.clone()));
    layout.ensure_dirs(dir)?;
    layout.sync_dirs(dir)?;
    Manifest::new(layout, SeqNo::FIRST).publish(dir)
}

/// Keeps every writer and reindex away.
fn lock_all(dir: &Dir, holder: &str) -> Result<[Lock; 2]> {
    Ok([
        Lock::take(dir, REINDEX_LOCK, holder, Duration::ZERO)?,
        Lock::take(dir, WRITE_LOCK, holder, LOCK_WAIT)?,
    ])
}

/// Moves an index in one step, to a path on the same file system where nothing is.
pub(crate) fn move_index(from: &Dir, to: &Dir) -> Result<()> {
    check_vacant(to)?;
    let _locks = lock_all(from, "a rename")?;
    from.disk().rename(from.path(), to.path()).map_err(|cause| Error::io("make", to.path(), cause))?;
    to.parent().sync()
}

/// An index that is locked for its removal, which nobody can refuse any more.
pub(crate) struct Removal {
    dir: Dir,
    _locks: [Lock; 2],
}

impl Removal {
    pub fn prepare(dir: &Dir) -> Result<Self> {
        if !dir.has(MANIFEST) && !dir.has(DROPPED) {
            return Err(not_found(dir));
        }
        Ok(Self { dir: dir.clone(), _locks: lock_all(dir, "a removal")? })
    }

    /// The index is gone in one step; a removal that stops after that is finished by the next one, or by a
    /// new index there.
    pub fn finish(self) -> Result<()> {
        let dir = &self.dir;
        if dir.has(MANIFEST) {
            let (from, to) = (dir.file(MANIFEST), dir.file(DROPPED));
            dir.disk().rename(&from, &to).map_err(|cause| Error::io("remove", &from, cause))?;
            dir.sync()?;
        }
        remove_content(dir)?;
        dir.remove(WRITE_LOCK)?;
        dir.remove_if_empty();
        Ok(())
    }
}

pub(crate) fn remove_index(dir: &Dir) -> Result<()> {
    Removal::prepare(dir)?.finish()
}

fn remove_content(dir: &Dir) -> Result<()> {
    layout_dirs(dir)?.iter().try_for_each(remove_layout)?;
    let leases = dir.child(LEASES);
    leases.list()?.iter().try_for_each(|name| leases.remove(name).map(drop))?;
    leases.remove_if_empty();
    let is_own = |name: &&String| OWN_FILES.iter().any(|own| name == own || is_draft_of(name, own));
    dir.list()?.iter().filter(is_own).try_for_each(|name| dir.remove(name).map(drop))?;
    // Segments that came back after a power cut, and the mark did not, would bar a new index.
    dir.sync()?;
    dir.remove(DROPPED).map(drop)
}
