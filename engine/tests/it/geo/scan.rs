//! Random places, and the answers that a look at each of them gives.
//!
//! Shapes are unions of boxes on whole degrees. So each is a set of half-degree spots, and relations are those of
//! sets, with no geometry in common with the engine.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::naive::{Fixture, ids};

/// A longitude and a latitude.
type Point = [f64; 2];
/// West, south, east, north. The east may be past 180.
type Sides = [i32; 4];

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.0.usize(..all.len())]
    }

    /// Anywhere, or crowded at a pole, on the date line or in a town. It lies on the grid of stored points.
    fn point(&mut self) -> Point {
        let (lon, lat, spread) =
            self.pick(&[(0.0, 0.0, 180.0), (0.0, 89.0, 1.0), (180.0, -20.0, 3.0), (9.0, 50.0, 0.001)]);
        let lon = lon + (self.0.f64() * 2.0 - 1.0) * if lat == 89.0 { 180.0 } else { spread };
        let lat = lat + (self.0.f64() * 2.0 - 1.0) * f64::min(spread, 90.0);
        let on_grid = |degrees: f64, all: f64| (degrees / all * 2f64.powi(32)).floor() * all / 2f64.powi(32);
        [on_grid((lon + 180.0) % 360.0 - 180.0, 360.0), on_grid(lat, 180.0)]
    }

    fn points(&mut self, least: usize, most: usize) -> Vec<Point> {
        (0..self.0.usize(least..=most)).map(|_| self.point()).collect()
    }

    /// Around the date line. Some have no width or no height.
    fn boxes(&mut self, least: usize, size: i32) -> Vec<Sides> {
        let count = self.0.usize(least..4);
        let one = |_| {
            let (west, south) = (self.0.i32(174..184), self.0.i32(-4..3));
            [west, south, west + self.0.i32(0..size), south + self.0.i32(0..size)]
        };
        (0..count).map(one).collect()
    }
}

struct Doc {
    id: String,
    one: [Point; 1],
    any: Vec<Point>,
    boxes: Vec<Sides>,
    is_rare: bool,
}

impl Doc {
    fn points(&self, field: &str) -> &[Point] {
        if field == "one" { &self.one } else { &self.any }
    }
}

/// The live documents, in write order.
#[derive(Default)]
pub struct Model(Vec<Doc>);

impl Model {
    /// Writes or deletes a document, and returns its id and source.
    pub fn change(&mut self, random: &mut Random) -> (String, Option<String>) {
        let id = random.0.u32(..1500).to_string();
        self.0.retain(|doc| doc.id != id);
        if random.0.u8(..8) == 0 {
            return (id, None);
        }
        let (one, any, boxes) = ([random.point()], random.points(0, 3), random.boxes(0, 6));
        let is_rare = random.0.u8(..40) == 0;
        let source = json!({"one": one[0], "any": any, "shape": shapes(&boxes), "tag": is_rare.to_string()});
        self.0.push(Doc { id: id.clone(), one, any, boxes, is_rare });
        (id, Some(source.to_string()))
    }

    pub fn check(&self, fixture: &Fixture, random: &mut Random) {
        let field = random.pick(&["one", "any"]);
        self.check_areas(fixture, field, random);
        self.check_shapes(fixture, random);
        self.check_sort(fixture, field, random);
        self.check_aggregations(fixture, field, random);
    }

    /// Alone a query scans its column, and beside a rare term it probes it.
    fn assert_finds(&self, fixture: &Fixture, query: Value, matches: impl Fn(&Doc) -> bool) {
        let with_rare = json!({"bool": {"filter": [query, {"term": {"tag": "true"}}]}});
        for (query, takes_any) in [(&query, true), (&with_rare, false)] {
            let reply = fixture.search(json!({"query": query, "size": 2000, "_source": false}));
            let expected = self.0.iter().filter(|doc| (takes_any || doc.is_rare) && matches(doc));
            assert_eq!(ids(&reply), expected.map(|doc| &*doc.id).collect::<Vec<_>>(), "{query}");
        }
    }

