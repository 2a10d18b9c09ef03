//! Writes and reads by id, one at a time and in bulk, and deletes by query.

use serde_json::{Value, json};

use super::{ARGUMENT, CONFLICT, NO_INDEX, Server, VALIDATION, eventually};
use crate::support::Sandbox;

const NEVER_REFRESHES: &str = r#"{"settings": {"number_of_shards": 3, "refresh_interval": -1}}"#;

#[test]
fn document_is_written_read_updated_and_deleted() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let created = server.send("PUT /books/_doc/1?routing=key", r#"{"title": "Oak"}"#).is(201);
    assert_eq!(
        created,
        json!({"_index": "books", "_id": "1", "_version": 1, "result": "created",
            "_shards": {"total": 1, "successful": 1, "failed": 0}, "_seq_no": 0, "_primary_term": 1})
    );
    assert_eq!(
        server.call("GET /books/_doc/1?routing=key").ok(),
        json!({"_index": "books", "_id": "1", "_version": 1, "_seq_no": 0, "_primary_term": 1,
            "_routing": "key", "found": true, "_source": {"title": "Oak"}})
    );
    assert_eq!(
        server.call("GET /books/_doc/1").is(404),
        json!({"_index": "books", "_id": "1", "found": false})
    );
    server.call("HEAD /books/_doc/1?routing=key").ok();

    let update = || server.send("POST /books/_update/1?routing=key", r#"{"doc": {"year": 1851}}"#).ok();
    assert_eq!([&update()["result"], &update()["result"]], ["updated", "noop"]);
    assert_eq!(server.call("GET /books/_source/1?routing=key").ok(), json!({"title": "Oak", "year": 1851}));
    server.send("POST /books/_update/2", r#"{"doc": {}}"#).fails(404, "document_missing_exception", "2");
    server.send("POST /books/_update/2", r#"{"doc": {}, "doc_as_upsert": true}"#).is(201);

    assert_eq!(server.call("DELETE /books/_doc/1?routing=key").ok()["result"], "deleted");
    assert_eq!(server.call("DELETE /books/_doc/1?routing=key").is(404)["result"], "not_found");
    server.call("GET /books/_source/1?routing=key").fails(404, "resource_not_found_exception", "[1]");
    server.call("DELETE /films/_doc/1").fails(404, NO_INDEX, "[films]");
    server.call("PUT /books/_doc/1").fails(400, "parse_exception", "required");

    let generated = server.send("POST /books/_doc", "{}").is(201);
    server.call(&format!("GET /books/_doc/{}", generated["_id"].as_str().unwrap())).ok();
    assert_eq!(server.send("PUT /books/_doc/a%2Fb%20%C3%A9%2B1", "{}").is(201)["_id"], "a/b é+1");
}

#[test]
fn get_sees_a_write_at_once_and_search_after_a_refresh() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /books", NEVER_REFRESHES).ok();
    server.send("PUT /books/_doc/1", r#"{"title": "Oak"}"#).is(201);
    server.call("GET /books/_doc/1").ok();
    server.call("GET /books/_doc/1?realtime=false").is(404);
    assert_eq!(
        server.call("GET /books/_mapping").ok()["books"]["mappings"]["properties"]["title"]["type"],
        "text"
    );
    assert_eq!(server.count("books"), 0);
    assert_eq!(server.call("POST /books/_refresh").ok()["_shards"]["successful"], 3);
    assert_eq!(server.count("books"), 1);
    assert_eq!(server.send("PUT /books/_doc/2?refresh", "{}").is(201)["forced_refresh"], true);
    server.send("PUT /books/_doc/3?refresh=wait_for", "{}").is(201);
    assert_eq!(server.count("books"), 3);

    server.send("PUT /books/_settings", r#"{"index": {"refresh_interval": "10ms"}}"#).ok();
    server.send("PUT /books/_doc/4", "{}").is(201);
    eventually(|| server.count("books") == 4);
    assert_eq!(sandbox.json(&["count", "books"])["count"], 4);
}

#[test]
fn conditional_writes_fail_on_another_version() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /books/_create/1", "{}").is(201);
    server.send("PUT /books/_create/1", "{}").fails(409, CONFLICT, "");
    server.send("PUT /books/_doc/1?op_type=create", "{}").fails(409, CONFLICT, "");
    server.send("PUT /books/_doc/1?if_seq_no=0&if_primary_term=2", "{}").fails(409, CONFLICT, "term");
    server.send("PUT /books/_doc/1?if_seq_no=0&if_primary_term=1", "{}").ok();
    server.call("DELETE /books/_doc/1?if_seq_no=0&if_primary_term=1").fails(409, CONFLICT, "");
    server.send("PUT /books/_doc/1?if_seq_no=1", "{}").fails(400, VALIDATION, "if_primary_term");
    server.send("PUT /books/_doc/1?version=7", "{}").fails(400, VALIDATION, "version_type");
    assert_eq!(server.send("PUT /books/_doc/1?version=7&version_type=external", "{}").ok()["_version"], 7);
    server.send("PUT /books/_doc/1?version=7&version_type=external", "{}").fails(409, CONFLICT, "");
    server.send("PUT /books/_doc/1?version=7&version_type=external_gte", "{}").ok();
    server.call("GET /books/_doc/1?version=6").fails(409, CONFLICT, "[7]");

    server.send("PUT /tenants", r#"{"mappings": {"_routing": {"required": true}}}"#).ok();
    server.send("PUT /tenants/_doc/1", "{}").fails(400, "routing_missing_exception", "");
}

#[test]
fn source_keeps_its_spelling_through_filters_and_pretty() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let source = r#"{"b":1.10,"a":1e2,"n":9007199254740993,"s":"{\"x\": [1,","e":{}}"#;
    server.send("PUT /n/_doc/1?refresh", source).is(201);
    assert_eq!(server.call("GET /n/_source/1").text, source);
    assert_eq!(server.call("GET /n/_source/1?_source_includes=a,b").text, r#"{"b":1.10,"a":1e2}"#);
    assert_eq!(
        server.call("GET /n/_search?filter_path=**.b,hits.hits._source.n").text,
        r#"{"hits":{"hits":[{"_source":{"b":1.10,"n":9007199254740993}}]}}"#
    );
    assert_eq!(
        server.call("GET /n/_doc/1?pretty&filter_path=_s*e,-_source.n,-*.a").text,
        "{\n  \"_source\" : {\n    \"b\" : 1.10,\n    \"s\" : \"{\\\"x\\\": [1,\",\n    \"e\" : { }\n  }\n}\n"
    );
    assert_eq!(server.call("GET /n/_doc/1?filter_path=nothing").text, "{}");
    server
        .send("PUT /n/_doc/2", r#"{"q\"": 1.0, "l": [{"x": 1e1}, {"y": 2}, null], "d.e": {"x": []}}"#)
        .is(201);
    for (paths, left) in [
        ("l.x", r#"{"l":[{"x":1e1}]}"#),
        ("q*,d.e.x", r#"{"q\"":1.0,"d.e":{"x":[]}}"#),
        ("l,-l.x", r#"{"l":[{},{"y":2},null]}"#),
    ] {
        assert_eq!(server.call(&format!("GET /n/_source/2?filter_path={paths}")).text, left);
    }
    assert_eq!(server.call("GET /n/_doc/1?_source=false").ok().get("_source"), None);
}

#[test]
fn bulk_items_succeed_or_fail_one_by_one() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let lines = [
        "\u{feff}{\"index\": {\"_id\": 1}}",
        r#"{"year": 1851}"#,
        r#"{"index": {"_index": "films", "_id": "\u00e9", "routing": 7}}"#,
        "{}",
        "",
        r#"{"create": {"_id": "1"}}"#,
        "{}",
        r#"{"index": {"_id": "2"}}"#,
        r#"{"year": "soon"}"#,
        r#"{"update": {"_id": "1", "retry_on_conflict": 3}}"#,
        r#"{"doc": {"title": "Oak"}}"#,
        r#"{"delete": {"_id": "9"}}"#,
        r#"{"delete": {"_index": "none", "_id": "9"}}"#,
        r#"{"index": {"_index": "Bad Name"}}"#,
        "{}",
        r#"{"index": {"_id": "3"}}"#,
        "{not json",
        r#"{"index": {"_id": "4"}}"#,
    ];
    let reply = server.send("PUT /books/_bulk?refresh=true", lines.join("\r\n")).ok();
    let items = reply["items"].as_array().unwrap().iter().flat_map(|item| item.as_object().unwrap());
    let (actions, items): (Vec<_>, Vec<_>) = items.unzip();
    assert_eq!(actions[..6], ["index", "index", "create", "index", "update", "delete"]);
    let statuses: Vec<_> = items.iter().map(|item| &item["status"]).collect();
    assert_eq!(statuses, [201, 201, 409, 400, 200, 404, 404, 400, 400, 400]);
    assert_eq!(
        (&reply["errors"], &items[3]["error"]["type"]),
        (&true.into(), &"mapper_parsing_exception".into())
    );
    assert!(items[9]["error"]["reason"].as_str().unwrap().contains("line [18]"));
    assert_eq!(server.call("GET /books/_source/1").ok(), json!({"year": 1851, "title": "Oak"}));
    server.call("GET /films/_doc/%C3%A9?routing=7").ok();
    assert_eq!(server.count("books,films"), 2);
}

#[test]
fn bulk_with_an_unreadable_action_writes_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let after_a_good_item =
        |line: &str| server.send("POST /books/_bulk", format!("{{\"index\":{{}}}}\n{{}}\n{line}\n{{}}\n"));
    after_a_good_item(r#"{"indx": {}}"#).fails(400, ARGUMENT, "line [3]");
    after_a_good_item(r#"{"index": {"pipeline": "p"}}"#).fails(400, ARGUMENT, "pipeline");
    after_a_good_item(r#"{"update": {}}"#).fails(400, VALIDATION, "[_id]");
    server.send("POST /_bulk", "{\"index\":{}}\n{}\n").fails(400, VALIDATION, "[_index]");
    server.call("HEAD /books").is(404);
}

#[test]
fn mget_answers_each_document_by_itself() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /books/_doc/1", r#"{"a": 1, "b": 2}"#).is(201);
    server.send("PUT /books/_doc/1?routing=acme", r#"{"a": 3, "b": 4}"#).is(201);
    let docs = json!({"docs": [
        {"_id": 1}, {"_id": "1", "routing": "acme", "_source": ["b"]}, {"_id": "2"}, {"_index": "none", "_id": "1"},
    ]});
    let docs = &server.send("POST /books/_mget?_source_excludes=b", docs).ok()["docs"];
    assert_eq!([&docs[0]["_source"], &docs[1]["_source"]], [&json!({"a": 1}), &json!({"b": 4})]);
    assert_eq!((&docs[2]["found"], &docs[3]["error"]["type"]), (&Value::Bool(false), &NO_INDEX.into()));
    assert_eq!(server.send("GET /books/_mget", r#"{"ids": ["1"]}"#).ok()["docs"][0]["found"], true);
    server.send("POST /books/_mget", r#"{"ids": [null]}"#).fails(400, "parsing_exception", "a string");
    server.send("POST /_mget", r#"{"ids": ["1"]}"#).fails(400, VALIDATION, "[_index]");
}

#[test]
fn delete_by_query_needs_a_query_and_deletes_its_matches() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.load_books("books", 3);
    server.send("POST /books/_delete_by_query", "{}").fails(400, VALIDATION, "query is missing");
    let sorted = r#"{"query": {"match_all": {}}, "sort": "year"}"#;
    server.send("POST /books/_delete_by_query", sorted).fails(400, "parsing_exception", "[sort]");
    let old = server.call("GET /books/_count?q=year:%3C1900").ok()["count"].as_u64().unwrap();
    let reply =
        server.send("POST /books/_delete_by_query", r#"{"query": {"range": {"year": {"lt": 1900}}}}"#).ok();
    assert!(old > 0 && reply["deleted"] == old);
    assert_eq!(server.count("books"), 100 - old);
}

#[test]
fn delete_by_query_keeps_the_meaning_that_clients_expect() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.load_books("books", 2);
    let either_word = r#"{"query": {"query_string": {"query": "title:emma title:persuasion"}}}"#;
    assert_eq!(server.send("POST /books/_delete_by_query", either_word).ok()["deleted"], 2);
    let unknown_field = r#"{"query": {"term": {"titel": "emma"}}}"#;
    assert_eq!(server.send("POST /books/_delete_by_query", unknown_field).ok()["deleted"], 0);
}

#[test]
fn updates_return_the_source_that_they_ask_for() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1", json!({"n": 1, "t": "oak"})).is(201);
    let reply = server.send("POST /a/_update/1", json!({"doc": {"n": 2}, "_source": "n"})).ok();
    assert_eq!(reply["get"]["_source"], json!({"n": 2}));
    let lines = [
        json!({"update": {"_id": "1", "_source": "t"}}),
        json!({"doc": {"n": 3}}),
        json!({"index": {"_id": ""}}),
        json!({}),
    ];
    let items = &server.send("POST /a/_bulk", lines.map(|line| format!("{line}\n")).concat()).ok()["items"];
    assert_eq!(items[0]["update"]["get"]["_source"], json!({"t": "oak"}));
    assert_eq!(items[1]["index"]["status"], 400);
}

#[test]
fn term_vectors_are_of_stored_or_given_documents() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1?refresh", json!({"t": "oak oak"})).is(201);
    let reply = server.call("GET /a/_termvectors/1?fields=t&term_statistics").ok();
    assert_eq!(reply["term_vectors"]["t"]["terms"]["oak"]["ttf"], 2);
    let docs = json!({"docs": [{"doc": {"t": "ash"}}, {"_id": "2"}, {"_index": "b", "_id": "1"}]});
    let docs = &server.send("POST /a/_mtermvectors", docs).ok()["docs"];
    assert_eq!(docs[0]["term_vectors"]["t"]["terms"]["ash"]["term_freq"], 1);
    assert_eq!((&docs[1]["found"], &docs[2]["error"]["type"]), (&json!(false), &json!(super::NO_INDEX)));
    server.send("POST /a/_termvectors/1", json!({"feilds": []})).is(400);
    server.call(&format!("GET /a/_mtermvectors?ids={}", "1,".repeat(10_001))).fails(400, ARGUMENT, "10,000");
}
