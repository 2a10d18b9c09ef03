//! CSV and TSV files to records, in two passes: the first sees every cell, so the second bends none.

mod builder;
mod date;
mod layout;
mod names;
mod number;
mod reading;
mod rows;
mod tally;
mod types;

use std::rc::Rc;

use anyhow::Result;

pub use layout::Layout;
pub use types::{Types, decide};

use super::options::Options;
use super::record::{Action, Origin, Problem, Record, Shape, Sink, quoted};
use super::window::Window;
use crate::output;
use builder::Builder;
use names::Known;
use reading::Reading;
use rows::{Row, Rows};
use tally::Tally;

/// How a last row of sums begins.
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "合计", "总计"];

pub struct Table {
    file: Rc<str>,
    layout: Layout,
    /// The header as it is written; empty under `--columns`.
    header: String,
    /// How many cells a row needs to reach the last named column.
    named: usize,
    columns: Vec<Column>,
    id: Option<usize>,
    routing: Option<usize>,
}

#[derive(Default)]
struct Column {
    header: String,
    field: String,
    tally: Tally,
    keep_text: bool,
    reading: Reading,
}

impl Column {
    /// Whether its cells go into documents.
    fn is_stored(&self) -> bool {
        self.tally.filled > 0 && self.field != names::ID && self.field != names::ROUTING
    }
}

/// What a row below the header is.
enum Role {
    Data,
    Blank,
    /// The header again, as where files are joined, or a code fence.
    Furniture,
    Bad(Problem),
}

/// Rows of one kind, to be told of once.
#[derive(Default)]
struct Sightings {
    count: u64,
    first: u64,
}

impl Sightings {
    fn add(&mut self, line: u64) {
        self.first = if self.count == 0 { line } else { self.first };
        self.count += 1;
    }

    fn warn(&self, file: &str, what: &str) {
        match self.count {
            0 => {}
            1 => output::warn(format_args!("{file}, line {}: {what}", self.first)),
            count => {
                let others = output::count(count - 1, "later row");
                output::warn(format_args!("{file}, line {} and {others}: {what}", self.first));
            }
        }
    }
}

impl Table {
    pub fn new(layout: Layout) -> Self {
        Self {
            file: Rc::default(),
            layout,
            header: String::new(),
            named: 0,
            columns: Vec::new(),
            id: None,
            routing: None,
        }
    }

    /// The first pass: reads the header, and tallies every cell.
    pub fn survey(&mut self, window: Window, options: &Options) -> Result<()> {
        self.file = window.name();
        let mut rows = self.rows(window)?;
        self.read_header(&mut rows, options)?;
        let [mut short, mut stray, mut furniture] = <[Sightings; 3]>::default();
        let (mut scratch, mut totals, mut is_empty) = (String::new(), None, true);
        while let Some(row) = rows.next()? {
            match self.role(&row) {
                Role::Data => {}
                Role::Furniture => {
                    furniture.add(row.line);
                    continue;
                }
                role => {
                    is_empty &= matches!(role, Role::Blank);
                    continue;
                }
            }
            if row.cells().len() < self.named {
                short.add(row.line);
            }
            if row.has_stray_quote() {
                stray.add(row.line);
            }
            (totals, is_empty) = (is_totals(&row).then_some(row.line), false);
            for (column, cell) in self.columns.iter_mut().zip(row.cells()) {
                if !is_null(&cell, options) {
                    column.tally.add(row.line, cell.trim(), &mut scratch);
                }
            }
        }
        let file = &self.file;
        furniture.warn(file, "skipped, as it repeats the header or is a code fence");
        short.warn(file, "fewer cells than the header has; the last columns are taken as empty");
        stray.warn(file, "a cell begins with a quote that does not enclose it; its quotes are kept as text");
        if let Some(line) = totals {
            output::warn(format_args!(
                "{file}, line {line}: this looks like a row of totals, and loads as a document"
            ));
        }
        if is_empty {
            output::warn(format_args!("{file} has a header and no rows"));
        }
        Ok(())
    }

    fn rows(&self, window: Window) -> Result<Rows> {
        let mut rows = Rows::new(window, self.layout.dialect);
        rows.skip_to(self.layout.first_line)?;
        Ok(rows)
    }

