//! A pipe, whose lines are taken as they come.

use std::path::Path;
use std::sync::mpsc::TryRecvError;

use shardwell::MAX_BODY_BYTES;

use super::Lines;
use crate::error::{Error, Result, Within};
use crate::stream::{self, Chunks};
use crate::window::TOO_LONG;

pub struct Piped {
    name: String,
    chunks: Chunks,
    /// The start of a line.
    pending: Vec<u8>,
    line: u64,
    has_ended: bool,
}

impl Piped {
    pub fn open(path: &Path) -> Result<Self> {
        let chunks = stream::read_apart(stream::open_bytes(path)?)?;
        Ok(Self { name: stream::name(path), chunks, pending: Vec::new(), line: 1, has_ended: false })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// A line without an end is taken only when no more of it can come.
    pub fn next(&mut self, is_stopping: bool) -> Result<Option<Lines>> {
        let whole = loop {
            match self.chunks.try_recv() {
                Ok(chunk) => {
                    let (chunk, held) =
                        (chunk.within(|| format!("cannot read {}", self.name))?, self.pending.len());
                    self.pending.extend(&chunk);
                    match memchr::memrchr(b'\n', &chunk) {
                        Some(end) => break held + end + 1,
                        None if held > MAX_BODY_BYTES => {
                            return Err(Error::input(format!(
                                "{}, line {}: {TOO_LONG}",
                                self.name, self.line
                            )));
                        }
                        None => {}
                    }
                }
                Err(TryRecvError::Empty) if !is_stopping => break 0,
                Err(cause) => {
                    self.has_ended = cause == TryRecvError::Disconnected;
                    break self.pending.len();
                }
            }
        };
        let (text, first): (Vec<_>, _) = (self.pending.drain(..whole).collect(), self.line);
        self.line += memchr::memchr_iter(b'\n', &text).count() as u64;
        Ok((whole > 0).then(|| Lines { name: self.name.clone(), first, text }))
    }
}
