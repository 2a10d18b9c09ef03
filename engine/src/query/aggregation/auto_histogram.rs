//! `auto_date_histogram`: the shortest of some usual intervals that makes few enough buckets.

use jiff::tz::TimeZone;

use super::source::{SourceRequest, Wanted};
use super::{MAX_BUCKETS, ValueSource, too_many_buckets};
use crate::error::Result;
use crate::json::Object;
use crate::mapping::{Definition, Period, Rounding};

/// Each unit's name, its letter, and how many of it may make a bucket.
const UNITS: [(&str, char, Period, &[usize]); 6] = [
    ("second", 's', Period::Millis(1_000), &[1, 5, 10, 30]),
    ("minute", 'm', Period::Millis(60_000), &[1, 5, 10, 30]),
    ("hour", 'h', Period::Millis(3_600_000), &[1, 3, 12]),
    ("day", 'd', Period::Day, &[1, 7]),
    ("month", 'M', Period::Months(1), &[1, 3]),
    ("year", 'y', Period::Months(12), &[1, 5, 10, 20, 50, 100]),
];

#[derive(Clone, Debug)]
pub(crate) struct AutoHistogram<S = ValueSource> {
    pub source: S,
    /// At most this many.
    pub buckets: usize,
    /// From the shortest that is allowed.
    pub units: Vec<Unit>,
}

#[derive(Clone, Debug)]
pub(crate) struct Unit {
    pub letter: char,
    pub rounding: Rounding,
    /// Ascending.
    pub multiples: &'static [usize],
}

impl AutoHistogram<SourceRequest> {
    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let source = SourceRequest::read_with_zone(options)?;
        let places: Vec<_> = UNITS.iter().enumerate().map(|(place, unit)| (unit.0, place)).collect();
        let shortest = options.choice("minimum_interval", &places)?.unwrap_or(0);
        let zone = source.zone.clone().unwrap_or(TimeZone::UTC);
        let units = UNITS[shortest..].iter().map(|&(_, letter, period, multiples)| Unit {
            letter,
            rounding: Rounding::new(period, zone.clone()),
            multiples,
        });
        match options.positive("buckets")?.unwrap_or(10) {
            buckets @ ..=MAX_BUCKETS => Ok(Self { source, buckets, units: units.collect() }),
            _ => Err(too_many_buckets()),
        }
    }

    pub(super) fn resolve(&self, indexes: &[&Definition], now: i64) -> Result<AutoHistogram> {
        let source = self.source.resolve(indexes, Wanted::Dates, now)?;
        Ok(AutoHistogram { source, buckets: self.buckets, units: self.units.clone() })
    }
}
