//! `count --by`, as the pages of a `composite` aggregation, which has every group and approximates none.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::fields::{Exact, Fields, Kind};
use super::groups::{Group, Groups};
use crate::error::{Error, Result};
use crate::reply::SearchReply;
use crate::search::Search;

/// Within every engine's default limit on buckets.
const PAGE_GROUPS: usize = 50_000;
/// The most that a cluster takes. Below it, its count of distinct values is close to exact.
const PRECISION: u32 = 40_000;
/// A percentile is one of the values, and the median of an even number of them lies between these two.
const AROUND_THE_MIDDLE: [f64; 2] = [50.0 - 1e-10, 50.0];

/// Each unit of the calendar, with how its keys are spelt.
const UNITS: [(&str, &str); 7] = [
    ("minute", "%Y-%m-%dT%H:%M"),
    ("hour", "%Y-%m-%dT%H:%M"),
    ("day", "%Y-%m-%d"),
    ("week", "%Y-%m-%d"),
    ("month", "%Y-%m"),
    ("quarter", "%Y-%m"),
    ("year", "%Y"),
];

/// What is worked out for each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is its name")]
pub enum Measure {
    Sum,
    Avg,
    Min,
    Max,
    Median,
    /// How many different values there are.
    Distinct,
}

impl Measure {
    /// Every one.
    #[doc(hidden)]
    pub const ALL: [Self; 6] = [Self::Sum, Self::Avg, Self::Min, Self::Max, Self::Median, Self::Distinct];

    /// In lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Avg => "avg",
            Self::Min => "min",
            Self::Max => "max",
            Self::Median => "median",
            Self::Distinct => "distinct",
        }
    }

    fn aggregation(self, field: &Exact) -> Result<Value> {
        let name = &field.name;
        match (self, field.kind) {
            (Self::Distinct, _) => {
                Ok(json!({"cardinality": {"field": name, "precision_threshold": PRECISION}}))
            }
            (_, Kind::Text | Kind::Other) if name.ends_with(".keyword") => {
                let text = name.trim_end_matches(".keyword");
                let hint = format!(
                    "`shardwell reindex` with --type {text}=double makes it a number; --null in a load skips a spelling such as NA"
                );
                Err(Error::argument(format!("--{} needs numbers, and {text:?} is text", self.name()))
                    .with_hint(hint))
            }
            (Self::Median, _) => {
                Ok(json!({"percentiles": {"field": name, "percents": AROUND_THE_MIDDLE, "keyed": false}}))
            }
            _ => Ok(json!({self.name(): {"field": name}})),
        }
    }

    fn read(self, result: &Value, field: &Exact) -> Value {
        let middle = |side: usize| result["values"][side]["value"].as_f64();
        let median = middle(0).zip(middle(1)).map(|(lower, upper)| lower.midpoint(upper)).into();
        let value = if self == Self::Median { &median } else { &result["value"] };
        let is_time = field.kind == Kind::Date && !matches!(self, Self::Sum | Self::Distinct);
        if is_time { spelt_time(value, "%Y-%m-%dT%H:%M:%S%.fZ") } else { without_point(value) }
    }
}

/// Groups of documents, and what to work out for each.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Grouping {
    /// Each key: a field; `FIELD:WIDTH` for numbers; or for dates `FIELD:UNIT`, such as `month`, or a length such as
    /// `15m`. A date alone goes by day. Without keys, all the documents are one group.
    pub by: Vec<String>,
    /// Each with its field.
    pub measures: Vec<(Measure, String)>,
    /// Keeps only this many groups, those with the most documents.
    pub top: Option<usize>,
}

struct Key {
    name: String,
    source: Value,
    is_histogram: bool,
    time_format: Option<&'static str>,
}

impl Key {
    fn parse(given: &str, fields: &Fields) -> Result<Self> {
        let is_name = fields.names().any(|name| name == given);
        let (name, step) = given
            .rsplit_once(':')
            .filter(|_| !is_name)
            .map_or((given, None), |(name, step)| (name, Some(step)));
        let (field, step) = (fields.exact(name)?, step.map(str::to_lowercase));
        let (kind, mut options, time_format) = match (field.kind, step.as_deref()) {
            (Kind::Date, step) => {
                let (options, format) = date_step(step.unwrap_or("day"))?;
                ("date_histogram", options, Some(format))
            }
            (_, None) => ("terms", json!({}), None),
            (Kind::Number, Some(step)) => {
                let width = step.parse().ok().filter(|width: &f64| width.is_finite() && *width > 0.0);
                let width = width.ok_or_else(|| {
                    Error::argument(format!(
                        "{name:?} is a number, so it needs a width such as 10, not {step:?}"
                    ))
                })?;
                ("histogram", json!({"interval": width}), None)
            }
            (_, Some(_)) => {
                return Err(Error::argument(format!(
                    "{name:?} is neither a number nor a date, so it has no steps"
                )));
            }
        };
        (options["field"], options["missing_bucket"]) = (field.name.into(), true.into());
        Ok(Self {
            name: name.to_owned(),
            source: json!({kind: options}),
            is_histogram: kind != "terms",
            time_format,
        })
    }
}

