//! `--url`, and `reindex` to and from a cluster.
//!
//! The ignored tests need a real OpenSearch at `SHARDWELL_TEST_CLUSTER`; `.ci/cluster` starts one for them.

mod commands;
mod connection;
mod faults;
mod mock;
mod moves;
mod proxy;
mod pulls;
mod pushes;
mod types;

use serde_json::Value;

use crate::support::{Run, Sandbox};
use proxy::{Request, forward};

pub fn node() -> String {
    std::env::var("SHARDWELL_TEST_CLUSTER")
        .expect("SHARDWELL_TEST_CLUSTER is the URL of a node: run .ci/cluster")
}

/// A name of its own on the cluster. The index is deleted afterwards.
pub struct Remote {
    pub name: String,
}

impl Remote {
    pub fn new() -> Self {
        Self { name: format!("cli-test-{:x}", fastrand::u64(..)) }
    }

    fn url(&self) -> String {
        self.url_on(&node())
    }

    fn url_on(&self, node: &str) -> String {
        format!("{node}/{}", self.name)
    }

    /// A request that does not pass through shardwell.
    fn ask(&self, method: &str, endpoint: &str, body: &str) -> Value {
        let path = format!("/{}{endpoint}", self.name);
        forward(&Request { method: method.to_owned(), path, body: body.to_owned(), ..Request::default() })
            .json()
    }

    fn docs(&self) -> Option<u64> {
        self.ask("POST", "/_refresh", "");
        self.ask("GET", "/_count", "")["count"].as_u64()
    }

    /// Runs `shardwell --url NODE COMMAND INDEX ARGS…`.
    fn run_on(&self, node: &str, args: &[&str], stdin: &str) -> Run {
        Sandbox::new().feed(&[&["--url", node, args[0], &self.name], &args[1..]].concat(), stdin)
    }

    fn run(&self, args: &[&str], stdin: &str) -> Run {
        self.run_on(&node(), args, stdin)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if std::env::var_os("SHARDWELL_TEST_CLUSTER").is_some() {
            self.ask("DELETE", "", "");
        }
    }
}

#[track_caller]
fn sorted_lines(run: Run) -> Vec<String> {
    let mut lines: Vec<_> = run.ok().stdout.lines().map(str::to_owned).collect();
    lines.sort();
    lines
}
