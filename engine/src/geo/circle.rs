//! The points within a distance of a centre.
//!
//! Trigonometry costs far more than reading a point. So the circle is cut into bands of latitude, and each band
//! knows how far from the centre's longitude a point is surely inside, and from where on surely outside. Only the
//! thin rim between the two is measured.

use super::area::KeyBox;
use super::distance::{Method, RADIUS, Ruler, haversine};
use super::point::{GeoPoint, LON_STEP, join, split};
use crate::error::{Error, Result};

/// At most this many. The rim is then a few hundredths of the circle, and the bands take microseconds to make.
const BANDS: u32 = 128;
/// Added to haversines, and to steps, so that no rounding moves a point out of the rim.
const HAVERSINE_SLACK: f64 = 1e-9;
const STEP_SLACK: u32 = 4;

#[derive(Clone, Debug)]
pub(crate) struct Circle {
    ruler: Ruler,
    /// The haversine of the radius.
    limit: f64,
    centre_lon: u32,
    pub(super) around: KeyBox,
    /// A band has two to the power of this many steps.
    band_bits: u32,
    bands: Vec<Band>,
}

/// Steps of longitude from the centre.
#[derive(Clone, Copy, Debug)]
struct Band {
    inside_below: u32,
    outside_above: u32,
}

impl Circle {
    pub fn new(centre: GeoPoint, meters: f64) -> Result<Self> {
        if !(meters > 0.0 && meters.is_finite()) {
            return Err(Error::argument(format!("the distance must be above zero, not {meters}")));
        }
        let ruler = Ruler::new(centre.checked()?, Method::Arc, 1.0);
        let degrees = (meters / RADIUS).to_degrees();
        let limit = if degrees < 180.0 { haversine(degrees) } else { f64::INFINITY };
        let (least, greatest) = ruler.keys_within(meters);
        let (south, north) = (split(least).0, split(greatest).0);
        let band_bits = ((north - south) / BANDS + 1).next_power_of_two().ilog2();
        let bands: Vec<Band> = (south..=north)
            .step_by(1 << band_bits)
            .map(|first| Band::new(&ruler, limit, first, first.saturating_add(1 << band_bits)))
            .collect();
        let centre_lon = split(centre.key()).1;
        let reach = bands.iter().map(|band| band.outside_above).max().unwrap_or(0);
        let around =
            KeyBox { south, north, west: centre_lon.wrapping_sub(reach), width: reach.saturating_mul(2) };
        Ok(Self { ruler, limit, centre_lon, around, band_bits, bands })
    }

    pub(super) fn centre(&self) -> GeoPoint {
        self.ruler.origin
    }

    #[inline]
    pub(super) fn holds(&self, point: GeoPoint) -> bool {
        self.ruler.haversine_to(point) <= self.limit
    }

    #[inline(always)]
    pub(super) fn holds_key(&self, key: u64) -> bool {
        let (lat, lon) = split(key);
        let band = lat.checked_sub(self.around.south).map(|above| (above >> self.band_bits) as usize);
        let Some(band) = band.and_then(|band| self.bands.get(band)) else { return false };
        let aside = lon.wrapping_sub(self.centre_lon).cast_signed().unsigned_abs();
        aside < band.inside_below || (aside <= band.outside_above && self.holds(GeoPoint::of_key(key)))
    }
}

impl Band {
    /// Solves the haversine formula for the longitude, with each other term at its worst in the band.
    fn new(ruler: &Ruler, limit: f64, south: u32, north: u32) -> Self {
        let [south, north] = [south, north].map(|step| GeoPoint::of_key(join(step, 0)).lat);
        let nearest_and_furthest =
            |lat: f64| ((lat.clamp(south, north) - lat).abs(), (lat - south).abs().max((lat - north).abs()));
        let (near_centre, far_from_centre) = nearest_and_furthest(ruler.origin.lat);
        let (near_equator, far_from_equator) = nearest_and_furthest(0.0);
        let reach = |limit: f64, from_centre: f64, from_equator: f64| {
            let share = (limit - haversine(from_centre)) / (ruler.cos_lat * from_equator.to_radians().cos());
            ((2.0 * share.clamp(0.0, 1.0).sqrt().asin()).to_degrees() / LON_STEP) as u32
        };
        Self {
            inside_below: reach(limit * (1.0 - HAVERSINE_SLACK), far_from_centre, near_equator)
                .saturating_sub(STEP_SLACK),
            outside_above: reach(limit * (1.0 + HAVERSINE_SLACK), near_centre, far_from_equator) + STEP_SLACK,
        }
    }
}
