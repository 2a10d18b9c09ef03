//! Writes of one document, and what they share with `_bulk`.
//!
//! Every write goes through [`apply`], which returns once it is durable.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shardwell::{
    Applied, BulkItem, BulkVerb, Definition, Op, Outcome, PRIMARY_TERM, SourceFilter, WriteCondition,
};

use super::get::{InlineGet, asked_source};
use crate::error::{Error, Exception, Result};
use crate::node::{Addressed, Entry, Node};
use crate::reply::{Reply, Shards};
use crate::request::{Params, Request, read_object};

/// Elasticsearch takes `if_seq_no` and `if_primary_term` only together. The library takes either alone.
fn check_term_is_paired(condition: WriteCondition) -> Result<()> {
    if condition.if_seq_no.is_some() == condition.if_primary_term.is_some() {
        return Ok(());
    }
    Err(Error::validation("a conditional write takes [if_seq_no] only with [if_primary_term]"))
}

/// The reply to a write that went through.
#[derive(Serialize)]
pub struct Written<'a> {
    #[serde(rename = "_index")]
    index: &'a str,
    #[serde(rename = "_id")]
    id: &'a str,
    #[serde(rename = "_version")]
    version: u64,
    result: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forced_refresh: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    #[serde(rename = "_seq_no")]
    seq_no: u64,
    #[serde(rename = "_primary_term")]
    primary_term: u64,
    /// Only an item of a bulk reply has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub get: Option<&'a InlineGet>,
}

impl<'a> Written<'a> {
    pub fn new(index: &'a str, applied: &'a Applied, refresh: Refresh) -> Self {
        Self {
            index,
            id: &applied.id,
            version: applied.version,
            result: applied.result.as_str(),
            forced_refresh: refresh == Refresh::Forced,
            shards: Shards::all((applied.result != Outcome::Noop).into()),
            seq_no: applied.seq_no,
            primary_term: PRIMARY_TERM,
            status: None,
            get: None,
        }
    }
}

pub fn status(applied: &Applied) -> u16 {
    match applied.result {
        Outcome::Created => 201,
        Outcome::NotFound => 404,
        _ => 200,
    }
}

/// The `refresh` parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    Later,
    Forced,
    /// Met by a refresh too, which writers that wait at the same time share.
    WaitFor,
}

impl Refresh {
    pub fn read(params: &Params) -> Result<Self> {
        Ok(match params.choice("refresh", &["false", "true", "wait_for", ""])? {
            None | Some("false") => Self::Later,
            Some("wait_for") => Self::WaitFor,
            Some(_) => Self::Forced,
        })
    }
}

/// Applies writes in order, and returns once they are durable. Each succeeds or fails by itself.
pub fn apply<'a>(
    entry: &Entry,
    ops: impl Iterator<Item = Op<'a>>,
    refresh: Refresh,
) -> Result<Vec<Result<Applied>>> {
    let outcomes = entry.write(|live| {
        let outcomes = live.apply_all(ops)?;
        if refresh != Refresh::Later {
            live.refresh()?;
        }
        Ok(outcomes)
    })?;
    Ok(outcomes
        .into_iter()
        .map(|outcome| outcome.map_err(|error| Error::from(error).of(&entry.name)))
        .collect())
}

/// The index for a write, which any but a delete makes if it is missing.
pub fn target(node: &Node, name: &str, verb: BulkVerb, requires_alias: bool) -> Result<Addressed> {
    if requires_alias && verb != BulkVerb::Delete {
        let by_alias = node.indexes.write_index(name)?.filter(|index| !index.resolved.aliases.is_empty());
        let reason = || format!("no such index [{name}] behind an alias, which [require_alias] asks for");
        return by_alias.ok_or_else(|| Error::new(Exception::IndexNotFound, reason()).of(name));
    }
    match verb {
        BulkVerb::Delete => node.indexes.write_index(name)?.ok_or_else(|| Error::unknown_name(name)),
        _ => node.write_index_or_new(name, Definition::default),
    }
}

