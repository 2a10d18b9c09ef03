//! A shape as one term.
//!
//! | characters | meaning                                                                          |
//! |------------|----------------------------------------------------------------------------------|
//! | 2          | the size class: how many bits its height in steps has, in hexadecimal            |
//! | 4 × 8      | its southern, northern, western and eastern step, in hexadecimal                 |
//! | the rest   | its parts, as varints in Base64                                                  |
//!
//! A part is its number of paths, doubled, plus one for a polygon. A path is its number of vertices, and each one's
//! distance from the vertex before, eastwards and northwards, with the sign in the lowest bit.
//!
//! Terms sort by size class and then by southern side. So the shapes of one class that can reach some latitudes
//! are one run of the dictionary, and a search reads only those.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::figure::Figure;
use super::plane::{Rect, Vertex};
use super::{Part, Shape};
use crate::codec::varint;
use crate::geo::area::KeyBox;
use crate::geo::point::from_middle;

const HEADER: usize = 34;

impl Shape {
    pub fn into_term(self) -> String {
        let parts = self.rounded().parts;
        let KeyBox { south, north, west, width } = box_around(&Figure::new(&parts).bounds);
        let class = u32::BITS - north.saturating_sub(south).leading_zeros();
        let mut term = format!("{class:02x}{south:08x}{north:08x}{west:08x}{:08x}", west + width);
        let (mut bytes, mut last) = (Vec::new(), [0; 2]);
        for part in &parts {
            varint::write(2 * part.paths.len() as u64 + u64::from(part.is_polygon), &mut bytes);
            for path in &part.paths {
                varint::write(path.len() as u64, &mut bytes);
                for vertex in path {
                    for (last, step) in last.iter_mut().zip([vertex.x as i64, vertex.y as i64]) {
                        let distance = step - std::mem::replace(last, step);
                        varint::write((distance << 1 ^ distance >> 63).cast_unsigned(), &mut bytes);
                    }
                }
            }
        }
        STANDARD_NO_PAD.encode_string(bytes, &mut term);
        term
    }
}

/// In the steps of keys. It does not cross the date line.
pub(super) fn box_around(bounds: &Rect) -> KeyBox {
    let [south, north, west, east] = [bounds.south, bounds.north, bounds.west, bounds.east].map(from_middle);
    KeyBox { south, north, west, width: east.saturating_sub(west) }
}

/// For each size class, the term to start at and the one to stop before, for the shapes that may meet a box.
pub(super) fn runs_near(place: KeyBox) -> impl Iterator<Item = (String, String)> {
    (0..=u32::BITS).map(move |class| {
        let south = u64::from(place.south).saturating_sub((1 << class) - 1);
        (format!("{class:02x}{south:08x}"), format!("{class:02x}{:08x}~", place.north))
    })
}

/// Whether the box around a term's shape meets this one. `None` if the term is not a shape.
pub(super) fn is_near(term: &[u8], place: KeyBox) -> Option<bool> {
    let step = |at: usize| u32::from_str_radix(str::from_utf8(term.get(at..at + 8)?).ok()?, 16).ok();
    let (south, north, west, east) = (step(2)?, step(10)?, step(18)?, step(26)?);
    let shares_longitudes =
        west.wrapping_sub(place.west) <= place.width || (west..=east).contains(&place.west);
    Some(south <= place.north && place.south <= north && shares_longitudes)
}

/// `None` if the term is not a shape.
pub(super) fn figure_of(term: &[u8]) -> Option<Figure> {
    let bytes = STANDARD_NO_PAD.decode(term.get(HEADER..)?).ok()?;
    let (mut rest, mut parts, mut last) = (&bytes[..], Vec::new(), [0i64; 2]);
    while !rest.is_empty() {
        let head = varint::read(&mut rest)?;
        let mut part = Part { is_polygon: head % 2 == 1, paths: Vec::new() };
        for _ in 0..head / 2 {
            let mut path = Vec::new();
            for _ in 0..varint::read(&mut rest)? {
                for last in &mut last {
                    let coded = varint::read(&mut rest)?;
                    *last = last.checked_add((coded >> 1).cast_signed() ^ -(coded & 1).cast_signed())?;
                }
                path.push(Vertex { x: last[0] as f64, y: last[1] as f64 });
            }
            part.paths.push(path);
        }
        parts.push(part);
    }
    Some(Figure::new(&parts))
}
