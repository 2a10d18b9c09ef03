//! Tests of the library through its public API.

mod aggregations;
mod analysis;
mod backup;
mod bulk;
mod catalog;
mod crashes;
mod damage;
mod doubts;
mod fetch;
mod format;
mod layering;
mod limits;
mod log;
mod mappings;
mod model;
mod naive;
mod paging;
mod points_in_time;
mod queries;
mod reindex;
mod routing;
mod stats;
mod support;
mod writes;
