//! Where a query looks for points. Each area has a box around it, which is tested first, on the keys alone.

use super::circle::Circle;
use super::point::{GeoBounds, LAT_STEP, LON_STEP, STEPS, from_middle, join, split};
use super::shape::Figure;
use crate::codec::bits;
use crate::simd::between;

/// The keys of a box, with its sides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyBox {
    /// Greater than `north` if the box has no key.
    pub(super) south: u32,
    pub(super) north: u32,
    pub(super) west: u32,
    /// Steps to the east, which go on across the date line.
    pub(super) width: u32,
}

impl KeyBox {
    const EMPTY: Self = Self { south: 1, north: 0, west: 0, width: 0 };
    const EVERYWHERE: Self = Self { south: 0, north: u32::MAX, west: 0, width: u32::MAX };

    pub fn new(GeoBounds { top_left, bottom_right }: GeoBounds) -> Self {
        let turn = if bottom_right.lon < top_left.lon { STEPS } else { 0.0 };
        // A point at 180 degrees is stored one step before, so a box that ends there stops short of -180.
        let east = (bottom_right.lon / LON_STEP).floor().min(STEPS / 2.0 - 1.0) + turn;
        Self::of_steps(bottom_right.lat / LAT_STEP, top_left.lat / LAT_STEP, top_left.lon / LON_STEP, east)
    }

    /// The sides count from the equator and from Greenwich, and may lie between steps.
    pub(super) fn of_steps(south: f64, north: f64, west: f64, east: f64) -> Self {
        let (south, north, west, east) = (south.ceil(), north.floor(), west.ceil(), east.floor());
        if south > north.min(STEPS / 2.0 - 1.0) || west > east {
            return Self::EMPTY;
        }
        let (south, north, width) = (from_middle(south), from_middle(north), (east - west) as u32);
        Self { south, north, west: (west + STEPS / 2.0).rem_euclid(STEPS) as u32, width }
    }

    pub fn of_key(key: u64) -> Self {
        let (lat, lon) = split(key);
        Self { south: lat, north: lat, west: lon, width: 0 }
    }

    /// No key in it is outside the two.
    pub fn keys(&self) -> (u64, u64) {
        (join(self.south, 0), join(self.north, u32::MAX))
    }

    /// The bits of the keys that have one of its longitudes.
    #[inline(always)]
    fn with_longitudes(&self, keys: &[u64; 64]) -> u64 {
        let mut eastwards = [0; 64];
        for (steps, &key) in eastwards.iter_mut().zip(keys) {
            *steps = split(key).1.wrapping_sub(self.west).into();
        }
        between(&eastwards, 0, self.width.into())
    }

    #[inline(always)]
    pub fn holds(&self, key: u64) -> bool {
        let (lat, lon) = split(key);
        (self.south <= lat) & (lat <= self.north) & (lon.wrapping_sub(self.west) <= self.width)
    }
}

#[derive(Debug)]
pub(crate) enum Area {
    Box(KeyBox),
    Circle(Circle),
    Figure(Figure),
    Outside(Box<Self>),
}

impl Area {
    pub fn around(&self) -> KeyBox {
        match self {
            Self::Box(keys) => *keys,
            Self::Circle(circle) => circle.around,
            Self::Figure(figure) => figure.around(),
            Self::Outside(_) => KeyBox::EVERYWHERE,
        }
    }

    /// Those of the `candidates` among 64 keys that it holds. They have the latitudes of the box `around` it.
    #[inline(always)]
    pub fn narrow(&self, around: &KeyBox, keys: &[u64; 64], candidates: u64) -> u64 {
        if candidates == 0 {
            return 0;
        }
        let in_box = candidates & around.with_longitudes(keys);
        if let Self::Box(_) = self {
            return in_box;
        }
        bits::ones(in_box, 0).fold(0, |held, at| held | u64::from(self.holds(keys[at as usize % 64])) << at)
    }

    #[inline]
    pub fn holds(&self, key: u64) -> bool {
        match self {
            Self::Box(keys) => keys.holds(key),
            Self::Circle(circle) => circle.holds_key(key),
            Self::Figure(figure) => figure.holds_key(key),
            Self::Outside(area) => !area.holds(key),
        }
    }
}
