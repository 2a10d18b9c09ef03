//! Documents to segments.
//!
//! The caller's thread parses documents, in order, so that it alone decides dynamic mapping. Workers take
//! them in batches and hand each value to its field's builder. A flush has the builders write their fields.

mod batch;
mod builder;
mod lift;
mod outputs;
mod pipeline;
mod workers;

pub(crate) use outputs::{Destination, Outputs};
pub(crate) use pipeline::{Flush, Pipeline};
pub(crate) use workers::WorkerLimit;
