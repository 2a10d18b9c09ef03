//! The ways to read a column, and the choice among them that its own cells and its neighbours' support.

use super::date::Spelling;
use super::number;
use super::tally::{self, Example, Tally};
use crate::body::vector_words;
use crate::options::{DateOrder, DecimalMark, Options};
use crate::record::quoted;
use crate::schema::Mapped;

use DateOrder::{Dmy, Mdy};
use DecimalMark::{Comma, Point};

const ISO_DAY_BYTES: usize = "2025-03-04".len();

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reading {
    #[default]
    Text,
    Boolean,
    Number(DecimalMark),
    Date(DateOrder),
    Vector,
}

impl Reading {
    /// Appends a cell's value in JSON, or says what the cell should have been.
    pub fn write(self, cell: &str, scratch: &mut String, out: &mut Vec<u8>) -> Result<(), &'static str> {
        match self {
            Self::Text => write_string(cell, out),
            Self::Boolean => out.extend(tally::boolean(cell.trim()).ok_or("true or false")?.as_bytes()),
            // A numeric field reads the string too, and the source keeps its zeros.
            Self::Number(_) if has_leading_zero(cell.trim()) => write_string(cell.trim(), out),
            Self::Number(mark) => {
                number::parse(cell.trim(), mark, scratch).ok_or("a number")?;
                out.extend(scratch.as_bytes());
            }
            Self::Vector => {
                out.push(b'[');
                for (place, word) in vector_words(cell).enumerate() {
                    number::parse(word, Point, scratch).ok_or("a list of numbers")?;
                    out.extend((place > 0).then_some(b','));
                    out.extend(scratch.as_bytes());
                }
                out.push(b']');
            }
            Self::Date(order) => match Spelling::parse(cell.trim()) {
                Some(date) => write_string(&date.iso(order).ok_or("a date in the column's order")?, out),
                None if would_pass_for_millis(cell.trim()) => return Err("a date"),
                None => write_string(cell.trim(), out),
            },
        }
        Ok(())
    }
}

pub fn write_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a string can always be written to memory");
}

fn has_leading_zero(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// A date field takes a number as milliseconds, so a spreadsheet's 45720, or 20250304, would be in 1970.
fn would_pass_for_millis(cell: &str) -> bool {
    cell.parse().is_ok_and(|number: f64| (1e4..1e10).contains(&number))
}

/// The conventions that some columns prove, for the columns that prove none.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    points: bool,
    commas: bool,
    day_first: bool,
    month_first: bool,
}

impl Evidence {
    pub fn of<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Self {
        let mut evidence = Self::default();
        for tally in tallies {
            let is_whole = |mark| tally.numbers(mark).fit.misfit.is_none();
            let proves = |mark, other| is_whole(mark) && !is_whole(other) && tally.numbers(mark).decimal;
            evidence.points |= proves(Point, Comma);
            evidence.commas |= proves(Comma, Point);
            let proves =
                |order, other| tally.dates(order).misfit.is_none() && tally.dates(other).misfit.is_some();
            evidence.day_first |= proves(Dmy, Mdy);
            evidence.month_first |= proves(Mdy, Dmy);
        }
        evidence
    }

    /// This evidence, and `wider` where this has none.
    pub fn or(self, wider: Self) -> Self {
        let Self { points, commas, .. } = if self.points || self.commas { self } else { wider };
        let Self { day_first, month_first, .. } =
            if self.day_first || self.month_first { self } else { wider };
        Self { points, commas, day_first, month_first }
    }
}

/// What the user should know of a choice.
pub enum Remark {
    /// The reading is a guess, and must not be used.
    Ambiguous { what: String, flags: &'static str },
    /// The column is text, though most of it is `what`.
    Misfit { what: &'static str, cell: Example },
    /// The column is text, for the units in it.
    Units(Example),
    /// The cells are stored in another spelling.
    Respelt(Example),
}

pub struct Choice {
    pub reading: Reading,
    pub remark: Option<Remark>,
}

impl Choice {
    pub const TEXT: Self = Self { reading: Reading::Text, remark: None };

    fn misfit(what: &'static str, cell: &Example) -> Self {
        Self { reading: Reading::Text, remark: Some(Remark::Misfit { what, cell: cell.clone() }) }
    }
}

/// All that bears on one column.
pub struct Facts<'a> {
    pub tally: &'a Tally,
    pub evidence: Evidence,
    pub delimiter: u8,
    pub options: &'a Options,
}

impl Facts<'_> {
    pub fn choose(&self, mapped: Option<Mapped>) -> Choice {
        match mapped {
            Some(Mapped::String | Mapped::Verbatim) => Choice::TEXT,
            Some(Mapped::Vector) => Choice { reading: Reading::Vector, ..Choice::TEXT },
            Some(Mapped::Boolean) => Choice { reading: Reading::Boolean, remark: None },
            Some(Mapped::Integer | Mapped::Decimal) => self.as_numbers().1,
            Some(Mapped::Date) => self.as_dates().1,
            None => self.infer(),
        }
    }

