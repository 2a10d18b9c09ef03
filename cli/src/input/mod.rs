//! Files to records. Nothing here writes to an index, so the records can go anywhere.
//!
//! Bytes pass through `stream` (open, count), `text` (decompress, decode) and `window` (buffer, number the
//! lines) to the `json` or `table` reader, which hands each [`Record`] to a [`Sink`].

mod advice;
mod body;
mod detect;
mod gzip;
mod json;
mod notice;
mod options;
mod record;
mod rejects;
mod schema;
mod stream;
mod table;
mod text;
mod window;

use std::path::PathBuf;

use anyhow::Result;

pub use body::read_body;
pub use notice::{Notice, Notify};
pub use options::Options;
pub use record::{Action, Condition, KeptOrigin, Origin, Problem, Record, Sink};
pub use rejects::Rejects;
pub use schema::Schema;
pub use stream::{Watch, name as file_name};
pub use table::Types;

use crate::output::usage;
use advice::Adviser;
use detect::Syntax;
use stream::Source;
use table::Table;

/// The files of one load, open and with their formats known.
pub struct Input<'a> {
    options: &'a Options,
    notify: Notify<'a>,
    files: Vec<(Source, Reader)>,
}

enum Reader {
    Json(json::Layout),
    Table(Table),
}

impl<'a> Input<'a> {
    /// Looks at the start of every file, so that a slip in the last name stops the load before it begins.
    pub fn open(paths: &[PathBuf], options: &'a Options, watch: &Watch, notify: Notify<'a>) -> Result<Self> {
        if paths.iter().filter(|path| stream::is_stdin(path)).count() > 1 {
            return Err(usage("standard input can be read only once", "give - once"));
        }
        let mut files = Vec::new();
        for path in paths {
            let mut source = Source::new(path, options.encoding, watch)?;
            let reader = match detect::syntax(path, &source.head()?, options)? {
                Syntax::Json(layout) => Reader::Json(layout),
                Syntax::Table(layout) => Reader::Table(Table::new(layout)),
            };
            files.push((source, reader));
        }
        Ok(Self { options, notify, files })
    }

    /// The bytes that the watch will be told of, if that is known. A table is read twice.
    pub fn bytes_to_read(&self) -> Option<u64> {
        let passes = |reader: &Reader| if matches!(reader, Reader::Table(_)) { 2 } else { 1 };
        self.files.iter().map(|(source, reader)| Some(source.size()? * passes(reader))).sum()
    }

    /// The first pass: gives each column one type, from all its cells in all the tables. Call it before
    /// [`Self::read`].
    pub fn decide_types(&mut self, schema: &Schema) -> Result<Types> {
        let mut tables = Vec::new();
        for (source, reader) in &mut self.files {
            if let Reader::Table(table) = reader {
                source.make_repeatable()?;
                table.survey(source.open()?, self.options, self.notify)?;
                tables.push(table);
            }
        }
        if let Some(flag) = self.options.table_flag().filter(|_| tables.is_empty()) {
            (self.notify)(Notice::warning(format_args!(
                "{flag} has no effect: it is for tables, and no file is one"
            )));
        }
        table::decide(&mut tables, schema, self.options)
    }

    /// Hands every record of every file to `sink`, in order.
    pub fn read(self, sink: &mut dyn Sink) -> Result<()> {
        let sink = &mut Adviser::new(sink, self.options);
        for (mut source, reader) in self.files {
            match reader {
                Reader::Json(layout) => json::read(source.open()?, layout, self.options, sink, self.notify)?,
                Reader::Table(table) => table.read(source.open()?, self.options, sink)?,
            }
        }
        Ok(())
    }
}
