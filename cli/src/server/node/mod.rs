//! Everything that the server holds between requests.

mod aliases;
mod catalog;
mod contexts;
mod entry;

use std::path::PathBuf;
use std::time::Duration;

use shardwell::WriterOptions;

pub use aliases::{Alias, Aliases};
pub use catalog::{Catalog, Leniency};
pub use contexts::{Contexts, Scroll};
pub use entry::Entry;

/// What the server calls itself where Elasticsearch gives the name of a node or a cluster.
pub const NAME: &str = "shardwell";

/// Long enough for a command that writes one document. Searches of that index wait too.
const LOCK_WAIT: Duration = Duration::from_millis(250);

pub struct Node {
    pub catalog: Catalog,
    pub contexts: Contexts,
    pub search_timeout: Duration,
}

impl Node {
    pub fn open(data: PathBuf, writer: WriterOptions, search_timeout: Duration) -> anyhow::Result<Self> {
        Ok(Self {
            catalog: Catalog::open(data, writer.lock_wait(LOCK_WAIT))?,
            contexts: Contexts::default(),
            search_timeout,
        })
    }
}
