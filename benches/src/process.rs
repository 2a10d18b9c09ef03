//! Child processes: their lifetime, and what Linux's /proc says of their memory.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::http::Client;

/// Linux keeps no peak of anonymous memory, nor any peak for a stretch of time, so both are sampled.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);
/// OpenSearch needs about 20 seconds on an idle machine.
const START_TIMEOUT: Duration = Duration::from_secs(180);

/// A child that ends when this is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if the child has already ended.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A server on loopback that this program started.
pub struct Server {
    process: Process,
    pub client: Client,
}

impl Server {
    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    /// Runs the command with its output in `log`, and waits until `ready_path` answers on the port.
    pub fn start(command: &mut Command, port: u16, ready_path: &str, log: &Path) -> Result<Self> {
        let output = File::create(log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let child =
            command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let mut server =
            Server { process: Process(child), client: Client::new(&format!("http://127.0.0.1:{port}")) };
        let started = Instant::now();
        while server.client.send("GET", ready_path, "").is_err() {
            if server.process.0.try_wait()?.is_some() || started.elapsed() > START_TIMEOUT {
                bail!("the server did not start: see {}", log.display());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        Ok(server)
    }
}

/// Builds a package's program, optimised, and gives its path. `workspace` is relative to this crate.
pub fn cargo_build(workspace: &str, package: &str) -> Result<PathBuf> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["build", "--release", "--package", package, "--message-format=json-render-diagnostics"])
        .arg("--manifest-path")
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(workspace).join("Cargo.toml"))
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let built = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    built.with_context(|| format!("{package} did not build"))
}

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// A process's memory in MB.
#[derive(Clone, Copy)]
pub struct Memory {
    /// Everything in RAM, the touched pages of mapped files included.
    pub resident: f64,
    /// Heap and stacks only.
    pub anonymous: f64,
}

impl Memory {
    /// The memory in use now; `None` without /proc.
    pub fn of(pid: u32) -> Option<Self> {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let megabytes = |key: &str| {
            let kibibytes = status.lines().find_map(|line| line.strip_prefix(key))?.trim_end_matches("kB");
            Some(kibibytes.trim().parse::<f64>().ok()? * 1024.0 / 1e6)
        };
        Some(Memory { resident: megabytes("VmRSS:")?, anonymous: megabytes("RssAnon:")? })
    }

    pub fn max(self, other: Memory) -> Memory {
        Memory { resident: self.resident.max(other.resident), anonymous: self.anonymous.max(other.anonymous) }
    }

    /// The result of `work`, and the most memory that a process held while it ran.
    pub fn peak_during<T>(pid: Option<u32>, work: impl FnOnce() -> T) -> (T, Option<Self>) {
        let done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let sampler = scope.spawn(|| {
                let mut peak = Memory::of(pid?)?;
                while !done.load(Ordering::Relaxed) {
                    std::thread::sleep(SAMPLE_INTERVAL);
                    peak = peak.max(Memory::of(pid?)?);
                }
                Some(peak)
            });
            let result = work();
            done.store(true, Ordering::Relaxed);
            (result, sampler.join().ok().flatten())
        })
    }
}

pub fn open_files(pid: u32) -> Option<usize> {
    Some(fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count())
}
