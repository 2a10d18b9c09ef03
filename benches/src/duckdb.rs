//! DuckDB, in a Python process of its own. `benches/duckdb_worker.py` is the other side.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::data::{Collection, Search};
use crate::disk::empty_directory;
use crate::engine::Engine;
use crate::searches::{Outcome, Searcher};
use crate::worker::Worker;

const WORKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/duckdb_worker.py");

pub struct DuckDb {
    worker: Worker,
    file: PathBuf,
}

pub fn version() -> Result<String> {
    let output = Command::new("python3").args(["-c", "import duckdb; print(duckdb.__version__)"]).output();
    let output = output.ok().filter(|output| output.status.success());
    let output = output.context("python3 cannot import duckdb, which `pip install duckdb` provides")?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

impl DuckDb {
    /// A new database, which takes the place of whatever is in `dir`.
    pub fn create(dir: &Path) -> Result<Self> {
        empty_directory(dir)?;
        let (mut command, file) = (Command::new("python3"), dir.join("bench.duckdb"));
        command.arg(WORKER);
        Ok(DuckDb { worker: Worker::start(Engine::DuckDb, command, &file, None)?, file })
    }

    /// Reads the documents into a table of the collection's name and commits. Gives the seconds.
    pub fn load(&mut self, collection: &Collection) -> Result<f64> {
        let (table, file) = (collection.name, collection.file.display().to_string().replace('\'', "''"));
        let rows = format!("read_json('{file}', columns = {{{}}})", columns(collection)?);
        let load: Outcome =
            self.worker.exchange(&format!("CREATE TABLE {table} AS FROM {rows}; CHECKPOINT"))?;
        let count: Outcome = self.worker.exchange(&format!("SELECT count(*) FROM {table}"))?;
        ensure!(count.rows == [[collection.docs]], "DuckDB lost documents");
        Ok(load.micros / 1e6)
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}

impl Searcher for DuckDb {
    fn search(&mut self, search: &Search) -> Result<Outcome> {
        self.worker.exchange(search.sql.as_ref().context("the search has no SQL")?)
    }
}

fn columns(collection: &Collection) -> Result<String> {
    let fields = collection.mappings["properties"].as_object().into_iter().flatten();
    let columns = fields.map(|(name, field)| match field["type"].as_str() {
        Some("date") => Ok(format!("'{name}': 'TIMESTAMP'")),
        Some("keyword") => Ok(format!("'{name}': 'VARCHAR'")),
        Some("integer") => Ok(format!("'{name}': 'INTEGER'")),
        _ => bail!("no SQL type is known for the field {name}"),
    });
    Ok(columns.collect::<Result<Vec<_>>>()?.join(", "))
}
