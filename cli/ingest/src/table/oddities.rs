//! Rows that load, or fail to, in a way that the user may not expect, and the words for their causes.

use std::collections::BTreeMap;

use super::rows::{Dialect, ESCAPES_HINT, Row, has_escaped_quote};
use crate::observer::{Notice, Notify};
use crate::record::Problem;
use crate::wording::count;

const NO_QUOTES_HINT: &str = "if quotes are ordinary characters in this file, give --no-quotes";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    Furniture,
    Short,
    StrayQuote,
    EscapedQuote,
    SwallowedRows,
}

impl Oddity {
    /// What is odd about the quotes of a row, in a table of so many columns.
    pub fn of_quotes(row: &Row<'_>, dialect: Dialect, columns: usize) -> Option<Self> {
        let is_escaped = || !dialect.escapes && has_escaped_quote(row.text.as_bytes());
        let spans_lines = || memchr::memchr2(b'\n', b'\r', row.text.as_bytes()).is_some();
        if row.has_stray_quote() {
            Some(if is_escaped() { Self::EscapedQuote } else { Self::StrayQuote })
        } else if spans_lines() && lines_are_rows(row.text, dialect.delimiter, columns) {
            Some(if is_escaped() { Self::EscapedQuote } else { Self::SwallowedRows })
        } else {
            None
        }
    }

    fn words(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Furniture => ("skipped, as it repeats the header or is a code fence", None),
            Self::Short => ("fewer cells than the header has; the last columns are taken as empty", None),
            Self::StrayQuote => {
                ("a cell begins with a quote that does not enclose it; its quotes are kept as text", None)
            }
            Self::EscapedQuote => {
                ("a quote has a backslash before it, which is not read as an escape", Some(ESCAPES_HINT))
            }
            Self::SwallowedRows => (
                "a quote opens a cell that runs on over lines which look like rows, so they are read as one row",
                Some(NO_QUOTES_HINT),
            ),
        }
    }
}

/// Whether the lines of one row would each be a row, if quotes meant nothing.
fn lines_are_rows(text: &str, delimiter: u8, columns: usize) -> bool {
    // A program that doubles its quotes has enclosed the cell on purpose.
    if text.contains("\"\"") && !has_escaped_quote(text.as_bytes()) {
        return false;
    }
    let lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
    let widths: Vec<_> = lines.map(|line| line.split(char::from(delimiter)).count()).collect();
    let [first, .., last] = widths[..] else { return false };
    let exact = widths.iter().filter(|&&width| width == columns).count();
    // Sentences have commas, but hardly any text has tabs.
    let ends_fit = if delimiter == b'\t' { first > 1 && last > 1 } else { first.min(last) >= columns };
    exact * 2 > widths.len() || ends_fit && exact * 2 == widths.len()
}

/// Why a row has more cells than the header, as far as its text shows.
pub fn too_wide(row: &Row<'_>, dialect: Dialect, columns: usize) -> Problem {
    let escaped_delimiter = String::from_iter(['\\', char::from(dialect.delimiter)]);
    let opens_with = |marks: &[char]| row.cells().any(|cell| cell.trim_start().starts_with(marks));
    let (cause, hint) = match Oddity::of_quotes(row, dialect, columns) {
        Some(Oddity::EscapedQuote) => (": a backslash before a quote is not read as an escape", ESCAPES_HINT),
        Some(Oddity::SwallowedRows) => {
            (": a quote opens a cell that runs on over several lines", NO_QUOTES_HINT)
        }
        Some(_) => {
            (": a quote inside a cell ends it early", "write a quote inside a quoted cell twice, as \"\"")
        }
        None if !dialect.escapes && row.text.contains(&escaped_delimiter) => (
            ": a backslash before a delimiter is not read as an escape",
            "if the file escapes with backslashes, give --backslash-escapes",
        ),
        None if opens_with(&['\'', '“', '„', '‘', '«']) => {
            (": single and curly quotes do not enclose a cell", "put straight double quotes around the cell")
        }
        None => ("", "put quotes around a cell that holds the delimiter"),
    };
    Problem::hinted(format_args!("the row has {} cells, and the header {columns}{cause}", row.width()), hint)
}

/// The odd rows of one file, each kind to be told of once: its first line, and how many more there are.
#[derive(Default)]
pub struct Sightings(BTreeMap<Oddity, (u64, u64)>);

impl Sightings {
    pub fn add(&mut self, oddity: Oddity, line: u64) {
        self.0.entry(oddity).and_modify(|(_, more)| *more += 1).or_insert((line, 0));
    }

    pub fn tell(self, file: &str, notify: Notify<'_>) {
        for (oddity, (line, more)) in self.0 {
            let (what, hint) = oddity.words();
            let others = if more == 0 { String::new() } else { format!(" and {}", count(more, "later row")) };
            let warning = Notice::warning(format_args!("{file}, line {line}{others}: {what}"));
            notify(Notice { hint: hint.map(str::to_owned), ..warning });
        }
    }
}
