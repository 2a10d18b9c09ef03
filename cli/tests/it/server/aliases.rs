//! Aliases: their changes, write indexes, filters and routing keys.

use std::thread;

use serde_json::{Value, json};

use super::{ARGUMENT, NO_INDEX, Server};
use crate::support::{Sandbox, ids};

fn swap(from: &str, to: &str) -> Value {
    json!({"actions": [{"remove": {"index": from, "alias": "books"}}, {"add": {"index": to, "alias": "books"}}]})
}

fn two_versions(server: &Server) {
    server.send("PUT /v1/_doc/1?refresh", "{}").is(201);
    server.send("PUT /v2/_doc/2?refresh", "{}").is(201);
    server.call("PUT /v1/_alias/books").ok();
}

#[test]
fn searches_see_exactly_one_index_through_a_swap() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    two_versions(&server);
    thread::scope(|scope| {
        let swapper = scope.spawn(|| {
            for (from, to) in [("v1", "v2"), ("v2", "v1")].into_iter().cycle().take(21) {
                server.send("POST /_aliases", swap(from, to)).ok();
            }
        });
        while !swapper.is_finished() {
            assert_eq!(server.count("books"), 1);
        }
    });
    drop(server);
    let server = Server::start(&sandbox);
    assert_eq!(server.call("GET /_alias/books").ok(), json!({"v2": {"aliases": {"books": {}}}}));
    assert_eq!(server.send("PUT /books/_doc/3", "{}").is(201)["_index"], "v2");
    assert_eq!(server.call("GET /books/_doc/3").ok()["_index"], "v2");
}

#[test]
fn refused_actions_change_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    two_versions(&server);
    server.send("POST /_aliases", swap("v1", "v3")).fails(404, NO_INDEX, "[v3]");
    server.call("PUT /v1/_alias/v2").fails(400, "invalid_alias_name_exception", "[v2]");
    server.call("PUT /books").fails(400, "invalid_index_name_exception", "alias");
    server.call("DELETE /v2/_alias/books").fails(404, "aliases_not_found_exception", "[books]");
    server.send("PUT /v2/_alias/old", r#"{"filtre": {}}"#).fails(400, "parsing_exception", "filtre");
    assert_eq!(server.call("GET /_cat/aliases?h=alias,index").text, "books v1\n");
    assert_eq!(server.call("GET /v2/_alias/*").ok(), json!({}));
    server.call("DELETE /v1/_alias/books").ok();
    server.call("HEAD /_alias/books").is(404);
}

#[test]
fn alias_of_several_indexes_writes_only_to_the_marked_one() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    two_versions(&server);
    server.call("PUT /v2/_alias/books").ok();
    assert_eq!(server.count("books"), 2);
    server.send("PUT /books/_doc/3", "{}").fails(400, ARGUMENT, "no write index");
    server.call("GET /books/_doc/1").fails(400, ARGUMENT, "more than one");
    server.send("PUT /v2/_alias/books", r#"{"is_write_index": true}"#).ok();
    assert_eq!(server.send("PUT /books/_doc/3", "{}").is(201)["_index"], "v2");
    server.send("PUT /v1/_alias/books", r#"{"is_write_index": true}"#).fails(400, ARGUMENT, "write index");
}

#[test]
fn alias_takes_the_place_of_an_index_in_one_step() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    two_versions(&server);
    let actions =
        json!({"actions": [{"add": {"index": "v2", "alias": "v1"}}, {"remove_index": {"index": "v1"}}]});
    server.send("POST /_aliases", actions).ok();
    assert_eq!(server.call("GET /_aliases").ok(), json!({"v2": {"aliases": {"v1": {}}}}));
    server.call("GET /v1/_doc/2").ok();
}

