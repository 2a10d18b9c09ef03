//! A directory on a [`Disk`], with errors that name their file.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind::NotFound};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::disk::{Bytes, Disk, DiskFile, LocalDisk};
use crate::error::{Error, Result};

/// 64 bits that the operating system's randomness seeds.
pub(crate) fn random_u64() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// A file name that was never used. A counter would repeat after a crash, a restore or a rollback.
pub(crate) fn unique_name(extension: &str) -> String {
    format!("{:016x}.{extension}", random_u64())
}

/// Whether [`Dir::publish`] names a file so on the way to `name`.
pub(crate) fn is_draft_of(file: &str, name: &str) -> bool {
    file.strip_prefix(name).is_some_and(|rest| rest.starts_with('-') && rest.ends_with(".tmp"))
}

#[derive(Clone)]
pub(crate) struct Dir {
    disk: Arc<dyn Disk>,
    path: PathBuf,
}

impl Dir {
    pub fn local(path: &Path) -> Self {
        Self::new(Arc::new(LocalDisk), path)
    }

    pub fn new(disk: Arc<dyn Disk>, path: &Path) -> Self {
        Self { disk, path: path.to_owned() }
    }

    /// Another directory on the same disk.
    pub fn at(&self, path: &Path) -> Self {
        Self::new(self.disk.clone(), path)
    }

    pub fn child(&self, name: impl AsRef<Path>) -> Self {
        self.at(&self.file(name))
    }

    pub fn disk(&self) -> &dyn Disk {
        &*self.disk
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    /// Makes this directory and its parents, durably.
    pub fn ensure(&self) -> Result<()> {
        if self.exists() {
            // A process that was killed may have made it and not synced its name. A parent that cannot be
            // synced is one that no such process could use either.
            let _ = self.parent().sync();
            return Ok(());
        }
        let parent = self.parent();
        if parent.path != self.path {
            parent.ensure()?;
        }
        self.ensure_unsynced()?;
        parent.sync()
    }

    /// Makes this directory, which is durable once its parent is synced.
    pub fn ensure_unsynced(&self) -> Result<()> {
        match self.disk.create_dir(&self.path) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                Err(Error::io("create", &self.path, cause))
            }
            _ => Ok(()),
        }
    }

    pub fn parent(&self) -> Self {
        self.at(self.path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new(".")))
    }

    pub fn sync(&self) -> Result<()> {
        self.disk.sync_dir(&self.path).map_err(|cause| Error::io("sync", &self.path, cause))
    }

    /// The names in this directory; none if it does not exist.
    pub fn list(&self) -> Result<Vec<String>> {
        let names = if_found(self.disk.list(&self.path));
        Ok(names.map_err(|cause| Error::io("list", &self.path, cause))?.unwrap_or_default())
    }

    pub fn exists(&self) -> bool {
        self.disk.exists(&self.path)
    }

    pub fn has(&self, name: impl AsRef<Path>) -> bool {
        self.disk.exists(&self.file(name))
    }

    pub fn create(&self, name: &str) -> Result<Box<dyn DiskFile>> {
        self.on("create", name, |disk, path| disk.create(path))
    }

    pub fn append(&self, name: &str) -> Result<Box<dyn DiskFile>> {
        self.on("open", name, |disk, path| disk.append(path))
    }

    pub fn map(&self, name: &str) -> Result<Option<Bytes>> {
        self.on("open", name, |disk, path| if_found(disk.map(path)))
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.on("read", name, |disk, path| if_found(disk.read(path)))
    }

    /// Returns whether the file was there.
    pub fn remove(&self, name: impl AsRef<Path>) -> Result<bool> {
        self.on("remove", name, |disk, path| Ok(if_found(disk.remove_file(path))?.is_some()))
    }

    /// Removes this directory if nothing is in it.
    pub fn remove_if_empty(&self) {
        let _ = self.disk.remove_dir(&self.path);
    }

    /// Writes a whole file and syncs its content.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let mut file = self.create(name)?;
        self.on("write", name, |_, _| file.write_all(content))?;
        self.on("sync", name, |_, _| file.sync())
    }

    /// Replaces a file in one step: after a crash it has the old content or the new, whole.
    pub fn publish(&self, name: &str, content: &[u8]) -> Result<()> {
        let draft = format!("{name}-{}", unique_name("tmp"));
        let renamed = self
            .write(&draft, content)
            .and_then(|()| self.on("replace", name, |disk, path| disk.rename(&self.file(&draft), path)));
        if renamed.is_err() {
            let _ = self.remove(&draft);
        }
        renamed?;
        self.sync()
    }

    /// Removes the drafts that an interrupted [`Self::publish`] of this name left.
    pub fn remove_drafts(&self, name: &str) -> Result<()> {
        self.list()?
            .iter()
            .filter(|file| is_draft_of(file, name))
            .try_for_each(|file| self.remove(file).map(drop))
    }

    pub fn free_bytes(&self) -> Result<u64> {
        self.disk.free_bytes(&self.path).map_err(|cause| Error::io("measure", &self.path, cause))
    }

    fn on<T>(
        &self,
        action: &str,
        name: impl AsRef<Path>,
        operation: impl FnOnce(&dyn Disk, &Path) -> io::Result<T>,
    ) -> Result<T> {
        let path = self.file(name);
        operation(&*self.disk, &path).map_err(|cause| Error::io(action, &path, cause))
    }
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == NotFound => Ok(None),
        result => result.map(Some),
    }
}
