//! Dates as milliseconds since 1970, read and printed in Elasticsearch's formats.
//!
//! Those are Java's patterns, with their optional sections, rounding and quirks, which no date crate reads. So a
//! `pattern` is compiled here, for `parse` and `print` to follow, and jiff supplies the calendar and the zones.

mod agreement;
mod clock;
mod math;
mod named;
mod parse;
mod pattern;
mod print;
#[cfg(test)]
mod recorded;
mod rounding;
mod stamp;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub(crate) use self::clock::{Instant, time_zone};
use self::pattern::Item;
pub(crate) use self::rounding::{Period, Rounding};
use super::decimal::Decimal;
use crate::error::{Error, Result};
use crate::json::brief;

/// Every alternative is tried on every value, and optional sections nest by recursion.
const MAX_FORMAT_BYTES: usize = 1024;

static DEFAULT: LazyLock<DateFormat> =
    LazyLock::new(|| DateFormat::new(DateFormat::DEFAULT).expect("the default format is valid"));

/// What a query's dates are relative to.
#[derive(Clone, Debug)]
pub(crate) struct DateContext {
    pub now: i64,
    pub zone: TimeZone,
    /// Overrides the field's format.
    pub format: Option<DateFormat>,
}

impl DateContext {
    pub fn now() -> Self {
        Self { now: Timestamp::now().as_millisecond(), zone: TimeZone::UTC, format: None }
    }

    /// Reads a query's date, which may have arithmetic, for a field of this format.
    pub fn read(&self, mapped: &DateFormat, text: &str, round_up: bool) -> Result<Instant> {
        self.format.as_ref().unwrap_or(mapped).parse_math_exactly(text, self.now, &self.zone, round_up)
    }
}

/// One or more ways to write a date, joined by `||`. The first is used for printing.
#[derive(Clone, Debug)]
pub(crate) struct DateFormat {
    name: Arc<str>,
    layouts: Arc<[Layout]>,
    printed: Layout,
    /// Whether reading is refused, for a request's format that is good only for printing.
    only_prints: bool,
}

#[derive(Clone, Debug)]
enum Layout {
    /// A count since 1970, of units that are ten to this power of milliseconds.
    Epoch(i32),
    Pattern {
        name: Arc<str>,
        items: Arc<[Item]>,
        reads_stamps: bool,
    },
}

impl Default for DateFormat {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl DateFormat {
    pub(super) const DEFAULT: &str = "strict_date_optional_time||epoch_millis";

    /// Takes every format that an index may have stored. [`Self::check`] says whether a new mapping may have it.
    pub fn new(format: &str) -> Result<Self> {
        if format.len() > MAX_FORMAT_BYTES {
            return Err(Error::limit(format!("a date format is limited to {MAX_FORMAT_BYTES} bytes")));
        }
        // Elasticsearch 6 marked Java patterns with an 8.
        let layouts = format.strip_prefix('8').unwrap_or(format).split("||").map(Layout::new);
        let layouts: Arc<[Layout]> = layouts
            .collect::<Result<_>>()
            .map_err(|error| error.within(format_args!("date format {format:?}")))?;
        Ok(Self { name: format.into(), printed: layouts[0].clone(), layouts, only_prints: false })
    }

    /// A format that a request gives. One such as `EEE` or `yyyy-ww` prints, and is refused when it is to read.
    pub fn requested(format: &str) -> Result<Self> {
        let format = Self::new(format)?;
        format.layouts.iter().try_for_each(Layout::check_printing)?;
        Ok(Self { only_prints: format.check().is_err(), ..format })
    }

    /// Refuses a format that OpenSearch would read or print otherwise.
    pub fn check(&self) -> Result<()> {
        self.layouts.iter().chain([&self.printed]).try_for_each(Layout::check_printing)?;
        self.layouts.iter().try_for_each(Layout::check_reading)
    }

    pub(super) fn printed_as(self, format: &str) -> Result<Self> {
        Ok(Self { printed: Self::new(format)?.printed, ..self })
    }

