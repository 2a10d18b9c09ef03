//! A search from a body and URL parameters.
//!
//! Most parameters are another way to write a key of the body, and replace it. Those whose meaning depends on
//! other keys, as `from` does on `search_after` and `_source` on `stored_fields`, are put into the parsed body
//! before the library reads it, so that its rules hold wherever a value came from. The rest are set on the
//! request afterwards.

use serde_json::{Map, Value, json};
use shardwell::{SearchRequest, SearchType};

use super::totals;
use crate::error::{Error, Result};
use crate::request::{Params, read_object};

pub const NAMES: &[&str] = &["allow_no_indices", "expand_wildcards", "ignore_unavailable"];
pub const SHARDS: &[&str] = &["preference", "routing", "search_type"];
pub const SOURCE: &[&str] = &["_source", "_source_exclude_vectors", "_source_excludes", "_source_includes"];
pub const QUERY: &[&str] = &["q", "df", "analyze_wildcard", "analyzer", "default_operator", "lenient"];

/// How a cluster spreads a search over its nodes and caches. None of it changes an answer.
pub const FAN_OUT: &[&str] = &[
    "allow_partial_search_results",
    "batched_reduce_size",
    "ccs_minimize_roundtrips",
    "ignore_throttled",
    "max_concurrent_shard_requests",
    "pre_filter_shard_size",
    "request_cache",
];

#[rustfmt::skip]
pub const HITS: &[&str] = &[
    "docvalue_fields", "include_named_queries_score", "suggest_field", "suggest_mode", "suggest_size", "suggest_text",
    "explain", "from", "rest_total_hits_as_int", "seq_no_primary_term", "size", "sort", "stored_fields",
    "terminate_after", "timeout", "track_scores", "track_total_hits", "version",
];

pub fn search_request(body: &str, params: &Params) -> Result<SearchRequest> {
    if params.is_empty() {
        return Ok(SearchRequest::from_json(body)?);
    }
    let mut body = with_query(body, params)?;
    add_page(&mut body, params)?;
    add_source(&mut body, params)?;
    add_suggester(&mut body, params)?;
    with_flags(from_object(body, params)?, params)
}

/// A body that may have only these keys, with the query of `q` if there is one.
pub fn selection(body: &str, params: &Params, keys: &[&str]) -> Result<Map<String, Value>> {
    let body = with_query(body, params)?;
    match body.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => {
            Err(Error::parsing(format_args!("this request does not support [{key}]; it takes {keys:?}")))
        }
        None => Ok(body),
    }
}

pub fn from_object(body: Map<String, Value>, params: &Params) -> Result<SearchRequest> {
    on_shards(SearchRequest::from_value(&Value::Object(body))?, params)
}

/// The `_source` of a body that the parameters stand for.
pub fn source_filter(params: &Params) -> Result<Option<Value>> {
    let excludes_vectors = params.boolean("_source_exclude_vectors")?.unwrap_or(false);
    let list = |name| params.list(name).collect::<Vec<_>>();
    let (mut includes, excludes) = (list("_source_includes"), list("_source_excludes"));
    match params.get("_source") {
        Some("false") => return Ok(Some(false.into())),
        None if includes.is_empty() && excludes.is_empty() && !excludes_vectors => return Ok(None),
        None | Some("true") => {}
        Some(_) => includes.extend(list("_source")),
    }
    Ok(Some(json!({"includes": includes, "excludes": excludes, "exclude_vectors": excludes_vectors})))
}

fn on_shards(mut request: SearchRequest, params: &Params) -> Result<SearchRequest> {
    for key in params.list("routing") {
        request = request.routing(key);
    }
    if let Some(preference) = params.get("preference") {
        request = request.preference(preference)?;
    }
    Ok(match params.choice("search_type", &["dfs_query_then_fetch", "query_then_fetch"])? {
        Some("query_then_fetch") => request.search_type(SearchType::QueryThenFetch),
        _ => request,
    })
}

/// As in Elasticsearch, `q` takes the place of the body's query.
fn with_query(body: &str, params: &Params) -> Result<Map<String, Value>> {
    let mut body: Map<String, Value> = read_object(body)?;
    let mut options = Map::new();
    for &name in QUERY {
        let key = match name {
            "q" => "query",
            "df" => "default_field",
            same => same,
        };
        if let Some(value) = params.get(name) {
            if params.get("q").is_none() {
                return Err(Error::argument(format_args!("the parameter [{name}] needs [q]")));
            }
            options.insert(key.to_owned(), value.into());
        }
    }
    if !options.is_empty() {
        body.insert("query".into(), json!({"query_string": options}));
    }
    Ok(body)
}

/// Which hits come, and in what order. The parameters' sort keys follow the body's.
fn add_page(body: &mut Map<String, Value>, params: &Params) -> Result<()> {
    for name in ["from", "size", "terminate_after", "timeout", "track_total_hits"] {
        if let Some(value) = params.get(name) {
            body.insert(name.to_owned(), value.into());
        }
    }
    if params.flag(totals::AS_NUMBER)? {
        totals::require_exact(body)?;
    }
    if params.get("sort").is_some() {
        let mut keys = match body.remove("sort") {
            Some(Value::Array(keys)) => keys,
            one => one.into_iter().collect(),
        };
        keys.extend(params.list("sort").map(|key| match key.rsplit_once(':') {
            Some((field, order)) => json!({field: order}),
            None => key.into(),
        }));
        body.insert("sort".into(), keys.into());
    }
    Ok(())
}

fn add_source(body: &mut Map<String, Value>, params: &Params) -> Result<()> {
    for name in ["stored_fields", "docvalue_fields"].into_iter().filter(|name| params.get(name).is_some()) {
        body.insert(name.into(), params.list(name).collect());
    }
    if let Some(includes_scores) = params.boolean("include_named_queries_score")? {
        body.insert("include_named_queries_score".into(), includes_scores.into());
    }
    if let Some(filter) = source_filter(params)? {
        body.insert("_source".into(), filter);
    }
    Ok(())
}

/// A term suggester with the name of its field, for the text of `q` unless it has its own.
fn add_suggester(body: &mut Map<String, Value>, params: &Params) -> Result<()> {
    let (mode, size, text) =
        (params.get("suggest_mode"), params.get("suggest_size"), params.get("suggest_text"));
    match params.get("suggest_field") {
        Some(field) => {
            let term = json!({"field": field, "suggest_mode": mode, "size": size});
            body.insert("suggest".into(), json!({field: {"text": text.or(params.get("q")), "term": term}}));
        }
        None if mode.or(size).or(text).is_some() => {
            return Err(Error::argument("[suggest_field] is missing"));
        }
        None => {}
    }
    Ok(())
}

fn with_flags(mut request: SearchRequest, params: &Params) -> Result<SearchRequest> {
    type Setter = fn(SearchRequest, bool) -> SearchRequest;
    const FLAGS: [(&str, Setter); 5] = [
        ("explain", SearchRequest::explain),
        ("seq_no_primary_term", SearchRequest::seq_no),
        ("track_scores", SearchRequest::track_scores),
        ("typed_keys", SearchRequest::typed_keys),
        ("version", SearchRequest::version),
    ];
    for (name, set) in FLAGS {
        if let Some(value) = params.boolean(name)? {
            request = set(request, value);
        }
    }
    Ok(request)
}
