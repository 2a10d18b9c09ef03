//! A local index as the destination of records.
//!
//! They go straight from the reader's buffer to the writer. A batch in between would only copy them.

use shardwell::ErrorKind::{Corrupt, Io};
use shardwell::Writer;

use super::Ledger;
use crate::error::{Error, Result, Within};
use crate::logs;
use crate::observer::{Notice, Observer};
use crate::record::{Destination, Origin, Problem, Record, Shape};
use crate::table::Types;

pub(super) struct Loader<'a> {
    pub writer: &'a mut Writer,
    pub ledger: Ledger<'a>,
    pub observer: &'a dyn Observer,
    has_told_of_misfits: bool,
}

impl<'a> Loader<'a> {
    pub fn new(writer: &'a mut Writer, ledger: Ledger<'a>, observer: &'a dyn Observer) -> Self {
        Self { writer, ledger, observer, has_told_of_misfits: false }
    }

    pub fn add_fields(&mut self, types: &Types) -> Result<()> {
        let Some(mapping) = types.mapping() else { return Ok(()) };
        self.writer
            .put_guessed_mapping(&mapping)
            .map(drop)
            .within(|| "the columns cannot be added to the mapping")
    }

    /// The inner error refuses this record alone.
    fn write(&mut self, record: &Record<'_>) -> Result<shardwell::Result<()>> {
        match record.op().and_then(|op| self.writer.apply(op)) {
            Ok(_) if record.id.is_none() => self.ledger.count_new(),
            Ok(applied) => self.ledger.count(applied.result),
            Err(error) if matches!(error.kind(), Io | Corrupt) => return Err(error.into()),
            Err(error) => return Ok(Err(error)),
        }
        Ok(Ok(()))
    }

    /// Keeps a line of a log whose parts do not fit the mapping, if the index takes its text.
    fn keep_whole(&mut self, record: &Record<'_>, misfit: &shardwell::Error) -> Result<bool> {
        let source = logs::as_message(record.origin.text, record.source);
        if self.write(&Record { source: &source, ..*record })?.is_err() {
            return Ok(false);
        }
        self.ledger.count_unparsed();
        if !std::mem::replace(&mut self.has_told_of_misfits, true) {
            let warning = format!("{}: {misfit}; such lines go whole into \"message\"", record.origin);
            self.observer.notice(Notice::warning(warning));
        }
        Ok(true)
    }
}

impl Destination for Loader<'_> {
    type Error = Error;

    fn record(&mut self, record: Record<'_>) -> Result<()> {
        match self.write(&record)? {
            Ok(()) => Ok(()),
            Err(misfit) if record.origin.shape == Shape::Line && self.keep_whole(&record, &misfit)? => Ok(()),
            Err(misfit) => self.reject(record.origin, misfit.into()),
        }
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.ledger.reject(origin, problem)
    }

    fn unparsed(&mut self) {
        self.ledger.count_unparsed();
    }
}
