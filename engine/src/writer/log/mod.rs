//! The write-ahead log, from which a long-lived writer acknowledges writes before it commits them.
//!
//! It is one file in the index's directory, which exists only while there are such writes. A record is a
//! write with its id, version and merged source already decided, so a replay decides nothing anew.

mod frame;
mod group;
mod record;

use std::time::Duration;

use self::frame::Salt;
pub(crate) use self::group::Log;
use super::{Change, Writer, WriterOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::Manifest;
use crate::storage::{Dir, Lock};

pub(crate) const LOG: &str = "log";

/// Readers that find a log take turns, so that none mistakes another's replay for a live writer.
const REPLAY_LOCK: &str = "log.lock";
const REPLAY_WAIT: Duration = Duration::from_secs(30);

impl Writer {
    /// Commits what the last holder of the lock acknowledged and did not commit.
    pub(super) fn replay_log(&mut self) -> Result<()> {
        let Some(file) = self.dir.read(LOG)? else { return Ok(()) };
        let (dir, committed) = (self.dir.clone(), self.committed.clone());
        each_uncommitted(&dir, &file, &committed, |change| self.replay(change))?;
        self.commit_unmerged()?;
        // If there was nothing to replay, the commit that had it all may be renamed and not yet synced.
        dir.sync()?;
        dir.remove(LOG).map(drop)
    }
}

/// For a reader: replays a log that no writer is behind. Returns whether one is left that it could not.
pub(crate) fn recover(dir: &Dir) -> Result<bool> {
    const HOLDER: &str = "a replay of the log";
    if !dir.has(LOG) {
        return Ok(false);
    }
    let turn = Lock::take(dir, REPLAY_LOCK, HOLDER, REPLAY_WAIT);
    if turn.as_ref().is_err_and(|error| error.kind() == ErrorKind::Locked) {
        return has_uncommitted(dir);
    }
    match Writer::open(dir, &WriterOptions::default().holder(HOLDER).lock_wait(Duration::ZERO), &[]) {
        Err(error) if error.kind() != ErrorKind::Locked => has_uncommitted(dir),
        _ => Ok(false),
    }
}

/// Whether the log has writes that the last commit lacks. A damaged log is an error.
pub(crate) fn has_uncommitted(dir: &Dir) -> Result<bool> {
    // The log is read first: beside a live writer, a later one might not join on to the commit.
    let (Some(file), mut has_any) = (dir.read(LOG)?, false) else { return Ok(false) };
    each_uncommitted(dir, &file, &Manifest::read(dir)?, |_| {
        has_any = true;
        Ok(())
    })?;
    Ok(has_any)
}

fn each_uncommitted(
    dir: &Dir,
    file: &[u8],
    committed: &Manifest,
    mut take: impl FnMut(&Change) -> Result<()>,
) -> Result<()> {
    let damaged = |problem: String| {
        Error::corrupt(&dir.file(LOG), problem)
            .with_hint("to go on from the last commit, without the writes in the log, move the file away")
    };
    let frames = frame::read(file, Salt::new(&committed.uuid))
        .map_err(|offset| damaged(format!("the writes at byte {offset} do not match their checksum")))?;
    let mut next_seq = committed.next_seq;
    for mut records in frames {
        while !records.is_empty() {
            let change = record::read(&mut records).ok_or_else(|| damaged("a write is cut short".into()))?;
            if change.seq > next_seq {
                return Err(damaged(format!("it has write {} and lacks write {next_seq}", change.seq)));
            }
            if change.seq == next_seq {
                take(&change)?;
                next_seq = next_seq.next();
            }
        }
    }
    Ok(())
}
