//! Grids that cut the map into named cells: geohashes, and the tiles of web maps.

use std::f64::consts::PI;

use super::point::{GeoBounds, GeoPoint, split};

const GEOHASH_DIGITS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Grid {
    /// Of this many digits, each five bits that halve the longitude and the latitude in turn.
    Geohash(u32),
    /// Of this zoom level, in the Mercator projection.
    Tiles(u32),
}

impl Grid {
    pub const MAX_DIGITS: u32 = 12;
    pub const MAX_ZOOM: u32 = 29;

    /// The digits of the largest geohash cells whose width and height together are within this length.
    pub fn digits_for(meters: f64) -> u32 {
        const EQUATOR: f64 = 2.0 * PI * 6_378_137.0;
        const POLE_TO_POLE: f64 = PI * 6_356_752.314_245;
        let halvings = ((EQUATOR + POLE_TO_POLE) / meters).log2();
        let fits = |digits: &u32| f64::from((5 * digits).div_ceil(2)) >= halvings;
        (1..=Self::MAX_DIGITS).find(fits).unwrap_or(Self::MAX_DIGITS + 1)
    }

    /// No cell has a greater number.
    pub fn last_cell(self) -> u64 {
        match self {
            Self::Geohash(digits) => (1 << (5 * digits)) - 1,
            Self::Tiles(zoom) => (1 << (2 * zoom)) - 1,
        }
    }

    /// The number of a point's cell. Numbers sort as Elasticsearch's do.
    #[inline]
    pub fn cell_of(self, key: u64) -> u64 {
        let (lat, lon) = split(key);
        match self {
            Self::Geohash(digits) => ((spread(lon) << 1 | spread(lat)) >> (64 - 5 * digits)) ^ sign(digits),
            Self::Tiles(zoom) => {
                let (tiles, sine) = (1u64 << zoom, GeoPoint::of_key(key).lat.to_radians().sin());
                let from_north = 0.5 - ((1.0 + sine) / (1.0 - sine)).ln() / (4.0 * PI);
                let row = ((from_north * tiles as f64) as u64).min(tiles - 1);
                u64::from(lon) >> (32 - zoom) << zoom | row
            }
        }
    }

    pub fn name_of(self, cell: u64) -> String {
        match self {
            Self::Geohash(digits) => {
                let digit = |place: u32| GEOHASH_DIGITS[((cell ^ sign(digits)) >> (5 * place)) as usize % 32];
                (0..digits).rev().map(|place| char::from(digit(place))).collect()
            }
            Self::Tiles(zoom) => format!("{zoom}/{}/{}", cell >> zoom, cell & ((1 << zoom) - 1)),
        }
    }

    /// The tile of this grid that has a name.
    pub fn tile_named(self, name: &str) -> Option<u64> {
        let Self::Tiles(zoom) = self else { return None };
        let (column, row) = name.strip_prefix(&format!("{zoom}/"))?.split_once('/')?;
        let number = |text: &str| text.parse::<u64>().ok().filter(|number| number >> zoom == 0);
        Some(number(column)? << zoom | number(row)?)
    }
}

/// The longest geohashes fill Elasticsearch's signed numbers, so their eastern half sorts first.
#[inline]
fn sign(digits: u32) -> u64 {
    u64::from(digits == Grid::MAX_DIGITS) << (5 * Grid::MAX_DIGITS - 1)
}

/// Puts a zero before each bit.
#[inline]
fn spread(bits: u32) -> u64 {
    const ROUNDS: [(u32, u64); 5] = [
        (16, 0x0000_ffff_0000_ffff),
        (8, 0x00ff_00ff_00ff_00ff),
        (4, 0x0f0f_0f0f_0f0f_0f0f),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ];
    ROUNDS.iter().fold(bits.into(), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

/// The cell of a geohash, if the text is one. Digits after the twelfth are finer than a key, and do not count.
pub(super) fn geohash_cell(text: &str) -> Option<GeoBounds> {
    let mut spans = [(-180f64, 180f64), (-90.0, 90.0)];
    for (place, digit) in text.bytes().enumerate() {
        let value = GEOHASH_DIGITS.iter().position(|&known| known == digit)?;
        for bit in (0..5).filter(|_| place < Grid::MAX_DIGITS as usize) {
            let (low, high) = &mut spans[(5 * place + bit) % 2];
            let middle = low.midpoint(*high);
            *(if value >> (4 - bit) & 1 == 1 { low } else { high }) = middle;
        }
    }
    let [(west, east), (south, north)] = spans;
    (!text.is_empty()).then(|| GeoBounds::of_sides(north, west, south, east))
}