    fn check_areas(&self, fixture: &Fixture, field: &str, random: &mut Random) {
        let (centre, other) = (random.point(), random.point());
        for meters in [distance(centre, other) + 0.5, 10f64.powf(random.0.f64() * 7.5)] {
            let query = json!({"geo_distance": {"distance": format!("{}km", meters / 1e3), field: centre}});
            self.assert_finds(fixture, query, |doc| {
                doc.points(field).iter().any(|&at| distance(centre, at) <= meters)
            });
        }

        let ([left, right], top, bottom) =
            ([centre[0], other[0]], centre[1].max(other[1]), centre[1].min(other[1]));
        let is_in_box = |&[lon, lat]: &Point| {
            let sides = [left <= lon, lon <= right];
            (bottom..=top).contains(&lat)
                && if left <= right { sides == [true; 2] } else { sides != [false; 2] }
        };
        let query =
            json!({"geo_bounding_box": {field: {"top_left": [left, top], "bottom_right": [right, bottom]}}});
        self.assert_finds(fixture, query, |doc| doc.points(field).iter().any(is_in_box));
        let envelope = json!({"type": "envelope", "coordinates": [[left, top], [right, bottom]]});
        for (relation, inside) in [("within", true), ("disjoint", false)] {
            let query = json!({"geo_shape": {field: {"shape": envelope, "relation": relation}}});
            self.assert_finds(fixture, query, |doc| {
                !doc.points(field).is_empty() && doc.points(field).iter().all(|at| is_in_box(at) == inside)
            });
        }

        let corners = random.points(3, 40);
        let query = json!({"geo_polygon": {field: {"points": corners}}});
        self.assert_finds(fixture, query, |doc| doc.points(field).iter().any(|&at| encloses(&corners, at)));
    }

    fn check_shapes(&self, fixture: &Fixture, random: &mut Random) {
        for (relation, size) in [("intersects", 3), ("disjoint", 5), ("within", 9), ("contains", 3)] {
            let boxes = random.boxes(1, size);
            let (shape, wanted) =
                (json!({"type": "GeometryCollection", "geometries": shapes(&boxes)}), spots(&boxes));
            let query = json!({"geo_shape": {"shape": {"shape": shape, "relation": relation}}});
            self.assert_finds(fixture, query, |doc| match (relation, spots(&doc.boxes)) {
                _ if doc.boxes.is_empty() => false,
                ("within", own) => own.is_subset(&wanted),
                ("contains", own) => own.is_superset(&wanted),
                (_, own) => own.is_disjoint(&wanted) == (relation == "disjoint"),
            });
        }
    }

    fn check_sort(&self, fixture: &Fixture, field: &str, random: &mut Random) {
        let (origins, mode) = (random.points(1, 2), random.pick(&["min", "max", "avg", "median"]));
        let order = random.pick(&["asc", "asc", "desc"]);
        let miles = |doc: &Doc| {
            let each =
                doc.points(field).iter().flat_map(|&at| origins.iter().map(move |&from| distance(from, at)));
            let mut all: Vec<f64> = each.map(|meters| meters / 1609.344).collect();
            all.sort_by(f64::total_cmp);
            match (mode, all.len()) {
                (_, 0) => f64::INFINITY,
                ("min", _) => all[0],
                ("max", count) => all[count - 1],
                ("avg", count) => all.iter().sum::<f64>() / count as f64,
                (_, count) => all[(count - 1) / 2].midpoint(all[count / 2]),
            }
        };
        let mut expected: Vec<(f64, &str)> = self.0.iter().map(|doc| (miles(doc), &*doc.id)).collect();
        expected.sort_by(|a, b| {
            if order == "asc" { a.0.total_cmp(&b.0) } else { b.0.total_cmp(&a.0) }.then(a.1.cmp(b.1))
        });
        let by_distance =
            json!({"_geo_distance": {field: origins, "unit": "mi", "mode": mode, "order": order}});
        let mut body = json!({"size": 7, "sort": [by_distance, "_id"]});
        for page in expected.chunks(7).take(2) {
            let reply = fixture.search(body.clone());
            assert_eq!(ids(&reply), page.iter().map(|hit| hit.1).collect::<Vec<_>>(), "{body}");
            let last = &reply["hits"]["hits"][6]["sort"];
            assert!(
                last[0].as_f64().map_or(page[6].0.is_infinite(), |miles| (miles - page[6].0).abs() < 1e-6)
            );
            body["search_after"] = last.clone();
        }
    }

