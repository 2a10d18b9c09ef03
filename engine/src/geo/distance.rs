//! Lengths, their units, and how far points lie from an origin.

use super::point::{GeoPoint, join, split};
use crate::error::{Error, Result};
use crate::json::{self, brief};

/// The Earth's mean radius in meters, as Lucene has it.
pub(super) const RADIUS: f64 = 6_371_008.771_4;

const UNITS: [(&[&str], f64); 9] = [
    (&["m", "meters"], 1.0),
    (&["km", "kilometers"], 1_000.0),
    (&["cm", "centimeters"], 0.01),
    (&["mm", "millimeters"], 0.001),
    (&["mi", "miles"], 1_609.344),
    (&["yd", "yards"], 0.914_4),
    (&["ft", "feet"], 0.304_8),
    (&["in", "inch"], 0.025_4),
    (&["nmi", "NM", "nauticalmiles"], 1_852.0),
];

pub(crate) fn unit_in_meters(name: &str) -> Result<f64> {
    UNITS.iter().find(|(names, _)| names.contains(&name)).map(|&(_, meters)| meters).ok_or_else(|| {
        json::unknown("unit", &brief(&name), &[], &[]).with_hint("use m, km, cm, mm, mi, yd, ft, in or nmi")
    })
}

/// Reads a length such as `12km`. A bare number counts in a unit of this many meters.
pub(crate) fn meters_in(length: &str, default_unit: f64) -> Result<f64> {
    let length = length.trim();
    let (number, unit) = length.split_at(length.trim_end_matches(char::is_alphabetic).len());
    let not_a_length =
        || Error::argument(format!("{:?} is not a distance, such as \"12km\"", brief(&length)));
    let number: f64 = number.trim_end().parse().map_err(|_| not_a_length())?;
    let meters = number * if unit.is_empty() { default_unit } else { unit_in_meters(unit)? };
    Some(meters).filter(|meters| meters.is_finite()).ok_or_else(not_a_length)
}

/// How a distance is measured: a request's `distance_type`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Method {
    /// Along a great circle.
    #[default]
    Arc,
    /// On a flat map, which is wrong over long distances and across the date line.
    Plane,
}

/// Measures from one origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruler {
    pub(super) origin: GeoPoint,
    pub(super) cos_lat: f64,
    method: Method,
    /// In meters.
    unit: f64,
}

impl Ruler {
    pub fn new(origin: GeoPoint, method: Method, unit: f64) -> Self {
        Self { origin, cos_lat: origin.lat.to_radians().cos(), method, unit }
    }

    #[inline]
    pub fn distance_to(&self, key: u64) -> f64 {
        let point = GeoPoint::of_key(key);
        let angle = match self.method {
            Method::Arc => 2.0 * self.haversine_to(point).sqrt().min(1.0).asin(),
            Method::Plane => {
                let narrowing = point.lat.midpoint(self.origin.lat).to_radians().cos();
                ((point.lon - self.origin.lon) * narrowing).hypot(point.lat - self.origin.lat).to_radians()
            }
        };
        angle * RADIUS / self.unit
    }

    /// No point within this distance has a key outside the two.
    pub fn keys_within(&self, distance: f64) -> (u64, u64) {
        let degrees = (distance * self.unit / RADIUS).to_degrees();
        let step = |lat: f64| split(GeoPoint::new(lat, 0.0).key()).0;
        let (south, north) = (step(self.origin.lat - degrees), step(self.origin.lat + degrees));
        // Rounding errs most at the far side of the Earth, by some steps.
        (join(south.saturating_sub(64), 0), join(north.saturating_add(64), u32::MAX))
    }

    /// The haversine of the angle to a point. It grows with the distance, and is cheaper.
    #[inline]
    pub(super) fn haversine_to(&self, point: GeoPoint) -> f64 {
        let narrowing = self.cos_lat * point.lat.to_radians().cos();
        haversine(point.lat - self.origin.lat) + narrowing * haversine(point.lon - self.origin.lon)
    }
}

#[inline]
pub(super) fn haversine(degrees: f64) -> f64 {
    (degrees.to_radians() / 2.0).sin().powi(2)
}
