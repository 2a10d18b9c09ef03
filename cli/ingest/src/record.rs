//! What the readers produce: records, each with the place that it came from.
//!
//! A record borrows from its reader's buffer, so that a load copies no document before the index does.

use std::fmt::{self, Display};

use shardwell::{BulkVerb, Op, WriteCondition};

use crate::error::{Error, Result};
use crate::wording::safe;

/// One write, borrowed from the reader's buffer.
#[non_exhaustive]
pub struct Record<'a> {
    /// What to do with the document.
    pub verb: BulkVerb,
    /// Always there for an update or a delete.
    pub id: Option<&'a str>,
    /// The key that chooses its shard.
    pub routing: Option<&'a str>,
    /// What must hold of the stored document.
    pub condition: WriteCondition,
    /// The document, an update's body, or nothing for a delete. Not yet known to be valid JSON.
    pub source: &'a str,
    /// Where it is written.
    pub origin: Origin<'a>,
}

impl<'a> Record<'a> {
    /// A document to be indexed whatever is stored under its id.
    pub(crate) fn document(
        id: Option<&'a str>,
        routing: Option<&'a str>,
        source: &'a str,
        origin: Origin<'a>,
    ) -> Self {
        Self { verb: BulkVerb::Index, id, routing, condition: WriteCondition::default(), source, origin }
    }

    /// The record as a local index takes it.
    pub fn op(&self) -> shardwell::Result<Op<'a>> {
        let op = self.condition.impose(self.verb.op(self.id, self.source)?)?;
        Ok(self.routing.map_or(op, |key| op.routing(key)))
    }
}

/// Where a record is, and how it was written there.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub(crate) file: &'a str,
    pub(crate) line: u64,
    pub(crate) shape: Shape,
    /// What must stand above `text` for it to load again: a table's header, or a bulk action.
    pub(crate) heading: &'a [u8],
    pub(crate) text: &'a [u8],
}

/// An [`Origin`] that outlives the reader's buffer.
pub struct KeptOrigin {
    file: String,
    line: u64,
    shape: Shape,
    heading: Vec<u8>,
    text: Vec<u8>,
}

impl Origin<'_> {
    /// A copy, for a record whose fate is known only later.
    pub fn keep(&self) -> KeptOrigin {
        let Self { file, line, shape, heading, text } = *self;
        KeptOrigin { file: file.to_owned(), line, shape, heading: heading.to_vec(), text: text.to_vec() }
    }
}

impl KeptOrigin {
    /// The origin that was kept.
    pub fn origin(&self) -> Origin<'_> {
        let Self { file, line, shape, heading, text } = self;
        Origin { file, line: *line, shape: *shape, heading, text }
    }
}

/// Records of different shapes cannot share a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Documents,
    Hits,
    Bulk,
    Table,
    /// A line of a log.
    Line,
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

/// Why one record cannot be loaded.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
}

impl Problem {
    /// The parser's complaint, without its position, which is not the file's.
    pub fn invalid_json(cause: &serde_json::Error) -> Self {
        let place = format!(" at line {} column {}", cause.line(), cause.column());
        Self::new(format_args!("not valid JSON: {}", cause.to_string().trim_end_matches(&place)))
    }

    /// A problem with no hint.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), hint: None }
    }

    pub(crate) fn hinted(message: impl Display, hint: impl Display) -> Self {
        Self { message: message.to_string(), hint: Some(hint.to_string()) }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<shardwell::Error> for Problem {
    fn from(error: shardwell::Error) -> Self {
        Self { message: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}

/// Where the records of a load go. An error from it ends the load.
pub trait Destination {
    /// Its own error, which a failed read becomes too.
    type Error: From<Error>;

    /// Takes the next record.
    fn record(&mut self, record: Record<'_>) -> Result<(), Self::Error>;

    /// Takes what stood in the place of a record, and is none.
    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<(), Self::Error>;

    /// Told that the next record is a line which does not fit its log's format, and is kept as `message`.
    fn unparsed(&mut self) {}
}

/// A destination as the readers see it, so that they are compiled once and have one error type.
pub(crate) type Sink<'a> = dyn Destination<Error = Error> + 'a;

/// A value in quotes, short enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 40;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("\"{}…\"", safe(&text[..end])),
        None => format!("\"{}\"", safe(text)),
    }
}
