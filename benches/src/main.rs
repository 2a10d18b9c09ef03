//! Compares shardwell with tantivy, Lucene, OpenSearch and DuckDB on the same work. See benches/README.md.

mod data;
mod disk;
mod duckdb;
mod engine;
mod http;
mod jvm;
mod lab;
mod opensearch;
mod options;
mod process;
mod program;
mod race;
mod report;
mod searches;
mod suite;
mod suites;
mod turns;
mod worker;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use shardwell_bench_worker::adapter;

use crate::data::Dataset;
use crate::lab::Lab;
use crate::options::Options;
use crate::report::Report;

fn main() -> Result<ExitCode> {
    let mut options = Options::parse();
    if options.opensearch_worker {
        return adapter::serve(opensearch::OpenSearch::new).map(|()| ExitCode::SUCCESS);
    }
    options.work = std::path::absolute(&options.work)?;
    let dataset = Dataset::prepare(&options.data, &options.work)?;
    let report = Report::new(&dataset, &options);
    if options.report {
        return report.write().map(|()| ExitCode::SUCCESS);
    }
    let (suites, mut lab) = (options.suites(), Lab::new(options, dataset, report)?);
    if lab.options.prepare {
        suites.into_iter().try_for_each(|suite| suite.prepare(&mut lab))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut has_failed = false;
    for (done, suite) in suites.iter().enumerate() {
        // Even an idle server wakes up now and then, and takes a core from whoever is being timed.
        if !suites[done..].iter().any(|suite| suite.peers().contains(&engine::Engine::OpenSearch)) {
            lab.opensearch = None;
        }
        let started = Instant::now();
        if let Err(error) = suite.run(&mut lab) {
            lab.report.fail(format!("The suite stopped: {error:#}"));
        }
        eprintln!("{} took {:.0} s", suite.name(), started.elapsed().as_secs_f64());
        has_failed |= lab.report.has_failures();
        lab.report.close(*suite)?;
    }
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
