//! Every route, with the URL parameters that it takes. `GET` also answers `HEAD`.

use super::search_params::{HITS, QUERY, SHARDS, SOURCE};
use super::{
    aliases, bulk, by_query, cat, cluster, definition, get, indexes, paging, reindex, search, stats, write,
};
use crate::error::Result;
use crate::node::Node;
use crate::reply::Reply;
use crate::request::Request;

type Handler = fn(&Node, &Request) -> Result<Reply>;
type List = &'static [&'static str];

pub struct Route {
    /// Parted by spaces.
    pub methods: &'static str,
    pub paths: List,
    pub params: &'static [List],
    pub takes_body: bool,
    pub handler: Handler,
}

const fn route(methods: &'static str, paths: List, handler: Handler, params: &'static [List]) -> Route {
    Route { methods, paths, params, takes_body: false, handler }
}

const fn with_body(methods: &'static str, paths: List, handler: Handler, params: &'static [List]) -> Route {
    Route { takes_body: true, ..route(methods, paths, handler, params) }
}

/// How long to wait for other nodes, and for how many copies. There is nothing to wait for.
const CLUSTER: List =
    &["cluster_manager_timeout", "local", "master_timeout", "timeout", "wait_for_active_shards"];

/// How a cluster spreads a search over its nodes and caches. None of it changes an answer.
pub(super) const FAN_OUT: List = &[
    "allow_partial_search_results",
    "batched_reduce_size",
    "ccs_minimize_roundtrips",
    "ignore_throttled",
    "max_concurrent_shard_requests",
    "pre_filter_shard_size",
    "request_cache",
];

pub(super) const NAMES: List = &["allow_no_indices", "expand_wildcards", "ignore_unavailable"];
const WRITE: List = &["refresh", "routing"];
const CONDITION: List = &["if_primary_term", "if_seq_no", "version", "version_type"];
const GET: List = &["preference", "realtime", "refresh", "routing"];
const TASK: List = &["refresh", "requests_per_second", "slices", "wait_for_completion"];
const CAT: List = &["bytes", "h", "s", "v"];

