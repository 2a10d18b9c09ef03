//! The files of one load, read as records. Nothing here writes to an index, so the records can go anywhere.
//!
//! Bytes pass through `stream` (open, count), `text` (decompress, decode) and `window` (buffer, number the
//! lines) to the reader of the format, which hands each [`Record`] to a [`Destination`].

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

#[cfg(feature = "parquet")]
use crate::columnar::Parquet;
use crate::detect::{self, Syntax};
use crate::error::{Error, ErrorKind, Result, Stop};
use crate::logs::Log;
use crate::observer::{Notice, Notify, Observer};
use crate::options::Options;
use crate::record::{Destination, Origin, Problem, Record, Sink};
use crate::schema::Schema;
use crate::stream::{self, Source, Watch};
use crate::table::{self, Table, Types};
use crate::{advice, json};

/// A pipe that says nothing for so long is most likely `tail -f`.
const LONG_SILENCE: Duration = Duration::from_secs(10);

/// The files of one load, open and with their formats known. From [`Load::open`](crate::Load::open).
pub struct Input<'a> {
    options: &'a Options,
    observer: &'a dyn Observer,
    files: Vec<(Source, Reader)>,
}

enum Reader {
    Json(json::Layout),
    Table(Table),
    Log(Box<Log>),
    #[cfg(feature = "parquet")]
    Parquet(Box<Parquet>),
}

impl Reader {
    fn new(path: &Path, source: &mut Source, options: &Options, notify: Notify<'_>) -> Result<Self> {
        let (name, head) = (stream::name(path), source.head()?);
        let syntax = detect::syntax(path, &head, options)?;
        if options.sheet.is_some() && !matches!(syntax, Syntax::Workbook) {
            return Err(Error::hinted(
                format!("{name} is not a workbook, so it has no sheet"),
                "leave out --sheet",
            ));
        }
        Ok(match syntax {
            Syntax::Json(layout) => Self::Json(layout),
            Syntax::Table(layout) => Self::Table(Table::new(layout)),
            Syntax::Log(grammar) => {
                if options.format.is_none() && options.pattern.is_none() {
                    notify(Notice::note(format_args!("{name} is read as --format {}", grammar.name())));
                }
                Self::Log(Box::new(Log::new(grammar, &head.text, source.modified())))
            }
            #[cfg(feature = "parquet")]
            Syntax::Parquet => Self::Parquet(Box::new(Parquet::open(name, source.seekable()?)?)),
            #[cfg(not(feature = "parquet"))]
            Syntax::Parquet => return Err(left_out(&name, "a Parquet file", "parquet")),
            #[cfg(feature = "xlsx")]
            Syntax::Workbook => Self::Table(crate::sheet::open(&name, source, options, notify)?),
            #[cfg(not(feature = "xlsx"))]
            Syntax::Workbook => return Err(left_out(&name, "a zip archive or an Excel workbook", "xlsx")),
        })
    }
}

#[cfg(not(all(feature = "parquet", feature = "xlsx")))]
fn left_out(name: &str, kind: &str, feature: &str) -> Error {
    let hint = format!("build with the feature {feature}, as `cargo install --path cli` does");
    Error::hinted(format!("{name} is {kind}, which this build cannot read"), hint)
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
        if let Some(flag) = options.folder_flag() {
            return Err(Error::usage(
                format!("{flag} is for folders that load into a local index"),
                "leave it out",
            ));
        }
        let watch = watch_for(observer.clone(), paths.iter().any(|path| stream::is_stdin(path)));
        let encoding = options.encoding.map(|encoding| encoding.0);
        let mut files = Vec::new();
        for path in paths {
            let mut source = Source::new(path, encoding, &watch)?;
            let reader = Reader::new(path, &mut source, options, &|notice| observer.notice(notice))?;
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
        let schema = Schema::new(mappings);
        let mut types = table::decide(&mut tables, &schema, self.options, notify)?;
        for (_, reader) in &mut self.files {
            match reader {
                Reader::Json(_) | Reader::Table(_) => {}
                Reader::Log(log) => log.propose_types(&mut types, &schema, self.options),
                #[cfg(feature = "parquet")]
                Reader::Parquet(file) => file.propose_types(&mut types, &schema, self.options, notify),
            }
        }
        Ok(types)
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
                Reader::Log(mut log) => {
                    log.read(source.open()?, self.options, sink)?;
                    log.tell(notify);
                }
                #[cfg(feature = "parquet")]
                Reader::Parquet(file) => file.read(self.options, sink, notify, &source.watch)?,
            }
        }
        // Ctrl-C ends the program that feeds a pipe too, which looks like the end of the input.
        Ok(check_stop(self.observer)?)
    }
}

fn watch_for(observer: Arc<dyn Observer>, reads_stdin: bool) -> Watch {
    let (bytes_read, silent_since) = (Cell::new(0), Cell::new(reads_stdin.then(Instant::now)));
    Rc::new(move |bytes| {
        bytes_read.set(bytes_read.get() + bytes);
        observer.progress(bytes_read.get());
        match silent_since.get() {
            Some(_) if bytes > 0 => silent_since.set(Some(Instant::now())),
            Some(since) if bytes_read.get() > 0 && since.elapsed() > LONG_SILENCE => {
                silent_since.set(None);
                let note =
                    Notice::note("nothing is committed until standard input ends, and Ctrl-C loads nothing");
                observer.notice(note.hinted("--follow commits as the lines come"));
            }
            _ => {}
        }
        check_stop(&*observer)
    })
}

pub(crate) fn check_stop(observer: &dyn Observer) -> io::Result<()> {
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

    fn unparsed(&mut self) {
        self.destination.unparsed();
    }
}
