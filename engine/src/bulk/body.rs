//! Cuts a whole bulk body into items that borrow from it. Documents are not read here, only found.

use super::{BulkAction, BulkVerb};
use crate::error::Result;
use crate::writer::Op;

/// The items of a bulk body, in order. Blank lines between items are passed over, and the last line needs no
/// newline.
///
/// It ends after an action line that cannot be read, since the lines after that could be actions or documents.
///
/// ```
/// # use shardwell::*;
/// # let dir = tempfile::tempdir().unwrap();
/// # let index = Index::create(dir.path().join("books"), &Definition::default())?;
/// let mut writer = index.writer()?;
/// for item in BulkBody::new("{\"index\": {\"_id\": 1}}\n{\"title\": \"Emma\"}\n{\"delete\": {\"_id\": 2}}") {
///     writer.apply(item?.op()?)?;
/// }
/// writer.commit()?;
/// # assert_eq!(index.snapshot()?.docs(), 1);
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BulkBody<'a> {
    rest: &'a str,
    lines_read: usize,
}

/// An action, and the line that goes with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BulkItem<'a> {
    /// The number of the action's line, from 1.
    pub line: usize,
    /// What the action says.
    pub action: BulkAction<'a>,
    /// The document or the update's body. Empty for a delete, or if it is missing.
    pub body: &'a str,
}

impl BulkItem<'_> {
    /// [`BulkAction::op`] with its body.
    pub fn op(&self) -> Result<Op<'_>> {
        self.action.op(self.body)
    }
}

impl<'a> BulkBody<'a> {
    /// Starts at the first line of a body.
    pub fn new(body: &'a str) -> Self {
        Self { rest: body, lines_read: 0 }
    }

    /// How many lines it has read. After an error, that is the number of the line at fault.
    #[doc(hidden)]
    pub fn lines_read(&self) -> usize {
        self.lines_read
    }

    fn next_line(&mut self) -> Option<&'a str> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr(b'\n', self.rest.as_bytes()).map_or(self.rest.len(), |newline| newline + 1);
        let (line, rest) = self.rest.split_at(end);
        self.rest = rest;
        self.lines_read += 1;
        Some(line.trim_ascii())
    }
}

impl<'a> Iterator for BulkBody<'a> {
    type Item = Result<BulkItem<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let text = std::iter::from_fn(|| self.next_line()).find(|line| !line.is_empty())?;
        let line = self.lines_read;
        let action = match BulkAction::parse(text) {
            Ok(action) => action,
            Err(error) => {
                self.rest = "";
                return Some(Err(error.within(format_args!("line [{line}]"))));
            }
        };
        let body = if action.verb() == BulkVerb::Delete { None } else { self.next_line() };
        Some(Ok(BulkItem { line, action, body: body.unwrap_or_default() }))
    }
}
