//! An immutable file whose chunks are checked against their checksums when first touched.
//!
//! | bytes | meaning                                              |
//! |-------|------------------------------------------------------|
//! | d     | data                                                 |
//! | 4 × c | the CRC-32 of each 4,096 bytes of data               |
//! | r     | a record that says what is where in the data         |
//! | 8     | d                                                    |
//! | 4     | the format version                                   |
//! | 4     | `SHWL`                                               |
//! | 4     | the CRC-32 of the record and the three fields above  |

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::dir::Dir;
use super::disk::Bytes;
use super::output::Written;
use crate::codec::bits;
use crate::error::{Error, ErrorKind, Result};
use crate::simd::prefetch;

/// The version of every file that this build writes, and the newest that it reads.
pub(crate) const FORMAT: u32 = 2;

/// A page: a touch costs no I/O that the touch itself would not.
pub(super) const CHUNK: usize = 4096;
pub(super) const MAGIC: &[u8; 4] = b"SHWL";
const FOOTER: usize = 20;

/// A range of a file's data.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u64,
    pub len: u64,
}

impl Span {
    /// An `end` before `start` gives a span that no file has.
    pub fn between(start: u64, end: u64) -> Self {
        Self { start, len: end.wrapping_sub(start) }
    }

    /// Up to `len` bytes from `offset` in this span.
    #[inline(always)]
    pub fn part(self, offset: u64, len: u64) -> Self {
        Self { start: self.start.saturating_add(offset), len: len.min(self.len.saturating_sub(offset)) }
    }

    /// About where one of `count` items is, if they are of much the same size.
    #[inline(always)]
    pub fn around(self, index: u64, count: u64) -> Self {
        const REACH: u64 = 64;
        let guess = self.len.saturating_mul(index) / count.max(1);
        self.part(guess.saturating_sub(REACH), 2 * REACH)
    }
}

pub(crate) struct CheckedFile {
    bytes: Bytes,
    data_len: usize,
    format: u32,
    /// Where the record is in `bytes`.
    record: Range<usize>,
    /// One bit per chunk.
    verified: Box<[AtomicU64]>,
    /// How many short reads have gone on from where others had got to.
    continuations: AtomicUsize,
    path: PathBuf,
    /// The first that a read has met.
    damage: OnceLock<Error>,
}

pub(crate) fn newer_format(path: &Path, format: u64) -> Error {
    let problem = format!("{} has format {format}, and this version reads up to {FORMAT}", path.display());
    Error::new(ErrorKind::NewerFormat, problem).with_hint("a newer shardwell wrote it: upgrade to open it")
}

impl CheckedFile {
    /// Maps the file that `expected` describes, and checks its record.
    pub fn open(dir: &Dir, expected: &Written) -> Result<Self> {
        let path = dir.file(&expected.name);
        let bytes = dir.map(&expected.name)?.ok_or_else(|| Error::corrupt(&path, "the file is missing"))?;
        let damaged = |problem: &dyn Display| Error::corrupt(&path, problem);
        if bytes.len() as u64 != expected.bytes {
            return Err(damaged(&format_args!("it has {} bytes, not {}", bytes.len(), expected.bytes)));
        }
        bytes.will_need(bytes.len().saturating_sub(CHUNK)..bytes.len());
        let (data_len, described) = split(&bytes)
            .inspect(|(_, described)| bytes.will_need(bytes.len() - described.len() - 4..bytes.len()))
            .filter(|(_, described)| crc32fast::hash(described) == expected.crc32)
            .filter(|_| bytes.ends_with(&expected.crc32.to_le_bytes()))
            .ok_or_else(|| damaged(&"its footer does not match its checksum"))?;
        let (encoded, footer) = described.split_at(described.len() - (FOOTER - 4));
        let format = u32::from_le_bytes(bits::load(footer, 8));
        if format > FORMAT {
            return Err(newer_format(&path, format.into()));
        }
        let footer_at = bytes.len() - FOOTER;
        let record = footer_at - encoded.len()..footer_at;
        let verified = (0..data_len.div_ceil(CHUNK * 64)).map(|_| AtomicU64::new(0)).collect();
        let (continuations, damage) = Default::default();
        Ok(Self { bytes, data_len, format, record, verified, continuations, path, damage })
    }

    /// The format that its record is in.
    pub fn format(&self) -> u32 {
        self.format
    }

