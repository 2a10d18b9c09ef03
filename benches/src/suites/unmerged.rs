//! An index as a load leaves it on several shards, against the same documents in one segment.

use anyhow::Result;
use serde_json::Value;
use shardwell_bench_worker::protocol::SearchMode;

use super::SHARDS;
use super::layouts::{contender, slowdown};
use super::queries::{EVERY_COLLECTOR, class_groups, with_mean};
use crate::data::events;
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::program::Program;
use crate::report::{Row, Target};
use crate::searches::Respondent;

pub const MERGED: (&str, Layout) = ("merged", Layout::Merged(1));
pub const AS_LOADED: (&str, Layout) = ("as loaded", Layout::Loaded(SHARDS));
const MEAN: Target = Target::AtMost(1.2);

pub fn run(lab: &mut Lab) -> Result<()> {
    let rows = on_text(lab)?;
    lab.report.table(&format!("Text as loaded on {SHARDS} shards"), with_mean(rows, MEAN));
    let rows = on_events(lab)?;
    lab.report.table(&format!("Events as loaded on {SHARDS} shards"), with_mean(rows, MEAN));
    Ok(())
}

fn on_text(lab: &mut Lab) -> Result<Vec<Row>> {
    let groups = class_groups(lab, &EVERY_COLLECTOR)?;
    let open = |(name, layout)| contender(lab, name, layout, SearchMode::default());
    let pair = [open(MERGED)?, open(AS_LOADED)?];
    slowdown(lab, pair, &groups)
}

fn on_events(lab: &mut Lab) -> Result<Vec<Row>> {
    let (events, program) = (events::collection(&lab.options)?, Program::new(lab, Engine::Shardwell)?);
    let (merged, loaded) = (program.load(&events, MERGED.1)?, program.load(&events, AS_LOADED.1)?);
    let server = program.serve()?;
    let mut pair = [(MERGED.0, &merged), (AS_LOADED.0, &loaded)].map(|(name, index)| {
        Respondent::new(Engine::Shardwell, server.client.index(&index.name)).named(name)
    });
    let times = lab.ask(&mut pair, &events::requests())?.times;
    let stats: Value = server.client.index(&loaded.name).json("GET", "/_stats/segments", "")?;
    let segments = &stats["_all"]["primaries"]["segments"]["count"];
    lab.report.note(format!("{}, loaded into {segments} segments", events.description()?));
    Ok(times.into_iter().map(|row| row.ratio(AS_LOADED.0, MERGED.0)).collect())
}
