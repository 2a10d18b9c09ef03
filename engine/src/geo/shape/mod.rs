//! Points, lines and polygons on a flat map, whose units are the steps of keys.
//!
//! A shape that crosses the date line is not cut there. It goes on past the map's eastern side, and its [`Figure`]
//! has a second copy that comes in from the west.

mod figure;
mod plane;
mod read;
mod relate;
mod search;
mod term;

pub(crate) use self::figure::Figure;
use self::plane::{HALF, Rect, Vertex};
pub(crate) use self::read::Rules;
pub use self::search::ShapeRelation;
pub(crate) use self::search::{ShapeSearch, Wanted};
use super::point::{GeoBounds, GeoPoint, STEPS};
use crate::error::{Error, Result};

/// The union of its parts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    parts: Vec<Part>,
}

/// Its westernmost vertex is on the map, and it goes at most once around.
#[derive(Clone, Debug)]
struct Part {
    is_polygon: bool,
    /// A point has one path of one vertex. A polygon's are closed: its outline, and then its holes.
    paths: Vec<Vec<Vertex>>,
}

impl Shape {
    pub fn of_bounds(bounds: GeoBounds) -> Self {
        Self { parts: vec![Part::of_bounds(bounds)] }
    }

    /// The polygon with these corners, which never crosses the date line.
    pub fn of_corners(corners: &[GeoPoint]) -> Result<Self> {
        super::wkt::check_vertices(corners.len())?;
        let mut ring: Vec<Vertex> = corners.iter().map(|&corner| Vertex::of(corner)).collect();
        if ring.first() != ring.last() {
            ring.extend(ring.first().copied());
        }
        if ring.len() < 4 {
            return Err(Error::argument("a polygon needs at least three points"));
        }
        Ok(Self { parts: vec![Part { is_polygon: true, paths: vec![ring] }] })
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// The keys of its points, if it has nothing else.
    pub fn only_points(&self) -> Option<Vec<u64>> {
        self.parts.iter().map(|part| part.point().map(Vertex::key)).collect()
    }

    /// As the area in which a field's points are sought. Its own points move to where those are stored.
    pub fn among_points(&self) -> Figure {
        let mut shape = self.clone();
        for part in &mut shape.parts {
            if let Some(point) = part.point() {
                part.paths = vec![vec![Vertex::of_key(point.key())]];
            }
        }
        Figure::new(&shape.parts)
    }

    /// With whole steps, as it would be stored.
    fn rounded(mut self) -> Self {
        for vertex in self.parts.iter_mut().flat_map(|part| &mut part.paths).flatten() {
            *vertex = Vertex { x: vertex.x.floor(), y: vertex.y.floor() };
        }
        self
    }
}

impl Part {
    /// Moves it onto the map by whole turns.
    fn placed(mut self) -> Result<Self> {
        let Rect { west, east, .. } = self.around();
        if !(east - west <= STEPS && west.abs() <= 2.0 * STEPS) {
            return Err(Error::argument("the shape's longitudes go more than once around the Earth"));
        }
        let turns = if west.abs() <= HALF { 0.0 } else { ((west + HALF) / STEPS).floor() };
        self.paths.iter_mut().flatten().for_each(|vertex| vertex.x -= turns * STEPS);
        Ok(self)
    }

    fn of_bounds(bounds: GeoBounds) -> Self {
        let (Vertex { x: west, y: north }, Vertex { x: east, y: south }) =
            (Vertex::of(bounds.top_left), Vertex::of(bounds.bottom_right));
        let east = if east < west { east + STEPS } else { east };
        let ring = [(west, south), (east, south), (east, north), (west, north), (west, south)];
        Self { is_polygon: true, paths: vec![ring.map(|(x, y)| Vertex { x, y }).into()] }
    }

    fn point(&self) -> Option<Vertex> {
        if let [point] = self.paths.first()?[..] { Some(point) } else { None }
    }

    fn around(&self) -> Rect {
        Rect::around(self.paths.iter().flatten().map(|&vertex| Rect::at(vertex)))
    }
}
