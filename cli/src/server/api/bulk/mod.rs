//! `_bulk`: many writes, with one wait for the disk on each index.

mod parse;

use std::collections::HashMap;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;
use shardwell::Applied;

use super::write::{self, Action, Refresh, Written};
use crate::server::error::{Error, Result};
use crate::server::node::{Entry, Node};
use crate::server::reply::Reply;
use crate::server::request::Request;
use parse::Item;

/// The items for one index, by their places in the request.
struct Batch {
    entry: Arc<Entry>,
    places: Vec<usize>,
}

/// An item's outcome, and the index that it went to.
type Outcome<'a> = Result<(&'a str, Applied), Box<Error>>;

pub fn bulk(node: &Node, request: &Request) -> Result<Reply> {
    let refresh = Refresh::read(request.params)?;
    let mut items =
        parse::items(request.required_body()?, request.part("index"), request.params.get("routing"))?;
    let batches = batches(node, &mut items);
    let mut outcomes: Vec<Option<Outcome>> =
        items.iter_mut().map(|item| item.refusal.take().map(Err)).collect();
    for Batch { entry, places } in &batches {
        let ops = places.iter().map(|&place| items[place].write().op());
        let applied =
            write::apply(entry, ops, refresh).unwrap_or_else(|error| vec![Err(error); places.len()]);
        for (&place, outcome) in places.iter().zip(applied) {
            outcomes[place] = Some(outcome.map(|applied| (entry.name.as_str(), applied)).map_err(Box::new));
        }
    }
    let items = items.iter().zip(outcomes.iter().flatten());
    Reply::json(&BulkReply {
        took: request.took(),
        errors: outcomes.iter().flatten().any(Result::is_err),
        items: items.map(|(item, outcome)| ItemReply { item, outcome, refresh }).collect(),
    })
}

/// Puts every item in a batch, or gives it a refusal. Two names of one index share a batch, which keeps
/// the order of their writes.
fn batches(node: &Node, items: &mut [Item]) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    let mut by_name: HashMap<&str, usize> = HashMap::new();
    for (place, Item { index, action, refusal, .. }) in items.iter_mut().enumerate() {
        if refusal.is_some() {
            continue;
        }
        if let Some(&batch) = by_name.get(&**index) {
            batches[batch].places.push(place);
            continue;
        }
        match write::target(node, index, *action) {
            Ok(entry) => {
                let batch = batches.iter().position(|batch| Arc::ptr_eq(&batch.entry, &entry));
                let batch = batch.unwrap_or_else(|| {
                    batches.push(Batch { entry, places: Vec::new() });
                    batches.len() - 1
                });
                batches[batch].places.push(place);
                by_name.insert(index, batch);
            }
            Err(error) => *refusal = Some(Box::new(error)),
        }
    }
    batches
}

#[derive(Serialize)]
struct BulkReply<'a> {
    took: u64,
    errors: bool,
    items: Vec<ItemReply<'a>>,
}

struct ItemReply<'a> {
    item: &'a Item<'a>,
    outcome: &'a Outcome<'a>,
    refresh: Refresh,
}

impl Serialize for ItemReply<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Item { action, index, id, .. } = self.item;
        let mut map = serializer.serialize_map(Some(1))?;
        match self.outcome {
            Ok((index, applied)) => {
                let mut written = Written::new(index, applied, self.refresh);
                written.status = Some(write::status(applied));
                map.serialize_entry::<Action, _>(action, &written)?;
            }
            Err(error) => {
                map.serialize_entry(
                    action,
                    &json!({"_index": index, "_id": id, "status": error.status, "error": error}),
                )?;
            }
        }
        map.end()
    }
}
