//! A build of the `shardwell` command, with a data directory of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::data::Collection;
use crate::disk::{empty_directory, remove_directory};
use crate::engine::Engine;
use crate::lab::{Lab, Layout};
use crate::process::{Server, cargo_build, free_port};

#[derive(Clone)]
pub struct Program {
    file: PathBuf,
    data: PathBuf,
}

/// An index that a program has written.
pub struct Written {
    pub name: String,
    pub dir: PathBuf,
    /// Of the command that loaded it, without the merge.
    pub load_seconds: f64,
}

impl Program {
    /// This build or the baseline, on an empty data directory.
    pub fn new(lab: &Lab, engine: Engine) -> Result<Self> {
        let file = match engine {
            Engine::Baseline => lab.baseline()?.to_owned(),
            _ => lab.options.shardwell.clone().map_or_else(|| cargo_build("..", "shardwell-cli"), Ok)?,
        };
        let data = lab.options.work.join(format!("{}-data", engine.name()));
        empty_directory(&data)?;
        Ok(Program { file, data })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.file);
        command.arg("--data").arg(&self.data);
        command
    }

    /// Runs a command to its end, and gives its output as JSON.
    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.command().args(arguments).arg("--json").stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {}", self.file.display()))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} {arguments:?}: {complaint:.400}", self.file.display());
        Ok(output.stdout)
    }

    /// Writes a request's body, and gives the value for `--body`.
    pub fn body(&self, body: &Value) -> Result<String> {
        let file = self.data.with_extension("json");
        fs::write(&file, body.to_string())?;
        Ok(file.display().to_string())
    }

    /// Builds an index afresh, with default settings.
    pub fn load(&self, collection: &Collection, layout: Layout) -> Result<Written> {
        let name = format!("{}-{}", collection.name, layout.name());
        let dir = self.data.join(&name);
        eprintln!("building {}", dir.display());
        remove_directory(&dir)?;
        let definition = self.body(&json!({"mappings": collection.mappings}))?;
        self.run(&["create", &name, "--shards", &layout.shards().to_string(), "--body", &definition])?;

        let file = collection.file.display().to_string();
        let mut arguments = vec!["index", &name, &file];
        arguments.extend(collection.id_field.iter().flat_map(|field| ["--id-field", field]));
        let started = Instant::now();
        self.run(&arguments)?;
        let load_seconds = started.elapsed().as_secs_f64();

        if layout.is_merged() {
            self.run(&["merge", &name])?;
        }
        let counted: Value = serde_json::from_slice(&self.run(&["count", &name])?)?;
        ensure!(counted["count"] == collection.docs, "{name} has {counted} of {} documents", collection.docs);
        Ok(Written { name, dir, load_seconds })
    }

    pub fn serve(&self) -> Result<Server> {
        let (mut command, port) = (self.command(), free_port()?);
        command.args(["serve", "--listen", &format!("127.0.0.1:{port}")]);
        Server::start(&mut command, port, "/", &self.data.with_extension("log"))
    }
}
