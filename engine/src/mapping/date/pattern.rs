//! Java's date patterns (`yyyy-MM-dd'T'HH:mm`), compiled to items that both read and print.

use std::iter::Peekable;
use std::str::Chars;

use crate::error::{Error, Result};

/// Optional sections are read by recursion.
const MAX_NESTING: usize = 16;

/// The letters in `Jan` and `Mon`.
pub(super) const SHORT_NAME: usize = 3;

const MONTHS: &[&str] = &[
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: &[&str] = &["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Java,
    /// A built-in format: a fraction has any length and may follow a comma, and a zone has any spelling.
    Strict,
    /// As `Strict`, and numbers need no leading zeros.
    Lenient,
}

/// A number in a date. Weeks are ISO 8601's, and start on Monday.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Year,
    WeekYear,
    Quarter,
    Month,
    Week,
    DayOfYear,
    Day,
    Weekday,
    /// 1 before noon, 2 after.
    HalfDay,
    Hour,
    /// 1 to 24.
    ClockHour,
    HourOfHalfDay,
    /// 1 to 12.
    ClockHourOfHalfDay,
    Minute,
    Second,
    Nanosecond,
}

impl Part {
    pub const COUNT: usize = Self::Nanosecond as usize + 1;

    pub fn is_year(self) -> bool {
        matches!(self, Self::Year | Self::WeekYear)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Item {
    Literal(char),
    /// A full stop; a comma is also read.
    DecimalMark,
    /// Printed with at least `width` digits; read with `min` to `max`.
    Number {
        part: Part,
        width: usize,
        min: usize,
        max: usize,
    },
    /// The last two digits of a year from 2000 to 2099.
    ShortYear(Part),
    Fraction {
        width: usize,
        min: usize,
        max: usize,
    },
    /// An English name for the numbers from 1. Java's root locale prints it short at every width.
    Name {
        part: Part,
        names: &'static [&'static str],
    },
    /// Any zone or offset is read; the style is for printing.
    Zone(ZoneStyle),
    /// Comes first in a format whose dates are in UTC, whatever zone a request names.
    InUtc,
    Optional(Vec<Item>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ZoneStyle {
    /// `Europe/Paris`.
    Id,
    /// `CET`.
    Abbreviation,
    Offset {
        zero_is_z: bool,
        colon: bool,
        always_minutes: bool,
    },
}

pub(super) fn compile(pattern: &str, dialect: Dialect) -> Result<Vec<Item>> {
    section(&mut pattern.chars().peekable(), dialect, 0)
}

fn section(chars: &mut Peekable<Chars<'_>>, dialect: Dialect, depth: usize) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    while let Some(next) = chars.next() {
        match next {
            '[' if depth < MAX_NESTING => items.push(Item::Optional(section(chars, dialect, depth + 1)?)),
            '[' => return Err(Error::limit(format!("optional sections nest at most {MAX_NESTING} deep"))),
            ']' if depth > 0 => break,
            ']' | '{' | '}' | '#' => {
                return Err(Error::argument(format!("{next:?} must be in single quotes")));
            }
            '\'' => quoted(chars, &mut items)?,
            '.' if dialect != Dialect::Java => items.push(Item::DecimalMark),
            letter if letter.is_ascii_alphabetic() => {
                let count = 1 + std::iter::from_fn(|| chars.next_if_eq(&letter)).count();
                items.push(item(letter, count, dialect).ok_or_else(|| {
                    Error::unsupported(format!(
                        "the pattern {:?} is not supported",
                        letter.to_string().repeat(count)
                    ))
                    .with_hint(
                        "put letters that stand for themselves in single quotes, as in yyyy-MM-dd'T'HH",
                    )
                })?);
            }
            other => items.push(Item::Literal(other)),
        }
    }
    Ok(items)
}

/// Reads up to the closing quote. Two quotes in a row stand for one.
fn quoted(chars: &mut Peekable<Chars<'_>>, items: &mut Vec<Item>) -> Result<()> {
    let before = items.len();
    while let Some(next) = chars.next() {
        if next == '\'' && chars.next_if_eq(&'\'').is_none() {
            if items.len() == before {
                items.push(Item::Literal('\''));
            }
            return Ok(());
        }
        items.push(Item::Literal(next));
    }
    Err(Error::argument("a quote is not closed"))
}

fn item(letter: char, count: usize, dialect: Dialect) -> Option<Item> {
    let min = if dialect == Dialect::Lenient { 1 } else { count };
    let number = |part, max| (count <= max).then_some(Item::Number { part, width: count, min, max });
    let name = |part, names| Some(Item::Name { part, names });
    let offset = |zero_is_z, colon, always_minutes| {
        Some(Item::Zone(ZoneStyle::Offset { zero_is_z, colon, always_minutes }))
    };
    match (letter, count) {
        ('y' | 'u', 2) => Some(Item::ShortYear(Part::Year)),
        ('Y', 2) => Some(Item::ShortYear(Part::WeekYear)),
        ('y' | 'u', _) => number(Part::Year, 4),
        ('Y', _) => number(Part::WeekYear, 4),
        ('Q' | 'q', _) => number(Part::Quarter, 2),
        ('M' | 'L', 3 | 4) => name(Part::Month, MONTHS),
        ('M' | 'L', _) => number(Part::Month, 2),
        ('w', _) => number(Part::Week, 2),
        ('D', _) => number(Part::DayOfYear, 3),
        ('d', _) => number(Part::Day, 2),
        ('E', ..=4) | ('e' | 'c', 3 | 4) => name(Part::Weekday, WEEKDAYS),
        ('e' | 'c', _) => number(Part::Weekday, count.min(2)),
        ('a', 1) => name(Part::HalfDay, &["AM", "PM"]),
        ('H', _) => number(Part::Hour, 2),
        ('k', _) => number(Part::ClockHour, 2),
        ('K', _) => number(Part::HourOfHalfDay, 2),
        ('h', _) => number(Part::ClockHourOfHalfDay, 2),
        ('m', _) => number(Part::Minute, 2),
        ('s', _) => number(Part::Second, 2),
        ('n', _) => number(Part::Nanosecond, 9),
        ('S', _) if dialect != Dialect::Java => Some(Item::Fraction { width: count, min: 1, max: 9 }),
        ('S', ..=9) => Some(Item::Fraction { width: count, min: count, max: count }),
        ('X' | 'x', ..=5) => offset(letter == 'X', count == 3 || count == 5, count > 1),
        ('Z', ..=3) => offset(false, false, true),
        ('Z', 5) => offset(true, true, true),
        ('V', 2) => Some(Item::Zone(ZoneStyle::Id)),
        ('z', ..=3) => Some(Item::Zone(ZoneStyle::Abbreviation)),
        _ => None,
    }
}
