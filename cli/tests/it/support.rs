//! Runs the real binary in a directory of its own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use shardwell::Catalog;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_shardwell");
pub const BOOKS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/books.ndjson");

/// A temporary working directory. Indexes go to its `shardwell-data`.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With the sample catalogue in the index `books`, on three shards.
    pub fn with_books() -> Self {
        let sandbox = Self::new();
        sandbox.run(&["index", "books", BOOKS, "--id-field", "id", "--shards", "3"]).ok();
        sandbox
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn catalog(&self) -> Catalog {
        Catalog::new(self.path().join("shardwell-data"))
    }

    pub fn index_path(&self, index: &str) -> PathBuf {
        self.path().join("shardwell-data").join(index)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Any program, in this directory and without the settings of whoever runs the tests.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("TZ", "UTC");
        for (variable, _) in std::env::vars_os() {
            let name = variable.to_string_lossy().to_uppercase();
            if name.starts_with("SHARDWELL_") || name.contains("COLOR") || name.ends_with("_PROXY") {
                command.env_remove(variable);
            }
        }
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.feed(args, "")
    }

    /// Runs with `stdin` as standard input.
    pub fn feed(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        Run::of(&mut self.command(args), stdin.as_ref())
    }

    /// The reply of a command that must succeed, under `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).ok().json()
    }

    /// The source of each document, in write order.
    #[track_caller]
    pub fn sources(&self, index: &str) -> Vec<String> {
        self.run(&["export", index, "--format", "source"]).ok().stdout.lines().map(str::to_owned).collect()
    }

    /// The type of a top-level field.
    #[track_caller]
    pub fn type_of(&self, index: &str, field: &str) -> Value {
        self.json(&["mapping", index])[index]["mappings"]["properties"][field]["type"].take()
    }

    /// How many documents match a query string.
    #[track_caller]
    pub fn count(&self, index: &str, query: &str) -> u64 {
        self.json(&["count", index, query])["count"].as_u64().unwrap()
    }

    /// Starts a command that the test feeds and ends.
    pub fn spawn(&self, args: &[&str]) -> Child {
        self.command(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Loads NDJSON whose `id` field is the id.
    #[track_caller]
    pub fn load(&self, index: &str, documents: &str, flags: &[&str]) -> Run {
        self.feed(&[&["index", index, "-", "--id-field", "id"], flags].concat(), documents).ok()
    }
}

/// A finished command. The checks return it, so that they chain.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command that refuses its input does not read all of it.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        output.into()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Standard output has this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Standard error has this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    /// Standard error is empty.
    #[track_caller]
    pub fn quiet(self) -> Self {
        assert_eq!(self.stderr, "");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}

/// Sends a signal, such as `TERM`, to a command that is running.
#[cfg(unix)]
pub fn signal(child: &Child, name: &str) {
    let script = format!("kill -s {name} {}", child.id());
    Run::of(Command::new("sh").args(["-c", &script]), b"").ok();
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The ids of a search reply's hits, in order.
pub fn ids(reply: &Value) -> Vec<&str> {
    reply["hits"]["hits"].as_array().unwrap().iter().map(|hit| hit["_id"].as_str().unwrap()).collect()
}

/// NDJSON with these ids, each with some text and a number.
pub fn numbered(ids: std::ops::Range<u32>) -> String {
    ids.map(|id| format!("{{\"id\":\"{id}\",\"text\":\"word{} and word{id}\",\"n\":{id}}}\n", id % 7))
        .collect()
}
