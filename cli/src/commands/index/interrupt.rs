//! Ctrl-C during a load. The first asks it to stop in order; a second ends the process, which is safe too.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::output;

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// `state` says what a stop at any moment leaves.
pub fn listen(state: &'static str) -> Result<()> {
    Ok(ctrlc::set_handler(move || {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            output::note(format_args!("interrupted: {state}"));
            std::process::exit(crate::commands::INTERRUPTED.into());
        }
    })?)
}

pub fn was_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub fn check() -> io::Result<()> {
    // Not `ErrorKind::Interrupted`, which readers answer by trying again.
    if was_requested() { Err(io::Error::other("interrupted")) } else { Ok(()) }
}
