//! The command line.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, ValueEnum};

use crate::engine::Engine;
use crate::suite::Suite;

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

/// Compares shardwell with tantivy, Lucene, OpenSearch and DuckDB on the same work.
#[derive(Parser)]
pub struct Options {
    /// The suites to run [default: all but soak and churn]. Each replaces its earlier results on these documents
    #[arg(long, value_delimiter = ',', value_name = "SUITES")]
    only: Vec<Suite>,
    /// Run every suite, soak and churn too
    #[arg(long, conflicts_with = "only")]
    all: bool,
    /// Measure nothing: build the programs and the data that the suites need
    #[arg(long, conflicts_with = "publish")]
    pub prepare: bool,
    /// Measure nothing: write the table and the chart from the results of earlier runs
    #[arg(long, conflicts_with = "prepare")]
    pub report: bool,
    /// Also put the short form of the results into docs/benchmarks.md and the chart into docs/benchmarks.svg
    #[arg(long)]
    pub publish: bool,
    /// The engines to compare with; `--peers shardwell` measures it alone
    #[arg(long, value_delimiter = ',', default_value = "tantivy,lucene,opensearch,duckdb,baseline")]
    pub peers: Vec<Engine>,
    /// Time only the query classes whose name contains one of these, such as `phrase,top 100`
    #[arg(long, value_delimiter = ',', value_name = "TEXTS")]
    pub classes: Vec<String>,
    /// Passes over the queries; each query keeps its best time
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = positive())]
    pub rounds: usize,
    /// Loads and reindexes by each engine; each keeps its fastest
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = positive())]
    pub load_rounds: usize,
    /// The length of the churn suite
    #[arg(long, alias = "soak-seconds", default_value_t = 300, value_name = "N", value_parser = clap::value_parser!(u64).range(10..=86_400))]
    pub churn_seconds: u64,
    /// The documents that the soak suite writes
    #[arg(long, default_value_t = 10_000_000, value_name = "N", value_parser = positive())]
    pub soak_docs: usize,
    /// Where the corpus, the indexes and the results are kept between runs
    #[arg(long, env = "SHARDWELL_BENCH_WORK", default_value = "target/compare", value_name = "DIR")]
    pub work: PathBuf,
    /// A build of shardwell-bench-worker to measure [default: built with cargo]
    #[arg(long, value_name = "FILE")]
    pub own_worker: Option<PathBuf>,
    /// The `shardwell` command to measure [default: built with cargo]
    #[arg(long, value_name = "FILE")]
    pub shardwell: Option<PathBuf>,
    /// An earlier build of the `shardwell` command, for the cold and events suites
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// An OpenSearch 3.5 installation or its conda prefix: also the source of Lucene and a JDK
    #[arg(long, env = "OPENSEARCH_HOME", value_name = "DIR")]
    pub opensearch_home: Option<PathBuf>,
    #[command(flatten)]
    pub data: DataOptions,
    #[arg(long, hide = true)]
    pub opensearch_worker: bool,
}

impl Options {
    /// The chosen suites, in their fixed order.
    pub fn suites(&self) -> Vec<Suite> {
        let is_chosen = |suite: &Suite| match self.only.as_slice() {
            [] => self.all || !matches!(suite, Suite::Soak | Suite::Churn),
            only => only.contains(suite),
        };
        Suite::value_variants().iter().copied().filter(is_chosen).collect()
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Documents and queries")]
pub struct DataOptions {
    /// An NDJSON file [default: the standard corpus, built on first use]
    #[arg(long, env = "SHARDWELL_BENCH_CORPUS", value_name = "FILE")]
    pub corpus: Option<PathBuf>,
    /// Use only the first N documents, and N flights from all over the year
    #[arg(long, value_name = "N", value_parser = positive())]
    pub limit: Option<usize>,
    /// The long suite joins the text of every N documents into one
    #[arg(long, default_value_t = 40, value_name = "N", value_parser = positive())]
    pub join: usize,
    /// The seed with which queries are drawn from the documents
    #[arg(long, default_value_t = 1, value_name = "N")]
    pub seed: u64,
    /// Your own queries: lines of {"class": "term|and|or|or_long|phrase", "terms": [lowercase words]}
    #[arg(long, value_name = "FILE")]
    pub queries: Option<PathBuf>,
    /// The field with the id; documents without it are numbered
    #[arg(long, default_value = "id", value_name = "FIELD")]
    pub id_field: String,
    /// Top-level fields to index as text; queries search the first
    #[arg(long, value_delimiter = ',', default_value = "body,title", value_name = "FIELDS")]
    pub text_fields: Vec<String>,
    /// Top-level fields to filter and aggregate on
    #[arg(long, value_delimiter = ',', default_value = "source,section", value_name = "FIELDS")]
    pub keyword_fields: Vec<String>,
    /// Top-level integer fields to filter and sort on
    #[arg(long, value_delimiter = ',', default_value = "length", value_name = "FIELDS")]
    pub integer_fields: Vec<String>,
}
