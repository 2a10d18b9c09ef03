//! A shape's edges, with a tree that finds those near a place.
//!
//! Edges that follow each other lie close together, so the tree only groups them in their order, and takes one
//! pass to build. That matters, since a search builds one for each shape that it examines.

use std::cell::Cell;

use super::Part;
use super::plane::{Edge, HALF, Rect, Vertex};
use crate::error::{Error, Result};
use crate::geo::area::KeyBox;
use crate::geo::point::STEPS;

const BRANCHES: usize = 8;

#[derive(Debug)]
pub(crate) struct Figure {
    pub(super) edges: Vec<PartEdge>,
    /// From the leaves up. Each rectangle is around [`BRANCHES`] edges, or as many of the level before.
    levels: Vec<Vec<Rect>>,
    /// Of what lies on the map.
    pub(super) bounds: Rect,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PartEdge {
    pub edge: Edge,
    /// The place of its part's first edge.
    pub part: usize,
    pub is_of_polygon: bool,
}

/// Counts the edges that are looked at. Long edges side by side defeat any tree, and would take hours.
#[derive(Default)]
pub(super) struct Effort(Cell<u64>);

impl Effort {
    pub fn check(&self) -> Result<()> {
        if self.0.get() > 200_000_000 {
            return Err(Error::limit(
                "the shape needs more comparisons of edges than the limit of 200,000,000",
            )
            .with_hint("simplify it, or cut it into several"));
        }
        Ok(())
    }
}

impl Figure {
    pub(super) fn new(parts: &[Part]) -> Self {
        let mut edges = Vec::new();
        for part in parts {
            add_edges(part, 0.0, &mut edges);
            if part.around().east > HALF {
                add_edges(part, -STEPS, &mut edges);
            }
        }
        let leaves =
            edges.chunks(BRANCHES).map(|some| Rect::around(some.iter().map(|own| own.edge.around())));
        let above = |level: &Vec<Rect>| {
            let groups = level.chunks(BRANCHES).map(|some| Rect::around(some.iter().copied()));
            (level.len() > 1).then(|| groups.collect())
        };
        let levels: Vec<Vec<Rect>> = std::iter::successors(Some(leaves.collect()), above).collect();
        let all = Rect::around(levels.last().into_iter().flatten().copied());
        Self { edges, levels, bounds: Rect { west: all.west.max(-HALF), east: all.east.min(HALF), ..all } }
    }

    pub(in crate::geo) fn around(&self) -> KeyBox {
        let Rect { west, south, east, north } = self.bounds;
        KeyBox::of_steps(south, north, west, east.min(HALF - 1.0))
    }

    pub(in crate::geo) fn holds_key(&self, key: u64) -> bool {
        self.holds(Vertex::of_key(key), &Effort::default())
    }

    /// Whether a vertex is on an edge or inside a polygon.
    pub(super) fn holds(&self, vertex: Vertex, effort: &Effort) -> bool {
        self.encloses(vertex, effort)
            || self.any_near(&Rect::at(vertex), effort, |own| own.edge.holds(vertex))
    }

    /// Whether a ray to the east crosses some polygon's edges an odd number of times. On an edge, it may or may not.
    pub(super) fn encloses(&self, vertex: Vertex, effort: &Effort) -> bool {
        let (mut part, mut is_inside) = (0, false);
        self.any_near(&Rect { east: f64::MAX, ..Rect::at(vertex) }, effort, |own| {
            if std::mem::replace(&mut part, own.part) != own.part && is_inside {
                return true;
            }
            let (starts_above, ends_above) = (own.edge.from.y > vertex.y, own.edge.to.y > vertex.y);
            if own.is_of_polygon && starts_above != ends_above {
                is_inside ^= own.edge.side_of(vertex).is_gt() == ends_above;
            }
            false
        });
        is_inside
    }

    /// Tests, in their order, the edges whose rectangles meet this one.
    pub(super) fn any_near(
        &self,
        place: &Rect,
        effort: &Effort,
        mut test: impl FnMut(&PartEdge) -> bool,
    ) -> bool {
        self.any_below(self.levels.len() - 1, 0, place, effort, &mut test)
    }

    fn any_below(
        &self,
        level: usize,
        node: usize,
        place: &Rect,
        effort: &Effort,
        test: &mut impl FnMut(&PartEdge) -> bool,
    ) -> bool {
        if !self.levels[level].get(node).is_some_and(|around| around.meets(place)) {
            return false;
        }
        let mut below = node * BRANCHES..(node + 1) * BRANCHES;
        if level > 0 {
            return below.any(|node| self.any_below(level - 1, node, place, effort, test));
        }
        effort.0.update(|spent| spent + BRANCHES as u64);
        below.map_while(|at| self.edges.get(at)).any(|own| own.edge.around().meets(place) && test(own))
    }
}

fn add_edges(part: &Part, shift: f64, edges: &mut Vec<PartEdge>) {
    let first = edges.len();
    let mut add = |from: Vertex, to: Vertex| {
        let [from, to] = [from, to].map(|vertex| Vertex { x: vertex.x + shift, ..vertex });
        edges.push(PartEdge { edge: Edge { from, to }, part: first, is_of_polygon: part.is_polygon });
    };
    for path in &part.paths {
        match path[..] {
            [point] => add(point, point),
            _ => path.windows(2).for_each(|ends| add(ends[0], ends[1])),
        }
    }
}
