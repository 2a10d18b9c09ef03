//! Documents with a mapping, as the `shardwell` command, OpenSearch and DuckDB are given them.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::Value;
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::requests;

use super::Dataset;
use crate::options::Options;

/// Documents to draw requests from.
const SAMPLE: u64 = 5000;

pub struct Collection {
    pub name: &'static str,
    pub file: PathBuf,
    pub mappings: Value,
    /// Without one, each engine generates ids.
    pub id_field: Option<String>,
    pub docs: u64,
}

impl Collection {
    pub fn of_text(dataset: &Dataset) -> Self {
        let mappings = requests::create_index(&dataset.schema, 1)["mappings"].take();
        let id_field = Some(dataset.schema.id.clone());
        Collection { name: "text", file: dataset.file(), mappings, id_field, docs: dataset.docs }
    }

    /// One of the files of `make_flights.py`, which is run on first use.
    pub(super) fn of_flights(name: &'static str, mappings: Value, options: &Options) -> Result<Self> {
        let limit = options.data.limit.map(|limit| limit.to_string());
        let dir = options.work.join(format!("flights-{}", limit.as_deref().unwrap_or("all")));
        let file = dir.join(name).with_extension("ndjson");
        if !file.exists() {
            eprintln!("building the flights in {} (downloads 9 MB)", dir.display());
            let mut script = Command::new("python3");
            script.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/make_flights.py")).arg(&dir);
            let status = script.args(limit.iter().flat_map(|limit| ["--limit", limit])).status();
            ensure!(
                status.is_ok_and(|status| status.success()),
                "cannot build the flights, which needs python3 with pip"
            );
        }
        // Otherwise the first engine to load would share the disk with the script's writes.
        File::open(&file)?.sync_all()?;
        let mut docs = 0;
        for_each_line(&file, usize::MAX, |_| {
            docs += 1;
            Ok(())
        })?;
        Ok(Collection { name, file, mappings, id_field: None, docs })
    }

    pub fn description(&self) -> Result<String> {
        Ok(format!("{}: {} in {:.1} MB", self.name, self.docs, self.file.metadata()?.len() as f64 / 1e6))
    }

    /// Documents from all over the file that have a field, in random order.
    pub(super) fn sample(&self, field: &str, random: &mut Rng) -> Result<Vec<Value>> {
        let (mut sample, mut number, step) = (Vec::<Value>::new(), 0, self.docs.div_ceil(SAMPLE));
        for_each_line(&self.file, usize::MAX, |line| {
            if number % step == 0 {
                sample.push(serde_json::from_str(line)?);
            }
            number += 1;
            Ok(())
        })?;
        sample.retain(|document| document.get(field).is_some());
        ensure!(!sample.is_empty(), "none of the {} has a {field}", self.name);
        random.shuffle(&mut sample);
        Ok(sample)
    }
}
