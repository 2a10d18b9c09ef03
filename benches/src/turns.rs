//! Runs the same tasks on several runners in turn, and keeps the best run of each.

use anyhow::{Result, ensure};

use crate::data::Group;
use crate::engine::Engine;
use crate::report::Row;

/// Tasks that one runner runs before the next has its turn: a burst of noise then hits all alike.
const BATCH: usize = 25;
/// Untimed passes for a JVM, whose compiler needs some thousands of queries.
const WARM_UP_PASSES: usize = 3;

/// One turn's tasks.
pub struct Batch<'a, T> {
    /// The place of the first among the tasks of all groups.
    pub from: usize,
    pub tasks: &'a [T],
    pub repeats: usize,
}

pub trait Runner {
    type Task;
    type Outcome;

    fn engine(&self) -> Engine;
    /// Gives the best of each task's repeats.
    fn run(&mut self, batch: &Batch<Self::Task>) -> Result<Vec<Self::Outcome>>;
    fn micros(outcome: &Self::Outcome) -> f64;
}

/// Gives, for each runner, the fastest outcome of every task.
pub fn take_turns<R: Runner>(
    rounds: usize,
    runners: &mut [R],
    groups: &[Group<R::Task>],
) -> Result<Vec<Vec<R::Outcome>>> {
    let batches = batches(groups);
    for runner in runners.iter_mut().filter(|runner| runner.engine().is_on_jvm()) {
        (0..WARM_UP_PASSES).flat_map(|_| &batches).try_for_each(|batch| runner.run(batch).map(drop))?;
    }
    let mut best: Vec<Vec<R::Outcome>> = runners.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for (number, batch) in batches.iter().enumerate() {
            // Whoever goes first changes, so that no one always follows the same neighbour.
            for turn in 0..runners.len() {
                let place = (round + number + turn) % runners.len();
                let outcomes = runners[place].run(batch)?;
                ensure!(
                    outcomes.len() == batch.tasks.len(),
                    "{} skipped tasks",
                    runners[place].engine().name()
                );
                keep_fastest::<R>(&mut best[place], batch.from, outcomes);
            }
        }
    }
    Ok(best)
}

fn keep_fastest<R: Runner>(best: &mut Vec<R::Outcome>, from: usize, outcomes: Vec<R::Outcome>) {
    for (task, outcome) in (from..).zip(outcomes) {
        match best.get_mut(task) {
            Some(earlier) if R::micros(&outcome) < R::micros(earlier) => *earlier = outcome,
            Some(_) => {}
            None => best.push(outcome),
        }
    }
}

/// A row for each group: under each name, the mean of a figure over the outcomes of its tasks.
pub fn means<T, O>(
    groups: &[Group<T>],
    outcomes: &[(&str, &[O])],
    unit: &str,
    figure: impl Fn(&O) -> f64,
) -> Vec<Row> {
    let rows = with_starts(groups).filter(|(_, group)| !group.tasks.is_empty()).map(|(start, group)| {
        let tasks = group.tasks.len();
        let mean = |all: &[O]| all[start..start + tasks].iter().map(&figure).sum::<f64>() / tasks as f64;
        Row::new(&group.name, unit, outcomes.iter().map(|&(name, all)| (name, mean(all))))
    });
    rows.collect()
}

/// Each group with the place of its first task among all.
fn with_starts<T>(groups: &[Group<T>]) -> impl Iterator<Item = (usize, &Group<T>)> {
    groups.iter().scan(0, |next, group| Some((std::mem::replace(next, *next + group.tasks.len()), group)))
}

fn batches<T>(groups: &[Group<T>]) -> Vec<Batch<'_, T>> {
    let batches = with_starts(groups).flat_map(|(start, group)| {
        let chunks = (start..).step_by(BATCH).zip(group.tasks.chunks(BATCH));
        chunks.map(|(from, tasks)| Batch { from, tasks, repeats: group.repeats })
    });
    batches.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes as long as a task says, times a factor that changes with each pass.
    struct Scripted {
        engine: Engine,
        factors: Vec<f64>,
        passes: usize,
    }

    impl Runner for Scripted {
        type Task = f64;
        type Outcome = f64;

        fn engine(&self) -> Engine {
            self.engine
        }

        fn run(&mut self, batch: &Batch<f64>) -> Result<Vec<f64>> {
            self.passes += usize::from(batch.from == 0);
            Ok(batch.tasks.iter().map(|task| task * self.factors[self.passes - 1]).collect())
        }

        fn micros(outcome: &f64) -> f64 {
            *outcome
        }
    }

    #[test]
    fn figure_is_the_mean_of_the_best_times_and_warming_up_does_not_count() -> Result<()> {
        let groups = [Group::new("long", (1..=59).map(f64::from)), Group::new("short", [100.0])];
        let mut runners = [
            Scripted { engine: Engine::Shardwell, factors: vec![3.0, 1.0, 2.0], passes: 0 },
            Scripted { engine: Engine::Lucene, factors: vec![0.0, 0.0, 0.0, 2.0, 4.0, 5.0], passes: 0 },
        ];
        let best = take_turns(3, &mut runners, &groups)?;
        let rows = means(&groups, &[("ours", &best[0]), ("peer", &best[1])], "µs", |micros| *micros);
        let figures: Vec<_> = rows.iter().flat_map(|row| &row.values).map(|(_, value)| *value).collect();
        assert_eq!(figures, [30.0, 60.0, 100.0, 200.0]);
        Ok(())
    }
}
