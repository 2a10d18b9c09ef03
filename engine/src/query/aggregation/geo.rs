//! The aggregations of points.
//!
//! Those with buckets need no machinery of their own. A [`Projection`] turns each point into a number, its distance
//! or its cell, and the rest is a `range` or a `terms` aggregation of those numbers.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::ranges::RangesRequest;
use super::source::{SourceRequest, Wanted};
use super::{AggregationKind, Terms, ValueSource};
use crate::codec::number::{NumberKind, from_float};
use crate::error::{Error, Result};
use crate::geo::{self, Grid, KeyBox, Ruler};
use crate::json::{Object, brief};
use crate::mapping::Definition;
use crate::query::geo::{read_method, read_unit};

const DEFAULT_CELLS: usize = 10_000;

#[derive(Clone, Debug)]
pub(in crate::query) struct GeoRequest {
    pub(super) source: SourceRequest,
    kind: GeoKind,
}

#[derive(Clone, Debug)]
enum GeoKind {
    Metric(GeoMetric),
    Rings(Ruler, RangesRequest),
    Cells(Projection, usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GeoMetric {
    Bounds { may_wrap: bool },
    Centroid,
}

/// What an aggregation sees in place of a point's key.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Projection {
    Distance(Ruler),
    /// Points outside the box have no cell.
    Cell(Grid, Option<KeyBox>),
}

impl GeoRequest {
    pub(super) fn read(type_name: &str, options: &mut Object) -> Result<Self> {
        let source = SourceRequest::of_points(options)?;
        let kind = match type_name {
            "geo_bounds" => GeoKind::Metric(GeoMetric::Bounds {
                may_wrap: options.boolean("wrap_longitude")?.unwrap_or(true),
            }),
            "geo_centroid" => GeoKind::Metric(GeoMetric::Centroid),
            "geo_distance" => {
                let origin = geo::read_point(options.required("origin")?, true)?.checked()?;
                let ruler = Ruler::new(origin, read_method(options)?, read_unit(options)?);
                GeoKind::Rings(ruler, RangesRequest::read_on(source.clone(), options, false)?)
            }
            _ => {
                // It trades exactness for speed, and every answer here is exact.
                options.positive("shard_size")?;
                GeoKind::Cells(
                    read_cells(type_name, options)?,
                    options.positive("size")?.unwrap_or(DEFAULT_CELLS),
                )
            }
        };
        Ok(Self { source, kind })
    }

    pub(super) fn is_metric(&self) -> bool {
        matches!(self.kind, GeoKind::Metric(_))
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<AggregationKind> {
        let points = self.source.resolve(indexes, Wanted::Points, now)?;
        Ok(match self.kind {
            GeoKind::Metric(metric) => AggregationKind::GeoMetric(metric, points),
            GeoKind::Rings(ruler, ref rings) => {
                let distances = points.projected(Projection::Distance(ruler), NumberKind::Float);
                AggregationKind::Ranges(rings.resolve_on(distances, now)?)
            }
            GeoKind::Cells(cells, size) => {
                let cells = points.projected(cells, NumberKind::Unsigned);
                AggregationKind::Terms(Terms::of_cells(cells, size))
            }
        })
    }
}

pub(super) fn read_cells(type_name: &str, options: &mut Object) -> Result<Projection> {
    let within = options.get("bounds").map(|bounds| geo::read_bounds("bounds", bounds)?.checked());
    Ok(Projection::Cell(
        read_grid(type_name, options.get("precision"))?,
        within.transpose()?.map(KeyBox::new),
    ))
}

fn read_grid(type_name: &str, precision: Option<&Value>) -> Result<Grid> {
    let is_geohash = type_name == "geohash_grid";
    let Some(precision) = precision else {
        return Ok(if is_geohash { Grid::Geohash(5) } else { Grid::Tiles(7) });
    };
    let level = match precision {
        Value::String(length) if is_geohash && length.ends_with(char::is_alphabetic) => {
            Some(geo::meters_in(length, 1.0)?).filter(|&meters| meters > 0.0).map(Grid::digits_for)
        }
        Value::String(level) => level.parse().ok(),
        level => level.as_u64().and_then(|level| level.try_into().ok()),
    };
    match (level, is_geohash) {
        (Some(digits @ 1..=Grid::MAX_DIGITS), true) => Ok(Grid::Geohash(digits)),
        (Some(zoom @ 0..=Grid::MAX_ZOOM), false) => Ok(Grid::Tiles(zoom)),
        _ => {
            let expected = if is_geohash { "1 to 12 digits" } else { "a zoom level of 0 to 29" };
            Err(Error::argument(format!("\"precision\" must come to {expected}, not {}", brief(precision))))
        }
    }
}

impl Projection {
    #[inline]
    pub fn apply(&self, point: u64) -> Option<u64> {
        match self {
            Self::Distance(ruler) => Some(from_float(ruler.distance_to(point))),
            Self::Cell(grid, within) => {
                within.is_none_or(|keys| keys.holds(point)).then(|| grid.cell_of(point))
            }
        }
    }

    /// No result is outside these.
    pub fn bounds(&self) -> RangeInclusive<u64> {
        match self {
            Self::Distance(_) => 0..=u64::MAX,
            Self::Cell(grid, _) => 0..=grid.last_cell(),
        }
    }

    /// That of the aggregation which has it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Distance(_) => "geo_distance",
            Self::Cell(Grid::Geohash(_), _) => "geohash_grid",
            Self::Cell(Grid::Tiles(_), _) => "geotile_grid",
        }
    }
}

impl ValueSource {
    pub(super) fn projected(mut self, projection: Projection, kind: NumberKind) -> Self {
        (self.projection, self.kind) = (Some(projection), Some(kind));
        self
    }

    /// The grid whose cells its keys are.
    pub fn grid(&self) -> Option<Grid> {
        if let Some(Projection::Cell(grid, _)) = self.projection { Some(grid) } else { None }
    }
}
