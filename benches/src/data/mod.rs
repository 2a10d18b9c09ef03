//! The documents, and the queries drawn from them.

mod dataset;
mod workload;

pub use dataset::Dataset;
pub use workload::{Class, Workload};
