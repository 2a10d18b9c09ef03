//! A query's shape, held against the terms of a field of shapes.

use super::figure::Figure;
use super::{Shape, term};
use crate::error::Result;
use crate::geo::area::KeyBox;
use crate::geo::circle::Circle;

/// How a document's points or shapes, taken together, must lie to a query's shape. Each holds its own outline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShapeRelation {
    /// They have a point in common.
    #[default]
    Intersects,
    /// They have none.
    Disjoint,
    /// The query's shape covers the document's.
    Within,
    /// The document's shape covers the query's.
    Contains,
}

/// The shape of a query.
#[derive(Clone, Debug)]
pub(crate) enum Wanted {
    Shape(Shape),
    Circle(Circle),
}

#[derive(Debug)]
pub(crate) struct ShapeSearch {
    pub relation: ShapeRelation,
    outline: Outline,
    around: KeyBox,
}

#[derive(Debug)]
enum Outline {
    Figure(Figure),
    Circle(Circle),
}

impl ShapeSearch {
    /// A shape is rounded as stored ones are, so that those which touch or are the same stay so.
    pub fn new(wanted: Wanted, relation: ShapeRelation) -> Self {
        let (around, outline) = match wanted {
            Wanted::Circle(circle) => (circle.around, Outline::Circle(circle)),
            Wanted::Shape(shape) => {
                let figure = Figure::new(&shape.rounded().parts);
                (term::box_around(&figure.bounds), Outline::Figure(figure))
            }
        };
        Self { relation, outline, around }
    }

    /// Ascending runs of terms, each without its end. No shape outside them meets the query's.
    pub fn runs(&self) -> impl Iterator<Item = (String, String)> {
        term::runs_near(self.around)
    }

    /// Whether a term's shape has the relation or, for `Disjoint`, lacks it. `None` if the term is not a shape.
    pub fn selects(&self, term: &[u8]) -> Option<Result<bool>> {
        if !term::is_near(term, self.around)? {
            return Some(Ok(false));
        }
        let stored = term::figure_of(term)?;
        Some(match (&self.outline, self.relation) {
            (Outline::Figure(own), ShapeRelation::Within) => own.covers(&stored),
            (Outline::Figure(own), ShapeRelation::Contains) => stored.covers(own),
            (Outline::Figure(own), _) => own.meets(&stored),
            (Outline::Circle(own), ShapeRelation::Within) => Ok(stored.is_within_circle(own)),
            (Outline::Circle(own), ShapeRelation::Contains) => Ok(stored.covers_circle(own)),
            (Outline::Circle(own), _) => Ok(stored.meets_circle(own)),
        })
    }
}
