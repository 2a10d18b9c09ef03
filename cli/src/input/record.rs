//! What the readers produce.

use std::fmt::{self, Display};

use anyhow::Result;

use crate::output::safe;

/// One write, borrowed from the reader's buffer.
pub struct Record<'a> {
    pub action: Action,
    /// Always there for an update or a delete.
    pub id: Option<&'a str>,
    pub routing: Option<&'a str>,
    pub condition: Option<Condition>,
    /// The document, an update's body, or nothing for a delete. Not yet known to be valid JSON.
    pub source: &'a str,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Index,
    Create,
    Update,
    Delete,
}

impl Action {
    /// As a bulk file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }
}

/// What must hold of the stored document for a bulk action to apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    SeqNo(u64),
    VersionBelow(u64),
    VersionAtMost(u64),
}

/// Where a record is, and how it was written there.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: &'a str,
    pub line: u64,
    pub(super) shape: Shape,
    /// What must stand above `text` for it to load again: a table's header, or a bulk action.
    pub(super) heading: &'a [u8],
    pub(super) text: &'a [u8],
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
    pub fn keep(&self) -> KeptOrigin {
        let Self { file, line, shape, heading, text } = *self;
        KeptOrigin { file: file.to_owned(), line, shape, heading: heading.to_vec(), text: text.to_vec() }
    }
}

impl KeptOrigin {
    pub fn borrow(&self) -> Origin<'_> {
        let Self { file, line, shape, heading, text } = self;
        Origin { file, line: *line, shape: *shape, heading, text }
    }
}

/// Records of different shapes cannot share a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Documents,
    Hits,
    Bulk,
    Table,
}

impl Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

/// Why one record cannot be loaded.
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn invalid_json(cause: &serde_json::Error) -> Self {
        let place = format!(" at line {} column {}", cause.line(), cause.column());
        Self::new(format_args!("not valid JSON: {}", cause.to_string().trim_end_matches(&place)))
    }

    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), hint: None }
    }

    pub(super) fn hinted(message: impl Display, hint: impl Display) -> Self {
        Self { message: message.to_string(), hint: Some(hint.to_string()) }
    }
}

impl From<shardwell::Error> for Problem {
    fn from(error: shardwell::Error) -> Self {
        Self { message: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}

/// Where records go. An error from it ends the load.
pub trait Sink {
    fn record(&mut self, record: Record<'_>) -> Result<()>;
    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()>;
}

/// A value in quotes, short enough for a message.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 40;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("\"{}…\"", safe(&text[..end])),
        None => format!("\"{}\"", safe(text)),
    }
}
