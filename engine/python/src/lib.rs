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
        let print_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !shardwell_ingest::is_catching_panics() {
                print_panic(panic);
            }
        }));
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
