//! Standard output, which may be a terminal, a full disk or a pipe that its reader has closed.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use serde::Serialize;

use super::progress;
use super::text::safe_lines;

/// The capacity of a pipe on Linux: one system call fills it.
const BUFFER_BYTES: usize = 64 << 10;

static PIPE_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether a write failed because the reader left, as `head` does. That is no error.
pub fn pipe_closed() -> bool {
    PIPE_CLOSED.load(Ordering::Relaxed)
}

/// Prints text for people, and a newline. Text from outside must already be [`super::safe`].
pub fn print(text: impl AsRef<str>) -> Result<()> {
    let line = format!("{}\n", text.as_ref());
    match progress::suspend(|| Plain.write_all(line.as_bytes())) {
        // The command goes on, so that its exit status still tells how it went.
        Err(_) if pipe_closed() => Ok(()),
        written => Ok(written?),
    }
}

/// Prints one JSON value. On a terminal, the control characters that JSON allows raw are escaped too.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value)?;
    // A raw carriage return in JSON is only ever white space.
    if io::stdout().is_terminal() { print(safe_lines(&json.replace('\r', ""))) } else { print(json) }
}

/// A buffered stream for data of any size; flush it. A terminal gets control characters spelt out.
pub fn stdout() -> BufWriter<Box<dyn Write>> {
    stdout_through(|sink| sink)
}

/// [`stdout`], with something that watches each buffer on its way.
pub fn stdout_through(wrap: impl FnOnce(Box<dyn Write>) -> Box<dyn Write>) -> BufWriter<Box<dyn Write>> {
    let sink: Box<dyn Write> =
        if io::stdout().is_terminal() { Box::new(Terminal::default()) } else { Box::new(Plain) };
    BufWriter::with_capacity(BUFFER_BYTES, wrap(sink))
}

struct Plain;

impl Write for Plain {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(bytes).map(|()| bytes.len()).map_err(explain)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush().map_err(explain)
    }
}

fn explain(cause: io::Error) -> io::Error {
    PIPE_CLOSED.fetch_or(cause.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed);
    io::Error::new(cause.kind(), format!("cannot write to standard output: {cause}"))
}

/// Holds back an unfinished line, since a write may end inside a character.
#[derive(Default)]
struct Terminal {
    line: Vec<u8>,
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = memchr::memrchr(b'\n', bytes).map_or(bytes.len(), |newline| newline + 1);
        self.line.extend_from_slice(&bytes[..taken]);
        if self.line.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        let text = String::from_utf8_lossy(&self.line).replace("\r\n", "\n");
        self.line.clear();
        Plain.write_all(safe_lines(&text).as_bytes())?;
        Plain.flush()
    }
}
