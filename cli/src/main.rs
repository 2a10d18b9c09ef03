//! The `shardwell` command. It reads arguments and prints; the work is done by the libraries.

mod backend;
mod commands;
mod interrupt;
mod output;
mod watcher;

use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::run() {
        Ok(status) => status,
        Err(_) if output::pipe_closed() => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            ExitCode::from(if output::is_usage(&error) { 2 } else { 1 })
        }
    }
}
