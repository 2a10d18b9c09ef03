//! Documents as a table that a spreadsheet opens rightly: UTF-8 with a mark, CRLF, and no live formulas.

use std::borrow::Cow;
use std::io::Write;

use serde::de::IgnoredAny;
use shardwell::mend_surrogates;

use super::columns::{Cell, Columns, leaves};
use super::document::Exported;
use crate::error::{Error, ErrorKind, Result};

/// A spreadsheet runs a cell that begins with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Writes the table. `documents` is called twice, since the header must name the last document's fields too.
/// The columns follow the order of `fields`, which are names or patterns as `_source` takes them.
pub fn write<I, E>(
    out: &mut dyn Write,
    fields: &[String],
    documents: impl Fn() -> Result<I, E>,
) -> Result<(), E>
where
    I: Iterator<Item = Result<Exported, E>>,
    E: From<Error>,
{
    let mut columns = Columns::default();
    for document in documents()? {
        let document = document?;
        columns.has_routing |= document.routing.is_some();
        columns.add(&leaves(&mend_surrogates(&document.source))?)?;
    }
    columns.arrange(fields);

    // Without the mark, Excel takes the file for the system's legacy encoding.
    out.write_all("\u{feff}".as_bytes()).map_err(Error::from)?;
    let mut table = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
    table.write_record(columns.header().map(|name| guard(name).into_owned())).map_err(failed)?;
    for document in documents()? {
        let document = document?;
        table.write_field(guard(&document.id).as_bytes()).map_err(failed)?;
        if columns.has_routing {
            let key = document.routing.as_deref().unwrap_or_default();
            table.write_field(guard(key).as_bytes()).map_err(failed)?;
        }
        table
            .write_record(columns.row(&leaves(&mend_surrogates(&document.source))?).map(guarded))
            .map_err(failed)?;
    }
    Ok(table.flush().map_err(Error::from)?)
}

pub(super) fn failed(cause: csv::Error) -> Error {
    Error::new(ErrorKind::Io, cause)
}

pub(super) fn guarded(cell: Cell) -> String {
    match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => guard(&text).into_owned(),
        Cell::Json(json) => json,
    }
}

/// Puts an apostrophe before text that would be run, or be read back as an array. So that [`unguard`] is
/// exact, text that only an apostrophe keeps from that gets another.
fn guard(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

/// The text of a cell that [`write`] wrote.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ', '\n']).starts_with(FORMULA_STARTS)
        || is_json(text.trim_start_matches('\''))
}

/// Whether a cell is what [`write`] makes of an array or an empty object.
pub fn is_json(cell: &str) -> bool {
    let is_empty_object = || cell.strip_prefix('{').is_some_and(|rest| rest.trim_start() == "}");
    cell.starts_with('[') && serde_json::from_str::<IgnoredAny>(cell).is_ok() || is_empty_object()
}
