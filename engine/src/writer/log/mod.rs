//! The write-ahead log, from which a long-lived writer acknowledges writes before it commits them.
//!
//! It is a file in the index's directory, which exists only while there are such writes. The writes that come during
//! a commit go to a second one, so that the commit can delete the first. A record is a write with its id, version and
//! merged source already decided, so a replay decides nothing anew.

mod frame;
mod group;
mod record;

use std::time::Duration;

use self::frame::Salt;
pub(crate) use self::group::{Log, Ticket};
use super::{Change, Writer, WriterOptions};
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::Manifest;
use crate::storage::{Dir, Lock};

/// They take turns, so either may be the older.
pub(crate) const LOG_FILES: [&str; 2] = ["log", "log.2"];

/// Readers that find a log take turns, so that none mistakes another's replay for a live writer.
const REPLAY_LOCK: &str = "log.lock";
const REPLAY_WAIT: Duration = Duration::from_secs(30);

impl Writer {
    /// Commits what the last holder of the lock acknowledged and did not commit.
    pub(super) fn replay_log(&mut self) -> Result<()> {
        let files = read_files(&self.dir)?;
        if files.is_empty() {
            return Ok(());
        }
        let (dir, committed) = (self.dir.clone(), self.committed.clone());
        each_uncommitted(&dir, &files, &committed, |change| self.replay(change))?;
        self.commit_unmerged()?;
        // If there was nothing to replay, the commit that had it all may be renamed and not yet synced.
        dir.sync()?;
        files.iter().try_for_each(|(name, _)| dir.remove(name).map(drop))
    }
}

/// For a reader: replays a log that no writer is behind. Returns whether one is left that it could not.
pub(crate) fn recover(dir: &Dir) -> Result<bool> {
    const HOLDER: &str = "a replay of the log";
    if !LOG_FILES.iter().any(|name| dir.has(name)) {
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
    /// Beside a live writer, one file may be read before its last writes and the other after its first.
    const ATTEMPTS: usize = 4;
    let attempt = || {
        // The log is read first: beside a live writer, a later one might not join on to the commit.
        let (files, mut has_any) = (read_files(dir)?, false);
        if !files.is_empty() {
            each_uncommitted(dir, &files, &Manifest::read(dir)?, |_| {
                has_any = true;
                Ok(())
            })?;
        }
        Ok(has_any)
    };
    (1..ATTEMPTS).fold(attempt(), |outcome, _| outcome.or_else(|_| attempt()))
}

/// A name and its content.
type LogFile = (&'static str, Vec<u8>);

fn read_files(dir: &Dir) -> Result<Vec<LogFile>> {
    let read = |name| Ok(dir.read(name)?.map(|content| (name, content)));
    LOG_FILES.into_iter().map(read).filter_map(Result::transpose).collect()
}

fn each_uncommitted(
    dir: &Dir,
    files: &[LogFile],
    committed: &Manifest,
    mut take: impl FnMut(&Change) -> Result<()>,
) -> Result<()> {
    let damaged = |name: &str, problem: String| {
        Error::corrupt(&dir.file(name), problem)
            .with_hint("to go on from the last commit, without the writes in the log, move the file away")
    };
    let mut framed = Vec::new();
    for (name, content) in files {
        let mismatch =
            |offset| damaged(name, format!("the writes at byte {offset} do not match their checksum"));
        framed.push((name, frame::read(content, Salt::new(&committed.uuid)).map_err(mismatch)?));
    }
    framed.sort_by_key(|(_, frames)| {
        frames.first().and_then(|records| record::read(&mut &**records)).map(|first| first.seq)
    });

    let mut next_seq = committed.next_seq;
    for (name, frames) in framed {
        for mut records in frames {
            while !records.is_empty() {
                let change =
                    record::read(&mut records).ok_or_else(|| damaged(name, "a write is cut short".into()))?;
                if change.seq > next_seq {
                    return Err(damaged(
                        name,
                        format!("it has write {} and lacks write {next_seq}", change.seq),
                    ));
                }
                if change.seq == next_seq {
                    take(&change)?;
                    next_seq = next_seq.next();
                }
            }
        }
    }
    Ok(())
}
