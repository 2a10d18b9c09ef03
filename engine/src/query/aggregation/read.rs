//! The tree of named aggregations in a request.

use serde_json::Value;

use super::addresses::AddressRangesRequest;
use super::combined::CompositeRequest;
use super::geo::GeoRequest;
use super::histogram::HistogramRequest;
use super::pipeline::{self, Pipeline};
use super::ranges::RangesRequest;
use super::source::SourceRequest;
use super::terms::TermsRequest;
use super::{
    Adjacency, Aggregation, AggregationRequest, Asked, AutoHistogram, Filters, Measure, Metric, MultiTerms,
    Sampler, Significant, Statistic, TopHits, TopMetrics, within,
};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;
use crate::query::parse;

/// Each aggregation reads the matching documents once more, and each filter holds a bit for each.
const MAX_AGGREGATIONS: usize = 1_024;

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "avg", "cardinality", "date_histogram", "date_range", "filter", "filters", "global", "histogram",
    "geo_bounds", "geo_centroid", "geo_distance", "geohash_grid", "geotile_grid",
    "ip_range", "max", "min", "missing", "nested", "range", "reverse_nested", "stats", "sum", "terms", "value_count",
    "extended_stats", "median_absolute_deviation", "percentile_ranks", "percentiles", "top_hits", "top_metrics", "weighted_avg",
    "adjacency_matrix", "auto_date_histogram", "composite", "diversified_sampler", "multi_terms", "rare_terms",
    "sampler", "significant_terms", "significant_text",
];
#[rustfmt::skip]
const UNSUPPORTED_TYPES: &[&str] = &[
    "boxplot", "children", "cumulative_cardinality", "geohex_grid", "matrix_stats", "moving_percentiles",
    "normalize", "parent", "random_sampler", "rate", "scripted_metric", "string_stats", "t_test", "variable_width_histogram",
];
const UNSUPPORTED_OPTIONS: &[&str] = &["script", "script_heuristic", "source_fields"];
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
        let known = [TYPES, pipeline::TYPES, BESIDE_THE_TYPE].concat();
        if let Some((key, _)) = types.clone().find(|(key, _)| !known.contains(&key.as_str())) {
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
            "rare_terms" => Asked::Terms(Box::new(TermsRequest::read_rare(options)?)),
            "multi_terms" => Asked::MultiTerms(MultiTerms::read(options, children)?),
            "composite" => Asked::Composite(CompositeRequest::read(options)?),
            "significant_terms" | "significant_text" => {
                Asked::Significant(Box::new(Significant::read(options, name == "significant_text")?))
            }
            "extended_stats"
            | "median_absolute_deviation"
            | "percentile_ranks"
            | "percentiles"
            | "weighted_avg" => Asked::Measure(Box::new(Measure::read(name, options)?)),
            "top_hits" => Asked::TopHits(Box::new(TopHits::read(options)?)),
            "top_metrics" => Asked::TopMetrics(TopMetrics::read(options)?),
            "sampler" | "diversified_sampler" => Asked::Sampler(Sampler::read(options, name != "sampler")?),
            "adjacency_matrix" => {
                let matrix = Adjacency::read(options)?;
                self.add(matrix.queries.len())?;
                Asked::Adjacency(matrix)
            }
            _ if pipeline::TYPES.contains(&name) => Asked::Pipeline(Box::new(Pipeline::read(name, options)?)),
            "auto_date_histogram" => Asked::AutoHistogram(AutoHistogram::read(options)?),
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
                let rest_name = with_rest.then(|| rest_name.unwrap_or("_other_"));
                if let Some((name, _)) = named.iter().find(|(name, _)| Some(name.as_str()) == rest_name) {
                    let name = json::brief(name);
                    let problem = format!("[filters] {name:?} names both a filter and the other bucket");
                    return Err(Error::argument(problem).with_hint("choose another \"other_bucket_key\""));
                }
                let names = named.iter().map(|(name, _)| name.as_str()).chain(rest_name);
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
    match kind {
        Asked::Significant(significant) if significant.of_words && !children.is_empty() => {
            Err(Error::argument("[significant_text] takes no nested aggregations"))
        }
        _ if !(kind.has_one_bucket() || kind.has_many_buckets() || children.is_empty()) => {
            Err(Error::argument(format!("[{type_name}] has no buckets to nest aggregations in")))
        }
        Asked::Global if depth > 0 => Err(Error::argument("[global] cannot be nested")),
        _ => Ok(()),
    }
}
