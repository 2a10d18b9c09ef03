//! Where a search's time and work went, by phase and shard.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::query_phase::Page;
use super::scope::Scope;
use crate::exec::{Candidate, Work};
use crate::routing::ShardId;

/// The phases of one search. Times are in microseconds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// Looking terms up and summing their statistics.
    pub statistics_micros: f64,
    /// Finding, ranking and counting matches.
    pub query_micros: f64,
    /// Reading the page's documents.
    pub fetch_micros: f64,
    /// The hits that the query phase ended with, from all shards together.
    pub hits_held: u64,
    /// Each shard that was searched.
    pub shards: Vec<ShardProfile>,
}

/// One shard's part in a search. Times are in microseconds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ShardProfile {
    /// The name of its index.
    pub index: String,
    /// Its number.
    pub shard: ShardId,
    /// Where shards share statistics, its share of that phase by its number of segments.
    pub statistics_micros: f64,
    /// Summed over threads.
    pub query_micros: f64,
    /// Reading its documents of the page.
    pub fetch_micros: f64,
    /// Scores computed: a document counts once for each term or phrase.
    pub docs_scored: u64,
    /// Blocks of 128 postings that were never decoded.
    pub blocks_skipped: u64,
    /// Its hits among those held.
    pub hits_passed: u64,
    /// Its hits on the page.
    pub docs_fetched: u64,
}

/// Keeps the figures of each segment in scope.
pub(super) struct Profiler {
    statistics: Vec<Duration>,
    meters: Vec<Mutex<(Work, Duration)>>,
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl Profiler {
    pub fn new(scope: &Scope) -> Self {
        Self {
            statistics: vec![Duration::ZERO; scope.views.len()],
            meters: scope.views.iter().map(|_| Mutex::default()).collect(),
        }
    }

    pub fn share_statistics_time(&mut self, views: Range<usize>, time: Duration) {
        let share = time / views.len().max(1) as u32;
        self.statistics[views].fill(share);
    }

    pub fn meter(&self, view: usize) -> &Mutex<(Work, Duration)> {
        &self.meters[view]
    }

    /// `starts` has each phase's.
    pub fn finish(
        &self,
        scope: &Scope,
        page: &Page,
        starts: [Instant; 3],
        fetches: &[(usize, Duration)],
    ) -> Profile {
        let fetch_micros = micros(starts[2].elapsed());
        let shard = |(index, shard): (usize, ShardId)| {
            let searched = &scope.indexes[index];
            let is_own = |view: &usize| searched.views.contains(view) && scope.views[*view].shard == shard;
            let own_hits = |hits: &[Candidate]| hits.iter().filter(|hit| is_own(&hit.target)).count() as u64;
            let mut profile = ShardProfile {
                index: searched.snapshot.name().to_owned(),
                shard,
                fetch_micros: micros(
                    fetches.iter().filter(|fetch| is_own(&fetch.0)).map(|fetch| fetch.1).sum(),
                ),
                hits_passed: own_hits(&page.held),
                docs_fetched: own_hits(page.shown()),
                ..ShardProfile::default()
            };
            for view in searched.views.clone().filter(is_own) {
                let (work, time) = *self.meters[view].lock().unwrap_or_else(PoisonError::into_inner);
                profile.statistics_micros += micros(self.statistics[view]);
                profile.query_micros += micros(time);
                profile.docs_scored += work.docs_scored;
                profile.blocks_skipped += work.blocks.saturating_sub(work.blocks_read);
            }
            profile
        };
        Profile {
            statistics_micros: micros(starts[1] - starts[0]),
            query_micros: micros(starts[2] - starts[1]),
            fetch_micros,
            hits_held: page.held.len() as u64,
            shards: scope.shards().map(shard).collect(),
        }
    }
}
