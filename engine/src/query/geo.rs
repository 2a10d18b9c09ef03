//! The geo queries, from JSON and from Rust, and what they share with the sort by distance.

use std::sync::Arc;

use serde_json::Value;

use super::options::required_scalar;
use super::tree::{Kind, Query};
use crate::error::{Error, Result};
use crate::geo::{self, Circle, GeoBounds, GeoPoint, Method, Shape, ShapeRelation, Wanted};
use crate::json::{self, Object};

const RELATIONS: &[(&str, ShapeRelation)] = &[
    ("intersects", ShapeRelation::Intersects),
    ("disjoint", ShapeRelation::Disjoint),
    ("within", ShapeRelation::Within),
    ("contains", ShapeRelation::Contains),
];

#[derive(Debug)]
pub(super) struct GeoQuery {
    pub field: String,
    pub place: Place,
    pub relation: ShapeRelation,
    /// Whether an index without the field matches nothing, and does not fail the search.
    pub ignores_unmapped: bool,
}

#[derive(Debug)]
pub(super) enum Place {
    Box(GeoBounds),
    Other(Wanted),
}

/// A request's `validation_method`.
#[derive(Clone, Copy)]
pub(super) enum Validation {
    Strict,
    /// Coordinates that are out of range are moved into it.
    Wrapping,
}

impl Validation {
    pub fn read(options: &mut Object) -> Result<Self> {
        let methods =
            [("strict", Self::Strict), ("coerce", Self::Wrapping), ("ignore_malformed", Self::Wrapping)];
        Ok(options.choice("validation_method", &methods)?.unwrap_or(Self::Strict))
    }

    pub fn apply(self, point: GeoPoint) -> Result<GeoPoint> {
        match self {
            Self::Strict => point.checked(),
            Self::Wrapping => Ok(point.wrapped()),
        }
    }

    /// One point or a list of them.
    pub fn points(self, value: &Value) -> Result<Vec<GeoPoint>> {
        let mut points = Vec::new();
        geo::for_each_point(value, true, &mut |point| {
            points.push(self.apply(point.ok_or_else(|| Error::argument("null is not a point"))?)?);
            Ok(())
        })?;
        Ok(points)
    }
}

pub(super) fn read_method(options: &mut Object) -> Result<Method> {
    Ok(options
        .choice("distance_type", &[("arc", Method::Arc), ("plane", Method::Plane)])?
        .unwrap_or_default())
}

/// In meters.
pub(super) fn read_unit(options: &mut Object) -> Result<f64> {
    options.string("unit")?.map_or(Ok(1.0), geo::unit_in_meters)
}

pub(super) fn distance(options: &mut Object, _depth: usize) -> Result<Kind> {
    let length = required_scalar("distance", options.required("distance")?)?;
    let (meters, validation) = (geo::meters_in(&length, read_unit(options)?)?, Validation::read(options)?);
    // Elasticsearch too measures along arcs, whatever this says.
    read_method(options)?;
    read(options, |centre| {
        let centre = validation.apply(geo::read_point(centre, true)?)?;
        Ok((Place::Other(Wanted::Circle(Circle::new(centre, meters)?)), ShapeRelation::Intersects))
    })
}

pub(super) fn bounding_box(options: &mut Object, _depth: usize) -> Result<Kind> {
    let validation = Validation::read(options)?;
    options.choice("type", &[("memory", ()), ("indexed", ())])?;
    read(options, |corners| {
        let bounds = geo::read_bounds("geo_bounding_box", corners)?;
        let bounds = if let Validation::Wrapping = validation { bounds.wrapped() } else { bounds };
        Ok((Place::Box(bounds.checked()?), ShapeRelation::Intersects))
    })
}

pub(super) fn polygon(options: &mut Object, _depth: usize) -> Result<Kind> {
    let validation = Validation::read(options)?;
    read(options, |body| {
        let mut body = Object::new("geo_polygon", body)?;
        let shape = Shape::of_corners(&validation.points(body.required("points")?)?)?;
        body.finish(&[]).map(|()| (Place::Other(Wanted::Shape(shape)), ShapeRelation::Intersects))
    })
}

pub(super) fn shape(options: &mut Object, _depth: usize) -> Result<Kind> {
    read(options, |body| {
        let mut body = Object::new("geo_shape", body)?;
        body.only("indexed_shape", &[])?;
        let place = Place::Other(Wanted::read(body.required("shape")?)?);
        let relation = body.choice("relation", RELATIONS)?.unwrap_or_default();
        body.finish(&["strategy"]).map(|()| (place, relation))
    })
}

/// Reads what is under the field's name, which is the one key that is no option.
fn read(options: &mut Object, place: impl FnOnce(&Value) -> Result<(Place, ShapeRelation)>) -> Result<Kind> {
    let ignores_unmapped = options.boolean("ignore_unmapped")?.unwrap_or(false);
    let (field, value) = options.field_among(&["boost", "_name"])?;
    let (place, relation) =
        place(value).map_err(|error| error.within(format!("[{}]", json::brief(&field))))?;
    Ok(Kind::Geo(Arc::new(GeoQuery { field: field.into(), place, relation, ignores_unmapped })))
}

impl Query {
    /// Documents with a point, or a part of a shape, within this many meters of `centre`.
    ///
    /// ```
    /// use shardwell::{GeoPoint, Query, SearchRequest, Sort};
    ///
    /// let harbour = GeoPoint::new(53.54, 9.98);
    /// let nearby = SearchRequest::new(Query::geo_distance("place", harbour, 2_000.0))
    ///     .sort_by(Sort::by_distance("place", [harbour]));
    /// ```
    pub fn geo_distance(field: impl Into<String>, centre: GeoPoint, meters: f64) -> Self {
        let place = Circle::new(centre, meters).map(|circle| Place::Other(Wanted::Circle(circle)));
        Self::at(field, place, ShapeRelation::Intersects)
    }

    /// Documents with a point, or a part of a shape, in a box.
    pub fn geo_bounding_box(field: impl Into<String>, bounds: GeoBounds) -> Self {
        Self::at(field, bounds.checked().map(Place::Box), ShapeRelation::Intersects)
    }

    /// Documents with a point, or a part of a shape, in the polygon with these corners.
    pub fn geo_polygon(field: impl Into<String>, corners: impl IntoIterator<Item = GeoPoint>) -> Self {
        let corners = corners.into_iter().map(GeoPoint::checked).collect::<Result<Vec<_>>>();
        let shape = corners.and_then(|corners| Shape::of_corners(&corners));
        Self::at(field, shape.map(|shape| Place::Other(Wanted::Shape(shape))), ShapeRelation::Intersects)
    }

    /// Documents whose points or shapes have this relation to `shape`, which is GeoJSON or Well-Known Text.
    pub fn geo_shape(field: impl Into<String>, shape: impl Into<Value>, relation: ShapeRelation) -> Self {
        Self::at(field, Wanted::read(&shape.into()).map(Place::Other), relation)
    }

    fn at(field: impl Into<String>, place: Result<Place>, relation: ShapeRelation) -> Self {
        let query =
            place.map(|place| GeoQuery { field: field.into(), place, relation, ignores_unmapped: false });
        Self::of(query.map_or_else(Kind::Invalid, |query| Kind::Geo(Arc::new(query))))
    }
}
