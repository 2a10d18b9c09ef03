//! Finds a document's id or routing key in one of its fields.

use std::borrow::Cow;

use jiter::{Jiter, Peek};

use super::scan::{ScalarKind, check_nesting, in_source, not_json, open_document, read_scalar};
use super::surrogates::mend_surrogates;
use crate::error::{Error, Result};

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
    read(source, field).or_else(|error| {
        let Cow::Owned(mended) = mend_surrogates(source) else { return Err(error) };
        match read(&mended, field)? {
            // Two keys that differ in their broken pairs would become one.
            Some(key) if key.contains(char::REPLACEMENT_CHARACTER) => Err(Error::document(format!(
                "the field {field:?} has half of a surrogate pair, and cannot be a key"
            ))),
            key => Ok(key.map(|key| key.into_owned().into())),
        }
    })
}

fn read<'a>(source: &'a str, field: &str) -> Result<Option<Cow<'a, str>>> {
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
