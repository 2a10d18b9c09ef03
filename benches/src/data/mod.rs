//! The documents, and the queries drawn from them.

mod collection;
mod dataset;
pub mod events;
pub mod planes;
mod workload;

pub use collection::Collection;
pub use dataset::Dataset;
pub use workload::{Class, Workload};
