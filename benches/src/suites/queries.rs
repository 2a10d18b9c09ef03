//! Searches on one merged segment and one thread, beside the peers.

use anyhow::{Result, ensure};
use shardwell_bench_worker::protocol::{Filter, PAGE, Query, SearchMode, Task};

use super::{OURS, TextTargets};
use crate::data::{Class, Group};
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::race::{Contender, race};
use crate::report::{Row, Target};

/// A dictionary lookup and no more, so it says nothing of how postings are searched.
const TERM_COUNT: &str = "term, count";
/// A term query takes microseconds, so one interruption would be most of its time.
const TERM_REPEATS: usize = 5;
const GET: &str = "get by id";
const FETCH: &str = "fetch a page";

#[derive(Clone, Copy)]
pub enum Collect {
    Top(usize),
    Count,
}

pub const EVERY_COLLECTOR: [Collect; 3] = [Collect::Top(PAGE), Collect::Top(100), Collect::Count];

/// A group for each class of query and each way to collect it.
pub fn class_groups(lab: &Lab, collectors: &[Collect]) -> Result<Vec<Group<Task>>> {
    let mut groups = Vec::new();
    for (class, queries) in &lab.workload.classes {
        for collector in collectors {
            let (name, queries) = (class.name(), queries.iter().cloned());
            let group = match *collector {
                Collect::Count => {
                    Group::new(format!("{name}, count"), queries.map(|query| Task::Count { query }))
                }
                Collect::Top(size) => Group::new(
                    format!("{name}, top {size}"),
                    queries.map(|query| Task::Top { query, from: 0, size }),
                ),
            };
            groups.push(group.repeated(if *class == Class::Term { TERM_REPEATS } else { 1 }));
        }
    }
    chosen(lab, groups)
}

/// The groups that `--classes` asks for.
pub fn chosen<T>(lab: &Lab, mut groups: Vec<Group<T>>) -> Result<Vec<Group<T>>> {
    let wanted = &lab.options.classes;
    let is_wanted = |name: String| wanted.iter().any(|text| name.contains(&text.to_lowercase()));
    groups.retain(|group| wanted.is_empty() || is_wanted(group.name.to_lowercase()));
    ensure!(!groups.is_empty(), "none of its classes matches --classes");
    Ok(groups)
}

/// Adds the geometric mean of the classes' ratios, which carries the target.
pub fn with_mean(mut rows: Vec<Row>, target: Target) -> Vec<Row> {
    let counted = rows.iter().filter(|row| row.measure != TERM_COUNT);
    rows.push(Row::geometric_mean("geometric mean", counted).target(target));
    rows
}

fn contenders(lab: &Lab, engines: &[Engine]) -> Result<Vec<Contender>> {
    let contender = |&engine: &Engine| {
        let worker = lab.open(lab.subject(engine, Layout::Merged(1)), SearchMode::default())?;
        Ok(Contender::new(engine.name(), worker))
    };
    engines.iter().map(contender).collect()
}

pub fn classes(lab: &mut Lab, engines: &[Engine], title: &str, targets: &TextTargets) -> Result<()> {
    let groups = class_groups(lab, &EVERY_COLLECTOR)?;
    let rows = race(lab, &mut contenders(lab, engines)?, &groups)?;
    let judge = |row: Row| if row.measure == TERM_COUNT { row } else { row.target(targets.each_class) };
    let rows: Vec<Row> = rows.into_iter().map(Row::speed_up).map(judge).collect();
    let counted = rows.iter().filter(|row| row.measure != TERM_COUNT);
    let (counts, top): (Vec<_>, Vec<_>) = counted.partition(|row| row.measure.ends_with(", count"));
    let parts =
        [Row::geometric_mean("mean of the top-k", top), Row::geometric_mean("mean of the counts", counts)];
    lab.report.table(title, with_mean(rows, targets.mean).into_iter().chain(parts).collect());
    Ok(())
}

pub fn features(lab: &mut Lab, engines: &[Engine]) -> Result<()> {
    let groups = chosen(lab, feature_groups(lab))?;
    let rows = race(lab, &mut contenders(lab, engines)?, &groups)?;
    let judge = |row: Row| {
        let least = if [GET, FETCH].contains(&row.measure.as_str()) { 1.5 } else { 1.0 };
        row.ratio(Engine::Tantivy.name(), OURS).target(Target::AtLeast(least))
    };
    lab.report.table("Filters, sorting, aggregation and fetching", rows.into_iter().map(judge).collect());
    Ok(())
}

fn feature_groups(lab: &Lab) -> Vec<Group<Task>> {
    let (workload, schema) = (&lab.workload, &lab.dataset.schema);
    let mixed = workload.mixed();
    let filtered = |name: &str, filters: &[Filter]| {
        let tasks = mixed.iter().zip(filters).map(|(query, filter)| Task::Top {
            query: Query { filter: Some(filter.clone()), ..query.clone() },
            from: 0,
            size: PAGE,
        });
        Group::new(name, tasks)
    };
    let mut groups = vec![
        filtered("top 10, keyword filter", &workload.keyword_filters),
        filtered("top 10, range filter", &workload.range_filters),
    ];
    for (scope, queries) in [("hits", mixed.as_slice()), ("all", &[Query::default()])] {
        for field in &schema.integers {
            let tasks = queries.iter().map(|query| Task::Sort { query: query.clone(), field: field.clone() });
            groups.push(Group::new(format!("sort {scope} by {field}"), tasks));
        }
        for field in &schema.keywords {
            let tasks =
                queries.iter().map(|query| Task::Facet { query: query.clone(), field: field.clone() });
            groups.push(Group::new(format!("aggregate {scope} by {field}"), tasks));
        }
    }
    groups.push(Group::new(GET, workload.ids.iter().map(|id| Task::Get { id: id.clone() })));
    let pages = workload.rare_terms.iter().map(|query| Task::Page { query: query.clone() });
    groups.push(Group::new(FETCH, pages));
    groups
}
