//! The engines that are compared.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Engine {
    Shardwell,
    Tantivy,
    Lucene,
    #[value(name = "opensearch")]
    OpenSearch,
    #[value(name = "duckdb")]
    DuckDb,
    /// The build of shardwell that --baseline names
    Baseline,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Shardwell => "shardwell",
            Engine::Tantivy => "tantivy",
            Engine::Lucene => "Lucene",
            Engine::OpenSearch => "OpenSearch",
            Engine::DuckDb => "DuckDB",
            Engine::Baseline => "baseline",
        }
    }

    pub fn is_on_jvm(self) -> bool {
        matches!(self, Engine::Lucene | Engine::OpenSearch)
    }
}
