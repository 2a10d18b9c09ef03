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
fn total_is_a_number_under_an_aggregation_of_any_name() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1?refresh", json!({"n": 1})).is(201);
    let meta = json!({"hits": {"hits": []}});
    for name in ["fields", "meta", "highlight", "_source", "hits"] {
        let top = json!({name: {"top_hits": {}, "meta": meta}});
        let mut aggs = top.clone();
        aggs["listed"] = json!({"terms": {"field": "n"}, "aggs": top});
        aggs["keyed"] = json!({"filters": {"filters": {name: {"match_all": {}}}}, "aggs": top});
        let reply = server.send("POST /a/_search?rest_total_hits_as_int", json!({"aggs": aggs})).ok();
        let all = &reply["aggregations"];
        for holder in [all, &all["listed"]["buckets"][0], &all["keyed"]["buckets"][name]] {
            assert_eq!(holder[name]["hits"]["total"], 1, "{holder}");
            assert_eq!(holder[name]["meta"], meta);
        }
    }
}

#[test]
fn terms_lookup_in_another_index_is_validated_and_explained() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1?refresh", json!({"n": 1})).is(201);
    server.send("PUT /b/_doc/1?refresh", json!({"wanted": [1]})).is(201);
    let lookup = |index| json!({"query": {"terms": {"n": {"index": index, "id": "1", "path": "wanted"}}}});
    assert_eq!(server.send("POST /a/_validate/query", lookup("b")).ok()["valid"], true);
    assert_eq!(server.send("POST /a/_explain/1", lookup("b")).ok()["matched"], true);
    server.send("POST /a/_validate/query", lookup("none")).is(404);
}

#[test]
fn nodes_are_chosen_by_their_filters_and_show_the_metrics_asked_for() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let nodes = |path: &str| server.call(&format!("GET /_nodes{path}")).ok()["nodes"].take();
    for path in ["", "/http", "/_all/http", "/http,settings", "/_local", "/data:true", "/other,shard*"] {
        assert!(nodes(path)["shardwell"]["http"]["publish_address"].is_string(), "{path}");
    }
    for path in ["/other", "/other/http", "/ingest:true", "/_all,master:false"] {
        assert_eq!(nodes(path), json!({}), "{path}");
    }
    let bare = &nodes("/_all/_none")["shardwell"];
    assert!(bare["name"] == "shardwell" && bare["http"].is_null(), "{bare}");
    for path in ["/jvm", "/_all/jvm"] {
        server.call(&format!("GET /_nodes{path}")).fails(400, ARGUMENT, "[jvm]");
    }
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
