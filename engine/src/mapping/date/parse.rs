//! Reading a date by a compiled pattern. A mismatch allocates nothing, since the next pattern may fit.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::TimeZone;

use super::clock::{Instant, find_zone, from_local};
use super::pattern::{Item, Part, SHORT_NAME};

pub(super) fn pattern(items: &[Item], text: &str, zone: &TimeZone, round_up: bool) -> Option<Instant> {
    let mut reader = Reader { rest: text, values: [0; Part::COUNT], found: 0, zone: None };
    reader.items(items)?;
    if !reader.rest.is_empty() || reader.found == 0 {
        return None;
    }
    let local = reader.date()?.to_datetime(reader.time(round_up)?);
    let millis = from_local(local, reader.zone.as_ref().unwrap_or(zone), None);
    Some(Instant { millis, ..Instant::at_nanos(local.subsec_nanosecond().into()) })
}

/// The value of ASCII digits.
pub(super) fn number(digits: &[u8]) -> i32 {
    digits.iter().fold(0, |number, digit| number * 10 + i32::from(digit - b'0'))
}

struct Reader<'a> {
    rest: &'a str,
    values: [i32; Part::COUNT],
    /// A bit for each of `values` that the text gave.
    found: u32,
    zone: Option<TimeZone>,
}

impl Reader<'_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        for (at, item) in items.iter().enumerate() {
            match *item {
                Item::Literal(literal) => self.rest = self.rest.strip_prefix(literal)?,
                Item::DecimalMark => self.rest = self.rest.strip_prefix(['.', ','])?,
                Item::Number { part, min, max, .. } => self.number(part, min, max, &items[at + 1..])?,
                Item::ShortYear(part) => {
                    let (year, _) = self.digits(2, 2)?;
                    self.set(part, 2000 + year)?;
                }
                Item::Fraction { min, max, .. } => {
                    let (fraction, digits) = self.digits(min, max)?;
                    self.set(Part::Nanosecond, fraction * 10i32.pow(9 - digits as u32))?;
                }
                Item::Name { part, names, .. } => self.name(part, names)?,
                Item::Zone(_) => self.zone()?,
                Item::InUtc => self.zone = Some(TimeZone::UTC),
                Item::Optional(_) if self.rest.is_empty() => {}
                Item::Optional(ref items) => {
                    let before = (self.rest, self.found, self.zone.clone());
                    if self.items(items).is_none() {
                        (self.rest, self.found, self.zone) = before;
                    }
                }
            }
        }
        Some(())
    }

    fn number(&mut self, part: Part, min: usize, mut max: usize, following: &[Item]) -> Option<()> {
        let is_negative = part.is_year() && self.rest.starts_with('-');
        self.rest = &self.rest[usize::from(is_negative)..];
        if min < max {
            // In `Hmm`, 930 is half past nine: numbers of a fixed width that follow get their digits first.
            let fixed = following.iter().map_while(|item| match *item {
                Item::Number { min, max, .. } | Item::Fraction { min, max, .. } if min == max => Some(max),
                Item::ShortYear(_) => Some(2),
                _ => None,
            });
            let reserved: usize = fixed.sum();
            max = self.leading_digits(max + reserved).checked_sub(reserved)?;
        }
        let (value, _) = self.digits(min, max)?;
        self.set(part, if is_negative { -value } else { value })
    }

    fn leading_digits(&self, max: usize) -> usize {
        self.rest.bytes().take(max).take_while(u8::is_ascii_digit).count()
    }

    /// A number and its length; `max` is at most 9.
    fn digits(&mut self, min: usize, max: usize) -> Option<(i32, usize)> {
        let (digits, rest) = self.rest.split_at(self.leading_digits(max));
        self.rest = rest;
        (digits.len() >= min).then_some((number(digits.as_bytes()), digits.len()))
    }

    /// Reads a name in full or cut short.
    fn name(&mut self, part: Part, names: &[&str]) -> Option<()> {
        let (value, rest) = (1..).zip(names).find_map(|(value, name)| {
            [name, name.get(..SHORT_NAME).unwrap_or(name)].into_iter().find_map(|name| {
                let (start, rest) = self.rest.split_at_checked(name.len())?;
                start.eq_ignore_ascii_case(name).then_some((value, rest))
            })
        })?;
        self.rest = rest;
        self.set(part, value)
    }

    fn zone(&mut self) -> Option<()> {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-:/_".contains(byte);
        let (name, rest) = self.rest.split_at(self.rest.bytes().take_while(is_part).count());
        (self.zone, self.rest) = (Some(find_zone(name)?), rest);
        Some(())
    }

    fn set(&mut self, part: Part, value: i32) -> Option<()> {
        if self.get(part).is_some_and(|earlier| earlier != value) {
            return None;
        }
        self.values[part as usize] = value;
        self.found |= 1 << part as u32;
        Some(())
    }

    fn get(&self, part: Part) -> Option<i32> {
        (self.found & (1 << part as u32) != 0).then_some(self.values[part as usize])
    }

    fn or<T: TryFrom<i32>>(&self, part: Part, default: i32) -> Option<T> {
        self.get(part).unwrap_or(default).try_into().ok()
    }

    fn date(&self) -> Option<Date> {
        let year = self.get(Part::Year).or(self.get(Part::WeekYear)).unwrap_or(1970).try_into().ok()?;
        let has = |part| self.get(part).is_some();
        // `YYYY-MM-dd` is a slip for `yyyy-MM-dd` that an index may have stored, and is read as meant.
        let date = if has(Part::DayOfYear) {
            Date::new(year, 1, 1).ok()?.with().day_of_year(self.or(Part::DayOfYear, 1)?).build()
        } else if !has(Part::Month) && (has(Part::Week) || has(Part::WeekYear)) {
            let weekday = Weekday::from_monday_one_offset(self.or(Part::Weekday, 1)?).ok()?;
            ISOWeekDate::new(year, self.or(Part::Week, 1)?, weekday).map(ISOWeekDate::date)
        } else {
            let first_month = self.get(Part::Quarter).map_or(1, |quarter| quarter * 3 - 2);
            Date::new(year, self.or(Part::Month, first_month)?, self.or(Part::Day, 1)?)
        };
        let is_right_weekday = |date: &Date| match self.get(Part::Weekday) {
            Some(weekday) if has(Part::Day) && (has(Part::Year) || has(Part::WeekYear)) => {
                weekday == i32::from(date.weekday().to_monday_one_offset())
            }
            _ => true,
        };
        date.ok().filter(is_right_weekday)
    }

    fn time(&self, round_up: bool) -> Option<Time> {
        let last = |greatest| if round_up { greatest } else { 0 };
        let afternoon = if self.get(Part::HalfDay) == Some(2) { 12 } else { 0 };
        let hour = if let Some(hour) = self.get(Part::ClockHourOfHalfDay) {
            (1..=12).contains(&hour).then_some(hour % 12 + afternoon)?
        } else if let Some(hour) = self.get(Part::HourOfHalfDay) {
            (hour < 12).then_some(hour + afternoon)?
        } else if let Some(hour) = self.get(Part::ClockHour) {
            (1..=24).contains(&hour).then_some(hour % 24)?
        } else {
            last(23)
        };
        let nanosecond = self.or(Part::Nanosecond, last(999_999_999))?;
        Time::new(
            self.or(Part::Hour, hour)?,
            self.or(Part::Minute, last(59))?,
            self.or(Part::Second, last(59))?,
            nanosecond,
        )
        .ok()
    }
}
