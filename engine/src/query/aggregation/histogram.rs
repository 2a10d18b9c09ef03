//! The `histogram` and `date_histogram` aggregations: a bucket for each interval.

use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use serde_json::Value;

use super::source::{SourceRequest, Wanted};
use super::{AggregationRequest, Computed, Order, OrderBy, ValueSource};
use crate::codec::number::NumberKind;
use crate::duration::parse_duration;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};
use crate::mapping::{Definition, Period, Rounding};

const CALENDAR_UNITS: &[(&str, &str, Period)] = &[
    ("second", "1s", Period::Millis(1_000)),
    ("minute", "1m", Period::Millis(60_000)),
    ("hour", "1h", Period::Millis(3_600_000)),
    ("day", "1d", Period::Day),
    ("week", "1w", Period::Week),
    ("month", "1M", Period::Months(1)),
    ("quarter", "1q", Period::Months(3)),
    ("year", "1y", Period::Months(12)),
];

#[derive(Clone, Debug)]
pub(in crate::query) struct HistogramRequest {
    pub(super) source: SourceRequest,
    interval: Interval,
    min_doc_count: u64,
    order: Vec<Order>,
    keyed: bool,
    extended_bounds: [Option<Value>; 2],
    hard_bounds: [Option<Value>; 2],
}

/// A bucket is known by its *step*: see [`Interval::step`].
#[derive(Debug)]
pub(crate) struct Histogram {
    pub source: ValueSource,
    pub interval: Interval,
    pub min_doc_count: u64,
    pub order: Vec<Order>,
    /// Whether the response has an object of buckets, not a list.
    pub keyed: bool,
    /// The steps that empty buckets reach at least.
    pub extended_bounds: [Option<f64>; 2],
    /// The only steps that get a bucket.
    pub hard_bounds: RangeInclusive<f64>,
}

#[derive(Clone, Debug)]
pub(crate) enum Interval {
    Numbers { width: f64, offset: f64 },
    Dates { rounding: Rounding, offset: i64 },
}

/// How the intervals of a range field fall into buckets.
#[derive(Clone, Debug)]
pub(crate) struct Spans {
    /// Of the intervals' ends.
    pub kind: NumberKind,
    pub interval: Interval,
    /// The first and the last that get a bucket.
    pub steps: RangeInclusive<f64>,
}

impl Interval {
    /// The whole number that names a value's bucket: how many widths, or its start before the offset.
    #[inline]
    pub fn step(&self, value: f64) -> f64 {
        match self {
            // Adding zero turns -0 into 0.
            Self::Numbers { width, offset } => ((value - offset) / width).floor() + 0.0,
            Self::Dates { rounding, offset } => rounding.floor((value as i64).saturating_sub(*offset)) as f64,
        }
    }

    /// The step of the following bucket.
    pub fn after(&self, step: f64) -> f64 {
        match self {
            Self::Numbers { .. } => step + 1.0,
            Self::Dates { rounding, .. } => rounding.next(step as i64) as f64,
        }
        .max(step.next_up())
    }

    /// Where a step's bucket starts.
    pub fn start(&self, step: f64) -> f64 {
        match self {
            Self::Numbers { width, offset } => step * width + offset,
            Self::Dates { offset, .. } => step + *offset as f64,
        }
    }
}

impl HistogramRequest {
    pub(super) fn of_numbers(options: &mut Object, children: &[AggregationRequest]) -> Result<Self> {
        let (source, interval) = Self::steps_of_numbers(options)?;
        Self::read(options, children, source, interval)
    }

    pub(super) fn of_dates(options: &mut Object, children: &[AggregationRequest]) -> Result<Self> {
        let (source, interval) = Self::steps_of_dates(options)?;
        Self::read(options, children, source, interval)
    }

    pub(super) fn steps_of_numbers(options: &mut Object) -> Result<(SourceRequest, Interval)> {
        let source = SourceRequest::read(options)?;
        let width = options.required_as("interval", Object::number)?;
        if width <= 0.0 {
            return Err(Error::argument("\"interval\" must be more than 0"));
        }
        let offset = options.number("offset")?.unwrap_or(0.0);
        Ok((source, Interval::Numbers { width, offset }))
    }

    pub(super) fn steps_of_dates(options: &mut Object) -> Result<(SourceRequest, Interval)> {
        let source = SourceRequest::read_with_zone(options)?;
        let rounding = Rounding::new(read_period(options)?, source.zone.clone().unwrap_or(TimeZone::UTC));
        let offset = options.scalar("offset")?.map_or(Ok(0), |offset| match offset.strip_prefix('-') {
            Some(back) => millis(back).map(|back| -back),
            None => millis(offset.strip_prefix('+').unwrap_or(&offset)),
        })?;
        Ok((source, Interval::Dates { rounding, offset }))
    }

