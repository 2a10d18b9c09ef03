//! The tree of named aggregations in a request.

use serde_json::Value;

use super::addresses::AddressRangesRequest;
use super::geo::GeoRequest;
use super::histogram::HistogramRequest;
use super::ranges::RangesRequest;
use super::terms::TermsRequest;
use super::values::SourceRequest;
use super::{Aggregation, AggregationRequest, Asked, Filters, Metric, Statistic, within};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::query::{limits, parse};

/// Each aggregation reads the matching documents once more, and each filter holds a bit for each.
const MAX_AGGREGATIONS: usize = 1_024;

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "avg", "cardinality", "date_histogram", "date_range", "filter", "filters", "global", "histogram",
    "geo_bounds", "geo_centroid", "geo_distance", "geohash_grid", "geotile_grid",
    "ip_range", "max", "min", "missing", "nested", "range", "reverse_nested", "stats", "sum", "terms", "value_count",
];
#[rustfmt::skip]
const UNSUPPORTED_TYPES: &[&str] = &[
    "adjacency_matrix", "auto_date_histogram", "avg_bucket", "boxplot", "bucket_script", "bucket_selector",
    "bucket_sort", "children", "composite", "cumulative_sum", "derivative", "diversified_sampler",
    "extended_stats", "extended_stats_bucket", "geohex_grid", "matrix_stats", "max_bucket", "median_absolute_deviation",
    "min_bucket", "moving_avg", "moving_fn", "multi_terms", "parent", "percentile_ranks",
    "percentiles", "percentiles_bucket", "rare_terms", "rate", "sampler", "scripted_metric",
    "serial_diff", "significant_terms", "significant_text", "stats_bucket", "string_stats", "sum_bucket",
    "top_hits", "top_metrics", "variable_width_histogram", "weighted_avg",
];
const UNSUPPORTED_OPTIONS: &[&str] = &["script", "value_type"];
const BESIDE_THE_TYPE: &[&str] = &["aggs", "aggregations", "meta"];

impl AggregationRequest {
    /// Reads the `aggs` or `aggregations` of a search body.
    pub(in crate::query) fn read_all(body: &mut Object) -> Result<Vec<Self>> {
        Reader::default().level(body.get("aggs"), body.get("aggregations"), 0)
    }

    /// Adds a built aggregation to its siblings.
    pub(in crate::query) fn add_built(
        siblings: &mut Vec<Self>,
        name: String,
        built: Aggregation,
    ) -> Result<()> {
        Reader { count: siblings.iter().map(Self::size).sum() }.add_built(siblings, name, built, 0)
    }

    /// How many aggregations it is, with those nested in it.
    fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }
}

#[derive(Default)]
struct Reader {
    count: usize,
}

impl Reader {
    fn level(
        &mut self,
        short: Option<&Value>,
        long: Option<&Value>,
        depth: usize,
    ) -> Result<Vec<AggregationRequest>> {
        let level = match (short, long) {
            (None, None) => return Ok(Vec::new()),
            (Some(level), None) | (None, Some(level)) => json::entries("aggs", level)?,
            _ => return Err(Error::syntax("give \"aggs\" or \"aggregations\", not both")),
        };
        level.iter().map(|(name, body)| self.named(name, body, depth).map_err(within(name))).collect()
    }

    fn named(&mut self, name: &str, body: &Value, depth: usize) -> Result<AggregationRequest> {
        self.begin(name, depth)?;
        let body = json::entries("aggs", body)?;
        let mut types = body.iter().filter(|(key, _)| !BESIDE_THE_TYPE.contains(&key.as_str()));
        if let Some((key, _)) = types.clone().find(|(key, _)| !TYPES.contains(&key.as_str())) {
            let known = [TYPES, BESIDE_THE_TYPE].concat();
            return Err(json::unknown("aggregation type", key, &known, UNSUPPORTED_TYPES));
        }
        let (Some((type_name, options)), None) = (types.next(), types.next()) else {
            return Err(Error::syntax("it needs exactly one type, such as \"terms\""));
        };
        let children = self.level(body.get("aggs"), body.get("aggregations"), depth + 1)?;
        let kind = self.kind(type_name, options, &children)?;
        check_nesting(type_name, &kind, &children, depth)?;
        let meta = body.get("meta").map(|meta| json::entries("meta", meta).map(|_| meta.clone()));
        Ok(AggregationRequest { name: name.into(), meta: meta.transpose()?, kind, children })
    }

    fn add_built(
        &mut self,
        siblings: &mut Vec<AggregationRequest>,
        name: String,
        built: Aggregation,
        depth: usize,
    ) -> Result<()> {
        if siblings.iter().any(|sibling| sibling.name == name) {
            return Err(within(&name)(Error::argument("two aggregations have this name")));
        }
        siblings.push(self.built(&name, built, depth).map_err(within(&name))?);
        Ok(())
    }

