//! Every route, with the URL parameters that it takes. `GET` also answers `HEAD`.

use super::search_params::{FAN_OUT, HITS, NAMES, QUERY, SHARDS, SOURCE};
use super::templates::{COMPONENT, INDEX, LEGACY};
use super::term_vectors::{DETAILS, READING};
use super::{
    aliases, bulk, by_query, cat, cluster, definition, fields, get, health, indexes, lifecycle, paging,
    probe, reindex, search, settings, state, stats, tasks, templates, term_vectors, write,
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
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// It tells how the server is, and so is answered past the limits on requests and connections.
    Vital,
    /// It is logged if it is slow.
    Search,
    Other,
}

impl Route {
    const fn of(self, class: Class) -> Self {
        Self { class, ..self }
    }
}

const fn route(methods: &'static str, paths: List, handler: Handler, params: &'static [List]) -> Route {
    Route { methods, paths, params, takes_body: false, handler, class: Class::Other }
}

const fn with_body(methods: &'static str, paths: List, handler: Handler, params: &'static [List]) -> Route {
    Route { takes_body: true, ..route(methods, paths, handler, params) }
}

/// How long to wait for other nodes, and for how many copies. There is nothing to wait for.
const CLUSTER: List =
    &["cluster_manager_timeout", "local", "master_timeout", "timeout", "wait_for_active_shards"];

const WRITE: List = &["refresh", "routing"];
const CONDITION: List = &["if_primary_term", "if_seq_no", "version", "version_type"];
const GET: List = &["preference", "realtime", "refresh", "routing"];
const REWRITE: List =
    &["max_docs", "refresh", "requests_per_second", "scroll", "slices", "wait_for_completion"];
const BY_QUERY: List = &["conflicts", "preference", "request_cache", "routing", "scroll_size", "size"];
/// A task runs until it is done, so the time that a cluster would allow it has no effect.
const TASK: List = &["task_execution_timeout", "wait_for_completion"];
const TEMPLATE: List = &["cause", "create"];
const SETTINGS: List = &["flat_settings", "include_defaults"];
const CAT: List = &["bytes", "h", "help", "s", "v"];

