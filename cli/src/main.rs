//! The `shardwell` command. It reads arguments and prints; the work is done by the libraries.

mod backend;
mod commands;
mod interrupt;
mod output;
mod watcher;

use std::process::ExitCode;

fn main() -> ExitCode {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !shardwell_ingest::is_catching_panics() {
            print_panic(panic);
        }
    }));
    match commands::run() {
        Ok(status) => status,
        Err(_) if output::pipe_closed() => ExitCode::SUCCESS,
        Err(error) => {
            output::report(&error);
            ExitCode::from(if output::is_usage(&error) { 2 } else { 1 })
        }
    }
}
