//! A search as Elasticsearch's REST API takes it: a JSON body and URL parameters.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::{Map, Value, json};
use shardwell::{Query, SearchRequest, to_lucene_syntax};

use crate::input::{self, file_name};
use crate::output::{hinted, usage};
use crate::remote::Search;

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
    /// A document must match this as well as the body's query.
    pub query_string: Option<String>,
    pub body: Map<String, Value>,
    pub routing: Vec<String>,
    pub preference: Option<String>,
    pub search_type: SearchType,
    pub cursor: Option<String>,
}

impl Selection {
    pub fn request(&self) -> Result<Request> {
        let words: Vec<_> = self.query.iter().chain(&self.more).map(String::as_str).collect();
        Ok(Request {
            query_string: (!words.is_empty()).then(|| words.join(" ")),
            body: self.body.as_deref().map(read_object).transpose()?.unwrap_or_default(),
            routing: self.routing.iter().flat_map(|keys| split_keys(keys)).collect(),
            preference: self.preference.clone(),
            ..Request::default()
        })
    }
}

impl Request {
    /// For the documents that match a query string, or for all.
    pub fn matching(query_string: Option<&str>) -> Self {
        Self { query_string: query_string.map(str::to_owned), ..Self::default() }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.body.insert(key.to_owned(), value.into());
    }

    pub fn has_query(&self) -> bool {
        self.query_string.is_some() || self.body.contains_key("query")
    }

    pub fn has_aggregations(&self) -> bool {
        self.body.contains_key("aggs") || self.body.contains_key("aggregations")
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
        let mut body = self.body.clone();
        if let Some(text) = &self.query_string {
            let typed = json!({"query_string": {"query": to_lucene_syntax(text)}});
            let both = body.remove("query").map(|given| json!({"bool": {"must": [typed, given]}}));
            body.insert("query".to_owned(), both.unwrap_or(typed));
        }
        Ok(Search {
            body,
            routing: self.routing.clone(),
            preference: self.preference.clone(),
            local_statistics: matches!(self.search_type, SearchType::QueryThenFetch),
        })
    }

    /// The request as the engine takes it.
    pub fn parse(&self) -> Result<SearchRequest> {
        let mut request = SearchRequest::from_json(&serde_json::to_string(&self.body)?)?;
        if let Some(typed) = self.query_string.as_ref().map(Query::string) {
            let both = || Query::bool().must(typed.clone()).must(request.query().clone()).build();
            let query = if self.body.contains_key("query") { both() } else { typed };
            request = request.with_query(query);
        }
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
