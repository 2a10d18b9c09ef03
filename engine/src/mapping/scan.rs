//! The steps of reading a document's JSON without building a tree.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, Peek};

use crate::error::{Error, Result};
use crate::json::brief;

/// Objects and arrays are read by recursion, and a stack overflow cannot be caught.
const MAX_NESTING: usize = 128;

/// A JSON value that is not an array or an object.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'a> {
    pub kind: ScalarKind,
    /// A string without its quotes and escapes; a number or a boolean as it is spelt.
    pub text: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScalarKind {
    Null,
    Boolean,
    Number,
    String,
}

impl Scalar<'_> {
    pub const NULL: Self = Self { kind: ScalarKind::Null, text: "" };
}

/// Moves to the brace that a document starts with.
pub(super) fn open_document(json: &mut Jiter<'_>) -> Result<()> {
    match json.peek().map_err(not_json)? {
        Peek::Object => Ok(()),
        _ => Err(Error::document("a document must be a JSON object, which starts with {")),
    }
}

#[inline]
pub(super) fn read_scalar<'a>(json: &'a mut Jiter<'_>, source: &'a str, peek: Peek) -> Result<Scalar<'a>> {
    let start = json.current_index();
    let kind = match peek {
        Peek::String => {
            return Ok(Scalar { kind: ScalarKind::String, text: json.known_str().map_err(not_json)? });
        }
        Peek::Null => return json.known_null().map(|()| Scalar::NULL).map_err(not_json),
        Peek::True | Peek::False => json.known_bool(peek).map(|_| ScalarKind::Boolean),
        _ => json.known_number_bytes(peek).map(|_| ScalarKind::Number),
    };
    Ok(Scalar {
        kind: kind.map_err(not_json)?,
        text: source.get(start..json.current_index()).unwrap_or_default(),
    })
}

/// Text from the JSON reader, freed from it: a slice of `source` where it is one, else a copy.
pub(super) fn in_source<'a>(source: &'a str, text: &str) -> Cow<'a, str> {
    let start = text.as_ptr().addr().checked_sub(source.as_ptr().addr());
    let slice = start.and_then(|start| source.get(start..)?.get(..text.len()));
    slice.map_or_else(|| Cow::Owned(text.to_owned()), Cow::Borrowed)
}

pub(super) fn check_nesting(depth: usize) -> Result<()> {
    if depth > MAX_NESTING {
        return Err(Error::limit(format!("the document is nested past the limit of {MAX_NESTING} levels")));
    }
    Ok(())
}

#[cold]
pub(super) fn not_json(cause: JiterError) -> Error {
    Error::document(format!(
        "the document is not valid JSON: {} at byte {}",
        cause.error_type,
        cause.index + 1
    ))
}

#[cold]
pub(super) fn repeated_key(key: &str) -> Error {
    Error::document(format!("the key {:?} appears twice in one object", brief(&key)))
}
