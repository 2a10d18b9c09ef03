//! Whether an index is doing all that it should.

use std::io;

use crate::error::{Error, Result};
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// The state of an index, in Elasticsearch's colours, with the reason.
#[derive(Clone, Debug)]
pub enum Health {
    /// Nothing is known to be wrong.
    Green,
    /// The disk is full, or a merge has failed and is tried again after [a pause](crate::Backoff).
    Yellow(Error),
    /// Writing has stopped, or a file is damaged.
    Red(Error),
}

impl Snapshot {
    /// Red if a read in this process has met damage in one of its files. It reads nothing itself, as
    /// [`Index::verify`](crate::Index::verify) does.
    pub fn health(&self) -> Health {
        let damage = self.segments().iter().find_map(|segment| segment.known_damage());
        damage.cloned().map_or(Health::Green, Health::Red)
    }
}

/// Fails where the next write would most likely.
pub(super) fn check_room(dir: &Dir) -> Result<()> {
    /// A few blocks each for a log, a segment and a manifest.
    const LEAST_BYTES: u64 = 64 << 10;
    if dir.free_bytes()? >= LEAST_BYTES {
        return Ok(());
    }
    Err(Error::io("write to", dir.path(), io::Error::new(io::ErrorKind::StorageFull, "the disk is full")))
}