    fn check_aggregations(&self, fixture: &Fixture, field: &str, random: &mut Random) {
        let (origin, split, zoom) = (random.point(), random.0.f64() * 1.5e7, random.0.i32(0..20));
        let inner = json!({
            "tiles": {"geotile_grid": {"field": field, "precision": zoom}},
            "box": {"geo_bounds": {"field": field, "wrap_longitude": false}},
            "middle": {"geo_centroid": {"field": field}},
        });
        let rings = json!({"field": field, "origin": origin, "ranges": [{"from": split}, {"to": split}]});
        let reply = fixture.search(json!({"size": 0, "aggs": {"a": {"geo_distance": rings, "aggs": inner}}}));
        for (place, is_near) in [(0, false), (1, true)] {
            let ring = &reply["aggregations"]["a"]["buckets"][place];
            let is_member =
                |points: &&[Point]| points.iter().any(|&at| (distance(origin, at) < split) == is_near);
            let members: Vec<&[Point]> =
                self.0.iter().map(|doc| doc.points(field)).filter(is_member).collect();
            assert_eq!(ring["doc_count"], members.len());

            let mut tiles = BTreeMap::new();
            for own in
                members.iter().map(|points| points.iter().map(|&at| tile(at, zoom)).collect::<BTreeSet<_>>())
            {
                own.into_iter().for_each(|tile| *tiles.entry(tile).or_insert(0) += 1);
            }
            let mut tiles: Vec<_> = tiles.into_iter().map(|(tile, docs)| (docs, tile)).collect();
            tiles.sort_unstable();
            let bucket = |(docs, [x, y]): &(u32, [u32; 2])| json!({"key": format!("{zoom}/{x}/{y}"), "doc_count": docs});
            assert_eq!(ring["tiles"], json!({"buckets": tiles.iter().rev().map(bucket).collect::<Value>()}));

            let points = members.concat();
            assert_eq!(ring["middle"]["count"], points.len());
            for (axis, name, [low, high]) in
                [(0, "lon", ["top_left", "bottom_right"]), (1, "lat", ["bottom_right", "top_left"])]
            {
                let all = || points.iter().map(|at| at[axis]);
                assert_eq!(ring["box"]["bounds"][low][name].as_f64(), all().reduce(f64::min));
                assert_eq!(ring["box"]["bounds"][high][name].as_f64(), all().reduce(f64::max));
                let mean = all().sum::<f64>() / points.len() as f64;
                assert!(
                    ring["middle"]["location"][name]
                        .as_f64()
                        .map_or(mean.is_nan(), |own| (own - mean).abs() < 1e-9)
                );
            }
        }
    }
}

/// In meters, from the angle between two vectors.
fn distance(from: Point, to: Point) -> f64 {
    let [[a, b, c], [x, y, z]] = [from, to].map(|point| {
        let [lon, lat] = point.map(f64::to_radians);
        [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()]
    });
    (b * z - c * y).hypot(c * x - a * z).hypot(a * y - b * x).atan2(a * x + b * y + c * z) * 6_371_008.771_4
}

fn encloses(corners: &[Point], [x, y]: Point) -> bool {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    let is_passed = |&(&[x0, y0], &[x1, y1]): &(&Point, &Point)| {
        (x0 > x) != (x1 > x) && y < y0 + (x - x0) / (x1 - x0) * (y1 - y0)
    };
    edges.filter(is_passed).count() % 2 == 1
}

fn tile([lon, lat]: Point, zoom: i32) -> [u32; 2] {
    let shares = [lon / 360.0 + 0.5, 0.5 - lat.to_radians().tan().asinh() / std::f64::consts::TAU];
    shares.map(|share| ((share * 2f64.powi(zoom)) as u32).min((1 << zoom) - 1))
}

/// A box is a point, a line, an envelope or two triangles.
fn shapes(boxes: &[Sides]) -> Value {
    let wrapped = |lon: i32| if lon > 180 { lon - 360 } else { lon };
    let shape = |&[w, s, e, n]: &Sides| match (w == e, s == n) {
        (true, true) => json!({"type": "Point", "coordinates": [wrapped(w), s]}),
        (true, _) | (_, true) => format!("LINESTRING ({w} {s}, {e} {n})").into(),
        _ if s % 2 == 0 => json!({"type": "envelope", "coordinates": [[wrapped(w), n], [wrapped(e), s]]}),
        _ => json!({"type": "MultiPolygon",
                    "coordinates": [[[[w, s], [e, s], [e, n], [w, s]]], [[[w, s], [e, n], [w, n], [w, s]]]]}),
    };
    boxes.iter().map(shape).collect()
}

fn spots(boxes: &[Sides]) -> BTreeSet<(i32, i32)> {
    let of_box =
        |&[w, s, e, n]: &Sides| (2 * w..=2 * e).flat_map(move |x| (2 * s..=2 * n).map(move |y| (x, y)));
    boxes.iter().flat_map(of_box).collect()
}
