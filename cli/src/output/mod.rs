//! Everything that a person sees. Results go to standard output, all else to standard error.
//!
//! Text from documents, files and servers passes through [`safe`] before it is shown.

mod message;
mod progress;
mod stdout;
mod table;
mod text;

mod aggregations;
mod document;
mod explanation;
mod files;
pub mod findings;
mod grid;
mod hits;
mod profile;
mod shards;
mod storage;
mod summary;

pub use document::{document, written};
pub use explanation::Detail;
pub use files::file_lines;
pub use grid::{grid, groups};
pub use hits::{MATCH_END, MATCH_START, page_summary, search_results};
pub use message::{hint, hinted, is_usage, note, refuse_flags, report, usage, warn};
pub use progress::{Unit, copying_bar, progress_bar, spinner};
pub use shards::{IndexStats, planned_shards, stats};
pub use stdout::{pipe_closed, print, print_json, stdout, stdout_through};
pub use storage::{field_sizes, storage_runs};
pub use summary::load_summary;
pub use table::Table;
pub use text::{bytes, count, duration, number, percent, safe, safe_lines, shell_word};
