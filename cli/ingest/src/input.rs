//! The files of one load, read as records. Nothing here writes to an index, so the records can go anywhere.
//!
//! Bytes pass through `stream` (open, count), `text` (decompress, decode) and `window` (buffer, number the
//! lines) to the `json` or `table` reader, which hands each [`Record`] to a [`Destination`].

use std::cell::Cell;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use crate::detect::{self, Syntax};
use crate::error::{Error, ErrorKind, Result, Stop};
use crate::observer::{Notice, Observer};
use crate::options::Options;
use crate::record::{Destination, Origin, Problem, Record, Sink};
use crate::schema::Schema;
use crate::stream::{self, Source, Watch};
use crate::table::{self, Table, Types};
use crate::{advice, json};

/// The files of one load, open and with their formats known. From [`Load::open`](crate::Load::open).
pub struct Input<'a> {
    options: &'a Options,
    observer: &'a dyn Observer,
    files: Vec<(Source, Reader)>,
}

enum Reader {
    Json(json::Layout),
    Table(Table),
}

impl<'a> Input<'a> {
    /// Looks at the start of every file, so that a slip in the last name stops the load before it begins.
    pub(crate) fn open(
        paths: &[PathBuf],
        options: &'a Options,
        observer: &'a Arc<dyn Observer>,
    ) -> Result<Self> {
        if paths.iter().filter(|path| stream::is_stdin(path)).count() > 1 {
            return Err(Error::usage("standard input can be read only once", "give - once"));
        }
        let watch = watch_for(observer.clone());
        let encoding = options.encoding.map(|encoding| encoding.0);
        let mut files = Vec::new();
        for path in paths {
            let mut source = Source::new(path, encoding, &watch)?;
            let reader = match detect::syntax(path, &source.head()?, options)? {
                Syntax::Json(layout) => Reader::Json(layout),
                Syntax::Table(layout) => Reader::Table(Table::new(layout)),
            };
            files.push((source, reader));
        }
        Ok(Self { options, observer: &**observer, files })
    }

    /// The bytes that the observer will be told of, if that is known. A table is read twice.
    pub fn bytes_to_read(&self) -> Option<u64> {
        let passes = |reader: &Reader| if matches!(reader, Reader::Table(_)) { 2 } else { 1 };
        self.files.iter().map(|(source, reader)| Some(source.size()? * passes(reader))).sum()
    }

    /// The first pass: gives each column one type, from all its cells in all the tables, and from the
    /// destination's `mappings`, in Elasticsearch's shape. Call it before [`Self::read`].
    pub fn decide_types(&mut self, mappings: &Value) -> Result<Types> {
        let notify = &|notice| self.observer.notice(notice);
        let mut tables = Vec::new();
        for (source, reader) in &mut self.files {
            if let Reader::Table(table) = reader {
                source.make_repeatable()?;
                table.survey(source.open()?, self.options, notify)?;
                tables.push(table);
            }
        }
        if let Some(flag) = self.options.table_flag().filter(|_| tables.is_empty()) {
            notify(Notice::warning(format_args!(
                "{flag} has no effect: it is for tables, and no file is one"
            )));
        }
        table::decide(&mut tables, &Schema::new(mappings), self.options, notify)
    }

    /// Hands every record of every file to `destination`, in order.
    pub fn read<D: Destination>(self, destination: &mut D) -> Result<(), D::Error> {
        let checks_keys = self.options.id_field.is_some() || self.options.routing_field.is_some();
        let mut relay = Relay { destination, observer: self.observer, checks_keys, failure: None };
        let outcome = self.read_files(&mut relay);
        match relay.failure {
            Some(failure) => Err(failure),
            None => Ok(outcome?),
        }
    }

    fn read_files(self, sink: &mut Sink<'_>) -> Result<()> {
        let notify = &|notice| self.observer.notice(notice);
        for (mut source, reader) in self.files {
            match reader {
                Reader::Json(layout) => json::read(source.open()?, layout, self.options, sink, notify)?,
                Reader::Table(table) => table.read(source.open()?, self.options, sink)?,
            }
        }
        // Ctrl-C ends the program that feeds a pipe too, which looks like the end of the input.
        Ok(check_stop(self.observer)?)
    }
}

fn watch_for(observer: Arc<dyn Observer>) -> Watch {
    let bytes_read = Cell::new(0);
    Rc::new(move |bytes| {
        bytes_read.set(bytes_read.get() + bytes);
        observer.progress(bytes_read.get());
        check_stop(&*observer)
    })
}

fn check_stop(observer: &dyn Observer) -> io::Result<()> {
    // Not `ErrorKind::Interrupted`, which readers answer by trying again.
    if observer.wants_stop() { Err(io::Error::other(Stop)) } else { Ok(()) }
}

/// Stands between the readers and a destination, and holds the destination's own error while they unwind.
struct Relay<'a, D: Destination> {
    destination: &'a mut D,
    observer: &'a dyn Observer,
    /// Whether the next record's keys come from its fields, and are the first.
    checks_keys: bool,
    failure: Option<D::Error>,
}

impl<D: Destination> Relay<'_, D> {
    fn hold(&mut self, failure: D::Error) -> Error {
        self.failure = Some(failure);
        Error::new(ErrorKind::Stopped, "the destination has failed")
    }
}

impl<D: Destination> Destination for Relay<'_, D> {
    type Error = Error;

    fn record(&mut self, record: Record<'_>) -> Result<()> {
        if std::mem::take(&mut self.checks_keys)
            && let Some(notice) = advice::on_keys(&record)
        {
            self.observer.notice(notice);
        }
        self.destination.record(record).map_err(|failure| self.hold(failure))
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.destination.reject(origin, problem).map_err(|failure| self.hold(failure))
    }
}
