//! The reply to a search, to a page of a scroll, and to one search of many.

use serde::Serialize;
use serde_json::{Value, json};
use shardwell::{Profile, SearchResponse};

use crate::node::NAME;

/// The engine's reply, with what the server adds to it.
#[derive(Serialize)]
pub struct SearchReply {
    #[serde(rename = "_scroll_id", skip_serializing_if = "Option::is_none")]
    scroll_id: Option<String>,
    #[serde(flatten)]
    response: SearchResponse,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Value>,
    /// Only a part of an `_msearch` reply has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
}

impl SearchReply {
    pub fn of_scroll(id: String, page: SearchResponse) -> Self {
        Self { scroll_id: Some(id), ..page.into() }
    }

    pub fn among_many(self) -> Self {
        Self { status: Some(200), ..self }
    }
}

impl From<SearchResponse> for SearchReply {
    fn from(mut response: SearchResponse) -> Self {
        let profile = response.profile.take().as_ref().map(typed_profile);
        Self { scroll_id: None, response, profile, status: None }
    }
}

/// The engine's profile, with the keys that typed clients need of each shard. It has no tree of Lucene's queries.
fn typed_profile(profile: &Profile) -> Value {
    let mut typed = json!(profile);
    for (shard, typed) in profile.shards.iter().zip(typed["shards"].as_array_mut().into_iter().flatten()) {
        typed["id"] = format!("[{NAME}][{}][{}]", shard.index, shard.shard).into();
        typed["cluster"] = "(local)".into();
        typed["node_id"] = NAME.into();
        typed["shard_id"] = shard.shard.into();
        typed["searches"] = json!([]);
        typed["aggregations"] = json!([]);
    }
    typed
}
