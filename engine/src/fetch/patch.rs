//! Partial updates: the body of the request, and the source that it makes.

use super::merge::merge;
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
        let mut given = raw::by_key(&members)?;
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
