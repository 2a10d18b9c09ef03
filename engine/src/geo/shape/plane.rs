//! Vertices, edges and rectangles. Which side of an edge a vertex lies on is decided exactly, by `robust`.

use std::cmp::Ordering;

use crate::geo::point::{GeoPoint, LAT_STEP, LON_STEP, STEPS, from_middle, join, split};

/// From the map's middle to its sides.
pub(super) const HALF: f64 = STEPS / 2.0;

/// Steps east of Greenwich, and north of the equator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Vertex {
    pub x: f64,
    pub y: f64,
}

impl Vertex {
    pub fn of(point: GeoPoint) -> Self {
        Self { x: point.lon / LON_STEP, y: point.lat / LAT_STEP }
    }

    pub fn of_key(key: u64) -> Self {
        let (lat, lon) = split(key);
        Self { x: f64::from(lon) - HALF, y: f64::from(lat) - HALF }
    }

    pub fn key(self) -> u64 {
        join(from_middle(self.y.floor()), from_middle(self.x.floor()))
    }

    pub fn in_degrees(self) -> GeoPoint {
        GeoPoint::new(self.y * LAT_STEP, self.x * LON_STEP)
    }

    pub fn is_on_map(self) -> bool {
        self.x.abs() <= HALF
    }

    pub fn to(self, other: Self) -> Self {
        Self { x: other.x - self.x, y: other.y - self.y }
    }

    pub fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }

    pub fn length(self) -> f64 {
        self.x.hypot(self.y)
    }
}

/// It holds its sides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rect {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl Rect {
    pub fn at(Vertex { x, y }: Vertex) -> Self {
        Self { west: x, south: y, east: x, north: y }
    }

    /// Around nothing, it meets nothing.
    pub fn around(all: impl IntoIterator<Item = Self>) -> Self {
        let nothing = Self { west: f64::MAX, south: f64::MAX, east: f64::MIN, north: f64::MIN };
        all.into_iter().fold(nothing, |a, b| Self {
            west: a.west.min(b.west),
            south: a.south.min(b.south),
            east: a.east.max(b.east),
            north: a.north.max(b.north),
        })
    }

    pub fn grown(self, by: f64) -> Self {
        Self { west: self.west - by, south: self.south - by, east: self.east + by, north: self.north + by }
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.west <= other.east
            && other.west <= self.east
            && self.south <= other.north
            && other.south <= self.north
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.west <= other.west
            && other.east <= self.east
            && self.south <= other.south
            && other.north <= self.north
    }
}

/// A point is an edge without length.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub from: Vertex,
    pub to: Vertex,
}

impl Edge {
    #[inline]
    pub fn around(&self) -> Rect {
        Rect::around([Rect::at(self.from), Rect::at(self.to)])
    }

    /// `Greater` is to its left.
    #[inline]
    pub fn side_of(&self, vertex: Vertex) -> Ordering {
        let [from, to, vertex] = [self.from, self.to, vertex].map(|Vertex { x, y }| robust::Coord { x, y });
        robust::orient2d(from, to, vertex).partial_cmp(&0.0).unwrap_or(Ordering::Equal)
    }

    pub fn holds(&self, vertex: Vertex) -> bool {
        self.around().meets(&Rect::at(vertex)) && self.side_of(vertex).is_eq()
    }

    /// Whether each passes from one side of the other to the other.
    pub fn crosses(&self, other: &Self) -> bool {
        let parts = |a: &Self, b: &Self| a.side_of(b.from) as i8 * (a.side_of(b.to) as i8) < 0;
        parts(self, other) && parts(other, self)
    }

    pub fn touches(&self, other: &Self) -> bool {
        let holds_an_end = |a: &Self, b: &Self| a.holds(b.from) || a.holds(b.to);
        self.crosses(other) || holds_an_end(self, other) || holds_an_end(other, self)
    }

    /// The place at this share of its length.
    pub fn at(&self, share: f64) -> Vertex {
        let along = self.from.to(self.to);
        Vertex { x: self.from.x + share * along.x, y: self.from.y + share * along.y }
    }

    /// The share of its length at which it is nearest to a vertex.
    pub fn share_nearest(&self, vertex: Vertex) -> f64 {
        let (along, aside) = (self.from.to(self.to), self.from.to(vertex));
        let share = (along.x * aside.x + along.y * aside.y) / (along.x * along.x + along.y * along.y);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }
}
