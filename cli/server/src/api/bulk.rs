//! `_bulk`: many writes, with one wait for the disk on each index.
//!
//! The body is read whole before anything is written, so an action line that cannot be read fails the request
//! and changes nothing. After that each item succeeds or fails by itself. An item takes many times its text while it is
//! written, so a long body is then read again, a part at a time.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use shardwell::{Applied, BulkBody, BulkItem, BulkVerb, ErrorKind, Op, abridged};

use super::get::InlineGet;
use super::write::{self, Refresh, Written};
use crate::error::{Error, Result};
use crate::node::{Addressed, Entry, Node};
use crate::reply::Reply;
use crate::request::Request;

/// Each has an entry in the reply.
const MAX_ITEMS: usize = 1_000_000;
const ITEMS_PER_PART: usize = 32_768;

/// The writes for one index, and their positions among the items.
struct Batch<'a> {
    entry: Arc<Entry>,
    positions: Vec<usize>,
    ops: Vec<Op<'a>>,
}

/// Where each name has led. A refusal is not remembered: a delete finds no index where the next item makes one.
#[derive(Default)]
struct Targets<'a>(HashMap<(&'a str, bool), Rc<Addressed>>);

/// An item's outcome, and the index that it went to.
type ItemOutcome = Result<(Arc<Entry>, Applied), Box<Error>>;

pub fn bulk(node: &Node, request: &Request) -> Result<Reply> {
    let refresh = Refresh::read(request.params)?;
    let mut body = BulkBody::new(request.required_body()?);
    let mut part = read_part(&mut body)?;
    check_rest(body.clone(), part.len(), request)?;
    let mut items = Vec::new();
    while !part.is_empty() {
        write_part(node, request, &part, refresh, &mut items)?;
        part = read_part(&mut body)?;
    }
    let errors = items.iter().any(|item| item.outcome.is_err());
    Reply::json(request, &BulkReply { took: request.took(), errors, items })
}

fn write_part(
    node: &Node,
    request: &Request,
    items: &[BulkItem],
    refresh: Refresh,
    replies: &mut Vec<ItemReply>,
) -> Result<()> {
    let names = items.iter().map(|item| index_of(item, request)).collect::<Result<Vec<_>>>()?;

    let mut outcomes: Vec<Option<ItemOutcome>> = vec![None; items.len()];
    let (mut targets, requires_alias) = (Targets::default(), request.params.flag("require_alias")?);
    let mut addressed = Vec::with_capacity(items.len());
    for (item, name) in items.iter().zip(&names) {
        let requires_alias = item.action.requires_alias().unwrap_or(requires_alias);
        let op = op_of(item, request)
            .and_then(|op| Ok((op, targets.of(node, name, item.action.verb(), requires_alias)?)));
        addressed.push(op.map_err(Box::new));
    }
    // Two names of one index share a batch, which keeps the order of their writes.
    let mut batches = IndexMap::<&str, Batch>::new();
    for (position, (item, addressed)) in items.iter().zip(&addressed).enumerate() {
        let routed = addressed.as_ref().map_err(Box::clone).and_then(|(op, target)| {
            let given = item.action.routing().or(request.params.get("routing"));
            let key = target.resolved.routing_key(given).map_err(|error| Box::new(error.into()))?;
            Ok((key.map_or(*op, |key| op.routing(key)), &target.entry))
        });
        match routed {
            Ok((op, entry)) => {
                let new_batch = || Batch { entry: entry.clone(), positions: Vec::new(), ops: Vec::new() };
                let batch = batches.entry(&entry.name).or_insert_with(new_batch);
                batch.positions.push(position);
                batch.ops.push(op);
            }
            Err(refusal) => outcomes[position] = Some(Err(refusal)),
        }
    }
    for Batch { entry, positions, ops } in batches.values() {
        let answers = write::apply(entry, ops.iter().copied(), refresh);
        let answers = answers.unwrap_or_else(|error| vec![Err(error); ops.len()]);
        for (&position, answer) in positions.iter().zip(answers) {
            outcomes[position] = Some(answer.map(|applied| (entry.clone(), applied)).map_err(Box::new));
        }
    }

    let answered = items.iter().zip(names).zip(&addressed).zip(outcomes.into_iter().flatten());
    for (((item, name), addressed), outcome) in answered {
        let get = match (addressed, &outcome) {
            (Ok((_, index)), Ok((_, applied))) => write::source_of_item(request, item, index, applied)?,
            _ => None,
        };
        let outcome = outcome.map_err(|error| {
            let (index, id) = (abridged(name.to_owned()), item.action.id().map(|id| abridged(id.to_owned())));
            Box::new(Failure { index, id, status: error.status(), error: *error })
        });
        replies.push(ItemReply { verb: item.action.verb(), outcome, get: get.map(Box::new), refresh });
    }
    Ok(())
}

