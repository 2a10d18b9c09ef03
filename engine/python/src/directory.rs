//! A catalog with the indexes that have been opened, and what its writers may use.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use shardwell::{Catalog, Index, Leniency, ResolvedIndex, Snapshot, WriterOptions};

use crate::call::{Call, Notices, SIGNAL_INTERVAL};
use crate::error::{Error, Result, class};

pub struct Directory {
    pub catalog: Catalog,
    /// Each keeps its files mapped and their checksums verified from one search to the next.
    opened: Mutex<HashMap<String, Index>>,
    resources: WriterOptions,
    lock_wait: Duration,
}

/// The commits of an expression's indexes, and how it reaches each.
#[derive(Clone)]
pub struct Commits {
    pub indexes: Vec<ResolvedIndex>,
    pub snapshots: Vec<Snapshot>,
}

impl Directory {
    pub fn new(path: &Path, resources: WriterOptions, lock_wait: Duration) -> Self {
        Self { catalog: Catalog::new(path), opened: Mutex::default(), resources, lock_wait }
    }

    /// The index with exactly this name.
    pub fn open(&self, name: &str) -> Result<Index> {
        if let Some(index) = self.opened.lock().get(name) {
            return Ok(index.clone());
        }
        let index = Index::open(self.catalog.path_of(name)?)?;
        Ok(self.opened.lock().entry(name.to_owned()).or_insert(index).clone())
    }

    /// Lets go of the files of one index or of all, so that those which are deleted free their space.
    pub fn release(&self, name: Option<&str>) {
        self.opened.lock().retain(|held, _| name.is_some_and(|name| name != held));
    }

    /// The latest commits of an expression, which must stand for some index.
    pub fn commits(&self, expression: &str, notices: &Notices) -> Result<Commits> {
        let indexes = self.catalog.resolve_indexes(expression, Leniency::for_search())?;
        if indexes.is_empty() {
            let path = self.catalog.path().display();
            return Err(Error::new(
                class::NO_INDEX,
                format!("no open index in {path} matches {expression:?}"),
            ));
        }
        let latest = |index: &ResolvedIndex| {
            let snapshot = self.open(&index.name)?.snapshot()?;
            if snapshot.has_unreplayed_log() {
                let message = format!("{} has writes from before a crash that are not shown", index.name);
                notices.warn(message, Some("open it once with permission to write".to_owned()));
            }
            Ok(index.narrow(snapshot))
        };
        Ok(Commits { snapshots: indexes.iter().map(latest).collect::<Result<_>>()?, indexes })
    }

    /// For a writer that waits for the lock in one go. The failures that no call returns become warnings.
    pub fn writer_options(&self, notices: &Notices) -> WriterOptions {
        let notices = notices.clone();
        let options = self.resources.clone().lock_wait(self.lock_wait);
        options.on_failure(move |failure| notices.warn(failure, None))
    }

    /// Tries `write` again while another writer has the lock, in waits so short that Ctrl-C is heard.
    pub fn when_unlocked<T>(
        &self,
        call: &Call,
        notices: &Notices,
        mut write: impl FnMut(&WriterOptions) -> Result<T>,
    ) -> Result<T> {
        let options = self.writer_options(notices).lock_wait(self.lock_wait.min(SIGNAL_INTERVAL));
        let started = Instant::now();
        loop {
            match write(&options) {
                Err(error)
                    if error.class == class::LOCKED
                        && started.elapsed() < self.lock_wait
                        && !call.is_interrupted() => {}
                outcome => return outcome,
            }
        }
    }
}
