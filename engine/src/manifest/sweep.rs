//! Removes the files that no commit and no lease names. Only the holder of the write lock may.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::layout::{SHARD_PREFIX, layout_dir, layout_number};
use super::{Layout, Manifest, lease};
use crate::error::Result;
use crate::storage::{Dir, is_draft_of};

/// Remembers which files exist, so that a commit need not list every shard.
#[derive(Clone)]
pub(crate) struct Sweeper {
    index_dir: Dir,
    files: BTreeSet<PathBuf>,
    layouts: BTreeSet<u32>,
}

impl Sweeper {
    /// Finds the files of every layout but the one that a reindex may be building.
    pub fn scan(index_dir: &Dir, manifest: &Manifest) -> Result<Self> {
        let (mut files, mut layouts) = (BTreeSet::new(), BTreeSet::new());
        for name in index_dir.list()? {
            if let Some(number) = layout_number(&name).filter(|&number| number != manifest.next_layout) {
                layouts.insert(number);
                files.extend(files_of(&layout_dir(index_dir, number))?);
            } else if is_draft_of(&name, super::MANIFEST) {
                files.insert(index_dir.file(name));
            }
        }
        Ok(Self { index_dir: index_dir.clone(), files, layouts })
    }

    pub fn add(&mut self, path: PathBuf) {
        self.files.insert(path);
    }

    /// Removes the known files that neither `committed` nor a lease names. `committed` must be durable:
    /// otherwise a power cut brings back the commit before, which needs them.
    pub fn sweep(&mut self, committed: &Manifest) -> Result<()> {
        let (dir, mut layouts) = (&self.index_dir, Vec::from_iter(committed.layouts()));
        let paths =
            |layouts: &[&Layout]| layouts.iter().flat_map(|layout| layout.paths(dir)).collect::<HashSet<_>>();
        let current = paths(&layouts);
        let mut unused: Vec<_> = self.files.iter().filter(|path| !current.contains(*path)).cloned().collect();
        let is_current = |number: &u32| layouts.iter().any(|layout| layout.number == *number);
        if unused.is_empty() && self.layouts.iter().all(is_current) {
            // Most commits only add files. Each lease is a whole manifest, and none need be read.
            return Ok(());
        }
        let leased = lease::held(dir)?;
        layouts.extend(leased.iter().flat_map(Manifest::layouts));
        let needed = paths(&layouts);
        unused.retain(|path| !needed.contains(path));
        for path in unused {
            dir.remove(path.strip_prefix(dir.path()).unwrap_or(&path))?;
            self.files.remove(&path);
        }
        let is_unused = |number: &u32| layouts.iter().all(|layout| layout.number != *number);
        self.layouts.extract_if(.., is_unused).try_for_each(|number| remove_layout(&layout_dir(dir, number)))
    }
}

fn shard_dirs(layout_dir: &Dir) -> Result<impl Iterator<Item = Dir>> {
    let names = layout_dir.list()?.into_iter();
    Ok(names.filter(|name| name.starts_with(SHARD_PREFIX)).map(|name| layout_dir.child(name)))
}

/// Only files of the kinds that the engine writes: whatever else is there is somebody's.
pub(super) fn files_of(layout_dir: &Dir) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for dir in shard_dirs(layout_dir)? {
        let is_ours = |name: &String| [".seg", ".del", ".tmp"].iter().any(|ending| name.ends_with(ending));
        files.extend(dir.list()?.into_iter().filter(is_ours).map(|name| dir.file(name)));
    }
    Ok(files)
}

/// Removes a layout's files but for those in `kept`.
pub(crate) fn remove_files(layout_dir: &Dir, kept: &HashSet<PathBuf>) -> Result<()> {
    for path in files_of(layout_dir)?.into_iter().filter(|path| !kept.contains(path)) {
        layout_dir.remove(path.strip_prefix(layout_dir.path()).unwrap_or(&path))?;
    }
    Ok(())
}

pub(crate) fn remove_layout(layout_dir: &Dir) -> Result<()> {
    remove_files(layout_dir, &HashSet::new())?;
    shard_dirs(layout_dir)?.for_each(|dir| dir.remove_if_empty());
    layout_dir.remove_if_empty();
    Ok(())
}
