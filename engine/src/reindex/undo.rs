//! Giving up an unfinished reindex, going back on a finished one, or making it final.

use super::{lock, work};
use crate::backup;
use crate::error::{Error, Result};
use crate::manifest::{Manifest, Previous};
use crate::snapshot::Snapshot;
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
    let previous = manifest.previous.take().ok_or_else(|| no_old_layout(&current))?;
    let shards = previous.layout.definition.router().shards();
    if previous.next_seq != manifest.next_seq {
        return Err(Error::argument(format!(
            "index {:?} has been written to since the reindex, and a rollback would lose that",
            current.name()
        ))
        .with_hint(format!(
            "to go back and keep those writes, run: shardwell reindex {0} --shards {shards}\n\
             To get the old layout as an index of its own, run: shardwell reindex {0} --rollback --to NAME",
            current.name()
        )));
    }
    writer.adopt(Manifest { layout: previous.layout, ..manifest }, &[]).map(|()| shards)
}

/// Makes a new index of the old layout, and returns its number of documents.
pub(crate) fn rollback_to(current: &Snapshot, target: &Dir) -> Result<u64> {
    let previous = current.manifest().previous.as_ref().ok_or_else(|| no_old_layout(current))?;
    backup::copy_as_new(&open(current, previous)?, target)
}

/// A reindex in place replaces the old layout, so it is refused while that alone holds some documents.
pub(super) fn check_replaceable(current: &Snapshot) -> Result<()> {
    let Some(previous) = &current.manifest().previous else { return Ok(()) };
    // Format 1 does not record the number, which without later writes is the difference.
    let left_out = match previous.next_seq == current.manifest().next_seq {
        true => previous.layout.live_docs().saturating_sub(current.docs()),
        false => previous.left_out,
    };
    if left_out == 0 || has_all_of(current, &open(current, previous)?)? {
        return Ok(());
    }
    let (name, documents) = (current.name(), if left_out == 1 { "document" } else { "documents" });
    Err(Error::argument(format!(
        "the last reindex left {left_out} {documents} out of {name:?}, and this one would delete the old layout, \
         which has the only copy"
    ))
    .with_hint(format!(
        "to give them up, run: shardwell reindex {name} --finalize\n\
         To go back, run: shardwell reindex {name} --rollback (with --to NAME, as an index of its own)"
    )))
}

/// Whether the documents that were left out have been written again, as corrected rejects are.
fn has_all_of(current: &Snapshot, old: &Snapshot) -> Result<bool> {
    for view in old.segments() {
        let mut documents = view.documents();
        for doc in view.live_in(view.all())? {
            let (id, routing) = documents.key(doc)?;
            let is_valid_key = current.definition().router().check_key(id, routing).is_ok();
            if !is_valid_key || current.locate(id, routing)?.is_none() {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn open(current: &Snapshot, previous: &Previous) -> Result<Snapshot> {
    let segments = previous.layout.open(current.dir(), &[])?;
    let manifest = Manifest::new(previous.layout.clone(), previous.next_seq);
    Ok(Snapshot::assemble(current.dir(), manifest, segments, None))
}

fn no_old_layout(current: &Snapshot) -> Error {
    Error::argument(format!("index {:?} has no old layout to go back to", current.name()))
        .with_hint("one is kept from a reindex in place until it is finalized")
}

/// Returns the old layout's size.
pub(crate) fn finalize(writer: &mut Writer) -> Result<u64> {
    writer.commit_unmerged()?;
    let Some(previous) = writer.forget_previous_layout() else { return Ok(0) };
    writer.commit_unmerged().map(|()| previous.layout.bytes())
}
