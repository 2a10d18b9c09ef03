//! Tests of the library through its public API.

mod backup;
mod crashes;
mod damage;
mod reindex;
mod routing;
mod stats;
mod support;
mod writes;