#[rustfmt::skip]
pub static ROUTES: &[Route] = &[
    route("GET", &["/"], cluster::about, &[]),
    route("GET", &["/_cluster/health", "/_cluster/health/{index}"], cluster::health, &[CLUSTER, cluster::WAITS]),
    route("GET", &["/_data_stream", "/_data_stream/{name}"], cluster::data_streams, &[NAMES]),
    route("GET", &["/_cat/indices", "/_cat/indices/{index}"], cat::indices, &[CAT, CLUSTER, NAMES]),
    route("GET", &["/_cat/shards", "/_cat/shards/{index}"], cat::shards, &[CAT, CLUSTER]),
    route("GET", &["/_cat/count", "/_cat/count/{index}"], cat::count, &[CAT]),
    route("GET", &["/_cat/aliases", "/_cat/aliases/{name}"], cat::aliases, &[CAT, CLUSTER]),

    with_body("PUT", &["/{index}"], definition::create, &[CLUSTER]),
    route("GET", &["/{index}"], definition::get, &[CLUSTER, NAMES, &["flat_settings"]]),
    route("HEAD", &["/{index}"], indexes::exists, &[CLUSTER, NAMES]),
    route("DELETE", &["/{index}"], indexes::delete, &[CLUSTER, NAMES]),
    route("GET", &["/_mapping", "/{index}/_mapping", "/{index}/_mappings"], definition::get_mapping, &[CLUSTER, NAMES]),
    with_body("PUT POST", &["/{index}/_mapping", "/{index}/_mappings"], definition::put_mapping, &[CLUSTER, NAMES]),
    route("GET", &["/_settings", "/{index}/_settings", "/{index}/_settings/{name}"], definition::get_settings, &[CLUSTER, NAMES, &["flat_settings"]]),
    with_body("PUT", &["/_settings", "/{index}/_settings"], definition::put_settings, &[CLUSTER, NAMES]),
    with_body("GET POST", &["/_analyze", "/{index}/_analyze"], definition::analyze, &[]),
    route("GET POST", &["/_refresh", "/{index}/_refresh"], indexes::refresh, &[NAMES]),
    route("GET POST", &["/_flush", "/{index}/_flush"], indexes::refresh, &[NAMES, &["force", "wait_if_ongoing"]]),
    route("POST", &["/_forcemerge", "/{index}/_forcemerge"], indexes::force_merge, &[NAMES, &["flush", "max_num_segments", "wait_for_completion"]]),
    route("GET", &["/_stats", "/_stats/{metric}", "/{index}/_stats", "/{index}/_stats/{metric}"], stats::stats, &[NAMES, &["level"]]),
    route("GET POST", &["/_search_shards", "/{index}/_search_shards"], stats::search_shards, &[CLUSTER, NAMES, &["routing"]]),
    with_body("POST", &["/{index}/_reshard"], indexes::reshard, &[&["shards"]]),

    route("GET", &["/_alias", "/_aliases", "/_alias/{name}", "/{index}/_alias", "/{index}/_aliases", "/{index}/_alias/{name}"], aliases::get, &[CLUSTER, NAMES]),
    with_body("PUT POST", &["/{index}/_alias/{name}", "/{index}/_aliases/{name}"], aliases::put, &[CLUSTER]),
    route("DELETE", &["/{index}/_alias/{name}", "/{index}/_aliases/{name}"], aliases::delete, &[CLUSTER]),
    with_body("POST", &["/_aliases"], aliases::update, &[CLUSTER]),

    with_body("PUT POST", &["/{index}/_doc/{id}"], write::index, &[WRITE, CONDITION, CLUSTER, &["op_type"]]),
    with_body("POST", &["/{index}/_doc"], write::index, &[WRITE, CLUSTER, &["op_type"]]),
    with_body("PUT POST", &["/{index}/_create/{id}"], write::create, &[WRITE, CLUSTER]),
    with_body("POST", &["/{index}/_update/{id}"], write::update, &[WRITE, CLUSTER, &["if_primary_term", "if_seq_no", "retry_on_conflict"]]),
    route("DELETE", &["/{index}/_doc/{id}"], write::delete, &[WRITE, CONDITION, CLUSTER]),
    with_body("PUT POST", &["/_bulk", "/{index}/_bulk"], bulk::bulk, &[WRITE, CLUSTER]),
    route("GET", &["/{index}/_doc/{id}"], get::document, &[GET, SOURCE, &["version"]]),
    route("GET", &["/{index}/_source/{id}"], get::source, &[GET, SOURCE, &["version"]]),
    with_body("GET POST", &["/_mget", "/{index}/_mget"], get::many, &[GET, SOURCE]),
    with_body("POST", &["/{index}/_delete_by_query"], by_query::delete, &[QUERY, NAMES, TASK, CLUSTER, &["conflicts", "preference", "routing", "scroll_size"]]),
    with_body("POST", &["/_reindex"], reindex::reindex, &[TASK, CLUSTER, &["max_docs", "scroll"]]),

    with_body("GET POST", &["/_search", "/{index}/_search"], search::search, &[SHARDS, QUERY, HITS, SOURCE, NAMES, FAN_OUT, &["scroll", "typed_keys"]]),
    with_body("GET POST", &["/_count", "/{index}/_count"], search::count, &[QUERY, NAMES, FAN_OUT, &["min_score", "preference", "routing"]]),
    with_body("GET POST", &["/_msearch", "/{index}/_msearch"], search::many, &[SHARDS, NAMES, FAN_OUT, &["max_concurrent_searches", "rest_total_hits_as_int", "typed_keys"]]),
    with_body("GET POST", &["/_search/scroll", "/_search/scroll/{id}"], paging::next_page, &[&["rest_total_hits_as_int", "scroll", "scroll_id"]]),
    with_body("DELETE", &["/_search/scroll", "/_search/scroll/{id}"], paging::clear_scrolls, &[&["scroll_id"]]),
    route("POST", &["/{index}/_pit"], paging::open_elastic, &[NAMES, FAN_OUT, &["keep_alive"]]),
    with_body("DELETE", &["/_pit", "/{index}/_pit"], paging::close_elastic, &[]),
    route("POST", &["/{index}/_search/point_in_time"], paging::open_opensearch, &[NAMES, &["allow_partial_pit_creation", "keep_alive"]]),
    with_body("DELETE", &["/_search/point_in_time"], paging::close_opensearch, &[]),
    route("DELETE", &["/_search/point_in_time/_all"], paging::close_all, &[]),
];
