//! Places on the Earth: their spellings, the grid that they are stored on, and their geometry.
//!
//! As in Lucene, latitude and longitude are each cut into 2³² steps of less than a centimetre. Distances are
//! measured on a sphere, and the edges of shapes are straight in degrees. Nothing here knows of mappings or
//! segments, so documents, queries, sorts and aggregations all read and measure alike.

mod area;
mod cells;
mod circle;
mod distance;
mod point;
mod shape;
mod spelling;
mod wkt;

pub use self::point::{GeoBounds, GeoPoint};
pub use self::shape::ShapeRelation;
pub(crate) use self::{
    area::{Area, KeyBox},
    cells::Grid,
    circle::Circle,
    distance::{Method, Ruler, meters_in, unit_in_meters},
    point::{Centroid, Extent},
    shape::{Rules, Shape, ShapeSearch, Wanted},
    spelling::{Json, for_each_point, read_bounds, read_point},
};
