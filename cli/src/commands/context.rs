//! What every command is given: where its indexes are, and the form of its output.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use shardwell_remote::{Cluster, Connection, Credentials, RemoteIndex};

use crate::backend::{Backend, Directory, Local, OnCluster};
use crate::output::{self, shell_word, usage};
use crate::watcher::Watcher;

/// The options that hold for every command.
#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Context {
    /// The directory that holds the indexes [default: ./shardwell-data]
    #[arg(long, global = true, env = "SHARDWELL_DATA", value_name = "DIR", hide_env_values = true)]
    data: Option<PathBuf>,

    /// Run on an OpenSearch or Elasticsearch cluster, in place of a data directory; a,b gives failover
    #[arg(long, global = true, value_name = "URL")]
    url: Option<String>,

    /// Trust the certificates in this PEM file for a cluster, in place of the public ones
    #[arg(long, global = true, env = "SHARDWELL_CA_CERT", value_name = "FILE", hide_env_values = true)]
    #[arg(hide_short_help = true)]
    ca_cert: Option<PathBuf>,

    /// How long to repeat a request that a cluster cannot take yet
    #[arg(long, global = true, value_name = "TIME", default_value = "2m", hide_short_help = true)]
    retry_for: humantime::Duration,

    /// Print one JSON value, in Elasticsearch's shape where there is one
    #[arg(long, global = true)]
    pub json: bool,
}

impl Context {
    pub fn data(&self) -> &Path {
        self.data.as_deref().unwrap_or(Path::new("shardwell-data"))
    }

    /// The data directory, for the commands that do not run on a cluster.
    pub fn directory(&self) -> Directory {
        Directory::new(self.data(), self.program())
    }

    /// The indexes that INDEX stands for: on the cluster under `--url`, or else in the data directory.
    pub fn backend(&self, expression: &str) -> Result<Box<dyn Backend>> {
        let expression = Directory::tidy(expression)?;
        Ok(match &self.url {
            Some(nodes) => Box::new(OnCluster(Cluster::new(nodes, &self.connection()?)?.index(&expression)?)),
            None => Box::new(Local::new(self.directory(), expression)),
        })
    }

    /// The index that a URL ends with.
    pub fn connect(&self, url: &str) -> Result<RemoteIndex> {
        Ok(RemoteIndex::at(url, &self.connection()?)?)
    }

    fn connection(&self) -> Result<Connection> {
        Ok(Connection::default()
            .credentials(Credentials::from_env()?)
            .ca_cert(self.ca_cert.clone())
            .retry_for(self.retry_for.into())
            .observer(Arc::new(Watcher::default())))
    }

    /// Refuses `--url` beside `--data`, or for a command that only works on a data directory.
    pub fn check_url(&self, command: &str) -> Result<()> {
        const ON_CLUSTERS: [&str; 10] =
            ["create", "index", "get", "update", "delete", "search", "count", "export", "stats", "mapping"];
        match self.url {
            Some(_) if self.has_data_flag() => {
                Err(usage("--url and --data name two places", "leave out one of them"))
            }
            Some(_) if command == "reindex" => Err(usage(
                "reindex does not take --url",
                "give the URL of an index as INDEX or TARGET: shardwell reindex books --to https://HOST:9200/books",
            )),
            Some(_) if !ON_CLUSTERS.contains(&command) => Err(usage(
                format!("{command} does not run on a cluster"),
                format!("--url works with {}", ON_CLUSTERS.join(", ")),
            )),
            _ => Ok(()),
        }
    }

    pub fn has_url(&self) -> bool {
        self.url.is_some()
    }

    fn has_data_flag(&self) -> bool {
        self.data
            .as_ref()
            .is_some_and(|data| std::env::var_os("SHARDWELL_DATA").is_none_or(|set| set != *data))
    }

    /// `shardwell COMMAND INDEX` as the user would type it for this data directory, for hints.
    pub fn command(&self, command: &str, index: &str) -> String {
        self.directory().command(command, index)
    }

    fn program(&self) -> String {
        match &self.url {
            Some(nodes) => format!("shardwell --url {}", shell_word(nodes)),
            None if self.has_data_flag() => {
                format!("shardwell --data {}", shell_word(&self.data().to_string_lossy()))
            }
            None => "shardwell".to_owned(),
        }
    }

    /// Prints a result: `json` under `--json`, else the text, which must be safe to show.
    pub fn print(&self, json: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if self.json { output::print_json(json) } else { output::print(text()) }
    }
}
