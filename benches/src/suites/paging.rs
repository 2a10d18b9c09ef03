//! Deep pages, cursors, global statistics and export.

use anyhow::{Result, ensure};
use shardwell_bench_worker::protocol::{PAGE, Request, SearchMode, Task};

use super::layouts::{contender, shard_pair, slowdown};
use super::queries::{Collect, class_groups};
use super::{OURS, SHARDS};
use crate::data::Group;
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::race::race;
use crate::report::{Row, Target};

const MANY_SHARDS: u32 = 16;
/// The last page within the default result window.
const DEEP_FROM: usize = 9990;
const CURSOR_DEPTH: usize = 500_000;

pub fn run(lab: &mut Lab, engines: &[Engine]) -> Result<()> {
    let rows = deep_page(lab)?;
    lab.report.table("Deep page", rows);
    let rows = cursor(lab)?;
    lab.report.table("Cursor", rows);
    let rows = statistics(lab)?;
    lab.report.table(&format!("Global statistics on {SHARDS} shards"), rows);
    let row = export(lab, engines)?;
    lab.report.table("Export", vec![row]);
    Ok(())
}

fn deep_page(lab: &mut Lab) -> Result<Vec<Row>> {
    let tasks =
        lab.workload.mixed().into_iter().map(|query| Task::Top { query, from: DEEP_FROM, size: PAGE });
    let groups = [Group::new(format!("from={DEEP_FROM}"), tasks)];
    let rows = slowdown(lab, shard_pair(lab, MANY_SHARDS)?, &groups)?;
    Ok(rows.into_iter().map(|row| row.target(Target::AtMost(1.25))).collect())
}

fn cursor(lab: &mut Lab) -> Result<Vec<Row>> {
    let Some(field) = lab.dataset.schema.integers.first().cloned() else { return Ok(Vec::new()) };
    let depth = CURSOR_DEPTH.min(lab.dataset.docs as usize * 3 / 5);
    let names = ["first page".to_owned(), format!("{depth} hits deep")];
    let groups = [(&names[0], 0), (&names[1], depth)]
        .map(|(name, depth)| Group::new(name, [Task::Cursor { field: field.clone(), depth }]).repeated(10));
    let rows = race(lab, &mut [contender(lab, OURS, Layout::Merged(1), SearchMode::default())?], &groups)?;
    let times = rows.iter().filter_map(|row| Some((row.measure.as_str(), row.value(OURS)?)));
    let row = Row::new(&format!("a page sorted by {field}"), "µs", times).ratio(&names[1], &names[0]);
    Ok(vec![row.target(Target::AtMost(2.0))])
}

fn statistics(lab: &mut Lab) -> Result<Vec<Row>> {
    let (layout, global) = (Layout::Merged(SHARDS), SearchMode::default());
    let pair = [
        contender(lab, "per shard", layout, SearchMode { shard_statistics: true, ..global })?,
        contender(lab, "global", layout, global)?.unchecked(),
    ];
    let mut groups = class_groups(lab, &[Collect::Top(PAGE)])?;
    // The target is a few percent, so the best times must be closer to the truth than elsewhere.
    groups.iter_mut().for_each(|group| group.repeats *= 3);
    Ok(super::queries::with_mean(slowdown(lab, pair, &groups)?, Target::AtMost(1.03)))
}

fn export(lab: &Lab, engines: &[Engine]) -> Result<Row> {
    let mut times = Vec::new();
    for &engine in engines {
        let mut worker = lab.open(lab.subject(engine, Layout::Merged(1)), SearchMode::default())?;
        let reply = worker.call(&Request::Export)?;
        ensure!(reply.value == lab.dataset.docs, "{} exported {} documents", engine.name(), reply.value);
        times.push((engine.name(), reply.seconds));
    }
    let row = Row::new("every document", "s", times).ratio(Engine::OpenSearch.name(), OURS);
    Ok(row.target(Target::AtLeast(1.0)))
}
