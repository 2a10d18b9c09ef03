//! A place in a log, and an open file that is read on from there.
//!
//! Names change and inodes are used again, so a place knows its file by content too: by the first bytes, and by
//! those just before it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use shardwell::MAX_BODY_BYTES;
use xxhash_rust::xxh3::xxh3_64;

use super::Lines;
use crate::error::{Error, Result, Within};
use crate::window::TOO_LONG;

/// Enough for a line or two, with their times.
const MARK_BYTES: u64 = 128;
const CHUNK_BYTES: u64 = 1 << 20;
/// A rotated file that has been quiet for so long is finished, and so is its last line.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Serialize, Deserialize)]
pub struct Place {
    pub inode: u64,
    pub offset: u64,
    pub line: u64,
    /// Whether the file had the followed name.
    pub is_live: bool,
    /// The first bytes, as Latin-1, so that the start of a shorter file can be compared too.
    pub head: String,
    /// The hash of the last bytes before the offset.
    pub mark: u64,
}

fn read_at(mut file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Place {
    pub fn start(inode: u64) -> Self {
        Self { inode, offset: 0, line: 1, is_live: false, head: String::new(), mark: xxh3_64(&[]) }
    }

    /// Whether a file has the bytes that were read up to here.
    pub fn is_in(&self, file: &File) -> io::Result<bool> {
        let before = self.offset.min(MARK_BYTES);
        Ok(self.starts_like(file)? && xxh3_64(&read_at(file, self.offset - before, before)?) == self.mark)
    }

    /// Whether a file is a copy, perhaps unfinished, of the one that was read.
    pub fn is_copied_in(&self, file: &File) -> io::Result<bool> {
        Ok(self.offset > 0
            && self.starts_like(file)?
            && (file.metadata()?.len() < self.offset || self.is_in(file)?))
    }

    fn starts_like(&self, file: &File) -> io::Result<bool> {
        let head = read_at(file, 0, MARK_BYTES)?;
        Ok(head.into_iter().zip(self.head.chars()).all(|(byte, known)| char::from(byte) == known))
    }
}

pub struct Tail {
    pub name: String,
    pub file: File,
    pub place: Place,
    last_news: Instant,
}

/// What a look at a file finds.
pub enum News {
    Lines(Lines),
    None,
    /// It has been cut or written over.
    Replaced,
}

impl Tail {
    pub fn new(name: String, file: File, place: Place) -> Self {
        Self { name, file, place, last_news: Instant::now() }
    }

    /// For a file that `earlier` has been reading.
    pub fn taking_over_from(self, earlier: Option<&Self>) -> Self {
        Self { last_news: earlier.map_or(self.last_news, |earlier| earlier.last_news), ..self }
    }

    pub fn is_finished(&self) -> bool {
        !self.place.is_live && self.last_news.elapsed() > GRACE
    }

    pub fn next(&mut self) -> Result<News> {
        let name = self.name.clone();
        self.read_on().within(|| format!("cannot read {name}"))
    }

    /// The bytes before the place come in the same read as those after it, so a cut in between cannot go unseen.
    fn read_on(&mut self) -> Result<News> {
        let (before, mut wanted) = (self.place.offset.min(MARK_BYTES), CHUNK_BYTES);
        loop {
            let bytes = read_at(&self.file, self.place.offset - before, before + wanted)?;
            let Some((_, new)) =
                bytes.split_at_checked(before as usize).filter(|(old, _)| xxh3_64(old) == self.place.mark)
            else {
                return Ok(News::Replaced);
            };
            let whole = match memchr::memrchr(b'\n', new) {
                Some(end) => end + 1,
                None if wanted > MAX_BODY_BYTES as u64 && new.len() as u64 == wanted => {
                    return Err(Error::input(format!("line {}: {TOO_LONG}", self.place.line)));
                }
                None if new.len() as u64 == wanted => {
                    wanted *= 2;
                    continue;
                }
                None if self.is_finished() && !new.is_empty() => new.len(),
                None => return Ok(News::None),
            };
            return Ok(News::Lines(self.pass(&bytes[..before as usize + whole], whole)));
        }
    }

    /// Moves the place past the last `length` of these bytes.
    fn pass(&mut self, bytes: &[u8], length: usize) -> Lines {
        let (text, place) = (&bytes[bytes.len() - length..], &mut self.place);
        let lines = Lines { name: self.name.clone(), first: place.line, text: text.to_vec() };
        place.head.extend(
            text.iter().take(MARK_BYTES.saturating_sub(place.offset) as usize).copied().map(char::from),
        );
        place.mark = xxh3_64(&bytes[bytes.len().saturating_sub(MARK_BYTES as usize)..]);
        place.offset += length as u64;
        place.line += memchr::memchr_iter(b'\n', text).count() as u64;
        self.last_news = Instant::now();
        lines
    }
}
