//! Closing, blocking, hiding, rolling over and resizing.

use serde_json::json;

use super::Server;
use crate::support::Sandbox;

#[test]
fn closed_index_stays_closed_through_a_crash_and_may_change_its_analyzers() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /a/_doc/1", json!({"title": "Oak"})).is(201);
    let analysis = json!({"analysis": {"analyzer": {"plain": {"tokenizer": "whitespace"}}}});
    server.send("PUT /a/_settings", &analysis).is(400);
    server.call("POST /a/_close").ok();
    drop(server);

    sandbox.run(&["count", "a"]).exits(1).says("closed");
    let server = Server::start(&sandbox);
    for line in ["GET /a/_search", "GET /a/_doc/1", "DELETE /a/_doc/1"] {
        server.call(line).fails(400, "index_closed_exception", "closed");
    }
    assert_eq!(server.count("*"), 0);
    server.send("PUT /a/_settings", &analysis).ok();
    server.call("POST /a*/_open").ok();
    server
        .send("PUT /a/_mapping", json!({"properties": {"code": {"type": "text", "analyzer": "plain"}}}))
        .ok();
    server.send("PUT /a/_doc/2?refresh", json!({"title": "Oak", "code": "A-1"})).is(201);
    assert_eq!(server.call("GET /a/_count?q=title:oak").ok()["count"], 2);

    server.send("PUT /a/_settings", json!({"hidden": true})).ok();
    assert_eq!([server.count("*"), server.count("a")], [0, 2]);
}

#[test]
fn blocked_index_is_copied_to_any_shard_count() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.load_books("books", 3);
    server.call("PUT /books/_block/write").ok();
    server.send("PUT /books/_doc/new", "{}").fails(403, "cluster_block_exception", "index.blocks.write");
    server.call("POST /books/_delete_by_query?q=*").is(403);

    let body = json!({"settings": {"index.number_of_shards": 7, "index.blocks.write": null}, "aliases": {"now": {}}});
    server.send("POST /books/_split/seven", body).ok();
    server.call("POST /books/_shrink/one").ok();
    server.call("POST /books/_clone/one").fails(400, "resource_already_exists_exception", "already");
    let search = |index| {
        server.call(&format!("GET /{index}/_search?q=the&filter_path=_shards.total,**._id,**._score")).ok()
    };
    assert_eq!(["now", "one"].map(|index| search(index)["_shards"]["total"].clone()), [7, 1]);
    assert_eq!(search("now")["hits"], search("books")["hits"]);
    server.send("PUT /now/_doc/new", "{}").is(201);
    server.send("PUT /one/_doc/new", "{}").is(403);
}

#[test]
fn rollover_moves_the_writes_once_a_condition_holds() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    server.send("PUT /logs-1", json!({"aliases": {"logs": {"is_write_index": true}}})).ok();
    let roll =
        || server.send("POST /logs/_rollover", json!({"conditions": {"max_docs": 1, "max_age": "1d"}})).ok();
    assert_eq!(roll()["rolled_over"], false);
    server.send("POST /logs/_doc", "{}").is(201);
    assert_eq!(roll()["conditions"], json!({"[max_docs: 1]": true, "[max_age: 1d]": false}));
    assert_eq!(server.send("POST /logs/_doc?refresh", "{}").is(201)["_index"], "logs-000002");
    assert_eq!(server.count("logs"), 2);
}
