//! A server that is written to without a pause, with a refresh each second, and searched meanwhile.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use shardwell_bench_worker::requests;

use super::OURS;
use super::server::{search, search_bodies};
use crate::engine::Engine;
use crate::http::{Client, for_each_bulk, joined};
use crate::lab::Lab;
use crate::opensearch;
use crate::process::{Memory, Server};
use crate::program::Program;
use crate::report::{Row, Target};

/// Several hundred documents, as shippers of logs send.
const BULK_BYTES: usize = 256 << 10;
/// Between two searches, so that they do not take a core from the writes.
const SEARCH_PAUSE: Duration = Duration::from_millis(10);
const SAMPLE_PAUSE: Duration = Duration::from_millis(100);
/// Merges come and go, so flat means no more than this much higher.
const FLAT: f64 = 1.15;
/// The searches that are timed before and after the last merge.
const COMPARED_SEARCHES: usize = 200;

/// What was seen of one server while it was written to. Times are in milliseconds.
struct Observed {
    docs_per_second: f64,
    bulks: Vec<f64>,
    searches: Vec<f64>,
    /// Anonymous MB, at even intervals.
    memory: Vec<f64>,
}

pub fn run(lab: &mut Lab) -> Result<()> {
    let (searches, ours) = (search_bodies(lab), Program::new(lab, Engine::Shardwell)?.serve()?);
    let index = ours.client.index("bench-soak");
    index.send("PUT", "", &requests::create_index(&lab.dataset.schema, 1).to_string())?;
    let mut observed = vec![(Engine::Shardwell, observe(lab, &ours, &index, &searches)?)];
    let written = frozen(&index, &searches)?;
    let stats: Value = index.json("GET", "/_stats/segments", "")?;
    lab.report.note(format!("shardwell ended with {} segments", stats["_all"]["total"]["segments"]["count"]));
    let [at_once] = typical_searches(lab, &index, [&searches])?;
    index.merge()?;
    let [as_written, merged] = typical_searches(lab, &ours.client, [&written, &frozen(&index, &searches)?])?;
    index.remove()?;
    drop(ours);

    let peer = lab.invite(Engine::OpenSearch, |lab| {
        let server = lab.fresh_opensearch()?;
        let (index, mut body) =
            (server.client.index("bench-soak"), opensearch::create_index(&lab.dataset.schema, 1));
        body["settings"]["refresh_interval"] = "1s".into();
        index.send("PUT", "", &body.to_string())?;
        let observed = observe(lab, &server, &index, &searches)?;
        index.remove().map(|()| observed)
    });
    observed.extend(peer.map(|peer| (Engine::OpenSearch, peer)));

    let mut rows = rows(&observed);
    let beside_merged = |measure, time| {
        Row::new(measure, "ms", [("as written", time), ("merged", merged)]).ratio("as written", "merged")
    };
    rows.push(
        beside_merged("a search of the segments that the last write left", as_written)
            .target(Target::AtMost(1.3)),
    );
    rows.push(beside_merged("the same at once, while merges still run", at_once));
    lab.report.table("Soak", rows);
    Ok(())
}

fn rows(observed: &[(Engine, Observed)]) -> Vec<Row> {
    let beside_peer = |measure, unit, figure: fn(&Observed) -> Option<f64>| {
        Row::of_engines(measure, unit, observed, figure).ratio(OURS, Engine::OpenSearch.name())
    };
    let memory = observed.first().map_or(&[][..], |(_, ours)| &ours.memory);
    let (third, fourth) = second_half(memory).split_at(second_half(memory).len() / 2);
    let quarters = [("third quarter", third), ("last quarter", fourth)];
    let means = quarters.into_iter().filter_map(|(name, samples)| Some((name, mean(samples)?)));
    vec![
        beside_peer("documents written", "per s", |seen| Some(seen.docs_per_second)),
        beside_peer("p99 of searches", "ms", |seen| p99(&seen.searches)).target(Target::AtMost(1.0 / 3.0)),
        beside_peer("p99 of bulks", "ms", |seen| p99(&seen.bulks)).target(Target::AtMost(1.0 / 3.0)),
        beside_peer("mean anonymous memory, second half", "MB", |seen| mean(second_half(&seen.memory)))
            .target(Target::AtMost(0.1)),
        beside_peer("peak anonymous memory", "MB", |seen| seen.memory.iter().copied().reduce(f64::max))
            .target(Target::AtMost(0.1)),
        Row::new("mean anonymous memory", "MB", means)
            .ratio("last quarter", "third quarter")
            .target(Target::AtMost(FLAT)),
    ]
}

