//! `shardwell._native`, which the Python package in `../shardwell` wraps.
//!
//! That layer has the signatures and the documentation. It passes options as dicts, which are read here through
//! JSON. Python's objects are touched only before and after a call's work, which runs without the interpreter's lock.

mod call;
mod catalog;
mod decode;
mod directory;
mod encode;
mod error;
mod export;
mod load;
mod question;
mod reader;
mod reindex;
mod writer;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::process::ExitCode;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        catalog::Catalog,
        export::Export,
        reader::{Reader, Reply},
        writer::Writer,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        shardwell_ingest::silence_caught_panics();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }

    /// Runs the `shardwell` command, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = py.detach(|| shardwell_cli::main(arguments));
        // As at the end of a Rust program, where too there is nobody left to tell of a failure.
        let _ = std::io::stdout().flush();
        (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
    }
}
