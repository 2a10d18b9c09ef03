//! `_bulk`: many writes, with one wait for the disk on each index.
//!
//! The body is read whole before anything is written, so an action line that cannot be read fails the request
//! and changes nothing. After that each item succeeds or fails by itself.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;
use shardwell::{Applied, BulkBody, BulkItem, BulkVerb, ErrorKind, Op};

use super::get::InlineGet;
use super::write::{self, Refresh, Written};
use crate::error::{Error, Result};
use crate::node::{Addressed, Entry, Node};
use crate::reply::Reply;
use crate::request::Request;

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
type ItemOutcome<'a> = Result<(&'a str, Applied), Box<Error>>;

pub fn bulk(node: &Node, request: &Request) -> Result<Reply> {
    let refresh = Refresh::read(request.params)?;
    let items = read_items(request)?;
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
            outcomes[position] = Some(answer.map(|applied| (entry.name.as_str(), applied)).map_err(Box::new));
        }
    }

    let written = addressed.iter().zip(outcomes.iter().flatten()).map(|both| match both {
        (Ok((_, index)), Ok((_, applied))) => Some((&**index, applied)),
        _ => None,
    });
    let gets = write::updated_sources(request.params, items.iter().zip(written))?;
    let answered = items.iter().zip(names).zip(outcomes.iter().flatten()).zip(gets);
    Reply::json(
        request,
        &BulkReply {
            took: request.took(),
            errors: outcomes.iter().flatten().any(Result::is_err),
            items: answered
                .map(|(((item, name), outcome), get)| ItemReply { item, name, outcome, get, refresh })
                .collect(),
        },
    )
}

fn read_items<'a>(request: &Request<'a>) -> Result<Vec<BulkItem<'a>>> {
    let mut body = BulkBody::new(request.required_body()?);
    let items: shardwell::Result<_> = body.by_ref().collect();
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
struct BulkReply<'a> {
    took: u64,
    errors: bool,
    items: Vec<ItemReply<'a>>,
}

struct ItemReply<'a> {
    item: &'a BulkItem<'a>,
    /// As the request gave it, for a failure.
    name: &'a str,
    outcome: &'a ItemOutcome<'a>,
    get: Option<InlineGet>,
    refresh: Refresh,
}

impl Serialize for ItemReply<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let action = &self.item.action;
        let mut map = serializer.serialize_map(Some(1))?;
        match self.outcome {
            Ok((index, applied)) => {
                let mut written = Written::new(index, applied, self.refresh);
                written.status = Some(write::status(applied));
                written.get = self.get.as_ref();
                map.serialize_entry(&action.verb(), &written)?;
            }
            Err(error) => {
                let failed = json!({"_index": self.name, "_id": action.id(), "status": error.status(), "error": error});
                map.serialize_entry(&action.verb(), &failed)?;
            }
        }
        map.end()
    }
}
