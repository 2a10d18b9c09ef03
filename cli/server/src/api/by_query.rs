//! `_update_by_query` and `_delete_by_query`, and the options and the reply that they share with `_reindex`.

use std::num::{NonZeroU32, NonZeroUsize};

use serde_json::{Map, Value, json};
use shardwell::{CopyOptions, Pace, Rewrite, RewriteFailure, Script, SearchRequest, ShardId, Snapshot};

use super::{resolve, search_params, shard_count, tasks};
use crate::error::{Error, Result};
use crate::node::{Addressed, Entry, Node, Outcome, Task};
use crate::reply::Reply;
use crate::request::{Params, Request};

const UPDATE_KEYS: [&str; 5] = ["query", "conflicts", "max_docs", "slice", "script"];
const DELETE_KEYS: [&str; 5] = ["query", "conflicts", "max_docs", "slice", "_source"];

/// What the three routes read alike, from the body and the parameters.
pub struct Options {
    max_docs: Option<u64>,
    pub batch_docs: Option<NonZeroUsize>,
    rate: Option<f64>,
    /// `None` is `auto`: as many as the source has shards.
    slices: Option<u32>,
    passes_conflicts: bool,
    pub script: Option<Script>,
    pub refreshes: bool,
}

impl Options {
    /// Takes its keys out of the body.
    pub fn take(body: &mut Map<String, Value>, params: &Params) -> Result<Self> {
        let slices = match params.get("slices") {
            Some("auto") => None,
            _ => Some(params.number("slices")?.map_or(1, NonZeroU32::get)),
        };
        let conflicts = body.remove("conflicts");
        let conflicts =
            params.get("conflicts").map(Value::from).or(conflicts).unwrap_or_else(|| "abort".into());
        if conflicts != "abort" && conflicts != "proceed" {
            return Err(Error::argument(format_args!(
                "[conflicts] must be abort or proceed, not {conflicts}"
            )));
        }
        Ok(Self {
            max_docs: take_max_docs(body, params)?,
            batch_docs: params.number("scroll_size")?,
            rate: tasks::rate(params)?,
            slices,
            passes_conflicts: conflicts == "proceed",
            script: body.remove("script").as_ref().map(Script::from_value).transpose()?,
            refreshes: params.flag("refresh")?,
        })
    }

    pub fn apply_to(&self, rewrite: Rewrite, sources: &[Snapshot]) -> Rewrite {
        let mut batches = CopyOptions::default().max_docs(self.max_docs.unwrap_or(u64::MAX));
        if let Some(docs) = self.batch_docs {
            batches = batches.batch_docs(docs.get());
        }
        let slices = self.slices.or_else(|| sources.iter().map(shard_count).min()).unwrap_or(1);
        let rewrite = rewrite.batches(batches).slices(slices).pass_conflicts(self.passes_conflicts);
        self.script.iter().cloned().fold(rewrite, Rewrite::script)
    }

    pub fn task(&self, action: &'static str, description: String) -> Task {
        let pace = Pace::default();
        pace.set_rate(self.rate);
        Task::new(action, description, Some(pace))
    }
}

/// `size` is the older name. Wherever the limit is given, it must be the same.
fn take_max_docs(body: &mut Map<String, Value>, params: &Params) -> Result<Option<u64>> {
    let mut limits = Vec::new();
    for name in ["size", "max_docs"] {
        limits.extend(body.remove(name).map(serde_json::from_value::<i128>).transpose()?);
        limits.extend(params.number::<i128>(name)?);
    }
    limits.dedup();
    match limits[..] {
        [first, second, ..] => {
            Err(Error::argument(format_args!("[max_docs] is both [{first}] and [{second}]")))
        }
        [limit @ ..0] => {
            Err(Error::argument(format_args!("[max_docs] parameter cannot be negative, found [{limit}]")))
        }
        _ => Ok(limits.first().map(|&limit| limit.try_into().unwrap_or(u64::MAX))),
    }
}

