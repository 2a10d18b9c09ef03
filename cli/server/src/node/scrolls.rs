//! The open scrolls. Each holds snapshots, and so their files, until it is closed or expires.
//!
//! A scroll has a position, which moves with every page, so it lives in memory and ends with the server.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use shardwell::{SearchRequest, SearchResponse, Snapshot, Supervisor};

use super::limits::{check_keep_alive, check_room};
use crate::error::{Error, Exception, Result};

#[derive(Default)]
pub struct Scrolls {
    by_id: Mutex<HashMap<String, OpenScroll>>,
}

struct OpenScroll {
    /// Under a lock of its own, so that a slow page holds up no other scroll.
    position: Arc<Mutex<Position>>,
    indexes: Vec<String>,
    keep_alive: Duration,
    expiry: Instant,
}

/// Where a scroll stands.
struct Position {
    pages: shardwell::Scroll,
    /// The answer once there are no more pages.
    end: SearchResponse,
}

impl Scrolls {
    /// Returns the new scroll's id and its first page.
    pub fn start(
        &self,
        snapshots: &[Snapshot],
        search: &SearchRequest,
        keep_alive: Duration,
    ) -> Result<(String, SearchResponse)> {
        check_keep_alive(keep_alive)?;
        let mut pages = Snapshot::scroll_all(snapshots, search)?;
        let first =
            pages.next().ok_or_else(|| Error::new(Exception::Internal, "the scroll has no page"))??;
        let scroll = OpenScroll {
            position: Arc::new(Mutex::new(Position { pages, end: first.emptied() })),
            indexes: snapshots.iter().map(|snapshot| snapshot.name().to_owned()).collect(),
            keep_alive,
            expiry: Instant::now() + keep_alive,
        };
        let id = format!("{:032x}", fastrand::u128(..));
        let mut by_id = self.by_id.lock();
        check_room(by_id.len())?;
        by_id.insert(id.clone(), scroll);
        Ok((id, first))
    }

    /// Each page keeps a scroll for `keep_alive` more, or for as long as was last asked. A page that fails can be
    /// asked for again.
    pub fn next_page(
        &self,
        id: &str,
        keep_alive: Option<Duration>,
        supervisor: Arc<dyn Supervisor>,
    ) -> Result<SearchResponse> {
        let position = self.renew(id, keep_alive)?;
        let Position { pages, end } = &mut *position.lock();
        Ok(pages.next_under(supervisor).transpose()?.unwrap_or_else(|| end.clone()))
    }

    fn renew(&self, id: &str, keep_alive: Option<Duration>) -> Result<Arc<Mutex<Position>>> {
        let (mut by_id, now) = (self.by_id.lock(), Instant::now());
        let scroll = by_id.get_mut(id).filter(|scroll| scroll.expiry > now);
        let scroll = scroll.ok_or_else(|| Error::no_context(id))?;
        if let Some(keep_alive) = keep_alive {
            check_keep_alive(keep_alive)?;
            scroll.keep_alive = keep_alive;
        }
        scroll.expiry = now + scroll.keep_alive;
        Ok(scroll.position.clone())
    }

    /// Tells whether it was open.
    pub fn close(&self, id: &str) -> bool {
        self.by_id.lock().remove(id).is_some()
    }

    /// Returns how many were open.
    pub fn close_all(&self) -> usize {
        self.by_id.lock().drain().count()
    }

    pub fn count_of(&self, index: &str) -> usize {
        self.by_id.lock().values().filter(|scroll| scroll.indexes.iter().any(|name| name == index)).count()
    }

    pub fn close_those_of(&self, index: &str) {
        self.by_id.lock().retain(|_, scroll| scroll.indexes.iter().all(|name| name != index));
    }

    pub fn expire(&self) {
        let now = Instant::now();
        self.by_id.lock().retain(|_, scroll| scroll.expiry > now);
    }
}
