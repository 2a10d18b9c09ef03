//! Where a command's INDEX is: in the data directory, or on a cluster.
//!
//! The commands that take `--url` are written once, against [`Backend`], and the choice is made once, from the
//! arguments. An implementation only calls its library, and says on standard error what that has noticed.

mod cluster;
mod directory;
pub mod doubts;
mod local;
mod resources;

use std::io::Write;

use anyhow::Result;
use serde_json::Value;
use shardwell::SearchResponse;
use shardwell_ingest::{ExportFormat, Exported, FileHit, Load, Summary};
use shardwell_remote::reply::{DocumentReply, SearchReply, WriteReply};
use shardwell_remote::{Fields, Search, SearchText, Update};

pub use self::cluster::OnCluster;
pub use self::directory::Directory;
pub use self::local::Local;
pub use self::resources::{Resources, writer_options};
use crate::output::{self, IndexStats};

/// The indexes that a command's INDEX stands for. Reads take all of them, and writes refuse all but one.
pub trait Backend {
    /// Creates the index from a create-index body, and returns its number of shards.
    fn create(&self, body: &str, shards: Option<u32>) -> Result<u32>;

    /// Loads files. `None` after Ctrl-C.
    fn load(&self, load: &Load, resources: &Resources) -> Result<Option<Summary>>;

    /// `None` if the document is missing.
    fn update(&self, update: Update<'_>) -> Result<Option<WriteReply>>;

    /// One reply for each id.
    fn delete(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<WriteReply>>;

    /// Deletes the matches, and returns their number.
    fn delete_matches(&self, search: &Search, is_loose: bool) -> Result<u64>;

    /// How many documents [`Self::delete_matches`] would delete, and at most `sample` of them.
    fn preview_delete(&self, search: &Search, is_loose: bool, sample: usize) -> Result<(u64, Vec<Exported>)>;

    /// For each index in turn, one reply for each id.
    fn get(&self, ids: &[String], routing: Option<&str>) -> Result<Vec<DocumentReply>>;

    fn has_routed_documents(&self) -> Result<bool>;

    /// `fields` are those of `--fields`, which may be misspelt.
    fn search(&self, search: &Search, fields: &[String]) -> Result<Found>;

    /// In an index of folders, [`Self::search`] with at most `most_lines` of each file. Otherwise `None`.
    fn search_files(&self, _search: &Search, _most_lines: usize) -> Result<Option<(Found, Vec<FileHit>)>> {
        Ok(None)
    }

    fn count(&self, search: &Search) -> Result<u64>;

    fn export(&self, export: &Export<'_>, out: &mut dyn Write) -> Result<()>;

    /// Each index's name and mappings.
    fn mappings(&self) -> Result<Vec<(String, Value)>>;

    fn fields(&self) -> Result<Fields> {
        Ok(Fields::of(self.mappings()?.iter().map(|(_, mappings)| mappings)))
    }

    /// Each index's name and size.
    fn stats(&self) -> Result<Vec<(String, IndexStats)>>;
}

/// What to export, and how.
pub struct Export<'a> {
    pub search: &'a Search,
    pub format: &'a ExportFormat,
    /// Those of `--fields`, which may be misspelt.
    pub fields: &'a [String],
    pub point_in_time: Option<&'a str>,
}

/// A search's result, kept as it came until it is known which form will be shown.
pub enum Found {
    Local(Box<SearchResponse>),
    Cluster(SearchText),
}

impl Found {
    pub fn print_json(&self) -> Result<()> {
        match self {
            Self::Local(response) => output::print_json(response),
            Self::Cluster(text) => output::print_json(&text.json()?),
        }
    }

    /// What output for people is drawn from.
    pub fn into_reply(self) -> Result<SearchReply> {
        Ok(match self {
            Self::Local(response) => SearchReply::try_from(*response)?,
            Self::Cluster(text) => text.parse()?,
        })
    }
}