    fn built(&mut self, name: &str, built: Aggregation, depth: usize) -> Result<AggregationRequest> {
        self.begin(name, depth)?;
        let mut children = Vec::new();
        for (name, child) in built.children {
            self.add_built(&mut children, name, child, depth + 1)?;
        }
        let options = Value::from(built.options);
        let kind = match built.query {
            Some(query) => {
                Object::new(built.type_name, &options)?.finish(&[]).map(|()| Asked::Filter(query))?
            }
            None => self.kind(built.type_name, &options, &children)?,
        };
        check_nesting(built.type_name, &kind, &children, depth)?;
        Ok(AggregationRequest { name: name.into(), meta: None, kind, children })
    }

    fn begin(&mut self, name: &str, depth: usize) -> Result<()> {
        limits::check_depth(depth)?;
        self.add(1)?;
        if name.is_empty() || name.contains(['[', ']', '>']) {
            return Err(Error::syntax("a name may not be empty, or hold \"[\", \"]\" or \">\""));
        }
        Ok(())
    }

    fn kind(&mut self, name: &str, options: &Value, children: &[AggregationRequest]) -> Result<Asked> {
        if name == "filter" {
            return parse::query(options, 0).map(Asked::Filter);
        }
        let mut object = Object::new(name, options)?;
        let options = &mut object;
        let mut metric = |metric| SourceRequest::read(options).map(|source| Asked::Metric(metric, source));
        let kind = match name {
            "min" => metric(Metric::One(Statistic::Min))?,
            "max" => metric(Metric::One(Statistic::Max))?,
            "sum" => metric(Metric::One(Statistic::Sum))?,
            "avg" => metric(Metric::One(Statistic::Avg))?,
            "value_count" => metric(Metric::One(Statistic::Count))?,
            "stats" => metric(Metric::Stats)?,
            "cardinality" => {
                // Both only tune an estimate, and the count here is exact.
                options.count::<u64>("precision_threshold")?;
                options.string("execution_hint")?;
                Asked::Cardinality(SourceRequest::read(options)?)
            }
            "terms" => Asked::Terms(Box::new(TermsRequest::read(options, children)?)),
            "histogram" => Asked::Histogram(Box::new(HistogramRequest::of_numbers(options, children)?)),
            "date_histogram" => Asked::Histogram(Box::new(HistogramRequest::of_dates(options, children)?)),
            "range" | "date_range" => Asked::Ranges(RangesRequest::read(options, name == "date_range")?),
            "ip_range" => {
                let request = AddressRangesRequest::read(options)?;
                self.add(request.ranges.len())?;
                Asked::AddressRanges(request)
            }
            "geo_bounds" | "geo_centroid" | "geo_distance" | "geohash_grid" | "geotile_grid" => {
                Asked::Geo(Box::new(GeoRequest::read(name, options)?))
            }
            "filters" => self.filters(options)?,
            "missing" => Asked::Missing(SourceRequest::read(options)?),
            "nested" => Asked::Nested(options.required_string("path")?.to_owned()),
            "reverse_nested" => Asked::ReverseNested(options.string("path")?.unwrap_or_default().to_owned()),
            _ => Asked::Global,
        };
        object.finish(UNSUPPORTED_OPTIONS).map(|()| kind)
    }

    fn filters(&mut self, options: &mut Object) -> Result<Asked> {
        let rest_name = options.string("other_bucket_key")?;
        let with_rest = options.boolean("other_bucket")?.unwrap_or(rest_name.is_some());
        let (names, queries): (_, Vec<&Value>) = match options.required("filters")? {
            Value::Array(queries) => (None, queries.iter().collect()),
            named => {
                let mut named: Vec<_> = json::entries("filters", named)?.iter().collect();
                named.sort_unstable_by_key(|&(name, _)| name);
                let names = named.iter().map(|(name, _)| name.as_str());
                let names = names.chain(with_rest.then(|| rest_name.unwrap_or("_other_")));
                (Some(names.map(Into::into).collect()), named.iter().map(|&(_, query)| query).collect())
            }
        };
        if queries.is_empty() {
            return Err(Error::argument("[filters] needs at least one filter"));
        }
        self.add(queries.len())?;
        let queries = queries.into_iter().map(|query| parse::query(query, 0)).collect::<Result<_>>()?;
        Ok(Asked::Filters(Filters { queries, names, with_rest }))
    }

    fn add(&mut self, count: usize) -> Result<()> {
        self.count += count;
        if self.count <= MAX_AGGREGATIONS {
            return Ok(());
        }
        Err(Error::limit("the request has more aggregations and filters than the limit of 1,024"))
    }
}

fn check_nesting(type_name: &str, kind: &Asked, children: &[AggregationRequest], depth: usize) -> Result<()> {
    let is_metric = match kind {
        Asked::Geo(geo) => geo.is_metric(),
        _ => matches!(kind, Asked::Metric(..) | Asked::Cardinality(_)),
    };
    match kind {
        _ if is_metric && !children.is_empty() => {
            Err(Error::argument(format!("[{type_name}] has no buckets to nest aggregations in")))
        }
        Asked::Global if depth > 0 => Err(Error::argument("[global] cannot be nested")),
        _ => Ok(()),
    }
}
