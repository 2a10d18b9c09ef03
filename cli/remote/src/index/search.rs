//! Searching, counting and exporting. A result that some shard has not answered is an error, never a shorter one.

use std::io::Write;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use shardwell::SearchType;
use shardwell_ingest::{ExportFormat, Exported};
use ureq::http::Method;

use super::RemoteIndex;
use super::completeness::Completeness;
use super::page::StoredHit;
use crate::error::{Error, ErrorKind, Result};
use crate::http::address::encode;
use crate::http::parse;
use crate::reply::{SearchReply, Total};
use crate::search::Search;

/// The reply of `_search`, as the cluster wrote it.
#[derive(Clone, Debug)]
pub struct SearchText(String);

impl SearchText {
    /// The parts that any engine's reply has.
    pub fn parse(&self) -> Result<SearchReply> {
        parse(&self.0)
    }

    /// All of it, untouched.
    pub fn json(&self) -> Result<&RawValue> {
        parse(&self.0)
    }
}

impl RemoteIndex {
    /// Runs a search, which every shard must answer in full.
    pub fn search(&self, search: &Search) -> Result<SearchText> {
        let search_type = match search.search_type {
            SearchType::DfsQueryThenFetch => "dfs_query_then_fetch",
            SearchType::QueryThenFetch => "query_then_fetch",
        };
        let endpoint = format!("/_search?search_type={search_type}&allow_partial_search_results=false");
        self.read(&endpoint, &search.for_cluster()?, |reply| {
            parse::<Completeness>(&reply)?.check()?;
            Ok(SearchText(reply))
        })
    }

    /// How many documents match, exactly.
    pub fn count(&self, search: &Search) -> Result<u64> {
        #[derive(Deserialize)]
        struct Count {
            hits: Hits,
        }
        #[derive(Deserialize)]
        struct Hits {
            total: Total,
        }
        // `_count` cannot take `min_score` in its body, nor say that it timed out.
        let SearchText(reply) =
            self.search(&search.clone().with("size", 0).with("track_total_hits", true))?;
        Ok(parse::<Count>(&reply)?.hits.total.value)
    }

    /// Writes every match, from one view of the index, in the order of the sort or else the shards' own. Under a
    /// list or a pattern, a hit or a bulk action names its index.
    pub fn export(&self, search: &Search, format: &ExportFormat, out: &mut impl Write) -> Result<()> {
        let exported = |mut hit: StoredHit| {
            let index = (!self.is_one_name()).then(|| std::mem::take(&mut hit.index));
            let mut document = Exported::from(hit);
            document.index = index;
            document
        };
        format.write(out, self.scroll(search)?.map(|hit| hit.map(exported)))
    }

    /// Makes every acknowledged write visible to searches.
    pub fn refresh(&self) -> Result<()> {
        self.client.call(Method::POST, &self.path("/_refresh"), &[], |reply| {
            parse::<Completeness>(&reply)?.check_failures()
        })
    }

    /// How many shards a search of the index reads.
    pub(crate) fn searched_shards(&self) -> Result<u32> {
        let SearchText(reply) = self.search(&Search::default().with("size", 0))?;
        let shards = parse::<Completeness>(&reply)?.shards();
        shards.try_into().map_err(|cause| Error::new(ErrorKind::BadReply, cause))
    }

    /// Sends a search that is [ready for a cluster](Search::for_cluster) to an endpoint that has a query already.
    pub(super) fn read<T>(
        &self,
        endpoint: &str,
        search: &Search,
        read: impl Fn(String) -> Result<T>,
    ) -> Result<T> {
        let mut path = self.path(endpoint);
        if let Some(key) = search.routing.iter().find(|key| key.contains(',')) {
            let message = format!("a cluster would take the routing key {key:?} for several, at its commas");
            return Err(Error::new(ErrorKind::Unsupported, message).with_hint("leave out --routing"));
        }
        if !search.routing.is_empty() {
            path += &format!("&routing={}", encode(&search.routing.join(",")));
        }
        if let Some(preference) = &search.preference {
            path += &format!("&preference={}", encode(preference));
        }
        let body = Value::from(search.body.clone()).to_string();
        self.client.call(Method::POST, &path, body.as_bytes(), read)
    }
}
