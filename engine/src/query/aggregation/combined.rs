//! `multi_terms` and `composite`: a bucket for each combination of values from several sources.

use serde_json::{Map, Value};

use super::geo::read_cells;
use super::histogram::HistogramRequest;
use super::source::{SourceRequest, Wanted};
use super::terms::read_tuning;
use super::{
    AggregationRequest, Interval, Key, MAX_BUCKETS, Order, OrderBy, Projection, ValueSource, too_many_buckets,
};
use crate::codec::number::{NumberKind, from_float};
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};
use crate::mapping::Definition;
use crate::query::options::required_scalar;

/// Every combination that is counted holds a number for each.
const MAX_SOURCES: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct MultiTerms<S = ValueSource> {
    pub sources: Vec<S>,
    pub size: usize,
    pub min_doc_count: u64,
    pub order: Vec<Order>,
    pub shows_error: bool,
}

#[derive(Clone, Debug)]
pub(in crate::query) struct CompositeRequest {
    pub(super) parts: Vec<Part<SourceRequest>>,
    size: usize,
    after: Option<Map<String, Value>>,
}

#[derive(Debug)]
pub(crate) struct Composite {
    pub parts: Vec<Part>,
    pub size: usize,
    /// One for each part, or none on the first page.
    pub after: Vec<After>,
}

/// One source of a `composite`.
#[derive(Clone, Debug)]
pub(crate) struct Part<S = ValueSource> {
    pub name: String,
    pub source: S,
    /// Of a histogram.
    pub interval: Option<Interval>,
    cells: Option<Projection>,
    pub descending: bool,
    /// Where the documents without a value go, if they get a bucket.
    pub missing: Option<End>,
    /// Whether its keys are texts in its `format`.
    pub is_formatted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    First,
    Last,
}

/// One part of the key that a page follows.
#[derive(Debug)]
pub(crate) enum After {
    Missing,
    At(Key),
    /// Between this key of a step and the one below it.
    Below(u64),
}

impl MultiTerms<SourceRequest> {
    pub(super) fn read(options: &mut Object, children: &[AggregationRequest]) -> Result<Self> {
        read_tuning(options)?;
        let sources = read_sources(options, "terms", 2)?;
        Ok(Self {
            sources: sources
                .iter()
                .map(|source| SourceRequest::read_alone("terms", source))
                .collect::<Result<_>>()?,
            size: options.positive("size")?.unwrap_or(10),
            min_doc_count: options.positive("min_doc_count")?.unwrap_or(1) as u64,
            order: Order::read_all(options, children, Order { by: OrderBy::Count, descending: true })?,
            shows_error: options.boolean("show_term_doc_count_error")?.unwrap_or(false),
        })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<MultiTerms> {
        let Self { size, min_doc_count, shows_error, .. } = *self;
        let sources = self.sources.iter().map(|source| source.resolve(indexes, Wanted::Keys, now));
        Ok(MultiTerms {
            sources: sources.collect::<Result<_>>()?,
            size,
            min_doc_count,
            order: self.order.clone(),
            shows_error,
        })
    }
}

impl CompositeRequest {
    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let mut parts: Vec<Part<_>> = Vec::new();
        for named in read_sources(options, "sources", 1)? {
            let (name, typed) = only_entry(named)?;
            if parts.iter().any(|part| part.name == name) {
                return Err(Error::argument(format!("two sources have the name {:?}", brief(&name))));
            }
            parts.push(
                Part::read(name, typed)
                    .map_err(|error| error.within(format!("source {:?}", brief(&name))))?,
            );
        }
        let after = options.get("after").map(|after| json::entries("after", after)).transpose()?;
        let fits = |after: &Map<_, _>| {
            after.len() == parts.len() && parts.iter().all(|part| after.contains_key(&part.name))
        };
        if !after.is_none_or(fits) {
            return Err(Error::argument("\"after\" needs one value for each source, under its name"));
        }
        match options.positive("size")?.unwrap_or(10) {
            size @ ..=MAX_BUCKETS => Ok(Self { parts, size, after: after.cloned() }),
            _ => Err(too_many_buckets()),
        }
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Composite> {
        let parts: Vec<Part> =
            self.parts.iter().map(|part| part.resolve(indexes, now)).collect::<Result<_>>()?;
        let after =
            parts.iter().filter_map(|part| Some(part.read_after(self.after.as_ref()?.get(&part.name)?, now)));
        let after = after.collect::<Result<_>>().map_err(|error| error.within("[after]"))?;
        Ok(Composite { parts, size: self.size, after })
    }
}

impl Part<SourceRequest> {
    fn read(name: &str, typed: &Value) -> Result<Self> {
        let (type_name, options) = only_entry(typed)?;
        let mut options = Object::new(type_name, options)?;
        let with_interval = |(source, interval)| (source, Some(interval), None);
        let (source, interval, cells) = match type_name {
            "terms" => (SourceRequest::read(&mut options)?, None, None),
            "histogram" => with_interval(HistogramRequest::steps_of_numbers(&mut options)?),
            "date_histogram" => with_interval(HistogramRequest::steps_of_dates(&mut options)?),
            "geotile_grid" => {
                (SourceRequest::of_points(&mut options)?, None, Some(read_cells(type_name, &mut options)?))
            }
            _ => {
                let known = ["terms", "histogram", "date_histogram", "geotile_grid"];
                return Err(json::unknown("source type", type_name, &known, &[]));
            }
        };
        let descending = options.choice("order", &[("asc", false), ("desc", true)])?.unwrap_or(false);
        let ends = [("default", None), ("first", Some(End::First)), ("last", Some(End::Last))];
        let missing =
            match (options.boolean("missing_bucket")?, options.choice("missing_order", &ends)?.flatten()) {
                (Some(true), None) => Some(if descending { End::Last } else { End::First }),
                (Some(true), end) | (_, end @ None) => end,
                _ => return Err(Error::argument("\"missing_order\" needs \"missing_bucket\": true")),
            };
        let is_formatted = source.format.is_some();
        options.finish(&[])?;
        Ok(Self { name: name.into(), source, interval, cells, descending, missing, is_formatted })
    }

    fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Part> {
        let Self { cells, descending, missing, is_formatted, .. } = *self;
        let source = match (cells, &self.interval) {
            (Some(cells), _) => {
                self.source.resolve(indexes, Wanted::Points, now)?.projected(cells, NumberKind::Unsigned)
            }
            (_, Some(Interval::Dates { .. })) => self.source.resolve(indexes, Wanted::Dates, now)?,
            (_, Some(Interval::Numbers { .. })) => self.source.resolve(indexes, Wanted::Numbers, now)?,
            (_, None) => self.source.resolve(indexes, Wanted::Keys, now)?,
        };
        let (name, interval) = (self.name.clone(), self.interval.clone());
        Ok(Part { name, source, interval, cells, descending, missing, is_formatted })
    }
}

impl Part {
    fn read_after(&self, value: &Value, now: i64) -> Result<After> {
        let wrong =
            || Error::argument(format!("{} is no key of the source {:?}", brief(value), brief(&self.name)));
        if value.is_null() {
            return self.missing.map(|_| After::Missing).ok_or_else(wrong);
        }
        if let Some(interval) = &self.interval {
            let start = self.source.read_bound(value, now)?;
            // Division may put the start of a bucket of fractions into the one before.
            let step = interval.step(start);
            let own = [step, interval.after(step)].into_iter().find(|&step| interval.start(step) == start);
            return Ok(own.map_or(After::Below(from_float(step.next_up())), |step| {
                After::At(Key::Number(from_float(step)))
            }));
        }
        let text = required_scalar("after", value)?;
        let key = match self.source.grid() {
            Some(grid) => grid.tile_named(&text).map(Key::Number),
            None if value.is_number() => self.source.unformatted().read_key(&text, now)?,
            None => self.source.read_key(&text, now)?,
        };
        key.map(After::At).ok_or_else(wrong)
    }
}

fn read_sources<'a>(options: &mut Object<'a>, key: &'static str, least: usize) -> Result<&'a [Value]> {
    match json::one_or_many(options.required(key)?) {
        few if few.len() < least => Err(Error::argument(format!("{key:?} needs {least} or more entries"))),
        many if many.len() > MAX_SOURCES => {
            Err(Error::limit(format!("{key:?} has more entries than the limit of {MAX_SOURCES}")))
        }
        sources => Ok(sources),
    }
}

fn only_entry(object: &Value) -> Result<(&str, &Value)> {
    let mut entries = json::entries("sources", object)?.iter();
    match (entries.next(), entries.next()) {
        (Some((key, value)), None) => Ok((key, value)),
        _ => Err(Error::syntax("a source is written as {NAME: {TYPE: {…}}}")),
    }
}