fn date_step(step: &str) -> Result<(Value, &'static str)> {
    if let Some((unit, format)) = UNITS.iter().find(|(unit, _)| *unit == step.trim_end_matches('s')) {
        return Ok((json!({"calendar_interval": unit}), format));
    }
    match humantime::parse_duration(step) {
        Ok(length) if length.as_secs() > 0 => {
            Ok((json!({"fixed_interval": format!("{}ms", length.as_millis())}), "%Y-%m-%dT%H:%M:%S"))
        }
        _ => Err(Error::argument(format!("{step:?} is not a step of time"))
            .with_hint("give minute, hour, day, week, month, quarter or year, or a length such as 15m")),
    }
}

fn spelt_time(millis: &Value, format: &str) -> Value {
    let time = millis.as_f64().and_then(|millis| Timestamp::from_millisecond(millis.round() as i64).ok());
    time.map_or_else(|| millis.clone(), |time| time.strftime(format).to_string().into())
}

/// A whole number as an integer, as far as a float holds every one.
fn without_point(value: &Value) -> Value {
    match value
        .as_f64()
        .filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 2f64.powi(53))
    {
        Some(whole) => (whole as i64).into(),
        None => value.clone(),
    }
}

impl Grouping {
    /// Whether any key is a histogram's.
    #[doc(hidden)]
    pub fn has_steps(&self, fields: &Fields) -> Result<bool> {
        Ok(self.keys(fields)?.iter().any(|key| key.is_histogram))
    }

    fn keys(&self, fields: &Fields) -> Result<Vec<Key>> {
        self.by.iter().map(|given| Key::parse(given, fields)).collect()
    }

    /// Groups the matches of a search. `ask` runs a search, and is called once for each page of groups.
    pub fn run<E: From<Error>>(
        &self,
        search: &Search,
        fields: &Fields,
        mut ask: impl FnMut(&Search) -> Result<SearchReply, E>,
    ) -> Result<Groups, E> {
        let keys = self.keys(fields)?;
        let measured = self.measures.iter().map(|(measure, field)| Ok((*measure, fields.exact(field)?)));
        let measured = measured.collect::<Result<Vec<_>>>()?;
        let metric = |(at, (measure, field)): (usize, &(Measure, Exact))| {
            Ok((format!("m{at}"), measure.aggregation(field)?))
        };
        let metrics = measured.iter().enumerate().map(metric).collect::<Result<Map<_, _>>>()?;
        let group_of = |bucket: &Value| Group {
            keys: (0..keys.len()).map(|at| without_point(&bucket["key"][format!("k{at}")])).collect(),
            count: bucket["doc_count"].as_u64().unwrap_or_default(),
            measures: (0..)
                .zip(&measured)
                .map(|(at, (measure, field))| measure.read(&bucket[format!("m{at}")], field))
                .collect(),
        };
        let measure_names =
            self.measures.iter().map(|(measure, field)| format!("{}_{field}", measure.name()));
        let mut groups = Groups::named(keys.iter().map(|key| key.name.as_str()), measure_names.collect());

        let mut aggregation =
            if keys.is_empty() { json!({"filter": {"match_all": {}}}) } else { composite(&keys) };
        aggregation["aggs"] = metrics.into();
        loop {
            let page = search
                .clone()
                .with("size", 0)
                .with("track_total_hits", true)
                .with("aggs", json!({"g": aggregation}));
            let mut reply = ask(&page)?;
            let result = reply.aggregations.remove("g").unwrap_or_default();
            let buckets = result["buckets"].as_array().map_or(std::slice::from_ref(&result), Vec::as_slice);
            groups.count = reply.hits.total.map_or(0, |total| total.value);
            groups.groups.extend(buckets.iter().map(group_of));
            if buckets.len() < PAGE_GROUPS {
                return Ok(self.finish(groups, &keys));
            }
            self.top.into_iter().for_each(|most| groups.keep_largest(most));
            aggregation["composite"]["after"] = result["after_key"].clone();
        }
    }

    fn finish(&self, mut groups: Groups, keys: &[Key]) -> Groups {
        groups.keep_largest(self.top.unwrap_or(usize::MAX));
        if keys.iter().any(|key| key.is_histogram) {
            groups.nest(&keys.iter().map(|key| key.is_histogram).collect::<Vec<_>>());
        }
        for (value, key) in groups.groups.iter_mut().flat_map(|group| group.keys.iter_mut().zip(keys)) {
            if let Some(format) = key.time_format {
                *value = spelt_time(value, format);
            }
        }
        groups
    }
}

fn composite(keys: &[Key]) -> Value {
    let sources: Vec<_> = (0..).zip(keys).map(|(at, key)| json!({format!("k{at}"): key.source})).collect();
    json!({"composite": {"size": PAGE_GROUPS, "sources": sources}})
}
