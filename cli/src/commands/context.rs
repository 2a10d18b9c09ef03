//! What every command is given: the data directory, the output form, and indexes by name.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, Result};
use serde::Serialize;
use shardwell::{Index, Snapshot, WriterOptions};

use crate::output::{self, closest, hinted, shell_word, usage};
use crate::remote::{self, RemoteIndex};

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

    #[command(flatten)]
    cluster: remote::Options,

    /// Print one JSON value, in Elasticsearch's shape where there is one
    #[arg(long, global = true)]
    pub json: bool,
}

impl Context {
    pub fn data(&self) -> &Path {
        self.data.as_deref().unwrap_or(Path::new("shardwell-data"))
    }

    /// The index on the cluster, under `--url`.
    pub fn remote(&self, name: &str) -> Result<Option<RemoteIndex>> {
        self.remotes(&[name])
    }

    /// As [`Self::remote`], for several indexes that are searched as one.
    pub fn remotes(&self, names: &[&str]) -> Result<Option<RemoteIndex>> {
        if names.iter().any(|name| remote::is_url(name)) {
            return Err(not_a_name());
        }
        self.url.as_ref().map(|nodes| RemoteIndex::on(nodes, names, &self.cluster)).transpose()
    }

    /// The index that a URL ends with.
    pub fn connect(&self, url: &str) -> Result<RemoteIndex> {
        RemoteIndex::at(url, &self.cluster)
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

    /// Where the index of this name is, or would be. Refuses a name that no index may have.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        if remote::is_url(name) {
            return Err(not_a_name());
        }
        shardwell::check_index_name(name)?;
        Ok(self.data().join(name))
    }

    /// Opens an index, or says which one the user may have meant.
    pub fn open(&self, name: &str) -> Result<Index> {
        Ok(Index::open(self.existing(name)?)?)
    }

    /// The directory of an index that exists, though it may be too damaged to open.
    pub fn existing(&self, name: &str) -> Result<PathBuf> {
        match self.path(name) {
            Ok(path) if Index::exists(&path) => Ok(path),
            Err(error) if remote::is_url(name) => Err(error),
            _ => Err(self.missing(name)?),
        }
    }

    fn missing(&self, name: &str) -> Result<anyhow::Error> {
        let names = self.names()?;
        let hint = match closest(name, names.iter().map(String::as_str)) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None if Path::new(name).is_file() => format!(
                "that is a file. To search it, run: shardwell search --file {0} QUERY\nTo load it, run: {1} {0}",
                shell_word(name),
                self.command("index", "NAME"),
            ),
            None if names.is_empty() => {
                format!(
                    "to make an index, run: {} FILE; --data chooses another directory",
                    self.command("index", "NAME")
                )
            }
            None => format!("to see the indexes, run: {} list", self.program()),
        };
        Ok(hinted(format!("there is no index {name:?} in {}", self.data().display()), hint))
    }

    /// The latest commit of an index.
    pub fn snapshot(&self, name: &str) -> Result<Snapshot> {
        let snapshot = self.open(name)?.snapshot()?;
        if snapshot.has_unreplayed_log() {
            output::warn(format_args!(
                "{name} has writes from before a crash that are not shown; \
                 any command run with permission to write to it brings them back"
            ));
        }
        Ok(snapshot)
    }

    /// The names of the indexes in the data directory, in order.
    pub fn names(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(self.data()).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => entries.with_context(|| format!("cannot read {}", self.data().display()))?,
        };
        let mut names: Vec<_> = entries
            .into_iter()
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| self.path(name).is_ok_and(Index::exists))
            .collect();
        names.sort();
        Ok(names)
    }

    /// `shardwell COMMAND INDEX` as the user would type it for this data directory, for hints.
    pub fn command(&self, command: &str, index: &str) -> String {
        format!("{} {command} {}", self.program(), shell_word(index))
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

/// The URL is not shown, since it may hold a password.
fn not_a_name() -> anyhow::Error {
    usage("INDEX is a name, and not a URL", "for an index on a cluster, write: --url https://HOST:9200 INDEX")
}

/// Writer options that tell a second writer which command holds the lock.
pub fn writer_options(command: &str) -> WriterOptions {
    WriterOptions::default().holder(format!("shardwell {command}"))
}

/// `--threads` and `--memory`, for the commands that build segments.
#[derive(clap::Args)]
pub struct Resources {
    /// Threads that build segments [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// The memory budget, such as 512MB or 2GB [default: 256MiB, and 32MiB for a server]
    #[arg(long, value_name = "SIZE")]
    memory: Option<bytesize::ByteSize>,
}

impl Resources {
    pub fn or_memory(self, default: bytesize::ByteSize) -> Self {
        Self { memory: self.memory.or(Some(default)), ..self }
    }

    pub fn refuse_on_cluster(&self) -> Result<()> {
        output::refuse_flags(
            "for writing to a cluster",
            &[("--threads", self.threads.is_some()), ("--memory", self.memory.is_some())],
        )
    }

    pub fn writer_options(&self, command: &str) -> WriterOptions {
        let mut options = writer_options(command);
        if let Some(threads) = self.threads {
            options = options.threads(threads.into());
        }
        if let Some(memory) = self.memory {
            options = options.memory(memory.as_u64().try_into().unwrap_or(usize::MAX));
        }
        options
    }
}
