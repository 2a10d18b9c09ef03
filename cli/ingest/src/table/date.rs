//! Dates as tables spell them, rewritten in ISO 8601.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use crate::options::DateOrder;

/// From `1/2/25` to `Wednesday, September 30th, 2026 10:20:30.123456789 PM +01:00`.
const LENGTHS: RangeInclusive<usize> = 6..=64;

/// As in POSIX, the two-digit years from this one on are in the 1900s.
const PIVOT_YEAR: i16 = 69;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A cell that is a date in at least one order.
pub struct Spelling<'a> {
    /// The day under each [`DateOrder`].
    days: [Option<Date>; 3],
    /// Where points part the numbers, the day comes first unless it cannot.
    dotted: bool,
    clock: Option<Clock<'a>>,
}

struct Clock<'a> {
    hour: i16,
    /// Minutes, and any seconds and their fraction, as written.
    rest: &'a str,
    zone: &'a str,
}

impl<'a> Spelling<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        if !LENGTHS.contains(&cell.len()) || !cell.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let (day, clock) = match cell.split_once(':') {
            None => (cell, None),
            Some((before, after)) => {
                let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
                let clock = Clock::parse(&before[day.len()..], after)?;
                (day.strip_suffix(['T', ' '])?.trim_end_matches([' ', ',']), Some(clock))
            }
        };
        let days = in_numbers(day).or_else(|| Some([Some(in_words(day)?); 3]))?;
        days.iter().any(Option::is_some).then_some(Self { days, dotted: day.contains('.'), clock })
    }

    pub fn fits(&self, order: DateOrder) -> bool {
        self.days[order as usize].is_some()
    }

    /// Whether the day and the month could each be the other, as in 03/04/2025.
    pub fn is_ambiguous(&self) -> bool {
        !self.dotted && matches!(self.days, [Some(one), Some(other), _] if one != other)
    }

    /// A cell that is in ISO 8601 comes out as it is.
    pub fn iso(&self, order: DateOrder) -> Option<String> {
        let day = self.days[order as usize]?;
        Some(match &self.clock {
            Some(Clock { hour, rest, zone }) => format!("{day}T{hour:02}:{rest}{zone}"),
            None => day.to_string(),
        })
    }
}

fn number(text: &str, digits: RangeInclusive<usize>) -> Option<i16> {
    (digits.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| text.parse().ok())?
}

fn date(year: &str, month: Option<i16>, day: &str) -> Option<Date> {
    let short = |year| year + if year < PIVOT_YEAR { 2000 } else { 1900 };
    let year = number(year, 4..=4).or_else(|| number(year, 2..=2).map(short))?;
    Date::new(year, month? as i8, number(day, 1..=2)? as i8).ok()
}

fn three<'a>(mut parts: impl Iterator<Item = &'a str>) -> Option<[&'a str; 3]> {
    let three = [parts.next()?, parts.next()?, parts.next()?];
    parts.next().is_none().then_some(three)
}

/// `2025-03-04`, `3/4/25`, `04.03.2025`, `2025年3月4日`.
fn in_numbers(text: &str) -> Option<[Option<Date>; 3]> {
    let mark = text.chars().find(|c| !c.is_ascii_digit())?;
    let [a, b, c] = match mark {
        '-' | '/' | '.' => three(text.split(mark))?,
        '年' => three(text.strip_suffix('日')?.split(['年', '月']))?,
        _ => return None,
    };
    let month = |text| number(text, 1..=2);
    let is_padded = a.len() >= 2 && b.len() == 2 && c.len() >= 2;
    match (a.len(), mark, c.len()) {
        // `2024.1.5` and `1.2.10` are versions, and `01-02-03` is a code.
        (4, '.', _) | (_, '.', ..4) if !is_padded => None,
        (4, ..) | (_, '年', _) => Some([date(a, month(b), c); 3]),
        (_, '-', ..4) => None,
        _ => {
            month(b)?;
            Some([date(c, month(b), a), date(c, month(a), b), date(a, month(b), c)])
        }
    }
}

