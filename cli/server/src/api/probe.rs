//! Questions about a query: `_validate/query` and `_explain`.

use serde::Serialize;
use serde_json::{Value, json};
use shardwell::{ErrorKind, Explanation, SearchRequest};

use super::get::{InlineGet, asked_source, refuse_chosen_shards};
use super::search::prepared;
use super::{search_params, searched};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::{Reply, Shards};
use crate::request::Request;

fn query_of(request: &Request) -> Result<SearchRequest> {
    let body = search_params::selection(request.body, request.params, &["query"])?;
    Ok(SearchRequest::from_value(&Value::Object(body))?)
}

/// A query that is wrong is an answer here, and no error.
pub fn validate(node: &Node, request: &Request) -> Result<Reply> {
    request.params.choice("rewrite", &["false"])?;
    request.params.flag("all_shards")?;
    let explains = request.params.flag("explain")?;
    let snapshots = searched(node, request.index(), request.params)?;
    let search = match query_of(request).map(|search| prepared(node, request, search)) {
        Ok(Ok(search)) => search,
        // A lookup's index is missing or cannot be read, which says nothing of the query.
        Ok(Err(error)) if error.status() != 400 => return Err(error),
        Ok(Err(error)) | Err(error) if explains => {
            return Reply::json(request, &json!({"valid": false, "error": error.to_string()}));
        }
        _ => return Reply::json(request, &json!({"valid": false})),
    };
    let mut verdicts = Vec::new();
    for snapshot in &snapshots {
        use ErrorKind::{Blocked, Corrupt, IndexClosed, Io, Timeout};
        verdicts.push(match snapshot.validate(&search) {
            Ok(()) => json!({"index": snapshot.name(), "valid": true}),
            Err(error) if matches!(error.kind(), Blocked | Corrupt | IndexClosed | Io | Timeout) => {
                return Err(error.into());
            }
            Err(error) => json!({"index": snapshot.name(), "valid": false, "error": error.to_string()}),
        });
    }
    let is_valid = verdicts.iter().all(|verdict| verdict["valid"] == true);
    let mut reply = json!({"_shards": Shards::all(snapshots.len() as u32), "valid": is_valid});
    if explains {
        reply["explanations"] = verdicts.into();
    }
    Reply::json(request, &reply)
}

#[derive(Serialize)]
struct ExplainReply<'a> {
    #[serde(rename = "_index")]
    index: &'a str,
    #[serde(rename = "_id")]
    id: &'a str,
    matched: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    get: Option<InlineGet>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Verdict {
    Match(Explanation),
    NoMatch(Value),
}

pub fn explain(node: &Node, request: &Request) -> Result<Reply> {
    if request.body.is_empty() && request.params.get("q").is_none() {
        return Err(Error::validation("the query is missing"));
    }
    refuse_chosen_shards(request.params)?;
    let (search, filter) = (prepared(node, request, query_of(request)?)?, asked_source(request.params)?);
    let (index, id) = (node.indexes.one(request.index())?, request.part("id").unwrap_or_default());
    let (snapshot, routing) = (index.snapshot()?, index.resolved.routing_key(request.params.get("routing"))?);
    let mut reply = ExplainReply { index: snapshot.name(), id, matched: false, explanation: None, get: None };
    let Some(document) = snapshot.get(id, routing)? else { return Reply::with_status(request, 404, &reply) };

    let explanation = snapshot.explain(&search, id, routing)?;
    let no_match = || json!({"value": 0.0, "description": "the query does not match", "details": []});
    reply.matched = explanation.is_some();
    reply.explanation = Some(explanation.map_or_else(|| Verdict::NoMatch(no_match()), Verdict::Match));
    reply.get = filter.map(|filter| InlineGet::new(&index.entry, &document, &filter)).transpose()?;
    Reply::json(request, &reply)
}