    fn read_header(&mut self, rows: &mut Rows, options: &Options) -> Result<()> {
        let (file, line) = (&self.file, self.layout.first_line);
        let mut headers: Vec<_> = options.columns.iter().map(|name| names::tidy(name)).collect();
        if headers.is_empty()
            && let Some(row) = rows.next()?
        {
            self.header = row.text.to_owned();
            headers = row.cells().map(|cell| names::tidy(&cell)).collect();
            if headers.first().is_some_and(|first| first == names::ID) {
                headers = headers.iter().map(|header| output::csv::unguard(header).to_owned()).collect();
            }
        }
        if let Some(title) = &self.layout.title {
            output::note(format_args!(
                "{file}: the header is line {line}; the title above it, {}, is skipped (--header-line chooses)",
                quoted(title)
            ));
        }
        let number = headers.iter().find(|header| layout::looks_like_number(header));
        if let Some(number) = number.filter(|_| options.header_line.is_none() && options.columns.is_empty()) {
            output::warn(format_args!(
                "{file}, line {line}: taken as the header, though {} looks like data",
                quoted(number)
            ));
            output::hint("if the table has no header, name its columns, as in --columns id,title,price");
        }
        self.named = headers.iter().rposition(|header| !header.is_empty()).map_or(0, |last| last + 1);
        self.columns = headers.into_iter().map(|header| Column { header, ..Column::default() }).collect();
        Ok(())
    }

    fn role(&self, row: &Row<'_>) -> Role {
        let (width, columns) = (row.width(), self.columns.len());
        if width == 0 {
            Role::Blank
        } else if row.text == "```" || columns > 1 && row.text.trim_start_matches('\u{feff}') == self.header {
            Role::Furniture
        } else if width > columns {
            Role::Bad(Problem::hinted(
                format_args!("the row has {width} cells, and the header {columns}"),
                "put quotes around a cell that holds the delimiter",
            ))
        } else if !row.terminated && row.cells().len() < self.named {
            Role::Bad(Problem::new(format_args!(
                "the file is truncated: its last row has {} of {columns} cells",
                row.cells().len()
            )))
        } else {
            Role::Data
        }
    }

    fn headers(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.header.as_str()).collect()
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.columns.iter().filter(|column| !column.keep_text).map(|column| &column.tally)
    }

    /// The column that a flag names.
    fn find(&self, given: &str) -> Option<usize> {
        let fields: Vec<_> = self.columns.iter().map(|column| column.field.as_str()).collect();
        names::find(given, &self.headers(), &fields)
    }

    /// Gives each column its field, and finds those that the flags name.
    fn name_fields(&mut self, known: &mut Known, options: &Options) -> Result<()> {
        let fields =
            names::fields(&self.file, &self.headers(), known, |at| self.columns[at].tally.filled > 0);
        for (column, field) in self.columns.iter_mut().zip(fields) {
            known.add(&field);
            column.field = field;
        }
        for given in &options.text {
            if let Some(at) = self.find(given) {
                self.columns[at].keep_text = true;
            }
        }
        let key = |flag, given: &Option<String>, own_column| match given {
            Some(given) => match self.find(given) {
                None => names::missing(&self.file, flag, given, &self.headers()),
                found => Ok(found),
            },
            None => Ok(self.columns.iter().position(|column| column.field == own_column)),
        };
        let id = key("--id-field", &options.id_field, names::ID)?;
        (self.routing, self.id) = (key("--routing-field", &options.routing_field, names::ROUTING)?, id);
        Ok(())
    }

    /// The second pass: each row as a document.
    pub fn read(&self, window: Window, options: &Options, sink: &mut dyn Sink) -> Result<()> {
        let mut rows = self.rows(window)?;
        if options.columns.is_empty() {
            rows.next()?;
        }
        let mut builder = Builder::new(self, options);
        while let Some(row) = rows.next()? {
            let (heading, text) = (self.header.as_bytes(), row.text.as_bytes());
            let origin = Origin { file: &self.file, line: row.line, shape: Shape::Table, heading, text };
            let built = match self.role(&row) {
                Role::Blank | Role::Furniture => continue,
                Role::Bad(problem) => Err(problem),
                Role::Data => builder.build(&row),
            };
            match built {
                Ok([id, routing]) => {
                    let (id, routing, source) =
                        (id.as_deref(), routing.as_deref(), str::from_utf8(&builder.source)?);
                    sink.record(Record {
                        action: Action::Index,
                        id,
                        routing,
                        condition: None,
                        source,
                        origin,
                    })?;
                }
                Err(problem) => sink.reject(origin, problem)?,
            }
        }
        Ok(())
    }
}

fn is_null(cell: &str, options: &Options) -> bool {
    let cell = cell.trim();
    cell.is_empty() || options.null.iter().any(|null| null == cell)
}

fn is_totals(row: &Row<'_>) -> bool {
    let label = row.cells().find(|cell| !cell.trim().is_empty()).unwrap_or_default();
    TOTALS.iter().any(|word| word.eq_ignore_ascii_case(label.trim().trim_end_matches(':')))
}
