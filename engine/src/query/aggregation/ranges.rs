//! The `range` and `date_range` aggregations: a bucket for each given range.

use serde_json::Value;

use super::source::{SourceRequest, Wanted};
use super::{MAX_BUCKETS, ValueSource, too_many_buckets};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::mapping::Definition;

#[derive(Clone, Debug)]
pub(in crate::query) struct RangesRequest {
    pub(super) source: SourceRequest,
    /// The key, `from` and `to` of each.
    ranges: Vec<(Option<String>, Option<Value>, Option<Value>)>,
    keyed: bool,
    of_dates: bool,
}

#[derive(Debug)]
pub(crate) struct Ranges {
    pub source: ValueSource,
    /// Sorted by `from`, then by `to`. They may overlap.
    pub ranges: Vec<Range>,
    /// Whether the response has an object of buckets, not a list.
    pub keyed: bool,
    pub of_dates: bool,
}

/// From `from` up to but without `to`. An open end is infinite.
#[derive(Debug)]
pub(crate) struct Range {
    pub key: String,
    pub from: f64,
    pub to: f64,
    /// Where its bucket comes in the response, if the request's order counts.
    pub place: Option<usize>,
}

impl RangesRequest {
    pub(super) fn read(options: &mut Object, of_dates: bool) -> Result<Self> {
        let source =
            if of_dates { SourceRequest::read_with_zone(options) } else { SourceRequest::read(options) }?;
        Self::read_on(source, options, of_dates)
    }

    pub(super) fn read_on(source: SourceRequest, options: &mut Object, of_dates: bool) -> Result<Self> {
        let ranges = json::one_or_many(options.required("ranges")?);
        match ranges.len() {
            0 => return Err(Error::argument("\"ranges\" needs at least one range")),
            1..=MAX_BUCKETS => {}
            _ => return Err(too_many_buckets()),
        }
        let ranges = ranges.iter().map(|range| {
            let mut range = Object::new("ranges", range)?;
            let read = (range.scalar("key")?, range.get("from").cloned(), range.get("to").cloned());
            range.finish(&[]).map(|()| read)
        });
        let keyed = options.boolean("keyed")?.unwrap_or(false);
        Ok(Self { source, ranges: ranges.collect::<Result<_>>()?, keyed, of_dates })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Ranges> {
        let wanted = if self.of_dates { Wanted::Dates } else { Wanted::Numbers };
        self.resolve_on(self.source.resolve(indexes, wanted, now)?, now)
    }

    pub(super) fn resolve_on(&self, source: ValueSource, now: i64) -> Result<Ranges> {
        // Distances start at zero, which Elasticsearch names as an open end. It shows their ranges unsorted.
        let of_distances = source.projection.is_some();
        let least = if of_distances { 0.0 } else { f64::NEG_INFINITY };
        let bound = |bound: &Option<Value>, open: f64| match bound {
            None => Ok(open),
            // Here a number is in the date format, so that it can count seconds.
            Some(Value::Number(number)) if self.of_dates => source.read_number(&number.to_string(), now),
            Some(bound) => source.read_bound(bound, now),
        };
        let name = |bound: f64| match bound.is_finite() {
            true => source.name_of(bound),
            false => "*".into(),
        };
        let ranges = self.ranges.iter().enumerate().map(|(place, (key, from, to))| {
            let (from, to) = (bound(from, least)?, bound(to, f64::INFINITY)?);
            let start = if from == least { f64::NEG_INFINITY } else { from };
            Ok(Range {
                key: key.clone().unwrap_or_else(|| format!("{}-{}", name(start), name(to))),
                from,
                to,
                place: of_distances.then_some(place),
            })
        });
        let mut ranges: Vec<Range> = ranges.collect::<Result<_>>()?;
        ranges.sort_by(|a, b| a.from.total_cmp(&b.from).then(a.to.total_cmp(&b.to)));
        Ok(Ranges { source, ranges, keyed: self.keyed, of_dates: self.of_dates })
    }
}
