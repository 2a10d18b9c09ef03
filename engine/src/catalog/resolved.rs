//! An index as the names in a request reach it.
//!
//! An alias may show only a part of an index. Where an expression leads to one index in several ways, it sees
//! what any of them shows, so one way without a filter lifts the filters of the others.

use serde_json::{Value, json};

use super::expression::Way;
use crate::error::{Error, Result};
use crate::query::SearchRequest;
use crate::snapshot::Snapshot;

/// An index, with the filter and the routing keys of the aliases that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResolvedIndex {
    /// The index's own name.
    pub name: String,
    /// Those aliases, in order.
    pub aliases: Vec<String>,
    /// The query, in JSON, that its documents must match to be found.
    pub filter: Option<Value>,
    /// The keys whose shards a search reads. None is all shards.
    pub search_routing: Vec<String>,
    /// The key of a write or a get, if one alias led here and has one.
    pub index_routing: Option<String>,
}

impl ResolvedIndex {
    /// An index by its own name.
    pub fn whole(name: &str) -> Self {
        let (aliases, filter, search_routing, index_routing) = Default::default();
        Self { name: name.to_owned(), aliases, filter, search_routing, index_routing }
    }

    pub(super) fn by(name: &str, ways: &[Way]) -> Self {
        let mut aliases: Vec<_> = ways.iter().flatten().map(|(alias, _)| (*alias).to_owned()).collect();
        aliases.sort();
        let filters: Option<Vec<_>> = ways.iter().map(|&way| way?.1.filter.as_ref()).collect();
        let keys: Option<Vec<_>> = ways.iter().map(|&way| way?.1.search_routing.as_deref()).collect();
        let keys = keys.into_iter().flatten().flat_map(|keys| keys.split(','));
        Self {
            name: name.to_owned(),
            aliases,
            filter: filters.map(|filters| match filters[..] {
                [only] => only.clone(),
                _ => json!({"bool": {"should": filters}}),
            }),
            search_routing: keys.map(str::to_owned).collect(),
            index_routing: match ways {
                [Some((_, options))] => options.index_routing.clone(),
                _ => None,
            },
        }
    }

    /// Whether searches see all of the index.
    pub fn is_whole(&self) -> bool {
        self.filter.is_none() && self.search_routing.is_empty()
    }

    /// Refuses an alias that shows only a part, for `what` cannot keep to that part.
    #[doc(hidden)]
    pub fn check_whole(&self, what: &str) -> Result<()> {
        if self.is_whole() {
            return Ok(());
        }
        let (aliases, name) = (self.aliases.join(","), &self.name);
        Err(Error::unsupported(format!(
            "{what} is not supported on the filtered or routed alias [{aliases}]"
        ))
        .with_hint(format!("name the index itself: {name}")))
    }

    /// A snapshot of the index whose searches, counts and exports see only this part. Scores stay those of the
    /// whole index, and gets are not filtered, as in Elasticsearch.
    pub fn narrow(&self, snapshot: Snapshot) -> Snapshot {
        if self.is_whole() {
            snapshot
        } else {
            snapshot.narrowed(self.filter.clone(), self.search_routing.clone())
        }
    }

    /// A request that keeps to this part, for a writer's [`delete_by_query`](crate::Writer::delete_by_query).
    pub fn restrict(&self, mut request: SearchRequest) -> Result<SearchRequest> {
        if request.routing.is_empty() {
            request.routing.clone_from(&self.search_routing);
        } else if !self.search_routing.is_empty() {
            request.routing.retain(|key| self.search_routing.contains(key));
            if request.routing.is_empty() {
                request.shards = Some(Vec::new());
            }
        }
        let Some(filter) = &self.filter else { return Ok(request) };
        let query = request.query.through_alias(filter)?;
        Ok(request.with_query(query))
    }

    /// The routing key of a write or a get: the alias's, which the one given must not contradict.
    pub fn routing_key<'a>(&'a self, given: Option<&'a str>) -> Result<Option<&'a str>> {
        match (self.index_routing.as_deref(), given) {
            (Some(own), Some(given)) if own != given => Err(Error::argument(format!(
                "the alias [{}] routes by the key [{own}], and the request has [{given}]",
                self.aliases.join(",")
            ))),
            (own, given) => Ok(own.or(given)),
        }
    }
}
