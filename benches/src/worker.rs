//! The harness's side of the protocol: one engine on one index, in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shardwell_bench_worker::protocol::{Reply, Request};

use crate::engine::Engine;
use crate::process::{Memory, Process};

pub struct Worker {
    pub engine: Engine,
    /// Dropped first, so that the worker is gone before its pipes are.
    _process: Process,
    /// The process that does the work: the worker, or the server behind it.
    measured_pid: Option<u32>,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

/// What one long request cost.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub memory: Option<Memory>,
}

impl Worker {
    pub fn start(
        engine: Engine,
        mut command: Command,
        setup: &impl Serialize,
        server_pid: Option<u32>,
    ) -> Result<Self> {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.with_context(|| format!("cannot start {}'s worker", engine.name()))?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let measured_pid = if engine == Engine::OpenSearch { server_pid } else { Some(child.id()) };
        let replies = BufReader::new(replies);
        let mut worker = Worker { engine, _process: Process(child), measured_pid, requests, replies };
        worker.send(setup)?;
        Ok(worker)
    }

    fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        self.requests
            .write_all(line.as_bytes())
            .with_context(|| format!("{}'s worker ended", self.engine.name()))
    }

    /// Sends one line of JSON and reads one.
    pub fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> Result<T> {
        self.send(message)?;
        let (name, mut line) = (self.engine.name(), String::new());
        ensure!(self.replies.read_line(&mut line)? > 0, "{name}'s worker ended");
        serde_json::from_str(&line).with_context(|| format!("{name}'s worker said {line:?}"))
    }

    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        match self.exchange(request)? {
            Reply { error: Some(error), .. } => bail!("{}: {error}", self.engine.name()),
            reply => Ok(reply),
        }
    }

    /// Calls, watching memory. Gives the cost and the reply's value.
    pub fn measure(&mut self, request: &Request) -> Result<(Cost, u64)> {
        let (reply, memory) = Memory::peak_during(self.measured_pid, || self.call(request));
        reply.map(|reply| (Cost { seconds: reply.seconds, memory }, reply.value))
    }
}
