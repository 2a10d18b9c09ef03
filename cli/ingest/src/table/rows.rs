//! Cutting a table into rows and cells, as RFC 4180 has it.
//!
//! The `csv` crate never fails: it drops stray quotes, takes a file that ends inside a quote for whole, and
//! has no size limit. Each of those would be a silent misread here.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};
use shardwell::MAX_BODY_BYTES;

use crate::error::{Error, Result};
use crate::text::{ENCODING_HINT, NOT_UTF8};
use crate::window::{Extent, TOO_LONG, Window};

/// The width of an Excel sheet, which it sometimes saves in full.
const MAX_CELLS: usize = 16_384;

const QUOTE_HINT: &str = "close the quote; if quotes are ordinary characters in this file, give --no-quotes";

pub const ESCAPES_HINT: &str = r#"if the file writes a quote as \", give --backslash-escapes"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    /// A line feed, for a table of one column.
    pub delimiter: u8,
    pub quotes: bool,
    /// Whether a backslash makes text of the quote, delimiter or backslash after it.
    pub escapes: bool,
    /// Whether the spaces after a delimiter belong to it.
    pub padded: bool,
    /// Whether the text stands for a sheet, where a row has one number whatever its cells hold, and any width.
    pub is_sheet: bool,
}

pub struct Row<'a> {
    pub line: u64,
    /// The row as it is written, without its line end.
    pub text: &'a str,
    /// False for a last row that has no line end.
    pub terminated: bool,
    cells: &'a [Cell],
}

struct Cell {
    range: Range<usize>,
    quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Plain,
    /// The text has quotes, each written twice.
    Doubled,
    /// The cell begins with a quote that does not enclose it, and is taken as it stands.
    Stray,
    /// The text may have backslash escapes, in a table with this delimiter.
    Escaped(u8),
}

impl<'a> Row<'a> {
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cow<'a, str>> + use<'a> {
        let text = self.text;
        self.cells.iter().map(move |cell| match (&text[cell.range.clone()], cell.quoting) {
            (text, Quoting::Doubled) => Cow::Owned(text.replace("\"\"", "\"")),
            (text, Quoting::Escaped(delimiter)) => Cow::Owned(unescape(text, delimiter)),
            (text, _) => Cow::Borrowed(text),
        })
    }

    /// How many cells there are up to the last that is not blank.
    pub fn width(&self) -> usize {
        let is_filled = |cell: &Cell| !self.text[cell.range.clone()].trim().is_empty();
        self.cells.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    pub fn has_stray_quote(&self) -> bool {
        self.cells.iter().any(|cell| cell.quoting == Quoting::Stray)
    }
}

pub struct Rows {
    window: Window,
    dialect: Dialect,
    cells: Vec<Cell>,
}

/// Why a row is not complete.
enum Stop {
    NeedsMore,
    OpenQuote { at: usize },
    TooWide,
}

impl Rows {
    pub fn new(window: Window, dialect: Dialect) -> Self {
        Self { window, dialect, cells: Vec::new() }
    }

    /// Passes over whole lines, whatever quotes they hold.
    pub fn skip_to(&mut self, line: u64) -> Result<()> {
        while self.dialect.is_sheet
            && let Some(length) = self.measure()?
            && self.window.line() < line
        {
            self.window.take_line(length);
        }
        while self.window.line() < line {
            match self.window.measure_line()? {
                Extent::Whole(length) => self.window.take(length + 1),
                Extent::Unfinished(length) => {
                    self.window.take(length);
                    break;
                }
                Extent::TooLong => return Err(Error::input(format!("{}: {TOO_LONG}", self.window.place(0)))),
            };
        }
        Ok(())
    }

    /// The next row, after any empty lines.
    pub fn next(&mut self) -> Result<Option<Row<'_>>> {
        let Some(length) = self.measure()? else { return Ok(None) };
        let (line, terminated) = (self.window.line(), length < self.window.pending().len());
        let name = self.window.name();
        let bytes =
            if self.dialect.is_sheet { self.window.take_line(length) } else { self.window.take(length) };
        let text = str::from_utf8(bytes).map_err(|cause| {
            let line = line + memchr::memchr_iter(b'\n', &bytes[..cause.valid_up_to()]).count() as u64;
            Error::hinted(format!("{name}, line {line}: {NOT_UTF8}"), ENCODING_HINT)
        })?;
        Ok(Some(Row { line, text, terminated, cells: &self.cells }))
    }

    fn measure(&mut self) -> Result<Option<usize>> {
        loop {
            let line_ends =
                self.window.pending().iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            self.window.take(line_ends);
            let (pending, ended) = (self.window.pending(), self.window.ended());
            if pending.is_empty() && ended {
                return Ok(None);
            }
            match self.dialect.split(pending, ended, &mut self.cells) {
                Ok(length) if length <= MAX_BODY_BYTES => return Ok(Some(length)),
                Err(Stop::TooWide) => {
                    return Err(Error::input(format!(
                        "{}: the row has more than the limit of {MAX_CELLS} cells",
                        self.window.place(0)
                    )));
                }
                Err(Stop::OpenQuote { at }) if ended || pending.len() > MAX_BODY_BYTES => {
                    let limit =
                        if ended { ": the file may be truncated" } else { " within the limit of 100 MiB" };
                    let message = format!("{}: a quote is never closed{limit}", self.window.place(at));
                    let is_escaped = !self.dialect.escapes && has_escaped_quote(pending);
                    return Err(Error::hinted(message, if is_escaped { ESCAPES_HINT } else { QUOTE_HINT }));
                }
                _ if pending.len() > MAX_BODY_BYTES => {
                    return Err(Error::input(format!("{}: {TOO_LONG}", self.window.place(0))));
                }
                _ => self.read_more()?,
            }
        }
    }

