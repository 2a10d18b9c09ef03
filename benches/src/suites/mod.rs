//! The measurements, each with its targets.

mod layouts;
mod load;
mod paging;
mod queries;
mod server;
mod soak;

use anyhow::Result;
use clap::ValueEnum;

use crate::data::{Dataset, Workload};
use crate::engine::Engine;
use crate::lab::Lab;
use crate::options::DataOptions;

/// The shard count of the sharded layout, and the one that a reindex starts from.
pub const SHARDS: u32 = 4;
const OURS: &str = "shardwell";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Suite {
    /// Loading time, memory and size
    Load,
    /// Term, AND, OR, long OR and phrase, as top 10, top 100 and count
    Queries,
    /// Deep pages, cursors, global statistics and export
    Paging,
    /// From 4 shards to 5
    Reindex,
    /// `shardwell serve` beside OpenSearch
    Server,
    /// Filters, sorting, aggregation, get and fetch
    Features,
    /// 4 shards against 1
    Shards,
    /// Heavy queries on 2 threads against 1
    Threads,
    /// A tenth of the documents deleted against none
    Deletions,
    /// The query classes again, drawn with the next seed
    Reseeded,
    /// Loading and the query classes again, on long documents
    Long,
    /// Ten times the documents
    Scale,
    /// Writes, searches and reindexes on one server, for five minutes
    Soak,
}

impl Suite {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The peers that take part through workers. The server suite starts an OpenSearch of its own.
    pub fn peers(self) -> &'static [Engine] {
        match self {
            Suite::Load | Suite::Queries => &[Engine::Tantivy, Engine::Lucene, Engine::OpenSearch],
            Suite::Features => &[Engine::Tantivy],
            Suite::Reseeded | Suite::Long => &[Engine::Tantivy, Engine::Lucene],
            Suite::Reindex | Suite::Paging => &[Engine::OpenSearch],
            Suite::Server
            | Suite::Shards
            | Suite::Threads
            | Suite::Deletions
            | Suite::Scale
            | Suite::Soak => &[],
        }
    }

    /// Does ahead of time the work that is not measured and that later runs reuse.
    pub fn prepare(self, lab: &mut Lab) -> Result<()> {
        let libraries = self.peers().iter().copied().filter(|&peer| peer != Engine::OpenSearch);
        lab.engines(&libraries.collect::<Vec<_>>());
        match self {
            Suite::Server | Suite::Soak => server::program(lab).map(drop),
            Suite::Long => lab.dataset.joined(lab.options.data.join).map(drop),
            Suite::Scale => lab.dataset.repeated(load::SCALE).map(drop),
            _ => Ok(()),
        }
    }

    pub fn run(self, lab: &mut Lab) -> Result<()> {
        let engines = lab.engines(self.peers());
        match self {
            Suite::Load => load::load(lab, &engines, "Loading"),
            Suite::Queries => queries::classes(lab, &engines, "Queries"),
            Suite::Reseeded => {
                let seed = lab.options.data.seed.wrapping_add(1);
                let data = DataOptions { seed, queries: None, ..lab.options.data.clone() };
                let title = format!("Queries drawn with seed {seed}");
                vary(lab, lab.dataset.clone(), &data, |lab| queries::classes(lab, &engines, &title))
            }
            Suite::Long => {
                let (dataset, data) = (lab.dataset.joined(lab.options.data.join)?, lab.options.data.clone());
                lab.report.note(format!("documents: {}", dataset.description()));
                vary(lab, dataset, &data, |lab| {
                    load::load(lab, &engines, "Loading long documents")?;
                    queries::classes(lab, &engines, "Queries on long documents")
                })
            }
            Suite::Features => queries::features(lab, &engines),
            Suite::Shards => layouts::shards(lab),
            Suite::Threads => layouts::threads(lab),
            Suite::Deletions => layouts::deletions(lab),
            Suite::Reindex => load::reindex(lab, &engines),
            Suite::Paging => paging::run(lab, &engines),
            Suite::Server => server::run(lab),
            Suite::Scale => load::scale(lab),
            Suite::Soak => soak::run(lab),
        }
    }
}

/// Measures on other documents or queries, and then puts the lab's own back.
fn vary(
    lab: &mut Lab,
    dataset: Dataset,
    data: &DataOptions,
    measure: impl FnOnce(&mut Lab) -> Result<()>,
) -> Result<()> {
    let workload = Workload::draw(&dataset, data)?;
    let usual =
        (std::mem::replace(&mut lab.dataset, dataset), std::mem::replace(&mut lab.workload, workload));
    let result = measure(lab);
    (lab.dataset, lab.workload) = usual;
    result
}
