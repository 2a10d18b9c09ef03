//! The command line. Under an interpreter, the process's own arguments begin with the interpreter's.

use std::ffi::OsString;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};

static ARGUMENTS: OnceLock<Vec<OsString>> = OnceLock::new();

pub fn set(arguments: Vec<OsString>) -> Result<()> {
    ARGUMENTS.set(arguments).map_err(|_| anyhow!("a process can run only one command"))
}

/// From the program's name on.
pub fn all() -> &'static [OsString] {
    ARGUMENTS.get().map_or(&[], Vec::as_slice)
}
