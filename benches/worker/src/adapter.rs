//! The worker's side of the protocol.

use std::hint::black_box;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail};

use crate::protocol::{Answer, Reply, Request, SearchMode, Setup, Task, Timing};

/// A task in an engine's own terms, ready to be timed.
pub type Prepared = Box<dyn Fn() -> Result<Answer>>;

/// One engine's way to carry out each [`Request`].
pub trait Adapter {
    fn load(&self, file: &Path, shards: u32) -> Result<()>;
    fn merge(&self) -> Result<()>;
    fn size(&self) -> Result<u64>;
    fn open(&mut self, mode: SearchMode) -> Result<u64>;
    fn prepare(&self, task: &Task) -> Result<Prepared>;

    fn delete_tenth(&self, _file: &Path) -> Result<u64> {
        bail!("deletion is not measured for this engine")
    }

    fn delete_one(&mut self) -> Result<()> {
        bail!("deletion is not measured for this engine")
    }

    fn reindex(&self, _shards: u32) -> Result<u64> {
        bail!("reindexing is not measured for this engine")
    }

    fn export(&self) -> Result<u64> {
        bail!("export is not measured for this engine")
    }
}

/// Answers requests from standard input until it closes.
pub fn serve<A: Adapter>(new: fn(Setup) -> A) -> Result<()> {
    let mut lines = io::stdin().lines();
    let setup: Setup = serde_json::from_str(&lines.next().context("no setup line")??)?;
    let mut adapter = new(setup);
    let mut prepared = Vec::new();
    for line in lines {
        let request = serde_json::from_str(&line?)?;
        let started = Instant::now();
        let reply = match answer(&mut adapter, &mut prepared, request) {
            Ok(reply) => Reply { seconds: started.elapsed().as_secs_f64(), ..reply },
            Err(error) => Reply { error: Some(format!("{error:#}")), ..Reply::default() },
        };
        writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(())
}

fn answer(adapter: &mut dyn Adapter, prepared: &mut Vec<Prepared>, request: Request) -> Result<Reply> {
    let mut reply = Reply::default();
    match request {
        Request::Load { file, shards } => adapter.load(&file, shards)?,
        Request::Merge => adapter.merge()?,
        Request::DeleteTenth { file } => reply.value = adapter.delete_tenth(&file)?,
        Request::DeleteOne => adapter.delete_one()?,
        Request::Reindex { shards } => reply.value = adapter.reindex(shards)?,
        Request::Size => reply.value = adapter.size()?,
        Request::Open(mode) => reply.value = adapter.open(mode)?,
        Request::Export => reply.value = adapter.export()?,
        Request::Prepare { tasks } => {
            *prepared = tasks.iter().map(|task| adapter.prepare(task)).collect::<Result<_>>()?;
        }
        Request::Time { from, to, repeats } => {
            let tasks = prepared.get(from..to).context("no such prepared tasks")?;
            reply.timings = tasks.iter().map(|task| best_time(task, repeats)).collect::<Result<_>>()?;
        }
    }
    Ok(reply)
}

fn best_time(task: &Prepared, repeats: usize) -> Result<Timing> {
    let mut best = Timing { micros: f64::MAX, answer: Answer::count(0) };
    for _ in 0..repeats {
        let started = Instant::now();
        best.answer = black_box(task()?);
        best.micros = best.micros.min(started.elapsed().as_secs_f64() * 1e6);
    }
    Ok(best)
}

pub fn directory_size(dir: &Path) -> Result<u64> {
    let size = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        let metadata = entry.metadata()?;
        if metadata.is_dir() { directory_size(&entry.path()) } else { Ok(metadata.len()) }
    };
    dir.read_dir()?.map(size).sum()
}
