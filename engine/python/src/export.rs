//! An export, which a thread of its own writes a few chunks ahead of the program that reads it.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};

use parking_lot::Mutex;
use pyo3::prelude::*;
use serde::Deserialize;
use shardwell::{SearchRequest, Snapshot, Supervisor};
use shardwell_ingest::ExportKind;

use crate::call::{Call, SIGNAL_INTERVAL};
use crate::error::{Error, Result, class};

const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    format: String,
    columns: Vec<String>,
    is_sorted: bool,
}

/// Dropping it ends the thread.
#[pyclass(frozen, module = "shardwell._native")]
pub struct Export {
    /// An empty chunk is the last.
    chunks: Mutex<Receiver<Result<Vec<u8>>>>,
    _wanted: Arc<()>,
}

/// Ends the search for the matches once nobody wants them.
struct WhileWanted(std::sync::Weak<()>);

impl Supervisor for WhileWanted {
    fn is_cancelled(&self) -> bool {
        self.0.strong_count() == 0
    }
}

struct Chunks<'a>(&'a SyncSender<Result<Vec<u8>>>);

impl Write for Chunks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !bytes.is_empty() {
            self.0.send(Ok(bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Export {
    pub fn start(snapshots: Vec<Snapshot>, request: SearchRequest, options: Options) -> Result<Self> {
        let format = options.format.parse::<ExportKind>()?.with_columns(options.columns);
        let ((sender, chunks), wanted) = (sync_channel(CHUNKS_AHEAD), Arc::new(()));
        let request = request.supervised_by(Arc::new(WhileWanted(Arc::downgrade(&wanted))));
        let write = move || {
            let mut out = BufWriter::with_capacity(CHUNK_BYTES, Chunks(&sender));
            let written = match options.is_sorted {
                true => format.write_sorted(&mut out, &snapshots, &request),
                false => format.write_matches(&mut out, &snapshots, &request),
            };
            let flushed = out.flush().map_err(Into::into);
            // This fails only if the reader has left.
            let _ = sender.send(written.and(flushed).map(|()| Vec::new()).map_err(Error::from));
        };
        let started = std::thread::Builder::new().spawn(write);
        started.map_err(|cause| Error::new(class::STORAGE, format!("cannot start a thread: {cause}")))?;
        Ok(Self { chunks: Mutex::new(chunks), _wanted: wanted })
    }
}

#[pymethods]
impl Export {
    /// The next bytes, which may end within a line, or none at the end.
    fn read(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        Call::run(py, |call| {
            loop {
                let received = self.chunks.lock().recv_timeout(SIGNAL_INTERVAL);
                match received {
                    Ok(chunk) => return chunk,
                    Err(RecvTimeoutError::Timeout) if !call.is_interrupted() => {}
                    Err(_) => return Err(Error::new(class::BASE, "the export has stopped before its end")),
                }
            }
        })
    }
}
