//! Writing: loading, reindexing, and how both grow with ten times the documents.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use shardwell_bench_worker::protocol::{LOAD_MEMORY, Request, SearchMode, Task};

use super::{OURS, SHARDS, TextTargets};
use crate::engine::Engine;
use crate::lab::{Lab, Layout, Subject};
use crate::report::{Row, Target};
use crate::worker::Cost;

pub const SCALE: u64 = 10;
const BUDGET: (&str, f64) = ("budget", LOAD_MEMORY as f64 / 1e6);
/// Fresh processes that each index gets for its one-shot search; the fastest counts.
const ONE_SHOT_RUNS: usize = 20;

fn keep_fastest(costs: &mut Vec<(Engine, Cost)>, engine: Engine, cost: Cost) {
    match costs.iter_mut().find(|(known, _)| *known == engine) {
        Some((_, best)) if cost.seconds < best.seconds => *best = cost,
        Some(_) => {}
        None => costs.push((engine, cost)),
    }
}

pub fn load(lab: &mut Lab, engines: &[Engine], title: &str, targets: &TextTargets) -> Result<()> {
    let mut costs = Vec::new();
    for &engine in (0..lab.options.load_rounds).flat_map(|_| engines) {
        keep_fastest(&mut costs, engine, lab.build(lab.subject(engine, Layout::Merged(1)))?);
    }
    let mut sizes = Vec::new();
    for &engine in engines {
        let bytes = lab.worker(lab.subject(engine, Layout::Merged(1)))?.call(&Request::Size)?.value;
        sizes.push((engine.name(), bytes as f64 / 1e6));
    }
    let (tantivy, lucene) = (Engine::Tantivy.name(), Engine::Lucene.name());
    let time = Row::of_engines("load", "s", &costs, |cost| Some(cost.seconds));
    let resident = Row::of_engines("peak resident memory", "MB", &costs, |cost| Some(cost.memory?.resident));
    let heap = Row::of_engines("peak anonymous memory", "MB", &costs, |cost| Some(cost.memory?.anonymous));
    let rows = vec![
        time.ratio(tantivy, OURS).target(targets.load),
        resident.ratio(OURS, tantivy).target(Target::AtMost(1.0)),
        heap.ratio(OURS, tantivy),
        Row::new("size, merged", "MB", sizes).ratio(OURS, lucene).target(targets.size),
    ];
    lab.report.table(title, rows);
    Ok(())
}

fn add_a_shard(lab: &Lab, subject: Subject) -> Result<Cost> {
    let (cost, docs) = lab.worker(subject)?.measure(&Request::Reindex { shards: SHARDS + 1 })?;
    ensure!(docs == subject.dataset.docs, "{} reindexed {docs} documents", subject.engine.name());
    Ok(cost)
}

fn within_budget(measure: &str, name: &str, cost: Cost) -> Row {
    let values = cost.memory.into_iter().flat_map(|memory| [(name, memory.anonymous), BUDGET]);
    Row::new(measure, "MB", values).ratio(name, BUDGET.0).target(Target::AtMost(1.0))
}

pub fn reindex(lab: &mut Lab, engines: &[Engine]) -> Result<()> {
    let (mut loads, mut reindexes) = (Vec::new(), Vec::new());
    for &engine in (0..lab.options.load_rounds).flat_map(|_| engines) {
        let subject = lab.subject(engine, Layout::Loaded(SHARDS));
        keep_fastest(&mut loads, engine, lab.build(subject)?);
        keep_fastest(&mut reindexes, engine, add_a_shard(lab, subject)?);
        lab.remove(subject)?;
    }
    let (load, reindex) = (loads[0].1, reindexes[0].1);
    let times = reindexes.iter().map(|(engine, cost)| (engine.name(), cost.seconds));
    let beside_load = Row::new("beside a load", "s", [(OURS, reindex.seconds), ("its load", load.seconds)]);
    let rows = vec![
        Row::new("reindex", "s", times).ratio(Engine::OpenSearch.name(), OURS).target(Target::AtLeast(6.0)),
        beside_load.ratio(OURS, "its load").target(Target::AtMost(0.75)),
        within_budget("peak anonymous memory", OURS, reindex),
    ];
    lab.report.table(&format!("Reindex from {SHARDS} shards to {}", SHARDS + 1), rows);
    Ok(())
}

pub fn scale(lab: &mut Lab) -> Result<()> {
    let tenfold = lab.dataset.repeated(SCALE)?;
    let small = lab.subject(Engine::Shardwell, Layout::Loaded(SHARDS));
    let subjects = [small, Subject { dataset: &tenfold, ..small }];
    let loads = [lab.build(subjects[0])?, lab.build(subjects[1])?];
    let mut searches = [f64::MAX; 2];
    for size in (0..ONE_SHOT_RUNS).flat_map(|_| 0..2) {
        searches[size] = searches[size].min(one_shot_millis(lab, subjects[size])?);
    }
    let reindexes = [add_a_shard(lab, subjects[0])?, add_a_shard(lab, subjects[1])?];
    subjects.into_iter().try_for_each(|subject| lab.remove(subject))?;
    let growth = |measure, unit, [one, ten]: [f64; 2], most| {
        Row::new(measure, unit, [("1×", one), ("10×", ten)]).ratio("10×", "1×").target(Target::AtMost(most))
    };
    let rows = vec![
        growth("load", "s", loads.map(|cost| cost.seconds), 12.0),
        growth("reindex", "s", reindexes.map(|cost| cost.seconds), 12.0),
        growth("one-shot search for a rare term", "ms", searches, 3.0),
        within_budget("peak anonymous memory, load", "10×", loads[1]),
        within_budget("peak anonymous memory, reindex", "10×", reindexes[1]),
    ];
    lab.report.table("Ten times the documents", rows);
    Ok(())
}

/// From starting a process to having its first page of hits, sources included.
fn one_shot_millis(lab: &Lab, subject: Subject) -> Result<f64> {
    let query = lab.workload.rare_terms.first().context("the documents have no words")?.clone();
    let started = Instant::now();
    let mut worker = lab.worker(subject)?;
    worker.call(&Request::Open(SearchMode::default()))?;
    worker.call(&Request::Prepare { tasks: vec![Task::Page { query }] })?;
    worker.call(&Request::Time { from: 0, to: 1, repeats: 1 })?;
    Ok(started.elapsed().as_secs_f64() * 1e3)
}