/// Gives `work` the task's pace, and makes the reply. `place_of` gives the index and the shard that a failure was in.
pub fn outcome<'a>(
    task: &Task,
    place_of: impl Fn(&RewriteFailure) -> Result<(&'a str, ShardId)>,
    work: impl FnOnce(&Pace) -> Result<Vec<RewriteFailure>>,
) -> Outcome {
    let full_speed = Pace::default();
    let pace = task.pace.as_ref().unwrap_or(&full_speed);
    let (mut status, mut failures) = (200, Vec::new());
    for failure in work(pace)? {
        let ((index, shard), cause) = (place_of(&failure)?, Error::from(failure.cause));
        status = cause.status().max(status);
        let mut entry =
            json!({"index": index, "id": failure.id, "status": cause.status(), "cause": cause.of(index)});
        entry["cause"]["shard"] = shard.to_string().into();
        failures.push(entry);
    }
    let mut reply = tasks::counts(pace);
    reply["took"] = (task.running_time().as_millis() as u64).into();
    reply["timed_out"] = false.into();
    reply["failures"] = failures.into();
    Ok((status, reply))
}

/// Where a document with this id and routing key belongs.
pub fn place_in<'a>(entry: &'a Entry, id: &str, routing: Option<&str>) -> Result<(&'a str, ShardId)> {
    Ok((
        &entry.name,
        entry.snapshot()?.definition().router().shard(id, routing.filter(|key| !key.is_empty())),
    ))
}

fn own_place<'a>(indexes: &'a [Addressed], failure: &RewriteFailure) -> Result<(&'a str, ShardId)> {
    place_in(&indexes[failure.source].entry, &failure.id, failure.routing.as_deref())
}

pub fn update(node: &Node, request: &Request) -> Result<Reply> {
    let mut body = search_params::selection(request.body, request.params, &UPDATE_KEYS)?;
    let options = Options::take(&mut body, request.params)?;
    let search = search_params::from_object(body, request.params)?;
    let indexes = resolve(node, request.index(), request.params)?;
    let task =
        options.task("indices:data/write/update/byquery", format!("update-by-query [{}]", request.index()));
    tasks::perform(node, request, task, move |task| {
        let work =
            |pace: &Pace| in_place(Rewrite::update(), &options, &indexes, &search, pace, options.refreshes);
        outcome(task, |failure| own_place(&indexes, failure), work)
    })
}

/// Without a limit, a pace or slices it finds and deletes in one step on each index, so there are no conflicts.
pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    let mut body = search_params::selection(request.body, request.params, &DELETE_KEYS)?;
    // Elastic's DSL sends the body of a search. A delete returns no source, so no filter of it changes anything.
    body.remove("_source");
    let options = Options::take(&mut body, request.params)?;
    if body.get("query").is_none_or(Value::is_null) {
        return Err(Error::validation("the query is missing"));
    }
    let search = search_params::from_object(body, request.params)?.loose(true);
    let indexes = resolve(node, request.index(), request.params)?;
    search.check_for_each_of(indexes.len())?;
    let task =
        options.task("indices:data/write/delete/byquery", format!("delete-by-query [{}]", request.index()));
    tasks::perform(node, request, task, move |task| {
        let work = |pace: &Pace| {
            if options.max_docs.is_some()
                || options.batch_docs.is_some()
                || options.rate.is_some()
                || options.slices != Some(1)
            {
                return in_place(Rewrite::delete(), &options, &indexes, &search, pace, true);
            }
            for index in indexes.iter().take_while(|_| !pace.status().is_cancelled) {
                let search = index.resolved.restrict(search.clone())?;
                pace.count_deleted(index.entry.write(|live| live.delete_by_query(&search))?);
            }
            Ok(Vec::new())
        };
        outcome(task, |failure| own_place(&indexes, failure), work)
    })
}

/// Refreshes first, so that a write from just before is a match and not a conflict.
fn in_place(
    rewrite: Rewrite,
    options: &Options,
    indexes: &[Addressed],
    search: &SearchRequest,
    pace: &Pace,
    refreshes: bool,
) -> Result<Vec<RewriteFailure>> {
    let refresh = || indexes.iter().map(|index| &*index.entry).try_for_each(Entry::refresh);
    refresh()?;
    let sources: Vec<_> = indexes.iter().map(Addressed::snapshot).collect::<Result<_>>()?;
    let failures = options.apply_to(rewrite, &sources).run(&sources, search, pace, |source, ops| {
        indexes[source].entry.write(|live| live.apply_all(ops.iter().copied()))
    })?;
    if refreshes {
        refresh()?;
    }
    Ok(failures)
}
