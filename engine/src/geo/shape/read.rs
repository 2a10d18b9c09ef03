//! GeoJSON, with Elasticsearch's envelopes and circles, and what makes a shape valid.

use super::figure::{Effort, Figure};
use super::plane::{HALF, Rect, Vertex};
use super::{Part, Shape, Wanted};
use crate::error::{Error, Result};
use crate::geo::circle::Circle;
use crate::geo::distance::meters_in;
use crate::geo::point::{GeoPoint, STEPS};
use crate::geo::spelling::{Json, read_envelope, read_position};
use crate::geo::wkt::{self, check_depth, check_vertices};
use crate::json::brief;

/// A field's options. A query has the defaults.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// The way in which outlines run. One that runs the other way is taken to cross the date line, if it is wide.
    pub is_clockwise: bool,
    /// Whether an open ring is closed, and not refused.
    pub closes_rings: bool,
    pub allows_height: bool,
}

impl Rules {
    const OF_QUERIES: Self = Self { is_clockwise: false, closes_rings: false, allows_height: true };

    /// Whether an `orientation` means clockwise.
    pub fn orientation(name: &str) -> Result<bool> {
        match name.to_ascii_lowercase().as_str() {
            "right" | "counterclockwise" | "ccw" => Ok(false),
            "left" | "clockwise" | "cw" => Ok(true),
            _ => Err(Error::argument(format!("the orientation {:?} is not right or left", brief(&name)))),
        }
    }
}

impl Shape {
    /// Reads a document's shape, or the union of a list of them.
    pub fn read(value: &impl Json, rules: Rules) -> Result<Self> {
        let mut reader = Reader::default();
        reader.any(value, rules, 0)?;
        let effort = Effort::default();
        reader
            .parts
            .iter()
            .filter(|part| part.is_polygon)
            .try_for_each(|part| check_polygon(part, &effort))?;
        Ok(Self { parts: reader.parts })
    }
}

impl Wanted {
    /// Reads a query's shape.
    pub fn read(value: &impl Json) -> Result<Self> {
        if let Some(object) = value.entries().map(Members::read).transpose()?
            && object.kind == "circle"
        {
            if object.geometries.is_some() {
                return Err(Error::argument("a circle cannot have the key \"geometries\""));
            }
            let incomplete = || Error::argument("a circle needs \"coordinates\" and \"radius\"");
            let (centre, radius) = object.coordinates.zip(object.radius).ok_or_else(incomplete)?;
            let meters = match radius.text() {
                Some(length) => meters_in(length, 1.0)?,
                None => radius.number().ok_or_else(|| radius.is_not("a distance"))?,
            };
            return Circle::new(read_position(centre, true)?, meters).map(Self::Circle);
        }
        let mut reader = Reader::default();
        reader.shape(value, Rules::OF_QUERIES, 0)?;
        Ok(Self::Shape(Shape { parts: reader.parts }))
    }
}

/// What one object of GeoJSON has.
struct Members<'a, J> {
    /// In lower case.
    kind: String,
    coordinates: Option<&'a J>,
    geometries: Option<&'a J>,
    radius: Option<&'a J>,
    is_clockwise: Option<bool>,
}

impl<'a, J: Json> Members<'a, J> {
    fn read(entries: impl Iterator<Item = (&'a str, &'a J)>) -> Result<Self> {
        let mut this = Self {
            kind: String::new(),
            coordinates: None,
            geometries: None,
            radius: None,
            is_clockwise: None,
        };
        for (key, value) in entries {
            let text = || value.text().ok_or_else(|| value.is_not("a string"));
            match key {
                "type" => this.kind = text()?.to_ascii_lowercase(),
                "coordinates" => this.coordinates = Some(value),
                "geometries" => this.geometries = Some(value),
                "radius" => this.radius = Some(value),
                "orientation" => this.is_clockwise = Some(Rules::orientation(text()?)?),
                // GeoJSON's notes on a shape, which say nothing that its coordinates do not.
                "bbox" | "crs" => {}
                _ => return Err(Error::argument(format!("a shape cannot have the key {:?}", brief(&key)))),
            }
        }
        Ok(this)
    }
}

#[derive(Default)]
struct Reader {
    parts: Vec<Part>,
    vertices: usize,
}

impl Reader {
    fn any(&mut self, value: &impl Json, rules: Rules, depth: usize) -> Result<()> {
        check_depth(depth)?;
        match value.items() {
            Some(items) => items.iter().try_for_each(|item| self.any(item, rules, depth + 1)),
            None if value.is_null() => Ok(()),
            None => self.shape(value, rules, depth),
        }
    }

