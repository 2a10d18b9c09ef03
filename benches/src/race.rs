//! Times the same tasks on several workers in turn, and checks that their answers agree.

use anyhow::{Result, ensure};
use shardwell_bench_worker::protocol::{Answer, Request, Task, Timing};

use crate::engine::Engine;
use crate::lab::Lab;
use crate::report::{Agreement, Row};
use crate::worker::Worker;

/// Tasks that one worker runs before the next has its turn: a burst of noise then hits all alike.
const BATCH: usize = 25;
/// Untimed passes for a JVM, whose compiler needs some thousands of queries.
const WARM_UP_PASSES: usize = 3;
/// Scores are `f32`, summed in different orders.
const SCORE_TOLERANCE: f64 = 1e-4;

/// Tasks whose mean time is one figure.
pub struct Group {
    pub name: String,
    pub tasks: Vec<Task>,
    /// Back-to-back runs of a task in each round, the same for every worker.
    pub repeats: usize,
}

impl Group {
    pub fn new(name: impl Into<String>, tasks: impl IntoIterator<Item = Task>) -> Self {
        Group { name: name.into(), tasks: tasks.into_iter().collect(), repeats: 1 }
    }
}

pub struct Contender {
    pub name: String,
    worker: Worker,
    /// Whether its answers must equal those of the first contender.
    is_checked: bool,
    /// The best timing of each task.
    pub timings: Vec<Timing>,
}

impl Contender {
    pub fn new(name: impl Into<String>, worker: Worker) -> Self {
        Contender { name: name.into(), worker, is_checked: true, timings: Vec::new() }
    }

    /// For a contender whose answers rightly differ from the first's.
    pub fn unchecked(self) -> Self {
        Contender { is_checked: false, ..self }
    }

    fn run(&mut self, batch: &Batch) -> Result<()> {
        let Batch { from, to, repeats } = *batch;
        let timings = self.worker.call(&Request::Time { from, to, repeats })?.timings;
        ensure!(timings.len() == to - from, "{} skipped tasks", self.name);
        for (best, timing) in self.timings[from..to].iter_mut().zip(timings) {
            *best = Timing { micros: best.micros.min(timing.micros), ..timing };
        }
        Ok(())
    }
}

struct Batch {
    from: usize,
    to: usize,
    repeats: usize,
}

/// Gives a row for each group: every contender's mean of the best time of each task.
pub fn race(lab: &mut Lab, contenders: &mut [Contender], groups: &[Group]) -> Result<Vec<Row>> {
    let tasks: Vec<Task> = groups.iter().flat_map(|group| group.tasks.clone()).collect();
    let batches = batches(groups);
    for contender in contenders.iter_mut() {
        contender.worker.call(&Request::Prepare { tasks: tasks.clone() })?;
        let untimed = vec![Timing { micros: f64::MAX, answer: Answer::count(0) }; tasks.len()];
        contender.timings.clone_from(&untimed);
        if matches!(contender.worker.engine, Engine::Lucene | Engine::OpenSearch) {
            warm_up(contender, &batches)?;
            contender.timings = untimed;
        }
    }
    for round in 0..lab.options.rounds {
        for (number, batch) in batches.iter().enumerate() {
            // Whoever goes first changes, so that no one always follows the same neighbour.
            for turn in 0..contenders.len() {
                contenders[(round + number + turn) % contenders.len()].run(batch)?;
            }
        }
    }
    if let [first, others @ ..] = contenders {
        for other in others.iter().filter(|other| other.is_checked) {
            lab.report.agreement(compare(first, other, &tasks));
        }
    }
    Ok(rows(contenders, groups))
}

fn warm_up(contender: &mut Contender, batches: &[Batch]) -> Result<()> {
    (0..WARM_UP_PASSES).flat_map(|_| batches).try_for_each(|batch| contender.run(batch))
}

/// Each group with the place of its first task among all.
fn with_starts(groups: &[Group]) -> impl Iterator<Item = (usize, &Group)> {
    groups.iter().scan(0, |next, group| Some((std::mem::replace(next, *next + group.tasks.len()), group)))
}

fn batches(groups: &[Group]) -> Vec<Batch> {
    let batches = with_starts(groups).flat_map(|(start, group)| {
        let (end, repeats) = (start + group.tasks.len(), group.repeats);
        (start..end).step_by(BATCH).map(move |from| Batch { from, to: end.min(from + BATCH), repeats })
    });
    batches.collect()
}

fn rows(contenders: &[Contender], groups: &[Group]) -> Vec<Row> {
    let rows = with_starts(groups).filter(|(_, group)| !group.tasks.is_empty()).map(|(start, group)| {
        let mean = |contender: &Contender| {
            let timings = &contender.timings[start..start + group.tasks.len()];
            timings.iter().map(|timing| timing.micros).sum::<f64>() / timings.len() as f64
        };
        Row::new(&group.name, "µs", contenders.iter().map(|each| (each.name.as_str(), mean(each))))
    });
    rows.collect()
}

fn compare(first: &Contender, other: &Contender, tasks: &[Task]) -> Agreement {
    let relative = |a: f64, b: f64| if a == b { 0.0 } else { (a - b).abs() / a.abs().max(b.abs()) };
    let mut agreement = Agreement {
        between: format!("{} and {}", first.name, other.name),
        answers: tasks.len(),
        ..Agreement::default()
    };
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
