//! What the cells of one column have been so far, in constant memory.

use std::fmt::{self, Display};
use std::ops::Range;

use super::date::Spelling;
use super::number::{self, Traits};
use crate::options::{DateOrder, DecimalMark};
use crate::record::quoted;

/// The days from 1954 to 2064, as spreadsheets count them.
const SERIAL_DAYS: Range<f64> = 20_000.0..60_000.0;

/// Those of the 2020s: narrow enough to be telling in a column whose name is not.
const RECENT_DAYS: Range<f64> = 43_831.0..47_484.0;

/// A cell to show in a message.
#[derive(Clone)]
pub struct Example {
    pub line: u64,
    pub text: String,
}

impl Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on line {}", quoted(&self.text), self.line)
    }
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    line: u64,
    text: &'a str,
}

impl Cell<'_> {
    /// Keeps this cell in `slot` if it is the first of which `holds` is true.
    fn note(self, holds: bool, slot: &mut Option<Example>) {
        /// More than a message shows, and than any date has.
        const KEPT_CHARS: usize = 80;
        if holds && slot.is_none() {
            *slot = Some(Example { line: self.line, text: self.text.chars().take(KEPT_CHARS).collect() });
        }
    }
}

/// How well the cells bear out one way of reading them.
#[derive(Default)]
pub struct Fit {
    pub count: u64,
    pub misfit: Option<Example>,
}

impl Fit {
    fn add(&mut self, cell: Cell<'_>, fits: bool) {
        self.count += u64::from(fits);
        cell.note(!fits, &mut self.misfit);
    }
}

/// The cells as numbers, under one decimal mark.
#[derive(Default)]
pub struct Numbers {
    pub fit: Fit,
    pub decimal: bool,
    pub negative: bool,
    pub grouped: bool,
    pub code: bool,
    pub doubtful: Option<Example>,
    pub notable: Option<Example>,
    /// A number that an integer field would cut short.
    pub fractional: Option<Example>,
    /// Whether some number is outside [`SERIAL_DAYS`].
    pub beyond_days: bool,
    /// The same for [`RECENT_DAYS`].
    pub beyond_recent_days: bool,
}

impl Numbers {
    fn add(&mut self, cell: Cell<'_>, traits: Option<Traits>, json: &str) {
        self.fit.add(cell, traits.is_some());
        let Some(traits) = traits else { return };
        self.decimal |= traits.decimal;
        self.negative |= traits.negative;
        self.grouped |= traits.grouped;
        self.code |= traits.code;
        cell.note(traits.doubtful, &mut self.doubtful);
        cell.note(traits.notable, &mut self.notable);
        if traits.decimal && self.fractional.is_none() {
            cell.note(json.parse().is_ok_and(|value: f64| value.fract() != 0.0), &mut self.fractional);
        }
        if !self.beyond_days {
            let value = json.parse().unwrap_or(f64::NAN);
            self.beyond_days = !SERIAL_DAYS.contains(&value);
            self.beyond_recent_days |= !RECENT_DAYS.contains(&value);
        }
    }
}

#[derive(Default)]
pub struct Tally {
    /// Cells that are not empty.
    pub filled: u64,
    pub first: Option<Example>,
    pub booleans: Fit,
    numbers: [Numbers; 2],
    dates: [Fit; 3],
    /// A cell that is another number under each decimal mark.
    pub ambiguous_number: Option<Example>,
    /// A cell that is another day in each order.
    pub ambiguous_date: Option<Example>,
    /// Cells such as `$5` and `12 kg`.
    pub with_unit: u64,
}

impl Tally {
    pub fn numbers(&self, mark: DecimalMark) -> &Numbers {
        &self.numbers[mark as usize]
    }

    pub fn dates(&self, order: DateOrder) -> &Fit {
        &self.dates[order as usize]
    }

    pub fn has_only_dates(&self) -> bool {
        self.filled > 0 && self.dates.iter().any(|fit| fit.count == self.filled)
    }

    /// Counts a cell that is trimmed and not empty. `json` is scratch space.
    pub fn add(&mut self, line: u64, text: &str, json: &mut String) {
        let cell = Cell { line, text };
        self.filled += 1;
        cell.note(true, &mut self.first);
        self.booleans.add(cell, boolean(text).is_some());
        let is_number = self.add_number(cell, json);
        let date = if is_number { None } else { Spelling::parse(text) };
        self.add_date(cell, date.as_ref());
        if !is_number && self.with_unit + 1 == self.filled {
            self.with_unit += u64::from(has_unit(text, json));
        }
    }

    fn add_number(&mut self, cell: Cell<'_>, json: &mut String) -> bool {
        let [points, commas] = &mut self.numbers;
        let by_point = number::parse(cell.text, DecimalMark::Point, json);
        points.add(cell, by_point, json);
        let has_mark = !cell.text.is_ascii() || memchr::memchr2(b'.', b',', cell.text.as_bytes()).is_some();
        let by_comma = if has_mark { number::parse(cell.text, DecimalMark::Comma, json) } else { by_point };
        commas.add(cell, by_comma, json);
        cell.note(
            by_point.zip(by_comma).is_some_and(|(one, other)| one != other),
            &mut self.ambiguous_number,
        );
        by_point.or(by_comma).is_some()
    }

    fn add_date(&mut self, cell: Cell<'_>, date: Option<&Spelling<'_>>) {
        for order in [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd] {
            self.dates[order as usize].add(cell, date.is_some_and(|date| date.fits(order)));
        }
        cell.note(date.is_some_and(Spelling::is_ambiguous), &mut self.ambiguous_date);
    }
}

pub fn boolean(text: &str) -> Option<&'static str> {
    ["true", "false"].into_iter().find(|word| word.eq_ignore_ascii_case(text))
}

fn has_unit(text: &str, json: &mut String) -> bool {
    /// As long as `km/h` or `EUR`.
    const UNIT_CHARS: usize = 4;
    let signs = ['$', '€', '£', '¥', '₹', '%', '°'];
    let amount = match text.rsplit_once(' ') {
        Some((amount, unit)) if unit.chars().count() <= UNIT_CHARS && !text.starts_with(signs) => amount,
        _ => text.trim_start_matches('-').trim_matches(signs).trim(),
    };
    [DecimalMark::Point, DecimalMark::Comma]
        .into_iter()
        .any(|mark| number::parse(amount, mark, json).is_some())
}
