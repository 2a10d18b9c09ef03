//! The `shardwell` command. It reads arguments and prints; the work is done by the libraries.
//!
//! It is a library only so that the Python package can hold the command too.

mod arguments;
mod backend;
mod commands;
mod interrupt;
mod output;
mod watcher;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs a command line, which begins with the program's name. It takes over the process: its streams, its signals,
/// and at times its exit.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    if let Err(error) = arguments::set(arguments) {
        output::report(&error);
        return ExitCode::FAILURE;
    }
    shardwell_ingest::silence_caught_panics();
    match commands::run() {
        Ok(status) => status,
        Err(_) if output::pipe_closed() => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            ExitCode::from(if output::is_usage(&error) { 2 } else { 1 })
        }
    }
}
