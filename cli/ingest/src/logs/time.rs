//! The times that logs write.

use std::borrow::Cow;
use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// Beside ISO 8601: web servers' access logs, nginx's and Go's, Apache's error log, and syslog's, which has no year.
const FORMATS: [&str; 6] = [
    "%d/%b/%Y:%H:%M:%S%.f %z",
    "%d/%b/%Y:%H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f %z",
    "%a %b %e %H:%M:%S%.f %Y",
    "%b %e %H:%M:%S%.f",
];

/// A leap day is at most this many years back.
const YEARS_TRIED: i16 = 8;

/// What completes a time that leaves out its zone or its year.
pub struct Calendar {
    zone: TimeZone,
    /// No line is from later than this. `None` stands for the moment of reading.
    written: Option<SystemTime>,
}

impl Calendar {
    pub fn new(written: Option<SystemTime>) -> Self {
        Self { zone: TimeZone::system(), written }
    }

    pub fn parse(&self, text: &str) -> Option<Timestamp> {
        // Python and log4j put a comma before the milliseconds.
        let text = if text.contains(',') { Cow::Owned(text.replace(',', ".")) } else { Cow::Borrowed(text) };
        if let Some(time) = since_1970(&text) {
            return Some(time);
        }
        if text.as_bytes().get(4) == Some(&b'-') {
            let local = || self.in_zone(text.parse().ok()?);
            if let Some(time) = text.parse().ok().or_else(local) {
                return Some(time);
            }
        }
        let parts = FORMATS.iter().find_map(|format| strtime::parse(format, &*text).ok())?;
        match (parts.offset(), parts.year()) {
            (Some(_), _) => parts.to_timestamp().ok(),
            (None, Some(_)) => self.in_zone(parts.to_datetime().ok()?),
            (None, None) => self.in_latest_year(parts),
        }
    }

    fn in_zone(&self, time: DateTime) -> Option<Timestamp> {
        self.zone.to_timestamp(time).ok()
    }

    fn in_latest_year(&self, mut parts: BrokenDownTime) -> Option<Timestamp> {
        let written = Timestamp::try_from(self.written.unwrap_or_else(SystemTime::now)).ok()?;
        // The log may be from a zone that is ahead.
        let latest = written.checked_add(SignedDuration::from_hours(24)).ok()?;
        let year = self.zone.to_datetime(latest).year();
        (year - YEARS_TRIED..=year).rev().find_map(|year| {
            parts.set_year(Some(year)).ok()?;
            self.in_zone(parts.to_datetime().ok()?).filter(|time| *time <= latest)
        })
    }
}

/// Seconds, or their thousandths, millionths or billionths, as the number of digits tells for the years 2001 to 2286.
fn since_1970(text: &str) -> Option<Timestamp> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if !matches!(whole.len(), 10 | 13 | 16 | 19) || !is_digits(whole) || !is_digits(fraction) {
        return None;
    }
    let nanos = format!("{:0<19.19}", [whole, fraction].concat());
    Timestamp::from_nanosecond(nanos.parse().ok()?).ok()
}
