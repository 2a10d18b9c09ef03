//! What the suites share: the data, the engines that can run, their indexes and the report.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use shardwell_bench_worker::protocol::{LOAD_MEMORY, LOAD_THREADS, Request, SearchMode, Setup};

use crate::data::{Dataset, Group, Search, Workload};
use crate::disk::{empty_directory, remove_directory};
use crate::duckdb;
use crate::engine::Engine;
use crate::http::Client;
use crate::jvm::{DEFAULT_HEAP, Installation, Lucene, ROOMY_HEAP};
use crate::opensearch::REINDEXED;
use crate::options::Options;
use crate::process::{Server, cargo_build};
use crate::report::Report;
use crate::searches::{self, Figures, Respondent};
use crate::worker::{Cost, Worker};

/// How an index is arranged.
#[derive(Clone, Copy)]
pub enum Layout {
    /// As a load leaves this many shards.
    Loaded(u32),
    /// This many shards, of one segment each.
    Merged(u32),
    /// One segment, with every tenth document deleted.
    TenthDeleted,
}

impl Layout {
    pub fn name(self) -> String {
        match self {
            Layout::Loaded(shards) => format!("loaded-{shards}"),
            Layout::Merged(shards) => format!("merged-{shards}"),
            Layout::TenthDeleted => "deleted".to_owned(),
        }
    }

    pub fn shards(self) -> u32 {
        match self {
            Layout::Loaded(shards) | Layout::Merged(shards) => shards,
            Layout::TenthDeleted => 1,
        }
    }

    pub fn is_merged(self) -> bool {
        !matches!(self, Layout::Loaded(_))
    }
}

/// One engine's index of one data set.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub engine: Engine,
    pub dataset: &'a Dataset,
    pub layout: Layout,
}

impl Subject<'_> {
    fn path(&self) -> PathBuf {
        self.dataset.dir.join(format!("{}-{}", self.engine.name().to_lowercase(), self.layout.name()))
    }

    /// Exists once the index is complete, and says what built it.
    fn marker(&self) -> PathBuf {
        self.path().with_extension("built")
    }

    fn docs(&self) -> u64 {
        let deleted = if matches!(self.layout, Layout::TenthDeleted) { self.dataset.docs / 10 } else { 0 };
        self.dataset.docs - deleted
    }
}

pub struct Lab {
    pub options: Options,
    pub dataset: Dataset,
    pub workload: Workload,
    pub report: Report,
    pub opensearch: Option<Server>,
    lucene: Option<Lucene>,
    tantivy: Option<PathBuf>,
    own_worker: PathBuf,
    /// Peers that could not be made ready, with the reason, so that no later suite waits for them again.
    absent: Vec<(Engine, String)>,
}

impl Lab {
    pub fn new(options: Options, dataset: Dataset, report: Report) -> Result<Self> {
        let workload = Workload::draw(&dataset, &options.data)?;
        let built = || cargo_build("..", "shardwell-bench-worker");
        let own_worker = options.own_worker.clone().map_or_else(built, Ok)?;
        let (opensearch, lucene, tantivy, absent) = Default::default();
        Ok(Lab { options, dataset, workload, report, opensearch, lucene, tantivy, own_worker, absent })
    }

    fn installation(&self) -> Result<Installation> {
        Installation::find(self.options.opensearch_home.as_deref())
    }

    /// The OpenSearch that the suites share.
    pub fn shared_opensearch(&self) -> Result<&Server> {
        self.opensearch.as_ref().context("OpenSearch is not available")
    }

    /// Another, so that no other suite's indexes count towards its memory.
    pub fn fresh_opensearch(&self) -> Result<Server> {
        let dir = self.options.work.join("opensearch-server");
        empty_directory(&dir)?;
        self.installation()?.start_opensearch(&dir, DEFAULT_HEAP)
    }

    /// [`searches::ask`], for the chosen rounds.
    pub fn ask(&mut self, respondents: &mut [Respondent], groups: &[Group<Search>]) -> Result<Figures> {
        searches::ask(respondents, groups, self.options.rounds, &mut self.report)
    }

    pub fn baseline(&self) -> Result<&Path> {
        let file = self.options.baseline.as_deref().context("give an earlier build with --baseline")?;
        ensure!(file.is_file(), "{} is not a file", file.display());
        Ok(file)
    }

