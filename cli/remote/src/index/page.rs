//! One page of a scroll, with each document's source as the cluster gave it.

use serde::Deserialize;
use serde_json::value::RawValue;
use shardwell_ingest::Exported;

use super::completeness::Completeness;
use crate::comments;
use crate::error::Result;
use crate::http::parse;
use crate::reply::Total;

/// A hit with all that a copy of it needs.
#[derive(Deserialize)]
pub struct StoredHit {
    #[serde(rename = "_index", default)]
    pub index: String,
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(rename = "_routing")]
    pub routing: Option<String>,
    #[serde(rename = "_version")]
    pub version: u64,
    #[serde(rename = "_source")]
    pub(super) source: Option<Box<RawValue>>,
    /// Whether the cluster's source has comments. They are spaces in [`Self::source`].
    #[serde(skip)]
    pub had_comments: bool,
}

impl StoredHit {
    /// An empty object if the search asked for no source.
    pub fn source(&self) -> &str {
        self.source.as_deref().map_or("{}", RawValue::get)
    }
}

impl From<StoredHit> for Exported {
    fn from(hit: StoredHit) -> Self {
        let source = hit.source().to_owned();
        Self::new(hit.id, hit.routing, source)
    }
}

#[derive(Deserialize)]
pub struct Page<H = StoredHit> {
    #[serde(rename = "_scroll_id")]
    pub id: Option<String>,
    pub hits: Hits<H>,
}

#[derive(Deserialize)]
pub struct Hits<H> {
    pub total: Total,
    pub hits: Vec<H>,
}

impl Page {
    /// `check` judges whether every shard has answered.
    pub fn read(reply: &str, check: impl Fn(Completeness) -> Result<()>) -> Result<Self> {
        if let Ok(completeness) = serde_json::from_str(reply) {
            check(completeness)?;
            return parse(reply);
        }
        let plain = comments::blanked(reply);
        check(parse(&plain)?)?;
        let Page { id, hits: Hits { total, hits } } = parse::<Page<&RawValue>>(&plain)?;
        let read_hit = |hit: &RawValue| {
            // The hit is a slice of `plain`, which has the offsets of `reply`.
            let (text, start) = (hit.get(), hit.get().as_ptr().addr() - plain.as_ptr().addr());
            Ok(StoredHit { had_comments: !reply[start..].starts_with(text), ..parse(text)? })
        };
        Ok(Self { id, hits: Hits { total, hits: hits.into_iter().map(read_hit).collect::<Result<_>>()? } })
    }
}
