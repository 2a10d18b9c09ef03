//! Partial updates: the body of the request, and the source that it makes.

use super::merge::merge;
use super::raw::{self, Member};
use super::scripted::{ScriptOp, metadata};
use crate::error::{Error, ErrorKind, Result};
use crate::json::{self, MAX_BODY_BYTES, brief};
use crate::script::Script;
use crate::snapshot::Document;

/// `_source` shapes the reply, and is for whoever makes one to read.
const KEYS: &[&str] =
    &["doc", "upsert", "doc_as_upsert", "detect_noop", "script", "scripted_upsert", "_source"];
const UNSUPPORTED: &[&str] = &["fields", "if_seq_no", "if_primary_term"];

/// The body of an `_update`.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    change: Change,
    upsert: Option<String>,
}

#[derive(Clone, Debug)]
enum Change {
    Merge { doc: String, is_upsert: bool, detects_noop: bool },
    Script { script: Script, runs_on_upsert: bool },
}

/// What an update comes to.
pub(crate) enum Patched {
    Source(String),
    Unchanged,
    Deleted,
    /// There is no document, and no upsert.
    Missing,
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
        let (is_upsert, detects_noop) = (flag("doc_as_upsert", false)?, flag("detect_noop", true)?);
        let runs_on_upsert = flag("scripted_upsert", false)?;
        let change = match (object("doc")?, given.get("script")) {
            (Some(doc), None) => Change::Merge { doc, is_upsert, detects_noop },
            (None, Some(script)) if !is_upsert => Change::Script {
                script: Script::read(&json::parse(script, "the script")?, &["ctx"])?,
                runs_on_upsert,
            },
            (Some(_), Some(_)) => {
                return Err(
                    Error::syntax("can't provide both script and doc").with_kind(ErrorKind::InvalidAction)
                );
            }
            (None, _) => return Err(needs_doc(Error::syntax("the body has no \"doc\""))),
        };
        Ok(Self { change, upsert: object("upsert")? })
    }

    /// For the document with this id and routing key, which is `current` if it exists.
    pub fn apply(
        &self,
        index: &str,
        id: &str,
        routing: Option<&str>,
        current: Option<&Document>,
    ) -> Result<Patched> {
        let run = |script: &Script, source: &str, op: &str| {
            let before = metadata(index, id, routing, current.map_or(0, |current| current.version));
            let (op, source, after) = script.run_on(source, op, before.clone())?;
            if let Some((key, _)) = before.iter().find(|(key, value)| after.get(*key) != Some(value)) {
                return Err(Error::argument(format!("an update's script cannot change ctx.{key}")));
            }
            Ok(match op {
                ScriptOp::Write => Patched::Source(source),
                ScriptOp::Delete if current.is_some() => Patched::Deleted,
                ScriptOp::Delete | ScriptOp::Noop => Patched::Unchanged,
            })
        };
        Ok(match (&self.change, current, &self.upsert) {
            (Change::Merge { doc, detects_noop, .. }, Some(Document { source, .. }), _) => {
                let mut merged = String::with_capacity(source.len() + doc.len());
                merge(source, doc, &mut merged)?;
                if *detects_noop && merged == *source { Patched::Unchanged } else { Patched::Source(merged) }
            }
            (Change::Merge { doc, is_upsert: true, .. }, None, _) => Patched::Source(doc.clone()),
            (Change::Script { script, .. }, Some(current), _) => run(script, &current.source, "index")?,
            (Change::Script { script, runs_on_upsert: true }, None, Some(upsert)) => {
                run(script, upsert, "create")?
            }
            (_, None, Some(upsert)) => Patched::Source(upsert.clone()),
            (_, None, None) => Patched::Missing,
        })
    }
}