    fn shape<J: Json>(&mut self, value: &J, rules: Rules, depth: usize) -> Result<()> {
        check_depth(depth)?;
        if let Some(text) = value.text() {
            return self.shape(&wkt::to_geojson(text)?, rules, depth);
        }
        let entries = value.entries().ok_or_else(|| value.is_not("a shape in GeoJSON or Well-Known Text"))?;
        let object = Members::read(entries)?;
        let rules = Rules { is_clockwise: object.is_clockwise.unwrap_or(rules.is_clockwise), ..rules };
        let (coordinates, kind) = match (&*object.kind, object.coordinates, object.geometries, object.radius)
        {
            ("circle", ..) => {
                return Err(Error::argument("a circle can only be the whole shape of a query")
                    .with_hint("give a polygon in its place"));
            }
            ("geometrycollection", None, Some(shapes), None) => {
                return list(shapes)?.iter().try_for_each(|shape| self.shape(shape, rules, depth + 1));
            }
            (kind, Some(coordinates), None, None) if !kind.is_empty() => (coordinates, kind),
            _ => {
                let problem =
                    "a shape has a \"type\" and \"coordinates\", or for a collection \"geometries\"";
                return Err(Error::argument(problem));
            }
        };
        let read = match kind {
            "point" | "multipoint" => Self::point,
            "linestring" | "multilinestring" => Self::line,
            "polygon" | "multipolygon" => Self::polygon,
            "envelope" | "bbox" => Self::envelope,
            _ => return Err(Error::argument(format!("there is no shape of the type {:?}", brief(&kind)))),
        };
        let each =
            if kind.starts_with("multi") { list(coordinates)? } else { std::slice::from_ref(coordinates) };
        each.iter().try_for_each(|coordinates| {
            let part = read(self, coordinates, rules)?.placed()?;
            self.parts.push(part);
            Ok(())
        })
    }

    fn point(&mut self, position: &impl Json, rules: Rules) -> Result<Part> {
        self.count(1)?;
        let point = read_position(position, rules.allows_height)?.wrapped();
        Ok(Part { is_polygon: false, paths: vec![vec![Vertex::of(point)]] })
    }

    fn line(&mut self, positions: &impl Json, rules: Rules) -> Result<Part> {
        match self.path(positions, rules)? {
            path if path.len() < 2 => Err(Error::argument("a line needs at least two points")),
            path => Ok(Part { is_polygon: false, paths: vec![path] }),
        }
    }

    fn envelope(&mut self, corners: &impl Json, rules: Rules) -> Result<Part> {
        self.count(2)?;
        Ok(Part::of_bounds(read_envelope(corners, rules.allows_height)?.checked()?))
    }

    fn polygon(&mut self, rings: &impl Json, rules: Rules) -> Result<Part> {
        let mut paths = list(rings)?.iter().map(|ring| self.ring(ring, rules)).collect::<Result<Vec<_>>>()?;
        let outline = paths.first().ok_or_else(|| Error::argument("a polygon needs an outline"))?;
        let Rect { west, east, .. } = Rect::around(outline.iter().map(|&vertex| Rect::at(vertex)));
        let is_wide = HALF < east - west && east - west < STEPS;
        if is_wide && (twice_the_area(outline) < 0.0) != rules.is_clockwise {
            paths.iter_mut().flatten().filter(|vertex| vertex.x < 0.0).for_each(|vertex| vertex.x += STEPS);
        }
        Ok(Part { is_polygon: true, paths })
    }

    fn ring(&mut self, positions: &impl Json, rules: Rules) -> Result<Vec<Vertex>> {
        let mut ring = self.path(positions, rules)?;
        if ring.first() != ring.last() {
            if !rules.closes_rings {
                return Err(Error::argument("a polygon's ring must end at its first point"));
            }
            ring.extend(ring.first().copied());
        }
        if ring.len() < 4 {
            return Err(Error::argument(
                "a polygon's ring needs at least four points, the first of them twice",
            ));
        }
        Ok(ring)
    }

    fn path<J: Json>(&mut self, positions: &J, rules: Rules) -> Result<Vec<Vertex>> {
        let positions = list(positions)?;
        self.count(positions.len())?;
        let vertex = |position: &J| {
            let point = read_position(position, rules.allows_height)?;
            // A longitude may go on past the date line.
            GeoPoint { lon: 0.0, ..point }.checked().map(|_| Vertex::of(point))
        };
        positions.iter().map(vertex).collect()
    }

    fn count(&mut self, vertices: usize) -> Result<()> {
        self.vertices += vertices;
        check_vertices(self.vertices)
    }
}

fn list<J: Json>(value: &J) -> Result<&[J]> {
    value.items().ok_or_else(|| value.is_not("an array"))
}

/// Below zero if the ring runs clockwise.
fn twice_the_area(ring: &[Vertex]) -> f64 {
    ring.windows(2).map(|ends| ring[0].to(ends[0]).cross(ring[0].to(ends[1]))).sum()
}

/// Refuses a polygon whose inside is in doubt. Its rings may touch.
fn check_polygon(polygon: &Part, effort: &Effort) -> Result<()> {
    let invalid = |problem: &str, vertex: Vertex| {
        let at = vertex.in_degrees().wrapped();
        Err(Error::argument(format!("the polygon {problem}, near [{:.6}, {:.6}]", at.lon, at.lat)))
    };
    let figure = Figure::new(std::slice::from_ref(polygon));
    for own in figure.edges.iter().take_while(|own| own.part == 0) {
        effort.check()?;
        if figure.any_near(&own.edge.around(), effort, |near| near.part == 0 && near.edge.crosses(&own.edge))
        {
            return invalid("crosses itself", own.edge.from);
        }
    }
    let [outline, holes @ ..] = &polygon.paths[..] else { return Ok(()) };
    if holes.is_empty() {
        return Ok(());
    }
    let outline = Figure::new(&[Part { is_polygon: true, paths: vec![outline.clone()] }]);
    for hole in holes {
        effort.check()?;
        // No edges cross, so one vertex tells, unless it touches the outline.
        if let Some(&outside) = hole.iter().take(2).find(|&&vertex| !outline.holds(vertex, effort)) {
            return invalid("has a hole outside its outline", outside);
        }
    }
    Ok(())
}
