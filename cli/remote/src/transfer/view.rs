//! One commit of the local index, held so that a later run of a move can read the same.

use std::time::Duration;

use shardwell::{Index, Snapshot};

use super::checkpoint::Checkpoint;
use crate::error::Result;

/// How long an interrupted move keeps its view.
const KEEP_ALIVE: Duration = Duration::from_hours(24);

pub struct View<'a> {
    pub index: &'a Index,
    pub snapshot: Snapshot,
    pub point_in_time: Option<String>,
    /// Whether an unfinished move rests on it. Otherwise it is closed when it is dropped.
    pub is_needed_later: bool,
}

impl<'a> View<'a> {
    /// The view of an earlier run if that has not expired, or else the latest commit.
    pub fn open(index: &'a Index, earlier: Option<&Checkpoint>) -> Result<Self> {
        let enter = |id: String, is_needed_later| {
            let snapshot = index.point_in_time(&id, Some(KEEP_ALIVE)).ok()?;
            Some(Self { index, snapshot, point_in_time: Some(id), is_needed_later })
        };
        let held = earlier.and_then(|earlier| earlier.point_in_time.as_ref()).into_iter();
        let resumed = held.flat_map(|ids| ids.split(',')).find_map(|id| enter(id.to_owned(), true));
        match resumed.or_else(|| enter(index.open_point_in_time(KEEP_ALIVE).ok()?, false)) {
            Some(held) => Ok(held),
            // A read-only index can have no point in time, and resumes as long as nobody changes it.
            None => {
                Ok(Self { index, snapshot: index.snapshot()?, point_in_time: None, is_needed_later: false })
            }
        }
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.point_in_time.as_ref().filter(|_| !self.is_needed_later) {
            // It expires by itself otherwise.
            let _ = self.index.close_point_in_time(id);
        }
    }
}
