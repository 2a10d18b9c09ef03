//! Reading every match from one view of an index.
//!
//! A scroll works alike on OpenSearch and Elasticsearch, where a point in time does not. It moves on even
//! if its reply is lost, so the documents are counted against the total.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use ureq::http::Method;

use super::client::parse;
use super::index::Completeness;
use super::refusal::CONTEXT_MISSING;
use super::{Refusal, RemoteIndex, Search};
use crate::output::{self, Exported, Total, number};

const PAGE_HITS: usize = 1000;

/// How long the reader may take over one page.
const KEEP_ALIVE: &str = "10m";

/// A reading that loses its view this often will not do better the next time.
const READINGS: u32 = 4;

#[derive(Deserialize)]
pub struct Hit {
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(rename = "_routing")]
    pub routing: Option<String>,
    #[serde(rename = "_version")]
    pub version: u64,
    #[serde(rename = "_source")]
    source: Option<Box<RawValue>>,
}

impl Hit {
    pub fn source(&self) -> &str {
        self.source.as_deref().map_or("{}", RawValue::get)
    }
}

impl From<Hit> for Exported {
    fn from(hit: Hit) -> Self {
        Self { source: hit.source().to_owned(), id: hit.id, routing: hit.routing }
    }
}

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "_scroll_id")]
    id: Option<String>,
    hits: Hits,
}

#[derive(Deserialize)]
struct Hits {
    total: Total,
    hits: Vec<Hit>,
}

/// The view is gone, or a page of it is. Reading again from the start can succeed.
#[derive(Debug)]
struct Lost(String);

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the reading is incomplete: {}", self.0)
    }
}

impl std::error::Error for Lost {}

/// Yields every match, or ends with an error.
pub struct Scroll<'a> {
    index: &'a RemoteIndex,
    id: Option<String>,
    page: std::vec::IntoIter<Hit>,
    pub total: u64,
    given: u64,
}

impl RemoteIndex {
    pub fn scroll(&self, search: &Search) -> Result<Scroll<'_>> {
        let mut body = search.body.clone();
        let paging = [("size", json!(PAGE_HITS)), ("sort", json!(["_doc"])), ("version", json!(true))];
        body.extend(paging.map(|(key, value)| (key.to_owned(), value)));
        let search = Search { body, ..search.clone() };
        let endpoint = format!("/_search?scroll={KEEP_ALIVE}&allow_partial_search_results=false");
        let Page { id, hits } = parse(&self.read(&endpoint, &search)?)?;
        Ok(Scroll { index: self, id, page: hits.hits.into_iter(), total: hits.total.value, given: 0 })
    }

    /// Runs `read`, and again from its start if one of its scrolls is lost.
    pub fn until_whole<T>(&self, mut read: impl FnMut() -> Result<T>) -> Result<T> {
        for _ in 1..READINGS {
            match read() {
                Err(error) if error.is::<Lost>() => {
                    output::warn(format_args!("{error:#}; reading {self} again"))
                }
                outcome => return outcome,
            }
        }
        read()
    }
}

impl Scroll<'_> {
    fn advance(&mut self) -> Result<Hit> {
        let body = json!({"scroll": KEEP_ALIVE, "scroll_id": self.id}).to_string();
        let progress = format!("{} of {} documents", number(self.given), number(self.total));
        let lost = |why: &str| anyhow::Error::new(Lost(format!("after {progress}, {why}")));
        let is_gone = |refusal: &Refusal| refusal.is(CONTEXT_MISSING) || refusal.status == 404;
        let client = &self.index.client;
        let reply = client.call_unless(Method::POST, "/_search/scroll", body.as_bytes(), is_gone, |reply| {
            // The shards that did answer have moved on, so asking again would skip their hits.
            parse::<Completeness>(&reply)?.check().map_err(|error| lost(&format!("{error:#}")))?;
            parse::<Page>(&reply)
        });
        let Page { id, hits } = reply.map_err(|error| match Refusal::within(&error) {
            Some(refusal) if is_gone(refusal) => lost("the cluster's view expired, or its node left"),
            Some(refusal) if refusal.status >= 500 => lost(&refusal.to_string()),
            _ => error,
        })?;
        self.id = id.or(self.id.take());
        self.page = hits.hits.into_iter();
        self.page.next().ok_or_else(|| lost("the cluster had no more: a page was lost on its way"))
    }
}

impl Iterator for Scroll<'_> {
    type Item = Result<Hit>;

    fn next(&mut self) -> Option<Self::Item> {
        let hit = match self.page.next() {
            Some(hit) => Ok(hit),
            None if self.given >= self.total => return None,
            None => self.advance(),
        };
        self.given = if hit.is_ok() { self.given + 1 } else { self.total };
        Some(hit)
    }
}

impl Drop for Scroll<'_> {
    fn drop(&mut self) {
        if let Some(id) = &self.id {
            self.index.client.notify(
                Method::DELETE,
                "/_search/scroll",
                &json!({"scroll_id": [id]}).to_string(),
            );
        }
    }
}
