//! The documents, and the queries drawn from them.

mod collection;
mod dataset;
pub mod events;
pub mod planes;
mod tasks;
mod workload;

pub use collection::Collection;
pub use dataset::Dataset;
pub use tasks::{Group, Search};
pub use workload::{Class, Workload};