    fn infer(&self) -> Choice {
        let tally = self.tally;
        let ((mark, numbers), (order, dates)) = (self.as_numbers(), self.as_dates());
        let boolean = Choice { reading: Reading::Boolean, remark: None };
        let candidates = [
            (&tally.booleans, "true or false", boolean),
            (tally.dates(order), "a date like the others", dates),
            (&tally.numbers(mark).fit, "a number like the others", numbers),
        ];
        let likely = candidates.into_iter().filter(|(fit, ..)| fit.count * 2 >= tally.filled);
        let Some((fit, what, choice)) = likely.max_by_key(|(fit, ..)| fit.count) else {
            let units = tally.first.clone().filter(|_| tally.with_unit == tally.filled);
            return Choice { reading: Reading::Text, remark: units.map(Remark::Units) };
        };
        match (choice.reading, &fit.misfit) {
            (Reading::Number(_), _) if tally.numbers(mark).code => Choice::TEXT,
            (_, Some(cell)) => Choice::misfit(what, cell),
            (Reading::Number(_), None) => match self.may_be_code(mark) {
                Some(cell) => Choice::misfit("surely a number", cell),
                None => choice,
            },
            _ => choice,
        }
    }

    /// A cell that reads as a number, in a column that gives no reason to think that it is one.
    fn may_be_code(&self, mark: DecimalMark) -> Option<&Example> {
        let numbers = self.tally.numbers(mark);
        if self.options.decimal.is_none() && mark == Comma {
            let is_list = self.delimiter == b',' && self.evidence.points;
            let is_dotted_code = !numbers.decimal && !self.evidence.commas && self.delimiter != b';';
            if is_list || is_dotted_code {
                return numbers.notable.as_ref();
            }
        }
        let is_vouched_for =
            numbers.decimal || numbers.negative || numbers.grouped && self.options.decimal.is_some();
        numbers.doubtful.as_ref().filter(|_| !is_vouched_for)
    }

    fn as_numbers(&self) -> (DecimalMark, Choice) {
        let decided = self.decimal_mark();
        let mark = decided.unwrap_or(Point);
        let remark = match decided {
            Ok(mark) => {
                let guessed =
                    self.tally.numbers(mark).notable.clone().filter(|_| self.options.decimal.is_none());
                guessed.map(Remark::Respelt)
            }
            Err(cell) => {
                let [one, other] = [Point, Comma].map(|mark| preview(Reading::Number(mark), &cell.text));
                let what = format!("{cell} is ambiguous: it may be {one} or {other}");
                Some(Remark::Ambiguous { what, flags: "--decimal point or --decimal comma" })
            }
        };
        (mark, Choice { reading: Reading::Number(mark), remark })
    }

    fn decimal_mark(&self) -> Result<DecimalMark, &Example> {
        let [by_point, by_comma] = [Point, Comma].map(|mark| self.tally.numbers(mark).fit.count);
        let cell = match (self.options.decimal, &self.tally.ambiguous_number) {
            (Some(mark), _) => return Ok(mark),
            (_, Some(cell)) if by_point == by_comma => cell,
            _ => return Ok(if by_comma > by_point { Comma } else { Point }),
        };
        match (self.evidence.points, self.evidence.commas, self.delimiter) {
            // Where commas part the cells, a decimal comma is too rare to be inferred for a neighbour.
            (true, false, _) | (_, false, b',') | (true, _, b',') => Ok(Point),
            (false, true, delimiter) if delimiter != b',' => Ok(Comma),
            (false, false, delimiter) if delimiter != b';' && !cell.text.contains(',') => Ok(Point),
            _ => Err(cell),
        }
    }

    fn as_dates(&self) -> (DateOrder, Choice) {
        let decided = self.date_order();
        let order = decided.unwrap_or(Dmy);
        let reading = Reading::Date(order);
        let remark = match decided {
            Ok(_) => {
                let shown = self.tally.ambiguous_date.as_ref().or(self.tally.first.as_ref());
                let is_respelt = |cell: &&Example| {
                    let iso = Spelling::parse(&cell.text).and_then(|date| date.iso(order));
                    iso.is_some_and(|iso| iso.get(..ISO_DAY_BYTES) != cell.text.get(..ISO_DAY_BYTES))
                };
                shown
                    .filter(is_respelt)
                    .filter(|_| self.options.date_order.is_none())
                    .cloned()
                    .map(Remark::Respelt)
            }
            Err(cell) => {
                let [one, other] = [Dmy, Mdy].map(|order| preview(Reading::Date(order), &cell.text));
                let what = format!("{cell} is ambiguous: it may be {one} or {other}");
                Some(Remark::Ambiguous { what, flags: "--date-order dmy or --date-order mdy" })
            }
        };
        (order, Choice { reading, remark })
    }

    fn date_order(&self) -> Result<DateOrder, &Example> {
        let [day_first, month_first] = [Dmy, Mdy].map(|order| self.tally.dates(order).count);
        let cell = match (self.options.date_order, &self.tally.ambiguous_date) {
            (Some(order), _) => return Ok(order),
            (_, Some(cell)) if day_first == month_first => cell,
            _ => return Ok(if month_first > day_first { Mdy } else { Dmy }),
        };
        match (self.evidence.day_first, self.evidence.month_first) {
            (true, false) => Ok(Dmy),
            (false, true) => Ok(Mdy),
            _ => Err(cell),
        }
    }
}

/// A cell's value under a reading, for messages.
pub fn preview(reading: Reading, cell: &str) -> String {
    let mut json = Vec::new();
    match reading.write(cell, &mut String::new(), &mut json) {
        Ok(()) => String::from_utf8_lossy(&json).trim_matches('"').to_owned(),
        Err(_) => quoted(cell),
    }
}
