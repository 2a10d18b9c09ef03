//! Documents set aside in a temporary file, for a format that reads them twice from a source that cannot.

use csv::StringRecord;
use tempfile::NamedTempFile;

use super::csv::failed;
use super::document::Exported;
use crate::error::{Error, Result, no_scratch_space};

/// One row for each document: its index, id, routing key and source. No name and no key is empty.
pub struct Spool(NamedTempFile);

impl Spool {
    pub fn of<E: From<Error>>(documents: impl Iterator<Item = Result<Exported, E>>) -> Result<Self, E> {
        let file = NamedTempFile::new().map_err(no_scratch_space)?;
        let mut rows = csv::Writer::from_writer(&file);
        for document in documents {
            let Exported { index, id, routing, source } = document?;
            rows.write_record([index.unwrap_or_default(), id, routing.unwrap_or_default(), source])
                .map_err(failed)?;
        }
        rows.flush().map_err(no_scratch_space)?;
        drop(rows);
        Ok(Self(file))
    }

    pub fn documents(&self) -> Result<impl Iterator<Item = Result<Exported>> + use<>> {
        let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(self.0.reopen()?);
        Ok(rows.into_records().map(|row| row.map(|row| document(&row)).map_err(failed)))
    }
}

fn document(row: &StringRecord) -> Exported {
    let cell = |at| row.get(at).unwrap_or_default().to_owned();
    let optional = |at| Some(cell(at)).filter(|text| !text.is_empty());
    Exported { index: optional(0), id: cell(1), routing: optional(2), source: cell(3) }
}
