//! The sort by `_geo_distance`.

use std::sync::Arc;

use serde_json::Value;
use smallvec::SmallVec;

use super::number_style::NumberStyle;
use super::{MODES, Missing, ORDERS, Sort, SortBy, SortKey, SortMode, SortObjects};
use crate::codec::number::{NumberKind, from_float, to_float};
use crate::error::{Error, Result};
use crate::geo::{GeoPoint, Method, Ruler};
use crate::json::{Object, brief};
use crate::mapping::{Definition, FieldId, Meaning};
use crate::query::columns::column_of;
use crate::query::geo::{Validation, read_method, read_unit};

/// Each is measured against every point of every match.
const MAX_ORIGINS: usize = 1_024;

#[derive(Clone, Debug)]
pub(super) struct DistanceRequest {
    origins: Vec<GeoPoint>,
    method: Method,
    unit: f64,
    ignores_unmapped: bool,
}

/// How a document's points become its sort value.
#[derive(Debug)]
pub(crate) struct Distances {
    rulers: Vec<Ruler>,
    mode: SortMode,
}

impl Sort {
    /// By the meters from a document's points to the origins: ascending by the least, or descending by the
    /// greatest. A document without a point is infinitely far away.
    pub fn by_distance(field: impl Into<String>, origins: impl IntoIterator<Item = GeoPoint>) -> Self {
        let origins = origins.into_iter().collect();
        let distance = DistanceRequest { origins, method: Method::Arc, unit: 1.0, ignores_unmapped: false };
        Self { distance: Some(distance), ..Self::by(field) }
    }

    pub(super) fn read_distance(options: &Value, depth: usize) -> Result<Self> {
        let mut options = Object::new("_geo_distance", options)?;
        let (order, mode) = (options.choice("order", ORDERS)?, options.choice("mode", MODES)?);
        let (method, unit) = (read_method(&mut options)?, read_unit(&mut options)?);
        let ignores_unmapped = options.boolean("ignore_unmapped")?.unwrap_or(false);
        let validation = Validation::read(&mut options)?;
        let objects = SortObjects::read(&mut options, depth)?;
        let (field, origins) = options.field_among(&[])?;
        options.finish(&[])?;
        let origins = validation.points(origins).map_err(|error| error.within("[_geo_distance]"))?;
        let distance = Some(DistanceRequest { origins, method, unit, ignores_unmapped });
        Ok(Self { mode, distance, objects, ..Self::new(field.into(), order) })
    }

    pub(super) fn resolve_distance(
        &self,
        asked: &DistanceRequest,
        definition: &Definition,
    ) -> Result<SortKey> {
        if self.missing != Missing::Last || self.unmapped_type.is_some() {
            return Err(Error::argument("a sort by distance takes no missing value and no unmapped type"));
        }
        let mode = self.mode.unwrap_or(if self.descending { SortMode::Max } else { SortMode::Min });
        if mode == SortMode::Sum {
            return Err(Error::argument("[_geo_distance] the mode is min, max, avg or median"));
        }
        match asked.origins.len() {
            0 => return Err(Error::argument("[_geo_distance] needs a point to measure from")),
            1..=MAX_ORIGINS => {}
            _ => return Err(Error::limit("[_geo_distance] has more origins than the limit of 1,024")),
        }
        let ruler = |origin: &GeoPoint| Ok(Ruler::new(origin.checked()?, asked.method, asked.unit));
        let distances = Distances { rulers: asked.origins.iter().map(ruler).collect::<Result<_>>()?, mode };
        let field = self.field_of_points(asked, definition)?;
        Ok(self.key(SortBy::Distance { field, distances: Arc::new(distances) }, Some(NumberStyle::Double)))
    }

    fn field_of_points(&self, asked: &DistanceRequest, definition: &Definition) -> Result<Option<FieldId>> {
        match definition.field(&self.field) {
            None if asked.ignores_unmapped => Ok(None),
            None => Err(Error::argument(format!("there is no field {:?} to sort by", brief(&self.field)))
                .with_hint("to sort by a field that an index may lack, set \"ignore_unmapped\"")
                .suggesting(&self.field, definition.field_names())),
            Some(field) if !matches!(field.meaning(), Meaning::Points) => {
                Err(Error::argument(format!("[_geo_distance] needs a geo_point field, not the {field}")))
            }
            Some(field) => column_of(field, "sorted by").map(|field| Some(field.id)),
        }
    }
}

impl Distances {
    /// The sort value of a document with these points, as a key.
    #[inline]
    pub fn of(&self, points: impl Iterator<Item = u64>) -> u64 {
        let all = points
            .flat_map(|point| self.rulers.iter().map(move |ruler| from_float(ruler.distance_to(point))));
        let picked = match self.mode {
            SortMode::Min => all.min(),
            SortMode::Max => all.max(),
            mode => {
                let mut all: SmallVec<[u64; 8]> = all.collect();
                all.sort_unstable();
                (!all.is_empty()).then(|| mode.pick(NumberKind::Float, &all))
            }
        };
        picked.unwrap_or(from_float(f64::INFINITY))
    }

    /// A document whose sort value is at most this one has a point between the two keys, unless it has none.
    pub fn points_up_to(&self, value: u64) -> Option<(u64, u64)> {
        let distance = Some(to_float(value)).filter(|distance| distance.is_finite() && *distance >= 0.0)?;
        let each = self.rulers.iter().map(|ruler| ruler.keys_within(distance));
        each.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}
