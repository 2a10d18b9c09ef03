//! The ways in which documents and requests write points and boxes. Ranges are left for the caller to check.

use serde_json::Value;

use super::cells::geohash_cell;
use super::point::{GeoBounds, GeoPoint};
use super::wkt;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};

/// A JSON value. Documents and requests are read into different trees.
pub(crate) trait Json: Sized {
    fn is_null(&self) -> bool;

    fn number(&self) -> Option<f64>;

    fn text(&self) -> Option<&str>;

    fn items(&self) -> Option<&[Self]>;

    fn entries(&self) -> Option<impl Iterator<Item = (&str, &Self)>>;

    /// The error for finding this where something else belongs.
    fn is_not(&self, expected: &str) -> Error;
}

impl Json for Value {
    fn is_null(&self) -> bool {
        self.is_null()
    }

    fn number(&self) -> Option<f64> {
        self.as_f64()
    }

    fn text(&self) -> Option<&str> {
        self.as_str()
    }

    fn items(&self) -> Option<&[Self]> {
        self.as_array().map(Vec::as_slice)
    }

    fn entries(&self) -> Option<impl Iterator<Item = (&str, &Self)>> {
        Some(self.as_object()?.iter().map(|(key, value)| (key.as_str(), value)))
    }

    fn is_not(&self, expected: &str) -> Error {
        Error::argument(format!("{} is not {expected}", brief(self)))
    }
}

const A_POINT: &str = "a point, such as {\"lat\": 52.5, \"lon\": 13.4}, \"52.5,13.4\" or [13.4, 52.5]";

/// Visits one point or each of a list, where `null` is `None`.
pub(crate) fn for_each_point<J: Json>(
    value: &J,
    allows_height: bool,
    visit: &mut impl FnMut(Option<GeoPoint>) -> Result<()>,
) -> Result<()> {
    match value.items() {
        Some(items) if items.first().is_none_or(|first| first.number().is_none()) => {
            items.iter().try_for_each(|item| for_each_point(item, allows_height, visit))
        }
        _ if value.is_null() => visit(None),
        _ => visit(Some(read_point(value, allows_height)?)),
    }
}

/// A third coordinate is dropped if `allows_height`, and refused otherwise.
pub(crate) fn read_point(value: &impl Json, allows_height: bool) -> Result<GeoPoint> {
    if let Some(text) = value.text() {
        return read_text(text, allows_height)?.ok_or_else(|| value.is_not(A_POINT));
    }
    if value.items().is_some() {
        return read_position(value, allows_height);
    }
    let (mut lat, mut lon, mut geohash, mut kind, mut position) = (None, None, None, None, None);
    for (key, member) in value.entries().ok_or_else(|| value.is_not(A_POINT))? {
        match key {
            "lat" => lat = Some(coordinate(member)?),
            "lon" => lon = Some(coordinate(member)?),
            "geohash" => geohash = Some(member),
            "type" => kind = member.text().filter(|kind| kind.eq_ignore_ascii_case("point")).or(Some("")),
            "coordinates" => position = Some(member),
            _ => return Err(Error::argument(format!("a point cannot have the key {:?}", brief(&key)))),
        }
    }
    match (lat, lon, geohash, kind, position) {
        (Some(lat), Some(lon), None, None, None) => Ok(GeoPoint::new(lat, lon)),
        (None, None, Some(hash), None, None) => {
            hash.text().and_then(geohash_point).ok_or_else(|| hash.is_not("a geohash"))
        }
        (None, None, None, Some(kind), Some(position)) if !kind.is_empty() => {
            read_position(position, allows_height)
        }
        _ => {
            Err(Error::argument("a point has \"lat\" and \"lon\", or the type \"Point\" and \"coordinates\""))
        }
    }
}

/// GeoJSON's array, which has the longitude first.
pub(super) fn read_position(value: &impl Json, allows_height: bool) -> Result<GeoPoint> {
    let number = |item| Json::number(item).filter(|number| number.is_finite());
    let point = match value.items() {
        Some([_, _, _]) if !allows_height => return Err(has_height()),
        Some([lon, lat]) => number(lat).zip(number(lon)),
        Some([lon, lat, height]) => number(height).and(number(lat).zip(number(lon))),
        _ => None,
    };
    point.map(|(lat, lon)| GeoPoint::new(lat, lon)).ok_or_else(|| value.is_not("[longitude, latitude]"))
}

