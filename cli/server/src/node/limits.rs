//! Elasticsearch's limits on scrolls and on points in time, each of which keeps old files on the disk.

use std::time::Duration;

use crate::error::{Error, Result};

/// Of each kind.
const MAX_OPEN: usize = 500;
pub const MAX_KEEP_ALIVE: Duration = Duration::from_hours(24);

/// Refuses another one where this many are open.
pub fn check_room(open: usize) -> Result<()> {
    if open < MAX_OPEN {
        return Ok(());
    }
    Err(Error::overloaded(format_args!(
        "the limit of {MAX_OPEN} open contexts of this kind is reached; close some, or wait for them to expire"
    )))
}

pub fn check_keep_alive(keep_alive: Duration) -> Result<()> {
    if keep_alive > MAX_KEEP_ALIVE {
        return Err(Error::argument("the time to keep a context alive is longer than the limit of 24h"));
    }
    Ok(())
}
