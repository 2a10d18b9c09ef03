//! What the tests of durability share: a simulated disk, and small indexes to put on it.

#![allow(dead_code, unused_imports)]

mod disk;
mod tree;

pub use disk::{Fault, SimDisk};
pub use tree::Loss;
