//! Reading every match from one view of an index.
//!
//! A scroll works alike on OpenSearch and Elasticsearch, where a point in time does not. It moves on even
//! if its reply is lost, so the documents are counted against the total.

use serde_json::{Value, json};
use shardwell_ingest::Notice;
use shardwell_ingest::wording::number;
use ureq::http::Method;

use super::RemoteIndex;
use super::page::{Page, StoredHit};
use crate::error::{Error, ErrorKind, Result};
use crate::refusal::{CONTEXT_MISSING, Refusal};
use crate::search::Search;

const PAGE_HITS: usize = 1000;

/// How long the reader may take over one page.
const KEEP_ALIVE: &str = "10m";

/// A reading that loses its view this often will not do better the next time.
const READINGS: u32 = 4;

/// Yields every match, or ends with an error.
pub struct Scroll<'a> {
    index: &'a RemoteIndex,
    id: Option<String>,
    page: std::vec::IntoIter<StoredHit>,
    pub total: u64,
    given: u64,
    needs_source: bool,
    takes_comments: bool,
}

impl RemoteIndex {
    pub(crate) fn scroll(&self, search: &Search) -> Result<Scroll<'_>> {
        let search = search.for_cluster()?;
        let Page { id, hits } = self.with_whole_source(|whole| {
            let mut search = search.clone();
            if let Some(whole) = whole {
                let source = source_option(search.body.remove("_source"), whole);
                search.body.insert("_source".to_owned(), source);
            }
            self.first_page(search)
        })?;
        Ok(Scroll {
            index: self,
            id,
            page: hits.hits.into_iter(),
            total: hits.total.value,
            given: 0,
            needs_source: search.body.get("_source").is_none_or(|source| source != false),
            takes_comments: false,
        })
    }

    /// Pages are halved until they fit the index's `max_result_window`, which not every user may read.
    fn first_page(&self, mut search: Search) -> Result<Page> {
        let endpoint = format!("/_search?scroll={KEEP_ALIVE}&allow_partial_search_results=false");
        search.body.entry("sort").or_insert(json!(["_doc"]));
        search.body.insert("version".to_owned(), true.into());
        let mut size = PAGE_HITS;
        loop {
            search.body.insert("size".to_owned(), size.into());
            match self.read(&endpoint, &search, |reply| Page::read(&reply, |shards| shards.check())) {
                Err(error) if size > 1 && error.is("illegal_argument_exception") => size /= 2,
                outcome => return outcome,
            }
        }
    }

    /// Runs `read`, and again from its start if one of its scrolls is lost.
    pub(crate) fn until_whole<T>(&self, mut read: impl FnMut() -> Result<T>) -> Result<T> {
        for _ in 1..READINGS {
            match read() {
                Err(error) if error.kind() == ErrorKind::ViewLost => {
                    self.observer().notice(Notice::warning(format_args!("{error}; reading {self} again")));
                }
                outcome => return outcome,
            }
        }
        read()
    }
}

/// A search's `_source`, with the options of `whole` where it has none of its own.
fn source_option(given: Option<Value>, whole: &Value) -> Value {
    let mut source = whole.clone();
    match given {
        None | Some(Value::Null | Value::Bool(true)) => {}
        Some(Value::Bool(false)) => source = false.into(),
        Some(Value::Object(options)) => options.into_iter().for_each(|(key, value)| source[key] = value),
        Some(paths) => source["includes"] = paths,
    }
    source
}

impl Scroll<'_> {
    /// Yields the documents that have comments too, which are otherwise errors.
    pub fn taking_comments(mut self) -> Self {
        self.takes_comments = true;
        self
    }

    fn checked(&self, hit: StoredHit) -> Result<StoredHit> {
        if self.needs_source && hit.source.is_none() {
            return Err(Error::new(
                ErrorKind::Incomplete,
                format!("{} gave the document {:?} without its _source", self.index, hit.id),
            )
            .with_hint("the index may not store it, or this user may not read it"));
        }
        if hit.had_comments && !self.takes_comments {
            let message = format!("the document {:?} has comments, which JSON does not allow", hit.id);
            let hint = "`shardwell reindex URL --to NAME --rejects FILE` copies the others, and saves such documents";
            return Err(Error::new(ErrorKind::InvalidDocument, message).with_hint(hint));
        }
        Ok(hit)
    }

    fn advance(&mut self) -> Result<StoredHit> {
        let body = json!({"scroll": KEEP_ALIVE, "scroll_id": self.id}).to_string();
        let progress = format!("{} of {} documents", number(self.given), number(self.total));
        let lost = |why: &str| {
            Error::new(ErrorKind::ViewLost, format!("the reading is incomplete: after {progress}, {why}"))
        };
        let is_gone = |refusal: &Refusal| refusal.is(CONTEXT_MISSING) || refusal.status == 404;
        let client = &self.index.client;
        let reply = client.call_unless(Method::POST, "/_search/scroll", body.as_bytes(), is_gone, |reply| {
            // The shards that did answer have moved on, so asking again would skip their hits.
            Page::read(&reply, |shards| shards.check().map_err(|error| lost(&error.to_string())))
        });
        let Page { id, hits } = reply.map_err(|error| match error.refusal() {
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
    type Item = Result<StoredHit>;

    fn next(&mut self) -> Option<Self::Item> {
        let hit = match self.page.next() {
            Some(hit) => Ok(hit),
            None if self.given >= self.total => return None,
            None => self.advance(),
        };
        let hit = hit.and_then(|hit| self.checked(hit));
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
