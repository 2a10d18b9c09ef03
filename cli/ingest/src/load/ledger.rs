//! Accounting for each record of a load.
//!
//! Every destination reports here, so that a record is counted, told of and saved alike wherever it goes.

use shardwell::Outcome;

use super::summary::Summary;
use crate::advice;
use crate::error::Result;
use crate::observer::{Observer, Rejection};
use crate::record::{Origin, Problem};
use crate::rejects::Rejects;

/// How many rejections the summary lists. The observer gets them all.
const LISTED: usize = 100;

/// The counts and the rejected records of a load under way. From [`Load::open`](crate::Load::open).
pub struct Ledger<'a> {
    observer: &'a dyn Observer,
    rejects: Option<Rejects>,
    summary: Summary,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(observer: &'a dyn Observer, rejects: Option<Rejects>) -> Self {
        Self { observer, rejects, summary: Summary::default() }
    }

    /// Counts a document that came without an id.
    pub fn count_new(&mut self) {
        self.summary.created += 1;
        self.summary.generated_ids += 1;
    }

    /// Counts a write to a document that has its own id.
    pub fn count(&mut self, outcome: Outcome) {
        let counter = match outcome {
            Outcome::Created => &mut self.summary.created,
            Outcome::Updated => &mut self.summary.updated,
            Outcome::Deleted => &mut self.summary.deleted,
            Outcome::NotFound => &mut self.summary.not_found,
            _ => &mut self.summary.unchanged,
        };
        *counter += 1;
    }

    /// Counts a line that is kept whole. Its write is counted too.
    pub fn count_unparsed(&mut self) {
        self.summary.unparsed += 1;
    }

    /// Puts the rejected records so far into their file.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.rejects.as_mut().map_or(Ok(()), Rejects::flush)
    }

    /// Counts a record that is left out, tells the observer, and saves it if the load has a file for that.
    pub fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        let hint = problem.hint.or_else(|| advice::on_rejected(&origin).map(str::to_owned));
        let rejection =
            Rejection { file: origin.file.to_owned(), line: origin.line, reason: problem.message, hint };
        self.observer.rejected(&rejection);
        self.summary.rejected += 1;
        if self.summary.errors.len() < LISTED {
            self.summary.errors.push(rejection);
        }
        self.rejects.as_mut().map_or(Ok(()), |rejects| rejects.keep(&origin))
    }

    /// Closes the files of rejected records, and gives the counts.
    pub fn finish(self, index: &str) -> Result<Summary> {
        let saved = self.rejects.map(Rejects::finish).transpose()?.unwrap_or_default();
        let rejects = saved.iter().map(|path| path.display().to_string()).collect();
        Ok(Summary { index: index.to_owned(), rejects, ..self.summary })
    }
}
