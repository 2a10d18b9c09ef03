//! Templates, at the server and in the commands.

use serde_json::json;

use super::{ARGUMENT, Server};
use crate::support::Sandbox;

#[test]
fn templates_are_layered_outlast_the_server_and_shape_the_indexes_of_commands() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let fields =
        json!({"properties": {"user.name": {"type": "text", "analyzer": "english"}, "n": {"type": "byte"}}});
    server.send("PUT /_component_template/fields", json!({"template": {"mappings": fields}})).ok();
    let own = json!({
        "settings": {"number_of_shards": 3}, "aliases": {"{index}-too": {}},
        "mappings": {"properties": {"user": {"properties": {"name": {"type": "keyword"}}}}},
    });
    let template = json!({"index_patterns": "logs-*", "composed_of": ["fields"], "template": own});
    server.send("PUT /_index_template/logs", template).ok();
    server
        .send("PUT /_template/old", json!({"index_patterns": "*", "settings": {"number_of_shards": 2}}))
        .ok();
    server.send("PUT /_index_template/rival", json!({"index_patterns": "*-1"})).fails(
        400,
        ARGUMENT,
        "same priority",
    );
    server.call("DELETE /_component_template/fields").fails(400, ARGUMENT, "composed of");
    let broken = json!({"template": {"mappings": {"properties": {"n": {"type": "bite"}}}}});
    server.send("PUT /_component_template/fields", broken).is(400);

    server.send("PUT /logs-1/_doc/1", "{}").is(201);
    let expected = json!({"n": {"type": "byte"}, "user": {"properties": {"name": {"type": "keyword"}}}});
    assert_eq!(server.call("GET /logs-1-too/_mapping").ok()["logs-1"]["mappings"]["properties"], expected);
    drop(server);

    sandbox.load("logs-2", "{\"id\": 1}\n", &[]);
    sandbox.run(&["create", "logs-3", "--shards", "5"]).ok();
    sandbox.run(&["create", "other"]).ok();
    let shards = |index| sandbox.json(&["stats", index])["shards"].as_array().unwrap().len();
    assert_eq!(["logs-2-too", "logs-3", "other"].map(shards), [3, 5, 2]);
}
