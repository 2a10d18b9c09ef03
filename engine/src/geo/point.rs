//! A point, its key, and summaries of many keys.
//!
//! A key has the latitude's step in its upper half and the longitude's in the lower, each counted from the south
//! or the west. So keys sort by latitude, and a block's least and greatest key bound its latitudes.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The steps from pole to pole, and once around the equator.
pub(super) const STEPS: f64 = (1u64 << 32) as f64;
pub(super) const LAT_STEP: f64 = 180.0 / STEPS;
pub(super) const LON_STEP: f64 = 360.0 / STEPS;

/// A place on the Earth, in degrees. It serializes as a value of a `geo_point` field.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeoPoint {
    /// From -90 in the south to 90 in the north.
    pub lat: f64,
    /// From -180 in the west to 180 in the east.
    pub lon: f64,
}

/// A box. It crosses the date line if its left side has the greater longitude.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct GeoBounds {
    /// Its north-western corner.
    pub top_left: GeoPoint,
    /// Its south-eastern corner.
    pub bottom_right: GeoPoint,
}

impl GeoPoint {
    /// The point at this latitude and longitude.
    pub const fn new(lat: f64, lon: f64) -> Self {
        Self { lat, lon }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        if !(-90.0..=90.0).contains(&self.lat) {
            return Err(Error::argument(format!("the latitude {:?} is not from -90 to 90", self.lat)));
        }
        if !(-180.0..=180.0).contains(&self.lon) {
            return Err(Error::argument(format!("the longitude {:?} is not from -180 to 180", self.lon)));
        }
        Ok(self)
    }

    /// The same place within the ranges. A latitude past a pole comes down on the other side.
    pub(crate) fn wrapped(self) -> Self {
        let lat = wrap_angle(self.lat);
        match lat.abs() > 90.0 {
            true => Self::new(180f64.copysign(lat) - lat, wrap_angle(self.lon + 180.0)),
            false => Self::new(lat, wrap_angle(self.lon)),
        }
    }

    /// Rounds to the south and the west.
    #[inline]
    pub(crate) fn key(self) -> u64 {
        join(from_middle((self.lat / LAT_STEP).floor()), from_middle((self.lon / LON_STEP).floor()))
    }

    #[inline]
    pub(crate) fn of_key(key: u64) -> Self {
        let (lat, lon) = split(key);
        Self::at_steps(lat.into(), lon.into())
    }

    #[inline]
    pub(super) fn at_steps(lat: f64, lon: f64) -> Self {
        Self::new((lat - STEPS / 2.0) * LAT_STEP, (lon - STEPS / 2.0) * LON_STEP)
    }
}

impl GeoBounds {
    pub(crate) fn of_sides(top: f64, left: f64, bottom: f64, right: f64) -> Self {
        Self { top_left: GeoPoint::new(top, left), bottom_right: GeoPoint::new(bottom, right) }
    }

    pub(crate) fn checked(self) -> Result<Self> {
        let (top, bottom) = (self.top_left.checked()?.lat, self.bottom_right.checked()?.lat);
        if top < bottom {
            return Err(Error::argument(format!("the box's top, {top}, is below its bottom, {bottom}")));
        }
        Ok(self)
    }

    /// Ends at the poles, and goes at most once around.
    pub(crate) fn wrapped(self) -> Self {
        let (left, right) = match (self.top_left.lon, self.bottom_right.lon) {
            (left, right) if right - left >= 360.0 => (-180.0, 180.0),
            (left, right) => (wrap_angle(left), wrap_angle(right)),
        };
        let [top, bottom] = [self.top_left.lat, self.bottom_right.lat].map(|lat| lat.clamp(-90.0, 90.0));
        Self::of_sides(top, left, bottom, right)
    }
}

fn wrap_angle(degrees: f64) -> f64 {
    if (-180.0..=180.0).contains(&degrees) { degrees } else { 180.0 - (180.0 - degrees).rem_euclid(360.0) }
}

/// The step that lies this many from the equator or from Greenwich. Past either end, the last one.
#[inline]
pub(super) fn from_middle(steps: f64) -> u32 {
    (steps + STEPS / 2.0) as u32
}

#[inline(always)]
pub(super) fn join(lat: u32, lon: u32) -> u64 {
    u64::from(lat) << 32 | u64::from(lon)
}

#[inline(always)]
pub(super) fn split(key: u64) -> (u32, u32) {
    ((key >> 32) as u32, key as u32)
}

/// The mean of some points. It sums their steps as integers, so their order cannot change it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Centroid {
    pub count: u64,
    lats: u128,
    lons: u128,
}

impl Centroid {
    #[inline]
    pub fn add(&mut self, key: u64) {
        let (lat, lon) = split(key);
        self.count += 1;
        self.lats += u128::from(lat);
        self.lons += u128::from(lon);
    }

    pub fn absorb(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            lats: self.lats + other.lats,
            lons: self.lons + other.lons,
        };
    }

    pub fn location(&self) -> Option<GeoPoint> {
        let mean = |sum: u128| sum as f64 / self.count as f64;
        (self.count > 0).then(|| GeoPoint::at_steps(mean(self.lats), mean(self.lons)))
    }
}

#[inline]
fn widen(span: &mut Option<(u32, u32)>, step: u32) {
    *span = Some(span.map_or((step, step), |(least, most)| (least.min(step), most.max(step))));
}

/// How far some points reach, as the least and the greatest step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    lats: Option<(u32, u32)>,
    /// In the western hemisphere, and in the eastern.
    lons: [Option<(u32, u32)>; 2],
}

impl Extent {
    #[inline]
    pub fn add(&mut self, key: u64) {
        let (lat, lon) = split(key);
        widen(&mut self.lats, lat);
        widen(&mut self.lons[(lon >> 31) as usize], lon);
    }

    pub fn absorb(&mut self, other: Self) {
        let ([west, east], [more_west, more_east]) = (&mut self.lons, other.lons);
        for (span, more) in [(&mut self.lats, other.lats), (west, more_west), (east, more_east)] {
            more.into_iter().flat_map(<[u32; 2]>::from).for_each(|step| widen(span, step));
        }
    }

    /// With `may_wrap`, the box crosses the date line if that makes it narrower.
    pub fn bounds(&self, may_wrap: bool) -> Option<GeoBounds> {
        let (south, north) = self.lats?;
        let (left, right) = match self.lons {
            [Some(west), Some(east)] if may_wrap && west.1.wrapping_sub(east.0) < east.1 - west.0 => {
                (east.0, west.1)
            }
            [Some(west), Some(east)] => (west.0, east.1),
            [west, east] => west.or(east)?,
        };
        Some(GeoBounds {
            top_left: GeoPoint::of_key(join(north, left)),
            bottom_right: GeoPoint::of_key(join(south, right)),
        })
    }
}