    fn read(
        options: &mut Object,
        children: &[AggregationRequest],
        source: SourceRequest,
        interval: Interval,
    ) -> Result<Self> {
        Ok(Self {
            source,
            interval,
            min_doc_count: options.count("min_doc_count")?.unwrap_or(0),
            order: Order::read_all(options, children, Order { by: OrderBy::Key, descending: false })?,
            keyed: options.boolean("keyed")?.unwrap_or(false),
            extended_bounds: read_bounds(options, "extended_bounds")?,
            hard_bounds: read_bounds(options, "hard_bounds")?,
        })
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<Histogram> {
        let of_dates = matches!(self.interval, Interval::Dates { .. });
        let wanted = if of_dates { Wanted::Dates } else { Wanted::Numbers };
        let (mut source, ends) = match self.source.resolve_ranges(indexes, wanted)? {
            Some((source, ends)) => (source, Some(ends)),
            None => (self.source.resolve(indexes, wanted, now)?, None),
        };
        let numbers = |bounds: &[Option<Value>; 2]| {
            let [min, max] = bounds.each_ref().map(|end| end.as_ref().map(|end| source.read_bound(end, now)));
            match [min.transpose()?, max.transpose()?] {
                [Some(min), Some(max)] if min > max => {
                    Err(Error::argument("\"min\" is greater than \"max\""))
                }
                bounds => Ok(bounds),
            }
        };
        let (extended, [min, max]) = (numbers(&self.extended_bounds)?, numbers(&self.hard_bounds)?);
        if extended
            .iter()
            .flatten()
            .any(|&end| min.is_some_and(|min| end < min) || max.is_some_and(|max| end > max))
        {
            return Err(Error::argument("\"extended_bounds\" must lie within \"hard_bounds\""));
        }
        // As in Elasticsearch: only the extended bounds of numbers move with the offset, and only the
        // hard bounds of dates are rounded, and leave their last bucket out.
        let (extended_bounds, first, last) = match &self.interval {
            numbers @ Interval::Numbers { width, .. } => (
                extended.map(|end| end.map(|end| numbers.step(end))),
                min.map(|min| min / width),
                max.map(|max| max / width),
            ),
            Interval::Dates { rounding, .. } => {
                let floor = |end: f64| rounding.floor(end as i64) as f64;
                (extended.map(|end| end.map(floor)), min.map(floor), max.map(|max| floor(max) - 1.0))
            }
        };
        let mut hard_bounds = first.unwrap_or(f64::NEG_INFINITY)..=last.unwrap_or(f64::INFINITY);
        if let Some(kind) = ends {
            // Ranges are cut to the bounds, so both of those keep their buckets.
            let step = |end: Option<f64>, open| end.map_or(open, |end| self.interval.step(end));
            hard_bounds = step(min, f64::NEG_INFINITY)..=step(max, f64::INFINITY);
            let spans = Spans { kind, interval: self.interval.clone(), steps: hard_bounds.clone() };
            source.computed = Some(Computed::Spans(Box::new(spans)));
        }
        Ok(Histogram {
            source,
            interval: self.interval.clone(),
            min_doc_count: self.min_doc_count,
            order: self.order.clone(),
            keyed: self.keyed,
            extended_bounds,
            hard_bounds,
        })
    }
}

fn read_period(options: &mut Object) -> Result<Period> {
    let calendar = |text: &str| {
        calendar_unit(text).ok_or_else(|| {
            let names = CALENDAR_UNITS.iter().map(|&(name, ..)| name);
            Error::argument(format!("{:?} is not one unit of the calendar", brief(&text)))
                .with_hint(
                    "use second, minute, hour, day, week, month, quarter or year, or a \"fixed_interval\"",
                )
                .suggesting(text, names)
        })
    };
    let fixed = |text: &str| fixed_length(text).map(Period::Millis);
    match (
        options.string("calendar_interval")?,
        options.string("fixed_interval")?,
        options.scalar("interval")?,
    ) {
        (Some(unit), None, None) => calendar(unit),
        (None, Some(length), None) => fixed(length),
        (None, None, Some(either)) => calendar(&either).or_else(|_| fixed(&either)),
        _ => Err(Error::syntax("it needs either \"calendar_interval\" or \"fixed_interval\"")),
    }
}

/// The milliseconds of a unit of the calendar, on average, or of a length of time.
pub(super) fn unit_length(text: &str) -> Result<f64> {
    const DAY: f64 = 86_400_000.0;
    Ok(match calendar_unit(text) {
        Some(Period::Millis(length)) => length as f64,
        Some(Period::Day) => DAY,
        Some(Period::Week) => 7.0 * DAY,
        Some(Period::Months(months)) => f64::from(months) * 365.2425 * DAY / 12.0,
        None => fixed_length(text)? as f64,
    })
}

fn calendar_unit(text: &str) -> Option<Period> {
    CALENDAR_UNITS.iter().find(|&&(name, short, _)| text == name || text == short).map(|&(.., period)| period)
}

fn fixed_length(text: &str) -> Result<i64> {
    match millis(text)? {
        0 => Err(Error::argument("the interval must be at least 1ms")),
        length => Ok(length),
    }
}

/// A length of time; a bare number is milliseconds.
fn millis(text: &str) -> Result<i64> {
    let length =
        text.parse::<u64>().map(u128::from).or_else(|_| parse_duration(text).map(|time| time.as_millis()))?;
    length.try_into().map_err(|_| Error::argument(format!("{:?} is too long a time", brief(&text))))
}

fn read_bounds(options: &mut Object, key: &'static str) -> Result<[Option<Value>; 2]> {
    let Some(bounds) = options.get(key) else { return Ok([None, None]) };
    let mut bounds = json::Object::new(key, bounds)?;
    let read = [bounds.get("min").cloned(), bounds.get("max").cloned()];
    bounds.finish(&[]).map(|()| read)
}
