//! Giving up an unfinished reindex, going back on a finished one, or making it final.

use super::{lock, work};
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::storage::Dir;
use crate::writer::Writer;

pub(crate) fn abort(dir: &Dir) -> Result<bool> {
    let _lock = lock(dir)?;
    work::discard(dir)
}

/// Returns the old layout's shard count.
pub(crate) fn rollback(writer: &mut Writer) -> Result<u32> {
    writer.commit_unmerged()?;
    let current = writer.uncommitted()?;
    let (_lock, mut manifest) = (lock(current.dir())?, current.manifest().clone());
    let previous = manifest.previous.take().ok_or_else(|| {
        Error::argument(format!("index {:?} has no old layout to go back to", current.name()))
            .with_hint("one is kept from a reindex in place until it is finalized")
    })?;
    let shards = previous.layout.definition.router().shards();
    if previous.next_seq != manifest.next_seq {
        return Err(Error::argument(format!(
            "index {:?} has been written to since the reindex, and a rollback would lose that",
            current.name()
        ))
        .with_hint(format!(
            "to go back and keep those writes, run: shardwell reindex {} --shards {shards}",
            current.name()
        )));
    }
    writer.adopt(Manifest { layout: previous.layout, ..manifest }, &[]).map(|()| shards)
}

/// Returns the old layout's size.
pub(crate) fn finalize(writer: &mut Writer) -> Result<u64> {
    writer.commit_unmerged()?;
    let Some(previous) = writer.forget_previous_layout() else { return Ok(0) };
    writer.commit_unmerged().map(|()| previous.layout.bytes())
}
