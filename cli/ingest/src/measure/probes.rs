//! Gets and searches that are drawn from an index's own documents, and their times.

use std::path::Path;
use std::time::Duration;

use shardwell::{Aggregation, Definition, Document, Index, Query, SearchRequest, Snapshot, source_key};

use super::timed;
use crate::error::Result;

const GETS: u64 = 200;
const SEARCHES: usize = 20;
const WARM_RUNS: usize = 5;

pub struct Probes {
    keys: Vec<(String, Option<String>)>,
    pub searches: Vec<SearchRequest>,
}

impl Probes {
    /// From documents at even steps in write order, so that every layout gets the same.
    pub fn draw(snapshot: &Snapshot) -> Result<Self> {
        let (definition, step) = (snapshot.definition(), (snapshot.docs() / GETS).max(1) as usize);
        let (mut keys, mut searches) = (Vec::new(), Vec::new());
        let sampled = (snapshot.docs() as usize).div_ceil(step);
        for (place, document) in snapshot.export(&SearchRequest::default())?.step_by(step).enumerate() {
            let document = document?;
            if place.is_multiple_of(sampled.div_ceil(SEARCHES)) {
                searches.push(search_like(&document, definition, searches.len())?);
            }
            keys.push((document.id, document.routing));
        }
        Ok(Self { keys, searches })
    }

    pub fn get(&self, snapshot: &Snapshot) -> Result<Duration> {
        median(self.keys.iter().map(|(id, routing)| timed(|| snapshot.get(id, routing.as_deref()))))
    }

    pub fn warm_search(&self, snapshot: &Snapshot) -> Result<Duration> {
        let best = |request| {
            (0..WARM_RUNS)
                .try_fold(Duration::MAX, |best, _| Ok(best.min(timed(|| snapshot.search(request))?)))
        };
        median(self.searches.iter().map(best))
    }

    pub fn cold_search(&self, path: &Path) -> Result<Option<Duration>> {
        let cold = |request| {
            evict(path)?;
            timed(|| Index::open(path)?.snapshot()?.search(request))
        };
        cfg!(target_os = "linux").then(|| median(self.searches.iter().map(cold))).transpose()
    }
}

/// A search for one of a document's values. Each `turn` takes another field: a word of a text, a keyword, or the
/// numbers or dates from its own upwards, with their sum.
fn search_like(document: &Document, definition: &Definition, turn: usize) -> Result<SearchRequest> {
    let mut requests = Vec::new();
    for field in definition.field_names() {
        // An array or an object has no one value.
        let Ok(Some(value)) = source_key(&document.source, field) else { continue };
        let word = value
            .split(|c: char| !c.is_alphanumeric())
            .max_by_key(|word| word.len())
            .filter(|word| !word.is_empty());
        requests.push(match (definition.field_type(field).unwrap_or_default(), word) {
            (_, None) => continue,
            ("text", Some(word)) => SearchRequest::new(Query::matching(field, word)),
            ("keyword" | "boolean" | "ip", _) => SearchRequest::new(Query::term(field, &*value)),
            ("date", _) => SearchRequest::new(Query::range(field, &*value..)),
            ("long" | "double", _) => SearchRequest::new(Query::range(field, &*value..))
                .aggregation("sum", Aggregation::sum(field))?,
            _ => continue,
        });
    }
    let chosen = turn.checked_rem(requests.len());
    Ok(chosen.map_or_else(SearchRequest::default, |at| requests.swap_remove(at)))
}

fn median(times: impl Iterator<Item = Result<Duration>>) -> Result<Duration> {
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort_unstable();
    Ok(times.get(times.len() / 2).copied().unwrap_or_default())
}

/// Has the system forget the pages of every file below a path. They are on the disk, since a commit syncs them.
fn evict(path: &Path) -> std::io::Result<()> {
    if path.is_dir() {
        return path.read_dir()?.try_for_each(|entry| evict(&entry?.path()));
    }
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(std::fs::File::open(path)?, 0, None, rustix::fs::Advice::DontNeed)?;
    Ok(())
}