fn observe(lab: &Lab, server: &Server, index: &Client, searches: &[String]) -> Result<Observed> {
    let (is_written, started) = (AtomicBool::new(false), Instant::now());
    let meanwhile = |pause| {
        (0..).take_while(|_| !is_written.load(Ordering::Relaxed)).inspect(move |_| std::thread::sleep(pause))
    };
    let (bulks, searches, memory) = std::thread::scope(|scope| {
        let searcher =
            scope.spawn(|| meanwhile(SEARCH_PAUSE).map(|n| timed(|| search(index, searches, n))).collect());
        let sampler = scope.spawn(|| {
            Ok(meanwhile(SAMPLE_PAUSE).filter_map(|_| Some(Memory::of(server.pid())?.anonymous)).collect())
        });
        let bulks = write(lab, index);
        is_written.store(true, Ordering::Relaxed);
        (bulks, joined(searcher), joined(sampler))
    });
    let (docs, bulks) = (lab.options.soak_docs, bulks?);
    let docs_per_second = docs as f64 / started.elapsed().as_secs_f64();
    index.send("POST", "/_refresh", "")?;
    ensure!(index.count()? == docs as u64, "the index does not have {docs} documents");
    Ok(Observed { docs_per_second, bulks, searches: searches?, memory: memory? })
}

/// Writes the corpus again and again, under new ids. Gives the time of each bulk.
fn write(lab: &Lab, index: &Client) -> Result<Vec<f64>> {
    let (mut times, corpus) = (Vec::new(), (lab.dataset.docs as usize).max(1));
    for written in (0..lab.options.soak_docs).step_by(corpus) {
        for_each_bulk(&lab.dataset.file(), None, lab.options.soak_docs - written, BULK_BYTES, |body| {
            timed(|| index.bulk(&body)).map(|time| times.push(time))
        })?;
    }
    Ok(times)
}

/// The searches of the index as it is now, whatever is merged later.
fn frozen(index: &Client, searches: &[String]) -> Result<Vec<String>> {
    let opened: Value = index.json("POST", "/_search/point_in_time?keep_alive=1h", "")?;
    let of_point = |search: &String| {
        let mut body: Value = serde_json::from_str(search)?;
        body["pit"] = json!({"id": opened["pit_id"]});
        Ok(body.to_string())
    };
    searches.iter().map(of_point).collect()
}

/// For each list of searches, the geometric mean of their best times. The lists take turns.
fn typical_searches<const N: usize>(lab: &Lab, client: &Client, lists: [&[String]; N]) -> Result<[f64; N]> {
    ensure!(lists.iter().all(|searches| !searches.is_empty()), "there are no searches");
    let mut best = [[f64::INFINITY; COMPARED_SEARCHES]; N];
    for number in (0..lab.options.rounds).flat_map(|_| 0..COMPARED_SEARCHES) {
        for (searches, best) in lists.iter().zip(&mut best) {
            best[number] = best[number].min(timed(|| search(client, searches, number))?);
        }
    }
    Ok(best.map(|times| mean(&times.map(f64::ln)).unwrap_or(f64::NAN).exp()))
}

fn timed(request: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    request().map(|()| started.elapsed().as_secs_f64() * 1e3)
}

fn p99(times: &[f64]) -> Option<f64> {
    let mut times = times.to_vec();
    times.sort_by(f64::total_cmp);
    times.get(times.len() * 99 / 100).copied()
}

fn mean(samples: &[f64]) -> Option<f64> {
    (!samples.is_empty()).then(|| samples.iter().sum::<f64>() / samples.len() as f64)
}

fn second_half(samples: &[f64]) -> &[f64] {
    &samples[samples.len() / 2..]
}
