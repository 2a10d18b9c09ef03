//! Everything that the server holds between requests.
//!
//! Names, aliases and points in time are the catalog's, and so on the disk. What is here is what only a running
//! process can have: each index's writer, opened snapshots, scrolls and tasks.

mod entry;
mod indexes;
mod limits;
mod points_in_time;
mod scrolls;
mod settings;
pub mod task_results;
mod tasks;

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use shardwell::{Catalog, CatalogChange, Definition, LivePool, WordLists};

use self::entry::Writing;
pub use self::entry::{Colour, Entry};
pub use self::indexes::Addressed;
use self::indexes::Indexes;
use self::points_in_time::PointsInTime;
use self::scrolls::Scrolls;
use self::settings::Settings;
use self::tasks::Tasks;
pub use self::tasks::{Outcome, Task};
use crate::allowance::Budget;
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use crate::options::Options;
use crate::server_error::ServerError;

/// What the server calls itself where Elasticsearch gives the name of a node or a cluster.
pub const NAME: &str = "shardwell";

/// Long enough for a command that writes one document.
const LOCK_WAIT: Duration = Duration::from_millis(250);

pub struct Node {
    pub indexes: Arc<Indexes>,
    pub scrolls: Scrolls,
    pub tasks: Tasks,
    pub settings: Settings,
    pub points_in_time: PointsInTime,
    pub search_timeout: Duration,
    word_lists: Option<WordLists>,
    pub metrics: Metrics,
    pub budget: Budget,
    pub requests: AtomicUsize,
}

impl Node {
    /// `holder` is what the locks of its indexes say.
    pub fn open(catalog: Catalog, options: &Options, holder: String) -> Result<Self, ServerError> {
        let metrics =
            Metrics::new().map_err(std::io::Error::other).map_err(ServerError::io("keep metrics"))?;
        let writing = Writing {
            options: options.writer.clone().holder(holder).lock_wait(LOCK_WAIT),
            pool: LivePool::new(options.total_memory_bytes())?,
            failures: metrics.background_failures.clone(),
        };
        let indexes = Arc::new(Indexes::open(catalog, writing)?);
        Ok(Self {
            settings: Settings::load(indexes.catalog())?,
            points_in_time: PointsInTime::new(indexes.clone()),
            indexes,
            scrolls: Scrolls::default(),
            tasks: Tasks::default(),
            search_timeout: options.search_timeout,
            word_lists: options.word_lists.clone(),
            metrics,
            budget: Budget::default(),
            requests: AtomicUsize::new(0),
        })
    }

    pub fn requests_under_way(&self) -> usize {
        self.requests.load(Relaxed)
    }

    pub fn catalog(&self) -> &Catalog {
        self.indexes.catalog()
    }

    /// A body with the lines of each word list in place of its path. Without a folder the paths stay, and whoever
    /// reads the body refuses them.
    pub fn with_word_lists<'a>(&self, body: &'a str) -> Result<Cow<'a, str>> {
        Ok(match &self.word_lists {
            Some(lists) => lists.copy_into_json(body)?.into(),
            None => body.into(),
        })
    }

    /// The index that takes the writes to a name. A missing one is made, if the cluster settings allow that.
    pub fn write_index_or_new(&self, name: &str, fallback: impl FnOnce() -> Definition) -> Result<Addressed> {
        let allowed = self.settings.in_force().check_auto_create(name);
        match allowed {
            Ok(()) => self.indexes.write_index_or_new(name, fallback),
            Err(refusal) => self.indexes.write_index(name)?.ok_or_else(|| Error::from(refusal).of(name)),
        }
    }

    /// Changes aliases and deletes indexes, with the scrolls and points in time that read them.
    pub fn change(&self, change: &CatalogChange) -> Result<()> {
        self.indexes.change(change)?;
        for name in change.removed_indexes() {
            self.scrolls.close_those_of(name);
            self.points_in_time.close_those_of(name)?;
        }
        Ok(())
    }

    /// Lets go of what has expired, and of indexes that another process has dropped. Opens those anew whose writing
    /// has stopped.
    pub fn tidy(&self) {
        self.scrolls.expire();
        self.indexes.forget_dropped();
        self.indexes.all().iter().for_each(|entry| entry.recover());
        if let Err(error) = self.points_in_time.expire() {
            tracing::warn!(error = error.to_string(), "cannot let go of a point in time");
        }
    }
}
