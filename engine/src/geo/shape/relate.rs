//! How figures lie to each other and to circles. Every figure holds its own outline.
//!
//! Whether two figures meet is exact. Whether one covers another is decided by looking for a place that it leaves
//! bare: the edges of both cut the map into faces, each face lies beside a piece of some edge, and so it is enough
//! to look just beside the middle of each piece. This needs neither triangles nor the union of a collection.

use super::figure::{Effort, Figure};
use super::plane::{Edge, HALF, Rect, Vertex};
use crate::error::Result;
use crate::geo::circle::Circle;
use crate::geo::point::{LAT_STEP, LON_STEP, STEPS};

/// How far "just beside" is, in steps: far below what is stored, and far above the rounding of an `f64`.
const HAIR: f64 = 1.0 / 1024.0;

impl Figure {
    /// It takes time for each edge of `other`, which should be the smaller.
    pub(super) fn meets(&self, other: &Self) -> Result<bool> {
        let effort = Effort::default();
        for (place, own) in other.edges.iter().enumerate() {
            effort.check()?;
            let is_inside = place == own.part && self.encloses(own.edge.from, &effort);
            if is_inside || self.any_near(&own.edge.around(), &effort, |near| near.edge.touches(&own.edge)) {
                return Ok(true);
            }
        }
        // No edges touch, so each part is wholly inside the other figure or outside it.
        let mut part = None;
        let found = self.any_near(&other.bounds, &effort, |own| {
            let is_new = part.replace(own.part) != Some(own.part);
            effort.check().is_err() || (is_new && other.encloses(own.edge.from, &effort))
        });
        effort.check().map(|()| found)
    }

    pub(super) fn covers(&self, inner: &Self) -> Result<bool> {
        let effort = &Effort::default();
        if !self.bounds.covers(&inner.bounds) {
            return Ok(false);
        }
        if !self.any_near(&inner.bounds, effort, |_| true) {
            return Ok(self.encloses(Vertex { x: inner.bounds.west, y: inner.bounds.south }, effort));
        }
        let is_bare_beside = |edge: &Edge, middle: Vertex| {
            let is_bare = |place| inner.encloses(place, effort) && !self.encloses(place, effort);
            beside(edge, middle).into_iter().any(|place| place.is_on_map() && is_bare(place))
        };
        for own in &inner.edges {
            let start = own.edge.from;
            let is_bare = (start.is_on_map() && !self.nearly_holds(start, effort))
                || middles(&own.edge, [self, inner], effort).into_iter().any(|middle| {
                    effort.check().is_err()
                        || !self.nearly_holds(middle, effort)
                        || (own.is_of_polygon && is_bare_beside(&own.edge, middle))
                });
            effort.check()?;
            if is_bare {
                return Ok(false);
            }
        }
        // What is left is a hole or a gap in the middle of a polygon.
        let has_gap = inner.edges.iter().any(|own| own.is_of_polygon)
            && self.any_near(&inner.bounds, effort, |own| {
                let is_bare = |middle| effort.check().is_err() || is_bare_beside(&own.edge, middle);
                own.is_of_polygon && middles(&own.edge, [self, inner], effort).into_iter().any(is_bare)
            });
        effort.check().map(|()| !has_gap)
    }

    /// For a place that was computed, and so may have missed its edge.
    fn nearly_holds(&self, place: Vertex, effort: &Effort) -> bool {
        let is_close = |edge: &Edge| edge.at(edge.share_nearest(place)).to(place).length() < HAIR;
        self.encloses(place, effort)
            || self.any_near(&Rect::at(place).grown(HAIR), effort, |own| is_close(&own.edge))
    }

    pub(super) fn meets_circle(&self, circle: &Circle) -> bool {
        self.has_edge_in(circle) || self.encloses(Vertex::of(circle.centre()), &Effort::default())
    }

    pub(super) fn covers_circle(&self, circle: &Circle) -> bool {
        !self.has_edge_in(circle) && self.encloses(Vertex::of(circle.centre()), &Effort::default())
    }

    /// As in Lucene, the vertices decide.
    pub(super) fn is_within_circle(&self, circle: &Circle) -> bool {
        let mut ends = self.edges.iter().flat_map(|own| [own.edge.from, own.edge.to]);
        ends.all(|end| circle.holds(end.in_degrees()))
    }

    /// As in Lucene, an edge is measured at its ends, and where it is nearest to the centre in degrees.
    fn has_edge_in(&self, circle: &Circle) -> bool {
        let squared = |vertex: Vertex| Vertex { y: vertex.y * (LAT_STEP / LON_STEP), ..vertex };
        let centre = squared(Vertex::of(circle.centre()));
        self.edges.iter().any(|own| {
            let edge = Edge { from: squared(own.edge.from), to: squared(own.edge.to) };
            let nearest =
                [0.0, -STEPS, STEPS].map(|x| edge.share_nearest(Vertex { x: centre.x + x, ..centre }));
            [0.0, 1.0].into_iter().chain(nearest).any(|share| circle.holds(own.edge.at(share).in_degrees()))
        })
    }
}

/// The middle of each piece on the map into which the figures' edges cut this one.
fn middles(edge: &Edge, figures: [&Figure; 2], effort: &Effort) -> Vec<Vertex> {
    let along = edge.from.to(edge.to);
    let mut cuts = vec![0.0, 1.0, (HALF - edge.from.x) / along.x, (-HALF - edge.from.x) / along.x];
    for figure in figures {
        figure.any_near(&edge.around(), effort, |near| {
            let (other, across) = (&near.edge, near.edge.from.to(near.edge.to));
            if edge.crosses(other) {
                cuts.push(edge.from.to(other.from).cross(across) / along.cross(across));
            }
            let ends_on_it = [other.from, other.to].into_iter().filter(|&end| edge.holds(end));
            cuts.extend(ends_on_it.map(|end| edge.share_nearest(end)));
            false
        });
    }
    cuts.retain(|share| (0.0..=1.0).contains(share));
    cuts.sort_unstable_by(f64::total_cmp);
    let pieces = cuts.windows(2).filter(|ends| (ends[1] - ends[0]) * along.length() > 4.0 * HAIR);
    pieces.map(|ends| edge.at(ends[0].midpoint(ends[1]))).filter(|middle| middle.is_on_map()).collect()
}

/// The places just to the left and the right of one on an edge.
fn beside(edge: &Edge, place: Vertex) -> [Vertex; 2] {
    let along = edge.from.to(edge.to);
    [HAIR, -HAIR]
        .map(|hair| hair / along.length())
        .map(|scale| Vertex { x: place.x - along.y * scale, y: place.y + along.x * scale })
}
