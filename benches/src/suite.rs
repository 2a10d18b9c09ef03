//! The names of the suites, and the peers in each. What they measure is in `suites`.

use clap::ValueEnum;

use crate::engine::Engine;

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
    /// Analytics on a million events, beside DuckDB and OpenSearch
    Events,
    /// Nested, geo-distance and wildcard searches, beside OpenSearch
    Types,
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
    /// Text and events as loaded on 4 shards, against merged
    Unmerged,
    /// What a search reads when nothing is cached, beside --baseline
    Cold,
    /// The query classes again, drawn with the next seed
    Reseeded,
    /// Loading and the query classes again, on long documents
    Long,
    /// Ten times the documents
    Scale,
    /// Writes, searches and reindexes on one server, for five minutes
    Churn,
    /// Ten million documents written to a server while it is searched, beside OpenSearch
    Soak,
}

impl Suite {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The peers that take part. The server and soak suites each start an OpenSearch of their own.
    pub fn peers(self) -> &'static [Engine] {
        match self {
            Suite::Load | Suite::Queries => &[Engine::Tantivy, Engine::Lucene, Engine::OpenSearch],
            Suite::Features => &[Engine::Tantivy],
            Suite::Reseeded | Suite::Long => &[Engine::Tantivy, Engine::Lucene],
            Suite::Reindex | Suite::Paging | Suite::Types => &[Engine::OpenSearch],
            Suite::Events => &[Engine::DuckDb, Engine::OpenSearch, Engine::Baseline],
            Suite::Cold => &[Engine::Baseline],
            Suite::Server
            | Suite::Shards
            | Suite::Threads
            | Suite::Deletions
            | Suite::Unmerged
            | Suite::Scale
            | Suite::Churn
            | Suite::Soak => &[],
        }
    }
}
