//! The arguments that several commands make a request of: a query, conditions, `--body`, a sort and the shards to read.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};
use shardwell_remote::{Condition, Search};

use crate::backend::Backend;
use crate::output::{hinted, refuse_flags};
use crate::watcher::Watcher;

/// Which documents a command reads.
#[derive(clap::Args)]
pub struct Selection {
    /// Words, "a phrase", +must, -not, field:word, year:>1900, pre*, fuzzy~, AND, OR [default: everything]
    pub query: Option<String>,

    /// The rest of a query that was typed without quotes.
    #[arg(hide = true)]
    pub more: Vec<String>,

    /// An Elasticsearch search body; - is standard input. With QUERY too, a document must match both
    #[arg(long, value_name = "FILE")]
    pub body: Option<PathBuf>,

    /// Read only the shards of these routing keys (a,b). This is not a filter: other keys share a shard
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub routing: Vec<String>,

    /// Read only these shards
    #[arg(long, value_name = "_shards:0,1")]
    pub preference: Option<String>,

    /// Every word must match, each in any field
    #[arg(long)]
    and: bool,

    /// Words match their near spellings too
    #[arg(long)]
    fuzzy: bool,

    #[command(flatten)]
    pub conditions: Conditions,
}

/// `--where` and `--since`.
#[derive(clap::Args)]
pub struct Conditions {
    /// Only documents with exactly this value; != < <= > >= work too (repeatable)
    #[arg(long = "where", value_name = "FIELD=VALUE")]
    conditions: Vec<Condition>,

    /// Only documents from this long ago, such as 1h or 7d, or from a date, by @timestamp or the only date field
    #[arg(long, value_name = "[FIELD=]TIME", value_parser = Condition::since)]
    since: Option<Condition>,
}

impl Conditions {
    fn are_given(&self) -> bool {
        !self.conditions.is_empty() || self.since.is_some()
    }

    pub fn narrow(&self, search: &mut Search, backend: &dyn Backend) -> Result<()> {
        if self.are_given() {
            let fields = backend.fields()?;
            let queries =
                self.conditions.iter().chain(&self.since).map(|condition| condition.to_query(&fields));
            search.filter(queries.collect::<Result<_, _>>()?);
        }
        Ok(())
    }
}

/// One key of `--sort`.
#[derive(Clone)]
pub struct SortKey {
    field: String,
    order: Option<String>,
}

impl SortKey {
    /// `FIELD`, `FIELD:asc` or `FIELD:desc`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (field, order) =
            text.trim().rsplit_once(':').map_or((text.trim(), None), |(field, order)| (field, Some(order)));
        match order.map(str::to_lowercase) {
            Some(order) if order != "asc" && order != "desc" => {
                Err(format!("the order after the colon is asc or desc, not {order:?}"))
            }
            order => Ok(Self { field: field.to_owned(), order }),
        }
    }

    /// Puts the keys in place of the body's `sort`. Text sorts by its keyword.
    pub fn apply(keys: &[Self], search: &mut Search, backend: &dyn Backend) {
        if !keys.is_empty() {
            // Whoever may not see the mapping may still sort, and the search tells of any other fault.
            let fields = backend.fields().unwrap_or_default();
            let entry = |key: &Self| fields.sort_key(&key.field, key.order.as_deref());
            search.body.insert("sort".to_owned(), keys.iter().map(entry).collect());
        }
    }
}

/// `A=B`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    pair.map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("it needs two names with = between them")
}

/// Whose term statistics score a shard's documents.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum SearchType {
    /// The whole index's, so that the shard count cannot change a score
    #[default]
    DfsQueryThenFetch,
    /// Each shard's own, which is Elasticsearch's default
    QueryThenFetch,
}

impl From<SearchType> for shardwell::SearchType {
    fn from(search_type: SearchType) -> Self {
        match search_type {
            SearchType::DfsQueryThenFetch => Self::DfsQueryThenFetch,
            SearchType::QueryThenFetch => Self::QueryThenFetch,
        }
    }
}

impl Selection {
    pub fn search(&self) -> Result<Search> {
        let words: Vec<_> = self.query.iter().chain(&self.more).map(String::as_str).collect();
        let mut search = Search::default();
        refuse_flags(
            "without a query",
            &[("--and", self.and && words.is_empty()), ("--fuzzy", self.fuzzy && words.is_empty())],
        )?;
        let forgiven = |text: String| if self.fuzzy { shardwell::with_near_spellings(&text) } else { text };
        search.query_string = (!words.is_empty()).then(|| words.join(" ")).map(forgiven);
        search.all_words = self.and;
        search.body = read_object(self.body.as_deref())?;
        search.routing = self.routing.iter().flat_map(|keys| split_keys(keys)).collect();
        search.preference = self.preference.clone();
        Ok(search)
    }
}

/// Refuses the parts of a search body that `command` would not act on.
pub fn allow_only(search: &Search, command: &str, keys: &[&str]) -> Result<()> {
    match search.body.keys().find(|key| !keys.contains(&key.as_str())) {
        None => Ok(()),
        Some(key) => Err(hinted(
            format!("{command} does not take {key:?} in its body"),
            format!("it takes only: {}", keys.join(", ")),
        )),
    }
}

/// Commas part routing keys, as in Elasticsearch; `\,` is a comma inside one.
fn split_keys(keys: &str) -> Vec<String> {
    // No argument can hold a NUL.
    keys.replace("\\,", "\0").split(',').map(|key| key.replace('\0', ",")).collect()
}

/// For a query that decides which documents are lost: a blank one is most likely an unset variable.
pub fn not_blank(query: &str) -> Result<String, &'static str> {
    if query.trim().is_empty() {
        Err("the query is empty; * matches everything")
    } else {
        Ok(query.to_owned())
    }
}

/// The text of a `--body` file.
pub fn read_body(path: &Path) -> Result<String> {
    Ok(shardwell_ingest::read_body(path, &Watcher::default())?)
}

/// A `--body` file that flags will add to. None, or an empty one, is an empty object.
pub fn read_object(path: Option<&Path>) -> Result<Map<String, Value>> {
    let Some(path) = path else { return Ok(Map::new()) };
    Ok(shardwell_ingest::read_object(path, &Watcher::default())?)
}
