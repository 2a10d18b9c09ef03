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

    /// What `stats` gives, with the variance and the standard deviation.
    pub fn extended_stats(field: impl Into<String>) -> Self {
        Self::on("extended_stats", field)
    }

    /// The mean of one field's values, weighted by another's.
    pub fn weighted_avg(value: impl Into<String>, weight: impl Into<String>) -> Self {
        Self::new("weighted_avg").option("value", naming(value)).option("weight", naming(weight))
    }

    /// The exact values at some percents, from 0 to 100.
    pub fn percentiles(field: impl Into<String>, percents: impl IntoIterator<Item = f64>) -> Self {
        Self::on("percentiles", field).option("percents", Value::from_iter(percents))
    }

    /// The percentage of the values that lies below each of some.
    pub fn percentile_ranks(field: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        Self::on("percentile_ranks", field).option("values", Value::from_iter(values))
    }

    /// The median of the values' distances from their median.
    pub fn median_absolute_deviation(field: impl Into<String>) -> Self {
        Self::on("median_absolute_deviation", field)
    }

    /// The first documents, by score unless [`Self::sort`] is given.
    pub fn top_hits(size: usize) -> Self {
        Self::new("top_hits").size(size)
    }

    /// Some fields of the document that [`Self::sort`] puts first.
    pub fn top_metrics(fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new("top_metrics").option("metrics", Value::from_iter(fields.into_iter().map(naming)))
    }

    /// A bucket for each of the commonest combinations of some fields' values.
    pub fn multi_terms(fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new("multi_terms").option("terms", Value::from_iter(fields.into_iter().map(naming)))
    }

    /// One page of all the combinations of some named sources: terms, histograms or a grid of tiles.
    pub fn composite(sources: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let mut this = Self::new("composite");
        let mut listed = Vec::new();
        for (name, source) in sources {
            listed.push(json!({name.into(): {source.type_name: source.options}}));
            this.children.extend(source.children);
        }
        this.option("sources", listed)
    }

    /// A bucket for each value that at most so many documents have.
    pub fn rare_terms(field: impl Into<String>, most_docs: u64) -> Self {
        Self::on("rare_terms", field).option("max_doc_count", most_docs)
    }

    /// A bucket for each value that is commoner here than in the whole index.
    pub fn significant_terms(field: impl Into<String>) -> Self {
        Self::on("significant_terms", field)
    }

    /// The same for the words of a text.
    pub fn significant_text(field: impl Into<String>) -> Self {
        Self::on("significant_text", field)
    }

    /// At most this many buckets, of the shortest usual span of time that allows it.
    pub fn auto_date_histogram(field: impl Into<String>, buckets: usize) -> Self {
        Self::on("auto_date_histogram", field).option("buckets", buckets)
    }

    /// One bucket, of so many documents with the best scores.
    pub fn sampler(size: usize) -> Self {
        Self::new("sampler").option("shard_size", size)
    }

    /// The same, with at most `per_value` documents that share a value of a field.
    pub fn diversified_sampler(size: usize, field: impl Into<String>, per_value: usize) -> Self {
        Self::on("diversified_sampler", field)
            .option("shard_size", size)
            .option("max_docs_per_value", per_value)
    }

    /// Shows at most this many terms, cells or documents.
    pub fn size(self, size: usize) -> Self {
        self.option("size", size)
    }

    /// Orders buckets by `_count`, `_key` or a nested aggregation, where the orders given so far leave them tied.
    pub fn order(self, by: &str, order: SortOrder) -> Self {
        self.add_criterion("order", by, order)
    }

    /// The same for the documents of `top_hits` and `top_metrics`, and for the buckets of `bucket_sort`.
    pub fn sort(self, by: &str, order: SortOrder) -> Self {
        self.add_criterion("sort", by, order)
    }

    fn add_criterion(mut self, option: &str, by: &str, order: SortOrder) -> Self {
        let order = json!({by: if order == SortOrder::Ascending { "asc" } else { "desc" }});
        match self.options.get_mut(option) {
            Some(Value::Array(earlier)) => earlier.push(order),
            _ => return self.option(option, vec![order]),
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

/// Pipelines, which read the results of other aggregations.
impl Aggregation {
    /// The least of the numbers at a path such as `months>sales`, and the buckets that have it.
    pub fn min_bucket(path: &str) -> Self {
        Self::along("min_bucket", path)
    }

    /// The greatest of them, and the buckets that have it.
    pub fn max_bucket(path: &str) -> Self {
        Self::along("max_bucket", path)
    }

    /// Their sum.
    pub fn sum_bucket(path: &str) -> Self {
        Self::along("sum_bucket", path)
    }

    /// Their mean.
    pub fn avg_bucket(path: &str) -> Self {
        Self::along("avg_bucket", path)
    }

    /// Their count, least, greatest, mean and sum.
    pub fn stats_bucket(path: &str) -> Self {
        Self::along("stats_bucket", path)
    }

    /// The same with their variance.
    pub fn extended_stats_bucket(path: &str) -> Self {
        Self::along("extended_stats_bucket", path)
    }

    /// Their percentiles.
    pub fn percentiles_bucket(path: &str) -> Self {
        Self::along("percentiles_bucket", path)
    }

    /// Inside a histogram: a number's change from the bucket before.
    pub fn derivative(path: &str) -> Self {
        Self::along("derivative", path)
    }

    /// Inside a histogram: its sum up to each bucket.
    pub fn cumulative_sum(path: &str) -> Self {
        Self::along("cumulative_sum", path)
    }

    /// Inside a histogram: its change from so many buckets before.
    pub fn serial_diff(path: &str, lag: usize) -> Self {
        Self::along("serial_diff", path).option("lag", lag)
    }

    /// Inside a histogram: a call such as `MovingFunctions.max(values)` on the buckets before each.
    pub fn moving_fn(path: &str, window: usize, script: &str) -> Self {
        Self::along("moving_fn", path).option("window", window).option("script", script)
    }

    /// A script's number for each bucket of its parent. Each name and path gives one of the script's `params`.
    pub fn bucket_script(paths: &[(&str, &str)], script: &str) -> Self {
        Self::along("bucket_script", Value::from_iter(paths.iter().copied())).option("script", script)
    }

    /// Keeps the buckets of its parent for which such a script is true.
    pub fn bucket_selector(paths: &[(&str, &str)], script: &str) -> Self {
        Self { type_name: "bucket_selector", ..Self::bucket_script(paths, script) }
    }

    /// Puts its parent's buckets in the order of [`Self::sort`], and keeps [`Self::size`] of them.
    pub fn bucket_sort() -> Self {
        Self::new("bucket_sort")
    }

    fn along(type_name: &'static str, path: impl Into<Value>) -> Self {
        Self::new(type_name).option("buckets_path", path)
    }
}

fn naming(field: impl Into<String>) -> Value {
    json!({"field": field.into()})
}
