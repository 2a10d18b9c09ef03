//! The `shardwell` command.

mod output;

mod input;

mod remote;

mod commands;

use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::run() {
        Ok(status) => status,
        Err(_) if output::pipe_closed() => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            let usage = error.downcast_ref().is_some_and(output::Failure::is_usage);
            ExitCode::from(if usage { 2 } else { 1 })
        }
    }
}
