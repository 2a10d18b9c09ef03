//! Scrolls and points in time. Each holds snapshots, and so their files, until it is closed or expires.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use shardwell::{SearchRequest, SearchResponse, Snapshot};

use crate::server::error::{Error, Result};

/// Of each kind. This and the next are Elasticsearch's limits.
const MAX_OPEN: usize = 500;
const MAX_KEEP_ALIVE: Duration = Duration::from_hours(24);

#[derive(Default)]
pub struct Contexts {
    pub scrolls: Table<Mutex<Scroll>>,
    pub points_in_time: Table<()>,
}

/// Where a scroll stands.
pub struct Scroll {
    pages: shardwell::Scroll,
    /// The answer once there are no more pages. After a failure it is that failure, since an empty page
    /// would tell a client that it has seen everything.
    end: Result<SearchResponse>,
}

impl Scroll {
    /// Returns the first page too.
    pub fn start(snapshots: &[Snapshot], search: &SearchRequest) -> Result<(Self, SearchResponse)> {
        let mut pages = Snapshot::scroll_all(snapshots, search)?;
        let first = pages.next().expect("a scroll has a first page")?;
        Ok((Self { pages, end: Ok(first.emptied()) }, first))
    }

    pub fn next_page(&mut self) -> Result<SearchResponse> {
        match self.pages.next() {
            Some(Ok(page)) => return Ok(page),
            Some(Err(error)) => self.end = Err(error.into()),
            None => {}
        }
        self.end.clone()
    }
}

impl Contexts {
    pub fn expire(&self) {
        let now = Instant::now();
        self.scrolls.retain(|open| open.expiry > now);
        self.points_in_time.retain(|open| open.expiry > now);
    }

    /// Closes all that read this index.
    pub fn forget(&self, index: &str) {
        let spares = |snapshots: &[Snapshot]| snapshots.iter().all(|snapshot| snapshot.name() != index);
        self.scrolls.retain(|open| spares(&open.context.snapshots));
        self.points_in_time.retain(|open| spares(&open.context.snapshots));
    }
}

pub struct Context<T> {
    pub snapshots: Vec<Snapshot>,
    pub state: T,
}

pub struct Table<T>(Mutex<HashMap<String, Open<T>>>);

struct Open<T> {
    context: Arc<Context<T>>,
    keep_alive: Duration,
    expiry: Instant,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Table<T> {
    pub fn open(&self, id: &str, snapshots: Vec<Snapshot>, state: T, keep_alive: Duration) -> Result<()> {
        let expiry = expiry(keep_alive)?;
        let mut table = self.0.lock();
        if table.len() >= MAX_OPEN {
            return Err(Error::overloaded(format_args!(
                "the limit of {MAX_OPEN} open contexts of this kind is reached; close some, or wait for them to expire"
            )));
        }
        table.insert(
            id.to_owned(),
            Open { context: Arc::new(Context { snapshots, state }), keep_alive, expiry },
        );
        Ok(())
    }

    /// Each use keeps a context for `keep_alive` more, or for as long as was last asked.
    pub fn get(&self, id: &str, keep_alive: Option<Duration>) -> Result<Arc<Context<T>>> {
        let mut table = self.0.lock();
        let open = table.get_mut(id).filter(|open| open.expiry > Instant::now()).ok_or_else(|| {
            let reason = format!("No search context found for id [{id}]: it has expired or was closed");
            Error::new(404, "search_context_missing_exception", reason)
        })?;
        let keep_alive = keep_alive.unwrap_or(open.keep_alive);
        (open.expiry, open.keep_alive) = (expiry(keep_alive)?, keep_alive);
        Ok(open.context.clone())
    }

    /// Tells whether it was open.
    pub fn close(&self, id: &str) -> bool {
        self.0.lock().remove(id).is_some()
    }

    pub fn ids(&self) -> Vec<String> {
        self.0.lock().keys().cloned().collect()
    }

    fn retain(&self, stays: impl Fn(&Open<T>) -> bool) {
        self.0.lock().retain(|_, open| stays(open));
    }
}

fn expiry(keep_alive: Duration) -> Result<Instant> {
    if keep_alive > MAX_KEEP_ALIVE {
        return Err(Error::argument("the time to keep a context alive is longer than the limit of 24h"));
    }
    Ok(Instant::now() + keep_alive)
}
