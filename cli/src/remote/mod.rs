//! An index on an OpenSearch or Elasticsearch cluster.
//!
//! `client` sends a request, and sends it again while the fault may pass. Every request made here is safe to
//! repeat: each write names its id, and a scroll counts its documents.

mod address;
mod blueprint;
mod bulk;
mod client;
mod import;
mod index;
mod refusal;
mod scroll;

pub use address::is_url;
pub use blueprint::Blueprint;
pub use bulk::{Batch, Guard, Write, check_source};
pub use client::Options;
pub use import::Import;
pub use index::{RemoteIndex, Search};
use refusal::Refusal;
