//! The `shardwell` command as a program of its own.

fn main() -> std::process::ExitCode {
    shardwell_cli::main(std::env::args_os().collect())
}
