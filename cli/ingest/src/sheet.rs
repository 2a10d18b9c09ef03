//! A sheet of an Excel workbook, as a table.
//!
//! Its cells are streamed to a temporary CSV file, each in a spelling that has one reading. The table's reader then
//! finds the header under its title and names the fields, as it does for any table.

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use crate::error::{Error, Result, Within, no_scratch_space, unless_panicking};
use crate::observer::{Notice, Notify};
use crate::options::Options;
use crate::record::quoted;
use crate::stream::{Source, Watch};
use crate::table::{Layout, Table};
use crate::wording::count;

/// Excel's limits.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;
/// The rows among which the header is sought get every column, as in a saved CSV file.
const PADDED_ROWS: u32 = 256;

type Workbook = Xlsx<BufReader<File>>;

/// Makes the sheet the text of `source`.
pub fn open(name: &str, source: &mut Source, options: &Options, notify: Notify<'_>) -> Result<Table> {
    let file = BufReader::new(source.seekable()?);
    let writer = unless_panicking(|| {
        let mut workbook = Xlsx::new(file).map_err(|cause| {
            let hint =
                "of zip archives only .xlsx is read: unzip any other, or save the sheet as .xlsx or CSV";
            Error::hinted(format!("it is not a whole Excel workbook: {cause}"), hint)
        })?;
        let sheet = choose(name, &workbook, options.sheet.as_deref(), notify)?;
        transcribe(&mut workbook, &sheet, &source.watch)
    });
    let CellWriter { out, last_typed_rows, errors, first_error, .. } =
        writer.within(|| format!("cannot read {name}"))?;
    if let Some(first) = first_error {
        let cells = count(errors, "cell");
        notify(Notice::warning(format_args!(
            "{name}: {cells} with an error loaded as empty; the first is {first}"
        )));
    }
    source.replace(out.into_inner().map_err(|cause| no_scratch_space(cause.into_error()))?)?;
    Ok(Table::of_sheet(Layout::of_sheet(&source.head()?, options), last_typed_rows))
}

fn choose(name: &str, workbook: &Workbook, wanted: Option<&str>, notify: Notify<'_>) -> Result<String> {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
    let all = sheets.iter().map(|sheet| quoted(&sheet.name)).collect::<Vec<_>>().join(", ");
    let Some(wanted) = wanted else {
        let first = sheets.iter().find(|sheet| sheet.visible == SheetVisible::Visible).or(sheets.first());
        let first = first.ok_or_else(|| Error::input("it has no sheet of cells"))?;
        if sheets.len() > 1 {
            let warning = Notice::warning(format_args!(
                "{name} has the sheets {all}; only {} is loaded",
                quoted(&first.name)
            ));
            notify(warning.hinted("--sheet chooses one"));
        }
        return Ok(first.name.clone());
    };
    let by_name =
        sheets.iter().find(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase());
    let by_number = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    let missing =
        || Error::hinted(format!("it has no sheet {}", quoted(wanted)), format!("its sheets are {all}"));
    by_name.or_else(by_number).map(|sheet| sheet.name.clone()).ok_or_else(missing)
}

fn transcribe(workbook: &mut Workbook, sheet: &str, watch: &Watch) -> Result<CellWriter> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(Error::input)?;
    let mut writer = CellWriter {
        out: BufWriter::new(tempfile::tempfile().map_err(no_scratch_space)?),
        place: (0, 0),
        last_column: cells.dimensions().end.1.min(MAX_COLUMNS - 1),
        is_row_begun: false,
        last_typed_rows: Vec::new(),
        errors: 0,
        first_error: None,
    };
    while let Some(cell) = cells.next_cell().map_err(Error::input)? {
        if cell.get_position().0 != writer.place.0 {
            watch(0)?;
        }
        writer.write(cell.get_position(), cell.get_value())?;
    }
    writer.end_row().map_err(no_scratch_space)?;
    Ok(writer)
}

struct CellWriter {
    out: BufWriter<File>,
    /// The row and the column that the text has reached, from 0.
    place: (u32, u32),
    /// As the sheet says.
    last_column: u32,
    is_row_begun: bool,
    last_typed_rows: Vec<u64>,
    errors: u64,
    first_error: Option<String>,
}

impl CellWriter {
    fn write(&mut self, (row, column): (u32, u32), value: &DataRef<'_>) -> Result<()> {
        let (text, is_typed) = match value {
            DataRef::Empty => return Ok(()),
            DataRef::Error(error) => {
                self.errors += 1;
                self.first_error.get_or_insert_with(|| format!("{error} in row {}", u64::from(row) + 1));
                return Ok(());
            }
            DataRef::String(text) | DataRef::DurationIso(text) => (in_quotes(text), false),
            DataRef::SharedString(text) => (in_quotes(text), false),
            DataRef::DateTimeIso(text) => (in_quotes(text), true),
            DataRef::Int(number) => (number.to_string(), true),
            DataRef::Float(number) => (spelt_number(*number), true),
            DataRef::Bool(flag) => (flag.to_string(), true),
            DataRef::DateTime(time) => spelt_time(time),
        };
        let is_next = (row, column) > self.place || ((row, column) == self.place && !self.is_row_begun);
        if !is_next || row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(Error::input(format!(
                "a cell in row {} is out of order or outside the sheet",
                u64::from(row) + 1
            )));
        }
        if is_typed {
            self.last_typed_rows.resize(self.last_typed_rows.len().max(column as usize + 1), 0);
            self.last_typed_rows[column as usize] = u64::from(row) + 1;
        }
        self.move_to(row, column).and_then(|()| self.out.write_all(text.as_bytes())).map_err(no_scratch_space)
    }

    fn move_to(&mut self, row: u32, column: u32) -> std::io::Result<()> {
        while self.place.0 < row {
            self.end_row()?;
        }
        self.out.write_all(&vec![b','; column.saturating_sub(self.place.1) as usize])?;
        (self.place.1, self.is_row_begun) = (column, true);
        Ok(())
    }

    fn end_row(&mut self) -> std::io::Result<()> {
        if self.is_row_begun && self.place.0 < PADDED_ROWS {
            self.move_to(self.place.0, self.last_column)?;
        }
        (self.place, self.is_row_begun) = ((self.place.0 + 1, 0), false);
        self.out.write_all(b"\n")
    }
}

fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// A whole number of more digits than a sheet keeps would pass for a code.
fn spelt_number(number: f64) -> String {
    if number.abs() < 1e18 { number.to_string() } else { format!("{number:.16e}") }
}

/// A date in ISO 8601; or as text, a time of day or a duration. The flag is true for a date.
fn spelt_time(time: &ExcelDateTime) -> (String, bool) {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64().abs() * 86_400.0).round() as u64;
        let sign = if time.as_f64() < 0.0 { "-" } else { "" };
        return (format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60), false);
    }
    let (year, month, day, hour, minute, second, millis) = time.to_ymd_hms_milli();
    let clock = match (hour, minute, second, millis) {
        (0, 0, 0, 0) => String::new(),
        (.., 0) => format!("T{hour:02}:{minute:02}:{second:02}"),
        _ => format!("T{hour:02}:{minute:02}:{second:02}.{millis:03}"),
    };
    (format!("{year:04}-{month:02}-{day:02}{clock}"), true)
}
