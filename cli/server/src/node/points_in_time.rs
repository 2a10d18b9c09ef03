//! The catalog's points in time, under the server's limits.
//!
//! Whether one is open is decided by its leases on the disk, at every use, because a command may have opened,
//! renewed or closed it. The table here only remembers those that the server has opened or used: to count
//! them, to keep their snapshots between pages, and to free their files when they end.
//!
//! A lease is of an index's last commit. A refresh commits before searches see it, so a point in time has all
//! that a search before it could have found.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use shardwell::{Catalog, ErrorKind, PointInTime};

use super::indexes::Indexes;
use super::limits::{MAX_KEEP_ALIVE, check_keep_alive, check_room};
use crate::error::{Error, Result};

pub struct PointsInTime {
    indexes: Arc<Indexes>,
    known: Mutex<HashMap<String, Known>>,
    /// Uses share it and a close takes it whole: a renewal beside a close would write the lease again.
    closing: RwLock<()>,
}

#[derive(Clone)]
struct Known {
    /// From its first use on.
    opened: Option<PointInTime>,
    /// What was last asked of the server, and holds for uses that ask nothing.
    keep_alive: Option<Duration>,
    /// When to ask the disk whether it has ended.
    due: Instant,
}

impl PointsInTime {
    pub fn new(indexes: Arc<Indexes>) -> Self {
        Self { indexes, known: Mutex::default(), closing: RwLock::default() }
    }

    fn catalog(&self) -> &Catalog {
        self.indexes.catalog()
    }

    /// Returns the id.
    pub fn open(&self, names: &[&str], keep_alive: Duration) -> Result<String> {
        check_keep_alive(keep_alive)?;
        check_room(self.known.lock().len())?;
        let id = self.catalog().open_point_in_time(names, keep_alive)?;
        let known = Known { opened: None, keep_alive: Some(keep_alive), due: due_in(keep_alive) };
        // Other requests may have taken the room while the leases were written.
        if let Err(no_room) = self.remember(&id, known) {
            self.close(&[id])?;
            return Err(no_room);
        }
        Ok(id)
    }

    /// Each use keeps a point in time for `keep_alive` more, or for as long as the server was last asked.
    pub fn get(&self, id: &str, keep_alive: Option<Duration>) -> Result<PointInTime> {
        keep_alive.map(check_keep_alive).transpose()?;
        let _no_close = self.closing.read();
        let earlier = self.known.lock().get(id).cloned();
        let (opened, last_asked) = earlier.map_or((None, None), |known| (known.opened, known.keep_alive));
        let keep_alive = keep_alive.or(last_asked);
        let missing_as_context = |error: shardwell::Error| match error.kind() {
            ErrorKind::ContextMissing => Error::no_context(id),
            _ => error.into(),
        };

        let opened = match opened {
            Some(opened) => opened,
            None => self.open_snapshots(id).map_err(missing_as_context)?,
        };
        let time_left = match keep_alive {
            Some(keep_alive) => {
                self.catalog().renew_point_in_time(id, keep_alive).map_err(missing_as_context)?;
                keep_alive
            }
            None => self.catalog().point_in_time_left(id)?.ok_or_else(|| Error::no_context(id))?,
        };
        // One that a command opened works without room in the table too. It is only opened anew for each page.
        let _unremembered =
            self.remember(id, Known { opened: Some(opened.clone()), keep_alive, due: due_in(time_left) });
        Ok(opened)
    }

    /// Shares the maps of the segments that searches have open, since a process gets only so many.
    fn open_snapshots(&self, id: &str) -> shardwell::Result<PointInTime> {
        let entries = PointInTime::indexes_of(id).into_iter().filter_map(|name| self.indexes.known(name));
        // An index that cannot be searched has nothing to share, and its lease may still open.
        let current: Vec<_> = entries.filter_map(|entry| entry.snapshot().ok()).collect();
        self.catalog().point_in_time_beside(id, &current)
    }

    fn remember(&self, id: &str, state: Known) -> Result<()> {
        let mut known = self.known.lock();
        if !known.contains_key(id) {
            check_room(known.len())?;
        }
        known.insert(id.to_owned(), state);
        Ok(())
    }

    /// Returns how many of them were open.
    pub fn close(&self, ids: &[String]) -> Result<usize> {
        let mut closed = 0;
        let mut names = BTreeSet::new();
        for id in ids {
            let _no_use = self.closing.write();
            let was_known = self.known.lock().remove(id).is_some();
            let held = PointInTime::indexes_of(id);
            // One over no index has no lease that could tell.
            let was_open = self.catalog().close_point_in_time(id)? || (was_known && held.is_empty());
            closed += usize::from(was_open);
            names.extend(held);
        }
        for entry in names.into_iter().filter_map(|name| self.indexes.known(name)) {
            entry.remove_unused_files();
        }
        Ok(closed)
    }

    /// Those of the whole data directory, each with the `keep_alive` last asked of the server, or else its time left.
    pub fn list(&self) -> Result<Vec<(String, Duration)>> {
        let mut open = Vec::new();
        for id in self.catalog().points_in_time()? {
            let Some(time_left) = self.catalog().point_in_time_left(&id)? else { continue };
            let asked = self.known.lock().get(&id).and_then(|known| known.keep_alive);
            open.push((id, asked.unwrap_or(time_left)));
        }
        Ok(open)
    }

    /// Closes those of the whole data directory, whoever opened them, and returns their ids.
    pub fn close_all(&self) -> Result<Vec<String>> {
        let mut ids = self.known_ids(|_, _| true);
        ids.extend(self.catalog().points_in_time()?);
        ids.sort();
        ids.dedup();
        self.close(&ids)?;
        Ok(ids)
    }

    /// After an index is deleted, frees what its points in time hold of other indexes.
    pub fn close_those_of(&self, index: &str) -> Result<()> {
        self.close(&self.known_ids(|id, _| PointInTime::indexes_of(id).contains(&index))).map(drop)
    }

    pub fn expire(&self) -> Result<()> {
        let now = Instant::now();
        let mut ended = Vec::new();
        for id in self.known_ids(|_, known| known.due <= now) {
            let time_left = self.catalog().point_in_time_left(&id).inspect_err(|_| {
                // It is left to its leases, or the same failure would be told at every tick.
                self.known.lock().remove(&id);
            })?;
            match time_left.filter(|_| !PointInTime::indexes_of(&id).is_empty()) {
                Some(time_left) => self.postpone(&id, time_left),
                None => ended.push(id),
            }
        }
        self.close(&ended).map(drop)
    }

    fn postpone(&self, id: &str, time_left: Duration) {
        if let Some(known) = self.known.lock().get_mut(id) {
            known.due = due_in(time_left);
        }
    }

    fn known_ids(&self, is_wanted: impl Fn(&str, &Known) -> bool) -> Vec<String> {
        let known = self.known.lock();
        known.iter().filter(|(id, known)| is_wanted(id, known)).map(|(id, _)| id.clone()).collect()
    }
}

/// A command can open a point in time for longer than an `Instant` reaches.
fn due_in(time_left: Duration) -> Instant {
    Instant::now() + time_left.min(MAX_KEEP_ALIVE)
}
