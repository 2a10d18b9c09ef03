//! Files as people have them, through `shardwell index`.

mod bulk;
mod bytes;
mod findings;
mod guesses;
mod json;
mod kinds;
mod logs;
mod quotes;
mod rejects;
mod round_trips;
mod tables;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod typed_files;
mod updates;
mod values;

use crate::support::{Run, Sandbox};

/// Loads one file into the index `things` of a new sandbox.
fn load(name: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> (Sandbox, Run) {
    let sandbox = Sandbox::new();
    sandbox.write(name, contents);
    let run = sandbox.run(&[&["index", "things", name], flags].concat());
    (sandbox, run)
}

/// Checks that a file loads whole as these documents.
#[track_caller]
fn loads_as(name: &str, contents: impl AsRef<[u8]>, flags: &[&str], expected: &[&str]) -> Run {
    let (sandbox, run) = load(name, contents, flags);
    let run = run.ok();
    assert_eq!(sandbox.sources("things"), expected, "{}", run.stderr);
    run
}

/// Checks that a file is refused whole, and leaves no index.
#[track_caller]
fn refused(name: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let (sandbox, run) = load(name, contents, flags);
    assert!(!sandbox.index_path("things").exists(), "{run:?}");
    run.exits(1)
}
