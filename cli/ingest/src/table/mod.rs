//! CSV and TSV files to records, in two passes: the first sees every cell, so the second bends none.

mod builder;
mod date;
mod layout;
mod names;
mod number;
mod oddities;
mod reading;
mod rows;
mod tally;
mod types;

use std::rc::Rc;

pub use layout::Layout;
use names::Known;
#[cfg(feature = "parquet")]
pub use names::for_columns as field_names;
pub use reading::write_string;
pub use types::{Types, decide};

use crate::error::{Error, Result};
use crate::export;
use crate::observer::{Notice, Notify};
use crate::options::Options;
use crate::record::{Origin, Problem, Record, Shape, Sink, quoted};
use crate::window::Window;
use builder::Builder;
use oddities::{Oddity, Sightings};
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
    /// For each column of a sheet, the last row in which it has anything but a string.
    last_typed_rows: Option<Vec<u64>>,
}

#[derive(Default)]
struct Column {
    header: String,
    field: String,
    tally: Tally,
    /// Cells that hold a JSON array. In an export they are values, and the tally leaves them out.
    json_cells: u64,
    keep_text: bool,
    reading: Reading,
}

impl Column {
    fn is_used(&self) -> bool {
        self.tally.filled + self.json_cells > 0
    }

    /// Whether its cells go into documents.
    fn is_stored(&self) -> bool {
        self.is_used() && self.field != names::ID && self.field != names::ROUTING
    }

    /// Not if it has nothing but arrays, whose items dynamic mapping types.
    fn needs_type(&self) -> bool {
        self.is_stored() && (self.tally.filled > 0 || self.keep_text)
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
            last_typed_rows: None,
        }
    }

    #[cfg(feature = "xlsx")]
    pub fn of_sheet(layout: Layout, last_typed_rows: Vec<u64>) -> Self {
        Self { last_typed_rows: Some(last_typed_rows), ..Self::new(layout) }
    }

    /// A sheet's strings are text, though they look like numbers. Dates are different: a spreadsheet leaves them as
    /// strings whenever their spelling is not its own.
    fn keep_strings(&mut self, options: &Options) {
        let Some(last_typed_rows) = &self.last_typed_rows else { return };
        let first_row = self.layout.first_line + u64::from(options.columns.is_empty());
        for (at, column) in self.columns.iter_mut().enumerate() {
            let has_only_strings = last_typed_rows.get(at).is_none_or(|&row| row < first_row);
            column.keep_text = has_only_strings && !column.tally.has_only_dates();
        }
    }

    /// The first pass: reads the header, and tallies every cell.
    pub fn survey(&mut self, window: Window, options: &Options, notify: Notify<'_>) -> Result<()> {
        self.file = window.name();
        let mut rows = self.rows(window)?;
        self.read_header(&mut rows, options, notify)?;
        let (mut sightings, is_export) = (Sightings::default(), self.is_export());
        let (mut scratch, mut totals, mut is_empty) = (String::new(), None, true);
        while let Some(row) = rows.next()? {
            match self.role(&row) {
                Role::Data => {}
                Role::Furniture => {
                    sightings.add(Oddity::Furniture, row.line);
                    continue;
                }
                role => {
                    is_empty &= matches!(role, Role::Blank);
                    continue;
                }
            }
            if !self.layout.dialect.is_sheet {
                let short = (row.cells().len() < self.named).then_some(Oddity::Short);
                let quotes = Oddity::of_quotes(&row, self.layout.dialect, self.columns.len());
                short.into_iter().chain(quotes).for_each(|oddity| sightings.add(oddity, row.line));
            }
            (totals, is_empty) = (is_totals(&row).then_some(row.line), false);
            for (column, cell) in self.columns.iter_mut().zip(row.cells()) {
                if is_null(&cell, options) {
                    continue;
                }
                let is_json = export::csv::is_json(&cell);
                column.json_cells += u64::from(is_json);
                if !(is_json && is_export) {
                    column.tally.add(row.line, cell.trim(), &mut scratch);
                }
            }
        }
        self.keep_strings(options);
        let file = &self.file;
        sightings.tell(file, notify);
        if let Some(line) = totals {
            notify(Notice::warning(format_args!(
                "{file}, line {line}: this looks like a row of totals, and loads as a document"
            )));
        }
        if is_empty {
            notify(Notice::warning(format_args!("{file} has a header and no rows")));
        }
        Ok(())
    }

    /// Whether the table is one that `export` wrote, with guarded text, and arrays as JSON.
    fn is_export(&self) -> bool {
        self.columns.first().is_some_and(|column| column.header == names::ID)
    }

    fn warn_of_lists_as_text(&self, notify: Notify<'_>) {
        let has_lists = |column: &&Column| {
            column.reading != Reading::Vector && column.json_cells * 2 > column.tally.filled
        };
        for column in self.columns.iter().filter(|_| !self.is_export()).filter(has_lists) {
            let (file, header) = (&self.file, quoted(&column.header));
            notify(
                Notice::warning(format_args!("{file}, column {header}: its JSON arrays are loaded as text"))
                    .hinted(
                        "they load as arrays from a table whose first column is _id, as `export` writes it",
                    ),
            );
        }
    }

    fn rows(&self, window: Window) -> Result<Rows> {
        let mut rows = Rows::new(window, self.layout.dialect);
        rows.skip_to(self.layout.first_line)?;
        Ok(rows)
    }

    fn read_header(&mut self, rows: &mut Rows, options: &Options, notify: Notify<'_>) -> Result<()> {
        let (file, line) = (&self.file, self.layout.first_line);
        let mut headers: Vec<_> = options.columns.iter().map(|name| names::tidy(name)).collect();
        if headers.is_empty()
            && let Some(row) = rows.next()?
        {
            self.header = row.text.to_owned();
            headers = row.cells().map(|cell| names::tidy(&cell)).collect();
            if headers.first().is_some_and(|first| first == names::ID) {
                headers = headers.iter().map(|header| export::csv::unguard(header).to_owned()).collect();
            }
        }
        if let Some(title) = &self.layout.title {
            notify(Notice::note(format_args!(
                "{file}: the header is line {line}; the title above it, {}, is skipped (--header-line chooses)",
                quoted(title)
            )));
        }
        let number = headers.iter().find(|header| layout::looks_like_number(header));
        if let Some(number) = number.filter(|_| options.header_line.is_none() && options.columns.is_empty()) {
            notify(
                Notice::warning(format_args!(
                    "{file}, line {line}: taken as the header, though {} looks like data",
                    quoted(number)
                ))
                .hinted("if the table has no header, name its columns, as in --columns id,title,price"),
            );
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
            Role::Bad(oddities::too_wide(row, self.layout.dialect, columns))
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
    fn name_fields(&mut self, known: &mut Known, options: &Options, notify: Notify<'_>) -> Result<()> {
        // In an export, `a` beside `a.b` is an object that is null or an array in some documents.
        let holds_values = |column: &&Column| column.tally.filled > 0 || !self.is_export();
        let leaves = self.columns.iter().filter(holds_values).map(|column| column.header.as_str()).collect();
        let is_used = |at: usize| self.columns[at].is_used();
        let fields = names::fields(&self.file, &self.headers(), &leaves, known, is_used, notify);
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
    pub fn read(&self, window: Window, options: &Options, sink: &mut Sink<'_>) -> Result<()> {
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
                    let source = str::from_utf8(&builder.source).map_err(Error::input)?;
                    sink.record(Record::document(id.as_deref(), routing.as_deref(), source, origin))?;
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