    fn read_more(&mut self) -> Result<()> {
        if memchr2(b'\n', b'\r', self.window.pending()).is_some() {
            self.window.fill()?;
        } else if let Extent::TooLong = self.window.measure_line()? {
            return Err(Error::input(format!("{}: {TOO_LONG}", self.window.place(0))));
        }
        Ok(())
    }
}

impl Dialect {
    /// Finds the cells of the row at the start of `bytes`, and its length.
    fn split(self, bytes: &[u8], ended: bool, cells: &mut Vec<Cell>) -> Result<usize, Stop> {
        cells.clear();
        let mut at = 0;
        while cells.len() < MAX_CELLS {
            let (cell, end) = self.cell(bytes, at)?;
            cells.push(cell);
            match bytes.get(end) {
                None if !ended => return Err(Stop::NeedsMore),
                None | Some(b'\n' | b'\r') => return Ok(end),
                Some(_) => at = end + 1,
            }
        }
        Err(Stop::TooWide)
    }

    /// The cell that begins at `start`, and where its delimiter or line end is.
    fn cell(self, bytes: &[u8], start: usize) -> Result<(Cell, usize), Stop> {
        let first = self.after_spaces(bytes, start);
        let mut quoting = Quoting::Plain;
        if self.quotes && bytes.get(first) == Some(&b'"') {
            let (close, inner) = self.closing_quote(bytes, first).ok_or(Stop::OpenQuote { at: first })?;
            let end = self.after_spaces(bytes, close + 1);
            if bytes.get(end).is_none_or(|&byte| byte == self.delimiter || matches!(byte, b'\n' | b'\r')) {
                return Ok((Cell { range: first + 1..close, quoting: inner }, end));
            }
            quoting = Quoting::Stray;
        }
        let mut end = self.cell_end(bytes, first);
        if self.escapes && bytes[first..end].contains(&b'\\') {
            quoting = Quoting::Escaped(self.delimiter);
            while bytes.get(end).is_some_and(|&byte| byte == self.delimiter && byte != b'\n')
                && bytes[first..end].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
            {
                end = self.cell_end(bytes, end + 1);
            }
        }
        let start = if self.padded && start > 0 { first } else { start };
        Ok((Cell { range: start..end, quoting }, end))
    }

    fn after_spaces(self, bytes: &[u8], at: usize) -> usize {
        at + bytes[at..].iter().take_while(|&&byte| byte == b' ' && byte != self.delimiter).count()
    }

    fn cell_end(self, bytes: &[u8], from: usize) -> usize {
        memchr3(self.delimiter, b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |end| from + end)
    }

    fn closing_quote(self, bytes: &[u8], open: usize) -> Option<(usize, Quoting)> {
        let (mut at, mut quoting) = (open + 1, Quoting::Plain);
        loop {
            let rest = bytes.get(at..)?;
            at += if self.escapes { memchr2(b'"', b'\\', rest) } else { memchr(b'"', rest) }?;
            if bytes[at] == b'"' && bytes.get(at + 1) != Some(&b'"') {
                return Some((at, quoting));
            }
            quoting = if self.escapes { Quoting::Escaped(self.delimiter) } else { Quoting::Doubled };
            at += 2;
        }
    }
}

pub fn has_escaped_quote(text: &[u8]) -> bool {
    memchr::memmem::find(text, br#"\""#).is_some()
}

/// Any other backslash is text, as in a Windows path.
fn unescape(text: &str, delimiter: u8) -> String {
    let (mut plain, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(next) = chars.next() {
        let escaped = match next {
            '\\' => chars.next_if(|&after| ['"', '\\', char::from(delimiter)].contains(&after)),
            '"' => chars.next_if_eq(&'"'),
            _ => None,
        };
        plain.push(escaped.unwrap_or(next));
    }
    plain
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    /// Long enough that rows, quotes and CRLFs straddle the window's refills.
    #[test]
    fn reads_what_the_csv_crate_writes() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["a", "é", "木", " ", ",", ";", "\"", "\n", "\r\n", "12"];
        let mut cell = || (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let table: Vec<[String; 3]> = (0..80_000).map(|_| [cell(), cell(), cell()]).collect();
        let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
        table.iter().for_each(|row| writer.write_record(row).unwrap());

        let window = Window::new("table", Box::new(Cursor::new(writer.into_inner().unwrap())));
        let mut rows = Rows::new(
            window,
            Dialect { delimiter: b',', quotes: true, escapes: false, padded: false, is_sheet: false },
        );
        let mut line = 1;
        for expected in &table {
            let row = rows.next().unwrap().unwrap();
            assert_eq!(row.cells().collect::<Vec<_>>(), expected);
            assert_eq!(row.line, line);
            line += 1 + expected.concat().matches('\n').count() as u64;
        }
        assert!(rows.next().unwrap().is_none());
    }
}
