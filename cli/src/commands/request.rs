//! A search as Elasticsearch's REST API takes it: a JSON body and URL parameters.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::{Map, Value, json};
use shardwell::{Definition, Query, SearchRequest};

use crate::input::{self, file_name};
use crate::output::{self, closest, hinted, usage};
use crate::remote::{RemoteIndex, Search};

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

#[derive(Default)]
pub struct Request {
    pub body: Map<String, Value>,
    pub routing: Vec<String>,
    pub preference: Option<String>,
    pub search_type: SearchType,
    pub cursor: Option<String>,
}

impl Selection {
    pub fn request(&self) -> Result<Request> {
        let mut request = Request {
            body: self.body.as_deref().map(read_object).transpose()?.unwrap_or_default(),
            routing: self.routing.iter().flat_map(|keys| split_keys(keys)).collect(),
            preference: self.preference.clone(),
            ..Request::default()
        };
        let words: Vec<_> = self.query.iter().chain(&self.more).map(String::as_str).collect();
        if !words.is_empty() {
            request.require(&words.join(" "));
        }
        Ok(request)
    }
}

impl Request {
    /// For the documents that match a query string, or for all.
    pub fn matching(query_string: Option<&str>) -> Self {
        let mut request = Self::default();
        query_string.into_iter().for_each(|text| request.require(text));
        request
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.body.insert(key.to_owned(), value.into());
    }

    /// Narrows the request to the documents that match a query string.
    pub fn require(&mut self, query_string: &str) {
        let typed = json!({"query_string": {"query": query_string}});
        match self.body.remove("query") {
            Some(given) => self.set("query", json!({"bool": {"must": [typed, given]}})),
            None => self.set("query", typed),
        }
    }

    /// Refuses the parts of a search body that `command` would not act on.
    pub fn allow_only(&self, command: &str, keys: &[&str]) -> Result<()> {
        match self.body.keys().find(|key| !keys.contains(&key.as_str())) {
            None => Ok(()),
            Some(key) => Err(hinted(
                format!("{command} does not take {key:?} in its body"),
                format!("it takes only: {}", keys.join(", ")),
            )),
        }
    }

    /// The request as a cluster takes it.
    pub fn for_cluster(&self) -> Result<Search> {
        if self.cursor.is_some() || self.body.contains_key("pit") {
            return Err(usage(
                "--after and --pit do not work on a cluster",
                "page with --from, or with search_after in --body; `shardwell export` reads every hit",
            ));
        }
        Ok(Search {
            body: self.body.clone(),
            routing: self.routing.clone(),
            preference: self.preference.clone(),
            local_statistics: matches!(self.search_type, SearchType::QueryThenFetch),
        })
    }

    /// The request as the engine takes it.
    pub fn parse(&self) -> Result<SearchRequest> {
        let mut request = SearchRequest::from_json(&serde_json::to_string(&self.body)?)?;
        request = self.routing.iter().fold(request, |request, key| request.routing(key));
        if let Some(preference) = &self.preference {
            request = request.preference(preference)?;
        }
        if let Some(cursor) = &self.cursor {
            request = request.after(cursor);
        }
        Ok(request.search_type(self.search_type.into()))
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

/// A `--body` file that flags will add to. An empty file is an empty object.
pub fn read_object(path: &Path) -> Result<Map<String, Value>> {
    let text = input::read_body(path)?;
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(&text).with_context(|| format!("{} is not a valid JSON object", file_name(path)))
}

/// Warns of each field that the query names and the mapping lacks, and tells whether there was one.
pub fn warn_of_unmapped(query: &Query, index: &str, definition: &Definition) -> bool {
    warn_of_missing(&query.unmapped_fields(definition), index, &definition.field_names().collect::<Vec<_>>())
}

/// As [`warn_of_unmapped`], where the query is one that shardwell can read and the cluster lists its fields.
pub fn warn_of_unmapped_on(index: &RemoteIndex, request: &Request) -> bool {
    let query = request.body.get("query").map(|query| json!({"query": query}).to_string());
    let Some(Ok(parsed)) = query.as_deref().map(SearchRequest::from_json) else { return false };
    let mut named = parsed.query().unmapped_fields(&Definition::default());
    named.retain(|field| !field.contains('*'));
    let Some(Ok(known)) = (!named.is_empty()).then(|| index.field_names()) else { return false };
    named.retain(|field| !known.contains(field));
    let own: Vec<_> = known.iter().map(String::as_str).filter(|name| !name.starts_with('_')).collect();
    warn_of_missing(&named, index.name(), &own)
}

/// Warns of each of `--fields` that is close to a mapped field. Others may be in `_source` unmapped.
pub fn warn_of_misspelt(fields: &[String], definition: &Definition) {
    let is_known = |field: &str| {
        field.contains('*')
            || definition.field_names().any(|name| {
                name.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
    };
    for field in fields.iter().filter(|field| !is_known(field)) {
        if let Some(meant) = closest(field, definition.field_names()) {
            output::warn(format_args!(
                "--fields names {field:?}, which is not mapped; did you mean {meant:?}?"
            ));
        }
    }
}

fn warn_of_missing(missing: &[String], index: &str, known: &[&str]) -> bool {
    /// More names than this are no longer read at a glance.
    const LISTED: usize = 20;
    for field in missing {
        output::warn(format_args!("index {index:?} has no field {field:?}, so nothing matches in it"));
        let last_word = format!(" {}", field.to_lowercase());
        let spaced = known.iter().copied().find(|name| name.to_lowercase().ends_with(&last_word));
        let mut listed: Vec<_> = known.iter().copied().filter(|name| !name.ends_with(".keyword")).collect();
        if listed.len() > LISTED {
            listed.splice(LISTED.., ["…"]);
        }
        match closest(field, known.iter().copied()).or(spaced) {
            Some(meant) if meant.contains(' ') => {
                output::hint(format_args!(
                    "did you mean {meant:?}? In a query string, write {}:",
                    meant.replace(' ', r"\ ")
                ));
            }
            Some(meant) => output::hint(format_args!("did you mean {meant:?}?")),
            None if listed.is_empty() => {}
            None => output::hint(format_args!("its fields are {}", output::safe(&listed.join(", ")))),
        }
    }
    !missing.is_empty()
}
