//! Tests of the library through its public API.

mod aggregations;
mod analysis;
mod backup;
mod crashes;
mod damage;
mod doubts;
mod fetch;
mod format;
mod languages;
mod layering;
mod limits;
mod log;
mod mappings;
mod model;
mod naive;
mod paging;
mod queries;
mod reindex;
mod routing;
mod stats;
mod support;
mod writes;
