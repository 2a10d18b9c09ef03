//! The reply of a search.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use shardwell::SearchResponse;

use super::document::verbatim;
use crate::error::{Error, Result};

/// One page of a search.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct SearchReply {
    /// How long it took, in milliseconds.
    pub took: u64,
    /// The page, and how many documents match.
    pub hits: Hits,
    /// The aggregations by name. They stay a tree, since a cluster has kinds that shardwell does not know.
    #[serde(default)]
    pub aggregations: Map<String, Value>,
    /// Each suggester's entries, by its name.
    #[serde(default)]
    pub suggest: Map<String, Value>,
    /// Where the next page begins. Only shardwell gives one.
    pub cursor: Option<String>,
    /// Where the time went, if the search asked.
    pub profile: Option<Profile>,
}

/// The hits of a page.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Hits {
    /// How many documents match, unless the search turned counting off.
    pub total: Option<Total>,
    /// The hits, in order.
    pub hits: Vec<Hit>,
}

/// A number of matches.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Total {
    /// The number, or a lower bound.
    pub value: u64,
    relation: Relation,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
enum Relation {
    #[serde(rename = "eq")]
    Exact,
    #[serde(other)]
    AtLeast,
}

impl Total {
    /// False if there may be more.
    pub fn is_exact(&self) -> bool {
        self.relation == Relation::Exact
    }
}

/// One document of a page. What the search did not ask for is `None` or empty.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The name of its index.
    #[serde(rename = "_index")]
    pub index: String,
    /// Its `_id`.
    #[serde(rename = "_id")]
    pub id: Option<String>,
    /// The key that it was written with.
    #[serde(rename = "_routing")]
    pub routing: Option<String>,
    /// Its score, unless hits are sorted by fields alone.
    #[serde(rename = "_score")]
    pub score: Option<f32>,
    /// Its JSON as it was given, or the part that the search selects.
    #[serde(rename = "_source")]
    pub source: Option<Box<RawValue>>,
    /// The values of the fields that the search names.
    #[serde(default)]
    pub fields: BTreeMap<String, Vec<Value>>,
    /// The fragments of each highlighted field.
    #[serde(default)]
    pub highlight: BTreeMap<String, Vec<String>>,
    /// How it came by its score.
    #[serde(rename = "_explanation")]
    pub explanation: Option<Explanation>,
    /// The nested objects that matched, by the name of their `inner_hits`.
    #[serde(default)]
    pub inner_hits: BTreeMap<String, InnerHits>,
}

/// The objects of one hit that one `nested` query matched.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct InnerHits {
    /// Each one's source is the object alone.
    pub hits: Hits,
}

/// A number, what it is, and the numbers that it came from.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The number.
    pub value: f32,
    /// What it is.
    pub description: String,
    /// Its parts.
    #[serde(default)]
    pub details: Vec<Explanation>,
}

/// Where a search's time went.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Profile {
    /// As shardwell tells it.
    Phases(Phases),
    /// In another engine's shape.
    Foreign(Value),
}

/// A [`shardwell::Profile`].
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the engine's type")]
pub struct Phases {
    pub statistics_micros: f64,
    pub query_micros: f64,
    pub fetch_micros: f64,
    pub hits_held: u64,
    pub shards: Vec<ShardPhases>,
}

/// A [`shardwell::ShardProfile`].
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of the engine's type")]
pub struct ShardPhases {
    pub shard: u32,
    pub statistics_micros: f64,
    pub query_micros: f64,
    pub fetch_micros: f64,
    pub docs_scored: u64,
    pub blocks_skipped: u64,
    pub hits_passed: u64,
    pub docs_fetched: u64,
}

impl SearchReply {
    /// Whether there can be hits after this page, of `size` hits at most and `skipped` at least before it.
    #[doc(hidden)]
    pub fn may_continue(&self, skipped: u64, size: u64) -> bool {
        let shown = self.hits.hits.len() as u64;
        let has_more = |total: Total| !total.is_exact() || total.value > skipped.saturating_add(shown);
        shown == size && self.hits.total.is_none_or(has_more)
    }
}

impl TryFrom<SearchResponse> for SearchReply {
    type Error = Error;

    fn try_from(response: SearchResponse) -> Result<Self> {
        let aggregations = match response.aggregations() {
            Some(Value::Object(by_name)) => by_name,
            _ => Map::new(),
        };
        let total = response.total.map(|total| {
            let relation = if total.is_exact { Relation::Exact } else { Relation::AtLeast };
            Total { value: total.value, relation }
        });
        let suggest = response.suggestions.into_iter().map(|found| (found.name, json!(found.entries)));
        let hits = response.hits.into_iter().map(hit).collect::<Result<_>>()?;
        Ok(Self {
            took: response.took.as_millis() as u64,
            hits: Hits { total, hits },
            aggregations,
            suggest: suggest.collect(),
            cursor: response.cursor,
            profile: response.profile.map(phases).map(Profile::Phases),
        })
    }
}

fn hit(local: shardwell::Hit) -> Result<Hit> {
    Ok(Hit {
        index: local.index.to_string(),
        id: local.id,
        routing: local.routing,
        score: local.score,
        source: local.source.map(verbatim).transpose()?,
        fields: local.fields.into_iter().collect(),
        highlight: local.highlight.into_iter().collect(),
        explanation: local.explanation.map(|root| explanation(*root)),
        inner_hits: local.inner_hits.into_iter().map(inner_hits).collect::<Result<_>>()?,
    })
}

fn inner_hits((name, page): (String, shardwell::InnerPage)) -> Result<(String, InnerHits)> {
    let total = Some(Total { value: page.total, relation: Relation::Exact });
    Ok((
        name,
        InnerHits { hits: Hits { total, hits: page.hits.into_iter().map(hit).collect::<Result<_>>()? } },
    ))
}

fn explanation(local: shardwell::Explanation) -> Explanation {
    let details = local.details.into_iter().map(explanation).collect();
    Explanation { value: local.value, description: local.description, details }
}

fn phases(local: shardwell::Profile) -> Phases {
    let shard = |local: &shardwell::ShardProfile| ShardPhases {
        shard: local.shard,
        statistics_micros: local.statistics_micros,
        query_micros: local.query_micros,
        fetch_micros: local.fetch_micros,
        docs_scored: local.docs_scored,
        blocks_skipped: local.blocks_skipped,
        hits_passed: local.hits_passed,
        docs_fetched: local.docs_fetched,
    };
    Phases {
        statistics_micros: local.statistics_micros,
        query_micros: local.query_micros,
        fetch_micros: local.fetch_micros,
        hits_held: local.hits_held,
        shards: local.shards.iter().map(shard).collect(),
    }
}
