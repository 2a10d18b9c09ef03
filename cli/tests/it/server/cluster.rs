//! The settings and the state of the server as a whole.

use serde_json::json;

use super::{ARGUMENT, NO_INDEX, Server};
use crate::support::Sandbox;

#[test]
fn only_persistent_settings_outlast_the_server() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let persistent = json!({"action": {"auto_create_index": "-logs-x,logs-*"}});
    let body = json!({"persistent": persistent, "transient": {"action.auto_create_index": true}});
    server.send("PUT /_cluster/settings", body).ok();
    server.send("PUT /a/_doc/1", "{}").is(201);
    drop(server);
    let server = Server::start(&sandbox);
    assert_eq!(
        server.call("GET /_cluster/settings").ok(),
        json!({"persistent": persistent, "transient": {}})
    );
    for index in ["a", "logs-1"] {
        server.send(&format!("PUT /{index}/_doc/2"), "{}").is(201);
    }
    for index in ["b", "logs-x"] {
        server.send(&format!("PUT /{index}/_doc/2"), "{}").fails(404, NO_INDEX, "auto_create_index");
    }
    server.send("PUT /_cluster/settings", json!({"persistent": {"action.*": null}})).ok();
    server.send("PUT /b/_doc/2", "{}").is(201);
}

#[test]
fn settings_guard_deletes_and_buckets_and_a_refused_change_makes_none() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.load_books("books", 2);
    let guards = json!({"action.destructive_requires_name": true, "search.max_buckets": 2});
    let body = json!({"persistent": guards, "transient": {"search.unknown": 1}});
    server.send("PUT /_cluster/settings", body).fails(400, ARGUMENT, "search.unknown");
    assert_eq!(server.call("GET /_cluster/settings").ok()["persistent"], json!({}));

    server.send("PUT /_cluster/settings", json!({"transient": guards})).ok();
    let years = json!({"aggs": {"years": {"terms": {"field": "year"}}}});
    server.send("POST /books/_search", years).fails(400, "too_many_buckets_exception", "limit of 2");
    server.call("DELETE /b*").fails(400, ARGUMENT, "destructive_requires_name");
    let removal = json!({"actions": [{"remove_index": {"index": "b*"}}]});
    server.send("POST /_aliases", removal).fails(400, ARGUMENT, "destructive_requires_name");
    server.call("DELETE /books").ok();
}

#[test]
fn state_lists_indexes_and_their_shards() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a", json!({"settings": {"number_of_shards": 2}, "aliases": {"all": {}}})).ok();
    server.call("PUT /b").ok();
    server.call("POST /b/_close").ok();
    let state = server.call("GET /_cluster/state").ok();
    let indexes = &state["metadata"]["indices"];
    assert_eq!((&indexes["a"]["aliases"], &indexes["b"]["state"]), (&json!(["all"]), &json!("close")));
    assert_eq!(state["routing_table"]["indices"]["a"]["shards"]["1"][0]["node"], state["master_node"]);
    let part = server.call("GET /_cluster/state/metadata/a").ok();
    assert!(part["metadata"]["indices"]["b"].is_null() && part["nodes"].is_null());
    server.call("GET /_cluster/state/blocks").fails(400, ARGUMENT, "[blocks]");
}
