//! Date math: steps such as `+1M`, `-2d` and `/w` that follow a date.

use jiff::Span;
use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::clock::{from_local, to_local};
use crate::error::{Error, Result};

const UNITS: &str = "yMwdhHms";

/// Applies the steps in order. With `round_up`, rounding gives the last millisecond of its unit.
pub(super) fn apply(mut millis: i64, mut steps: &str, zone: &TimeZone, round_up: bool) -> Result<i64> {
    while !steps.is_empty() {
        let (operator, count, unit) = take_step(&mut steps).ok_or_else(|| {
            Error::argument("expected a step such as +1d, -2h or /M")
                .with_hint("the units are y, M, w, d, h, m and s")
        })?;
        let result = match operator {
            '+' => add(millis, count, unit, zone),
            '-' => add(millis, -count, unit, zone),
            _ if round_up => {
                floor(millis, unit, zone).and_then(|start| add(start, 1, unit, zone)).map(|end| end - 1)
            }
            _ => floor(millis, unit, zone),
        };
        millis = result.ok_or_else(|| Error::argument("the date is outside the years -9999 to 9999"))?;
    }
    Ok(millis)
}

fn take_step(steps: &mut &str) -> Option<(char, i64, char)> {
    let operator = steps.chars().next()?;
    let rest = steps.strip_prefix(['+', '-', '/'])?;
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let count: u32 = if digits.is_empty() { 1 } else { digits.parse().ok()? };
    let unit = rest.chars().next()?;
    *steps = rest.strip_prefix(|unit| UNITS.contains(unit))?;
    (operator != '/' || count == 1).then_some((operator, count.into(), unit))
}

/// Days and longer units follow the calendar; shorter ones have a fixed length.
fn add(millis: i64, count: i64, unit: char, zone: &TimeZone) -> Option<i64> {
    let span = match unit {
        'y' => Span::new().try_years(count),
        'M' => Span::new().try_months(count),
        'w' => Span::new().try_weeks(count),
        'd' => Span::new().try_days(count),
        'm' => return millis.checked_add(count * 60_000),
        's' => return millis.checked_add(count * 1000),
        _ => return millis.checked_add(count * 3_600_000),
    };
    let (local, offset) = to_local(millis, zone)?;
    Some(from_local(local.checked_add(span.ok()?).ok()?, zone, Some(offset)))
}

fn floor(millis: i64, unit: char, zone: &TimeZone) -> Option<i64> {
    let (local, offset) = to_local(millis, zone)?;
    let date = match unit {
        'y' => local.date().first_of_year(),
        'M' => local.date().first_of_month(),
        'w' => local.date().checked_sub(Span::new().days(local.weekday().to_monday_zero_offset())).ok()?,
        _ => local.date(),
    };
    let time = match unit {
        'h' | 'H' => Time::new(local.hour(), 0, 0, 0),
        'm' => Time::new(local.hour(), local.minute(), 0, 0),
        's' => Time::new(local.hour(), local.minute(), local.second(), 0),
        _ => Ok(Time::midnight()),
    };
    Some(from_local(date.to_datetime(time.ok()?), zone, Some(offset)))
}
