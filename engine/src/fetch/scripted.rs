//! Runs a script on a document's `ctx`, and writes the source anew only where the script changed it.
//!
//! The script works on a tree. That tree is compared before and after, and whatever is the same is copied from the
//! text, with its spaces, its escapes and the spelling of its numbers.

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::raw;
use crate::error::{Error, Result};
use crate::json::{self, brief};
use crate::mapping::{DateContext, mend_surrogates};
use crate::script::{NoDocument, Script};
use crate::snapshot::Document;

/// What a script wants done with a document: its `ctx.op`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScriptOp {
    /// It is written as the script left it.
    Write,
    /// Nothing is written.
    Noop,
    /// It is deleted.
    Delete,
}

/// A document as [`Script::transform`] left it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transformed {
    /// What to do with it.
    pub op: ScriptOp,
    /// `ctx._index`.
    pub index: String,
    /// With the source, the id, the routing key and the version of `ctx`.
    pub document: Document,
}

/// The keys of `ctx` other than `op` and `_source`.
pub(super) type Metadata = Map<String, Value>;

impl Script {
    /// Runs a script of a reindex or an update by query on one document of an index.
    ///
    /// The parts of the source that the script leaves alone keep their bytes.
    pub fn transform(&self, index: &str, document: &Document) -> Result<Transformed> {
        let before = metadata(index, &document.id, document.routing.as_deref(), document.version);
        let (op, source, after) = self.run_on(&document.source, "index", before)?;
        let wrong =
            |key: &str, wanted: &str| Error::argument(format!("the script must leave {wanted} in ctx.{key}"));
        let text = |key: &str| match after.get(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(_) => Err(wrong(key, "a string")),
        };
        let required = |key: &str| text(key)?.ok_or_else(|| wrong(key, "a string"));
        let version = match after.get("_version") {
            None | Some(Value::Null) => document.version,
            Some(version) => version.as_u64().ok_or_else(|| wrong("_version", "a whole number"))?,
        };
        let (id, routing) = (required("_id")?, text("_routing")?);
        let document = Document { id, routing, version, source, seq_no: document.seq_no };
        Ok(Transformed { op, index: required("_index")?, document })
    }

    /// Refuses a script that reads other variables than `ctx` and `params`.
    pub(crate) fn check_for_updates(&self) -> Result<()> {
        self.check_variables(&["ctx"])
    }

    /// `op` is what `ctx.op` starts as.
    pub(super) fn run_on(
        &self,
        source: &str,
        op: &str,
        mut ctx: Metadata,
    ) -> Result<(ScriptOp, String, Metadata)> {
        self.check_for_updates()?;
        let mut keys: Vec<String> = ctx.keys().cloned().collect();
        keys.push("_now".into());
        ctx.insert("_now".into(), DateContext::now().now.into());
        ctx.insert("op".into(), op.into());
        ctx.insert("_source".into(), json::parse(&mend_surrogates(source), "the source")?);
        let (mut runner, before) = (self.runner_for_update(), Value::Object(ctx));
        let ctx = runner.import(&before);
        runner.set("ctx", ctx.clone());
        runner.run(&mut NoDocument)?;
        let mut after = if let Value::Object(after) = runner.export(&ctx)? { after } else { Map::new() };

        let asked = after.remove("op").unwrap_or_default();
        let op = match asked.as_str() {
            Some("none" | "noop") => ScriptOp::Noop,
            Some("delete") => ScriptOp::Delete,
            Some(asked) if asked == op || asked == "index" => ScriptOp::Write,
            _ => {
                return Err(Error::argument(format!(
                    "Operation type [{}] not allowed, only [noop, index, delete] are allowed",
                    brief(&asked.as_str().map_or_else(|| asked.to_string(), str::to_owned))
                )));
            }
        };
        let changed = after.remove("_source").filter(Value::is_object);
        let changed = changed.ok_or_else(|| Error::argument("the script must leave a map in ctx._source"))?;
        if let Some(key) = after.keys().find(|key| !keys.contains(key)) {
            return Err(Error::argument(format!("Invalid fields added to context [{}]", brief(key)))
                .with_hint("a document's fields are in ctx._source"));
        }
        after.remove("_now");
        let mut text = String::with_capacity(source.len());
        rewrite(source, &before["_source"], &changed, &mut text)?;
        Ok((op, text, after))
    }
}

pub(super) fn metadata(index: &str, id: &str, routing: Option<&str>, version: u64) -> Metadata {
    let entries = [
        ("_index", json!(index)),
        ("_id", json!(id)),
        ("_routing", json!(routing)),
        ("_version", json!(version)),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Appends `new`, using as much as it can of `text`, which spells `old`.
fn rewrite(text: &str, old: &Value, new: &Value, out: &mut String) -> Result<()> {
    match (old, new) {
        _ if old == new => out.push_str(text),
        (Value::Object(old), Value::Object(new)) => rewrite_object(text, old, new, out)?,
        (Value::Array(old), Value::Array(new)) => rewrite_array(text, old, new, out)?,
        _ => out.push_str(&new.to_string()),
    }
    Ok(())
}

/// Members stay where they are, and new ones go last.
fn rewrite_object(
    text: &str,
    old: &Map<String, Value>,
    new: &Map<String, Value>,
    out: &mut String,
) -> Result<()> {
    let (mut end, mut comma) = (text.find('{').map_or(0, |at| at + 1), "");
    out.push_str(&text[..end]);
    for member in raw::members(text)? {
        // The key, with the spaces on both its sides.
        let lead = &text[end..member.value_at];
        let lead = lead.trim_start().strip_prefix(',').unwrap_or(lead);
        end = member.value_at + member.value.len();
        if let Some((old, new)) = old.get(&*member.key).zip(new.get(&*member.key)) {
            out.extend([std::mem::replace(&mut comma, ","), lead]);
            rewrite(member.value, old, new, out)?;
        }
    }
    for (key, value) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
        out.extend([std::mem::replace(&mut comma, ","), &json!(key).to_string(), ":", &value.to_string()]);
    }
    out.push_str(&text[end..]);
    Ok(())
}

/// An element keeps its spelling wherever it has moved.
fn rewrite_array(text: &str, old: &[Value], new: &[Value], out: &mut String) -> Result<()> {
    let elements = raw::elements(text)?;
    let spellings: HashMap<&Value, &str> = old.iter().zip(elements.iter().copied()).collect();
    out.push('[');
    for (place, item) in new.iter().enumerate() {
        out.push_str(if place == 0 { "" } else { "," });
        match (old.get(place).zip(elements.get(place)), spellings.get(item)) {
            (Some((was, text)), moved) if was == item || moved.is_none() => rewrite(text, was, item, out)?,
            (_, Some(text)) => out.push_str(text),
            _ => out.push_str(&item.to_string()),
        }
    }
    out.push(']');
    Ok(())
}
