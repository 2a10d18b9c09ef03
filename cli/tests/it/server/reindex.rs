//! `_reindex` and `_reshard`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use serde_json::json;

use super::{ARGUMENT, Server, VALIDATION};
use crate::support::Sandbox;

#[test]
fn reindex_into_a_new_index_carries_mapping_routing_and_versions() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let mappings = json!({"properties": {"code": {"type": "keyword"}, "price": {"type": "double"}}});
    server.send("PUT /old", json!({"settings": {"number_of_shards": 3}, "mappings": mappings})).ok();
    for routing in ["acme", "acme", "dune"] {
        server.send(
            &format!("PUT /old/_doc/1?routing={routing}&refresh"),
            json!({"code": routing, "price": 5}),
        );
    }
    let copy =
        |dest| server.send("POST /_reindex?refresh", json!({"source": {"index": "old"}, "dest": dest}));
    assert_eq!(copy(json!({"index": "new"})).ok()["created"], 2);
    assert_eq!(server.call("GET /new/_mapping").ok()["new"]["mappings"], mappings);
    assert_eq!(server.call("GET /new/_doc/1?routing=acme").ok()["_version"], 2);
    assert_eq!(copy(json!({"index": "new"})).ok()["updated"], 2);
    let refused = copy(json!({"index": "new", "op_type": "create"})).is(409);
    assert_eq!((&refused["version_conflicts"], &refused["failures"][0]["id"]), (&2.into(), &"1".into()));
    copy(json!({"index": "old"})).fails(400, VALIDATION, "_reshard");
    copy(json!({"index": "new", "pipeline": "p"})).fails(400, "parsing_exception", "pipeline");

    let source = json!({"index": ["old"], "query": {"term": {"code": "dune"}}, "_source": "price"});
    server
        .send("POST /_reindex", json!({"source": source, "dest": {"index": "part", "routing": "discard"}}))
        .ok();
    assert_eq!(server.call("GET /part/_source/1").ok(), json!({"price": 5}));
}

#[test]
fn reshard_keeps_the_writes_that_arrive_while_it_runs() {
    let sandbox = Sandbox::with_books();
    let server = Server::start(&sandbox);
    sandbox
        .run(&["reindex", "books", "--shards", "5"])
        .exits(1)
        .says(&format!("{}/books/_reshard?shards=5", server.url));
    server.call("POST /books/_reshard").fails(400, VALIDATION, "[shards]");
    server.call("POST /books/_reshard?shards=1025").fails(400, ARGUMENT, "1025");
    let done = AtomicBool::new(false);
    let written = thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let write = |n: &u64| {
                server.send(&format!("PUT /books/_doc/new-{n}"), json!({"year": n})).is(201);
                server
                    .send(&format!("PUT /books/_doc/gone-{n}?refresh={}", n.is_multiple_of(5)), "{}")
                    .is(201);
                server.call(&format!("DELETE /books/_doc/gone-{n}")).ok();
                assert!(server.count("books") >= 100);
            };
            (0..).take_while(|_| !done.load(Ordering::Relaxed)).inspect(write).count()
        });
        let replies = [5, 2, 7].map(|shards| server.call(&format!("POST /books/_reshard?shards={shards}")));
        done.store(true, Ordering::Relaxed);
        assert_eq!(replies.map(|reply| reply.ok()["to_shards"].clone()), [5, 2, 7]);
        writer.join().unwrap()
    });
    drop(server);
    let stats = sandbox.json(&["stats", "books"]);
    assert_eq!((&stats["docs"], stats["shards"].as_array().unwrap().len()), (&(100 + written).into(), 7));
    sandbox.run(&["verify", "books"]).ok();
}
