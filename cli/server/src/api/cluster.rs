//! What clients ask of a cluster before they use it.

use serde_json::json;
use shardwell::name_matches;

use super::check_metrics;
use crate::error::{Error, Result};
use crate::node::{NAME, Node};
use crate::reply::Reply;
use crate::request::Request;

/// The version of the REST API that clients should speak. They choose their requests by it.
pub const API_VERSION: &str = "8.19.0";

const ROLES: [&str; 2] = ["data", "master"];
/// What `_nodes` can tell. Clients that sniff ask for these.
const METRICS: [&str; 4] = ["_all", "_none", "http", "settings"];
/// Elasticsearch's and OpenSearch's others, which must not be taken for the names of nodes.
#[rustfmt::skip]
const OTHER_METRICS: [&str; 11] = [
    "aggregations", "indices", "ingest", "jvm", "os", "plugins", "process", "remote_cluster_server",
    "search_pipelines", "thread_pool", "transport",
];

pub fn about(_: &Node, request: &Request) -> Result<Reply> {
    Reply::json(
        request,
        &json!({
            "name": NAME,
            "cluster_name": NAME,
            "cluster_uuid": "_na_",
            "version": {
                "number": API_VERSION,
                "distribution": NAME,
                "shardwell_version": env!("CARGO_PKG_VERSION"),
                "build_flavor": "default",
                "build_snapshot": false,
                // Typed clients need the rest, which describes a build of Elasticsearch.
                "build_type": "unknown",
                "build_hash": "unknown",
                "build_date": "1970-01-01T00:00:00Z",
                "lucene_version": "0.0.0",
                "minimum_wire_compatibility_version": API_VERSION,
                "minimum_index_compatibility_version": API_VERSION,
            },
            "tagline": "You Know, for Search",
        }),
    )
}

/// The one node, at the address by which the client reached it, so that a client that sniffs stays there.
pub fn nodes(_: &Node, request: &Request) -> Result<Reply> {
    let parts = || ["nodes", "metrics"].into_iter().filter_map(|part| request.part(part));
    if let Some(other) = parts().find(|part| ["stats", "usage", "hot_threads"].contains(part)) {
        return Err(Error::argument(format_args!("[_nodes/{other}] is not supported")));
    }
    let is_metric = |name: &str| METRICS.contains(&name) || OTHER_METRICS.contains(&name);
    let (filters, metrics) = match (request.part("nodes").unwrap_or("_all"), request.part("metrics")) {
        (only, None) if only.split(',').all(is_metric) => ("_all", only),
        (filters, metrics) => (filters, metrics.unwrap_or("_all")),
    };
    let metrics: Vec<_> = metrics.split(',').collect();
    check_metrics(&metrics, &METRICS)?;
    let given = request.host.ok_or_else(|| Error::argument("the request has no Host header"))?;
    let (host, port) =
        given.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((given, "80"));
    let address = format!("{host}:{port}");
    let mut node = json!({
        "name": NAME, "host": host, "ip": host, "transport_address": address, "version": API_VERSION,
        "build_flavor": "default", "build_type": "unknown", "build_hash": "unknown",
        "roles": ROLES, "attributes": {},
    });
    if metrics.contains(&"settings") {
        node["settings"] = json!({});
    }
    if metrics.contains(&"http") || metrics.contains(&"_all") {
        node["http"] = json!({
            "bound_address": [address], "publish_address": address,
            "max_content_length_in_bytes": shardwell::MAX_BODY_BYTES,
        });
    }
    let (count, nodes) = if is_chosen(filters, host) { (1, json!({NAME: node})) } else { (0, json!({})) };
    let counts = json!({"total": count, "successful": count, "failed": 0});
    Reply::json(request, &json!({"_nodes": counts, "cluster_name": NAME, "nodes": nodes}))
}

/// Whether a list of node filters leaves the one node chosen. Each adds nodes, or as `ROLE:false` takes them out.
fn is_chosen(filters: &str, host: &str) -> bool {
    let has_role = |role: &str| ROLES.contains(&role) || role == "cluster_manager";
    filters.split(',').fold(false, |is_chosen, filter| match filter.split_once(':') {
        Some((role, wanted)) if has_role(role) => wanted == "true",
        _ if ["_all", "_local", "_master", "_cluster_manager"].contains(&filter) => true,
        _ => is_chosen || name_matches(filter, NAME) || name_matches(filter, host),
    })
}

/// There are none. Elastic's reindex helper asks whether its target is one.
pub fn data_streams(_: &Node, request: &Request) -> Result<Reply> {
    match request.part("name").filter(|name| !name.contains('*')) {
        Some(name) => Err(Error::no_index(name)),
        None => Reply::json(request, &json!({"data_streams": []})),
    }
}
