//! Writes, searches and reindexes on one server at once: no errors, and no growth in memory or files.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use shardwell_bench_worker::requests;

use super::SHARDS;
use super::server::{search, search_bodies};
use crate::engine::Engine;
use crate::http::{for_each_bulk, joined};
use crate::lab::Lab;
use crate::process::{Memory, open_files};
use crate::program::Program;
use crate::report::{Row, Target};

/// The same documents are written again and again, so that the index itself does not grow.
const DOCUMENTS: usize = 100_000;
const BULK_BYTES: usize = 32 << 10;
/// The run has this many parts, with a reindex at the start of each. The second is compared with
/// the last: by then buffers have filled and an old layout is held.
const PARTS: u32 = 5;
const SAMPLES_PER_PART: u32 = 50;
/// Merges come and go, so level means no more than this much higher.
const LEVEL: f64 = 1.25;

pub fn run(lab: &mut Lab) -> Result<()> {
    let server = Program::new(lab, Engine::Shardwell)?.serve()?;
    let (index, pid) = (server.client.index("bench-churn"), server.pid());
    let (file, schema) = (lab.dataset.file(), &lab.dataset.schema);
    index.send("PUT", "", &requests::create_index(schema, SHARDS).to_string())?;
    index.load(&file, Some(schema), DOCUMENTS)?;
    let (docs, searches, mut writes) = (index.count()?, search_bodies(lab), Vec::new());
    for_each_bulk(&file, Some(schema), DOCUMENTS, BULK_BYTES, |body| {
        writes.push(body);
        Ok(())
    })?;

    let (started, length) = (Instant::now(), Duration::from_secs(lab.options.churn_seconds));
    let repeat =
        |pause: Duration, step: &(dyn Fn(usize) -> Result<()> + Sync)| paced(started, length, pause, step);
    let (counts, samples) = std::thread::scope(|scope| {
        let clients = [
            scope.spawn(|| repeat(Duration::ZERO, &|n| search(&index, &searches, n))),
            scope.spawn(|| repeat(Duration::ZERO, &|n| index.bulk(&writes[n % writes.len()]))),
            scope.spawn(|| {
                let path = |n| format!("/_reshard?shards={}", SHARDS as usize + (n + 1) % 2);
                repeat(length / PARTS, &|n| index.send("POST", &path(n), "").map(drop))
            }),
        ];
        let samples = sample(pid, length / PARTS / SAMPLES_PER_PART);
        (clients.map(joined), samples)
    });
    let [searched, written, reindexed] = counts;
    let summary = format!("{} searches, {} bulk writes and {} reindexes", searched?, written?, reindexed?);
    index.send("POST", "/_refresh", "")?;
    ensure!(index.count()? == docs, "the index no longer has {docs} documents");
    index.remove()?;

    lab.report.note(format!("{summary} in {} s, with no error", length.as_secs()));
    let rows = vec![
        level("anonymous memory", "MB", samples.iter().map(|sample| sample.0)),
        level("open files", "", samples.iter().map(|sample| sample.1)),
    ];
    lab.report.table("Churn", rows);
    Ok(())
}

/// Runs numbered steps until the time is up, no more often than `interval`. Gives how many ran.
fn paced(
    started: Instant,
    length: Duration,
    interval: Duration,
    step: &(dyn Fn(usize) -> Result<()> + Sync),
) -> Result<usize> {
    let (mut steps, mut due) = (0, Duration::ZERO);
    while due.max(started.elapsed()) < length {
        std::thread::sleep(due.saturating_sub(started.elapsed()));
        step(steps)?;
        (steps, due) = (steps + 1, due + interval);
    }
    Ok(steps)
}

/// Anonymous memory and open files through the whole run; empty without /proc.
fn sample(pid: u32, interval: Duration) -> Vec<(f64, f64)> {
    let take = |_| {
        std::thread::sleep(interval);
        Some((Memory::of(pid)?.anonymous, open_files(pid)? as f64))
    };
    (0..PARTS * SAMPLES_PER_PART).map_while(take).collect()
}

/// The mean of the last part over that of the second.
fn level(measure: &str, unit: &'static str, samples: impl Iterator<Item = f64>) -> Row {
    let samples: Vec<f64> = samples.collect();
    let mean = |part: u32| {
        let part = samples.chunks_exact(SAMPLES_PER_PART as usize).nth(part as usize)?;
        Some(part.iter().sum::<f64>() / part.len() as f64)
    };
    let means =
        [("early", 1), ("late", PARTS - 1)].into_iter().filter_map(|(name, n)| Some((name, mean(n)?)));
    Row::new(measure, unit, means).ratio("late", "early").target(Target::AtMost(LEVEL))
}
