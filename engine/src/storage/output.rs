//! Writes a file in the layout that [`CheckedFile`](super::CheckedFile) reads.

use serde::{Deserialize, Serialize};

use super::checked::{CHUNK, FORMAT, MAGIC, Span};
use super::dir::{Dir, unique_name};
use super::disk::DiskFile;
use super::scratch::Spill;
use crate::error::{Error, Result};

/// A finished file. Its size and checksum tell it from any other, so a swapped file counts as damage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Written {
    pub name: String,
    pub bytes: u64,
    pub crc32: u32,
}

/// How much a writer may hold, given how many are at work at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffering {
    bytes: usize,
    keeps_open: bool,
    /// How much of each array that grows with the file may be on the heap, if not all of it.
    tail_bytes: Option<usize>,
}

impl Buffering {
    pub fn among(writers: usize) -> Self {
        const ALL_BUFFERS: usize = 16 << 20;
        /// Well under the 256 descriptors that macOS gives a process.
        const MAX_OPEN_FILES: usize = 64;
        let bytes = (ALL_BUFFERS / writers.max(1)).clamp(CHUNK, 256 << 10);
        Self { bytes, keeps_open: writers <= MAX_OPEN_FILES, tail_bytes: None }
    }

    /// Puts the arrays that grow with the file on the disk, so that the heap stays well within `memory`.
    pub fn spilling(self, memory: usize) -> Self {
        /// There is an array for each input of a merge, and a few for the field that is being written.
        const ARRAYS: usize = 256;
        Self { tail_bytes: Some((memory / ARRAYS).clamp(64, 256 << 10)), ..self }
    }

    pub fn spill_in(&self, dir: &Dir) -> Spill {
        self.tail_bytes.map(|bytes| Spill::to(dir.clone(), bytes)).unwrap_or_default()
    }
}

/// A new file under a new name. Dropped unfinished, it removes itself.
pub(crate) struct FileWriter {
    dir: Dir,
    name: String,
    file: Option<Box<dyn DiskFile>>,
    is_created: bool,
    buffering: Buffering,
    buffer: Vec<u8>,
    written: u64,
    checksums: Vec<u8>,
}

impl FileWriter {
    pub fn new(dir: Dir, extension: &str, buffering: Buffering) -> Self {
        let (name, buffer, checksums) = (unique_name(extension), Vec::new(), Vec::new());
        Self { dir, name, file: None, is_created: false, buffering, buffer, written: 0, checksums }
    }

    pub fn position(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// For the arrays that are gathered on their way into this file.
    pub fn spill(&self) -> Spill {
        self.buffering.spill_in(&self.dir)
    }

    pub fn heap_bytes(&self) -> usize {
        self.buffer.capacity() + self.checksums.len()
    }

    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<Span> {
        let span = Span { start: self.position(), len: bytes.len() as u64 };
        for piece in bytes.chunks(self.buffering.bytes) {
            self.buffer.extend_from_slice(piece);
            if self.buffer.len() >= self.buffering.bytes {
                let whole = self.buffer.len() / CHUNK * CHUNK;
                self.add_checksums(whole);
                self.drain(whole)?;
                self.file.take_if(|_| !self.buffering.keeps_open);
            }
        }
        Ok(span)
    }

    /// Ends the file with its record and syncs its content. The caller syncs the directory.
    pub fn finish(mut self, record: Vec<u8>) -> Result<Written> {
        self.add_checksums(self.buffer.len());
        let mut described = record;
        described.extend(self.position().to_le_bytes());
        described.extend(FORMAT.to_le_bytes());
        described.extend(MAGIC);
        let crc32 = crc32fast::hash(&described);
        self.buffer.append(&mut self.checksums);
        self.buffer.append(&mut described);
        self.buffer.extend(crc32.to_le_bytes());
        let synced = self.drain(self.buffer.len())?.sync();
        synced.map_err(|cause| Error::io("sync", &self.dir.file(&self.name), cause))?;
        self.is_created = false;
        Ok(Written { name: self.name.clone(), bytes: self.written, crc32 })
    }

    fn add_checksums(&mut self, len: usize) {
        let chunks = self.buffer[..len].chunks(CHUNK);
        self.checksums.extend(chunks.flat_map(|chunk| crc32fast::hash(chunk).to_le_bytes()));
    }

    fn drain(&mut self, len: usize) -> Result<&mut dyn DiskFile> {
        let file = match self.file.take() {
            Some(file) => file,
            None if self.is_created => self.dir.append(&self.name)?,
            None => self.dir.create(&self.name)?,
        };
        self.is_created = true;
        let file = self.file.insert(file);
        file.write_all(&self.buffer[..len])
            .map_err(|cause| Error::io("write", &self.dir.file(&self.name), cause))?;
        self.buffer.drain(..len);
        self.written += len as u64;
        Ok(&mut **file)
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        self.file = None;
        if self.is_created {
            // If this fails too, the next writer removes it.
            let _ = self.dir.remove(&self.name);
        }
    }
}
