//! Finding a table's delimiter and its header, from the start of the file.

use std::io::Cursor;

use super::date::Spelling;
use super::number;
use super::rows::{Dialect, Rows};
use crate::options::{DecimalMark, Options};
use crate::stream::Head;
use crate::window::Window;

/// The last wins a tie: commas turn up inside cells far more often than tabs do.
const DELIMITERS: [u8; 4] = *b"|,;\t";

/// No cell holds a line feed outside quotes, so with this delimiter a row is one cell.
const ONE_COLUMN: u8 = b'\n';

/// Enough for the table to outnumber any notes above it.
const SAMPLE_ROWS: usize = 200;

pub struct Layout {
    pub dialect: Dialect,
    /// The line of the header, or of the first row under `--columns`.
    pub first_line: u64,
    /// The first line with text above it.
    pub title: Option<String>,
    /// Whether the delimiters seem to be the punctuation of running text.
    pub is_prose: bool,
    /// The sampled rows, the header too, that have as many cells as the header; 0 for one column.
    agreeing: usize,
    width: usize,
    is_regular: bool,
}

struct Sample {
    line: u64,
    text: String,
    cells: Vec<String>,
    /// Cells that are not blank.
    filled: usize,
}

impl Layout {
    pub fn detect(head: &Head, options: &Options, tabs: bool) -> Self {
        let announced = announced_delimiter(&head.text);
        let start = options.header_line.unwrap_or(if announced.is_some() { 2 } else { 1 });
        let (quotes, escapes) = (!options.no_quotes, options.backslash_escapes);
        let dialect = |delimiter| Dialect { delimiter, quotes, escapes, padded: false, is_sheet: false };
        let with = |delimiter| Self::with_dialect(dialect(delimiter), start, head, options);
        if let Some(delimiter) = options.delimiter.or(announced).or(tabs.then_some(b'\t')) {
            return Self { width: usize::MAX, is_prose: false, ..with(delimiter) };
        }
        let best = DELIMITERS.map(with).into_iter().max_by_key(|layout| layout.agreeing);
        best.filter(Self::has_columns).unwrap_or_else(|| with(ONE_COLUMN))
    }

    pub fn has_columns(&self) -> bool {
        self.width > 1
    }

    /// Whether a header and a row bear each other out.
    pub fn is_evident(&self) -> bool {
        self.agreeing > 1
    }

    /// Whether, besides, no row is of another width and the header has no digits, as a log's first line would.
    pub fn is_regular(&self) -> bool {
        self.is_evident() && self.is_regular
    }

    /// For the text that a sheet's cells were written to.
    #[cfg(feature = "xlsx")]
    pub fn of_sheet(head: &Head, options: &Options) -> Self {
        let dialect =
            Dialect { delimiter: b',', quotes: true, escapes: false, padded: false, is_sheet: true };
        Self::with_dialect(dialect, options.header_line.unwrap_or(1), head, options)
    }

    fn with_dialect(mut dialect: Dialect, start: u64, head: &Head, options: &Options) -> Self {
        let delimiter = dialect.delimiter;
        let rows = sample(head, dialect, start);
        let is_given = options.header_line.is_some() || !options.columns.is_empty();
        let (above, table) = rows.split_at(if is_given { 0 } else { find_header(&rows, dialect.is_sheet) });
        let Some(header) = table.first() else {
            return Self {
                dialect,
                first_line: start,
                title: None,
                is_prose: false,
                agreeing: 0,
                width: 0,
                is_regular: false,
            };
        };
        let width = header.cells.len();
        let mut later_cells =
            header.text.split(char::from(delimiter)).skip(1).filter(|cell| !cell.is_empty());
        dialect.padded = width > 1 && later_cells.all(|cell| cell.starts_with(' '));
        let agreeing = table.iter().filter(|row| width > 1 && row.cells.len() == width).count();
        let title = above.first().map(|row| row.text.trim_end_matches(char::from(delimiter)).to_owned());
        let is_prose = !is_given && width > 1 && is_prose(above, table, agreeing, delimiter);
        let is_regular = agreeing == table.len() && !header.text.contains(|c: char| c.is_ascii_digit());
        Self { dialect, first_line: header.line, title, is_prose, agreeing, width, is_regular }
    }
}

