//! A row as a JSON document.

use super::rows::Row;
use super::{Column, Table, is_null, reading, types};
use crate::export;
use crate::options::Options;
use crate::record::{Problem, quoted};

pub struct Builder<'a> {
    table: &'a Table,
    options: &'a Options,
    pub source: Vec<u8>,
    scratch: String,
}

impl<'a> Builder<'a> {
    pub fn new(table: &'a Table, options: &'a Options) -> Self {
        Self { table, options, source: Vec::new(), scratch: String::new() }
    }

    /// Fills `source`, and returns the id and the routing key.
    pub fn build(&mut self, row: &Row<'_>) -> Result<[Option<String>; 2], Problem> {
        let Self { table, options, .. } = *self;
        let is_export = table.is_export();
        let (mut id, mut routing) = (None, None);
        self.source.clear();
        self.source.push(b'{');
        for (at, (column, cell)) in table.columns.iter().zip(row.cells()).enumerate() {
            if is_null(&cell, options) {
                continue;
            }
            let is_json = is_export && !column.keep_text && export::csv::is_json(&cell);
            let cell = if is_export { export::csv::unguard(&cell) } else { &cell };
            // An export's keys are exact; spaces around those that people type are slips.
            let key = || Some(if is_export { cell } else { cell.trim() }.to_owned());
            id = if table.id == Some(at) { key() } else { id };
            routing = if table.routing == Some(at) { key() } else { routing };
            if column.is_stored() {
                self.push(column, cell, is_json)?;
            }
        }
        self.source.push(b'}');
        let required =
            [(&id, "--id-field", &options.id_field), (&routing, "--routing-field", &options.routing_field)];
        for (key, flag, field) in required {
            if let (None, Some(field)) = (key, field) {
                return Err(Problem::new(format_args!("the row has no value for {flag} {}", quoted(field))));
            }
        }
        Ok([id, routing])
    }

    fn push(&mut self, column: &Column, cell: &str, is_json: bool) -> Result<(), Problem> {
        if self.source.len() > 1 {
            self.source.push(b',');
        }
        reading::write_string(&column.field, &mut self.source);
        self.source.push(b':');
        if is_json {
            // A stored document is one line, and a line end in JSON can only be between tokens.
            self.source.extend(cell.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')));
            return Ok(());
        }
        column.reading.write(cell, &mut self.scratch, &mut self.source).map_err(|expected| {
            let (field, value) = (quoted(&column.field), quoted(cell));
            let message = format!("the field {field} must be {expected}, not {value}");
            Problem { message, hint: types::null_hint(cell.trim()) }
        })
    }
}
