//! One search by a new process on an index that is not in the page cache, beside an earlier build.

use std::time::Instant;

use anyhow::{Result, ensure};
use shardwell_bench_worker::protocol::Task;
use shardwell_bench_worker::requests;

use super::OURS;
use super::unmerged::{AS_LOADED, MERGED};
use crate::data::{Collection, Group, Search, events};
use crate::disk;
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::program::{Program, Written};
use crate::report::{Row, Target};
use crate::searches::{Figures, Outcome, Respondent, Searcher, rows_of};

/// Queries of each class: one for each band of frequency.
const PER_CLASS: usize = 3;

struct Cold {
    program: Program,
    index: Written,
}

impl Searcher for Cold {
    fn search(&mut self, search: &Search) -> Result<Outcome> {
        let body = self.program.body(&search.body)?;
        disk::evict(&self.index.dir)?;
        let (before, started) = (disk::bytes_read()?, Instant::now());
        let reply = self.program.run(&["search", &self.index.name, "--body", &body])?;
        let (micros, bytes_read) = (started.elapsed().as_secs_f64() * 1e6, disk::bytes_read()? - before);
        ensure!(bytes_read > 0, "a cold search read nothing: put --work on a local disk");
        Ok(Outcome { micros, rows: rows_of(&reply)?, bytes_read })
    }
}

pub fn run(lab: &mut Lab, engines: &[Engine]) -> Result<()> {
    let collections = [
        (Collection::of_text(&lab.dataset), text_searches(lab)),
        (events::collection(&lab.options)?, event_searches()),
    ];
    let (mut bytes, mut times) = (Vec::new(), Vec::new());
    for (collection, groups) in &collections {
        for (arrangement, layout) in [MERGED, AS_LOADED] {
            let figures = measure(lab, engines, collection, layout, groups)?;
            let labelled = |row: Row| {
                let measure = format!("{}, {arrangement}, {}", collection.name, row.measure);
                Row { measure, ..row }.ratio(OURS, Engine::Baseline.name())
            };
            bytes
                .extend(figures.bytes_read.into_iter().map(|row| labelled(row).target(Target::AtMost(0.33))));
            times.extend(figures.times.into_iter().map(labelled));
        }
    }
    lab.report.table("What a cold search reads", bytes);
    lab.report.table("How long a cold search takes", times);
    Ok(())
}

/// Each build searches the index that it has written itself.
fn measure(
    lab: &mut Lab,
    engines: &[Engine],
    collection: &Collection,
    layout: Layout,
    groups: &[Group<Search>],
) -> Result<Figures> {
    let respondent = |&engine: &Engine| {
        let program = Program::new(lab, engine)?;
        let index = program.load(collection, layout)?;
        Ok(Respondent::new(engine, Cold { program, index }))
    };
    let mut respondents = engines.iter().map(respondent).collect::<Result<Vec<_>>>()?;
    lab.ask(&mut respondents, groups)
}

fn text_searches(lab: &Lab) -> Vec<Group<Search>> {
    let queries = lab.workload.classes.values().flat_map(|queries| queries.iter().take(PER_CLASS));
    let bodies =
        queries.map(|query| requests::search(&lab.dataset.schema, &Task::Page { query: query.clone() }));
    vec![Group::new("top 10", bodies.map(Search::new))]
}

fn event_searches() -> Vec<Group<Search>> {
    let kinds = [("top 10", events::top_tens()), ("aggregations", events::summaries())];
    kinds.map(|(name, searches)| Group::new(name, searches.into_iter().map(|(_, search)| search))).into()
}