fn read_text(text: &str, allows_height: bool) -> Result<Option<GeoPoint>> {
    if text.contains('(') {
        let shape = wkt::to_geojson(text)?;
        return (shape["type"] == "point").then(|| read_point(&shape, allows_height)).transpose();
    }
    let mut numbers = text.split(',').map(finite);
    Ok(match [(); 4].map(|()| numbers.next()) {
        [_, None, ..] => geohash_point(text),
        [_, _, Some(Some(_)), None] if !allows_height => return Err(has_height()),
        [Some(Some(lat)), Some(Some(lon)), None | Some(Some(_)), None] => Some(GeoPoint::new(lat, lon)),
        _ => None,
    })
}

/// As in Elasticsearch, this is the cell's south-western corner and not its middle.
fn geohash_point(text: &str) -> Option<GeoPoint> {
    geohash_cell(text).map(|cell| GeoPoint::new(cell.bottom_right.lat, cell.top_left.lon))
}

fn coordinate(value: &impl Json) -> Result<f64> {
    let number = value.number().filter(|number| number.is_finite());
    number.or_else(|| finite(value.text()?)).ok_or_else(|| value.is_not("a number of degrees"))
}

pub(super) fn finite(text: &str) -> Option<f64> {
    json::finite(text.trim())
}

fn has_height() -> Error {
    Error::argument("a point has a third coordinate, and \"ignore_z_value\" is false")
}

/// Reads a box from two opposite corners, four sides, or Well-Known Text.
pub(crate) fn read_bounds(name: &str, value: &Value) -> Result<GeoBounds> {
    const SIDES: [&str; 4] = ["top", "left", "bottom", "right"];
    const CORNERS: [(&str, usize, usize); 4] =
        [("top_left", 0, 1), ("top_right", 0, 3), ("bottom_left", 2, 1), ("bottom_right", 2, 3)];
    let sides_of = |cell: GeoBounds| {
        [cell.top_left.lat, cell.top_left.lon, cell.bottom_right.lat, cell.bottom_right.lon]
    };
    let (mut object, mut given) = (Object::new(name, value)?, [const { Vec::new() }; 4]);
    for (side, key) in given.iter_mut().zip(SIDES) {
        side.extend(object.number(key)?);
    }
    for (key, lat_side, lon_side) in CORNERS {
        let Some(corner) = object.get(key) else { continue };
        // A geohash stands for that corner of its cell.
        let sides = match corner.as_str().and_then(geohash_cell) {
            Some(cell) => sides_of(cell),
            None => read_point(corner, true).map(|at| [at.lat, at.lon, at.lat, at.lon])?,
        };
        [lat_side, lon_side].into_iter().for_each(|side| given[side].push(sides[side]));
    }
    if let Some(text) = object.string("wkt")? {
        let shape = Some(wkt::to_geojson(text)?).filter(|shape| shape["type"] == "envelope");
        let shape =
            shape.ok_or_else(|| Error::argument("\"wkt\" must be BBOX (left, right, top, bottom)"))?;
        let sides = sides_of(read_envelope(&shape["coordinates"], true)?);
        given.iter_mut().zip(sides).for_each(|(side, degrees)| side.push(degrees));
    }
    object.finish(&[])?;
    match given.each_ref().map(Vec::as_slice) {
        [&[top], &[left], &[bottom], &[right]] => Ok(GeoBounds::of_sides(top, left, bottom, right)),
        _ => Err(Error::argument(format!("[{name}] needs each side of the box once"))
            .with_hint("give \"top_left\" and \"bottom_right\"")),
    }
}

pub(super) fn read_envelope(corners: &impl Json, allows_height: bool) -> Result<GeoBounds> {
    let Some([top_left, bottom_right]) = corners.items() else {
        return Err(corners.is_not("[[left, top], [right, bottom]]"));
    };
    Ok(GeoBounds {
        top_left: read_position(top_left, allows_height)?,
        bottom_right: read_position(bottom_right, allows_height)?,
    })
}
