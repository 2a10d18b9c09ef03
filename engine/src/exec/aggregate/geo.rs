//! The metrics of points: `geo_bounds` and `geo_centroid`.

use super::members::Members;
use super::pass::{Share, pass_by_bucket};
use super::results::{AggregationResult, GeoCentroid};
use super::values::Values;
use crate::error::Result;
use crate::geo::{Centroid, Extent};
use crate::query::aggregation::{GeoMetric, ValueSource};

/// One result for each bucket.
pub(super) fn measure(
    metric: GeoMetric,
    source: &ValueSource,
    members: &dyn Members,
) -> Result<Vec<AggregationResult>> {
    Ok(match metric {
        GeoMetric::Bounds { may_wrap } => {
            let extents = summarize(source, members, Extent::add, Extent::absorb)?;
            extents.iter().map(|extent| AggregationResult::GeoBounds(extent.bounds(may_wrap))).collect()
        }
        GeoMetric::Centroid => {
            let result = |sums: &Centroid| GeoCentroid { location: sums.location(), count: sums.count };
            summarize(source, members, Centroid::add, Centroid::absorb)?
                .iter()
                .map(result)
                .map(AggregationResult::GeoCentroid)
                .collect()
        }
    })
}

fn summarize<Summary: Clone + Default + Send>(
    source: &ValueSource,
    members: &dyn Members,
    add: impl Fn(&mut Summary, u64) + Sync,
    absorb: fn(&mut Summary, Summary),
) -> Result<Vec<Summary>> {
    let read = |summaries: &mut Vec<Summary>, share: Share| {
        Values::open(source, members, share.segment)?.visit(share, |_, buckets, keys| {
            buckets.iter().zip(keys).for_each(|(&bucket, &key)| add(&mut summaries[bucket as usize], key));
        })
    };
    pass_by_bucket(members, read, absorb)
}
