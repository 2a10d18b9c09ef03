//! Whole indexes: their definitions and figures, and those that are damaged or held by another process.

use serde_json::json;

use super::{ARGUMENT, NO_INDEX, Server};
use crate::support::Sandbox;

#[test]
fn index_is_created_described_changed_and_deleted() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let body = json!({
        "settings": {"number_of_shards": 2, "number_of_replicas": 1},
        "mappings": {"properties": {"title": {"type": "text", "analyzer": "english"}}},
        "aliases": {"library": {}},
    });
    assert_eq!(server.send("PUT /books", &body).ok()["index"], "books");
    server.send("PUT /books", "").fails(400, "resource_already_exists_exception", "books");
    server.call("PUT /Books").fails(400, "invalid_index_name_exception", "[Books]");
    server.call("HEAD /books").ok();
    let described = &server.call("GET /books/").ok()["books"];
    assert_eq!((&described["mappings"], &described["aliases"]), (&body["mappings"], &body["aliases"]));
    assert_eq!(
        server.call("GET /books/_settings/index.number*?flat_settings").ok(),
        json!({"books": {"settings": {"index.number_of_replicas": "1", "index.number_of_shards": "2"}}})
    );

    server.send("PUT /books/_mapping", r#"{"properties": {"year": {"type": "long"}}}"#).ok();
    assert_eq!(server.call("GET /_mapping").ok()["books"]["mappings"]["properties"]["year"]["type"], "long");
    server.send("PUT /books/_mapping", r#"{"properties": {"year": {"type": "text"}}}"#).is(400);
    server.send("PUT /books/_settings", r#"{"number_of_shards": 3}"#).fails(
        400,
        ARGUMENT,
        "number_of_shards",
    );
    let tokens = server.send("POST /books/_analyze", r#"{"field": "title", "text": "The ponies"}"#).ok();
    assert_eq!(tokens["tokens"][0]["token"], "poni");

    server.call("DELETE /library").fails(400, ARGUMENT, "alias");
    server.call("DELETE /lib*").ok();
    server.call("DELETE /books").ok();
    assert!(!sandbox.index_path("books").exists());
    server.call("GET /books").fails(404, NO_INDEX, "[books]");
    server.call("GET /_alias/library").is(404);
    server.call("DELETE /books?ignore_unavailable=true").ok();
    server.call("PUT /books").ok();
    assert_eq!(server.call("GET /books/_mapping").ok()["books"]["mappings"], json!({}));
}

#[test]
fn statistics_and_tables_agree_with_the_command_line() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    let stats = sandbox.json(&["stats", "books"]);
    let health = server.call("GET /_cluster/health?wait_for_status=yellow&timeout=5s").ok();
    assert_eq!((&health["status"], &health["active_shards"]), (&"green".into(), &3.into()));
    assert_eq!(server.call("GET /_cluster/health/none").is(408)["status"], "red");
    assert_eq!(
        server.call("GET /_cat/indices?v&h=index,pri,docs.count").text,
        "index pri docs.count\nbooks 3   100\n"
    );
    let shards = server.call("GET /_cat/shards/books?format=json&s=shard:desc&bytes=b").ok();
    assert_eq!(shards[0]["docs"], stats["shards"][2]["docs"].to_string());
    assert_eq!(shards[0]["store"], stats["shards"][2]["bytes"].to_string());
    assert_eq!(server.call("GET /_cat/count?h=count").text, "100\n");
    server.call("GET /_cat/indices?h=colour").fails(400, ARGUMENT, "[colour]");

    let measured = server.call("GET /books/_stats?level=shards").ok();
    assert_eq!(measured["_all"]["primaries"]["docs"]["count"], 100);
    assert_eq!(measured["indices"]["books"]["shards"]["1"][0]["docs"]["count"], stats["shards"][1]["docs"]);
    let routed = server.call("GET /books/_search_shards?routing=acme").ok();
    assert_eq!(routed["shards"].as_array().unwrap().len(), 1);
    assert_eq!(routed["shards"][0][0]["shard"], sandbox.json(&["route", "books", "acme"])[0]["shard"]);
}

#[test]
fn segments_are_merged_in_the_background_and_on_request() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let segments =
        || server.call("GET /n/_stats/segments").ok()["_all"]["total"]["segments"]["count"].as_u64().unwrap();
    for id in 0..40 {
        server.send(&format!("PUT /n/_doc/{}?refresh", id % 35), "{}");
    }
    super::eventually(|| segments() < 20);
    server.call("POST /n/_forcemerge").ok();
    server.call("POST /n/_forcemerge?max_num_segments=1").ok();
    assert_eq!((segments(), server.count("n")), (1, 35));
    server.call("POST /n/_forcemerge?max_num_segments=0").fails(400, ARGUMENT, "max_num_segments");
}

#[test]
fn commands_read_beside_the_server_and_are_told_who_writes() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    assert_eq!(sandbox.json(&["count", "books"])["count"], 100);
    sandbox.run(&["delete", "books", "1"]).exits(1).says(&server.url);
    sandbox.run(&["drop", "books", "--yes"]).exits(1).says(&server.url);
    sandbox.run(&["serve", "--listen", "127.0.0.1:0"]).exits(1).says("another server");

    sandbox.load("films", r#"{"id": 1}"#, &[]);
    assert_eq!(server.count("*"), 101);
}

#[test]
fn index_that_another_process_writes_is_read_and_then_taken_over() {
    let sandbox = Sandbox::with_books();
    let index = shardwell::Index::open(sandbox.index_path("books")).unwrap();
    let mut writer = index.writer().unwrap();
    let server = Server::start(&sandbox);
    server.send("PUT /books/_doc/new", "{}").fails(503, "lock_obtain_failed_exception", "held by");
    server.call("DELETE /books").fails(503, "lock_obtain_failed_exception", "held by");
    writer.apply(shardwell::Op::index("{}")).unwrap();
    writer.commit().unwrap();
    assert_eq!(server.count("books"), 101);
    drop(writer);
    server.send("PUT /books/_doc/new", "{}").is(201);
}

#[test]
fn damaged_index_is_red_and_leaves_the_others_alone() {
    let sandbox = Sandbox::with_books();
    sandbox.load("films", r#"{"id": 1}"#, &[]);
    sandbox.write("shardwell-data/films/manifest", "{");
    let server = Server::start(&sandbox);
    assert_eq!(server.call("GET /_cat/indices?h=index,health").text, "books green\nfilms red\n");
    server.call("GET /films/_search").fails(500, "corrupt_index_exception", "manifest");
    assert_eq!(server.count("books"), 100);
    server.call("DELETE /films").ok();
    assert_eq!(server.call("GET /_cluster/health").ok()["status"], "green");
}