/// The part of the source that the reply to an update is to have, if its body, its action or the URL asks for one.
fn wanted_source(
    body: &str,
    of_action: Option<&SourceFilter>,
    params: &Params,
) -> Result<Option<SourceFilter>> {
    #[derive(Deserialize)]
    struct Body {
        _source: Option<Value>,
    }
    // Few bodies have the key, or an escape that could hide it, and the others are spared a second reading.
    let own = if body.contains("\"_source\"") || body.contains("\\u00") {
        read_object::<Body>(body)?._source
    } else {
        None
    };
    let own = own.as_ref().map(SourceFilter::from_value).transpose()?.or_else(|| of_action.cloned());
    own.map_or_else(|| asked_source(params), |own| Ok(Some(own)))
}

/// Refuses a bulk item for what the library would take, or would find only after the write.
pub fn check_item(item: &BulkItem, params: &Params) -> Result<()> {
    if item.action.id() == Some("") {
        return Err(Error::argument("an _id cannot be empty"));
    }
    if item.action.verb() == BulkVerb::Update {
        wanted_source(item.body, None, params)?;
    }
    check_term_is_paired(item.action.condition()?)
}

/// The `get` of a bulk item that went through.
pub fn source_of_item(
    request: &Request,
    item: &BulkItem,
    index: &Addressed,
    applied: &Applied,
) -> Result<Option<InlineGet>> {
    if item.action.verb() != BulkVerb::Update {
        return Ok(None);
    }
    let filter = wanted_source(item.body, item.action.wanted_source(), request.params)?;
    let routing = index.resolved.routing_key(item.action.routing().or(request.params.get("routing")))?;
    let get = updated_source(&index.entry, applied, routing, filter.as_ref())?;
    request.attendant.allowance.take_for_reply(get.as_ref().map_or(0, InlineGet::bytes))?;
    Ok(get)
}

/// The `get` of an update's reply, if the request asks for the source.
fn updated_source(
    entry: &Entry,
    applied: &Applied,
    routing: Option<&str>,
    filter: Option<&SourceFilter>,
) -> Result<Option<InlineGet>> {
    let Some(filter) = filter else { return Ok(None) };
    // Another write may have come since, and its source is not this update's.
    let document = entry.get(&applied.id, routing)?.filter(|document| document.seq_no == applied.seq_no);
    document.map(|document| InlineGet::new(entry, &document, filter)).transpose()
}

pub fn index(node: &Node, request: &Request) -> Result<Reply> {
    match request.params.choice("op_type", &["index", "create"])? {
        Some("create") => one(node, request, BulkVerb::Create),
        _ => one(node, request, BulkVerb::Index),
    }
}

pub fn create(node: &Node, request: &Request) -> Result<Reply> {
    if ["version", "version_type", "if_seq_no", "if_primary_term"]
        .iter()
        .any(|name| request.params.get(name).is_some_and(|value| value != "internal"))
    {
        return Err(Error::validation("a create takes no version and no condition; use [_doc] for those"));
    }
    one(node, request, BulkVerb::Create)
}

/// An update reads and writes in one step, so `retry_on_conflict` never has anything to retry.
pub fn update(node: &Node, request: &Request) -> Result<Reply> {
    request.params.number::<u64>("retry_on_conflict")?;
    one(node, request, BulkVerb::Update)
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    one(node, request, BulkVerb::Delete)
}

fn one(node: &Node, request: &Request, verb: BulkVerb) -> Result<Reply> {
    let params = request.params;
    let condition = WriteCondition::new(
        params.number("if_seq_no")?,
        params.number("if_primary_term")?,
        params.number("version")?,
        params.get("version_type"),
    )?;
    check_term_is_paired(condition)?;
    let body = if verb == BulkVerb::Delete { "" } else { request.required_body()?.trim_ascii() };
    let op = condition.impose(verb.op(request.part("id"), body)?)?;
    let refresh = Refresh::read(params)?;
    let filter = if verb == BulkVerb::Update { wanted_source(body, None, params)? } else { None };

    let Addressed { entry, resolved } = target(node, request.index(), verb, params.flag("require_alias")?)?;
    let routing = resolved.routing_key(params.get("routing"))?;
    let op = routing.map_or(op, |key| op.routing(key));
    let applied = apply(&entry, [op].into_iter(), refresh)?.remove(0)?;
    let get = updated_source(&entry, &applied, routing, filter.as_ref())?;
    let written = Written { get: get.as_ref(), ..Written::new(&entry.name, &applied, refresh) };
    Reply::with_status(request, status(&applied), &written)
}