/// `4 Mar 2025`, `4-Mar-25`, `Tuesday, March 4th, 2025`.
fn in_words(text: &str) -> Option<Date> {
    let mut words = text.split([' ', ',', '-', '/', '.']).filter(|word| !word.is_empty()).peekable();
    words.next_if(|word| position(&WEEKDAYS, word).is_some());
    let [a, b, c] = three(words)?;
    let day =
        |word| ["st", "nd", "rd", "th"].iter().find_map(|end| str::strip_suffix(word, end)).unwrap_or(word);
    match (position(&MONTHS, a), position(&MONTHS, b)) {
        (month @ Some(_), _) => date(c, month, day(b)),
        (_, month) if number(a, 4..=4).is_some() => date(a, month, day(c)),
        (_, month) => date(c, month, day(a)),
    }
}

/// Which of the names, from 1, the word is or abbreviates.
fn position(names: &[&str], word: &str) -> Option<i16> {
    let begins = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.iter().position(begins).filter(|_| word.len() >= 3).map(|at| at as i16 + 1)
}

impl<'a> Clock<'a> {
    /// From the text on each side of the first colon.
    fn parse(hour: &str, after: &'a str) -> Option<Self> {
        let end = after.find(|c: char| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(after.len());
        let (rest, suffix) = (&after[..end], after[end..].trim_start());
        let is_sixtieth = |text| number(text, 2..=2).is_some_and(|value| value < 60);
        let is_fraction = |text: &str| (1..=9).contains(&text.len()) && !text.contains([':', '.']);
        let (minute, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
        let (second, fraction) = seconds.split_once('.').unwrap_or((seconds, "0"));
        let (hour, zone) = match (number(hour, 1..=2)?, suffix.split_at_checked(2)) {
            (hour @ 1..=12, Some(("AM" | "am", zone))) => (hour % 12, zone),
            (hour @ 1..=12, Some(("PM" | "pm", zone))) => (hour % 12 + 12, zone),
            (hour, _) => (hour, suffix),
        };
        let zone = offset(zone.trim_start())?;
        (hour < 24 && is_sixtieth(minute) && is_sixtieth(second) && is_fraction(fraction)).then_some(Self {
            hour,
            rest,
            zone,
        })
    }
}

/// The zone as ISO 8601 writes it. Names other than UTC's stand for several offsets each.
fn offset(zone: &str) -> Option<&str> {
    match zone {
        "" => return Some(""),
        "Z" | "UTC" | "GMT" => return Some("Z"),
        _ => {}
    }
    let (hours, minutes) = zone.strip_prefix(['+', '-'])?.split_at_checked(2)?;
    let minutes =
        if minutes.is_empty() { 0 } else { number(minutes.strip_prefix(':').unwrap_or(minutes), 2..=2)? };
    (number(hours, 2..=2)? < 18 && minutes < 60).then_some(zone)
}

#[cfg(test)]
mod tests {
    use super::*;
    use DateOrder::{Dmy, Mdy, Ymd};

    #[test]
    fn common_spellings_become_iso() {
        for (cell, order, iso) in [
            ("2025-03-04", Mdy, "2025-03-04"),
            ("2025-03-04T10:20:30.120+01:00", Dmy, "2025-03-04T10:20:30.120+01:00"),
            ("2025-03-04 10:20:30 UTC", Dmy, "2025-03-04T10:20:30Z"),
            ("2025/3/4 9:05", Dmy, "2025-03-04T09:05"),
            ("3/4/2025 12:05:00 AM", Mdy, "2025-03-04T00:05:00"),
            ("3/4/25 1:05 pm", Mdy, "2025-03-04T13:05"),
            ("04.03.99", Dmy, "1999-03-04"),
            ("25/03/04", Ymd, "2025-03-04"),
            ("4-Mar-25", Mdy, "2025-03-04"),
            ("Tuesday, March 4th, 2025", Dmy, "2025-03-04"),
            ("Tue, 04 Mar 2025 10:20:30 +0100", Dmy, "2025-03-04T10:20:30+0100"),
            ("2025年3月4日", Dmy, "2025-03-04"),
        ] {
            assert_eq!(
                Spelling::parse(cell).and_then(|date| date.iso(order)).as_deref(),
                Some(iso),
                "{cell}"
            );
        }
    }

    #[test]
    fn codes_versions_and_impossible_days_are_not_dates() {
        for cell in [
            "2031-04",
            "1.2.10",
            "2024.1.5",
            "01-02-03",
            "2025-02-30",
            "13/13/2025",
            "2025-03-04 25:00",
            "2025-03-04 10:20 EST",
            "10:20:30",
            "Ma 4 2025",
            "2025-03-04 10:20 木木",
        ] {
            assert!(Spelling::parse(cell).is_none(), "{cell}");
        }
    }
}