    /// Makes an engine ready, unless it is.
    fn connect(&mut self, engine: Engine) -> Result<()> {
        match engine {
            Engine::Tantivy if self.tantivy.is_none() => {
                self.tantivy = Some(cargo_build("tantivy", "shardwell-bench-tantivy")?);
            }
            Engine::Lucene if self.lucene.is_none() => {
                self.lucene = Some(self.installation()?.lucene(&self.options.work.join("lucene-worker"))?);
            }
            Engine::OpenSearch if self.opensearch.is_none() => {
                let dir = self.options.work.join("opensearch");
                self.opensearch = Some(self.installation()?.start_opensearch(&dir, ROOMY_HEAP)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives what `start` does, or `None` if the peer is not chosen or cannot run. The report says which.
    pub fn invite<T>(&mut self, peer: Engine, start: impl FnOnce(&mut Lab) -> Result<T>) -> Option<T> {
        let outcome = match self.absent.iter().find(|(known, _)| *known == peer) {
            _ if !self.options.peers.contains(&peer) => Err("left out by --peers".to_owned()),
            Some((_, reason)) => Err(reason.clone()),
            None => start(self).and_then(|ready| Ok((ready, self.version(peer)?))).map_err(|error| {
                let reason = format!("{error:#}");
                self.absent.push((peer, reason.clone()));
                reason
            }),
        };
        match &outcome {
            Ok((_, version)) => self.report.note(format!("{} {version}", peer.name())),
            Err(reason) => self.report.note(format!("**{} did not run**: {reason}", peer.name())),
        }
        outcome.ok().map(|(ready, _)| ready)
    }

    /// shardwell, and those of `peers` that are chosen and can run.
    pub fn engines(&mut self, peers: &[Engine]) -> Vec<Engine> {
        let ready =
            peers.iter().copied().filter(|&peer| self.invite(peer, |lab| lab.connect(peer)).is_some());
        [Engine::Shardwell].into_iter().chain(ready).collect()
    }

    pub fn subject(&self, engine: Engine, layout: Layout) -> Subject<'_> {
        Subject { engine, dataset: &self.dataset, layout }
    }

    /// The index on OpenSearch's server, if that is where the subject is.
    fn remote(&self, subject: Subject) -> Option<Client> {
        let server = self.opensearch.as_ref().filter(|_| subject.engine == Engine::OpenSearch)?;
        let (dataset, index) = (subject.dataset.dir.file_name()?, subject.path());
        Some(server.client.index(&format!("{}-{}", dataset.display(), index.file_name()?.display())))
    }

    pub fn worker(&self, subject: Subject) -> Result<Worker> {
        let command = match subject.engine {
            Engine::Lucene => self.lucene.as_ref().context("Lucene is not available")?.command(),
            Engine::Shardwell => Command::new(&self.own_worker),
            Engine::Tantivy => Command::new(self.tantivy.as_ref().context("tantivy is not available")?),
            Engine::OpenSearch => {
                let mut command = Command::new(std::env::current_exe()?);
                command.arg("--opensearch-worker");
                command
            }
            Engine::DuckDb | Engine::Baseline => bail!("{} has no worker for text", subject.engine.name()),
        };
        let location = match self.remote(subject) {
            Some(index) => index.url().to_owned(),
            None => subject.path().to_str().context("the work directory's name is not UTF-8")?.to_owned(),
        };
        let schema = subject.dataset.schema.clone();
        let setup = Setup { location, schema, load_threads: LOAD_THREADS, load_memory: LOAD_MEMORY };
        Worker::start(subject.engine, command, &setup, self.opensearch.as_ref().map(Server::pid))
    }

    pub fn remove(&self, subject: Subject) -> Result<()> {
        if subject.marker().exists() {
            fs::remove_file(subject.marker())?;
        }
        let Some(index) = self.remote(subject) else { return remove_directory(&subject.path()) };
        Client::new(&format!("{}{REINDEXED}", index.url())).remove()?;
        index.remove()
    }

    /// Builds the index afresh, and gives the cost of the load alone.
    pub fn build(&self, subject: Subject) -> Result<Cost> {
        eprintln!("building {}", subject.path().display());
        self.remove(subject)?;
        let (mut worker, file) = (self.worker(subject)?, subject.dataset.file());
        let shards = subject.layout.shards();
        let (cost, _) = worker.measure(&Request::Load { file: file.clone(), shards })?;
        if subject.layout.is_merged() {
            worker.call(&Request::Merge)?;
        }
        if matches!(subject.layout, Layout::TenthDeleted) {
            let held = worker.call(&Request::DeleteTenth { file })?.value;
            ensure!(held == subject.dataset.docs / 10, "a merge purged the deleted documents");
        }
        let docs = worker.call(&Request::Open(SearchMode::default()))?.value;
        ensure!(
            docs == subject.docs(),
            "{} holds {docs} of {} documents",
            subject.engine.name(),
            subject.docs()
        );
        fs::write(subject.marker(), self.version(subject.engine)?)?;
        Ok(cost)
    }

    /// When this changes, the engine's indexes are built again.
    fn version(&self, engine: Engine) -> Result<String> {
        Ok(match engine {
            Engine::Shardwell => format!("{:?}", self.own_worker.metadata()?.modified()?),
            Engine::Tantivy => {
                let program = self.tantivy.as_ref().context("tantivy is not available")?;
                let text = String::from_utf8(Command::new(program).arg("--version").output()?.stdout)?;
                text.trim_start_matches("tantivy v").split(',').next().unwrap_or_default().to_owned()
            }
            Engine::Lucene => self.installation()?.version_of("lucene-core-")?,
            Engine::OpenSearch => self.installation()?.version_of("opensearch-core-")?,
            Engine::DuckDb => duckdb::version()?,
            Engine::Baseline => format!("`{}`", self.baseline()?.file_name().unwrap_or_default().display()),
        })
    }

    /// A worker with the index open, which is built first unless an earlier run left it.
    pub fn open(&self, subject: Subject, mode: SearchMode) -> Result<Worker> {
        let try_open = || {
            let mut worker = self.worker(subject)?;
            ensure!(worker.call(&Request::Open(mode))?.value == subject.docs(), "documents are missing");
            Ok(worker)
        };
        let version = self.version(subject.engine)?;
        let is_built = fs::read_to_string(subject.marker()).is_ok_and(|built| built == version);
        if is_built && let Ok(worker) = try_open() {
            return Ok(worker);
        }
        self.build(subject)?;
        try_open()
    }
}
