//! An index on an OpenSearch or Elasticsearch cluster.
//!
//! `client` sends a request, and sends it again while the fault may pass. Every request made here is safe to
//! repeat: each write names its id, and a scroll counts its documents. `product` knows how servers differ, and
//! `dialect` puts a definition in the terms of each.

mod address;
mod agent;
mod blueprint;
mod bulk;
mod client;
mod comments;
mod completeness;
mod dialect;
mod import;
mod index;
mod page;
mod product;
mod proxy;
mod refusal;
mod scroll;
mod trust;
mod union;

pub use address::is_url;
pub use blueprint::Blueprint;
pub use bulk::{Batch, Guard, Write, check_source};
pub use client::Options;
pub use import::Import;
pub use index::{RemoteIndex, Search};
pub use page::Hit;
pub use product::Product;
use refusal::Refusal;
pub use union::Union;
