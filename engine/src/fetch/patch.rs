//! Partial updates. The new source is the old one with the changes spliced in, so the rest keeps its bytes.

use foldhash::HashMap;

use super::raw::{self, Member};
use crate::error::{Error, Result};
use crate::json::{self, MAX_BODY_BYTES, brief};

const KEYS: &[&str] = &["doc", "upsert", "doc_as_upsert", "detect_noop"];
const UNSUPPORTED: &[&str] =
    &["script", "scripted_upsert", "_source", "fields", "if_seq_no", "if_primary_term"];

/// The body of an `_update`.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    doc: String,
    upsert: Option<String>,
    doc_as_upsert: bool,
    detect_noop: bool,
}

impl Patch {
    pub fn from_json(body: &str) -> Result<Self> {
        Self::read(body).map_err(|error| error.within("[update]"))
    }

    fn read(body: &str) -> Result<Self> {
        if body.len() > MAX_BODY_BYTES {
            return Err(Error::limit("the body is larger than the limit of 100 MiB"));
        }
        let needs_doc = |error: Error| error.with_hint("put the fields to change in {\"doc\": {…}}");
        let members = raw::members(body)?;
        if let Some(Member { key, .. }) = members.iter().find(|member| !KEYS.contains(&&*member.key)) {
            let error = json::unknown("key", key, KEYS, UNSUPPORTED);
            return Err(if error.hint().is_some() { error } else { needs_doc(error) });
        }
        let mut given = by_key(&members)?;
        given.retain(|_, value| *value != "null");
        let wrong =
            |key, expected, value| Error::syntax(format!("{key:?} must be {expected}, not {}", brief(value)));
        let object = |key| match given.get(key) {
            Some(value) if !raw::is_object(value) => Err(wrong(key, "an object", value)),
            value => Ok(value.map(|&value| value.to_owned())),
        };
        let flag = |key, default| match given.get(key) {
            Some(value) => raw::text(value)?.parse().map_err(|_| wrong(key, "true or false", value)),
            None => Ok(default),
        };
        Ok(Self {
            doc: object("doc")?.ok_or_else(|| needs_doc(Error::syntax("the body has no \"doc\"")))?,
            upsert: object("upsert")?,
            doc_as_upsert: flag("doc_as_upsert", false)?,
            detect_noop: flag("detect_noop", true)?,
        })
    }

    /// The source to write. `None` if the document is missing and there is no upsert, or if nothing changes.
    pub fn apply(&self, current: Option<&str>) -> Result<Option<String>> {
        let Some(current) = current else {
            return Ok(if self.doc_as_upsert { Some(self.doc.clone()) } else { self.upsert.clone() });
        };
        let mut merged = String::with_capacity(current.len() + self.doc.len());
        merge(current, &self.doc, &mut merged)?;
        Ok((!self.detect_noop || merged != current).then_some(merged))
    }
}

/// Objects merge, other values are replaced where they stand, and new keys go last.
fn merge(old: &str, changes: &str, out: &mut String) -> Result<()> {
    let (members, changes) = (raw::members(old)?, raw::members(changes)?);
    let mut pending = by_key(&changes)?;
    let mut copied = 0;
    for Member { key, value, value_at, .. } in &members {
        out.push_str(&old[copied..*value_at]);
        match pending.remove(&**key) {
            Some(new) if raw::is_object(value) && raw::is_object(new) => merge(value, new, out)?,
            Some(new) if !is_same(value, new)? => out.push_str(new),
            _ => out.push_str(value),
        }
        copied = value_at + value.len();
    }
    if members.is_empty() {
        copied = old.find('{').map_or(0, |brace| brace + 1);
        out.push_str(&old[..copied]);
    }
    let added = changes.iter().filter(|change| pending.contains_key(&*change.key));
    for (index, change) in added.enumerate() {
        let comma = if index + members.len() > 0 { "," } else { "" };
        out.extend([comma, change.quoted_key, ":", change.value]);
    }
    out.push_str(&old[copied..]);
    Ok(())
}

/// Spacing, escapes and key order make no difference. A number's spelling does: it is the user's to choose.
fn is_same(old: &str, new: &str) -> Result<bool> {
    let pairs = match (old.as_bytes().first(), new.as_bytes().first()) {
        _ if old == new => return Ok(true),
        (Some(b'"'), Some(b'"')) => return Ok(raw::text(old)? == raw::text(new)?),
        (Some(b'['), Some(b'[')) => {
            let (old, new) = (raw::elements(old)?, raw::elements(new)?);
            (old.len() == new.len()).then(|| old.into_iter().zip(new).collect::<Vec<_>>())
        }
        (Some(b'{'), Some(b'{')) => {
            let (old, new) = (raw::members(old)?, raw::members(new)?);
            let mut new = by_key(&new)?;
            let pairs: Option<_> = old.iter().map(|old| Some((old.value, new.remove(&*old.key)?))).collect();
            pairs.filter(|_| new.is_empty())
        }
        _ => None,
    };
    let Some(pairs) = pairs else { return Ok(false) };
    pairs.into_iter().try_fold(true, |same, (old, new)| Ok(same && is_same(old, new)?))
}

fn by_key<'m, 'a>(members: &'m [Member<'a>]) -> Result<HashMap<&'m str, &'a str>> {
    let mut values = HashMap::default();
    for member in members {
        if values.insert(&*member.key, member.value).is_some() {
            return Err(Error::syntax(format!("the key {} is given twice", brief(&member.quoted_key))));
        }
    }
    Ok(values)
}
