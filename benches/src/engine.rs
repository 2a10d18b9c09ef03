//! The engines that are compared.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Engine {
    Shardwell,
    Tantivy,
    Lucene,
    #[value(name = "opensearch")]
    OpenSearch,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Shardwell => "shardwell",
            Engine::Tantivy => "tantivy",
            Engine::Lucene => "Lucene",
            Engine::OpenSearch => "OpenSearch",
        }
    }
}
