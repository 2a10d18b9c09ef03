//! Questions about queries, fields and analyzers, and totals as numbers.

use serde_json::json;

use super::{ARGUMENT, Server};
use crate::support::Sandbox;

#[test]
fn explain_gives_the_score_of_a_search_to_the_document_of_that_key() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1?routing=key", json!({"title": "oak oak", "n": 1})).is(201);
    server.send("PUT /a/_doc/1?refresh", json!({"title": "elm", "hits": {"hits": []}})).is(201);
    let found = server.call("GET /a/_search?q=oak&rest_total_hits_as_int").ok();
    assert_eq!(found["hits"]["total"], 1);
    let explained = server.call("GET /a/_explain/1?q=oak&routing=key").ok();
    assert_eq!(explained["explanation"]["value"], found["hits"]["hits"][0]["_score"]);
    let matches = |query| server.call(&format!("GET /a/_explain/1?q={query}")).ok()["matched"].clone();
    assert_eq!(["oak", "elm"].map(matches), [false, true]);
    server.call("GET /a/_explain/2?q=oak").is(404);
    server.call("GET /a/_explain/1?q=oak&preference=_shards:0").fails(400, ARGUMENT, "[_shards]");

    let source =
        &server.call("GET /a/_search?q=elm&rest_total_hits_as_int").ok()["hits"]["hits"][0]["_source"];
    assert_eq!(source["hits"], json!({"hits": []}));
    let is_valid =
        |query| server.call(&format!("GET /a/_validate/query?lenient=false&q={query}")).ok()["valid"].clone();
    assert_eq!(["n:1", "n:one", "(oak"].map(is_valid), [true, false, false]);
}

#[test]
fn field_capabilities_name_the_indexes_that_differ() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1", json!({"user": {"id": 1}})).is(201);
    server.send("PUT /b/_doc/1", json!({"user": {"id": "one"}})).is(201);
    let fields = &server.call("GET /_field_caps?fields=user.*").ok()["fields"];
    assert_eq!(Vec::from_iter(fields.as_object().unwrap().keys()), ["user", "user.id", "user.id.keyword"]);
    let text = json!({"type": "text", "metadata_field": false, "searchable": true, "aggregatable": false, "indices": ["b"]});
    assert_eq!(fields["user.id"]["text"], text);
    let mapping = server.call("GET /a/_mapping/field/*.id").ok();
    assert_eq!(mapping["a"]["mappings"]["user.id"]["mapping"], json!({"id": {"type": "long"}}));
}

#[test]
fn analysis_is_explained_a_part_at_a_time() {
    let sandbox = Sandbox::new();
    let body = json!({
        "text": "<b>The</b> Oak", "explain": true,
        "char_filter": ["html_strip"], "tokenizer": "standard", "filter": ["lowercase", {"type": "stop"}],
    });
    let detail = &Server::start(&sandbox).send("POST /_analyze", body).ok()["detail"];
    assert_eq!(detail["charfilters"][0]["filtered_text"], json!(["The Oak"]));
    let steps = [&detail["tokenizer"], &detail["tokenfilters"][0], &detail["tokenfilters"][1]];
    assert_eq!(steps.map(|step| step["tokens"][0]["token"].clone()), ["The", "the", "oak"]);
}
