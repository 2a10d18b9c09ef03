//! Analytics on flat events, beside DuckDB and OpenSearch: requests, fetching, loading and size.

use anyhow::{Result, bail};
use shardwell_bench_worker::adapter::directory_size;

use super::OURS;
use super::queries::chosen;
use crate::data::{Collection, events};
use crate::duckdb::DuckDb;
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::opensearch;
use crate::process::Server;
use crate::program::Program;
use crate::report::{Row, Target};
use crate::searches::Respondent;

/// The most that DuckDB's file takes for all the events. Its size varies from load to load.
const SIZE_LIMIT: (&str, f64) = ("limit", 36.0);

/// One engine's copy of the events.
struct Loaded {
    seconds: f64,
    bytes: u64,
    respondent: Respondent,
    /// A server that was started for it, and ends with it.
    server: Option<Server>,
}

pub fn run(lab: &mut Lab, engines: &[Engine]) -> Result<()> {
    let events = events::collection(&lab.options)?;
    lab.report.note(events.description()?);
    let requests = chosen(lab, events::requests())?;
    let loaded = load_all(lab, engines, &events)?;
    let storage = storage_rows(&loaded);
    let (mut respondents, _servers): (Vec<_>, Vec<_>) =
        loaded.into_iter().map(|(_, each)| (each.respondent, each.server)).unzip();

    // The baseline comes last, and is there for the fetches alone.
    let peers = engines.iter().take_while(|&&engine| engine != Engine::Baseline).count();
    let times = lab.ask(&mut respondents[..peers], &requests)?.times;
    lab.report.table("Events", request_rows(times));

    let pages = events::pages(&events, lab.options.data.seed)?;
    let fetches = lab.ask(&mut respondents, &pages)?.times.into_iter();
    let fetches = fetches.map(|row| row.ratio(OURS, Engine::Baseline.name()).target(Target::AtMost(2.0)));
    lab.report.table("Storing and fetching events", storage.into_iter().chain(fetches).collect());
    Ok(())
}

/// Loads in turns those whose times are compared, and the others once. Each keeps its best time.
fn load_all(lab: &Lab, engines: &[Engine], events: &Collection) -> Result<Vec<(Engine, Loaded)>> {
    let mut earlier = Vec::new();
    for &engine in (1..lab.options.load_rounds).flat_map(|_| engines) {
        if matches!(engine, Engine::Shardwell | Engine::DuckDb) {
            earlier.push((engine, load(lab, engine, events)?.seconds));
        }
    }
    let last = |&engine: &Engine| {
        let loaded = load(lab, engine, events)?;
        let own = earlier.iter().filter(|(known, _)| *known == engine);
        let seconds = own.map(|(_, seconds)| *seconds).fold(loaded.seconds, f64::min);
        Ok((engine, Loaded { seconds, ..loaded }))
    };
    engines.iter().map(last).collect()
}

fn load(lab: &Lab, engine: Engine, events: &Collection) -> Result<Loaded> {
    let (seconds, bytes, respondent, server) = match engine {
        Engine::Shardwell | Engine::Baseline => {
            let program = Program::new(lab, engine)?;
            let index = program.load(events, Layout::Merged(1))?;
            let (bytes, server) = (directory_size(&index.dir)?, program.serve()?);
            (
                index.load_seconds,
                bytes,
                Respondent::new(engine, server.client.index(&index.name)),
                Some(server),
            )
        }
        Engine::DuckDb => {
            let mut database = DuckDb::create(&lab.options.work.join("duckdb"))?;
            (database.load(events)?, database.size()?, Respondent::new(engine, database), None)
        }
        Engine::OpenSearch => {
            let (index, seconds) = opensearch::load_merged(lab.shared_opensearch()?, events)?;
            (seconds, opensearch::size(&index)?, Respondent::new(engine, index), None)
        }
        Engine::Tantivy | Engine::Lucene => bail!("events are not measured for {}", engine.name()),
    };
    Ok(Loaded { seconds, bytes, respondent, server })
}

fn storage_rows(loaded: &[(Engine, Loaded)]) -> [Row; 2] {
    let time = Row::of_engines("load", "s", loaded, |each| Some(each.seconds));
    let sizes = loaded.iter().map(|(engine, each)| (engine.name(), each.bytes as f64 / 1e6));
    let size = Row::new("size, merged", "MB", sizes.chain([SIZE_LIMIT]));
    [
        time.ratio(OURS, Engine::DuckDb.name()).target(Target::AtMost(1.3)),
        size.ratio(OURS, SIZE_LIMIT.0).target(Target::AtMost(1.0)),
    ]
}

fn request_rows(times: Vec<Row>) -> Vec<Row> {
    let beside =
        |peer: Engine| -> Vec<Row> { times.iter().map(|row| row.clone().ratio(OURS, peer.name())).collect() };
    let mut rows = beside(Engine::DuckDb);
    rows.extend([
        Row::geometric_mean("geometric mean", &rows).target(Target::AtMost(0.4)),
        Row::greatest("the worst beside DuckDB", &rows).target(Target::AtMost(1.0)),
        Row::greatest("the worst beside OpenSearch", &beside(Engine::OpenSearch)).target(Target::AtMost(1.0)),
    ]);
    rows
}
