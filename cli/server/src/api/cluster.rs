//! What clients ask of a cluster before they use it.

use serde_json::json;

use crate::error::{Error, Result};
use crate::node::{NAME, Node};
use crate::reply::Reply;
use crate::request::Request;

/// The version of the REST API that clients should speak. They choose their requests by it.
pub const API_VERSION: &str = "8.19.0";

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
    let given = request.host.ok_or_else(|| Error::argument("the request has no Host header"))?;
    let (host, port) =
        given.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((given, "80"));
    let address = format!("{host}:{port}");
    let node = json!({
        "name": NAME, "host": host, "ip": host, "transport_address": address, "version": API_VERSION,
        "build_flavor": "default", "build_type": "unknown", "build_hash": "unknown",
        "roles": ["data", "master"], "attributes": {},
        "http": {
            "bound_address": [address], "publish_address": address,
            "max_content_length_in_bytes": shardwell::MAX_BODY_BYTES,
        },
    });
    let counts = json!({"total": 1, "successful": 1, "failed": 0});
    Reply::json(request, &json!({"_nodes": counts, "cluster_name": NAME, "nodes": {NAME: node}}))
}

/// There are none. Elastic's reindex helper asks whether its target is one.
pub fn data_streams(_: &Node, request: &Request) -> Result<Reply> {
    match request.part("name").filter(|name| !name.contains('*')) {
        Some(name) => Err(Error::no_index(name)),
        None => Reply::json(request, &json!({"data_streams": []})),
    }
}
