//! What the comparison's harness and its worker processes share.

pub mod adapter;
pub mod lines;
pub mod protocol;
pub mod requests;
pub mod schema;
pub mod words;