/// Fails as the reading of the parts that follow `read` items would.
fn check_rest(mut body: BulkBody, mut read: usize, request: &Request) -> Result<()> {
    loop {
        let part = read_part(&mut body)?;
        part.iter().try_for_each(|item| index_of(item, request).map(drop))?;
        read += part.len();
        if read > MAX_ITEMS {
            return Err(Error::argument("a _bulk has more actions than the limit of 1,000,000"));
        }
        if part.is_empty() {
            return Ok(());
        }
    }
}

fn read_part<'a>(body: &mut BulkBody<'a>) -> Result<Vec<BulkItem<'a>>> {
    let items: shardwell::Result<_> = body.by_ref().take(ITEMS_PER_PART).collect();
    items.map_err(|error| match error.kind() {
        ErrorKind::InvalidAction => lacks(body.lines_read(), "[_id]"),
        _ => Error::argument(format_args!("Malformed action/metadata {error}")),
    })
}

/// The index or alias that an item names, or else that of the path.
fn index_of<'a>(item: &'a BulkItem, request: &Request<'a>) -> Result<&'a str> {
    item.action.index().or(request.part("index")).ok_or_else(|| lacks(item.line, "[_index]"))
}

fn op_of<'a>(item: &'a BulkItem, request: &Request) -> Result<Op<'a>> {
    write::check_item(item, request.params)?;
    if item.body.is_empty() && item.action.verb() != BulkVerb::Delete {
        return Err(lacks(item.line, "document"));
    }
    Ok(item.op()?)
}

fn lacks(line: usize, what: &str) -> Error {
    Error::validation(format_args!("the action on line [{line}] has no {what}"))
}

impl<'a> Targets<'a> {
    fn of(
        &mut self,
        node: &Node,
        name: &'a str,
        verb: BulkVerb,
        requires_alias: bool,
    ) -> Result<Rc<Addressed>> {
        let key = (name, requires_alias && verb != BulkVerb::Delete);
        if let Some(target) = self.0.get(&key) {
            return Ok(target.clone());
        }
        let target = Rc::new(write::target(node, name, verb, requires_alias)?);
        self.0.insert(key, target.clone());
        Ok(target)
    }
}

#[derive(Serialize)]
struct BulkReply {
    took: u64,
    errors: bool,
    items: Vec<ItemReply>,
}

struct ItemReply {
    verb: BulkVerb,
    outcome: Result<(Arc<Entry>, Applied), Box<Failure>>,
    get: Option<Box<InlineGet>>,
    refresh: Refresh,
}

#[derive(Serialize)]
struct Failure {
    /// As the request gave it.
    #[serde(rename = "_index")]
    index: String,
    #[serde(rename = "_id")]
    id: Option<String>,
    status: u16,
    error: Error,
}

impl Serialize for ItemReply {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1))?;
        match &self.outcome {
            Ok((entry, applied)) => {
                let mut written = Written::new(&entry.name, applied, self.refresh);
                written.status = Some(write::status(applied));
                written.get = self.get.as_deref();
                map.serialize_entry(&self.verb, &written)?;
            }
            Err(failure) => map.serialize_entry(&self.verb, failure)?,
        }
        map.end()
    }
}