    /// Whether the text is an ISO 8601 date with a year, a month and a day, and perhaps a time.
    pub(super) fn is_full_iso_date(text: &str) -> bool {
        matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..])
            && DEFAULT.layouts[0].parse(text, &TimeZone::UTC, false).is_some()
    }

    /// Reads a date; `zone` applies if the text names none. With `round_up`, the parts of the time
    /// that the text leaves out are the latest possible.
    pub fn parse(&self, text: &str, zone: &TimeZone, round_up: bool) -> Result<i64> {
        self.parse_exactly(text, zone, round_up).map(|instant| instant.millis)
    }

    /// [`Self::parse`], to the nanosecond.
    pub fn parse_exactly(&self, text: &str, zone: &TimeZone, round_up: bool) -> Result<Instant> {
        if self.only_prints {
            self.check()?;
        }
        self.layouts.iter().find_map(|layout| layout.parse(text, zone, round_up)).ok_or_else(|| {
            Error::argument(format!("{:?} is not a date in the format {:?}", brief(&text), self.name))
                .with_hint("\"format\" in the mapping or the query takes other spellings, such as \"yyyy-MM-dd HH:mm:ss\"")
        })
    }

    /// Reads a date that may have arithmetic: `now-1d/d`, `2031-04-05||+1M`.
    pub fn parse_math(&self, text: &str, now: i64, zone: &TimeZone, round_up: bool) -> Result<i64> {
        self.parse_math_exactly(text, now, zone, round_up).map(|instant| instant.millis)
    }

    fn parse_math_exactly(&self, text: &str, now: i64, zone: &TimeZone, round_up: bool) -> Result<Instant> {
        let (anchor, steps) = match (text.strip_prefix("now"), text.split_once("||")) {
            (Some(steps), _) => (Instant::at_millis(now), steps),
            (None, Some((anchor, steps))) => (self.parse_exactly(anchor, zone, false)?, steps),
            (None, None) => return self.parse_exactly(text, zone, round_up),
        };
        let millis = math::apply(anchor.millis, steps, zone, round_up)
            .map_err(|error| error.within(format_args!("date math {:?}", brief(&text))))?;
        // As in Elasticsearch, rounding up stops at the start of the last millisecond.
        Ok(Instant { millis, nanos: if steps.contains('/') { 0 } else { anchor.nanos } })
    }

    /// Prints a date; one outside the years -9999 to 9999 is printed as its milliseconds.
    pub fn format(&self, millis: i64, zone: &TimeZone) -> String {
        self.format_exactly(Instant::at_millis(millis), zone)
    }

    /// [`Self::format`], with as many of the nanoseconds as the format shows.
    pub fn format_exactly(&self, instant: Instant, zone: &TimeZone) -> String {
        match &self.printed {
            Layout::Epoch(scale) => print::epoch(instant, *scale),
            Layout::Pattern { items, .. } => {
                print::pattern(items, instant, zone).unwrap_or_else(|| instant.millis.to_string())
            }
        }
    }

    /// As [`Self::format`], but a later year is printed too, with a `+`. That cannot be read back.
    pub fn format_any_year(&self, millis: i64, zone: &TimeZone) -> String {
        let printed = match &self.printed {
            Layout::Pattern { items, .. } => print::pattern(items, Instant::at_millis(millis), zone)
                .or_else(|| print::far_pattern(items, millis, zone)),
            Layout::Epoch(_) => None,
        };
        printed.unwrap_or_else(|| self.format(millis, zone))
    }
}

impl Layout {
    fn new(name: &str) -> Result<Self> {
        Ok(match name {
            "" => return Err(Error::argument("it has an empty alternative")),
            "epoch_micros" => Self::Epoch(-3),
            "epoch_millis" => Self::Epoch(0),
            "epoch_second" => Self::Epoch(3),
            _ => Self::Pattern {
                name: name.into(),
                items: named::compile(name)?.into(),
                reads_stamps: named::reads_stamps(name),
            },
        })
    }

    fn check_printing(&self) -> Result<()> {
        match self {
            Self::Pattern { name, items, .. } => agreement::check_printing(name, items),
            Self::Epoch(_) => Ok(()),
        }
    }

    fn check_reading(&self) -> Result<()> {
        match self {
            Self::Pattern { name, items, .. } => agreement::check_reading(name, items),
            Self::Epoch(_) => Ok(()),
        }
    }

    fn parse(&self, text: &str, zone: &TimeZone, round_up: bool) -> Option<Instant> {
        match *self {
            Self::Pattern { reads_stamps: true, .. }
                if !round_up && let Some(instant) = stamp::parse(text) =>
            {
                Some(instant)
            }
            Self::Pattern { ref items, .. } => parse::pattern(items, text, zone, round_up),
            Self::Epoch(_) if text.contains(['e', 'E', '+']) => None,
            Self::Epoch(scale) => {
                let nanos = Decimal::parse_scaled(text, scale + 6)?.floor();
                let is_rounded_up = round_up && !text.contains('.');
                let unit_nanos = 10i128.pow((scale + 6).unsigned_abs());
                let instant = Instant::try_from_nanos(nanos.saturating_add(if is_rounded_up {
                    unit_nanos - 1
                } else {
                    0
                }))?;
                // OpenSearch reads a count, too, as a time on the clock of a query's `time_zone`.
                Some(Instant { millis: clock::reread_in(instant.millis, zone), ..instant })
            }
        }
    }
}
