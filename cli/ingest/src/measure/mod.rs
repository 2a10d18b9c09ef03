//! What a user's own file takes to store, move and search, under each layout.

mod chart;
mod probes;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;
use shardwell::{Definition, Index, MAX_SHARDS, ReindexOptions, WriterOptions};

pub use self::chart::chart;
use self::probes::Probes;
use crate::error::{Error, Result, no_scratch_space};
use crate::input::check_stop;
use crate::load::Load;
use crate::observer::{Observer, Stage};
use crate::stream;

/// Loads files in a temporary directory, once for each shard count and codec.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StorageBench {
    /// The shard counts. The default is 1 and 4.
    pub shards: Vec<u32>,
    /// The values of `index.codec`. The default is both.
    pub codecs: Vec<String>,
    /// The threads and the memory of loads, merges and the reindex.
    pub resources: WriterOptions,
}

impl Default for StorageBench {
    fn default() -> Self {
        let codecs = vec!["default".to_owned(), "best_compression".to_owned()];
        Self { shards: vec![1, 4], codecs, resources: WriterOptions::default() }
    }
}

/// The figures of one layout. Gets and searches run on the merged index.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StorageRun {
    /// Its shard count.
    pub shards: u32,
    /// Its codec.
    pub codec: String,
    /// The documents that were loaded.
    pub docs: u64,
    /// The records that were not.
    pub rejected: u64,
    /// Its size after the load.
    pub bytes: u64,
    /// With the commit.
    pub load_seconds: f64,
    /// To one segment in each shard.
    pub merge_seconds: f64,
    /// Its size after that.
    pub merged_bytes: u64,
    /// To one more shard.
    pub reindex_seconds: f64,
    /// The median get by id.
    pub get_micros: f64,
    /// How many searches were drawn from the documents.
    pub searches: usize,
    /// Their median, each at its best of a few runs.
    pub warm_search_micros: f64,
    /// Their median with the files out of the system's cache, and the opening of the index. `None` but on Linux.
    pub cold_search_micros: Option<f64>,
}

impl StorageBench {
    /// The observer takes the place of the load's own. It is told of notices and rejections once, and can stop the runs.
    pub fn run(&self, load: &Load, observer: &Arc<dyn Observer>) -> Result<Vec<StorageRun>> {
        if let Some(pipe) = load.files().iter().find(|path| stream::is_pipe(path)) {
            let message = format!("{} can be read only once, and each run loads it", stream::name(pipe));
            return Err(Error::usage(message, "save it to a file"));
        }
        let layouts =
            self.shards.iter().flat_map(|&shards| self.codecs.iter().map(move |codec| (shards, codec)));
        let define = |(shards, codec)| {
            Definition::from_value(&json!({"settings": {"number_of_shards": shards, "codec": codec}}))
                .map(|it| (it, codec))
        };
        let mut runs = Vec::new();
        for (definition, codec) in layouts.map(define).collect::<shardwell::Result<Vec<(_, &String)>>>()? {
            let observer: Arc<dyn Observer> =
                if runs.is_empty() { observer.clone() } else { Arc::new(Quiet(observer.clone())) };
            let directory =
                tempfile::Builder::new().prefix("shardwell-").tempdir().map_err(no_scratch_space)?;
            runs.push(self.run_one(
                &load.clone().with_observer(observer),
                &directory.path().join("bench"),
                &definition,
                codec,
            )?);
        }
        Ok(runs)
    }

    fn run_one(&self, load: &Load, path: &Path, definition: &Definition, codec: &str) -> Result<StorageRun> {
        let (index, shards) = (Index::create(path, definition)?, definition.router().shards());
        let bytes = |index: &Index| -> Result<u64> {
            Ok(index.snapshot()?.shard_stats().iter().map(|shard| shard.bytes).sum())
        };
        let loaded = load.run_on(&index, &self.resources)?;
        let (docs, loaded_bytes) = (index.snapshot()?.docs(), bytes(&index)?);
        if docs == 0 {
            return Err(Error::input("no document was loaded, so there is nothing to measure"));
        }
        let _measuring = Stage::Measuring.begin(load.observer());
        let merging = timed(|| index.writer_with(&self.resources)?.merge(1))?;
        check_stop(load.observer())?;
        let (merged_bytes, probes) = (bytes(&index)?, Probes::draw(&index.snapshot()?)?);
        let (get, warm) = (probes.get(&index.snapshot()?)?, probes.warm_search(&index.snapshot()?)?);
        // Pages that are mapped stay in the cache.
        drop(index);
        let cold = probes.cold_search(path)?;
        check_stop(load.observer())?;
        let options = ReindexOptions::shards(shards % MAX_SHARDS + 1).writer(self.resources.clone());
        let reindexing = timed(|| Index::open(path)?.reindex(&options, |_| {}))?;
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        Ok(StorageRun {
            shards,
            codec: codec.to_owned(),
            docs,
            rejected: loaded.rejected,
            bytes: loaded_bytes,
            load_seconds: loaded.took.as_secs_f64(),
            merge_seconds: merging.as_secs_f64(),
            merged_bytes,
            reindex_seconds: reindexing.as_secs_f64(),
            get_micros: micros(get),
            searches: probes.searches.len(),
            warm_search_micros: micros(warm),
            cold_search_micros: cold.map(micros),
        })
    }
}

fn timed<T>(work: impl FnOnce() -> shardwell::Result<T>) -> Result<Duration> {
    let started = Instant::now();
    // Dropping it is no part of the work.
    let _result = std::hint::black_box(work()?);
    Ok(started.elapsed())
}

/// Passes on progress, and not what the first run has said already.
struct Quiet(Arc<dyn Observer>);

impl Observer for Quiet {
    fn begin(&self, stage: Stage) {
        self.0.begin(stage);
    }

    fn progress(&self, done: u64) {
        self.0.progress(done);
    }

    fn end(&self) {
        self.0.end();
    }

    fn wants_stop(&self) -> bool {
        self.0.wants_stop()
    }
}