#[rustfmt::skip]
pub static ROUTES: &[Route] = &[
    route("GET", &["/"], cluster::about, &[]),
    route("GET", &["/_cluster/health", "/_cluster/health/{index}"], health::health, &[CLUSTER, health::WAITS]).of(Class::Vital),
    route("GET", &["/_metrics"], health::metrics, &[]).of(Class::Vital),
    route("GET", &["/_data_stream", "/_data_stream/{name}"], cluster::data_streams, &[NAMES]),
    route("GET", &["/_cat/indices", "/_cat/indices/{index}"], cat::indices, &[CAT, CLUSTER, NAMES, &["health"]]),
    route("GET", &["/_cat/shards", "/_cat/shards/{index}"], cat::shards, &[CAT, CLUSTER]),
    route("GET", &["/_cat/count", "/_cat/count/{index}"], cat::count, &[CAT]),
    route("GET", &["/_cat/aliases", "/_cat/aliases/{name}"], cat::aliases, &[CAT, CLUSTER, &["expand_wildcards"]]),
    route("GET", &["/_cat/templates", "/_cat/templates/{name}"], cat::templates, &[CAT, CLUSTER]),
    route("GET", &["/_nodes", "/_nodes/{nodes}", "/_nodes/{nodes}/{metrics}"], cluster::nodes, &[&["flat_settings", "timeout"]]),
    route("GET", &["/_cluster/state", "/_cluster/state/{metrics}", "/_cluster/state/{metrics}/{index}"], state::state, &[CLUSTER, NAMES, &["flat_settings"]]),
    route("GET", &["/_cluster/settings"], settings::get, &[CLUSTER, SETTINGS]),
    with_body("PUT", &["/_cluster/settings"], settings::put, &[CLUSTER, &["flat_settings"]]),

    route("GET", &["/_tasks"], tasks::list, &[&["actions", "detailed", "group_by", "timeout", "wait_for_completion"]]),
    route("GET", &["/_tasks/{id}"], tasks::get, &[&["timeout", "wait_for_completion"]]),
    route("POST", &["/_tasks/_cancel", "/_tasks/{id}/_cancel"], tasks::cancel, &[&["actions", "wait_for_completion"]]),
    route("POST", &["/_reindex/{id}/_rethrottle", "/_update_by_query/{id}/_rethrottle", "/_delete_by_query/{id}/_rethrottle"], tasks::rethrottle, &[&["requests_per_second"]]),

    route("GET", &["/_index_template", "/_index_template/{name}"], templates::get::<INDEX>, &[CLUSTER, &["flat_settings"]]),
    with_body("PUT POST", &["/_index_template/{name}"], templates::put::<INDEX>, &[CLUSTER, TEMPLATE]),
    route("DELETE", &["/_index_template/{name}"], templates::delete::<INDEX>, &[CLUSTER]),
    route("GET", &["/_component_template", "/_component_template/{name}"], templates::get::<COMPONENT>, &[CLUSTER, &["flat_settings"]]),
    with_body("PUT POST", &["/_component_template/{name}"], templates::put::<COMPONENT>, &[CLUSTER, TEMPLATE]),
    route("DELETE", &["/_component_template/{name}"], templates::delete::<COMPONENT>, &[CLUSTER]),
    route("GET", &["/_template", "/_template/{name}"], templates::get::<LEGACY>, &[CLUSTER, &["flat_settings"]]),
    with_body("PUT POST", &["/_template/{name}"], templates::put::<LEGACY>, &[CLUSTER, TEMPLATE, &["order"]]),
    route("DELETE", &["/_template/{name}"], templates::delete::<LEGACY>, &[CLUSTER]),
    with_body("POST", &["/_index_template/_simulate", "/_index_template/_simulate/{name}"], templates::simulate, &[CLUSTER]),
    with_body("POST", &["/_index_template/_simulate_index/{name}"], templates::simulate_index, &[CLUSTER]),

    with_body("PUT", &["/{index}"], definition::create, &[CLUSTER]),
    route("GET", &["/{index}"], definition::get, &[CLUSTER, NAMES, SETTINGS]),
    route("HEAD", &["/{index}"], indexes::exists, &[CLUSTER, NAMES]),
    route("DELETE", &["/{index}"], indexes::delete, &[CLUSTER, NAMES]),
    route("GET", &["/_mapping", "/{index}/_mapping", "/{index}/_mappings"], definition::get_mapping, &[CLUSTER, NAMES]),
    with_body("PUT POST", &["/{index}/_mapping", "/{index}/_mappings"], definition::put_mapping, &[CLUSTER, NAMES]),
    route("GET", &["/_settings", "/_settings/{name}", "/{index}/_settings", "/{index}/_settings/{name}"], definition::get_settings, &[CLUSTER, NAMES, SETTINGS]),
    with_body("PUT", &["/_settings", "/{index}/_settings"], definition::put_settings, &[CLUSTER, NAMES, &["flat_settings", "preserve_existing"]]),
    route("GET", &["/_mapping/field/{fields}", "/{index}/_mapping/field/{fields}"], fields::mappings, &[CLUSTER, NAMES, &["include_defaults"]]),
    with_body("GET POST", &["/_field_caps", "/{index}/_field_caps"], fields::capabilities, &[NAMES, &["fields", "include_unmapped"]]),
    with_body("GET POST", &["/_analyze", "/{index}/_analyze"], definition::analyze, &[]),
    route("GET POST", &["/_refresh", "/{index}/_refresh"], indexes::refresh, &[NAMES]),
    route("GET POST", &["/_flush", "/{index}/_flush"], indexes::refresh, &[NAMES, &["force", "wait_if_ongoing"]]),
    route("POST", &["/_forcemerge", "/{index}/_forcemerge"], indexes::force_merge, &[NAMES, &["flush", "max_num_segments", "primary_only", "wait_for_completion"]]),
    route("GET", &["/_stats", "/_stats/{metric}", "/{index}/_stats", "/{index}/_stats/{metric}"], stats::stats, &[NAMES, &["level"]]),
    route("GET POST", &["/_search_shards", "/{index}/_search_shards"], stats::search_shards, &[CLUSTER, NAMES, &["routing"]]),
    with_body("POST", &["/{index}/_reshard"], indexes::reshard, &[&["shards"]]),
    route("POST", &["/{index}/_close"], lifecycle::close, &[CLUSTER, NAMES]),
    route("POST", &["/{index}/_open"], lifecycle::open, &[CLUSTER, NAMES, TASK]),
    route("PUT", &["/{index}/_block/{block}"], lifecycle::block::<true>, &[CLUSTER, NAMES]),
    route("DELETE", &["/{index}/_block/{block}"], lifecycle::block::<false>, &[CLUSTER, NAMES]),
    with_body("POST", &["/{index}/_rollover", "/{index}/_rollover/{target}"], lifecycle::rollover, &[CLUSTER, &["dry_run"]]),
    with_body("PUT POST", &["/{index}/_split/{target}"], lifecycle::split, &[CLUSTER, TASK, &["copy_settings"]]),
    with_body("PUT POST", &["/{index}/_shrink/{target}"], lifecycle::shrink, &[CLUSTER, TASK, &["copy_settings"]]),
    with_body("PUT POST", &["/{index}/_clone/{target}"], lifecycle::clone, &[CLUSTER, TASK]),

    route("GET", &["/_alias", "/_aliases", "/_alias/{name}", "/{index}/_alias", "/{index}/_aliases", "/{index}/_alias/{name}"], aliases::get, &[CLUSTER, NAMES]),
    with_body("PUT POST", &["/{index}/_alias/{name}", "/{index}/_aliases/{name}", "/_alias/{name}", "/_aliases/{name}", "/{index}/_alias", "/{index}/_aliases", "/_alias"], aliases::put, &[CLUSTER]),
    route("GET", &["/_resolve/index/{index}"], aliases::resolve, &[NAMES]),
    route("DELETE", &["/{index}/_alias/{name}", "/{index}/_aliases/{name}"], aliases::delete, &[CLUSTER]),
    with_body("POST", &["/_aliases"], aliases::update, &[CLUSTER]),

    with_body("PUT POST", &["/{index}/_doc/{id}"], write::index, &[WRITE, CONDITION, CLUSTER, &["op_type", "require_alias"]]),
    with_body("POST", &["/{index}/_doc"], write::index, &[WRITE, CLUSTER, &["op_type", "require_alias"]]),
    with_body("PUT POST", &["/{index}/_create/{id}"], write::create, &[WRITE, CONDITION, CLUSTER, &["require_alias"]]),
    with_body("POST", &["/{index}/_update/{id}"], write::update, &[WRITE, CLUSTER, SOURCE, &["if_primary_term", "if_seq_no", "require_alias", "retry_on_conflict"]]),
    route("DELETE", &["/{index}/_doc/{id}"], write::delete, &[WRITE, CONDITION, CLUSTER]),
    with_body("PUT POST", &["/_bulk", "/{index}/_bulk"], bulk::bulk, &[WRITE, CLUSTER, SOURCE, &["require_alias"]]),
    route("GET", &["/{index}/_doc/{id}"], get::document, &[GET, SOURCE, &["stored_fields", "version"]]),
    route("GET", &["/{index}/_source/{id}"], get::source, &[GET, SOURCE, &["version"]]),
    with_body("GET POST", &["/_mget", "/{index}/_mget"], get::many, &[GET, SOURCE, &["stored_fields"]]),
    with_body("GET POST", &["/{index}/_termvectors", "/{index}/_termvectors/{id}"], term_vectors::one, &[READING, DETAILS]),
    with_body("GET POST", &["/_mtermvectors", "/{index}/_mtermvectors"], term_vectors::many, &[READING, DETAILS, &["ids"]]),
    with_body("POST", &["/{index}/_delete_by_query"], by_query::delete, &[QUERY, NAMES, REWRITE, BY_QUERY, CLUSTER]),
    with_body("POST", &["/{index}/_update_by_query"], by_query::update, &[QUERY, NAMES, REWRITE, BY_QUERY, CLUSTER]),
    with_body("POST", &["/_reindex"], reindex::reindex, &[REWRITE, CLUSTER]),

    with_body("GET POST", &["/_search", "/{index}/_search"], search::search, &[SHARDS, QUERY, HITS, SOURCE, NAMES, FAN_OUT, &["scroll", "typed_keys"]]).of(Class::Search),
    with_body("GET POST", &["/_count", "/{index}/_count"], search::count, &[QUERY, NAMES, FAN_OUT, &["min_score", "preference", "routing", "terminate_after"]]).of(Class::Search),
    with_body("GET POST", &["/_validate/query", "/{index}/_validate/query"], probe::validate, &[QUERY, NAMES, &["all_shards", "explain", "rewrite"]]),
    with_body("GET POST", &["/{index}/_explain/{id}"], probe::explain, &[QUERY, SOURCE, &["preference", "routing"]]),
    with_body("GET POST", &["/_msearch", "/{index}/_msearch"], search::many, &[SHARDS, NAMES, FAN_OUT, &["max_concurrent_searches", "rest_total_hits_as_int", "typed_keys"]]).of(Class::Search),
    with_body("GET POST", &["/_search/scroll", "/_search/scroll/{id}"], paging::next_page, &[&["rest_total_hits_as_int", "scroll", "scroll_id"]]).of(Class::Search),
    with_body("DELETE", &["/_search/scroll", "/_search/scroll/{id}"], paging::clear_scrolls, &[&["scroll_id"]]),
    route("POST", &["/{index}/_pit"], paging::open_elastic, &[NAMES, FAN_OUT, &["keep_alive"]]),
    with_body("DELETE", &["/_pit", "/{index}/_pit"], paging::close_elastic, &[]),
    route("POST", &["/{index}/_search/point_in_time"], paging::open_opensearch, &[NAMES, &["allow_partial_pit_creation", "keep_alive"]]),
    with_body("DELETE", &["/_search/point_in_time"], paging::close_opensearch, &[]),
    route("GET", &["/_search/point_in_time/_all"], paging::list, &[]),
    route("DELETE", &["/_search/point_in_time/_all"], paging::close_all, &[]),
];
