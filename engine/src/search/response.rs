//! What a search returns, and its JSON in Elasticsearch's shape.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::profile::Profile;
use super::suggestion::Suggestion;
use crate::exec::{AggregationResult, AggregationResults, AggregationsJson, Hits};
pub use crate::exec::{Hit, InnerPage, NestedPlace, Total};
use crate::json::optional;

/// One page of a search. It serializes as the reply of Elasticsearch's `_search`, with each `_source`
/// verbatim if it is written as text and not through a `serde_json::Value`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchResponse {
    /// The page's hits, in order.
    pub hits: Vec<Hit>,
    /// How many documents match, unless the request turned counting off.
    pub total: Option<Total>,
    /// The best score of any match, if hits are ordered by score or scores are tracked.
    pub max_score: Option<f32>,
    /// Whether `terminate_after` left a match out, if the request has it.
    pub terminated_early: Option<bool>,
    /// For [`SearchRequest::after`](crate::SearchRequest::after), if the page has hits.
    pub cursor: Option<String>,
    /// The result of each of the request's suggesters.
    pub suggestions: Vec<Suggestion>,
    /// The point in time that was searched.
    pub pit_id: Option<String>,
    /// Where the time went, if the request asked.
    pub profile: Option<Profile>,
    /// How many shards were searched.
    pub shards: u32,
    /// How long it took.
    pub took: Duration,
    pub(super) aggregations: Option<AggregationResults>,
    pub(super) typed_keys: bool,
}

impl SearchResponse {
    /// The result of the request's aggregation with this name.
    pub fn aggregation(&self, name: &str) -> Option<&AggregationResult> {
        self.aggregations.as_ref()?.get(name)
    }

    /// The results of all the request's aggregations, if it had any.
    pub fn aggregation_results(&self) -> Option<&AggregationResults> {
        self.aggregations.as_ref()
    }

    /// The same by name, in Elasticsearch's shape.
    pub fn aggregations(&self) -> Option<Value> {
        // Only a key that is no string can fail, and every name is one.
        self.aggregations_json().and_then(|json| serde_json::to_value(json).ok())
    }

    fn aggregations_json(&self) -> Option<AggregationsJson<&AggregationResults>> {
        self.aggregations.as_ref().map(|part| AggregationsJson { part, typed_keys: self.typed_keys })
    }

    /// The page past this search's last: the same total, and no hits.
    #[must_use]
    pub fn emptied(&self) -> Self {
        let (hits, cursor, profile, aggregations, suggestions) = Default::default();
        Self { hits, cursor, profile, aggregations, suggestions, pit_id: self.pit_id.clone(), ..*self }
    }
}

impl Serialize for SearchResponse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shards {
            total: u32,
            successful: u32,
            skipped: u32,
            failed: u32,
        }
        let mut map = serializer.serialize_map(None)?;
        optional(&mut map, "pit_id", self.pit_id.as_ref())?;
        map.serialize_entry("took", &(self.took.as_millis() as u64))?;
        // A search that runs out of time or loses a shard is an error, never a shorter page.
        map.serialize_entry("timed_out", &false)?;
        optional(&mut map, "terminated_early", self.terminated_early)?;
        map.serialize_entry(
            "_shards",
            &Shards { total: self.shards, successful: self.shards, skipped: 0, failed: 0 },
        )?;
        map.serialize_entry(
            "hits",
            &Hits { total: self.total, max_score: self.max_score, hits: &self.hits },
        )?;
        optional(&mut map, "aggregations", self.aggregations_json())?;
        let suggestions = self.suggestions.iter().map(|Suggestion { name, kind, entries }| {
            (if self.typed_keys { format!("{kind}#{name}") } else { name.clone() }, entries)
        });
        let suggestions: BTreeMap<_, _> = suggestions.collect();
        optional(&mut map, "suggest", Some(suggestions).filter(|all| !all.is_empty()))?;
        optional(&mut map, "cursor", self.cursor.as_ref())?;
        optional(&mut map, "profile", self.profile.as_ref())?;
        map.end()
    }
}
