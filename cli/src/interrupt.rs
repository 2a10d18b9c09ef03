//! Ctrl-C. A process can have one handler, so a command chooses one of these two ways, once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;

use crate::output;

/// The status that shells give a command ended by Ctrl-C.
pub const STATUS: u8 = 130;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The first Ctrl-C asks the work to stop in order, and a second ends the process. `state` says what a stop at
/// any moment leaves.
pub fn ask_to_stop(state: &'static str) -> Result<()> {
    Ok(ctrlc::set_handler(move || {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            output::note(format_args!("interrupted: {state}"));
            std::process::exit(STATUS.into());
        }
    })?)
}

/// SIGTERM asks the work to stop in order too, for a command that runs as a service.
pub fn take_termination() -> Result<()> {
    signal_hook::flag::register(signal_hook::consts::SIGTERM, REQUESTED.clone())?;
    Ok(())
}

pub fn was_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// `None` for work that Ctrl-C has ended, after saying what `state` that leaves.
pub fn unless_stopped<T>(outcome: Result<T>, state: &str) -> Result<Option<T>> {
    if outcome.is_err() && was_requested() {
        output::note(format_args!("interrupted: {state}"));
        return Ok(None);
    }
    outcome.map(Some)
}

/// Ctrl-C ends the process, for work that may stop at any moment. `advice` says how to go on.
pub fn exit_at_once(advice: String) -> Result<()> {
    Ok(ctrlc::set_handler(move || {
        output::note(format_args!("interrupted. {advice}"));
        std::process::exit(STATUS.into());
    })?)
}
