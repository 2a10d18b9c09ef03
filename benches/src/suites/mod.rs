//! The measurements, each with its targets.

mod churn;
mod cold;
mod events;
mod layouts;
mod load;
mod paging;
mod queries;
mod server;
mod soak;
mod types;
mod unmerged;

use anyhow::Result;

use crate::data::{self, Dataset, Workload};
use crate::engine::Engine;
use crate::lab::Lab;
use crate::options::DataOptions;
use crate::program::Program;
use crate::report::Target;
use crate::suite::Suite;

/// The shard count of the sharded layout, and the one that a reindex starts from.
pub const SHARDS: u32 = 4;
const OURS: &str = "shardwell";

/// The targets that depend on the kind of text.
struct TextTargets {
    /// tantivy's time over shardwell's.
    load: Target,
    /// shardwell's bytes over Lucene's.
    size: Target,
    /// The fastest peer's time over shardwell's, in each class of query and in their mean.
    each_class: Target,
    mean: Target,
}

const PASSAGES: TextTargets = TextTargets {
    load: Target::AtLeast(2.0),
    size: Target::AtMost(0.78),
    each_class: Target::AtLeast(1.8),
    mean: Target::AtLeast(3.3),
};

const LONG_DOCUMENTS: TextTargets = TextTargets {
    load: Target::AtLeast(1.5),
    size: Target::AtMost(1.0),
    each_class: Target::AtLeast(1.2),
    mean: Target::AtLeast(1.5),
};

impl Suite {
    /// Does ahead of time the work that is not measured and that later runs reuse.
    pub fn prepare(self, lab: &mut Lab) -> Result<()> {
        let libraries = self.peers().iter().copied().filter(|&peer| peer != Engine::OpenSearch);
        lab.engines(&libraries.collect::<Vec<_>>());
        match self {
            Suite::Server | Suite::Churn | Suite::Soak => Program::new(lab, Engine::Shardwell).map(drop),
            Suite::Events | Suite::Types | Suite::Unmerged | Suite::Cold => {
                // One script writes the events and the planes.
                data::events::collection(&lab.options)?;
                Program::new(lab, Engine::Shardwell).map(drop)
            }
            Suite::Long => lab.dataset.joined(lab.options.data.join).map(drop),
            Suite::Scale => lab.dataset.repeated(load::SCALE).map(drop),
            _ => Ok(()),
        }
    }

    pub fn run(self, lab: &mut Lab) -> Result<()> {
        let engines = lab.engines(self.peers());
        match self {
            Suite::Load => load::load(lab, &engines, "Loading", &PASSAGES),
            Suite::Queries => queries::classes(lab, &engines, "Queries", &PASSAGES),
            Suite::Reseeded => {
                let seed = lab.options.data.seed.wrapping_add(1);
                let data = DataOptions { seed, queries: None, ..lab.options.data.clone() };
                let title = format!("Queries drawn with seed {seed}");
                vary(lab, lab.dataset.clone(), &data, |lab| {
                    queries::classes(lab, &engines, &title, &PASSAGES)
                })
            }
            Suite::Long => {
                let (dataset, data) = (lab.dataset.joined(lab.options.data.join)?, lab.options.data.clone());
                lab.report.note(format!("documents: {}", dataset.description()));
                vary(lab, dataset, &data, |lab| {
                    load::load(lab, &engines, "Loading long documents", &LONG_DOCUMENTS)?;
                    queries::classes(lab, &engines, "Queries on long documents", &LONG_DOCUMENTS)
                })
            }
            Suite::Features => queries::features(lab, &engines),
            Suite::Shards => layouts::shards(lab),
            Suite::Threads => layouts::threads(lab),
            Suite::Deletions => layouts::deletions(lab),
            Suite::Unmerged => unmerged::run(lab),
            Suite::Cold => cold::run(lab, &engines),
            Suite::Events => events::run(lab, &engines),
            Suite::Types => types::run(lab, &engines),
            Suite::Reindex => load::reindex(lab, &engines),
            Suite::Paging => paging::run(lab, &engines),
            Suite::Server => server::run(lab),
            Suite::Scale => load::scale(lab),
            Suite::Churn => churn::run(lab),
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
