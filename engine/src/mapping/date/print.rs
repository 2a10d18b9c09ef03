//! Printing a date by a compiled pattern.

use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::clock::{Instant, to_local};
use super::pattern::{Item, Part, SHORT_NAME, ZoneStyle};

/// Prints a count of units that are ten to the power of `scale` milliseconds.
pub(super) fn epoch(instant: Instant, scale: i32) -> String {
    let digits = (scale + 6).unsigned_abs();
    let (nanos, unit) = (instant.as_nanos(), 10u128.pow(digits));
    let (sign, size) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    let text = format!("{sign}{}.{:02$}", size / unit, size % unit, digits as usize);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub(super) fn pattern(items: &[Item], Instant { millis, nanos }: Instant, zone: &TimeZone) -> Option<String> {
    let zone = if matches!(items, [Item::InUtc, ..]) { &TimeZone::UTC } else { zone };
    let (local, offset) = to_local(millis, zone)?;
    let local = local.checked_add(SignedDuration::from_nanos(nanos.into())).ok()?;
    Some(Printer { millis, local, offset, zone, added_years: 0 }.items(items))
}

/// A date after the year 9999, such as a sum of dates. The calendar repeats every 400 years.
pub(super) fn far_pattern(items: &[Item], millis: i64, zone: &TimeZone) -> Option<String> {
    const CYCLE_MILLIS: i64 = 146_097 * 86_400_000;
    let cycles = Some(millis / CYCLE_MILLIS - 1).filter(|&cycles| cycles > 0)?;
    let millis = millis - cycles * CYCLE_MILLIS;
    let (local, offset) = to_local(millis, zone)?;
    Some(Printer { millis, local, offset, zone, added_years: cycles as i32 * 400 }.items(items))
}

struct Printer<'a> {
    millis: i64,
    local: DateTime,
    offset: Offset,
    zone: &'a TimeZone,
    added_years: i32,
}

impl Printer<'_> {
    fn items(&self, items: &[Item]) -> String {
        items.iter().map(|item| self.item(item)).collect()
    }

    fn item(&self, item: &Item) -> String {
        match *item {
            Item::Literal(literal) => literal.to_string(),
            Item::DecimalMark => ".".to_owned(),
            Item::Number { part: part @ (Part::Year | Part::WeekYear), .. } if self.added_years > 0 => {
                format!("{:+}", self.value(part))
            }
            Item::Number { part, width, .. } => {
                let value = self.value(part);
                format!("{value:00$}", width + usize::from(value < 0))
            }
            Item::ShortYear(part) => format!("{:02}", self.value(part).abs() % 100),
            Item::Fraction { width, min, .. } => {
                let digits = format!("{:09}", self.value(Part::Nanosecond));
                // A built-in format, which reads any number of digits, prints no zeros past the milliseconds.
                let needed = if min < width { digits.trim_end_matches('0').len().max(3) } else { width };
                digits[..width.min(needed)].to_owned()
            }
            Item::Name { part, names } => {
                names[self.value(part) as usize - 1].chars().take(SHORT_NAME).collect()
            }
            Item::Zone(style) => self.zone(style),
            Item::InUtc => String::new(),
            Item::Optional(ref items) => self.items(items),
        }
    }

    fn value(&self, part: Part) -> i32 {
        let (local, hour) = (self.local, i32::from(self.local.hour()));
        match part {
            Part::Year => i32::from(local.year()) + self.added_years,
            Part::WeekYear => i32::from(local.iso_week_date().year()) + self.added_years,
            Part::Quarter => (i32::from(local.month()) + 2) / 3,
            Part::Month => local.month().into(),
            Part::Week => local.iso_week_date().week().into(),
            Part::DayOfYear => local.day_of_year().into(),
            Part::Day => local.day().into(),
            Part::Weekday => local.weekday().to_monday_one_offset().into(),
            Part::HalfDay => hour / 12 + 1,
            Part::Hour => hour,
            Part::ClockHour => (hour + 23) % 24 + 1,
            Part::HourOfHalfDay => hour % 12,
            Part::ClockHourOfHalfDay => (hour + 11) % 12 + 1,
            Part::Minute => local.minute().into(),
            Part::Second => local.second().into(),
            Part::Nanosecond => local.subsec_nanosecond(),
        }
    }

    fn zone(&self, style: ZoneStyle) -> String {
        let name = self.zone.iana_name();
        match (style, name, Timestamp::from_millisecond(self.millis)) {
            (ZoneStyle::Offset { zero_is_z, colon, always_minutes }, ..) => {
                self.offset(zero_is_z, colon, always_minutes)
            }
            (ZoneStyle::Abbreviation, Some(_), Ok(instant)) => {
                self.zone.to_offset_info(instant).abbreviation().to_owned()
            }
            (_, Some(name), _) => name.to_owned(),
            (_, None, _) => self.offset(true, true, true),
        }
    }

    fn offset(&self, zero_is_z: bool, colon: bool, always_minutes: bool) -> String {
        let sign = if self.offset.is_negative() { '-' } else { '+' };
        let minutes = self.offset.seconds().abs() / 60;
        match (minutes / 60, minutes % 60) {
            (0, 0) if zero_is_z => "Z".to_owned(),
            (hours, 0) if !always_minutes => format!("{sign}{hours:02}"),
            (hours, minutes) => format!("{sign}{hours:02}{}{minutes:02}", if colon { ":" } else { "" }),
        }
    }
}