#[test]
fn filtered_and_routed_alias_keeps_searches_and_deletes_to_its_part() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let of = |tenant| json!({"filter": {"term": {"tenant": tenant}}, "routing": tenant});
    let aliases = json!({"a": of("a"), "b": of("b")});
    server.send("PUT /all", json!({"settings": {"number_of_shards": 3}, "aliases": aliases})).ok();
    for (alias, id) in [("a", 1), ("a", 2), ("b", 1)] {
        server.send(&format!("PUT /{alias}/_doc/{id}?refresh"), json!({"tenant": alias})).is(201);
    }
    server.send("PUT /all/_doc/3?routing=a&refresh", json!({"tenant": "c"})).is(201);
    assert_eq!(["a", "b", "a,b", "a,all"].map(|name| server.count(name)), [2, 1, 3, 4]);
    assert_eq!(sandbox.count("a", "*"), 2);
    assert_eq!(server.call("GET /b/_doc/1").ok()["_routing"], "b");
    server.call("GET /b/_doc/1?routing=a").fails(400, ARGUMENT, "routes by the key [b]");
    server.call("POST /a/_pit?keep_alive=1m").fails(400, ARGUMENT, "filtered or routed alias");
    let global = json!({"query": {"ids": {"values": ["1"]}}, "aggs": {"all": {"global": {}}}});
    assert_eq!(server.send("POST /a/_search", global).ok()["aggregations"]["all"]["doc_count"], 2);

    assert_eq!(server.call("POST /a/_update_by_query").ok()["updated"], 2);
    assert_eq!(server.call("POST /a/_delete_by_query?q=*").ok()["deleted"], 2);
    drop(server);
    sandbox.run(&["delete", "b", "--query", "tenant:(b OR c)"]).ok();
    assert_eq!(sandbox.sources("all"), [r#"{"tenant":"c"}"#]);
}

#[test]
fn delete_by_knn_takes_what_a_search_of_the_alias_finds_and_refuses_several_indexes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let mappings = json!({"properties": {"v": {"type": "dense_vector", "similarity": "l2_norm"}}});
    let aliases = json!({"late": {"filter": {"range": {"n": {"gt": 0}}}}});
    server.send("PUT /a", json!({"mappings": mappings, "aliases": aliases})).ok();
    server.send("PUT /b", json!({"mappings": mappings})).ok();
    for n in 0..4 {
        server.send(&format!("PUT /a/_doc/{n}?refresh"), json!({"n": n, "v": [n]})).is(201);
    }
    let knn = json!({"knn": {"field": "v", "query_vector": [0], "k": 1}});
    let others = json!({"query": {"bool": {"must_not": knn}}});
    for route in ["POST /a,b/_delete_by_query", "POST /a,b/_update_by_query"] {
        assert!(server.send(route, &others).is(400).to_string().contains("several indexes"));
    }
    assert_eq!(server.send("POST /late/_count", &others).ok()["count"], 2);
    assert_eq!(server.send("POST /late/_delete_by_query", &others).ok()["deleted"], 2);
    server.call("GET /a/_doc/1").ok();
}

#[test]
fn what_an_alias_hides_takes_no_rank_and_its_filter_cannot_rank() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let mappings = json!({"properties": {"v": {"type": "dense_vector", "similarity": "l2_norm"}}});
    let aliases = json!({"late": {"filter": {"range": {"n": {"gt": 1}}}}});
    server.send("PUT /a", json!({"mappings": mappings, "aliases": aliases})).ok();
    for n in 0..4 {
        server.send(&format!("PUT /a/_doc/{n}?refresh"), json!({"n": n, "v": [n]})).is(201);
    }
    let knn = json!({"knn": {"field": "v", "query_vector": [0], "k": 1}});
    let fused = json!({"retriever": {"rrf": {"retrievers": [knn, {"standard": {"query": {"match_all": {}}}}]}}, "size": 1});
    for (body, score) in [(knn.clone(), 0.2), (json!({"post_filter": knn}), 1.0), (fused, 2.0 / 61.0)] {
        let reply = server.send("POST /late/_search", &body).ok();
        assert_eq!(ids(&reply), ["2"], "{body}");
        assert!((reply["hits"]["hits"][0]["_score"].as_f64().unwrap() - score).abs() < 1e-6, "{reply}");
    }
    let many = json!({"query": {"bool": {"should": vec![&knn; 65]}}});
    assert!(server.send("POST /late/_search", many).is(400).to_string().contains("64 ranked queries"));

    let refusal = server.send("PUT /a/_alias/near", json!({"filter": knn})).is(400);
    assert!(refusal.to_string().contains("not supported in an alias"), "{refusal}");
    server.call("GET /near/_search").is(404);
}
