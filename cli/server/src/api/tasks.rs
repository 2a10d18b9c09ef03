//! `wait_for_completion`, and the routes that watch, slow down and cancel what is under way.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use shardwell::{Pace, RewriteStatus};

use super::is_among;
use crate::error::{Error, Exception, Result};
use crate::node::{NAME, Node, Outcome, Task, task_results};
use crate::reply::Reply;
use crate::request::{Params, Request};

/// How long a request waits for a task, unless it says.
const USUAL_WAIT: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_hours(24);

/// Answers with the outcome of the work, or at once with the id of its task.
pub fn perform(
    node: &Node,
    request: &Request,
    task: Task,
    work: impl FnOnce(&Task) -> Outcome + Send + 'static,
) -> Result<Reply> {
    if request.params.boolean("wait_for_completion")? == Some(false) {
        let indexes = node.indexes.clone();
        let id = node.tasks.spawn(task, move |task| {
            let outcome = work(task);
            if let Err(error) = task_results::store(&indexes, &task.id(), &result(task, Some(&outcome))) {
                tracing::warn!(
                    task = task.id(),
                    error = error.to_string(),
                    "cannot store the result of a task"
                );
            }
            outcome
        })?;
        return Reply::json(request, &json!({"task": id}));
    }
    let (status, body) = node.tasks.run(task, work)?;
    Reply::with_status(request, status, &body)
}

pub fn get(node: &Node, request: &Request) -> Result<Reply> {
    let id = request.part("id").unwrap_or_default();
    let reply = match node.tasks.get(id) {
        Ok(task) => result(&task, wait(&task, request.params)?.as_ref()),
        Err(error) if error.exception == Exception::ResourceMissing => {
            task_results::find(&node.indexes, id)?.ok_or(error)?
        }
        Err(error) => return Err(error),
    };
    Reply::json(request, &reply)
}

fn result(task: &Task, outcome: Option<&Outcome>) -> Value {
    let mut result = json!({"completed": outcome.is_some(), "task": describe(task)});
    match outcome {
        Some(Ok((_, response))) => result["response"] = response.clone(),
        Some(Err(error)) => result["error"] = json!(error),
        None => {}
    }
    result
}

pub fn list(node: &Node, request: &Request) -> Result<Reply> {
    listing(request, &chosen(node, request)?)
}

pub fn cancel(node: &Node, request: &Request) -> Result<Reply> {
    let mut tasks = chosen(node, request)?;
    match request.part("id") {
        Some(_) => tasks.iter().try_for_each(|task| pace_of(task).map(drop))?,
        None => tasks.retain(|task| task.pace.is_some()),
    }
    tasks.iter().flat_map(|task| &task.pace).for_each(Pace::cancel);
    listing(request, &tasks)
}

pub fn rethrottle(node: &Node, request: &Request) -> Result<Reply> {
    if request.params.get("requests_per_second").is_none() {
        return Err(Error::validation("[requests_per_second] is missing"));
    }
    let (tasks, rate) = (chosen(node, request)?, rate(request.params)?);
    for task in &tasks {
        pace_of(task)?.set_rate(rate);
    }
    listing(request, &tasks)
}

/// `None` is full speed.
pub fn rate(params: &Params) -> Result<Option<f64>> {
    match params.get("requests_per_second").map(str::parse::<f64>) {
        None | Some(Ok(-1.0)) => Ok(None),
        Some(Ok(rate)) if rate > 0.0 => Ok(rate.is_finite().then_some(rate)),
        Some(_) => {
            Err(Error::argument("[requests_per_second] must be a number above 0, or -1 for full speed"))
        }
    }
}

/// The counts that a task's status and its reply share.
pub fn counts(pace: &Pace) -> Value {
    let (mut reply, slices) = (counts_of(&pace.status()), pace.slices());
    if !slices.is_empty() {
        let numbered = slices.iter().enumerate().map(|(number, slice)| {
            let mut counts = counts_of(slice);
            counts["slice_id"] = number.into();
            counts
        });
        reply["slices"] = numbered.collect();
    }
    reply
}

fn counts_of(status: &RewriteStatus) -> Value {
    let counts = status.counts;
    let mut reply = json!({
        "total": status.total, "updated": counts.updated, "created": counts.created, "deleted": counts.deleted,
        "batches": counts.batches, "version_conflicts": status.conflicts,
        "noops": counts.unchanged + counts.not_found, "retries": {"bulk": 0, "search": 0},
        "throttled_millis": status.throttled.as_millis() as u64,
        "requests_per_second": status.rate.unwrap_or(-1.0), "throttled_until_millis": 0,
    });
    if status.is_cancelled {
        reply["canceled"] = "by request".into();
    }
    reply
}

fn pace_of(task: &Task) -> Result<&Pace> {
    let refusal = || Error::argument(format_args!("the task [{}] cannot be slowed or cancelled", task.id()));
    task.pace.as_ref().ok_or_else(refusal)
}

/// The task in the path, or else the running ones that fit `actions`.
fn chosen(node: &Node, request: &Request) -> Result<Vec<Arc<Task>>> {
    if let Some(id) = request.part("id") {
        return Ok(vec![node.tasks.get(id)?]);
    }
    let (mut tasks, actions) = (node.tasks.running(), request.params.get("actions").unwrap_or("*"));
    tasks.retain(|task| is_among(actions, task.action));
    Ok(tasks)
}

fn wait(task: &Task, params: &Params) -> Result<Option<Outcome>> {
    if !params.flag("wait_for_completion")? {
        return Ok(task.wait(Duration::ZERO));
    }
    let outcome = task.wait(params.duration("timeout")?.unwrap_or(USUAL_WAIT).min(LONGEST_WAIT));
    let still_runs =
        || Error::new(Exception::BodyTimeout, format_args!("the task [{}] is still running", task.id()));
    outcome.map(Some).ok_or_else(still_runs)
}

fn listing(request: &Request, tasks: &[Arc<Task>]) -> Result<Reply> {
    let mut by_id = Map::new();
    for task in tasks {
        wait(task, request.params)?;
        by_id.insert(task.id(), describe(task));
    }
    let reply = match request.params.choice("group_by", &["nodes", "parents", "none"])? {
        Some("parents") => json!({"tasks": by_id}),
        Some("none") => json!({"tasks": Vec::from_iter(by_id.values())}),
        _ if by_id.is_empty() => json!({"nodes": {}}),
        _ => json!({"nodes": {NAME: {"name": NAME, "tasks": by_id}}}),
    };
    Reply::json(request, &reply)
}

fn describe(task: &Task) -> Value {
    let mut described = json!({
        "node": NAME, "id": task.number, "type": "transport", "action": task.action,
        "description": task.description, "start_time_in_millis": task.start_time,
        "running_time_in_nanos": task.running_time().as_nanos() as u64,
        "cancellable": task.pace.is_some(), "headers": {},
    });
    if let Some(pace) = &task.pace {
        described["status"] = counts(pace);
        described["cancelled"] = pace.status().is_cancelled.into();
    }
    described
}
