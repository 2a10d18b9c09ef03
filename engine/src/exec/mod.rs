//! Runs a query over segments: statistics, scorers and collectors.
//!
//! A [`Plan`] is a query with its terms looked up and weighted. For each segment it yields a scorer, which
//! works a window of documents at a time, so that nothing is dispatched per document.

mod aggregate;
mod collect;
mod explain;
mod formula;
mod hit;
mod nearest;
mod plan;
mod scorer;
mod script;
mod target;
mod threads;

pub(crate) use crate::deadline::Deadline;
pub(crate) use aggregate::{Aggregated, AggregationsJson, aggregate};
pub use aggregate::{
    AggregationResult, AggregationResults, Bucket, BucketKey, Buckets, ExtendedStats, GeoCentroid,
    MetricStats, MetricValue, Percentiles, SetSizes, Significance, Spread, TopDocument,
};
pub(crate) use collect::GroupLeaders;
pub(crate) use collect::{Candidate, ObjectRanking, PlannedKey, Position, SortedHits, count, top_by_score};
pub use explain::Explanation;
pub(crate) use hit::Hits;
pub use hit::{Hit, InnerPage, NestedPlace, Total};
pub(crate) use nearest::{Probe, VectorScan, nearest};
pub(crate) use plan::{NestedPlan, Plan, Planner, closest_terms};
pub(crate) use scorer::Work;
pub(crate) use script::SegmentScript;
pub(crate) use target::SegmentSearch;
