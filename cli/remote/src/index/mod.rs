//! An index on a cluster, or several that are read as one.
//!
//! This file has its name, and each of the others adds the methods of one subject. Every request is safe to
//! repeat: each write names its id, and a scroll counts its documents. A list or a pattern is only ever read, so
//! that one call cannot change many indexes.

mod bulk;
mod completeness;
mod delete;
mod diagnose;
mod documents;
mod load;
mod page;
mod schema;
mod scroll;
mod search;

use std::fmt::{self, Display};
use std::sync::{Arc, OnceLock};

use shardwell_ingest::Observer;

pub(crate) use self::bulk::{BulkWrite, batches};
pub use self::delete::Deletion;
pub use self::diagnose::Review;
pub use self::documents::Update;
pub(crate) use self::page::StoredHit;
pub use self::search::SearchText;
use crate::error::{Error, ErrorKind, Result};
use crate::http::address::{self, encode};
use crate::http::{Client, Connection};
use crate::product::Product;

/// The nodes of one cluster. It is cheap to clone, and sends nothing until an index is asked for something.
#[derive(Clone)]
pub struct Cluster {
    client: Arc<Client>,
}

impl Cluster {
    /// The cluster at one URL, or at several with commas between: a request that fails goes to the next.
    pub fn new(nodes: &str, connection: &Connection) -> Result<Self> {
        Ok(Self { client: Arc::new(Client::new(address::nodes(nodes)?, connection)?) })
    }

    /// An index or an alias; or, for reading only, a list `a,b` or a pattern `logs-*`.
    pub fn index(&self, expression: &str) -> Result<RemoteIndex> {
        RemoteIndex::new(self.client.clone(), expression)
    }
}

/// An index on a cluster. It displays as its URL.
#[derive(Clone)]
pub struct RemoteIndex {
    client: Arc<Client>,
    name: String,
    product: OnceLock<Product>,
}

impl Display for RemoteIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.client.first_node(), self.name)
    }
}

impl RemoteIndex {
    /// The index that a URL ends with, as in `http://a:9200,http://b:9200/books`.
    pub fn at(url: &str, connection: &Connection) -> Result<Self> {
        let (nodes, name) = address::index(url)?;
        Self::new(Arc::new(Client::new(nodes, connection)?), &name)
    }

    fn new(client: Arc<Client>, expression: &str) -> Result<Self> {
        check_expression(expression)?;
        Ok(Self { client, name: expression.to_owned(), product: OnceLock::new() })
    }

    /// The name, the list or the pattern, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Another index of the same cluster, by a name that the cluster has given.
    fn sibling(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    fn is_one_name(&self) -> bool {
        !self.name.contains([',', '*']) && self.name != "_all"
    }

    /// Comes before the first request of anything that writes.
    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.is_one_name() {
            return Ok(());
        }
        let message = format!("{:?} is a list or a pattern, and a change goes to one index", self.name);
        Err(Error::new(ErrorKind::SeveralIndexes, message).with_hint("name the index"))
    }

    fn path(&self, endpoint: &str) -> String {
        format!("/{}{endpoint}", encode(&self.name))
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        self.client.observer()
    }

    pub(crate) fn product(&self) -> Result<Product> {
        if let Some(known) = self.product.get() {
            return Ok(*known);
        }
        let product = Product::ask(&self.client)?;
        Ok(*self.product.get_or_init(|| product))
    }
}

/// Keeps out what a cluster would take for an endpoint, or for a step in a path.
fn check_expression(expression: &str) -> Result<()> {
    for (position, item) in expression.split(',').enumerate().filter(|&(_, item)| item != "_all") {
        let item = item.strip_prefix('-').filter(|_| position > 0).unwrap_or(item);
        // On a cluster a name may start with a dot, as those of a data stream's indexes do.
        let name = item.strip_prefix('.').unwrap_or(item);
        shardwell::check_index_name(&name.replace('*', "x"))?;
    }
    Ok(())
}