/// Whether a table, of which `agreeing` rows are as wide as the first, is better explained as running text.
fn is_prose(above: &[Sample], table: &[Sample], agreeing: usize, delimiter: u8) -> bool {
    /// More than a column's name has.
    const CLAUSE_WORDS: usize = 5;
    /// More lines than this above a shorter table are a text that has a table in it.
    const MAX_NOTES: usize = 8;
    let Some(header) = table.first() else { return false };
    let is_punctuated = matches!(delimiter, b',' | b';')
        && !header.text.starts_with('"')
        && header.text.split(char::from(delimiter)).skip(1).any(|cell| cell.starts_with(' '));
    let is_clause = |cell: &String| cell.split_whitespace().count() >= CLAUSE_WORDS;
    let ends_sentence = |row: &Sample| row.text.trim_end().ends_with(['.', '!', '?']);
    let is_worded = header.cells.iter().any(is_clause) || table.iter().all(ends_sentence);
    let is_ragged = agreeing * 2 <= table.len() && table.len() > 1;
    let uncut = table.iter().filter(|row| row.cells.len() == 1).count();
    is_markdown(above, table)
        || is_punctuated && (is_worded || is_ragged)
        || is_ragged && uncut * 3 >= table.len()
        || above.len() > table.len().max(MAX_NOTES) && !above.iter().all(|row| row.text.starts_with('#'))
}

/// Whether the lines have one of Markdown's tables, and text around it.
fn is_markdown(above: &[Sample], table: &[Sample]) -> bool {
    let lines = || above.iter().chain(table).map(|row| row.text.trim());
    let is_rule =
        |line: &str| line.contains('|') && line.contains("--") && line.chars().all(|c| "|-: ".contains(c));
    lines().any(is_rule) && lines().any(|line| !line.contains('|') && !line.starts_with("```"))
}

/// Excel's `sep=;` line.
fn announced_delimiter(text: &str) -> Option<u8> {
    match text.trim_start_matches('"').strip_prefix("sep=")?.as_bytes() {
        &[delimiter, b'\n' | b'\r' | b'"', ..] if delimiter.is_ascii() => Some(delimiter),
        _ => None,
    }
}

/// The first rows that are not blank. A fault only ends the sample: the real pass reports it.
fn sample(head: &Head, dialect: Dialect, start: u64) -> Vec<Sample> {
    let mut rows = Rows::new(Window::new("", Box::new(Cursor::new(head.text.clone()))), dialect);
    let mut sample = Vec::new();
    let found = rows.skip_to(start).is_ok();
    while found
        && sample.len() < SAMPLE_ROWS
        && let Ok(Some(row)) = rows.next()
    {
        let cells: Vec<_> = row.cells().map(|cell| cell.trim().to_owned()).collect();
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        if filled > 0 && (row.terminated || head.whole || sample.is_empty()) {
            sample.push(Sample { line: row.line, text: row.text.to_owned(), cells, filled });
        }
    }
    sample
}

/// The first row that is not a title or a note, unless that is plainly data: then nothing is skipped.
fn find_header(rows: &[Sample], is_sheet: bool) -> usize {
    let mut widths: Vec<_> = rows.iter().map(|row| row.filled).collect();
    widths.sort_unstable();
    // The upper quartile: sparse rows and notes lie below it, and ragged rows above.
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    let Some(header) = (0..rows.len()).find(|&at| !is_note(&rows[at], rows.get(at + 1), width)) else {
        return 0;
    };
    let is_data = |row: &Sample| row.cells.iter().any(|cell| looks_like_number(cell));
    let agrees = match (&rows[..header], rows.get(header + 1)) {
        (_, Some(next)) => next.cells.len() * 2 > rows[header].cells.len(),
        // A sheet's last row is a header if it stands under a lone title, or apart from what is above it.
        ([earlier @ .., above], None) if is_sheet => earlier.is_empty() || rows[header].line > above.line + 1,
        // In text, one row with many cells below others is a ragged row, and not a table without rows.
        _ => false,
    };
    if agrees && !is_data(&rows[header]) {
        return header;
    }
    rows[..header]
        .iter()
        .position(|row| row.filled > 1 && !is_data(row) && !row.text.starts_with('#'))
        .unwrap_or(0)
}

/// Whether a row above a table with `width` filled cells is something other than its header.
fn is_note(row: &Sample, next: Option<&Sample>, width: usize) -> bool {
    let (Some(next), Some(first)) = (next, row.cells.first()) else { return false };
    if first.starts_with("```") || first.starts_with("# ") && row.cells.len() != next.cells.len() {
        return true;
    }
    // A data frame's index has no name.
    let has_index = first.is_empty() && row.filled + 1 == row.cells.len();
    if row.filled >= width || has_index && row.filled + 1 >= width {
        return false;
    }
    let stands_apart = next.line > row.line + 1 && !row.text.contains(['\n', '\r']);
    let has_value = row.cells.iter().any(|cell| looks_like_number(cell) || Spelling::parse(cell).is_some());
    row.filled * 2 <= width || stands_apart || has_value || first.starts_with('#') || first.contains(':')
}

/// Whether a cell is a number, and so hardly a column's name. Years are common names.
pub fn looks_like_number(cell: &str) -> bool {
    let is_year = cell.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
    let is_number = |mark| number::parse(cell, mark, &mut String::new()).is_some();
    !is_year && (is_number(DecimalMark::Point) || is_number(DecimalMark::Comma))
}
