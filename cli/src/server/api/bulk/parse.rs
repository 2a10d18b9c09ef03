//! Cuts a bulk body into items that borrow from it. Documents are not read here, only found.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::server::api::write::{Action, Condition, Write};
use crate::server::error::{Error, Result};
use crate::server::request::{Scalar, lines};

pub struct Item<'a> {
    pub action: Action,
    pub index: Cow<'a, str>,
    pub id: Option<Cow<'a, str>>,
    routing: Option<Cow<'a, str>>,
    condition: Condition,
    body: &'a str,
    /// Why this item fails without being tried.
    pub refusal: Option<Box<Error>>,
}

impl Item<'_> {
    pub fn write(&self) -> Write<'_> {
        let (id, routing) = (self.id.as_deref(), self.routing.as_deref());
        Write { action: self.action, id, routing, condition: self.condition, body: self.body }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ActionLine<'a> {
    #[serde(borrow)]
    Index(Metadata<'a>),
    Create(Metadata<'a>),
    Update(Metadata<'a>),
    Delete(Metadata<'a>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata<'a> {
    #[serde(rename = "_index", borrow)]
    index: Option<Scalar<'a>>,
    #[serde(rename = "_id")]
    id: Option<Scalar<'a>>,
    #[serde(alias = "_routing")]
    routing: Option<Scalar<'a>>,
    op_type: Option<OpType>,
    if_seq_no: Option<Scalar<'a>>,
    if_primary_term: Option<Scalar<'a>>,
    #[serde(alias = "_version")]
    version: Option<Scalar<'a>>,
    #[serde(alias = "_version_type")]
    version_type: Option<Scalar<'a>>,
    // An index has one type, and an update never meets a conflict that a retry would cure.
    _type: Option<IgnoredAny>,
    #[serde(rename = "retry_on_conflict")]
    _retries: Option<IgnoredAny>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OpType {
    Index,
    Create,
}

/// An action line that cannot be read fails the whole request, since the lines after it could be
/// actions or documents.
pub fn items<'a>(body: &'a str, index: Option<&'a str>, routing: Option<&'a str>) -> Result<Vec<Item<'a>>> {
    let mut items = Vec::new();
    let mut lines = lines(body).zip(1_usize..);
    while let Some((line, number)) = lines.find(|(line, _)| !line.is_empty()) {
        let malformed = |why: &dyn std::fmt::Display| {
            Error::argument(format_args!("Malformed action/metadata line [{number}]: {why}"))
        };
        let (action, metadata) = match serde_json::from_str(line).map_err(|cause| malformed(&cause))? {
            ActionLine::Index(metadata) => (Action::Index, metadata),
            ActionLine::Create(metadata) => (Action::Create, metadata),
            ActionLine::Update(metadata) => (Action::Update, metadata),
            ActionLine::Delete(metadata) => (Action::Delete, metadata),
        };
        let action = match (action, metadata.op_type) {
            (Action::Index, Some(OpType::Create)) => Action::Create,
            // As in Elasticsearch, `create` never overwrites.
            (_, None) | (Action::Index | Action::Create, _) => action,
            _ => return Err(malformed(&"[op_type] is only for the actions index and create")),
        };
        let missing = |what| Error::validation(format_args!("the action on line [{number}] has no {what}"));
        if metadata.id.is_none() && matches!(action, Action::Update | Action::Delete) {
            return Err(missing("[_id]"));
        }
        let body = if action == Action::Delete { "" } else { lines.next().map_or("", |(line, _)| line) };
        let (condition, refusal) = match metadata.condition() {
            Ok(_) if body.is_empty() && action != Action::Delete => {
                (Condition::None, Some(missing("document")))
            }
            Ok(condition) => (condition, None),
            Err(error) => (Condition::None, Some(error)),
        };
        items.push(Item {
            action,
            index: metadata
                .index
                .map(|name| name.0)
                .or(index.map(Cow::from))
                .ok_or_else(|| missing("[_index]"))?,
            id: metadata.id.map(|id| id.0),
            routing: metadata.routing.map(|key| key.0).or(routing.map(Cow::from)),
            condition,
            body,
            refusal: refusal.map(Box::new),
        });
    }
    Ok(items)
}

impl Metadata<'_> {
    fn condition(&self) -> Result<Condition> {
        let number = |name: &str, value: &Option<Scalar>| {
            let wrong = |_| Error::argument(format_args!("[{name}] must be a whole number, zero or more"));
            value.as_ref().map(|value| value.0.parse().map_err(wrong)).transpose()
        };
        Condition::new(
            number("if_seq_no", &self.if_seq_no)?,
            number("if_primary_term", &self.if_primary_term)?,
            number("version", &self.version)?,
            self.version_type.as_ref().map(|kind| &*kind.0),
        )
    }
}
