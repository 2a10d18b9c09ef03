//! `geo_shape`: points, lines and polygons. A value, or a whole array of them, is one term.

use std::sync::Arc;

use super::{FieldKind, Meaning, OptionReader, TakeTerm, WholeType};
use crate::error::Result;
use crate::geo::{Rules, Shape};
use crate::mapping::whole::Whole;

#[derive(Debug)]
struct ShapeType(Rules);

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    // Either lets a query find the shapes. Nothing sorts or aggregates them.
    options.common.indexed = options.switch("index", true)? | options.switch("doc_values", true)?;
    options.read_ignore_malformed()?;
    let orientation = options.object.string("orientation")?.map_or(Ok(false), Rules::orientation);
    let is_clockwise = options.placed(orientation)?;
    if is_clockwise {
        options.keep("orientation", "left");
    }
    let (closes_rings, allows_height) =
        (options.switch("coerce", false)?, options.switch("ignore_z_value", true)?);
    Ok(FieldKind::Whole(Arc::new(ShapeType(Rules { is_clockwise, closes_rings, allows_height }))))
}

impl WholeType for ShapeType {
    fn name(&self) -> &'static str {
        "geo_shape"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Shapes
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        let shape = Shape::read(value, self.0)?;
        if shape.is_empty() { Ok(()) } else { take(&shape.into_term()) }
    }
}
