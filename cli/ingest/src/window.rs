//! A sliding buffer over a file's text, which lends out records in place and knows their line numbers.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::rc::Rc;

use memchr::{memchr2, memchr2_iter};
use shardwell::MAX_BODY_BYTES;

use crate::error::{Error, Result, no_scratch_space};
use crate::text;

/// One read: large enough to make system calls rare, small enough to stay in the cache.
const CHUNK_BYTES: usize = 256 << 10;

/// A longer record waits on disk until its end is found, so refusing one takes little memory.
const SPILL_BYTES: usize = 4 << 20;

/// How far to look for the end of a record that is past the limit: a pipe may never end.
const GIVE_UP_BYTES: usize = 1 << 30;

pub const TOO_LONG: &str = "the record is larger than the limit of 100 MiB";

/// How far the next record reaches.
pub enum Extent {
    /// It is the first so many pending bytes.
    Whole(usize),
    /// The file ends before it does. It is all the pending bytes.
    Unfinished(usize),
    /// It was past the limit, and has been skipped.
    TooLong,
}

pub struct Window {
    name: Rc<str>,
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    start: usize,
    ended: bool,
    lines: Lines,
}

impl Window {
    pub fn new(name: impl Into<Rc<str>>, reader: Box<dyn Read>) -> Self {
        let lines = Lines { current: 1, after_return: false };
        Self { name: name.into(), reader, buffer: Vec::new(), start: 0, ended: false, lines }
    }

    /// For a part of a file, which begins on this line.
    pub fn starting_at(mut self, line: u64) -> Self {
        self.lines.current = line;
        self
    }

    pub fn name(&self) -> Rc<str> {
        self.name.clone()
    }

    /// The line of the first pending byte.
    pub fn line(&self) -> u64 {
        self.lines.current
    }

    /// The file and line of a pending byte, for messages.
    pub fn place(&self, offset: usize) -> String {
        let mut lines = self.lines;
        lines.pass(self.pending().get(..offset).unwrap_or(self.pending()));
        format!("{}, line {}", self.name, lines.current)
    }

    /// What is read and not yet taken.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Whether the pending bytes are the last.
    pub fn ended(&self) -> bool {
        self.ended
    }

    /// Reads more, if there is more. What is pending doubles, so parsing it afresh each time stays linear.
    pub fn fill(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        self.buffer.drain(..self.start);
        self.start = 0;
        let held = self.buffer.len();
        let wanted = held.min(MAX_BODY_BYTES.saturating_sub(held)).max(CHUNK_BYTES);
        self.buffer.shrink_to(held + wanted + SPILL_BYTES);
        self.buffer.reserve(wanted);
        match self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
            Ok(length) => {
                self.ended = length < wanted;
                Ok(length > 0)
            }
            Err(cause) => Err(text::explain(&self.place(self.buffer.len()), cause)),
        }
    }

    pub fn take(&mut self, length: usize) -> &[u8] {
        let taken = &self.buffer[self.start..][..length];
        self.start += length;
        self.lines.pass(taken);
        taken
    }

    /// As [`Self::take`], for bytes that are known to hold no line end.
    pub fn take_line(&mut self, length: usize) -> &[u8] {
        self.start += length;
        self.lines.after_return = false;
        &self.buffer[self.start - length..self.start]
    }

    /// Takes white space, and shows the byte after it.
    pub fn skip_space(&mut self) -> Result<Option<u8>> {
        loop {
            let spaces = self.pending().len() - self.pending().trim_ascii_start().len();
            self.take(spaces);
            let next = self.pending().first().copied();
            if next.is_some() || !self.fill()? {
                return Ok(next);
            }
        }
    }

    pub fn measure_line(&mut self) -> Result<Extent> {
        self.measure(|bytes| memchr2(b'\n', b'\r', bytes))
    }

    /// Finds the end of the next record. `scan` sees each byte once, and says where in a piece it ends.
    pub fn measure(&mut self, mut scan: impl FnMut(&[u8]) -> Option<usize>) -> Result<Extent> {
        let mut seen = 0;
        while seen < SPILL_BYTES {
            if let Some(end) = scan(&self.pending()[seen..]) {
                return Ok(Extent::Whole(seen + end));
            }
            seen = self.pending().len();
            if seen < SPILL_BYTES && !self.fill()? {
                return Ok(Extent::Unfinished(seen));
            }
        }
        self.measure_on_disk(scan)
    }

    #[cold]
    fn measure_on_disk(&mut self, mut scan: impl FnMut(&[u8]) -> Option<usize>) -> Result<Extent> {
        let (place, lines) = (self.place(0), self.lines);
        let mut spill = tempfile::tempfile().map_err(no_scratch_space)?;
        let mut spilt = 0;
        let end = loop {
            let piece = self.take(self.buffer.len() - self.start);
            spilt += piece.len();
            if spilt <= MAX_BODY_BYTES {
                spill.write_all(piece).map_err(no_scratch_space)?;
            } else if spilt > GIVE_UP_BYTES {
                return Err(Error::input(format!("{place}: {TOO_LONG}")));
            }
            if !self.fill()? {
                break None;
            }
            if let Some(end) = scan(self.pending()) {
                break Some(end);
            }
        };
        let length = spilt + end.unwrap_or(0);
        if length > MAX_BODY_BYTES {
            self.take(length - spilt);
            return Ok(Extent::TooLong);
        }
        self.put_back(spill, spilt).map_err(no_scratch_space)?;
        self.lines = lines;
        Ok(if end.is_some() { Extent::Whole(length) } else { Extent::Unfinished(length) })
    }

    fn put_back(&mut self, mut spill: File, length: usize) -> std::io::Result<()> {
        let mut buffer = Vec::with_capacity(length + self.pending().len());
        spill.rewind()?;
        spill.read_to_end(&mut buffer)?;
        buffer.extend_from_slice(self.pending());
        (self.buffer, self.start) = (buffer, 0);
        Ok(())
    }
}

/// Counts lines that end in LF, CRLF or CR.
#[derive(Clone, Copy)]
struct Lines {
    current: u64,
    after_return: bool,
}

impl Lines {
    fn pass(&mut self, bytes: &[u8]) {
        for at in memchr2_iter(b'\n', b'\r', bytes) {
            let after_return = at.checked_sub(1).map_or(self.after_return, |before| bytes[before] == b'\r');
            self.current += u64::from(bytes[at] == b'\r' || !after_return);
        }
        self.after_return = bytes.last().map_or(self.after_return, |&last| last == b'\r');
    }
}