    pub fn record(&self) -> &[u8] {
        &self.bytes[self.record.clone()]
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Also remembers it, for [`Self::known_damage`].
    #[cold]
    pub fn corrupt(&self, problem: impl Display) -> Error {
        let error = Error::corrupt(&self.path, problem);
        self.damage.get_or_init(|| error.clone());
        error
    }

    pub fn known_damage(&self) -> Option<&Error> {
        self.damage.get()
    }

    /// Reports damage unless something `holds`.
    #[inline(always)]
    pub fn ensure(&self, holds: bool, problem: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.corrupt(problem)) }
    }

    /// The bytes of `span`, known to be as they were written.
    #[inline]
    pub fn read(&self, span: Span) -> Result<&[u8]> {
        let range = self.range(span)?;
        if !self.is_range_verified(&range) {
            self.verify(&range)?;
        }
        Ok(&self.bytes[range])
    }

    /// The bytes of `span`, unchecked. Use only those parts of them that [`Self::read`] has returned.
    pub fn peek(&self, span: Span) -> Result<&[u8]> {
        Ok(&self.bytes[self.range(span)?])
    }

    /// Asks the processor for bytes that will soon be read. It never waits, and never reads from the disk.
    #[inline]
    pub fn anticipate(&self, span: Span) {
        let rest =
            usize::try_from(span.start).ok().and_then(|start| self.bytes.get(start..)).unwrap_or_default();
        prefetch(&rest[..rest.len().min(span.len as usize)]);
    }

    pub fn is_verified(&self, span: Span) -> bool {
        self.range(span).is_ok_and(|range| self.is_range_verified(&range))
    }

    /// Every byte of the file, after checking them all.
    pub fn whole(&self) -> Result<&[u8]> {
        self.verify(&(0..self.data_len))?;
        Ok(&self.bytes)
    }

    #[inline(always)]
    fn range(&self, span: Span) -> Result<Range<usize>> {
        match span.start.checked_add(span.len) {
            Some(end) if end <= self.data_len as u64 => Ok(span.start as usize..end as usize),
            _ if span.len == 0 => Ok(0..0),
            _ => Err(self.out_of_range()),
        }
    }

    #[cold]
    fn out_of_range(&self) -> Error {
        self.corrupt("an offset points outside it")
    }

    #[inline(always)]
    fn is_range_verified(&self, range: &Range<usize>) -> bool {
        if range.is_empty() {
            return true;
        }
        let (first, last) = (range.start / CHUNK, (range.end - 1) / CHUNK);
        let mut wanted = u64::MAX << (first % 64);
        for word in first / 64..last / 64 {
            if !self.verified[word].load(Relaxed) & wanted != 0 {
                return false;
            }
            wanted = u64::MAX;
        }
        !self.verified[last / 64].load(Relaxed) & wanted & u64::MAX >> (63 - last % 64) == 0
    }

    /// A first touch is likely to be the first read from the disk too. Searches read a little here and there, and
    /// should get no more than that. Scans and long reads are left to the system, which reads ahead.
    fn announce(&self, chunks: &Range<usize>) {
        const LONG_READ: usize = 2048;
        if chunks.len() > LONG_READ || self.is_step_of_scan(chunks) {
            return;
        }
        self.bytes.will_need(chunks.start * CHUNK..self.data_len.min(chunks.end * CHUNK));
        let has_read_checksums =
            |chunk: usize| self.verified.get(chunk / 64).is_some_and(|word| word.load(Relaxed) != 0);
        if !has_read_checksums(chunks.start) || !has_read_checksums(chunks.end.saturating_sub(1)) {
            self.bytes.will_need(self.data_len + 4 * chunks.start..self.data_len + 4 * chunks.end);
        }
    }

    /// A search too may read a little just after a long structure, but a scan does it again and again.
    fn is_step_of_scan(&self, chunks: &Range<usize>) -> bool {
        const RUN: usize = 16;
        let continues = chunks.len() < RUN
            && chunks.start >= RUN
            && self.is_range_verified(&((chunks.start - RUN) * CHUNK..chunks.start * CHUNK));
        continues && self.continuations.fetch_add(1, Relaxed) >= RUN
    }

    #[cold]
    fn verify(&self, range: &Range<usize>) -> Result<()> {
        let chunks = range.start / CHUNK..range.end.div_ceil(CHUNK);
        self.announce(&chunks);
        for chunk in chunks {
            let (word, bit) = (&self.verified[chunk / 64], 1 << (chunk % 64));
            if word.load(Relaxed) & bit == 0 {
                let (start, end) = (chunk * CHUNK, self.data_len.min((chunk + 1) * CHUNK));
                let expected = u32::from_le_bytes(bits::load(&self.bytes, self.data_len + 4 * chunk));
                if crc32fast::hash(&self.bytes[start..end]) != expected {
                    return Err(
                        self.corrupt(format_args!("bytes {start} to {end} do not match their checksum"))
                    );
                }
                word.fetch_or(bit, Relaxed);
            }
        }
        Ok(())
    }
}

/// The length of the data, and the bytes that the last checksum covers.
fn split(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let footer_at = bytes.len().checked_sub(FOOTER)?;
    let data_len = usize::try_from(u64::from_le_bytes(bits::load(bytes, footer_at))).ok()?;
    let record_at = data_len.checked_add(4 * data_len.div_ceil(CHUNK)).filter(|&at| at <= footer_at)?;
    Some((data_len, &bytes[record_at..bytes.len() - 4]))
}
