//! Takes JSON apart one level at a time, into slices that keep their spelling.
//!
//! Each level scans its values to find their ends, and jiter refuses one nested 200 deep. That bounds the
//! recursion, and the rescanning, of every caller.

use std::borrow::Cow;

use foldhash::HashMap;
use jiter::{Jiter, JiterError};

use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::mend_surrogates;

pub(super) struct Member<'a> {
    pub key: Cow<'a, str>,
    /// The key as it is spelt, with its quotes.
    pub quoted_key: &'a str,
    pub value: &'a str,
    /// Where the value starts in the object's text.
    pub value_at: usize,
}

pub(super) fn is_object(value: &str) -> bool {
    value.starts_with('{')
}

pub(super) fn is_array(value: &str) -> bool {
    value.starts_with('[')
}

pub(super) fn members(object: &str) -> Result<Vec<Member<'_>>> {
    let mended = mend_surrogates(object);
    let mut json = Jiter::new(mended.as_bytes());
    let mut members = Vec::new();
    let mut previous_end = 0;
    let mut more = json.next_object_bytes().map_err(not_json)?.is_some();
    while more {
        let quoted_key = object[previous_end..json.current_index()].trim_matches(|c| c != '"');
        let (value_at, value) = next_value(&mut json, object)?;
        members.push(Member { key: text(quoted_key)?, quoted_key, value, value_at });
        previous_end = json.current_index();
        more = json.next_key_bytes().map_err(not_json)?.is_some();
    }
    json.finish().map_err(not_json)?;
    Ok(members)
}

pub(super) fn by_key<'m, 'a>(members: &'m [Member<'a>]) -> Result<HashMap<&'m str, &'a str>> {
    let mut values = HashMap::default();
    for member in members {
        if values.insert(&*member.key, member.value).is_some() {
            return Err(Error::syntax(format!("the key {} is given twice", brief(&member.quoted_key))));
        }
    }
    Ok(values)
}

pub(super) fn elements(array: &str) -> Result<Vec<&str>> {
    let mended = mend_surrogates(array);
    let mut json = Jiter::new(mended.as_bytes());
    let mut elements = Vec::new();
    let mut more = json.next_array().map_err(not_json)?.is_some();
    while more {
        elements.push(next_value(&mut json, array)?.1);
        more = json.array_step().map_err(not_json)?.is_some();
    }
    Ok(elements)
}

/// The values at a dotted path, in order, whether its dots are in keys or stand for objects. Arrays are opened, and
/// `null` is no value.
pub(super) fn values_at<'a>(members: &[Member<'a>], path: &str, found: &mut Vec<&'a str>) -> Result<()> {
    let mut whole = Vec::new();
    whole_values_at(members, path, &mut whole)?;
    whole.into_iter().try_for_each(|value| open_arrays(value, found))
}

/// [`values_at`], with the arrays and the `null`s at the path's end left as they are.
pub(super) fn whole_values_at<'a>(
    members: &[Member<'a>],
    path: &str,
    found: &mut Vec<&'a str>,
) -> Result<()> {
    for member in members {
        match path.strip_prefix(member.key.trim_end_matches('.')) {
            Some("") => found.push(member.value),
            Some(rest) if let Some(rest) = rest.strip_prefix('.') => {
                let mut objects = Vec::new();
                open_arrays(member.value, &mut objects)?;
                for object in objects.into_iter().filter(|value| is_object(value)) {
                    whole_values_at(&self::members(object)?, rest, found)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn open_arrays<'a>(value: &'a str, found: &mut Vec<&'a str>) -> Result<()> {
    if is_array(value) {
        return elements(value)?.into_iter().try_for_each(|element| open_arrays(element, found));
    }
    found.extend((value != "null").then_some(value));
    Ok(())
}

/// A string without its quotes and escapes; any other value as it is spelt.
pub(super) fn text(value: &str) -> Result<Cow<'_, str>> {
    match value.strip_prefix('"').and_then(|value| value.strip_suffix('"')) {
        Some(inside) if inside.contains('\\') => {
            Ok(Jiter::new(mend_surrogates(value).as_bytes()).next_str().map_err(not_json)?.to_owned().into())
        }
        inside => Ok(inside.unwrap_or(value).into()),
    }
}

fn next_value<'a>(json: &mut Jiter<'_>, whole: &'a str) -> Result<(usize, &'a str)> {
    let peek = json.peek().map_err(not_json)?;
    let start = json.current_index();
    json.known_skip(peek).map_err(not_json)?;
    Ok((start, &whole[start..json.current_index()]))
}

fn not_json(cause: JiterError) -> Error {
    Error::syntax(format!("not a valid JSON object: {} at byte {}", cause.error_type, cause.index + 1))
}
