//! The file operations that the engine uses: the one seam where tests inject faults.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::ops::{Deref, Range};
use std::path::Path;

use memmap2::Mmap;

/// A file system.
#[allow(missing_docs)]
pub trait Disk: Send + Sync {
    /// Opens an empty file for writing, in place of any that is there.
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>>;
    /// Opens an existing file for writing at its end.
    fn append(&self, path: &Path) -> io::Result<Box<dyn DiskFile>>;
    /// The content of a file that does not change while the content is held.
    fn map(&self, path: &Path) -> io::Result<Bytes>;
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn exists(&self, path: &Path) -> bool;
    /// The names in a directory.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove_file(&self, path: &Path) -> io::Result<()>;
    /// Makes one directory, whose parent exists.
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// Removes an empty directory.
    fn remove_dir(&self, path: &Path) -> io::Result<()>;
    /// Makes the directory's entries durable.
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    /// Takes the file's lock and writes `holder` in it, or returns `None` if the lock is taken.
    fn try_lock(&self, path: &Path, holder: &str) -> io::Result<Option<DiskLock>>;
    fn free_bytes(&self, path: &Path) -> io::Result<u64>;
}

/// A file that is open for writing, without a buffer.
pub trait DiskFile: Write + Send + Sync {
    /// Makes the content durable. After a failure, the content is unknown: never try again.
    fn sync(&mut self) -> io::Result<()>;
}

/// Holds a lock until it is dropped.
pub type DiskLock = Box<dyn Send + Sync>;

/// A whole file's content.
pub enum Bytes {
    /// In the page cache.
    Mapped(Mmap),
    /// On the heap, as a simulated disk holds it.
    #[cfg(feature = "internals")]
    Shared(std::sync::Arc<[u8]>),
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            #[cfg(feature = "internals")]
            Self::Shared(bytes) => bytes,
        }
    }
}

impl Bytes {
    /// Has the system read just these bytes from the disk, where touching them would read half a megabyte around.
    pub(super) fn will_need(&self, range: Range<usize>) {
        /// Linux reads no more for one call than it reads ahead, which is at least this by default.
        const AT_ONCE: usize = 128 << 10;
        match self {
            #[cfg(unix)]
            Self::Mapped(map) => {
                for start in range.clone().step_by(AT_ONCE) {
                    // It is only advice: without it the same bytes are read, and more.
                    let _ =
                        map.advise_range(memmap2::Advice::WillNeed, start, AT_ONCE.min(range.end - start));
                }
            }
            #[allow(unreachable_patterns)]
            _ => {}
        }
    }
}

impl DiskFile for File {
    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }
}

/// The operating system's file system.
pub(super) struct LocalDisk;

impl Disk for LocalDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(File::create(path)?))
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(File::options().append(true).open(path)?))
    }

    #[allow(unsafe_code)]
    fn map(&self, path: &Path) -> io::Result<Bytes> {
        let file = File::open(path)?;
        // SAFETY: a mapped file must not change. The engine never writes to a file while it has it
        // mapped, and never reuses a name. What other programs do to them is beyond it.
        unsafe { Mmap::map(&file) }.map(Bytes::Mapped)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        // Windows cannot open a directory as a file.
        if cfg!(windows) { Ok(()) } else { File::open(path)?.sync_all() }
    }

    fn try_lock(&self, path: &Path, holder: &str) -> io::Result<Option<DiskLock>> {
        let mut file = match File::options().create(true).truncate(false).write(true).open(path) {
            // One who may not write can still learn that a writer is alive, and so that its log is no crash's.
            Err(_) if is_held(path) => return Ok(None),
            opened => opened?,
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Ok(()) => {}
        }
        // The name only improves a message, and a full disk must not stop whoever comes to free space.
        let _ = file
            .write_all(holder.as_bytes())
            .and_then(|()| file.stream_position())
            .map(|end| file.set_len(end));
        Ok(Some(Box::new(HeldFile(file))))
    }

    fn free_bytes(&self, path: &Path) -> io::Result<u64> {
        fs4::available_space(path)
    }
}

fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

struct HeldFile(File);

impl Drop for HeldFile {
    /// Closing is not enough while a child that another thread has just forked shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
