//! Reading single values out of a document's text.

use std::borrow::Cow;

use jiter::{Jiter, JiterError, Peek};

use super::values::{Scalar, ScalarKind};
use crate::error::{Error, Result};

/// Objects and arrays are read by recursion, and a stack overflow cannot be caught.
const MAX_NESTING: usize = 128;

/// The string, number (as it is spelt) or boolean at a dotted path of a document, for use as its id or
/// routing key. `None` if it is absent or null; an object or an array is an error.
///
/// The document is read only as far as the value, so the rest is not checked.
///
/// ```
/// let key = shardwell::source_key(r#"{"shop": {"code": 1.10}}"#, "shop.code")?;
/// assert_eq!(key.as_deref(), Some("1.10"));
/// # Ok::<(), shardwell::Error>(())
/// ```
pub fn source_key<'a>(source: &'a str, field: &str) -> Result<Option<Cow<'a, str>>> {
    let mut json = Jiter::new(source.as_bytes());
    open_document(&mut json)?;
    find(&mut json, source, field, field, 1)
}

/// Looks for `rest`, the end of the path `field`, in the object that comes next.
fn find<'a>(
    json: &mut Jiter<'_>,
    source: &'a str,
    field: &str,
    rest: &str,
    depth: usize,
) -> Result<Option<Cow<'a, str>>> {
    check_nesting(depth)?;
    let not_one_value =
        |what| Error::document(format!("the field {field:?} is {what}, and a key must be one value"));
    let mut next = json.known_object().map_err(not_json)?;
    while let Some(key) = next {
        let after = rest.strip_prefix(key);
        let peek = json.peek().map_err(not_json)?;
        let found = match (after, after.and_then(|after| after.strip_prefix('.')), peek) {
            (Some(""), _, Peek::Object) => return Err(not_one_value("an object")),
            (Some(""), _, Peek::Array) => return Err(not_one_value("an array")),
            (Some(""), _, _) => {
                let value = read_scalar(json, source, peek)?;
                (value.kind != ScalarKind::Null).then(|| in_source(source, value.text))
            }
            (_, Some(_), Peek::Array) => return Err(not_one_value("inside an array")),
            (_, Some(inner), Peek::Object) => find(json, source, field, inner, depth + 1)?,
            _ => json.known_skip(peek).map(|()| None).map_err(not_json)?,
        };
        if found.is_some() {
            return Ok(found);
        }
        next = json.next_key().map_err(not_json)?;
    }
    Ok(None)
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
