//! `shardwell serve` beside OpenSearch, driven by the same HTTP client.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::protocol::Task;
use shardwell_bench_worker::requests;

use super::OURS;
use crate::engine::Engine;
use crate::http::{Client, joined};
use crate::lab::Lab;
use crate::opensearch;
use crate::process::Memory;
use crate::program::Program;
use crate::report::{Row, Target};

/// Connections, each with one request in flight.
const CLIENTS: usize = 4;
/// The servers take turns in windows of this length, and each keeps its best.
const SEARCH_WINDOW: Duration = Duration::from_secs(3);
const WRITE_WINDOW: Duration = Duration::from_secs(1);
/// Untimed windows for OpenSearch's compiler.
const WARM_UP_WINDOWS: u32 = 4;
/// Documents in an untimed load before the real one, for the same reason.
const WARM_UP_DOCUMENTS: usize = 100_000;
/// Distinct documents for the single writes.
const WRITTEN_SOURCES: usize = 1000;

/// One server's index, and what has been measured on it.
struct Entrant {
    engine: Engine,
    index: Client,
    pid: u32,
    memory: Option<Memory>,
}

impl Entrant {
    fn watch<T>(&mut self, work: impl FnOnce(&Client) -> Result<T>) -> Result<T> {
        let (result, peak) = Memory::peak_during(Some(self.pid), || work(&self.index));
        self.memory = self.memory.into_iter().chain(peak).reduce(Memory::max);
        result
    }
}

pub fn run(lab: &mut Lab) -> Result<()> {
    let ours = Program::new(lab, Engine::Shardwell)?.serve()?;
    let peer = lab.invite(Engine::OpenSearch, |lab| lab.fresh_opensearch());
    let servers =
        [(Engine::Shardwell, &ours)].into_iter().chain(peer.iter().map(|peer| (Engine::OpenSearch, peer)));
    let entrants = servers.map(|(engine, server)| Entrant {
        engine,
        index: server.client.index("bench-server"),
        pid: server.pid(),
        memory: None,
    });
    let rows = measure(lab, &mut entrants.collect::<Vec<_>>())?;
    lab.report.table("Server", rows);
    Ok(())
}

fn measure(lab: &Lab, entrants: &mut [Entrant]) -> Result<Vec<Row>> {
    let mut bulk = Vec::new();
    for entrant in entrants.iter_mut() {
        let engine = entrant.engine;
        bulk.push((engine.name(), entrant.watch(|index| bulk_rate(lab, engine, index))?));
    }
    let bodies = search_bodies(lab);
    let searches = best_rates(lab, entrants, SEARCH_WINDOW, |index, n| search(index, &bodies, n))?;
    let mut sources = Vec::new();
    for_each_line(&lab.dataset.file(), WRITTEN_SOURCES, |line| {
        sources.push(line.to_owned());
        Ok(())
    })?;
    let writes = best_rates(lab, entrants, WRITE_WINDOW, |index, n| {
        index.send("PUT", &format!("/_doc/single-{n}"), &sources[n % sources.len()]).map(drop)
    })?;
    let peaks: Vec<_> = entrants.iter().map(|entrant| (entrant.engine, entrant.memory)).collect();
    let peer = Engine::OpenSearch.name();
    let rate = |measure, rates, least| {
        Row::new(measure, "per s", rates).ratio(OURS, peer).target(Target::AtLeast(least))
    };
    let memory = |measure, part: fn(Memory) -> f64| {
        Row::of_engines(measure, "MB", &peaks, |peak| peak.map(part))
            .ratio(OURS, peer)
            .target(Target::AtMost(0.1))
    };
    Ok(vec![
        rate("searches", searches, 3.0),
        rate("documents in bulk", bulk, 3.0),
        rate("durable single writes", writes, 1.0),
        memory("peak resident memory", |peak| peak.resident),
        memory("peak anonymous memory", |peak| peak.anonymous),
    ])
}

/// Loads with every request durable and no refresh, then merges for the searches that follow.
fn bulk_rate(lab: &Lab, engine: Engine, index: &Client) -> Result<f64> {
    let dataset = &lab.dataset;
    let create = if engine == Engine::OpenSearch { opensearch::create_index } else { requests::create_index };
    let mut body = create(&dataset.schema, 1);
    body["settings"]["refresh_interval"] = "-1".into();
    if engine == Engine::OpenSearch {
        index.send("PUT", "", &body.to_string())?;
        index.load(&dataset.file(), Some(&dataset.schema), WARM_UP_DOCUMENTS)?;
        index.remove()?;
    }
    index.send("PUT", "", &body.to_string())?;
    let started = Instant::now();
    index.load(&dataset.file(), Some(&dataset.schema), usize::MAX)?;
    let rate = dataset.docs as f64 / started.elapsed().as_secs_f64();
    index.merge()?;
    ensure!(index.count()? == dataset.docs, "{} lost documents", engine.name());
    Ok(rate)
}

/// Every query as a page of hits with their sources, shuffled so that any stretch is a fair mix.
pub fn search_bodies(lab: &Lab) -> Vec<String> {
    let tasks = lab.workload.classes.values().flatten().map(|query| Task::Page { query: query.clone() });
    let mut bodies: Vec<String> =
        tasks.map(|task| requests::search(&lab.dataset.schema, &task).to_string()).collect();
    fastrand::Rng::with_seed(lab.options.data.seed).shuffle(&mut bodies);
    bodies
}

pub fn search(index: &Client, bodies: &[String], number: usize) -> Result<()> {
    index.send("POST", "/_search", &bodies[number % bodies.len()]).map(drop)
}

/// Each server's best requests per second. `request` gets a number that the server has not seen.
fn best_rates(
    lab: &Lab,
    entrants: &mut [Entrant],
    window: Duration,
    request: impl Fn(&Client, usize) -> Result<()> + Sync,
) -> Result<Vec<(&'static str, f64)>> {
    let mut best: Vec<_> = entrants.iter().map(|entrant| (entrant.engine.name(), 0.0_f64)).collect();
    let next = AtomicUsize::new(0);
    for round in 0..lab.options.rounds {
        for (entrant, (_, best)) in entrants.iter_mut().zip(&mut best) {
            let numbered = |index: &Client| request(index, next.fetch_add(1, Ordering::Relaxed));
            if round == 0 && entrant.engine == Engine::OpenSearch {
                entrant.watch(|index| rate(window * WARM_UP_WINDOWS, || numbered(index)))?;
            }
            *best = best.max(entrant.watch(|index| rate(window, || numbered(index)))?);
        }
    }
    Ok(best)
}

fn rate(window: Duration, request: impl Fn() -> Result<()> + Sync) -> Result<f64> {
    let started = Instant::now();
    let client = || {
        let mut answered = 0;
        while started.elapsed() < window {
            request()?;
            answered += 1;
        }
        Ok(answered)
    };
    let answered = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(client)).collect();
        clients.into_iter().map(joined).sum::<Result<u32>>()
    })?;
    Ok(f64::from(answered) / started.elapsed().as_secs_f64())
}
