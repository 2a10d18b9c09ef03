//! Files in memory, for a segment that lasts only as long as one search.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memmap2::MmapMut;

use super::dir::Dir;
use super::disk::{Bytes, Disk, DiskFile, DiskLock};

/// It writes and reads files, in directories that all exist. It cannot hold an index.
#[derive(Clone, Default)]
struct MemoryDisk(Arc<Mutex<HashMap<PathBuf, Vec<u8>>>>);

struct MemoryFile(MemoryDisk, PathBuf);

impl Dir {
    pub fn in_memory() -> Self {
        Self::new(Arc::new(MemoryDisk::default()), Path::new("memory"))
    }
}

impl MemoryDisk {
    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for MemoryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.files().entry(self.1.clone()).or_default().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl DiskFile for MemoryFile {
    fn sync(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Disk for MemoryDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        self.files().insert(path.to_owned(), Vec::new());
        self.append(path)
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(MemoryFile(self.clone(), path.to_owned())))
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        let content = self.read(path)?;
        let mut map = MmapMut::map_anon(content.len())?;
        map.copy_from_slice(&content);
        map.make_read_only().map(Bytes::Mapped)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files().get(path).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        path.extension().is_none() || self.files().contains_key(path)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.files().remove(path).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn create_dir(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn list(&self, _: &Path) -> io::Result<Vec<String>> {
        Err(ErrorKind::Unsupported.into())
    }

    fn rename(&self, _: &Path, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn remove_dir(&self, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn try_lock(&self, _: &Path, _: &str) -> io::Result<Option<DiskLock>> {
        Err(ErrorKind::Unsupported.into())
    }

    fn free_bytes(&self, _: &Path) -> io::Result<u64> {
        Err(ErrorKind::Unsupported.into())
    }
}
