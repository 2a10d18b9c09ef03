//! Parquet files to records, a batch of rows at a time.
//!
//! The `parquet` crate decodes each column. Rows are put together here, straight into JSON, since the crate's own
//! rows lack several types that pandas and DuckDB write, and its Arrow reader doubles the time of a build.

mod cursor;
mod shape;
mod value;

use std::fs::File;

use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::cursor::Cursor;
use self::shape::{Assembler, Node};
use crate::error::{Error, Result, Within, unless_panicking};
use crate::json::Emitter;
use crate::observer::{Notice, Notify};
use crate::options::Options;
use crate::record::{Origin, Shape, Sink};
use crate::schema::Schema;
use crate::stream::Watch;
use crate::table::{Types, field_names};
use crate::wording::count;

/// A batch holds about this much, by what the file says of its rows.
const BATCH_BYTES: i64 = 4 << 20;
const MOST_BATCH_ROWS: i64 = 4096;

pub struct Parquet {
    name: String,
    reader: SerializedFileReader<File>,
    /// The top-level columns, each under the name of its field.
    columns: Vec<(String, Node)>,
}

impl From<ParquetError> for Error {
    fn from(cause: ParquetError) -> Self {
        Self::hinted(cause, "the file may be truncated or damaged: copy or export it again")
    }
}

impl Parquet {
    pub fn open(name: String, file: File) -> Result<Self> {
        let opened = unless_panicking(|| {
            let reader = SerializedFileReader::new(file)?;
            let columns = shape::columns(reader.metadata().file_metadata().schema())?;
            Ok((reader, columns))
        });
        let (reader, columns) = opened.within(|| format!("cannot read {name}"))?;
        Ok(Self { name, reader, columns })
    }

    /// Names the fields, and gives them the columns' types.
    pub fn propose_types(
        &mut self,
        types: &mut Types,
        schema: &Schema,
        options: &Options,
        notify: Notify<'_>,
    ) {
        let names: Vec<_> = self.columns.iter().map(|(name, _)| name.as_str()).collect();
        let fields = field_names(&self.name, &names, schema.names(), notify);
        for ((name, node), field) in self.columns.iter_mut().zip(fields) {
            *name = field;
            if name != "_id" {
                node.propose_types(name, types, schema, options);
            }
        }
    }

    pub fn read(
        &self,
        options: &Options,
        sink: &mut Sink<'_>,
        notify: Notify<'_>,
        watch: &Watch,
    ) -> Result<()> {
        let (mut out, mut rows) = (Emitter::new(options, sink, notify), Rows::default());
        for group in 0..self.reader.num_row_groups() {
            self.read_group(group, &mut rows, &mut out, watch)?;
        }
        if rows.read == 0 {
            notify(Notice::warning(format_args!("{} has no rows", self.name)));
        }
        if rows.not_finite > 0 {
            let values = count(rows.not_finite, "value");
            notify(Notice::warning(format_args!(
                "{}: {values} of NaN or infinity loaded as empty",
                self.name
            )));
        }
        if rows.not_utf8 > 0 {
            let strings = count(rows.not_utf8, "string");
            notify(Notice::warning(format_args!(
                "{}: {strings} loaded with U+FFFD for bytes that are not UTF-8",
                self.name
            )));
        }
        Ok(())
    }

    fn read_group(&self, group: usize, rows: &mut Rows, out: &mut Emitter<'_>, watch: &Watch) -> Result<()> {
        let place = |row: u64| format!("cannot read {}, row {}", self.name, row + 1);
        let (metadata, mut assembler) =
            (self.reader.metadata().row_group(group), self.assembler(group).within(|| place(rows.read))?);
        let (all, mut left) = (metadata.num_rows().max(1), metadata.num_rows());
        let batch_rows = (BATCH_BYTES / (metadata.total_byte_size() / all).max(1)).clamp(1, MOST_BATCH_ROWS);
        while left > 0 {
            let batch = batch_rows.min(left);
            let sources = unless_panicking(|| assembler.rows(&self.columns, batch as usize))
                .within(|| place(rows.read))?;
            for source in &sources {
                rows.read += 1;
                let origin = Origin {
                    file: &self.name,
                    line: rows.read,
                    shape: Shape::Documents,
                    heading: &[],
                    text: source,
                };
                out.plain(str::from_utf8(source).map_err(Error::input)?, origin)?;
            }
            watch((metadata.compressed_size() as f64 * batch as f64 / all as f64) as u64)?;
            left -= batch;
        }
        rows.not_finite += assembler.not_finite;
        rows.not_utf8 += assembler.not_utf8;
        Ok(())
    }

    fn assembler(&self, group: usize) -> Result<Assembler> {
        unless_panicking(|| {
            let group = self.reader.get_row_group(group)?;
            let cursor = |at| {
                Ok(Cursor::new(group.get_column_reader(at)?, group.metadata().column(at).column_descr()))
            };
            Ok(Assembler::new((0..group.num_columns()).map(cursor).collect::<Result<_>>()?))
        })
    }
}

#[derive(Default)]
struct Rows {
    read: u64,
    not_finite: u64,
    not_utf8: u64,
}
