//! Locks between processes, which the operating system releases when their holder dies.

use std::time::{Duration, Instant};

use super::dir::Dir;
use super::disk::DiskLock;
use crate::error::{Error, ErrorKind, Result};

/// Short, so that a waiter gets in between the commands of a busy script.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) struct Lock {
    _held: DiskLock,
}

impl Lock {
    /// Waits up to `patience` for the lock, then says who has it. `holder` is what others will be told.
    pub fn take(dir: &Dir, name: &str, holder: &str, patience: Duration) -> Result<Self> {
        let (path, started) = (dir.file(name), Instant::now());
        let holder = format!("{holder} (process {})", std::process::id());
        loop {
            match dir.disk().try_lock(&path, &holder).map_err(|cause| Error::io("lock", &path, cause))? {
                Some(held) => return Ok(Self { _held: held }),
                None if started.elapsed() < patience => std::thread::sleep(POLL_INTERVAL),
                None => break,
            }
        }
        let other = dir.read(name).ok().flatten().filter(|other| !other.is_empty());
        let other = other.as_deref().map_or("another process".into(), String::from_utf8_lossy);
        Err(Error::new(ErrorKind::Locked, format!("{} is held by {other}", dir.path().display()))
            .held_by(&other)
            .with_hint("try again when it has finished; searches need no lock"))
    }
}
