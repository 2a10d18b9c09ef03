//! A small table in memory: a page of hits, or groups.

use std::io::Write;

use shardwell::mend_surrogates;

use super::columns::{Cell, Columns, leaves};
use super::csv::{failed, guarded};
use super::document::Exported;
use crate::error::Result;

/// Rows under a header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    /// The name of each column.
    pub header: Vec<String>,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<Cell>>,
}

impl Grid {
    /// A row for each document. The columns follow the order of `fields`, which are names or patterns. If there are
    /// none, or they name it, `_id` is among them.
    pub fn of_documents(documents: &[Exported], fields: &[String]) -> Result<Self> {
        let with_id = |document: &Exported| {
            let id = (fields.is_empty() || fields.iter().any(|field| field == "_id")).then_some(&document.id);
            (
                id.map(|id| serde_json::Value::from(id.as_str()).to_string()),
                mend_surrogates(&document.source).into_owned(),
            )
        };
        let (documents, mut columns, mut rows) =
            (documents.iter().map(with_id).collect::<Vec<_>>(), Columns::default(), Vec::new());
        for (id, source) in &documents {
            let mut row: Vec<_> = id.iter().map(|id| ("_id".to_owned(), id.as_str())).collect();
            row.extend(leaves(source)?);
            columns.add(&row)?;
            rows.push(row);
        }
        // A field that was asked for has its column, whether or not this page has a value.
        let is_covered = |field: &str| {
            columns.names().any(|name| name.strip_prefix(field).is_some_and(|rest| rest.starts_with('.')))
        };
        let asked = fields.iter().filter(|field| !field.contains('*') && !is_covered(field));
        columns.add(&asked.map(|field| (field.clone(), "null")).collect())?;
        columns.arrange(fields);
        let rows = rows.iter().map(|row| columns.row(row).collect()).collect();
        Ok(Self { header: columns.names().map(str::to_owned).collect(), rows })
    }

    /// As CSV for other programs: without a byte-order mark, and with no text that a spreadsheet would run.
    pub fn write_csv(self, out: impl Write) -> Result<()> {
        let mut table = csv::Writer::from_writer(out);
        let header = self.header.into_iter().map(Cell::Text).collect::<Vec<_>>();
        for row in [header].into_iter().filter(|header| !header.is_empty()).chain(self.rows) {
            table.write_record(row.into_iter().map(guarded)).map_err(failed)?;
        }
        Ok(table.flush()?)
    }
}
