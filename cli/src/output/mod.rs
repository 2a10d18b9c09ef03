//! Everything that a person sees. Results go to standard output, all else to standard error.
//!
//! Text from documents, files and servers passes through [`safe`] before it is shown.

mod message;
mod progress;
mod stdout;
mod table;
mod text;

mod aggregations;
pub mod csv;
mod document;
mod hits;
pub mod lines;
mod profile;
mod reply;
mod shards;

pub use document::{document, written};
pub use hits::{MATCH_END, MATCH_START, search_results};
pub use message::{Failure, closest, hint, hinted, note, refuse_flags, report, usage, warn};
pub use progress::{Unit, progress_bar, spinner};
pub use reply::{DocumentReply, Exported, SearchReply, Total, WriteReply, millis};
pub use shards::{StatsReply, planned_shards, skew, stats};
pub use stdout::{pipe_closed, print, print_json, stdout};
pub use table::Table;
pub use text::{bytes, count, duration, number, percent, safe, safe_lines, shell_word};
