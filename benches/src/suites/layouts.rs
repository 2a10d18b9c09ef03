//! shardwell against itself: what shards and deletions cost, and what a second thread gains.

use anyhow::Result;
use shardwell_bench_worker::protocol::{PAGE, SearchMode, Task};

use super::SHARDS;
use super::queries::{Collect, EVERY_COLLECTOR, class_groups, with_mean};
use crate::data::Group;
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::race::{Contender, race};
use crate::report::{Row, Target};

/// This many of the slowest queries count as heavy.
const HEAVY_QUERIES: usize = 25;

pub fn contender(lab: &Lab, name: &str, layout: Layout, mode: SearchMode) -> Result<Contender> {
    Ok(Contender::new(name, lab.open(lab.subject(Engine::Shardwell, layout), mode)?))
}

/// Races two contenders, and gives the second's time over the first's.
pub fn slowdown(lab: &mut Lab, mut pair: [Contender; 2], groups: &[Group<Task>]) -> Result<Vec<Row>> {
    let rows = race(lab, &mut pair, groups)?;
    Ok(rows.into_iter().map(|row| row.ratio(&pair[1].name, &pair[0].name)).collect())
}

/// One shard, and the same documents in several.
pub fn shard_pair(lab: &Lab, shards: u32) -> Result<[Contender; 2]> {
    let one = contender(lab, "1 shard", Layout::Merged(1), SearchMode::default())?;
    Ok([one, contender(lab, &format!("{shards} shards"), Layout::Merged(shards), SearchMode::default())?])
}

pub fn shards(lab: &mut Lab) -> Result<()> {
    let groups = class_groups(lab, &[Collect::Top(PAGE)])?;
    let rows = slowdown(lab, shard_pair(lab, SHARDS)?, &groups)?;
    lab.report.table("Shards", with_mean(rows, Target::AtMost(1.25)));
    Ok(())
}

pub fn deletions(lab: &mut Lab) -> Result<()> {
    // A term's number of deleted documents is remembered, so a second run at once would not count them.
    let groups: Vec<_> =
        class_groups(lab, &EVERY_COLLECTOR)?.into_iter().map(|group| group.repeated(1)).collect();
    let whole = contender(lab, "none deleted", Layout::Merged(1), SearchMode::default())?;
    let holed = contender(lab, "10% deleted", Layout::TenthDeleted, SearchMode::default())?.deleting();
    let rows = slowdown(lab, [whole, holed], &groups)?;
    lab.report.table("Deletions", with_mean(rows, Target::AtMost(1.3)));
    Ok(())
}

pub fn threads(lab: &mut Lab) -> Result<()> {
    let on_threads = |lab: &Lab, name, threads| {
        contender(lab, name, Layout::Merged(1), SearchMode { threads, ..SearchMode::default() })
    };
    // They are timed again once chosen, so that a chance delay does not count as a gain.
    let heavy = heaviest(lab, on_threads(lab, "1 thread", 1)?)?;
    let groups = [Group::new(format!("the {} slowest queries", heavy.len()), heavy).repeated(3)];
    let rows = slowdown(lab, [on_threads(lab, "2 threads", 2)?, on_threads(lab, "1 thread", 1)?], &groups)?;
    lab.report.table("Threads", rows.into_iter().map(|row| row.target(Target::AtLeast(1.6))).collect());
    Ok(())
}

fn heaviest(lab: &mut Lab, contender: Contender) -> Result<Vec<Task>> {
    let (groups, mut alone) = (class_groups(lab, &EVERY_COLLECTOR)?, [contender]);
    race(lab, &mut alone, &groups)?;
    let mut timed: Vec<_> = groups.into_iter().flat_map(|group| group.tasks).zip(&alone[0].timings).collect();
    timed.sort_by(|a, b| b.1.micros.total_cmp(&a.1.micros));
    Ok(timed.into_iter().take(HEAVY_QUERIES).map(|(task, _)| task).collect())
}
