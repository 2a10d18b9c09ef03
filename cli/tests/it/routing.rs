//! route, stats, and commands on routed documents.

use serde_json::json;

use crate::support::{Sandbox, ids};

const TENANTS: &str = r#"{"id":"1","tenant":"acme"}
{"id":"1","tenant":"dune"}
{"id":"2","tenant":"Doe, Jane"}"#;

fn tenants(shards: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.load("orders", TENANTS, &["--routing-field", "tenant", "--shards", shards]);
    sandbox
}

#[test]
fn route_shows_the_hash_and_the_arithmetic() {
    let sandbox = Sandbox::new();
    sandbox.run(&["create", "plain", "--shards", "5"]).ok();
    assert_eq!(
        sandbox.json(&["route", "plain", "hello"]),
        json!([{"key": "hello", "hash": -675079799, "shard": 1}])
    );
    sandbox.run(&["route", "plain", "hello", "-7"]).ok().prints("-675079799 mod 5 =  1");
    let body = r#"{"settings": {"number_of_shards": 5, "number_of_routing_shards": 640}}"#;
    sandbox.feed(&["create", "slots", "--body", "-"], body).ok();
    sandbox.run(&["route", "slots", "hello"]).ok().prints("(-675079799 mod 640) div 128 =  4");
}

#[test]
fn partition_size_spreads_one_key_over_several_shards() {
    let sandbox = Sandbox::new();
    sandbox
        .feed(
            &["create", "spread", "--shards", "8", "--body", "-"],
            r#"{"settings": {"routing_partition_size": 3}}"#,
        )
        .ok();
    let documents: String = (0..60).map(|id| format!("{}\n", json!({"id": id, "tenant": "acme"}))).collect();
    sandbox.load("spread", &documents, &["--routing-field", "tenant"]);
    let stats = sandbox.json(&["stats", "spread"]);
    let used: Vec<_> = stats["shards"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|shard| shard["docs"] != 0)
        .map(|shard| &shard["shard"])
        .collect();
    assert_eq!(used.len(), 3);
    assert_eq!(sandbox.json(&["route", "spread", "acme"])[0]["shards"], json!(used));
}

#[test]
fn lookup_without_the_routing_key_says_why_it_failed() {
    let sandbox = tenants("3");
    sandbox.run(&["get", "orders", "1"]).exits(1).says("routed documents").says(r#"search orders '_id:"1"'"#);
    sandbox
        .run(&["search", "orders", r#"_id:"1""#])
        .ok()
        .prints("routing acme")
        .prints("routing dune")
        .quiet();
    sandbox.run(&["delete", "orders", "1"]).exits(1).says("routed documents");
    sandbox
        .feed(&["update", "orders", "1", "--body", "-"], r#"{"doc":{}}"#)
        .exits(1)
        .says("routed documents");
    sandbox.run(&["delete", "orders", "1", "--routing", "acme"]).ok();
    assert_eq!(sandbox.json(&["get", "orders", "1", "--routing", "dune"])["_routing"], "dune");
}

#[test]
fn one_id_under_two_keys_survives_a_reindex_to_one_shard() {
    let sandbox = tenants("3");
    sandbox.run(&["stats", "orders"]).ok().prints("shared id").prints("acme, dune");
    sandbox.run(&["reindex", "orders", "--shards", "1"]).ok();
    for tenant in ["acme", "dune"] {
        assert_eq!(sandbox.json(&["get", "orders", "1", "--routing", tenant])["_source"]["tenant"], tenant);
    }
    sandbox.run(&["reindex", "orders", "--drop-routing"]).exits(1).says(r#""1""#);
    assert_eq!(sandbox.json(&["count", "orders"])["count"], 3);
}

#[test]
fn routing_picks_shards_and_is_not_a_filter() {
    let sandbox = tenants("1");
    assert_eq!(ids(&sandbox.json(&["search", "orders", "--routing", "acme"])).len(), 3);
    sandbox.run(&["search", "--help"]).ok().prints("not a filter");

    let sandbox = tenants("64");
    let count = |keys| sandbox.json(&["count", "orders", "--routing", keys])["count"].clone();
    assert_eq!([count("acme"), count("acme,dune"), count(r"Doe\, Jane")], [1, 2, 1]);
}

#[test]
fn stats_shows_an_empty_shard_and_names_the_keys() {
    let sandbox = Sandbox::new();
    let documents: String =
        (0..900).map(|id| format!("{}\n", json!({"id": id, "key": id % 3 + 1}))).collect();
    sandbox.load("keys", &documents, &["--routing-field", "key", "--shards", "3"]).says("skew");
    let stats = sandbox.json(&["stats", "keys"]);
    assert_eq!([&stats["docs"], &stats["skew"]], [&json!(900), &json!(2.0)]);
    assert_eq!(stats["hot_keys"].as_array().unwrap().len(), 3);
    let run = sandbox.run(&["stats", "keys"]).ok().prints("(1 empty)").prints("█").prints("33%");
    run.says("heavy skew").says("shardwell reindex keys --drop-routing --dry-run");
    sandbox.run(&["reindex", "keys", "--drop-routing"]).ok().quiet();
    assert!(sandbox.json(&["stats", "keys"])["skew"].as_f64().unwrap() < 1.2);
}

#[test]
fn scores_drift_only_under_query_then_fetch() {
    let sandbox = Sandbox::with_books();
    sandbox.run(&["reindex", "books", "--to", "one", "--shards", "1"]).ok();
    let best = |index, search_type| {
        sandbox.json(&["search", index, "sea", "--search-type", search_type])["hits"]["max_score"].clone()
    };
    assert_eq!(best("books", "dfs_query_then_fetch"), best("one", "query_then_fetch"));
    assert_ne!(best("books", "query_then_fetch"), best("one", "query_then_fetch"));
}
