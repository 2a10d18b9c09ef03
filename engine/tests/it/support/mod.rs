//! What the tests of durability share: a simulated disk, and small indexes to put on it.

mod disk;
pub mod forge;
pub mod sample;
mod tree;

pub use disk::{Fault, SimDisk};
pub use tree::Loss;
