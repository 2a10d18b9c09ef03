//! An index's settings and mappings on their way to or from a cluster. Nothing here sends a request.
//!
//! A `Blueprint` may hold anything, since each side has what the other lacks. `dialect` spells one for a server,
//! `union` makes one of several, and `import` fits one into a `Definition`. Whatever is lost on the way is listed.

mod blueprint;
mod dialect;
mod import;
mod types;
mod union;

pub use blueprint::Blueprint;
pub use import::Import;
pub use union::Union;
