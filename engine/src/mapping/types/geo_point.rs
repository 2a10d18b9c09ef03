//! `geo_point`: a latitude and a longitude in one key of a column of numbers.

use std::sync::Arc;

use super::{FieldKind, OptionReader};
use crate::error::Result;
use crate::geo::{self, GeoPoint};
use crate::mapping::whole::Whole;

#[derive(Debug)]
pub(in crate::mapping) struct PointType {
    allows_height: bool,
    /// Whether a point that is out of range is moved into it, as `ignore_malformed` does in Elasticsearch.
    wraps: bool,
    in_place_of_null: Option<GeoPoint>,
}

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.common.indexed = options.switch("index", true)?;
    options.common.doc_values = options.switch("doc_values", true)?;
    options.read_ignore_malformed()?;
    let allows_height = options.switch("ignore_z_value", true)?;
    let mut points =
        PointType { allows_height, wraps: options.common.ignore_malformed, in_place_of_null: None };
    if let Some(value) = options.object.get("null_value") {
        let point = geo::read_point(value, allows_height).and_then(|point| points.in_range(point));
        let point = options.placed(point.map_err(|error| error.within("\"null_value\"")))?;
        options.keep("null_value", serde_json::json!(point));
        options.common.null_value = Some(format!("{},{}", point.lat, point.lon));
        points.in_place_of_null = Some(point);
    }
    Ok(FieldKind::Points(Arc::new(points)))
}

impl PointType {
    /// Visits the key of each point in a field's whole value.
    pub fn keys(&self, value: &Whole, mut take: impl FnMut(u64)) -> Result<()> {
        geo::for_each_point(value, self.allows_height, &mut |point| match point.or(self.in_place_of_null) {
            Some(point) => self.in_range(point).map(|point| take(point.key())),
            None => Ok(()),
        })
    }

    fn in_range(&self, point: GeoPoint) -> Result<GeoPoint> {
        if self.wraps { Ok(point.wrapped()) } else { point.checked() }
    }
}
