//! An index over time: closing, opening and blocking it, rolling an alias over, and copies with other shard counts.

use serde_json::{Map, Value, json};
use shardwell::{Leniency, Rollover};

use super::{entries, entries_among, tasks};
use crate::error::{Error, Result};
use crate::node::{Node, Task};
use crate::reply::Reply;
use crate::request::{Request, read_object};

const BLOCKS: [&str; 4] = ["write", "read", "read_only", "read_only_allow_delete"];

fn done() -> Value {
    json!({"acknowledged": true, "shards_acknowledged": true})
}

pub fn close(node: &Node, request: &Request) -> Result<Reply> {
    node.settings.in_force().check_destructive(request.index())?;
    let mut closed = Map::new();
    for entry in entries(node, request)? {
        entry.write(|live| live.set_closed(true))?;
        node.scrolls.close_those_of(&entry.name);
        node.points_in_time.close_those_of(&entry.name)?;
        closed.insert(entry.name.clone(), json!({"closed": true}));
    }
    let mut reply = done();
    reply["indices"] = closed.into();
    Reply::json(request, &reply)
}

pub fn open(node: &Node, request: &Request) -> Result<Reply> {
    node.settings.in_force().check_destructive(request.index())?;
    let entries = entries_among(node, request, Leniency::default().patterns_match(false, true, false))?;
    let task = Task::new("indices:admin/open", format!("open indices [{}]", request.index()), None);
    tasks::perform(node, request, task, move |_| {
        entries.iter().try_for_each(|entry| entry.write(|live| live.set_closed(false)))?;
        Ok((200, done()))
    })
}

/// `PUT` sets a block, and `DELETE` lifts it.
pub fn block<const IS_SET: bool>(node: &Node, request: &Request) -> Result<Reply> {
    node.settings.in_force().check_destructive(request.index())?;
    let block = request.part("block").unwrap_or_default();
    if !BLOCKS.contains(&block) {
        return Err(Error::argument(format_args!("the block [{block}] is not one of {BLOCKS:?}")));
    }
    let setting = json!({"blocks": {block: IS_SET.then_some(true)}}).to_string();
    let mut indexes = Vec::new();
    for entry in entries(node, request)? {
        entry.write(|live| live.put_settings(&setting))?;
        indexes.push(json!({"name": entry.name, if IS_SET { "blocked" } else { "unblocked" }: true}));
    }
    let mut reply = done();
    reply["indices"] = indexes.into();
    Reply::json(request, &reply)
}

pub fn rollover(node: &Node, request: &Request) -> Result<Reply> {
    let is_dry_run = request.params.flag("dry_run")?;
    let rollover = Rollover::from_json(&node.with_word_lists(request.body)?)?.dry_run(is_dry_run);
    let rollover = request.part("target").into_iter().fold(rollover, Rollover::new_index);
    let report = node.indexes.rollover(request.index(), &rollover)?;
    let conditions: Value = report.conditions.into_iter().collect();
    Reply::json(
        request,
        &json!({
            "acknowledged": report.rolled_over, "shards_acknowledged": report.rolled_over,
            "old_index": report.old_index, "new_index": report.new_index, "rolled_over": report.rolled_over,
            "dry_run": is_dry_run, "conditions": conditions,
        }),
    )
}

pub fn split(node: &Node, request: &Request) -> Result<Reply> {
    resize(node, request, "split", None)
}

pub fn shrink(node: &Node, request: &Request) -> Result<Reply> {
    resize(node, request, "shrink", Some(1))
}

pub fn clone(node: &Node, request: &Request) -> Result<Reply> {
    resize(node, request, "clone", None)
}

/// The three differ only in the shard count of a body that has none.
fn resize(node: &Node, request: &Request, verb: &str, shards: Option<u32>) -> Result<Reply> {
    request.params.choice("copy_settings", &["true", ""])?;
    let body = Value::Object(read_object(&node.with_word_lists(request.body)?)?);
    let (source, target) =
        (request.index().to_owned(), request.part("target").unwrap_or_default().to_owned());
    let task = Task::new("indices:admin/resize", format!("{verb} from [{source}] to [{target}]"), None);
    let indexes = node.indexes.clone();
    tasks::perform(node, request, task, move |_| {
        indexes.resize(&source, &target, &body, shards)?;
        let mut reply = done();
        reply["index"] = target.into();
        Ok((200, reply))
    })
}
