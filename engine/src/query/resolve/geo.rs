//! The geo queries, on a field of points or of shapes.

use std::sync::Arc;

use super::Resolver;
use super::exact::searchable;
use super::fields::Queried;
use crate::error::{Error, Result};
use crate::geo::{Area, KeyBox, Shape, ShapeRelation, ShapeSearch, Wanted};
use crate::json::brief;
use crate::mapping::{FieldId, Meaning};
use crate::query::geo::{GeoQuery, Place};
use crate::query::node::{Bool, Node};

impl Resolver<'_> {
    pub(super) fn geo(&mut self, query: &GeoQuery) -> Result<Node> {
        let name = brief(&query.field);
        let field = match self.target(&query.field)? {
            Some(Queried::Field(field)) => field,
            Some(_) => return Err(Error::argument(format!("{name:?} is no geo_point or geo_shape field"))),
            None if query.ignores_unmapped => return Ok(Node::None),
            None => {
                return Err(Error::argument(format!("there is no geo field {name:?}"))
                    .with_hint("to search an index that may lack it, set \"ignore_unmapped\"")
                    .suggesting(&query.field, self.definition.field_names()));
            }
        };
        match field.meaning() {
            Meaning::Points => self.among_points(searchable(field)?.id, query),
            Meaning::Shapes => Ok(among_shapes(searchable(field)?.id, query)),
            _ => Err(Error::argument(format!(
                "a geo query needs a geo_point or geo_shape field, not the {field}"
            ))
            .with_hint("these types are never guessed: give the field one in a mapping, and reindex")),
        }
    }

    fn among_points(&mut self, field: FieldId, query: &GeoQuery) -> Result<Node> {
        let any_in = |area| Node::Points { field, area: Arc::new(area) };
        let area = || match &query.place {
            Place::Box(bounds) => Area::Box(KeyBox::new(*bounds)),
            Place::Other(Wanted::Circle(circle)) => Area::Circle(circle.clone()),
            Place::Other(Wanted::Shape(shape)) => Area::Figure(shape.among_points()),
        };
        Ok(match (query.relation, &query.place) {
            (ShapeRelation::Intersects, _) => any_in(area()),
            (ShapeRelation::Disjoint, _) => having_but_not(field, any_in(area())),
            (ShapeRelation::Within, _) => having_but_not(field, any_in(Area::Outside(Box::new(area())))),
            (ShapeRelation::Contains, Place::Other(Wanted::Shape(shape))) => {
                // Points contain nothing but points.
                let keys = shape.only_points().unwrap_or_default().into_iter();
                let filter = keys.map(|key| self.leaf(any_in(Area::Box(KeyBox::of_key(key)))));
                Node::Constant(Box::new(Node::Bool(Bool {
                    filter: filter.collect::<Result<_>>()?,
                    ..Bool::default()
                })))
            }
            (ShapeRelation::Contains, _) => Node::None,
        })
    }
}

fn among_shapes(field: FieldId, query: &GeoQuery) -> Node {
    let wanted = match &query.place {
        Place::Box(bounds) => Wanted::Shape(Shape::of_bounds(*bounds)),
        Place::Other(wanted) => wanted.clone(),
    };
    let selected = Node::Shapes { field, search: Arc::new(ShapeSearch::new(wanted, query.relation)) };
    if query.relation == ShapeRelation::Disjoint { having_but_not(field, selected) } else { selected }
}

/// The documents with a value in the field that do not match.
fn having_but_not(field: FieldId, excluded: Node) -> Node {
    let clauses = Bool { filter: vec![Node::Exists(field)], must_not: vec![excluded], ..Bool::default() };
    Node::Constant(Box::new(Node::Bool(clauses)))
}
