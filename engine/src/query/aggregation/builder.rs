//! Aggregations built in Rust, without JSON.
//!
//! A builder collects the same options that a request's body would have, so that one reader checks both.

use std::ops::Range;

use serde_json::{Map, Value, json};

use crate::geo::GeoPoint;
use crate::query::sort::SortOrder;
use crate::query::tree::Query;

/// One aggregation, for [`SearchRequest::aggregation`](crate::SearchRequest::aggregation). The names and options
/// are Elasticsearch's.
///
/// ```
/// use shardwell::{Aggregation, SearchRequest, SortOrder};
///
/// let by_genre = Aggregation::terms("genre").size(5).order("mean", SortOrder::Descending);
/// let request = SearchRequest::default().aggregation("genres", by_genre.with("mean", Aggregation::avg("year")))?;
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Aggregation {
    pub(super) type_name: &'static str,
    pub(super) options: Map<String, Value>,
    /// Of a `filter`.
    pub(super) query: Option<Query>,
    pub(super) children: Vec<(String, Self)>,
}

impl Aggregation {
    /// A bucket for each of a field's commonest values.
    pub fn terms(field: impl Into<String>) -> Self {
        Self::on("terms", field)
    }

    /// A bucket for each interval of this width.
    pub fn histogram(field: impl Into<String>, width: f64) -> Self {
        Self::on("histogram", field).option("interval", width)
    }

    /// A bucket for each `day`, `week`, `month` or other unit of the calendar.
    pub fn calendar_histogram(field: impl Into<String>, unit: &str) -> Self {
        Self::on("date_histogram", field).option("calendar_interval", unit)
    }

    /// A bucket for each span of time of a fixed length, such as `90m`.
    pub fn fixed_histogram(field: impl Into<String>, length: &str) -> Self {
        Self::on("date_histogram", field).option("fixed_interval", length)
    }

    /// A bucket for each range. An infinite end is open.
    pub fn ranges(field: impl Into<String>, ranges: impl IntoIterator<Item = Range<f64>>) -> Self {
        Self::on("range", field).with_ranges(ranges)
    }

    /// A bucket for each range of distances from `origin`, in meters unless the option `unit` is set.
    pub fn geo_distance(
        field: impl Into<String>,
        origin: GeoPoint,
        ranges: impl IntoIterator<Item = Range<f64>>,
    ) -> Self {
        Self::on("geo_distance", field).option("origin", json!(origin)).with_ranges(ranges)
    }

    /// A bucket for each geohash of this many digits, from 1 to 12, that has points.
    pub fn geohash_grid(field: impl Into<String>, digits: u32) -> Self {
        Self::on("geohash_grid", field).option("precision", digits)
    }

    /// A bucket for each map tile of this zoom level, from 0 to 29, that has points.
    pub fn geotile_grid(field: impl Into<String>, zoom: u32) -> Self {
        Self::on("geotile_grid", field).option("precision", zoom)
    }

    /// The box around the points.
    pub fn geo_bounds(field: impl Into<String>) -> Self {
        Self::on("geo_bounds", field)
    }

    /// The mean of the points.
    pub fn geo_centroid(field: impl Into<String>) -> Self {
        Self::on("geo_centroid", field)
    }

    /// One bucket, of the documents that also match `query`.
    pub fn filter(query: Query) -> Self {
        Self { query: Some(query), ..Self::new("filter") }
    }

    /// One bucket, of the documents without a value in a field.
    pub fn missing(field: impl Into<String>) -> Self {
        Self::on("missing", field)
    }

    /// One bucket, of all documents whatever the query.
    pub fn global() -> Self {
        Self::new("global")
    }

    /// One bucket, of the objects that are nested in the documents at a path.
    pub fn nested(path: impl Into<String>) -> Self {
        Self::new("nested").option("path", path.into())
    }

    /// Inside [`Self::nested`]: one bucket, of the documents that hold the objects. The option `path` stops at a
    /// level between.
    pub fn reverse_nested() -> Self {
        Self::new("reverse_nested")
    }

    /// The least value.
    pub fn min(field: impl Into<String>) -> Self {
        Self::on("min", field)
    }

    /// The greatest value.
    pub fn max(field: impl Into<String>) -> Self {
        Self::on("max", field)
    }

    /// The sum of the values.
    pub fn sum(field: impl Into<String>) -> Self {
        Self::on("sum", field)
    }

    /// The mean of the values.
    pub fn avg(field: impl Into<String>) -> Self {
        Self::on("avg", field)
    }

    /// The count, least, greatest, mean and sum together.
    pub fn stats(field: impl Into<String>) -> Self {
        Self::on("stats", field)
    }

    /// The number of values.
    pub fn value_count(field: impl Into<String>) -> Self {
        Self::on("value_count", field)
    }

    /// The exact number of distinct values.
    pub fn cardinality(field: impl Into<String>) -> Self {
        Self::on("cardinality", field)
    }

    /// Shows at most this many terms or cells.
    pub fn size(self, size: usize) -> Self {
        self.option("size", size)
    }

    /// Orders buckets by `_count`, `_key` or a nested aggregation, where the orders given so far leave them tied.
    pub fn order(mut self, by: &str, order: SortOrder) -> Self {
        let order = json!({by: if order == SortOrder::Ascending { "asc" } else { "desc" }});
        match self.options.get_mut("order") {
            Some(Value::Array(earlier)) => earlier.push(order),
            _ => return self.option("order", vec![order]),
        }
        self
    }

    /// Sets any other option, such as `time_zone`, `min_doc_count` or `missing`.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name.to_owned(), value.into());
        self
    }

    /// Nests another aggregation in each bucket.
    pub fn with(mut self, name: impl Into<String>, nested: Self) -> Self {
        self.children.push((name.into(), nested));
        self
    }

    fn with_ranges(self, ranges: impl IntoIterator<Item = Range<f64>>) -> Self {
        let ranges = ranges.into_iter().map(|range| json!({"from": range.start, "to": range.end}));
        self.option("ranges", ranges.collect::<Value>())
    }

    fn new(type_name: &'static str) -> Self {
        Self { type_name, options: Map::new(), query: None, children: Vec::new() }
    }

    fn on(type_name: &'static str, field: impl Into<String>) -> Self {
        Self::new(type_name).option("field", field.into())
    }
}
