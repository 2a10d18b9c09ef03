//! Times the same tasks on several workers in turn, and checks that their answers agree.

use anyhow::Result;
use shardwell_bench_worker::protocol::{Request, Task, Timing};

use crate::data::Group;
use crate::engine::Engine;
use crate::lab::Lab;
use crate::report::{Agreement, Row};
use crate::turns::{Batch, Runner, means, take_turns};
use crate::worker::Worker;

/// Scores are `f32`, summed in different orders.
const SCORE_TOLERANCE: f64 = 1e-4;

pub struct Contender {
    pub name: String,
    worker: Worker,
    /// Whether its answers must equal those of the first contender.
    is_checked: bool,
    is_deleting: bool,
    /// The best timing of each task.
    pub timings: Vec<Timing>,
}

impl Contender {
    pub fn new(name: impl Into<String>, worker: Worker) -> Self {
        Contender { name: name.into(), worker, is_checked: true, is_deleting: false, timings: Vec::new() }
    }

    /// For a contender whose answers rightly differ from the first's.
    pub fn unchecked(self) -> Self {
        Contender { is_checked: false, ..self }
    }

    /// Deletes one more document before each turn, so that nothing known of the deleted ones still holds.
    pub fn deleting(self) -> Self {
        Contender { is_deleting: true, ..self.unchecked() }
    }
}

impl Runner for Contender {
    type Task = Task;
    type Outcome = Timing;

    fn engine(&self) -> Engine {
        self.worker.engine
    }

    fn run(&mut self, batch: &Batch<Task>) -> Result<Vec<Timing>> {
        let Batch { mut from, tasks, repeats } = *batch;
        if self.is_deleting {
            self.worker.call(&Request::DeleteOne)?;
            self.worker.call(&Request::Prepare { tasks: tasks.to_vec() })?;
            from = 0;
        }
        Ok(self.worker.call(&Request::Time { from, to: from + tasks.len(), repeats })?.timings)
    }

    fn micros(timing: &Timing) -> f64 {
        timing.micros
    }
}

/// Gives a row for each group: every contender's mean of the best time of each task.
pub fn race(lab: &mut Lab, contenders: &mut [Contender], groups: &[Group<Task>]) -> Result<Vec<Row>> {
    let tasks: Vec<Task> = groups.iter().flat_map(|group| group.tasks.clone()).collect();
    for contender in contenders.iter_mut() {
        contender.worker.call(&Request::Prepare { tasks: tasks.clone() })?;
    }
    let best = take_turns(lab.options.rounds, contenders, groups)?;
    contenders.iter_mut().zip(best).for_each(|(contender, timings)| contender.timings = timings);
    if let [first, others @ ..] = contenders {
        for other in others.iter().filter(|other| other.is_checked) {
            lab.report.agreement(compare(first, other, &tasks));
        }
    }
    let named: Vec<_> = contenders.iter().map(|each| (each.name.as_str(), each.timings.as_slice())).collect();
    Ok(means(groups, &named, "µs", |timing| timing.micros))
}

fn compare(first: &Contender, other: &Contender, tasks: &[Task]) -> Agreement {
    let relative = |a: f64, b: f64| if a == b { 0.0 } else { (a - b).abs() / a.abs().max(b.abs()) };
    let mut agreement = Agreement::new(&first.name, &other.name, tasks.len());
    for ((ours, theirs), task) in first.timings.iter().zip(&other.timings).zip(tasks) {
        let (ours, theirs) = (ours.answer, theirs.answer);
        let count = relative(ours.count as f64, theirs.count as f64);
        let score = ours.score.zip(theirs.score).map_or(0.0, |(a, b)| relative(a, b));
        agreement.counts_differing += usize::from(count > 0.0);
        agreement.scores_differing += usize::from(score > SCORE_TOLERANCE);
        if count.max(score) > agreement.largest_difference.max(SCORE_TOLERANCE * f64::from(count == 0.0)) {
            agreement.largest_difference = count.max(score);
            agreement.example = Some(serde_json::json!({"task": task, "answers": [ours, theirs]}));
        }
    }
    agreement
}
