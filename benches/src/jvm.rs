//! An OpenSearch installation: its server, and the Lucene and JDK that come with it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use shardwell_bench_worker::protocol::LOAD_MEMORY;

use crate::disk::empty_directory;
use crate::process::{Server, free_port};

const LUCENE_WORKER: &str = include_str!("../lucene/LuceneWorker.java");
/// OpenSearch's own default, for the suite that compares memory.
pub const DEFAULT_HEAP: &str = "1g";
/// For the suites that compare only time.
pub const ROOMY_HEAP: &str = "2g";

pub struct Installation {
    home: PathBuf,
    jdk: PathBuf,
}

/// The compiled Lucene worker.
pub struct Lucene {
    java: PathBuf,
    class_path: OsString,
}

impl Installation {
    /// Accepts an unpacked distribution or a conda prefix.
    pub fn find(dir: Option<&Path>) -> Result<Self> {
        let dir = dir.context("give an OpenSearch 3.5 installation with --opensearch-home")?;
        let dir = std::path::absolute(dir)?;
        let homes = [dir.join("libexec/opensearch"), dir.clone()];
        let home = homes.into_iter().find(|home| home.join("config/jvm.options").exists());
        let home = home.with_context(|| format!("{} is not an OpenSearch installation", dir.display()))?;
        let bundled = [home.join("jdk"), home.join("../../lib/jvm")];
        let mut jdks = bundled.into_iter().chain(std::env::var_os("JAVA_HOME").map(PathBuf::from));
        let jdk = jdks.find(|jdk| jdk.join("bin/java").exists()).context("set JAVA_HOME to a JDK 25")?;
        Ok(Installation { home, jdk: jdk.canonicalize()? })
    }

    /// The path and version of a library.
    fn jar(&self, prefix: &str) -> Result<(PathBuf, String)> {
        let lib = self.home.join("lib");
        let found = lib.read_dir()?.flatten().find_map(|entry| {
            let version = entry.file_name().to_str()?.strip_prefix(prefix)?.strip_suffix(".jar")?.to_owned();
            Some((entry.path(), version))
        });
        found.with_context(|| format!("{} has no {prefix}*.jar", lib.display()))
    }

    pub fn version_of(&self, library: &str) -> Result<String> {
        Ok(self.jar(library)?.1)
    }

    /// Compiles the worker into `dir`, unless it is there already.
    pub fn lucene(&self, dir: &Path) -> Result<Lucene> {
        let ((lucene, _), (jackson, _)) = (self.jar("lucene-core-")?, self.jar("jackson-core-")?);
        let class_path = std::env::join_paths([&lucene, &jackson, dir])?;
        let (source, class) = (dir.join("LuceneWorker.java"), dir.join("LuceneWorker.class"));
        if !class.exists() || fs::read_to_string(&source).ok().as_deref() != Some(LUCENE_WORKER) {
            empty_directory(dir)?;
            fs::write(&source, LUCENE_WORKER)?;
            let mut javac = Command::new(self.jdk.join("bin/javac"));
            let status =
                javac.arg("-cp").arg(&class_path).arg(&source).status().context("cannot run javac")?;
            ensure!(status.success(), "{} did not compile: it needs Lucene 10", source.display());
        }
        Ok(Lucene { java: self.jdk.join("bin/java"), class_path })
    }

    /// Starts a single node on free loopback ports, with its data in `dir`.
    pub fn start_opensearch(&self, dir: &Path, heap: &str) -> Result<Server> {
        let port = free_port()?;
        self.configure(dir, port)?;
        let mut command = Command::new(self.home.join("bin/opensearch"));
        command
            .env("OPENSEARCH_JAVA_HOME", &self.jdk)
            .env("OPENSEARCH_PATH_CONF", dir.join("config"))
            .env("OPENSEARCH_TMPDIR", dir.join("tmp"))
            .env("OPENSEARCH_JAVA_OPTS", format!("-Xms{heap} -Xmx{heap}"));
        #[cfg(unix)]
        leave_root(&mut command, dir)?;
        Server::start(&mut command, port, "/_cluster/health?wait_for_status=yellow", &dir.join("output.log"))
    }

    fn configure(&self, dir: &Path, port: u16) -> Result<()> {
        let config = dir.join("config");
        // conda's package leaves out these empty directories, and the server needs them.
        let needed = [self.home.join("plugins"), self.home.join("extensions")];
        for dir in needed.into_iter().chain([config.clone(), dir.join("tmp")]) {
            fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        }
        fs::copy(self.home.join("config/log4j2.properties"), config.join("log4j2.properties"))?;
        // The collector's log would go into the installation, which may be read-only.
        let options = fs::read_to_string(self.home.join("config/jvm.options"))?;
        let options: Vec<&str> = options.lines().filter(|line| !line.contains("gc.log")).collect();
        fs::write(config.join("jvm.options"), options.join("\n"))?;
        let settings = serde_json::json!({
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port()?,
            "discovery.type": "single-node",
            "path.data": dir.join("data"),
            "path.logs": dir.join("logs"),
            "cluster.routing.allocation.disk.threshold_enabled": false,
            "indices.memory.index_buffer_size": format!("{LOAD_MEMORY}b"),
        });
        // JSON is YAML.
        Ok(fs::write(config.join("opensearch.yml"), format!("{settings:#}"))?)
    }
}

/// OpenSearch is not meant to run as root, so root runs it as `nobody`, who is given its directory.
#[cfg(unix)]
fn leave_root(command: &mut Command, dir: &Path) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, chown};
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65534;
    if tempfile::tempfile()?.metadata()?.uid() == 0 {
        for dir in [dir.to_owned(), dir.join("config"), dir.join("tmp")] {
            chown(dir, Some(NOBODY), Some(NOBODY))?;
        }
        command.uid(NOBODY).gid(NOBODY);
    }
    Ok(())
}

impl Lucene {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.java);
        // The parallel collector has the cheapest barriers, and the vector module enables SIMD decoding.
        command.args(["-Xmx1g", "-XX:+UseParallelGC", "--add-modules=jdk.incubator.vector"]);
        command.args(["--enable-native-access=ALL-UNNAMED", "-Djava.util.logging.config.file="]);
        command.arg("-cp").arg(&self.class_path).arg("LuceneWorker");
        command
    }
}
