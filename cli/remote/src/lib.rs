//! The client of an OpenSearch or Elasticsearch cluster: search it, write to it, and move a [`shardwell`] index to
//! or from it.
//!
//! A request is repeated, on the next node, while its fault may pass. A result that some shard has not answered is
//! an error. Nothing is printed: notices and progress go to the [`Connection`]'s observer.
//!
//! ```no_run
//! use shardwell::Catalog;
//! use shardwell_remote::{Cluster, Connection, Credentials, MoveOptions, Pull, Push, Search};
//!
//! let connection = Connection::default().credentials(Credentials::from_env()?);
//! let remote = Cluster::new("https://search.example:9200", &connection)?.index("books")?;
//! let (catalog, options) = (Catalog::new("shardwell-data"), MoveOptions::default());
//!
//! let local = [catalog.open("books")?];
//! let moved = Push::plan(&local, &remote, &options)?.start()?.finish(|| eprintln!("run again to resume"))?;
//! println!("{} documents on {} shards", moved.docs, moved.to_shards);
//!
//! for hit in remote.search(&Search::matching("title:whale").with("size", 3))?.parse()?.hits.hits {
//!     println!("{:?} {:?}", hit.id, hit.score);
//! }
//!
//! Pull::plan(&remote, &catalog, "books-again", &options)?.run()?;
//! # Ok::<(), shardwell_remote::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Connect | [`Cluster`], [`Connection`] |
//! | Search, count, export, get, write or load files | [`RemoteIndex`], [`Search`], [`reply`] |
//! | Move an index | [`Push`], [`Pull`], [`MoveOptions`] |

#![warn(missing_docs)]

mod comments;
mod definition;
mod error;
mod http;
mod index;
mod product;
mod question;
mod refusal;
pub mod reply;
mod search;
mod transfer;

pub use error::{Error, ErrorKind, Result};
pub use http::{Connection, Credentials};
pub use index::{Cluster, Deletion, RemoteIndex, Review, SearchText, Update};
pub use question::{Condition, Fields, Group, Grouping, Groups, Measure, Nearness};
pub use search::Search;
pub use transfer::{
    Collision, Misfits, MoveOptions, Moved, PlannedShard, Pull, PullPreview, Push, PushPreview, StartedPush,
};

// For this project's other crates. Not a stable API.
#[doc(hidden)]
pub use http::address::is_url;
