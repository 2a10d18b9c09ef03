//! What particular clients send, and what they need in a reply.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::{ARGUMENT, Server};
use crate::support::Sandbox;

fn with_one_book(sandbox: &Sandbox) -> Server {
    let server = Server::start(sandbox);
    server
        .send("PUT /books/_doc/1?refresh", r#"{"title":"oak table","year":1950,"big":18446744073709551615}"#)
        .is(201);
    server
}

#[test]
fn vectors_may_be_asked_for_or_left_out() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /books", json!({"mappings": {"properties": {"v": {"type": "dense_vector"}}}})).ok();
    server.send("PUT /books/_doc/1?refresh", json!({"n": 1, "v": [0.5]})).is(201);
    for (choice, whole) in [(true, json!({"n": 1})), (false, json!({"n": 1, "v": [0.5]}))] {
        let option = json!({"exclude_vectors": choice});
        let found = server.send("POST /books/_search", json!({"_source": option})).ok();
        assert_eq!(found["hits"]["hits"][0]["_source"], whole);
        let got = server.send("POST /books/_mget", json!({"docs": [{"_id": "1", "_source": option}]})).ok();
        assert_eq!(got["docs"][0]["_source"], whole);
        assert_eq!(
            server.call(&format!("GET /books/_doc/1?_source_exclude_vectors={choice}")).ok()["_source"],
            whole
        );
    }
    server.call("GET /books/_search?_source_exclude_vectors=some").fails(
        400,
        ARGUMENT,
        "_source_exclude_vectors",
    );
    server.send("POST /books/_search", json!({"_source": {"exclude_vectors": []}})).is(400);
}

#[test]
fn typed_keys_work_in_every_kind_of_search() {
    let sandbox = Sandbox::new();
    let server = with_one_book(&sandbox);
    let body = json!({"aggs": {"a": {"terms": {"field": "big"}, "aggs": {"b": {"max": {"field": "year"}}}}}});
    for reply in [
        server.send("POST /books/_search?typed_keys=true", &body).ok(),
        server.send("POST /books/_search?typed_keys&size=1&scroll=1m", &body).ok(),
        server.send("POST /books/_msearch?typed_keys=true", format!("{{}}\n{body}\n")).ok()["responses"][0]
            .take(),
    ] {
        assert_eq!(reply["aggregations"]["lterms#a"]["buckets"][0]["max#b"]["value"], 1950.0, "{reply}");
    }
    assert!(server.send("POST /books/_search?typed_keys=false", &body).ok()["aggregations"]["a"].is_object());
}

#[test]
fn replies_have_the_fields_that_the_specification_requires() {
    let sandbox = Sandbox::new();
    let server = with_one_book(&sandbox);
    let has = |reply: &Value, pointer: &str, keys: &str| {
        let object = reply.pointer(pointer).unwrap();
        keys.split_whitespace().for_each(|key| assert!(!object[key].is_null(), "no {key} in {object}"));
    };
    let version = "build_date build_flavor build_hash build_snapshot build_type lucene_version number
        minimum_index_compatibility_version minimum_wire_compatibility_version";
    has(&server.call("GET /").ok(), "/version", version);
    has(&server.call("GET /_cluster/health").ok(), "", "unassigned_primary_shards unassigned_shards");
    let stats = server.call("GET /books/_stats").ok();
    has(&stats, "/_all/total/docs", "count total_size_in_bytes");
    has(&stats, "/_all/total/store", "size_in_bytes reserved_in_bytes");
    let segments = "count doc_values_memory_in_bytes file_sizes fixed_bit_set_memory_in_bytes memory_in_bytes
        index_writer_memory_in_bytes max_unsafe_auto_id_timestamp norms_memory_in_bytes points_memory_in_bytes
        stored_fields_memory_in_bytes terms_memory_in_bytes term_vectors_memory_in_bytes version_map_memory_in_bytes";
    has(&stats, "/indices/books/primaries/segments", segments);
    let node = "name ephemeral_id transport_address external_id attributes roles version min_index_version max_index_version";
    has(&server.call("GET /books/_search_shards").ok(), "/nodes/shardwell", node);
    let profiled = server.send("POST /books/_search", json!({"profile": true})).ok();
    has(
        &profiled,
        "/profile/shards/0",
        "aggregations cluster id index node_id searches shard_id query_micros",
    );
}

#[test]
fn url_may_have_raw_characters_on_every_request_of_a_connection() {
    let sandbox = Sandbox::new();
    let server = with_one_book(&sandbox);
    let source = r#"{"title":"<b> é"}"#;
    let requests = [
        "GET /books/_count?q=year:>1900 HTTP/1.1\r\nhost: localhost\r\n\r\n".to_owned(),
        format!(
            "PUT /books/_doc/<é> HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n\
             content-length: {}\r\n\r\n{source}",
            source.len()
        ),
        "GET /books/_count?q=title:\"oak+table\"+AND+year:<2000 HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n"
            .to_owned(),
    ];
    let (mut socket, mut replies) = (server.connect(), String::new());
    socket.write_all(requests.concat().as_bytes()).unwrap();
    socket.read_to_string(&mut replies).unwrap();
    assert_eq!(replies.matches(r#"{"count":1,"#).count(), 2, "{replies}");
    assert_eq!(server.call("GET /books/_source/%3C%C3%A9%3E").text, source);
}

#[test]
fn op_type_of_a_bulk_action_decides_whether_it_overwrites() {
    let sandbox = Sandbox::new();
    let server = with_one_book(&sandbox);
    let bulk = |action: &str, op_type: &str| {
        server.send(
            "POST /books/_bulk",
            format!("{}\n{{}}\n", json!({action: {"_id": "1", "op_type": op_type}})),
        )
    };
    assert_eq!(bulk("index", "create").ok()["items"][0]["create"]["status"], 409);
    assert_eq!(bulk("create", "index").ok()["items"][0]["create"]["status"], 409);
    bulk("index", "upsert").fails(400, ARGUMENT, "upsert");
    bulk("update", "create").fails(400, ARGUMENT, "op_type");
    assert_eq!(bulk("index", "index").ok()["items"][0]["index"]["_version"], 2);
}
