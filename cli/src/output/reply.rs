//! Replies in Elasticsearch's shapes. Output for people is drawn from these, whoever answered.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use shardwell::{Applied, Document, Outcome};

/// The reply of `_search`.
#[derive(Deserialize)]
pub struct SearchReply {
    pub took: u64,
    pub hits: Hits,
    #[serde(default)]
    pub aggregations: Map<String, Value>,
    pub cursor: Option<String>,
    pub profile: Option<Value>,
}

#[derive(Deserialize)]
pub struct Hits {
    pub total: Option<Total>,
    pub hits: Vec<Hit>,
}

#[derive(Deserialize)]
pub struct Total {
    pub value: u64,
    relation: String,
}

impl Total {
    pub fn is_exact(&self) -> bool {
        self.relation == "eq"
    }
}

#[derive(Deserialize)]
pub struct Hit {
    #[serde(rename = "_index")]
    pub index: String,
    #[serde(rename = "_id")]
    pub id: Option<String>,
    #[serde(rename = "_routing")]
    pub routing: Option<String>,
    #[serde(rename = "_score")]
    pub score: Option<f64>,
    #[serde(rename = "_source")]
    pub source: Option<Box<RawValue>>,
    #[serde(default)]
    pub highlight: BTreeMap<String, Vec<String>>,
    #[serde(rename = "_explanation")]
    pub explanation: Option<Explanation>,
}

#[derive(Deserialize)]
pub struct Explanation {
    pub value: f32,
    pub description: String,
    #[serde(default)]
    pub details: Vec<Explanation>,
}

impl SearchReply {
    /// Whether there can be hits after this page, of `size` hits at most and `skipped` at least before it.
    pub fn may_continue(&self, skipped: u64, size: u64) -> bool {
        let shown = self.hits.hits.len() as u64;
        let total = self.hits.total.as_ref();
        shown == size && total.is_none_or(|total| !total.is_exact() || total.value > skipped + shown)
    }
}

/// The reply of `GET INDEX/_doc/ID`.
#[derive(Deserialize, Serialize)]
pub struct DocumentReply {
    #[serde(rename = "_index")]
    pub index: String,
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(rename = "_version", skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    #[serde(rename = "_seq_no", skip_serializing_if = "Option::is_none")]
    pub seq_no: Option<u64>,
    /// Only a cluster has one.
    #[serde(rename = "_primary_term", skip_serializing_if = "Option::is_none")]
    pub primary_term: Option<u64>,
    #[serde(rename = "_routing", skip_serializing_if = "Option::is_none")]
    pub routing: Option<String>,
    pub found: bool,
    #[serde(rename = "_source", skip_serializing_if = "Option::is_none")]
    pub source: Option<Box<RawValue>>,
}

impl DocumentReply {
    pub fn new(index: &str, id: &str, document: Option<Document>) -> Result<Self> {
        Ok(Self {
            index: index.to_owned(),
            id: id.to_owned(),
            version: document.as_ref().map(|found| found.version),
            seq_no: document.as_ref().map(|found| found.seq_no),
            primary_term: None,
            routing: document.as_ref().and_then(|found| found.routing.clone()),
            found: document.is_some(),
            source: document.map(|found| RawValue::from_string(found.source)).transpose()?,
        })
    }
}

/// What an export keeps of a document.
#[derive(Deserialize, Serialize)]
pub struct Exported {
    pub id: String,
    pub routing: Option<String>,
    pub source: String,
}

impl From<Document> for Exported {
    fn from(Document { id, routing, source, .. }: Document) -> Self {
        Self { id, routing, source }
    }
}

/// The reply to an update or a delete.
#[derive(Deserialize, Serialize)]
pub struct WriteReply {
    #[serde(rename = "_index")]
    pub index: String,
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(rename = "_version")]
    pub version: u64,
    pub result: String,
    #[serde(rename = "_seq_no", default)]
    pub seq_no: u64,
}

impl WriteReply {
    pub fn new(index: &str, applied: Applied) -> Self {
        let Applied { id, version, result, seq_no, .. } = applied;
        Self { index: index.to_owned(), id, version, result: result.as_str().to_owned(), seq_no }
    }

    pub fn found(&self) -> bool {
        self.result != Outcome::NotFound.as_str()
    }
}

/// A time as Elasticsearch's `took` gives it.
pub fn millis<S: serde::Serializer>(time: &std::time::Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(time.as_millis() as u64)
}
