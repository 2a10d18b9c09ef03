//! Which formats mean here what they mean to OpenSearch.
//!
//! Java passes over the parts of a date that do not add up: `hh:mm` without `a` is midnight, and `YYYY-MM-dd`
//! is the first day of the year's first week. Such a pattern is a slip, and is refused. An index that has one
//! already goes on reading it as it was meant.

use std::collections::BTreeSet;

use super::named;
use super::pattern::{Item, Part, ZoneStyle};
use crate::error::{Error, Result};

use Part::*;

/// The parts that a text may give for its day.
const DATES: &[&[Part]] = &[
    &[],
    &[Year],
    &[Year, Month],
    &[Year, Month, Day],
    &[Year, Month, Day, Weekday],
    &[Year, DayOfYear],
    &[Month],
    &[Month, Day],
    &[Month, Day, Weekday],
    &[WeekYear],
    &[WeekYear, Week],
    &[WeekYear, Week, Weekday],
];

const HOURS: &[&[Part]] = &[&[Hour], &[ClockHour], &[HourOfHalfDay, HalfDay], &[ClockHourOfHalfDay, HalfDay]];

/// Each needs an hour, and those before it.
const BELOW_HOUR: &[Part] = &[Minute, Second, Nanosecond];

/// A set of parts, with a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Parts(u32);

impl Parts {
    fn of<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Self {
        Self(parts.into_iter().fold(0, |bits, &part| bits | 1 << part as u32))
    }

    fn has(self, part: Part) -> bool {
        self.0 & 1 << part as u32 != 0
    }

    fn is_instant(self) -> bool {
        let date = Self(self.0 & Self::of(DATES.iter().copied().flatten()).0);
        let time = Self(self.0 & !date.0);
        let is_time = |hour: &&[Part]| {
            (0..=BELOW_HOUR.len()).any(|below| time == Self::of(hour.iter().chain(&BELOW_HOUR[..below])))
        };
        // Java drops a year that has a time and no month.
        DATES.iter().any(|parts| date == Self::of(*parts))
            && (time == Self::default() || HOURS.iter().any(is_time) && date != Self::of(&[Year]))
    }
}

/// Refuses a format that OpenSearch lacks, or prints otherwise.
pub(super) fn check_printing(name: &str, items: &[Item]) -> Result<()> {
    let mut unquoted = name.split('\'').step_by(2);
    if named::is_own(name) || unquoted.any(|text| text.split(|letter| letter != 'c').any(|run| run == "cc")) {
        return Err(refusal(name, "OpenSearch does not have it"));
    }
    if flattened(items).iter().any(|item| matches!(item, Item::Zone(ZoneStyle::Abbreviation))) {
        return Err(refusal(name, "an abbreviation for \"z\", such as CST, stands for several zones")
            .with_hint("XXX takes an offset, VV a name such as Europe/Paris, and 'UTC' those very letters"));
    }
    Ok(())
}

/// Refuses a pattern from which OpenSearch reads another instant, or none.
pub(super) fn check_reading(name: &str, items: &[Item]) -> Result<()> {
    if named::is_built_in(name) {
        return Ok(());
    }
    let choices = choices(items, BTreeSet::from([Parts::default()]));
    if let Some(&parts) = choices.iter().find(|parts| !parts.is_instant()) {
        return Err(slip(name, parts));
    }
    let items = flattened(items);
    if choices.last() == Some(&Parts::default()) {
        return Err(refusal(name, "it has neither a date nor a time"));
    }
    if has_unparted_numbers(&items) {
        return Err(refusal(name, "it does not say where one number ends and the next begins")
            .with_hint("give the numbers a fixed width, as in yyyyMMdd"));
    }
    let mut from_zone_name = items.iter().skip_while(|item| !matches!(item, Item::Zone(ZoneStyle::Id)));
    if from_zone_name.any(|item| matches!(item, Item::Zone(ZoneStyle::Offset { .. }))) {
        return Err(refusal(name, "an offset follows the name of a zone"));
    }
    Ok(())
}

/// The sets of parts that a text can give after one of `sets`, with and without each optional section.
fn choices(items: &[Item], mut sets: BTreeSet<Parts>) -> BTreeSet<Parts> {
    /// More than this many cannot all be instants, so the pattern is refused whatever follows.
    const ENOUGH: usize = 1024;
    for item in items {
        let part = match *item {
            Item::Number { part, .. } | Item::Name { part, .. } | Item::ShortYear(part) => part,
            Item::Fraction { .. } => Nanosecond,
            Item::Optional(ref items) if sets.len() < ENOUGH => {
                sets.extend(choices(items, sets.clone()));
                continue;
            }
            _ => continue,
        };
        sets = sets.into_iter().map(|parts| Parts(parts.0 | Parts::of(&[part]).0)).collect();
    }
    sets
}

/// Java gives a number of no fixed width, such as a year, all digits but those of fixed widths after it.
fn has_unparted_numbers(items: &[&Item]) -> bool {
    let is_number =
        |item: &Item| matches!(item, Item::Number { .. } | Item::ShortYear(_) | Item::Fraction { .. });
    let is_open =
        |item: &Item| matches!(*item, Item::Number { part, min, max, .. } if part.is_year() || min < max);
    items.split(|item| !is_number(item)).any(|run| run.iter().filter(|item| is_open(item)).count() > 1)
}

fn flattened(items: &[Item]) -> Vec<&Item> {
    let mut flat = Vec::new();
    for item in items {
        // A section stays in the list, so that it parts the numbers around its start.
        flat.push(item);
        if let Item::Optional(contents) = item {
            flat.extend(flattened(contents));
        }
    }
    flat
}

fn slip(name: &str, parts: Parts) -> Error {
    let has_short_hour = parts.has(ClockHourOfHalfDay) || parts.has(HourOfHalfDay);
    let (why, hint) = if parts.has(WeekYear) && (parts.has(Month) || parts.has(DayOfYear)) {
        ("\"Y\" is the year that weeks are counted in", "the calendar's year is yyyy")
    } else if parts.has(Week) && !parts.has(WeekYear) {
        ("a week \"w\" needs the year \"Y\"", "write YYYY-ww")
    } else if has_short_hour != parts.has(HalfDay) {
        (
            "an hour \"h\" or \"K\" and the half of the day \"a\" need each other",
            "HH is the hour from 0 to 23",
        )
    } else {
        (
            "its parts leave a gap, or give one thing twice",
            "MM is the month and mm the minute, dd the day of the month and DDD that of the year; \
             nest optional parts, as in HH[:mm[:ss]]",
        )
    };
    refusal(name, why).with_hint(hint)
}

fn refusal(name: &str, why: &str) -> Error {
    Error::unsupported(format!("the date format {name:?} is not supported: {why}"))
}
