//! Moving an index to a cluster (`push`), and copying one from there (`pull`).
//!
//! Both plan before they write, so that what cannot carry over is named while nothing has changed. Both read their
//! result back and compare a digest of it with what they sent. A push resumes from a checkpoint in its target; a
//! pull starts again, since a cluster's view does not outlast the process that reads it.

mod checkpoint;
mod digest;
mod download;
mod misfits;
mod options;
mod plan;
mod pull;
mod push;
mod rejects;
mod staging;
mod survey;
mod upload;
mod view;

pub use misfits::Misfits;
pub use options::{MoveOptions, Moved};
pub use plan::{PlannedShard, PushPreview};
pub use pull::{Pull, PullPreview};
pub use push::{Push, StartedPush};
pub use survey::Collision;
