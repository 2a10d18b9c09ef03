//! Long requests that clients can watch, slow down and cancel, and leave running in the background.
//!
//! A task is a thread and its outcome. Both end with the server, unless the outcome is stored; what a task has
//! written is durable like any other write.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::Value;
use shardwell::Pace;

use super::NAME;
use crate::error::{Error, Exception, Result, catching_panics};

/// Each has a thread, and may hold snapshots.
const MAX_RUNNING: usize = 64;
/// The outcomes that are kept for whoever asks later.
const MAX_FINISHED: usize = 1000;

/// The status and the body that the request would have been answered with.
pub type Outcome = Result<(u16, Value)>;

pub struct Task {
    /// Random, so that an id from before a restart names no other task.
    pub number: u64,
    pub action: &'static str,
    pub description: String,
    /// In milliseconds since 1970.
    pub start_time: i64,
    /// Only a task that goes through documents in batches has one, and only that can be cancelled.
    pub pace: Option<Pace>,
    started: Instant,
    end: Mutex<Option<(Duration, Outcome)>>,
    ended: Condvar,
}

impl Task {
    pub fn new(action: &'static str, description: String, pace: Option<Pace>) -> Self {
        Self {
            // Clients in JavaScript read it as a double.
            number: fastrand::u64(1..1 << 53),
            action,
            description,
            start_time: jiff::Timestamp::now().as_millisecond(),
            pace,
            started: Instant::now(),
            end: Mutex::default(),
            ended: Condvar::new(),
        }
    }

    pub fn id(&self) -> String {
        format!("{NAME}:{}", self.number)
    }

    pub fn running_time(&self) -> Duration {
        self.end.lock().as_ref().map_or_else(|| self.started.elapsed(), |(took, _)| *took)
    }

    pub fn is_running(&self) -> bool {
        self.end.lock().is_none()
    }

    /// Its outcome, if it has one within this time.
    pub fn wait(&self, time: Duration) -> Option<Outcome> {
        let mut end = self.end.lock();
        self.ended.wait_while_for(&mut end, |end| end.is_none(), time);
        end.as_ref().map(|(_, outcome)| outcome.clone())
    }

    fn run(&self, work: impl FnOnce(&Self) -> Outcome) -> Outcome {
        let outcome = catching_panics(|| work(self));
        *self.end.lock() = Some((self.started.elapsed(), outcome.clone()));
        self.ended.notify_all();
        outcome
    }
}

#[derive(Default)]
pub struct Tasks {
    by_number: Mutex<BTreeMap<u64, Arc<Task>>>,
}

impl Tasks {
    /// Does the work on this thread. The task is listed only meanwhile.
    pub fn run(&self, task: Task, work: impl FnOnce(&Task) -> Outcome) -> Outcome {
        let task = Arc::new(task);
        self.by_number.lock().insert(task.number, task.clone());
        let outcome = task.run(work);
        self.by_number.lock().remove(&task.number);
        outcome
    }

    /// Starts the work on a thread of its own, and returns the task's id.
    pub fn spawn(&self, task: Task, work: impl FnOnce(&Task) -> Outcome + Send + 'static) -> Result<String> {
        let (task, mut by_number) = (Arc::new(task), self.by_number.lock());
        let (running, finished): (Vec<_>, Vec<_>) = by_number.values().partition(|task| task.is_running());
        if running.len() >= MAX_RUNNING {
            return Err(Error::overloaded(format_args!(
                "the limit of {MAX_RUNNING} running tasks is reached"
            )));
        }
        let oldest = finished.iter().min_by_key(|task| task.started).map(|task| task.number);
        if let Some(number) = oldest.filter(|_| finished.len() >= MAX_FINISHED) {
            by_number.remove(&number);
        }
        let own = task.clone();
        let thread = thread::Builder::new().name("shardwell-task".to_owned()).spawn(move || own.run(work));
        thread.map_err(|cause| Error::overloaded(format_args!("cannot start a thread: {cause}")))?;
        by_number.insert(task.number, task.clone());
        Ok(task.id())
    }

    pub fn get(&self, id: &str) -> Result<Arc<Task>> {
        let parts = id.split_once(':').and_then(|(node, number)| Some((node, number.parse::<u64>().ok()?)));
        let (node, number) =
            parts.ok_or_else(|| Error::argument(format_args!("[{id}] is not a task's id")))?;
        self.by_number
            .lock()
            .get(&number)
            .filter(|_| node == NAME)
            .cloned()
            .ok_or_else(|| Error::new(Exception::ResourceMissing, format_args!("there is no task [{id}]")))
    }

    pub fn running(&self) -> Vec<Arc<Task>> {
        self.by_number.lock().values().filter(|task| task.is_running()).cloned().collect()
    }

    /// Cancels those that can be, and waits for all, so that none writes after the last commit.
    pub fn stop_all(&self) {
        let running = self.running();
        running.iter().flat_map(|task| &task.pace).for_each(Pace::cancel);
        for task in running {
            while task.wait(Duration::from_mins(1)).is_none() {}
        }
    }
}
